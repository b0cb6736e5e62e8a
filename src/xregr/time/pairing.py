"""Which sample of one time axis goes with each sample of another."""

from dataclasses import replace

import numpy as np

from xregr.stats.core.statistic import Array
from xregr.time.advice import how_to_resample
from xregr.time.axis import TimeAxis, numbered
from xregr.time.calendars import DAY, Dates
from xregr.time.units import FURTHEST_YEAR
from xregr.time.years import years_ahead

_AS_LABELLED = 'pass match="labels" to pair equal stamps'


def positions(wanted: Array, available: Array) -> Array:
    """Where each wanted key is among those available, or -1."""
    if wanted.dtype.kind == available.dtype.kind == "i" and (np.diff(available) == 1).all():
        rows = wanted - available[0]
        return np.where(rows < len(available), np.maximum(rows, -1), -1)
    order = np.argsort(available, kind="stable")
    found = order[np.minimum(np.searchsorted(available[order], wanted), len(order) - 1)]
    return np.where(available[found] == wanted, found, -1)


def pair_times(y: TimeAxis, x: TimeAxis, lag: int = 0) -> Array:
    """For each of y's samples, the row of x in the period `lag` steps before, or -1."""
    if lag:
        y.require_spacing("lag")
        x.require_regular("lag")
    y, x = _years_as_numbers(y, x), _years_as_numbers(x, y)
    if y.dated != x.dated:
        raise ValueError(
            f"{y.dim!r} holds dates or years in one input ({_span(y if y.dated else x)}) and plain "
            f"numbers in the other ({_span(x if y.dated else y)}). Give both one kind of label, "
            f'or if the numbers are years, give them the units "year".'
        )
    if not y.dated:
        return _pair_numbers(y, _delayed(x, lag))
    y, x = _lone_stamp_as(y, x), _lone_stamp_as(x, y)
    _require_same_frequency(y, x)
    for axis in (y, x):
        require_clear_months(axis)
    if numbers := _composite_numbers(y, x):
        return positions(numbers[0], numbers[1] + lag)
    if lag and x.composites:
        found = pair_times(y, x)
        return np.where(found >= 0, rows_before(x, lag)[found], -1)
    if abs(lag) * float(x.stride) > 2 * FURTHEST_YEAR * (x.per_year or 1):
        return np.full(len(y), -1)
    x = _delayed(x, lag)
    if y.period == "year":
        keys = y.ticks, x.ticks + years_ahead(y, x)
    elif y.period == "month" and y.stride > 1:
        keys = _season_keys(y, x)
    else:
        keys = _keys(y, x), _keys(x, y)
    found = positions(*keys)
    if not (y.regular and x.regular) or y.composites or x.composites:
        _require_most_paired(y, x, *keys, found)
    return found


def rows_before(axis: TimeAxis, lag: int) -> Array:
    """For each sample, the row `lag` steps before it, or -1."""
    axis.require_regular("lag")
    return positions(axis.steps - lag, axis.steps)


def _delayed(x: TimeAxis, lag: int) -> TimeAxis:
    """The axis on which each of x's samples stands `lag` steps later than it does."""
    if not lag:
        return x
    ticks, dates = x.ticks + lag * x.stride, x.dates
    if dates is not None and x.period in ("day", "instant"):
        dates = dates.later(int(lag * x.stride * (DAY if x.period == "day" else 1)))
    return replace(x, ticks=ticks, dates=dates)


def require_clear_months(axis: TimeAxis) -> None:
    """Models stamp a mean at its period's end, and only the bounds tell that from its start."""
    if not (axis.lost_bounds and axis.period != "instant" and axis.dates):
        return
    ends = Dates(axis.dates.values[axis.ends])
    if (ends.instant % DAY).any():
        return
    # Days since New Year, in months of 31. Whole years of ends run from the second period's start.
    days, length = ends.month_and_day % (12 * 31), {"day": 1, "month": 31, "year": 31}[axis.period]
    whole_years = axis.period != "year" and (days == [length, 0]).all()
    if whole_years or (axis.may_mark_ends and not (days % length).any()):
        raise ValueError(
            f"{axis.dim!r} runs from {_span(axis)} and has lost its time bounds, so each "
            f"stamp may mark the end of its {axis.period} or the start. Use the Dataset that holds "
            f"the bounds, or move the stamps into their {axis.period}s. If they mark the start, "
            f"delete 'bounds' from the coordinate's attrs and encoding."
        )


def clear_months(axis: TimeAxis) -> Array:
    require_clear_months(axis)
    return axis.months


def _span(axis: TimeAxis) -> str:
    return " to ".join(map(str, axis.labels[axis.ends]))


def _years_as_numbers(axis: TimeAxis, other: TimeAxis) -> TimeAxis:
    """1900 to 2000 read as years and 850 to 2000 do not, yet one is a part of the other."""
    if other.dated or other.per_year not in (None, 1) or axis.labels.dtype.kind not in "iuf":
        return axis
    if axis.period != "year" or axis.dates or axis.labels.min() < 1000:
        return axis
    return numbered(axis.dim, axis.ticks + axis.labels % 1, other.per_year)


def _lone_stamp_as(axis: TimeAxis, other: TimeAxis) -> TimeAxis:
    """One stamp shows no frequency, so it takes the other axis's."""
    if len(axis) > 1 or len(other) == 1 or axis.dates is None:
        return axis
    ticks = np.array([other.tick_of(axis.first_label)])
    return replace(axis, period=other.period, ticks=ticks, stride=other.stride)


def _require_same_frequency(y: TimeAxis, x: TimeAxis) -> None:
    slack = 0 if y.regular and x.regular and not (y.composites or x.composites) else 0.1
    alike = not (y.rhythm and x.rhythm) or abs(y.rhythm / x.rhythm - 1) <= slack
    if y.period != x.period or not alike:
        raise ValueError(
            f"The inputs have different frequencies along {y.dim!r}: {y.frequency} and "
            f"{x.frequency}. {how_to_resample(y, x)}, or {_AS_LABELLED}."
        )


def _composite_numbers(y: TimeAxis, x: TimeAxis) -> tuple[Array, Array] | None:
    """Both axes' steps, if they divide the year alike. Within one year, steps look simply even."""
    if not (y.dates and x.dates and y.regular and x.regular):
        return None
    found = [axis.composites for axis in (y, x) if axis.composites]
    for composites in sorted(found, key=lambda composites: -composites.per_year):
        if composites.fit(y.dates) and composites.fit(x.dates):
            return composites.numbers(y.dates), composites.numbers(x.dates)
    return None


def _season_keys(y: TimeAxis, x: TimeAxis) -> tuple[Array, Array]:
    """Twice the middle of each period of several months, from where in it the stamp lies."""
    keys = []
    for axis in (y, x):
        days = axis.usual_day
        edge = -1 if days < 3 else 1 if days > 26 else 0
        # The middle of bounds is known. Other stamps at a month's edge are at the period's too.
        keys.append(2 * axis.ticks + edge * (1 if axis.span else 1 - axis.stride))
    if abs((keys[0][0] - keys[1][0] + 1) % (2 * y.stride) - 1) > 1:
        raise ValueError(
            f"The {y.frequency} stamps along {y.dim!r} ({y.labels[0]} and {x.labels[0]}) have two "
            f"readings: different seasons, or the same ones marked differently. Make the same "
            f"seasons from monthly data, as in .regr.aggregate('DJF'), or stamp both alike."
        )
    anchor = keys[0][0] - y.stride
    return (keys[0] - anchor) // (2 * y.stride), (keys[1] - anchor) // (2 * y.stride)


def _keys(axis: TimeAxis, other: TimeAxis) -> Array:
    """Ticks, or where calendars count days differently, the date."""
    if axis.period in ("year", "month") or not (axis.dates and other.dates):
        return axis.ticks
    if axis.dates.calendar == other.dates.calendar:
        return axis.ticks
    shift = axis.dates.month_and_day - axis.dates.day
    return axis.ticks + shift * (1 if axis.period == "day" else DAY)


def _pair_numbers(y: TimeAxis, x: TimeAxis) -> Array:
    if y.per_year and x.per_year and y.per_year != x.per_year:
        raise ValueError(
            f"The inputs count {y.dim!r} in different units ({_span(y)} and {_span(x)}). "
            f"Convert one with assign_coords."
        )
    if y.ticks.dtype.kind == x.ticks.dtype.kind == "i":
        return positions(y.ticks, x.ticks)
    keys = [np.rint((axis.ticks - y.ticks.min()) / y.stride * 64) for axis in (y, x)]
    found = positions(*keys)
    _require_most_paired(y, x, keys[0], keys[1], found)
    return found


def _require_most_paired(
    y: TimeAxis, x: TimeAxis, y_keys: Array, x_keys: Array, found: Array
) -> None:
    start, stop = max(y_keys.min(), x_keys.min()), min(y_keys.max(), x_keys.max())
    possible = min(((keys >= start) & (keys <= stop)).sum() for keys in (y_keys, x_keys))
    if 2 * (found >= 0).sum() < possible:
        raise ValueError(
            f"Only {(found >= 0).sum()} of {possible} samples along {y.dim!r} have the same time "
            f"in both inputs. Interpolate one to the other's times. Or resample both, as in "
            f".regr.aggregate('month', coverage=0), or {_AS_LABELLED}."
        )
