"""Which dimension is time, and which coordinate holds its times."""

import re
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
import xarray as xr

from xregr.time.calendars import holds_dates
from xregr.time.units import counts_dates

Labelled = xr.DataArray | xr.Dataset

#: What a coordinate of dates is called when it is not its dimension's own, the likeliest first.
_SIDE_NAMES = ("time_centered", "valid_time", "time", "xtime", "time_instant", "date", "datetime")
_TIME_NAMES = ("time", "year", "time_counter")
_ELAPSED = ("days", "hours", "minutes", "seconds")
_PLACE = re.compile("station|site|location|member|lat|lon|lev", re.IGNORECASE)
YEAR_UNITS = {"year", "years", "yr", "a", "year ad", "years ad", "year a.d.", "year ce"}


def has_dates(data: Labelled, dim: Hashable) -> bool:
    """Whether the dimension's times are date objects, as opposed to numbers."""
    name = time_coordinate(data, dim)
    return name is not None and _holds_dates(data, name)


def is_time(data: Labelled, dim: Hashable) -> bool:
    if _is_time_itself(data, dim):
        return True
    if not _may_be_time(data, dim):
        return False
    name = time_coordinate(data, dim)
    return name not in (None, dim) and pd.Index(data.coords.variables[name].values).is_unique


def time_dim(data: Labelled, among: Iterable[Hashable] | None = None) -> Hashable | None:
    """The one time dimension, if there is one. Of several, the one with dates."""
    times = [
        d for d in (data.dims if among is None else among) if d in data.dims and is_time(data, d)
    ]
    if len(times) > 1:
        names = {dim: time_coordinate(data, dim) for dim in times}
        times = [dim for dim, name in names.items() if name is not None and _is_dated(data, name)]
    return times[0] if len(times) == 1 else None


def time_coordinate(data: Labelled, dim: Hashable) -> Hashable | None:
    """The dimension's own coordinate, unless that only counts steps and another holds dates."""
    variables = data.coords.variables
    own = dim if dim in variables else None
    if own is not None and not _only_counts(data, dim):
        return own
    sides = [n for n, c in variables.items() if c.dims == (dim,) and _is_dated(data, n)]
    sides = [name for name in sides if not str(name).startswith("_")]
    marked = [name for name in sides if _rank(name) < len(_SIDE_NAMES) or _marked(variables[name])]
    if marked or not sides:
        return min(marked, key=_rank, default=own)
    if not _is_time_itself(data, dim):
        # Under any other name, dates must be in order to pass for a record's.
        ordered = _may_be_time(data, dim) and all(_in_order(variables[name]) for name in sides)
        if not ordered:
            return own
    if any(not variables[name].equals(variables[sides[0]]) for name in sides[1:]):
        raise ValueError(
            f"The dates of {dim!r} may be those in any of {sides}. Choose, as in "
            f".assign_coords({dim}=data[{sides[0]!r}].variable)."
        )
    return sides[0]


def date_levels(index: pd.Index) -> list[str]:
    """The levels of a stacked dimension, if they are a year, a month and perhaps more."""
    levels = ["year", "month", "day", "hour"][: max(index.nlevels, 2)]
    whole = set(index.names) == set(levels) and all(
        index.get_level_values(level).dtype.kind in "iu" for level in levels
    )
    return levels if whole else []


def is_stacked(data: Labelled, dim: Hashable) -> bool:
    """Whether its labels are tuples that make no date, such as a member and a year."""
    if dim not in data.coords or data.coords.variables[dim].dtype != object:
        return False
    return isinstance(index := data.indexes.get(dim), pd.MultiIndex) and not date_levels(index)


def _is_time_itself(data: Labelled, dim: Hashable) -> bool:
    if str(dim).lower() in _TIME_NAMES:
        return True
    variable = data.coords.variables.get(dim)
    return variable is not None and (
        _marked(variable) or " since " in str(variable.attrs.get("units")) or _is_dated(data, dim)
    )


def _may_be_time(data: Labelled, dim: Hashable) -> bool:
    """Stations or levels may each have a date, which makes them no time axis."""
    if (labels := data.coords.variables.get(dim)) is not None:
        units = str(labels.attrs.get("units", "")).lower()
        counted = labels.dtype.kind in "iu" and units in ("", "1") and not _PLACE.match(str(dim))
        if not (counted or labels.dtype.kind == "m" or units in _ELAPSED):
            return False
    return not any(_is_time_itself(data, other) for other in data.dims)


def _in_order(dates: xr.Variable) -> bool:
    index = pd.Index(dates.values)
    return index.is_unique and (index.is_monotonic_increasing or index.is_monotonic_decreasing)


def _only_counts(data: Labelled, dim: Hashable) -> bool:
    variable = data.coords.variables[dim]
    years = "year" in str(dim).lower() or str(variable.attrs.get("units")).lower() in YEAR_UNITS
    numbers = isinstance(variable.dtype, np.dtype) and variable.dtype.kind in "iufm"
    return numbers and not years and not counts_dates(variable.attrs)


def _marked(variable: xr.Variable) -> bool:
    return variable.attrs.get("axis") == "T" or variable.attrs.get("standard_name") == "time"


def _rank(name: Hashable) -> int:
    return (*_SIDE_NAMES, str(name).lower()).index(str(name).lower())


def _is_dated(data: Labelled, name: Hashable) -> bool:
    return _holds_dates(data, name) or counts_dates(data.coords.variables[name].attrs)


def _holds_dates(data: Labelled, name: Hashable) -> bool:
    variable = data.coords.variables[name]
    if variable.dtype.kind != "O":
        return variable.dtype.kind == "M"
    if name in data.xindexes and isinstance(data.indexes[name], pd.PeriodIndex):
        return True
    return variable.ndim == 1 and holds_dates(variable.to_base_variable()[:1].values)


def with_side_dates(dataset: xr.Dataset) -> xr.Dataset:
    """With the dates as a coordinate, if they are a data variable beside an undated time."""
    bare = [
        dim
        for dim in dataset.dims
        if (str(dim).lower() in _TIME_NAMES or _may_be_time(dataset, dim))
        and (dim not in dataset.coords or _only_counts(dataset, dim))
        and time_coordinate(dataset, dim) in (None, dim)
    ]
    for dim in bare:
        listed = [n for n, v in dataset.data_vars.variables.items() if v.dims == (dim,)]
        known = [name for name in listed if _rank(name) < len(_SIDE_NAMES)]
        dated = dataset.set_coords(known)
        if (name := time_coordinate(dated, dim)) not in (None, dim) and is_time(dated, dim):
            return dataset.set_coords([name])
        if "Times" in listed and dataset["Times"].dtype.kind in "SU":  # WRF's text
            text = np.char.replace(dataset["Times"].values.astype(str), "_", "T")
            return dataset.assign_coords(datetime=(dim, text.astype("datetime64[s]")))
    return dataset
