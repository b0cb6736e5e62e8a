"""Gathers whole series from dask arrays in bounded memory."""

import itertools
import math
from collections.abc import Generator, Sequence

from dask.task_spec import TaskRef

from xregr.engine import TooManyReadings, tasks
from xregr.engine.graph import EVERYWHERE, Graph
from xregr.engine.rereading import Place
from xregr.engine.slab import Region, Slab, cuts, extent, slices
from xregr.stats.core.statistic import Statistic, Sweep

#: Whole series are gathered in bands of this many bytes, one reading each, in parts of this many.
BAND_BYTES, PART_BYTES = 2**29, 2**26
MOST_READINGS = 16

#: Adds tasks to a graph. It yields the tasks that its next reading waits for in each place, and
#: the sweep that this is for, if that is known.
type Building[Built] = Generator[tuple[dict[Place, list[TaskRef]], Sweep | None], None, Built]


def whole(
    graph: Graph, statistic: Statistic, slab: Slab, region: Region, copy: bool = False
) -> TaskRef:
    outline = tasks.Outline.of(slab)
    return graph.add("compute", tasks.compute, statistic, outline, graph.inputs(slab, region, copy))


def in_bands(
    graph: Graph,
    statistic: Statistic,
    slab: Slab,
    cell_cuts: list[list[slice]],
    chunks: Sequence[Sequence[int]],
) -> Building[tuple[list[list[slice]], list[TaskRef]]]:
    """Gather whole series. Chunks of cells too large for that are read once for each band."""
    samples = tuple(slice(0, size) for size in slab.sample_shape)
    fields = [a for a in slab.arrays.values() if math.prod(a.shape[: -slab.reduced]) > 1]
    series_bytes = math.prod(slab.sample_shape) * max(sum(a.itemsize for a in fields), 1)
    widest = [max(sizes) for sizes in chunks[: -slab.reduced]]
    whole_already = all(len(sizes) == 1 for sizes in chunks[-slab.reduced :])
    if whole_already or math.prod(widest) * series_bytes <= 2 * PART_BYTES:
        regions = itertools.product(*cell_cuts)
        return cell_cuts, [whole(graph, statistic, slab, region + samples) for region in regions]

    readings = -(-math.prod(widest) * series_bytes // BAND_BYTES)
    if readings > MOST_READINGS:
        fitting = cuts(widest, PART_BYTES * 2 // series_bytes)
        raise TooManyReadings(readings, [max(extent(tuple(axis))) for axis in fitting])
    longest = [max(extent(tuple(axis))) for axis in cuts(widest, PART_BYTES // series_bytes)]
    fine = [
        [slices([*range(chunk.start, chunk.stop, step), chunk.stop]) for chunk in axis]
        for axis, step in zip(cell_cuts, longest, strict=True)
    ]
    results: dict[tuple[int, ...], TaskRef] = {}
    done: list[TaskRef] = []
    for reading in range(readings):
        if done:
            yield {EVERYWHERE: list(done)}, None
        for chunk in itertools.product(*fine):
            parts = list(itertools.product(*chunk))
            for part in parts[
                len(parts) * reading // readings : len(parts) * (reading + 1) // readings
            ]:
                done.append(whole(graph, statistic, slab, part + samples, copy=True))
                results[tuple(axis.start for axis in part)] = done[-1]
    return [list(itertools.chain(*axis)) for axis in fine], [results[k] for k in sorted(results)]
