"""The steps of a statistic on one slab in memory, for both the eager and the lazy engine."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from xregr.engine.slab import Region, Slab, extent, split
from xregr.stats.core.lane_layout import LANES
from xregr.stats.core.statistic import Array, Reduction, Statistic, Sweep, Transform

#: Gaps and empty cells give NaN by design, so numpy has nothing to warn of.
quietly = np.errstate(all="ignore")
#: The most numbers in one tile's summary.
_TILE_SUMMARY = 2**23

# Until it has freed a block this large, glibc hands each tile's memory back to the system, and the
# next tile waits for new pages.
np.empty(2**25 - 2**16, np.uint8)


def tiling(
    statistic: Statistic, cell_shape: Sequence[int], samples: int, ways: int = 1
) -> list[Region]:
    """Regions of cells: if possible, a multiple of `ways` of them."""
    whole = [sweep.tile_size // samples for sweep in statistic.sweeps if sweep.merge is None]
    if whole:
        widest = min(statistic.tile_cells, *whole)
    else:
        # Short series need wide tiles to outweigh the cost of a call, and of waiting for the GIL.
        writing = [statistic.tile_size] if isinstance(statistic, Transform) else []
        room = min(writing + [sweep.tile_size for sweep in statistic.sweeps]) // samples
        widest = max(
            statistic.tile_cells, min(room, 8 * statistic.tile_cells), min(2**16 // samples, 4096)
        )
    largest = max((sweep.size for sweep in statistic.sweeps), default=1)
    limit = min(widest, max(_TILE_SUMMARY // largest, LANES), -(-math.prod(cell_shape) // ways))
    regions = split(cell_shape, limit)
    if 1 < len(regions) < 32 * ways and len(regions) % ways:
        # Slightly smaller tiles may keep every thread busy to the end.
        tries = (split(cell_shape, limit * twentieths // 20) for twentieths in range(19, 12, -1))
        return next((found for found in tries if len(found) % ways == 0), regions)
    return regions


def summarise(
    sweep: Sweep, slab: Slab, cells: Region, state: Any, whole: bool = False, mapper: Any = map
) -> Any:
    if sweep.skips(state):
        return None
    size = None if sweep.merge is None else sweep.tile_size
    tiles = (tile for _, tile in slab.tiles(cells, size, (sweep.halo, 0), whole))
    one, summaries = quietly(lambda tile: sweep.summarise(tile, state)), list[Any]()
    while more := list(mapper(one, itertools.islice(tiles, 8))):
        summaries = [merge(sweep, summaries + more)]
    return summaries[0]


@quietly
def merge(sweep: Sweep, summaries: Sequence[Any]) -> Any:
    alone = len(summaries) == 1 or summaries[0] is None
    return sweep.merge(summaries) if sweep.merge and not alone else summaries[0]


@quietly
def finish(sweep: Sweep, summary: Any, state: Any) -> Any:
    return sweep.finish(summary, state)


def cell_results(statistic: Reduction, shape: Sequence[int]) -> dict[str, Array]:
    return {
        name: np.empty((*output.axes.values(), *shape), output.dtype)
        for name, output in statistic.outputs.items()
    }


def allocate(statistic: Statistic, slab: Slab) -> dict[str, Array]:
    """Room for the results. Those of a transform lie in memory as y does."""
    if isinstance(statistic, Reduction):
        return cell_results(statistic, slab.cell_shape)
    shape = slab.cell_shape + slab.sample_shape
    order = np.argsort([-abs(stride) or -np.inf for stride in slab.arrays["y"].strides])
    results = {}
    for name, output in statistic.outputs.items():
        own = len(output.axes)
        room = np.empty((*output.axes.values(), *(shape[axis] for axis in order)), output.dtype)
        results[name] = room.transpose(*range(own), *(own + np.argsort(order)))
    return results


@quietly
def report(statistic: Reduction, state: Any) -> dict[str, Array]:
    reported = statistic.report(state)
    return {name: reported[name] for name in statistic.outputs}


@quietly
def store(reported: Mapping[str, Array], cells: Region, results: dict[str, Array]) -> None:
    region: Any = (..., *cells)
    for name, result in results.items():
        target = result[region]
        target[...] = reported[name].reshape(target.shape)


@quietly
def write(
    statistic: Transform, slab: Slab, cells: Region, state: Any, results: dict[str, Array]
) -> None:
    for samples, tile in slab.tiles(cells, statistic.tile_size, (statistic.halo,) * 2):
        region: Any = (..., *cells, *samples)
        targets = {name: result[region] for name, result in results.items()}
        sizes = (tile.shape[1], math.prod(extent(samples)))
        flat = {
            name: target.reshape(*statistic.outputs[name].axes.values(), *sizes)
            for name, target in targets.items()
        }
        statistic.write(tile, state, {name: part.swapaxes(-1, -2) for name, part in flat.items()})
        for name, target in targets.items():
            if not np.may_share_memory(flat[name], target):
                target[...] = flat[name].reshape(target.shape)


def complete(
    statistic: Statistic, slab: Slab, results: dict[str, Array], cells: Region, mapper: Any = map
) -> None:
    """Every step for some cells, while their samples are in the processor's cache."""
    state = None
    for sweep in statistic.sweeps:
        state = finish(sweep, summarise(sweep, slab, cells, state, True, mapper), state)
    if isinstance(statistic, Reduction):
        store(report(statistic, state), cells, results)
    else:
        write(statistic, slab, cells, state, results)
