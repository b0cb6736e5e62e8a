"""Values that lie in a file uncompressed, at regular strides."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from io import RawIOBase
from typing import Any

import numpy as np

from xregr.io.stores.store import PIECE_VALUES, Slices, grown
from xregr.stats.core.statistic import Array

#: Reading this many bytes that are not wanted costs as much as another call.
_MOST_SKIPPED = 2**15


@dataclass(frozen=True)
class Plain:
    file: RawIOBase
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    strides: tuple[int, ...]

    @cached_property
    def pieces(self) -> list[int]:
        first, *rest = grown([1] * len(self.shape), self.shape, PIECE_VALUES)
        # Other variables may lie between the records.
        return [min(first, max(8 * PIECE_VALUES // self.strides[0], 1)), *rest]

    def fetch(self, box: Slices, out: Array) -> None:
        read_box(self.file, self.offset, self.strides, box, out)


def packed_strides(shape: Sequence[int], itemsize: int) -> tuple[int, ...]:
    strides = [itemsize]
    for size in reversed(shape[1:]):
        strides.insert(0, strides[0] * size)
    return tuple(strides)


def read_box(
    file: RawIOBase, offset: int, strides: tuple[int, ...], box: Slices, out: Array
) -> None:
    first = offset + sum(map(operator.mul, strides, (part.start for part in box), strict=False))
    spans = [(size - 1) * stride for size, stride in zip(out.shape, strides, strict=True)]
    whole, row = sum(spans) + out.itemsize, sum(spans[1:]) + out.itemsize
    if whole == out.nbytes:
        read_bytes(file, first, as_bytes(out))
    elif len(out) > 1 and strides[0] - row > _MOST_SKIPPED:
        for i in range(len(out)):
            read_box(file, first + i * strides[0], strides, (), out[i : i + 1])
    else:
        stored = read_bytes(file, first, np.empty(whole, np.uint8))
        out[...] = np.ndarray(out.shape, out.dtype, stored, strides=strides)


def as_bytes(values: Array) -> Array:
    return values.reshape(-1).view(np.uint8)


def read_bytes(file: RawIOBase, offset: int, out: Array) -> Array:
    done = 0
    file.seek(offset)
    while done < len(out):
        if not (read := file.readinto(out[done:].data)):
            raise ValueError(
                f"it ends before byte {offset + len(out)}, where some of its data should"
            )
        done += read
    return out
