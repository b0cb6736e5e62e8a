"""What a Dataset's time bounds say of its stamps."""

from typing import Any

import numpy as np
import xarray as xr

from xregr.time.axis import MIDPOINT
from xregr.time.calendars import holds_dates
from xregr.time.dims import time_dim


def with_bounds(dataset: xr.Dataset) -> xr.Dataset:
    """With the middle of each step's time bounds as a coordinate, for its variables to carry."""
    dim = time_dim(dataset)
    if dim not in dataset.coords or MIDPOINT in dataset.coords:
        return dataset
    time = dataset.variables[dim]
    bounds = dataset.variables.get(str({**time.encoding, **time.attrs}.get("bounds")).strip())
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
    return dataset.assign_coords({MIDPOINT: (dim, stamps if centred else _middle(bounds.values))})


def _middle(bounds: Any) -> Any:
    if bounds.dtype.kind == "M":
        bounds = bounds.astype(np.promote_types(bounds.dtype, "M8[s]"))
    return bounds[:, 0] + (bounds[:, 1] - bounds[:, 0]) / 2
