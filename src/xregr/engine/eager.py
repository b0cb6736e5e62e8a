"""Runs a statistic on a slab that holds its cells' whole series."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from xregr.engine import steps
from xregr.engine.slab import Slab
from xregr.stats.core.statistic import Array, Statistic

#: Fewer values than this are done before a thread has started.
_WORTH_THREADS = 2**18


def run_on_threads(statistic: Statistic, slab: Slab) -> dict[str, Array]:
    """Use as many threads as dask's own scheduler would."""
    if math.prod(slab.shape) < _WORTH_THREADS:
        return run(statistic, slab)
    import dask.system

    return run(statistic, slab, dask.config.get("num_workers", None) or dask.system.CPU_COUNT)


def run(statistic: Statistic, slab: Slab, threads: int = 1) -> dict[str, Array]:
    # Take the cells in memory order, so that tiles are views of a transposed array too.
    cell_axes, y = len(slab.cell_shape), slab.arrays["y"]
    order = sorted(
        range(cell_axes), key=lambda a: -abs(y.strides[a]) if y.shape[a] > 1 else -np.inf
    )
    axes = [*order, *range(cell_axes, y.ndim)]
    slab = replace(slab, arrays={name: a.transpose(axes) for name, a in slab.arrays.items()})

    results = steps.allocate(statistic, slab)
    regions = steps.tiling(statistic, slab.cell_shape, math.prod(slab.sample_shape), threads)
    complete = partial(steps.complete, statistic, slab, results)
    if threads == 1:
        list(map(complete, regions))
    else:
        pool = ThreadPoolExecutor(threads)
        try:
            if len(regions) == 1:
                complete(regions[0], pool.map)  # The threads share its samples.
            else:
                list(pool.map(complete, regions))
        finally:
            pool.shutdown(cancel_futures=True)

    if order == sorted(order):
        return results
    for name, result in results.items():
        own = len(statistic.outputs[name].axes)
        results[name] = np.moveaxis(result, range(own, own + cell_axes), [own + a for a in order])
    return results
