"""Means over consecutive stretches of one axis."""

from functools import partial
from typing import Any

import numpy as np

from xregr.stats.core.statistic import Array


def segment_means(array: Any, axis: int, starts: Array, stops: Array) -> Any:
    """In float64, with NaN for a stretch that holds one. Lazy if the array is."""
    if not hasattr(array, "dask"):
        return _means(array, axis, starts, stops)
    # Move each chunk's edge to the next start, so that no stretch is divided.
    firsts = np.unique(np.searchsorted(starts, np.cumsum((0, *array.chunks[axis][:-1]))))
    firsts = firsts[firsts < len(starts)]
    edges = [0, *starts[firsts[1:]].tolist(), array.shape[axis]]
    array = array.rechunk({axis: tuple(np.diff(edges).tolist())}, method="tasks")
    counts = np.diff([*firsts, len(starts)])
    chunks = (*array.chunks[:axis], tuple(counts.tolist()), *array.chunks[axis + 1 :])
    stretches = [
        (starts[first : first + count] - edge, stops[first : first + count] - edge)
        for first, count, edge in zip(firsts, counts, edges, strict=False)
    ]
    meta = np.empty((0,) * array.ndim)
    return array.map_blocks(partial(_block_means, axis, stretches), chunks=chunks, meta=meta)


def _block_means(axis: int, stretches: list[Any], slab: Array, block_id: Any = None) -> Array:
    return _means(slab, axis, *stretches[block_id[axis]])


@np.errstate(invalid="ignore")
def _means(array: Array, axis: int, starts: Array, stops: Array) -> Array:
    rows = np.moveaxis(array, axis, 0)
    means = np.empty((len(starts), *rows.shape[1:]))
    for i, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        means[i] = rows[start:stop].mean(axis=0, dtype=np.float64)
    return np.moveaxis(means, 0, axis)
