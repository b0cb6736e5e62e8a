"""Finds the period that dates stand for: a year, a month, a day, or only an instant."""

from typing import Any

import numpy as np

from xregr.stats.core.statistic import Array
from xregr.time.calendars import DAY, Dates, year_length

_SECOND = 1_000_000


def find_period(dates: Dates, slack: int = 0) -> tuple[str, Array, float, Dates]:
    """The longest period that most spacings are whole numbers of, with one sample in each.

    Returns it with each date's tick, the ticks in a year, and the dates as they were meant.
    A day begins `slack` microseconds early.
    """
    _require_one_calendar(dates)
    dates = _without_rounding(dates)
    length = year_length(dates.calendar)
    gaps = np.diff(dates.instant)
    if len(gaps) and gaps.min() < 0:
        gaps = np.diff(np.sort(dates.instant))
    for period, per_year, tolerance in (("year", 1, 3), ("month", 12, 2.6), ("day", length, 0.1)):
        days = length / per_year
        counts = _some(gaps) / (days * DAY)
        fitting = (np.abs(counts - np.rint(counts)) <= tolerance / days) & (counts > 0.5)
        if not 2 * fitting.sum() >= len(counts) > 0:
            continue
        if period == "month" and len(gaps) > 1 and gaps.max() < 30 * DAY:
            continue  # Every four weeks.
        if period == "month":
            dates = _off_month_edges(dates, counts)
        ticks = ticks_of(dates, period) if period != "day" else (dates.instant + slack) // DAY
        if distinct(ticks):
            return period, _in_their_seasons(ticks) if period == "month" else ticks, per_year, dates
        if period != "day" and np.ptp(gaps) <= DAY:
            # Steps of one fixed length, such as 365.25 days, wander about the period's start.
            ticks = ticks_of(dates.later(int(days * DAY / 4)), period)
            if distinct(ticks):
                return period, ticks, per_year, Dates(dates.first_days(ticks * int(12 / per_year)))
        if period != "day":
            _require_no_overlap(ticks, dates, period)
    ticks = dates.instant
    if gaps.min(initial=DAY) > 60 * _SECOND:
        ticks = (ticks + _SECOND // 2) // _SECOND * _SECOND
    return "instant", ticks, length * DAY, dates


def ticks_of(dates: Dates, period: str) -> Array:
    if period in ("year", "month"):
        return dates.month // 12 if period == "year" else dates.month
    return dates.day if period == "day" else dates.instant


def whole_periods(years: Array, period: str) -> Array:
    # Tables round their decimal years, to as few as two places.
    return np.floor((years + 0.1 / 12) * (1 if period == "year" else 12)).astype(np.int64)


def stride_of(ticks: Array, period: str) -> Any:
    """The spacing of the grid that the ticks lie on, unless dropped rows could explain it."""
    gaps = np.abs(np.diff(ticks))
    if ticks.dtype.kind == "f":
        gaps = np.diff(np.unique(ticks))
        return float(np.median(gaps[gaps < 1.5 * gaps.min()])) if len(gaps) else 1
    # Only gaps that differ from the first add anything to a slow reduction.
    stride = max(int(np.gcd.reduce(np.append(gaps[:1], gaps[gaps != gaps[:1]]))), 1)
    if period in ("instant", "number") or (period == "month" and stride % 3 == 0):
        return stride
    return stride if len(ticks) > 4 else 1


def distinct(ticks: Array) -> bool:
    return bool((ticks[1:] > ticks[:-1]).all()) or len(np.unique(ticks)) == len(ticks)


def _some(values: Array) -> Array:
    return values[:: len(values) // 1000 + 1]


def _require_one_calendar(dates: Dates) -> None:
    if dates.values.dtype != object:
        return
    found = {str(getattr(date, "calendar", "pandas")) for date in _some(dates.values)}
    if len(found) > 1:
        raise ValueError(
            f"The time axis mixes the calendars {sorted(found)}. Use convert_calendar on its parts "
            f"before joining them."
        )


def _require_no_overlap(ticks: Array, dates: Dates, period: str) -> None:
    """Records joined with an overlap repeat no label if each stamps its periods in its own way."""
    _, first, counts = np.unique(ticks, return_index=True, return_counts=True)
    doubled = np.flatnonzero(counts > 1)
    if len(doubled) > 2 and (np.diff(doubled) == 1).all() and counts.max() == 2:
        raise ValueError(
            f"The time axis has two samples in each {period} for {len(doubled)} {period}s from "
            f"{dates.values[first[doubled[0]]]}, as if two records overlap. Keep one of them "
            f"there."
        )


def _without_rounding(dates: Dates) -> Dates:
    """Midnights stored as floats decode to either side of midnight, and so to the wrong day."""
    past = (_some(dates.instant) + _SECOND // 2) % DAY - _SECOND // 2
    if not (past.min() < 0 <= past.max() < _SECOND // 2) or np.ptp(dates.instant) < DAY // 2:
        return dates
    early = -dates.instant % DAY
    return dates.later(np.where(early < _SECOND // 2, early, 0))


def _off_month_edges(dates: Dates, gaps_in_months: Array) -> Dates:
    """The middle of two, four or six months falls on either side of a month's start."""
    if (np.rint(gaps_in_months) % 2).any():
        return dates
    day = dates.day_of_month
    straddling = day.min() < 3 and day.max() > 26 and ((day < 3) | (day > 26)).all()
    return dates.later(-7 * DAY) if straddling and np.ptp(dates.month % 2) else dates


def _in_their_seasons(months: Array) -> Array:
    """CDO stamps an incomplete first or last season in the middle of the months that it has."""
    whole = np.sort(months)[1:-1]
    if len(whole) < 4 or (np.diff(whole) != 3).any():
        return months
    moved = (months - whole[0] + 1) // 3 * 3 + whole[0]
    return moved if distinct(moved) else months
