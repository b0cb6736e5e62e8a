"""The steps of a statistic on one slab in memory, for both the eager and the lazy engine."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from xregr.engine.empty_cells import without_empty
from xregr.engine.slab import Region, Slab, extent, split
from xregr.stats.core.lane_layout import LANES
from xregr.stats.core.statistic import SHORT, Array, Reduction, Statistic, Sweep, Transform

#: Gaps and empty cells give NaN by design, so numpy has nothing to warn of.
quietly = np.errstate(all="ignore")
#: The most numbers in one tile's summary, and in one that is merged from pieces beside them.
_TILE_SUMMARY, _MERGED_SUMMARY = 2**23, 2**22
#: From this many numbers on, numpy asks for large pages, which are far quicker to come by.
_LARGE_PAGES = 2**19

# Until it has freed a block this large, glibc hands each tile's memory back to the system, and the
# next tile waits for new pages.
np.empty(2**25 - 2**16, np.uint8)


def tiling(
    statistic: Statistic, cell_shape: Sequence[int], samples: int, ways: int = 1, whole: bool = True
) -> list[Region]:
    """Regions of cells: if possible, a multiple of `ways` of them. `samples` are those
    of their `whole` series, or of a piece."""
    unmerged = [sweep.tile_size // samples for sweep in statistic.sweeps if sweep.merge is None]
    if unmerged:
        widest = min(statistic.tile_cells, *unmerged)
    else:
        # Short series need wide tiles to outweigh the cost of a call, and of waiting for the GIL.
        writing = [statistic.tile_size] if isinstance(statistic, Transform) else []
        room = min(writing + [sweep.tile_size for sweep in statistic.sweeps]) // samples
        widest = max(
            statistic.tile_cells, min(room, 16 * statistic.tile_cells), min(2**16 // samples, 4096)
        )
    short = whole and samples <= SHORT
    largest = max(
        ((short and sweep.short_size) or sweep.size for sweep in statistic.sweeps), default=1
    )
    fitting = (_TILE_SUMMARY if whole else _MERGED_SUMMARY) // largest
    limit = min(widest, max(fitting, LANES), -(-math.prod(cell_shape) // ways))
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


def cell_results(
    statistic: Reduction, shape: Sequence[int], brief: bool = False
) -> dict[str, Array]:
    """If they are `brief`, and none will be kept for long, small ones share their memory."""
    kinds = {n: ((*own.axes.values(), *shape), own.dtype) for n, own in statistic.outputs.items()}
    if brief and max(math.prod(own) for own, _ in kinds.values()) < _LARGE_PAGES:
        fields = [(name, dtype, own) for name, (own, dtype) in kinds.items()]
        together = np.empty((), np.dtype(fields, align=True))
        return {name: together[name] for name in kinds}
    return {name: np.empty(*kind) for name, kind in kinds.items()}


def allocate(statistic: Statistic, slab: Slab, brief: bool = False) -> dict[str, Array]:
    """Room for the results. Those of a transform lie in memory as y does."""
    if isinstance(statistic, Reduction):
        return cell_results(statistic, slab.cell_shape, brief)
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
def store(
    reported: Mapping[str, Array],
    cells: Region,
    results: dict[str, Array],
    places: Array | None = None,
) -> None:
    """`places` are those of the cells among the reported ones, if they differ."""
    region: Any = (..., *cells)
    for name, result in results.items():
        target, values = result[region], reported[name]
        values = values if places is None else values.take(places, axis=-1)
        target[...] = values.reshape(target.shape)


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
    if isinstance(statistic, Transform):
        write(statistic, slab, cells, _swept(statistic, slab, cells, mapper), results)
    elif fewer := without_empty(statistic, slab, cells):
        row, places = fewer
        found = report(statistic, _swept(statistic, row, (slice(0, *row.cell_shape),), mapper))
        store(found, cells, results, places)
    else:
        store(report(statistic, _swept(statistic, slab, cells, mapper)), cells, results)


def _swept(statistic: Statistic, slab: Slab, cells: Region, mapper: Any) -> Any:
    state = None
    for sweep in statistic.sweeps:
        state = finish(sweep, summarise(sweep, slab, cells, state, True, mapper), state)
    return state
