"""What a Dataset's time bounds say of its stamps."""

from typing import Any

import numpy as np
import xarray as xr

from xregr.stats.core.statistic import Array
from xregr.time.calendars import DAY, Dates, holds_dates
from xregr.time.dims import time_coordinate, time_dim, with_side_dates
from xregr.time.units import TimeUnits

#: The coordinate that carries the middle of a Dataset's time bounds along with its variables.
#: Its attribute "days" is the length of one step's bounds, or 0 if that is unknown.
MIDPOINT = "_midpoint_of_bounds"


def bounds_name(time: xr.Variable) -> str | None:
    name = time.attrs.get("bounds", time.encoding.get("bounds"))
    return None if name is None else str(name).strip()


def with_bounds(dataset: xr.Dataset) -> xr.Dataset:
    """With its dates and the middles of their bounds as coordinates, for its variables to carry."""
    if MIDPOINT in dataset.coords:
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
    # Reading an archive's bounds opens every file, so first see whether its stamps need them.
    ends = bounds[[0, -1]].values
    if holds_dates(ends) != holds_dates(stamps) or (ends.dtype == object) != (
        stamps.dtype == object
    ):
        return dataset
    centred = (abs(_middle(ends) - stamps[[0, -1]]) * 10 <= abs(ends[:, 1] - ends[:, 0])).all()
    middles = stamps if centred else _middle(bounds.values)
    return dataset.assign_coords({MIDPOINT: (dim, middles, {"days": _days(ends, time)})})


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
