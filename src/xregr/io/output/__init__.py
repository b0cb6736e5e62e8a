"""Writes a result as NetCDF, Zarr or CSV."""

import importlib.util
import math
import shutil
from pathlib import Path
from typing import Any

import xarray as xr

from xregr.io.failures import FileError
from xregr.io.output import csv, netcdf, zarr
from xregr.io.stores.store import grown

#: Thin chunks are joined up to this many values before they are written.
_JOINED_VALUES = 2**19


def require_format(target: Path) -> None:
    if is_store(target) and importlib.util.find_spec("zarr") is None:
        raise FileError(f"{target}: writing it needs zarr: pip install zarr")


def is_store(target: Path) -> bool:
    return target.suffix.lower() == ".zarr"


def is_table(target: Path) -> bool:
    return target.suffix.lower() == ".csv"


def require_room(result: xr.Dataset, target: Path) -> None:
    if is_table(target) and (rows := math.prod(csv.sizes(result).values())) > csv.MOST_ROWS:
        raise FileError(
            f"{target}: {csv.sizes(result)} would make {rows:,} rows, and a table holds "
            f"{csv.MOST_ROWS:,}. End the output's name in .nc or .zarr."
        )
    if (free := shutil.disk_usage(target.resolve().parent).free) < result.nbytes:
        raise FileError(
            f"{target}: needs {result.nbytes / 1e6:.1f} MB, but its disk has {free / 1e6:.1f} MB."
        )


def begin(result: xr.Dataset, path: Path) -> list[tuple[Any, Any]]:
    """Write all but the lazy fields, and give each one's dask array with the array to assign it to.

    xarray's own writing of them collides on a cluster.
    """
    result = result.copy()
    for field in result.variables.values():
        if field.chunks:
            field.data = _in_fewer_chunks(field.data)
    return (csv if is_table(path) else zarr if is_store(path) else netcdf).begin(result, path)


def _in_fewer_chunks(array: Any) -> Any:
    """Each group and lag is a small chunk of its own, and each write costs some milliseconds."""
    joinable = [n if own == 1 else own for n, own in zip(array.shape, array.chunksize, strict=True)]
    sizes = grown(array.chunksize, joinable, _JOINED_VALUES)
    joined = {axis: size for axis, size in enumerate(sizes) if size > array.chunksize[axis]}
    return array.rechunk(joined, method="tasks")
