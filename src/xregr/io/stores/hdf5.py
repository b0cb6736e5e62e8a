"""Reads a NetCDF-4 variable's chunks itself, as HDF5 lets only one thread decompress.

h5py says where each chunk lies and which filters it passed. It is not involved after that.
"""

import contextlib
import functools
import math
import operator
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from io import RawIOBase
from typing import Any

import numpy as np
from h5py import h5d, h5f, h5fd, h5o, h5p, h5s, h5t

from xregr.internals.of_xarray import NETCDF_LOCK
from xregr.io.stores import engines
from xregr.io.stores.filters import UNDO
from xregr.io.stores.netcdf import Address
from xregr.io.stores.plain import Plain, packed_strides, read_box, read_bytes
from xregr.io.stores.store import PIECE_VALUES, Foreseeing, Slices, Store
from xregr.stats.core.statistic import Array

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
    def dtype(self) -> np.dtype[Any]:
        return self.layout.dtype

    @property
    def pieces(self) -> tuple[int, ...]:
        """Some chunks in a row along the first axis."""
        first, *rest = self.layout.chunks
        return (first * max(PIECE_VALUES // math.prod(self.layout.chunks), 1), *rest)

    def fetch(self, box: Slices, out: Array) -> None:
        layout, (length, *across) = self.layout, self.layout.chunks
        (start, stop), *others = ((part.start, part.stop) for part in box)
        column = [low // size for (low, _), size in zip(others, across, strict=True)]
        within = [slice(a % n, (b - 1) % n + 1) for (a, b), n in zip(others, across, strict=True)]
        rows = range(start // length, -(-stop // length))
        entries = layout.index[(slice(rows.start, rows.stop), *column)].tolist()
        for row, joined, (offset, count, skipped) in _in_runs(rows, entries, not layout.filters):
            top = row * length
            low, high = max(start, top), min(stop, top + joined * length)
            own, target = (slice(low - top, high - top), *within), out[low - start : high - start]
            if not count:
                target[...] = layout.unwritten
            elif not layout.filters:
                read_box(
                    self.file, offset, packed_strides(layout.chunks, out.itemsize), own, target
                )
            else:
                stored = read_bytes(self.file, offset, np.empty(count, np.uint8))
                room = (
                    target if target.shape == layout.chunks else np.empty(layout.chunks, out.dtype)
                )
                target[...] = self._restored(stored, skipped, room, own, (row, *column))

    def _restored(
        self, stored: Array, skipped: int, room: Array, box: Slices, index: Sequence[int]
    ) -> Array:
        """A box of a chunk with its filters undone, perhaps in `room`."""
        size, first, last = room.nbytes, 0, 0
        for length, part in zip(room.shape, box, strict=True):
            first, last = first * length + part.start, last * length + part.stop - 1
        try:
            for position, number in reversed(list(enumerate(self.layout.filters))):
                if not skipped >> position & 1:
                    wanted = range(room.size) if position else range(first, last + 1)
                    stored = UNDO[number](stored, room, wanted)
            if len(stored) != size:
                raise ValueError(f"has {len(stored)} bytes in place of {size}")
        except ValueError as error:
            corner = tuple(map(operator.mul, index, room.shape, strict=True))
            raise ValueError(f"the chunk at {corner} {error}") from None
        return stored.view(room.dtype).reshape(room.shape)[box]


def _in_runs(rows: range, entries: list[list[int]], join: bool) -> list[list[Any]]:
    """Each chunk's row, 1 and its entry. Those that follow one in the file may `join` it."""
    runs: list[list[Any]] = []
    end = None
    for row, (offset, count, skipped) in zip(rows, entries, strict=True):
        if join and count and offset == end:
            runs[-1][1] += 1
        else:
            runs.append([row, 1, (offset, count, skipped)])
        end = offset + count if count else None
    return runs


@dataclass(frozen=True)
class Variable(Foreseeing):
    address: Address
    layout: _Layout | None = None

    def ahead(self) -> Variable:
        with contextlib.suppress(Exception):  # It fails again, if this is ever read.
            return replace(self, layout=_layout(self.address))
        return self

    @contextlib.contextmanager
    def __call__(self) -> Iterator[Store]:
        address = self.address
        with address.open() as file:
            layout = self.layout or _layout(address)
            if layout is None:
                with engines.through_netcdf(address) as store:
                    yield store
            elif layout.offset is None:
                yield _Chunked(file, layout)
            else:
                strides = packed_strides(address.shape, layout.dtype.itemsize)
                yield Plain(file, layout.offset, address.shape, layout.dtype, strides)


@functools.lru_cache(maxsize=16)
def _layout(address: Address) -> _Layout | None:
    """None for storage that only HDF5 can read."""
    # h5py and netCDF4 may share one HDF5. Through a Python file they share none of its handles.
    with NETCDF_LOCK, open(address.path, "rb") as stored:
        # h5py's high level costs four times as much, which thousands of files would feel.
        access = h5p.create(h5p.FILE_ACCESS)
        access.set_fileobj_driver(h5fd.fileobj_driver, stored)
        access.set_fclose_degree(h5f.CLOSE_STRONG)
        with contextlib.closing(
            h5f.open(os.fsencode(address.path), h5f.ACC_RDONLY, access)
        ) as file:
            return None if file.get_create_plist().get_userblock() else _layout_in(file, address)


def _layout_in(file: h5f.FileID, address: Address) -> _Layout | None:
    name = address.name.encode()
    variable: Any = h5o.open(file, name) if name in file else None
    # netCDF renames some variables, and pads those that end before their dimension does.
    if getattr(variable, "shape", None) != address.shape:
        return None
    dtype, settings = variable.dtype, variable.get_create_plist()
    if dtype.kind not in "iuf" or variable.get_type() != h5t.py_create(dtype):
        return None
    if settings.get_layout() != h5d.CHUNKED:
        offset = variable.get_offset()
        return None if offset is None else _Layout(dtype, offset)
    chunks = settings.get_chunk()
    filters = tuple(settings.get_filter(i)[0] for i in range(settings.get_nfilters()))
    small = math.prod(chunks) * dtype.itemsize < SMALLEST_CHUNK
    if small or not UNDO.keys() >= set(filters):
        return None
    # HDF5 can misreport the chunks' places if only a later axis is unlimited.
    most = variable.get_space().get_simple_extent_dims(maxdims=True)
    if most[0] != h5s.UNLIMITED and most.count(h5s.UNLIMITED) == 1:
        return None
    if not hasattr(variable, "chunk_iter"):  # It needs an HDF5 from 2023 or later.
        return None
    unwritten = np.array(address.fill).astype(dtype)
    if settings.get_fill_time() != h5d.FILL_TIME_NEVER and settings.fill_value_defined():
        settings.get_fill_value(unwritten)
    return _Layout(dtype, None, chunks, _index(variable, chunks), filters, unwritten)


def _index(variable: h5d.DatasetID, chunks: tuple[int, ...]) -> Array:
    grid = [-(-size // chunk) for size, chunk in zip(variable.shape, chunks, strict=True)]
    index = np.zeros((*grid, 3), np.int64)

    def note(chunk: Any) -> None:
        place = tuple(map(operator.floordiv, chunk.chunk_offset, chunks, strict=True))
        index[place] = chunk.byte_offset, chunk.size, chunk.filter_mask

    variable.chunk_iter(note)
    return index
