"""Places other dates on the axis of a trend."""

import datetime
from typing import Any

import numpy as np
import xarray as xr

from xregr.stats.core.statistic import Array
from xregr.time import calendars
from xregr.time.axis import TimeAxis, time_axis
from xregr.time.bounds import with_bounds
from xregr.time.branching import branch_dates, is_branch_time
from xregr.time.calendars import DAY, Dates
from xregr.time.dims import YEAR_UNITS, time_coordinate, time_dim

_FINENESS = {"year": 0, "month": 1, "day": 2, "instant": 3}
_OR_THE_DATE = (
    "pass as x the Dataset that has the attribute and 'parent_time_units', or give the date: "
    "offset='0200-01-01'."
)


def since_origin(origin: xr.DataArray, dim: str, x: Any, offset: Any) -> xr.DataArray:
    """x's times in the units of a trend along `dim`, moved by an `offset`."""
    period, unit = origin.attrs["period"], origin.attrs["unit_length"]
    if isinstance(offset, str) and offset == "branch":
        offset = _own_branch_time(x)
    branched, given, offset = is_branch_time(x, offset), offset, _one_offset(offset)
    labels = _labels(x, dim, dated=period != "number")
    if period == "number":
        if branched and offset:
            raise ValueError(
                f"offset is the run's branch time, but the trend runs along plain numbers. Give "
                f"the fitted run dates, or convert the offset to the units of {dim!r}."
            )
        start = _numbers(origin.values)
        return labels.copy(data=(_numbers(labels.values) - start + offset) / unit)

    flat = labels.expand_dims(dim) if labels.ndim == 0 else labels
    along = flat.dims[0]
    axis = time_axis(flat if labels.ndim else flat.assign_coords({along: flat.variable}), along)
    if not axis.dated:
        axis = time_axis(xr.DataArray(axis.labels, {"year": axis.labels}), "year")
    years = decimal_years(axis, period)
    start = _position(origin.values.reshape(1), period)
    if branched:
        step = min(period, axis.period if len(axis) > 1 else period, key=_FINENESS.__getitem__)
        in_parent, in_child = branch_dates(x, axis, origin.values)
        offset = _position(in_parent, step) - _position(in_child, step)
    elif isinstance(offset, float):
        _require_years(given, offset, years, origin)
    else:
        calendar = (
            Dates(origin.values.reshape(1)).calendar
            if calendars.holds_dates(origin.values)
            else None
        )
        offset = _position(_as_dates(offset, calendar), period) - _position(
            np.array([axis.first_label]), period
        )
    elapsed = ((years - start + offset) / unit).reshape(labels.shape)
    return xr.DataArray(elapsed, labels.coords, labels.dims)


def as_years(origin: xr.DataArray, elapsed: xr.DataArray) -> xr.DataArray:
    """Times along a trend as decimal years, on the scale of a yearly record's own labels."""
    label, period = origin.values.reshape(1), origin.attrs["period"]
    if calendars.holds_dates(label):
        label = Dates(label).month // 12 if period == "year" else _position(label, period)
    return label[0] + elapsed * origin.attrs["unit_length"]


def as_plain_years(times: Any) -> Any:
    """A record's dates as whole or decimal years, for a fit whose years were plain numbers."""
    if not isinstance(times, xr.DataArray) or times.dims != (times.name,):
        return times
    if (axis := time_axis(times, times.name)).dates is None:
        return times
    return xr.DataArray(years_of(axis), times.coords)


def years_of(axis: TimeAxis) -> Array:
    """Each step's year, and on shorter steps the fraction of it at the step's middle."""
    if axis.dates is None:
        return axis.labels.astype(np.float64)
    return axis.months // 12 * 1.0 if not axis.sub_annual else decimal_years(axis, axis.period)


def _own_branch_time(run: Any) -> Array:
    for name in ("branch_time_in_parent", "branch_time"):
        if name in getattr(run, "attrs", {}):
            return np.asarray(run.attrs[name])
    raise ValueError(
        "offset='branch' needs the attribute 'branch_time_in_parent'. Pass as x the run's Dataset, "
        "or give the fitted run's date at which x begins, as in offset='0200-01-01'."
    )


def _require_years(given: Any, offset: float, years: Array, origin: xr.DataArray) -> None:
    """A branch time counts days, and so as years it puts a run far from the one that was fitted."""
    # Fits that do not say which years they cover may be as long as any control run.
    start = _position(origin.values.reshape(1), "year")[0]
    first, last = origin.attrs.get("first_year", start), origin.attrs.get("last_year", start + 5000)
    miss = max(years.min() + offset - last - 1, first - years.max() - offset)
    like_days = offset >= 360 or (offset == 0 and isinstance(given, np.floating))
    if (like_days and miss > 0) or (offset > 0 and miss > 100):
        raise ValueError(
            f"offset={offset:g} counts years, which puts x in the year {years.min() + offset:.0f}, "
            f"outside the fitted run. If it is a branch time in days, {_OR_THE_DATE} To "
            f"extrapolate, move x's own dates."
        )
    if isinstance(given, xr.DataArray):
        units = str(given.attrs.get("units", "")).lower()
        if units not in YEAR_UNITS and (units or "branch_time" in str(given.name)):
            raise ValueError(
                f"offset counts years, but is {units or given.name!r}. For a branch time, "
                f"{_OR_THE_DATE}"
            )


def _one_offset(offset: Any) -> Any:
    """A float, or else something that stands for a date."""
    values = np.ravel(offset)
    if values.size != 1 or values.dtype.kind == "m" or isinstance(values[0], datetime.timedelta):
        raise ValueError(
            "offset must be one number of years, or one date. Predict each run on its own if "
            "they branch at different times."
        )
    return float(values[0]) if values.dtype.kind in "iuf" else values[0]


def _labels(x: Any, dim: str, dated: bool) -> xr.DataArray:
    """The coordinate of a record, or else the given values."""
    if isinstance(x, xr.DataArray | xr.Dataset) and x.dims:
        along = time_dim(x) if dated or dim not in x.dims else dim
        x = with_bounds(x)
        if along is not None and time_coordinate(x, along) is not None:
            return x[along]
        if isinstance(x, xr.Dataset) or x.ndim > 1:
            raise ValueError(f"A trend is predicted at times, but x has no {dim!r} coordinate.")
    values = np.asarray(x)
    if values.dtype.kind in "OU" and not calendars.holds_dates(values):
        try:
            values = _as_dates(values).reshape(values.shape)
        except ValueError:
            raise ValueError(
                f"A trend is predicted at years, at dates such as '2050-07-01', or at the times of "
                f"a record, not at {x!r}."
            ) from None
    if values.ndim > 1:
        raise ValueError("A trend is predicted at one time, or at a list of them.")
    return xr.DataArray(values, {dim: values}, [dim] * values.ndim)


def _as_dates(values: Any, calendar: str | None = None) -> Array:
    values = np.ravel(values)
    if calendars.holds_dates(values):
        return values
    if calendar in (None, calendars.GREGORIAN):
        return values.astype("datetime64[s]")
    return xr.date_range(str(values[0]), periods=1, calendar=calendar).to_numpy()


def _numbers(values: Array) -> Array:
    if values.dtype.kind == "m":
        return values / np.timedelta64(1, "s")
    if values.dtype.kind not in "iuf":
        raise TypeError(f"This trend runs along plain numbers, so x must too, not {values.dtype}.")
    return values.astype(np.float64)


def decimal_years(axis: TimeAxis, period: str) -> Array:
    """A label stands for the fit's own period around it, unless the new axis is finer."""
    labels = axis.labels if axis.dates is None else axis.dates.values
    if axis.period == "year" and labels.dtype.kind in "iuf" and not (labels % 1).any():
        return labels + 0.5
    finer = len(axis) > 2 and _FINENESS[axis.period] > _FINENESS[period]
    return _position(labels, axis.period if finer else period)


def _position(labels: Array, period: str) -> Array:
    """The middle of the period around each date or decimal year, in years of its calendar."""
    if not calendars.holds_dates(labels):
        labels = calendars.from_decimal_years(
            labels + 0.1 / 12 * (period in ("year", "month"))
        ).values
    dates = Dates(labels)
    if period in ("year", "month"):
        return dates.month // 12 + 0.5 if period == "year" else (dates.month + 0.5) / 12
    days = dates.day + 0.5 if period == "day" else dates.instant / DAY
    anchor = dates.month_start(np.array([2000 * 12]))
    return 2000 + (days - anchor) / calendars.year_length(dates.calendar)
