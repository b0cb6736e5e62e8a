"""Values that lie in a file uncompressed, at regular strides."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from io import RawIOBase
from typing import Any

import numpy as np

from xregr.io.stores.store import Slices, grown, in_whole
from xregr.stats.core.statistic import Array

#: Bytes read at once, which should stay in the processor's cache until they are decoded.
_PIECE_BYTES = 2**19


@dataclass(frozen=True)
class Plain:
    file: RawIOBase
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    strides: tuple[int, ...]

    @cached_property
    def pieces(self) -> list[int]:
        first, *rest = grown([1] * len(self.shape), self.shape, _PIECE_BYTES // self.dtype.itemsize)
        # Other variables may lie between the records.
        return [min(first, max(_PIECE_BYTES // self.strides[0], 1)), *rest]

    def fetch(self, index: tuple[int, ...], box: Slices) -> Array:
        whole = in_whole(index, self.pieces, box)
        return read_box(self.file, self.offset, self.dtype, self.strides, whole)


def packed_strides(shape: Sequence[int], itemsize: int) -> tuple[int, ...]:
    strides = [itemsize]
    for size in reversed(shape[1:]):
        strides.insert(0, strides[0] * size)
    return tuple(strides)


def read_box(
    file: RawIOBase, offset: int, dtype: np.dtype[Any], strides: tuple[int, ...], box: Slices
) -> Array:
    """Reads from the box's first value to its last."""
    first = sum(map(operator.mul, strides, (part.start for part in box)))
    last = sum(map(operator.mul, strides, (part.stop - 1 for part in box)))
    stored = read_bytes(file, offset + first, last - first + dtype.itemsize)
    return np.ndarray([part.stop - part.start for part in box], dtype, stored, strides=strides)


def read_bytes(file: RawIOBase, offset: int, count: int) -> Array:
    stored, done = np.empty(count, np.uint8), 0
    file.seek(offset)
    while done < count:
        if not (read := file.readinto(stored[done:].data)):
            raise ValueError(f"it ends before byte {offset + count}, where some of its data should")
        done += read
    return stored
