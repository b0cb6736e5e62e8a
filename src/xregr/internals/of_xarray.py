"""xarray's lock on netCDF, and the arrays inside its variables."""

from typing import Any

import xarray as xr
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

#: Neither netCDF nor HDF5 is safe on threads, and xarray may be using them too.
NETCDF_LOCK: Any = NETCDF4_PYTHON_LOCK


def unread(values: xr.Variable) -> Any:
    """The public `data` would read a whole file, of which only a part may be needed."""
    return values._data
