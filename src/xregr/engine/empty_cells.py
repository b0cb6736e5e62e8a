"""Cells without any y, such as an ocean grid's land, have the same results. One stands for all."""

import math
from dataclasses import replace

import numpy as np

from xregr.engine.slab import Region, Slab, extent
from xregr.stats.core.statistic import Array, Reduction

#: How many values can be copied in the time that one cell's output takes.
_VALUES_AN_OUTPUT = 40
_WIDE = 1024


def without_empty(statistic: Reduction, slab: Slab, cells: Region) -> tuple[Slab, Array] | None:
    """A slab of the cells that hold data and one that is empty, and each cell's place in it.

    None if copying them would cost more than it spares.
    """
    count, samples = math.prod(extent(cells)), math.prod(slab.sample_shape)
    outputs = sum(math.prod(output.axes.values()) for output in statistic.outputs.values())
    if count < _WIDE or samples > (spared := outputs * _VALUES_AN_OUTPUT):
        return None
    others = {name: array for name, array in slab.arrays.items() if name != "y"}
    if any(math.prod(array.shape[: len(cells)]) > 1 for array in others.values()):
        return None
    y = slab.flatten("y", cells + tuple(slice(0, size) for size in slab.sample_shape))
    if y.shape != (samples, count) or np.isnan(y[0]).sum() * spared < samples * count:
        return None
    empty = np.isnan(y).all(axis=0)
    if empty.sum() * spared < samples * count:
        return None
    kept = np.append(np.flatnonzero(~empty), empty.argmax())
    places = np.maximum(np.cumsum(~empty) - 1, empty * (len(kept) - 1))
    arrays = {name: array.reshape(1, *array.shape[len(cells) :]) for name, array in others.items()}
    arrays["y"] = y.take(kept, axis=1).T.reshape(-1, *slab.sample_shape)
    return replace(slab, arrays=arrays), places
