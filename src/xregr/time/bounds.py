"""What a Dataset's time bounds say of its stamps."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from xregr.stats.core.statistic import Array
from xregr.time.calendars import DAY, Dates, holds_dates
from xregr.time.dims import Labelled, time_coordinate, time_dim, with_side_dates
from xregr.time.sources import look_up
from xregr.time.units import TimeUnits, counts_dates

#: The coordinate that carries the middle of a Dataset's time bounds along with its variables.
#: Its attribute "days" is the length of one step's bounds, or 0 if that is unknown.
MIDPOINT = "_midpoint_of_bounds"
#: In a time coordinate's encoding: what the bounds say of its stamps, where no one file does.
_STEPS = "xregr_steps"


def bounds_name(coordinate: xr.Variable | xr.DataArray) -> str | None:
    name = coordinate.attrs.get("bounds", coordinate.encoding.get("bounds"))
    return None if name is None else str(name).strip()


def with_bounds(dataset: Labelled) -> Any:
    """With its dates and the middles of their bounds as coordinates, for its variables to carry."""
    if isinstance(dataset, xr.DataArray) or MIDPOINT in dataset.coords:
        return dataset
    dataset = with_side_dates(dataset)
    dim = time_dim(dataset)
    if dim is None or (name := time_coordinate(dataset, dim)) is None:
        return dataset
    time = dataset.variables[name]
    bounds = dataset.variables.get(bounds_name(time))
    if bounds is None or dim not in bounds.dims or bounds.ndim != 2:
        return dataset
    bounds, stamps = bounds.transpose(dim, ...), time.values
    if not len(stamps):
        return dataset
    if bounds.attrs.get("units", units := time.attrs.get("units")) != units:
        dates, edges = dates_of(time, stamps), _edges(time, bounds)
        if dates and edges is not None:
            bounds, stamps = xr.Variable(bounds.dims, edges), dates.values
    # Reading an archive's bounds opens every file, so first see whether its stamps need them.
    ends = bounds[[0, -1]].values
    if holds_dates(ends) != holds_dates(stamps) or (ends.dtype == object) != (
        stamps.dtype == object
    ):
        return dataset
    centred = (abs(_middle(ends) - stamps[[0, -1]]) * 10 <= abs(ends[:, 1] - ends[:, 0])).all()
    middles = stamps if centred else _middle(bounds.values)
    return dataset.assign_coords({MIDPOINT: (dim, middles, {"days": _days(ends, time)})})


def remember_bounds(time: xr.Variable, edges: Array) -> None:
    """So that a field that is taken out of its Dataset finds them again."""
    if holds_dates(edges):
        time.encoding[_STEPS] = _Steps.of(Dates(time.values), edges)


def midpoints(data: xr.DataArray, name: Hashable) -> xr.Variable | None:
    """The middles of a time coordinate's bounds: those that it carries, or else its file's."""
    time, carried = data.coords.variables[name], data.coords.variables.get(MIDPOINT)
    if carried is not None and carried.dims == time.dims:
        return carried
    steps = _known_steps(time)
    if steps is None or steps.plain or (dates := dates_of(time, time.values)) is None:
        return None
    rows = steps.seconds.get_indexer(_seconds(dates))
    if (rows < 0).any():
        return None
    return xr.Variable(time.dims, dates.later(steps.to_middle[rows]).values, {"days": steps.days})


def may_mark_ends(time: xr.Variable) -> bool:
    """Whether the file of a coordinate that names bounds stamps their ends, or is not at hand."""
    if time.encoding.keys().isdisjoint(("source", _STEPS)):
        return False
    steps = _known_steps(time)
    return steps is None or bool((steps.to_middle * 3 < -steps.days * DAY).any())


def dates_of(time: xr.Variable, labels: Array) -> Dates | None:
    """Labels in the coordinate's units as dates, if they are any."""
    if holds_dates(labels):
        return Dates(labels)
    units = TimeUnits.of(time.attrs) if labels.dtype.kind in "iuf" else None
    return Dates(units.dates(labels)) if units and units.reaches(labels) else None


@dataclass(frozen=True, eq=False)
class _Steps:
    """A file's stamps, the microseconds from each to the middle of its bounds, and their length."""

    seconds: pd.Index
    to_middle: Array
    days: float
    #: Whether the bounds add nothing to the stamps.
    plain: bool

    @classmethod
    def of(cls, stamps: Dates, edges: Array) -> _Steps:
        if not (seconds := pd.Index(_seconds(stamps))).is_unique:
            return _NO_STEPS
        starts, ends = (Dates(own).instant for own in edges.T)
        to_middle = starts + (ends - starts) // 2 - stamps.instant
        days = float(abs(ends - starts)[[0, -1]].max() / DAY)
        return cls(seconds, to_middle, days, days < 32 and abs(to_middle).max() * 10 <= days * DAY)


_NO_STEPS = _Steps(pd.Index([]), np.zeros(0), 0, plain=True)


def _known_steps(time: xr.Variable) -> _Steps | None:
    name = bounds_name(time)
    return (time.encoding.get(_STEPS) or look_up(time, _read_steps, name)) if name else None


def _read_steps(file: xr.Dataset, name: Hashable) -> _Steps:
    time = next((v for v in file.variables.values() if bounds_name(v) == name), None)
    bounds = file.variables.get(name)
    if time is None or bounds is None or not time.size or bounds.size != 2 * time.size:
        return _NO_STEPS
    stamps = dates_of(time, time.values.ravel())
    edges = _edges(time, bounds.transpose(*time.dims, ...))
    return _NO_STEPS if stamps is None or edges is None else _Steps.of(stamps, edges)


def _edges(time: xr.Variable, bounds: xr.Variable) -> Array | None:
    """As (step, 2) dates. Bounds may have units of their own, and still lack a calendar."""
    attrs = time.attrs | (bounds.attrs if counts_dates(bounds.attrs) else {})
    dates = dates_of(xr.Variable((), 0, attrs), bounds.values.ravel())
    return None if dates is None else dates.values.reshape(-1, 2)


def _seconds(dates: Dates) -> Array:
    return (dates.instant + 500_000) // 1_000_000


def _middle(bounds: Any) -> Any:
    if bounds.dtype.kind == "M":
        bounds = bounds.astype(np.promote_types(bounds.dtype, "M8[s]"))
    return bounds[:, 0] + (bounds[:, 1] - bounds[:, 0]) / 2


def _days(bounds: Array, time: xr.Variable) -> float:
    """The longer of the first and last step, since a record may begin or end within one."""
    units = TimeUnits.of(time.attrs) if bounds.dtype.kind in "iuf" else None
    if units and np.isfinite(bounds).all() and units.reaches(bounds):
        bounds = units.dates(bounds)
    if not holds_dates(bounds):
        return 0.0
    return float(abs(Dates(bounds[:, 1]).instant - Dates(bounds[:, 0]).instant).max() / DAY)
