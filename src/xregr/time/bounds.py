"""What a Dataset's time bounds say of its stamps."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from xregr.stats.core.statistic import DEFAULT_FILL, Array
from xregr.time.calendars import DAY, Dates, holds_dates
from xregr.time.dims import Labelled, time_coordinate, time_dim, with_side_dates
from xregr.time.sources import look_up
from xregr.time.units import TimeUnits, counts_dates

#: The coordinate that carries the middle of a Dataset's time bounds along with its variables.
#: Its attribute "days" is the length of one step's bounds, or 0 if that is unknown.
MIDPOINT = "_midpoint_of_bounds"
#: What netCDF and xarray leave for a missing time, where no attribute names a code.
_UNWRITTEN = (DEFAULT_FILL, 1 - 2**31, -(2**63))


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
        dates, dated = dates_of(time, stamps), _edges(time, bounds)
        if dates and dated is not None:
            bounds, stamps = xr.Variable(bounds.dims, dated), dates.values
    # Reading an archive's bounds opens every file, so first see whether its stamps need them.
    ends = bounds[[0, -1]].values
    if holds_dates(ends) != holds_dates(stamps) or (ends.dtype == object) != (
        stamps.dtype == object
    ):
        return dataset
    centred = (abs(_middle(ends) - stamps[[0, -1]]) * 10 <= abs(ends[:, 1] - ends[:, 0])).all()
    if not (centred or are_whole(edges := bounds.values, bounds.attrs, stamps)):
        return dataset
    middles = stamps if centred else _middle(edges)
    return dataset.assign_coords({MIDPOINT: (dim, middles, {"days": _days(ends, time)})})


def are_whole(edges: Array, attrs: Mapping[Any, Any], stamps: Array) -> bool:
    """Bounds with missing values are passed over, unless the stamps cannot do without them."""
    missing = pd.isna(edges)
    if edges.dtype.kind in "iuf":
        codes = [attrs[name] for name in ("_FillValue", "missing_value") if name in attrs]
        missing |= np.isin(edges, np.hstack([*_UNWRITTEN, *codes]))
    if (held := ~missing.any(axis=1)).all():
        return True
    if (edges[held].max(axis=1) == stamps[held]).any():
        raise ValueError(
            f"The time bounds of {np.count_nonzero(~held)} step(s) are missing, and the stamps "
            f"mark the ends of their periods. Fill the bounds in, or drop those steps."
        )
    return False


class _Source(str):
    """A first file's name, with the steps of all files. xarray's writers refuse a further key."""

    steps: _Steps


def remember_bounds(time: xr.Variable, edges: Array, file: str) -> None:
    """So that a field that is taken out of its Dataset finds them again."""
    source = time.encoding["source"] = _Source(file)
    source.steps = _Steps.of(Dates(time.values), edges) if holds_dates(edges) else _NO_STEPS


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
    # xarray names no source for a variable of a Zarr store, only its chunks.
    if time.encoding.keys().isdisjoint(("source", "chunks")):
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
    if not (name := bounds_name(time)):
        return None
    source = time.encoding.get("source")
    return source.steps if isinstance(source, _Source) else look_up(time, _read_steps, name)


def _read_steps(file: xr.Dataset, name: Hashable) -> _Steps:
    time = next((v for v in file.variables.values() if bounds_name(v) == name), None)
    bounds = file.variables.get(name)
    if time is None or bounds is None or not time.size or bounds.size != 2 * time.size:
        return _NO_STEPS
    bounds = bounds.transpose(*time.dims, ...)
    if not are_whole(bounds.values.reshape(-1, 2), bounds.attrs, time.values.ravel()):
        return _NO_STEPS
    stamps, edges = dates_of(time, time.values.ravel()), _edges(time, bounds)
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
