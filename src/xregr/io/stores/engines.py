"""Storage that is left to the format's own library."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from xregr.io.stores import netcdf
from xregr.io.stores.store import Slices, Store, grown
from xregr.stats.core.statistic import Array

#: Values asked for at once: enough to outweigh the cost of a call.
_CALL_VALUES = 2**22


@dataclass(frozen=True)
class _Library:
    read: Callable[[Slices], Array]
    dtype: np.dtype[Any]
    pieces: Sequence[int]

    def fetch(self, box: Slices, out: Array) -> None:
        out[...] = self.read(box)


@contextlib.contextmanager
def through_netcdf(address: netcdf.Address) -> Iterator[Store]:
    with netcdf.dataset(address.path) as file:
        variable = file[address.name]
        chunks = stored_chunks(variable.chunking(), address.shape)
        yield _Library(
            variable.__getitem__, variable.dtype, grown(chunks, address.shape, _CALL_VALUES)
        )


@contextlib.contextmanager
def through_xarray(variable: xr.Variable, chunks: Sequence[int]) -> Iterator[Store]:
    pieces = grown(chunks, variable.shape, _CALL_VALUES)
    yield _Library(lambda box: variable[box].values, variable.dtype, pieces)


def stored_chunks(chunking: object, shape: Sequence[int]) -> tuple[int, ...]:
    """From what netCDF says of a variable. Values in one piece can be cut anywhere."""
    return tuple(chunking) if isinstance(chunking, list) else (1,) * len(shape)
