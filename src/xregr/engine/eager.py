"""Runs a statistic on a slab that holds its cells' whole series."""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from xregr.engine import steps
from xregr.engine.slab import Slab
from xregr.stats.core.statistic import Array, Statistic

#: Fewer values than this are done before a thread has started.
_WORTH_THREADS = 2**18

_Task = Callable[..., None]


def run_on_threads(
    statistics: Sequence[Statistic], slabs: Sequence[Slab]
) -> list[dict[str, Array]]:
    """Use as many threads as dask's own scheduler would."""
    threads = 1
    if max(math.prod(slab.shape) for slab in slabs) >= _WORTH_THREADS:
        import dask.system

        threads = dask.config.get("num_workers", None) or dask.system.CPU_COUNT
    # Threads wait less for the GIL on slabs of their own than on small parts of one.
    ways = 1 if len(slabs) >= 4 * threads else threads // math.gcd(threads, len(slabs))
    # The results of several are about to be stacked.
    results, tasks = zip(
        *map(partial(_prepared, ways, len(slabs) > 1), statistics, slabs, strict=True), strict=True
    )
    _perform(list(itertools.chain(*tasks)), threads)
    return list(results)


def run(statistic: Statistic, slab: Slab) -> dict[str, Array]:
    results, tasks = _prepared(1, False, statistic, slab)
    _perform(tasks, 1)
    return results


def _prepared(
    ways: int, brief: bool, statistic: Statistic, slab: Slab
) -> tuple[dict[str, Array], list[_Task]]:
    """Room for the results, and the tasks that fill it."""
    # Take the cells in memory order, so that tiles are views of a transposed array too.
    cell_axes, y = len(slab.cell_shape), slab.arrays["y"]
    order = sorted(
        range(cell_axes), key=lambda a: -abs(y.strides[a]) if y.shape[a] > 1 else -np.inf
    )
    in_order, axes = order == sorted(order), [*order, *range(cell_axes, y.ndim)]
    if not in_order:
        slab = replace(slab, arrays={name: a.transpose(axes) for name, a in slab.arrays.items()})

    room = steps.allocate(statistic, slab, brief)
    regions = steps.tiling(statistic, slab.cell_shape, math.prod(slab.sample_shape), ways)
    tasks: list[_Task] = [partial(steps.complete, statistic, slab, room, own) for own in regions]
    if in_order:
        return room, tasks
    results = {}
    for name, result in room.items():
        own = len(statistic.outputs[name].axes)
        results[name] = np.moveaxis(result, range(own, own + cell_axes), [own + a for a in order])
    return results, tasks


def _perform(tasks: Sequence[_Task], threads: int) -> None:
    if threads == 1:
        list(map(operator.call, tasks))
        return
    pool = ThreadPoolExecutor(threads)
    try:
        if len(tasks) == 1:
            tasks[0](pool.map)  # The threads share its samples.
        else:
            list(pool.map(operator.call, tasks))
    finally:
        pool.shutdown(cancel_futures=True)
