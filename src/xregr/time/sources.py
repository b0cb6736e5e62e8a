"""Looks up, in the file that an array was read from, what xarray has since dropped."""

import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

import xarray as xr

from xregr.internals.of_xarray import NETCDF_LOCK

_Found = TypeVar("_Found")


def look_up(
    coordinate: xr.Variable, read: Callable[[xr.Dataset, Any], _Found], name: Hashable
) -> _Found | None:
    """What `read` finds for `name` in the coordinate's file, undecoded. None without the file."""
    try:
        status = os.stat(path := coordinate.encoding.get("source", ""))
    except (OSError, TypeError, ValueError):
        return None
    return _found(os.path.abspath(path), (status.st_mtime_ns, status.st_size), read, name)


@lru_cache(maxsize=64)
def _found(path: str, version: Hashable, read: Callable[..., Any], name: Hashable) -> Any:
    try:
        with xr.open_dataset(path, decode_cf=False, drop_variables=_strings(path)) as file:
            return read(file, name)
    except (OSError, ValueError):
        return None


def _strings(path: str) -> list[str]:
    """HDF5 crashes after these are read through a second opening of a file, as xarray would."""
    import netCDF4

    with suppress(OSError), NETCDF_LOCK, netCDF4.Dataset(path) as file:
        return [name for name, variable in file.variables.items() if variable.dtype is str]
    return []
