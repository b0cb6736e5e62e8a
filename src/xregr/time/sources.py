"""Looks up, in the file that an array was read from, what xarray has since dropped."""

import mmap
import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import Any

import xarray as xr

from xregr.internals.of_xarray import NETCDF_LOCK


def look_up[Found](
    coordinate: xr.Variable, read: Callable[[xr.Dataset, Any], Found], name: Hashable
) -> Found | None:
    """What `read` finds for `name` in the coordinate's file, undecoded. None without the file."""
    try:
        status = os.stat(path := coordinate.encoding.get("source", ""))
    except OSError, TypeError, ValueError:
        return None
    return _found(os.path.abspath(path), (status.st_mtime_ns, status.st_size), read, name)


@lru_cache(maxsize=64)
def _found(path: str, version: Hashable, read: Callable[..., Any], name: Hashable) -> Any:
    try:
        with _opened(path) as file:
            return read(file, name)
    except OSError, ValueError:
        return None


@contextmanager
def _opened(path: str) -> Iterator[xr.Dataset]:
    import netCDF4

    with ExitStack() as stack:
        try:
            # HDF5 can crash on a file with strings that is opened twice, and the user has it
            # open already. A file that is mapped into memory counts as another.
            with open(path, "rb") as stored:
                image = mmap.mmap(stored.fileno(), 0, access=mmap.ACCESS_READ)
            stack.enter_context(NETCDF_LOCK)
            file = stack.enter_context(netCDF4.Dataset(path, memory=image))
        except OSError:  # Zarr, GRIB and the like.
            stack.close()
            yield stack.enter_context(xr.open_dataset(path, decode_cf=False))
        else:
            yield xr.open_dataset(xr.backends.NetCDF4DataStore(file, lock=False), decode_cf=False)
