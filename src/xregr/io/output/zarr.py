"""A result as a Zarr store."""

import threading
import warnings
from pathlib import Path
from typing import Any

import dask.array as da
import xarray as xr

from xregr.io.stores.store import grown

_CHUNK_VALUES = 2**20


class _Target:
    """The store's chunks are even and the result's are not, so two tasks may share one."""

    def __init__(self, array: Any) -> None:
        self._array, self._lock = array, threading.Lock()

    def __setitem__(self, region: tuple[slice, ...], values: Any) -> None:
        with self._lock:
            self._array[region] = values

    def __dask_tokenize__(self) -> str:
        return str(self._array.store_path)


def begin(result: xr.Dataset, path: Path) -> list[tuple[Any, Any]]:
    import zarr

    result = result.copy()
    lazy = {n: field.data for n, field in result.data_vars.items() if field.chunks is not None}
    for name, array in lazy.items():
        field = result.variables[name]
        field.encoding["chunks"] = tuple(grown([1] * array.ndim, array.chunksize, _CHUNK_VALUES))
        field.data = da.empty(array.shape, dtype=array.dtype, chunks=-1)
    with warnings.catch_warnings():
        # Of text and consolidated metadata, which xarray reads back but Zarr has yet to specify.
        warnings.filterwarnings("ignore", ".*Zarr.* specification")
        result.to_zarr(path, compute=False)
    opened = zarr.open_group(path, mode="r+")
    return [(array, _Target(opened[str(name)])) for name, array in lazy.items()]
