"""Finds and decodes the times of a Dataset that was opened with ``decode_times=False``."""

from collections.abc import Hashable

import xarray as xr

from xregr.time.dims import time_coordinate, time_dim, with_side_dates
from xregr.time.units import TimeUnits


def time_variable(dataset: xr.Dataset) -> Hashable | None:
    """The name of the variable that holds the times, along a dimension or as a scalar."""
    dataset = with_side_dates(dataset)
    if (dim := time_dim(dataset)) is not None:
        return time_coordinate(dataset, dim)
    scalars = {
        n: ("step", v.values[None], v.attrs) for n, v in dataset.variables.items() if not v.ndim
    }
    return time_coordinate(xr.Dataset(coords=scalars), "step")


def decode_variable(variable: xr.Variable, use_cftime: bool | None = None) -> xr.Variable:
    """As dates, if its units count from one."""
    units = TimeUnits.of(variable.attrs)
    if units is None or variable.dtype.kind not in "iuf" or not variable.size:
        return variable
    if not units.reaches(numbers := variable.values):
        return variable
    attrs = {key: value for key, value in variable.attrs.items() if key not in units.cf}
    # The stored type may be too narrow for other files' dates, or for other units.
    kept = {key: variable.encoding[key] for key in ("bounds", "source") if key in variable.encoding}
    encoding = kept | units.cf | {"dtype": "float64"}
    return xr.Variable(variable.dims, units.dates(numbers, use_cftime), attrs, encoding)
