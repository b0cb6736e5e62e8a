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


def begin(result: xr.Dataset, path: Path) -> dict[Any, Any]:
    import zarr

    result = result.copy()
    lazy = {name: field for name, field in result.data_vars.variables.items() if field.chunks}
    for field in lazy.values():
        chunks = grown([1] * field.ndim, field.data.chunksize, _CHUNK_VALUES)
        field.encoding["chunks"] = tuple(chunks)
        field.data = da.empty(field.shape, dtype=field.dtype)
    with warnings.catch_warnings():
        # Of text and consolidated metadata, which xarray reads back but Zarr has yet to specify.
        warnings.filterwarnings("ignore", ".*Zarr.* specification")
        result.to_zarr(path, compute=False)
    return {name: _Target(zarr.open_array(path, path=str(name), mode="r+")) for name in lazy}
