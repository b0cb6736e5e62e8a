"""The days, months or seasons of a record: which samples each holds, and how many it should."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from xregr.engine.binning import Bins, reduce_bins
from xregr.inputs.problem import Input
from xregr.stats.core.statistic import Array
from xregr.stats.models.bins import Binning
from xregr.time.axis import TimeAxis
from xregr.time.calendars import DAY, Dates
from xregr.time.pairing import require_clear_months
from xregr.time.years import years_ahead

#: The share of its steps that a period needs, unless it is summed.
COVERAGE = 0.9
#: A record may have this many periods, or this many for each sample.
MOST_PERIODS, MOST_PERIODS_A_SAMPLE = 1_000_000, 50
YEAR = {"long_name": "year", "units": "year"}

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_INITIALS = "".join(month[0] for month in _MONTHS)


def months_of(season: Any) -> tuple[int, int]:
    """Its start and stop, in months from the January of the year that it ends in."""
    text = season.lower() if isinstance(season, str) else ""
    for month, name in enumerate(_MONTHS):
        if len(text) > 2 and name.startswith(text):
            return month, month + 1
    text = _INITIALS if text == "year" else text
    if not 1 < len(text) <= 12 or (first := (2 * _INITIALS).find(text)) < 0:
        raise ValueError(
            f'period must be "day", "month", "year", the initials of 2 to 12 months in a row such '
            f'as "JJAS", a month such as "Sep", or a list of seasons and months, not {season!r}.'
        )
    stop = (first + len(text) - 1) % 12 + 1
    return stop - len(text), stop


@dataclass(frozen=True)
class Periods:
    """Each of some years, months or days, and within a year each season."""

    #: The years, or the months or days since the calendar's origin.
    numbers: Array
    #: Pairs of a sample and a period that it is in.
    rows: Array
    periods: Array
    #: The steps in each period of a record without gaps, or 0 if that is unknown.
    steps: Array

    @classmethod
    def of(cls, time: TimeAxis, period: str | Sequence[str], coverage: float) -> Periods:
        """From the first period that holds a sample to the last."""
        _require_datable(time, coverage)
        if period in ("day", "month"):
            spans, length = np.array([(0, 1)]), 1
        else:
            names = [period] if isinstance(period, str) else period
            spans, length = np.array([months_of(name) for name in names]), 12
        places = _days(time) if period == "day" else _first_months(time)
        numbers, offsets = np.divmod(places - spans[:, :1], length)
        season, rows = np.nonzero(offsets < np.diff(spans))
        if not len(rows):
            _steps_before(time, numbers[:, :1] * length + spans, period)  # They may be too long.
            raise ValueError(f"No step of {time.dim!r} lies in {period!r}. Choose other months.")
        numbers = numbers[season, rows]
        first, last = numbers.min(), numbers.max()
        _require_few(time, last - first + 1)
        every = np.arange(first, last + 1)
        edges = (every[:, None, None] * length + spans).reshape(-1, 2)
        steps = np.diff(_steps_before(time, edges, period))[:, 0]
        return cls(every, rows, (numbers - first) * len(spans) + season, steps)

    def bins(self, coverage: float) -> Bins:
        needed = np.maximum(np.ceil(self.steps * coverage - 1e-9), 1).astype(np.int32)
        return Bins.of(self.rows, self.periods, needed, len(self.steps) // len(self.numbers))

    def covered(self, time: TimeAxis, coverage: float, advice: str) -> Array:
        """Whether each period has enough samples, were none of their values missing."""
        held = np.bincount(self.periods, minlength=len(self.steps))
        enough = (held > 0) & (held >= self.steps * coverage - 1e-9)
        if not enough.any():
            best = np.argmax(held / np.maximum(self.steps, 1))
            raise ValueError(
                f"No period of the {time.frequency} record has {coverage:.0%} of its steps: the "
                f"fullest has {held[best]} of {self.steps[best]}. {advice}"
            )
        return enough

    def only(self, kept: Array) -> Periods:
        """Some of them, numbered by their places among all."""
        pairs = kept[self.periods]
        periods = (np.cumsum(kept) - 1)[self.periods[pairs]]
        return Periods(np.flatnonzero(kept), self.rows[pairs], periods, self.steps[kept])


def reduced(item: Input, dim: Hashable, bins: Bins, how: str, dtype: Any) -> xr.Variable:
    values, binning = item.values, Binning(how, item.fill, np.dtype(dtype))
    axis = values.dims.index(dim)
    return xr.Variable(values.dims, reduce_bins(binning, values.data, axis, bins))


def month_labels(time: TimeAxis, months: Array) -> Array:
    """Each month's first day, or on an axis of decimal years its middle."""
    return time.dates.first_days(months) if time.dates else (months + 0.5) / 12


def day_labels(time: TimeAxis, days: Array) -> Array:
    assert time.dates is not None
    start = Dates(time.dates.first_days(time.dates.month[:1]))
    return start.later((days - start.day) * DAY).values


def _require_datable(time: TimeAxis, coverage: float) -> None:
    if not time.dated:
        raise ValueError(f"{time.dim!r} holds plain numbers, which have no periods. Give it dates.")
    require_clear_months(time)
    if time.lost_bounds and time.period == "instant" and time.stride < DAY:
        ends = np.array([time.ticks.min() - time.stride, time.ticks.max()])
        if len(time) > 1 and not (ends % DAY).any():
            raise ValueError(
                f"{time.dim!r} runs from one step past midnight to midnight and has lost its time "
                f"bounds, so each stamp may mark the end of its step. Use the Dataset that holds "
                f"the bounds, or delete 'bounds' from the coordinate's attrs and encoding."
            )
    if coverage and (time.rhythm is None or (len(time) == 1 and time.period == "instant")):
        raise ValueError(
            f"{time.dim!r} has no regular step, so the share of a period that it covers is "
            f'unknown. Take whatever each holds, as in .regr.aggregate("month", coverage=0).'
        )


def _require_few(time: TimeAxis, count: int) -> None:
    if count > (most := max(MOST_PERIODS, MOST_PERIODS_A_SAMPLE * len(time))):
        raise ValueError(
            f"{len(time):,} samples span {count:,} periods, past the limit of {most:,}. Look for "
            f"a wrong stamp, such as {time.first_label} or {time.labels[time.ticks.argmax()]}."
        )


def _days(time: TimeAxis) -> Array:
    if time.period in ("year", "month") or (time.rhythm or 0) > _ticks_a_day(time):
        raise ValueError(f"The record is {time.frequency}, so it has no days. Take longer periods.")
    return time.ticks // _ticks_a_day(time)


def _ticks_a_day(time: TimeAxis) -> int:
    return DAY if time.period == "instant" else 1


def _months_a_step(time: TimeAxis) -> int:
    return int(time.stride) * (12 if time.period == "year" else 1)


def _first_months(time: TimeAxis) -> Array:
    """The month in which each step starts, or for a step shorter than a month, is stamped."""
    if time.period in ("day", "instant"):
        assert time.dates is not None
        # By the ticks, which are free of the stamps' rounding.
        months = time.dates.month
        return months + (time.ticks >= time.dates.month_start(months + 1) * _ticks_a_day(time))
    if time.period == "year":
        # The years as they would pair with plain ones, which refuses a stamp with two readings.
        return 12 * (time.ticks + years_ahead(replace(time, dates=None), time))
    if time.stride == 1:
        return time.ticks
    day = np.median(time.dates.day_of_month) if time.dates else 15
    if time.span:
        return time.ticks - (time.stride - (day > 26)) // 2
    return time.ticks - (0 if day < 3 else time.stride - 1 if day > 26 else time.stride // 2)


def _steps_before(time: TimeAxis, edges: Array, period: Any) -> Array:
    """How many steps, counted from the first sample, would come before each month or day."""
    if time.period in ("year", "month"):
        steps, rest = np.divmod(edges - _first_months(time).min(), _months_a_step(time))
        if rest.any():
            raise ValueError(
                f"The {time.frequency} steps, with stamps such as {time.first_label}, do not make "
                f'up {period!r}. Start from monthly values, or use by="month" to group them as '
                f"they are stamped."
            )
        return steps
    assert time.dates is not None
    if time.rhythm is None:
        return np.zeros_like(edges)
    days = edges if period == "day" else time.dates.month_start(edges.ravel()).reshape(-1, 2)
    order = slice(None) if time.order is None else time.order
    start = time.ticks.min()
    ticks, wanted = time.ticks[order] - start, days * _ticks_a_day(time) - start
    beyond = (wanted - np.clip(wanted, 0, ticks[-1])) / time.rhythm
    steps = np.interp(wanted, ticks, time.steps[order]) + beyond
    if not time.composites:
        return np.ceil(steps - 1e-7).astype(np.int64)
    assert time.counts is not None
    # Such steps are whole days long, and start afresh on known dates.
    restarts = time.composites.monthly | (edges % 12 == 0)
    numbers = time.composites.numbers(Dates(time.dates.first_days(edges.ravel()))).reshape(-1, 2)
    counted = np.ceil(steps - 0.5 / time.stride).astype(np.int64)
    return np.where(restarts, numbers - time.counts.min(), counted)
