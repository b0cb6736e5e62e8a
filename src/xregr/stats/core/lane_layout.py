"""The kernels' memory layout: cells in packs of `LANES`, as ``(pack, ..., lane)``."""

import math

import numpy as np

from xregr.stats.core.statistic import Array

LANES = 16


def packs(cells: int) -> int:
    return -(-cells // LANES)


def empty_lanes(shape: tuple[int, ...]) -> Array:
    """As `numpy.empty`, but starting at a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    room = np.empty(size + 8)
    start = -room.ctypes.data // 8 % 8
    return room[start : start + size].reshape(shape)


def to_lanes(values: Array) -> Array:
    """``(..., cell)`` to ``(pack, ..., lane)``, padded with zeros."""
    *leading, cells = values.shape
    lanes, whole = np.empty((packs(cells), *leading, LANES)), cells // LANES
    by_pack = lanes.transpose(*range(1, values.ndim), 0, -1)
    by_pack[..., :whole, :] = values[..., : whole * LANES].reshape(*leading, whole, LANES)
    if rest := cells % LANES:
        lanes[-1, ..., :rest], lanes[-1, ..., rest:] = values[..., -rest:], 0
    return lanes


def from_lanes(values: Array, cells: int) -> Array:
    """``(pack, ..., lane)`` to ``(..., cell)``."""
    return side_by_side(values.transpose(*range(1, values.ndim - 1), 0, -1), cells)


def side_by_side(values: Array, cells: int) -> Array:
    """``(..., pack, lane)`` to ``(..., cell)``."""
    return values.reshape(*values.shape[:-2], values.shape[-2] * LANES)[..., :cells]
