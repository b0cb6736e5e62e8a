"""Reads a NetCDF-4 variable's chunks itself, as HDF5 lets only one thread decompress.

h5py says where each chunk lies and which filters it passed. It is not involved after that.
"""

import contextlib
import functools
import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from io import RawIOBase
from typing import Any

import h5py
import numpy as np

from xregr.io.stores import engines
from xregr.io.stores.netcdf import LOCK, Address
from xregr.io.stores.plain import Plain, packed_strides, read_box, read_bytes
from xregr.io.stores.store import Box, Store
from xregr.stats.statistic import Array

#: HDF5's own loop is quicker over chunks of fewer bytes.
SMALLEST_CHUNK = 2**12


@dataclass(frozen=True)
class _Layout:
    dtype: np.dtype[Any]
    #: Where the values begin, if they are in one piece.
    offset: int | None = None
    chunks: tuple[int, ...] = ()
    #: For each chunk: its offset, its bytes (0 if it was never written), and the filters it skips.
    index: Any = None
    filters: tuple[int, ...] = ()
    unwritten: Any = None


@dataclass(frozen=True)
class _Chunked:
    file: RawIOBase
    layout: _Layout

    @property
    def pieces(self) -> tuple[int, ...]:
        return self.layout.chunks

    def fetch(self, index: tuple[int, ...], box: Box) -> Array:
        layout, dtype = self.layout, self.layout.dtype
        offset, count, skipped = layout.index[index].tolist()
        if not count:
            return np.full([part.stop - part.start for part in box], layout.unwritten, dtype)
        if not layout.filters:
            strides = packed_strides(layout.chunks, dtype.itemsize)
            return read_box(self.file, offset, dtype, strides, box)
        stored, size = read_bytes(self.file, offset, count), math.prod(self.pieces) * dtype.itemsize
        try:
            for position, number in reversed(list(enumerate(layout.filters))):
                if not skipped >> position & 1:
                    stored = _undoing()[number](stored, dtype.itemsize, size)
            if len(stored) != size:
                raise ValueError(f"has {len(stored)} bytes in place of {size}")
        except ValueError as error:
            corner = tuple(map(operator.mul, index, self.pieces))
            raise ValueError(f"the chunk at {corner} {error}") from None
        return stored.view(dtype).reshape(self.pieces)[box]


@contextlib.contextmanager
def opened(address: Address) -> Iterator[Store]:
    with address.open() as file:
        layout = _layout(address)
        if layout is None:
            with engines.through_netcdf(address) as store:
                yield store
        elif layout.offset is None:
            yield _Chunked(file, layout)
        else:
            strides = packed_strides(address.shape, layout.dtype.itemsize)
            yield Plain(file, layout.offset, address.shape, layout.dtype, strides)


@functools.cache
def _undoing() -> dict[int, Any]:
    from xregr.io.stores.filters import UNDO

    return UNDO


@functools.lru_cache(maxsize=16)
def _layout(address: Address) -> _Layout | None:
    """None for storage that only HDF5 can read."""
    # h5py and netCDF4 may share one HDF5. Through a Python file they share none of its handles.
    with LOCK, open(address.path, "rb") as bytes_, h5py.File(bytes_) as file:
        stored = file.get(address.name)
        # netCDF renames some variables, and pads those that end before their dimension does.
        if getattr(stored, "shape", None) != address.shape or file.userblock_size:
            return None
        settings = stored.id.get_create_plist()
        if stored.dtype.kind not in "iuf" or stored.id.get_type() != h5py.h5t.py_create(
            stored.dtype
        ):
            return None
        if not stored.chunks:
            offset = stored.id.get_offset()
            return None if offset is None else _Layout(stored.dtype, offset)
        filters = tuple(settings.get_filter(i)[0] for i in range(settings.get_nfilters()))
        small = math.prod(stored.chunks) * stored.dtype.itemsize < SMALLEST_CHUNK
        if small or not all(number in _undoing() for number in filters):
            return None
        # HDF5 can misreport the chunks' places if only a later axis is unlimited.
        misreported = stored.maxshape[0] is not None and stored.maxshape.count(None) == 1
        if misreported or not hasattr(stored.id, "chunk_iter"):
            return None
        filled = settings.get_fill_time() != h5py.h5d.FILL_TIME_NEVER
        unwritten = stored.fillvalue if filled else address.fill
        return _Layout(stored.dtype, None, stored.chunks, _index(stored), filters, unwritten)


def _index(stored: h5py.Dataset) -> Array:
    chunks = stored.chunks
    grid = [-(-size // chunk) for size, chunk in zip(stored.shape, chunks, strict=True)]
    index = np.zeros((*grid, 3), np.int64)

    def note(chunk: Any) -> None:
        place = tuple(map(operator.floordiv, chunk.chunk_offset, chunks))
        index[place] = chunk.byte_offset, chunk.size, chunk.filter_mask

    stored.id.chunk_iter(note)
    return index
