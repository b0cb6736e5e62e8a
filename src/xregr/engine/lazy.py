"""Builds a statistic's dask graph: summarise each piece, merge in a tree, finish."""

import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef

from xregr.engine import steps, tasks
from xregr.engine.bands import Building, in_bands, whole
from xregr.engine.graph import EVERYWHERE, Graph, edges, place_of
from xregr.engine.needs import Needs
from xregr.engine.slab import Region, Slab, extent, slices
from xregr.stats.core.statistic import Reduction, Statistic, Transform

#: Summaries merged by one task. More would wait in memory at each level of the tree.
_FAN_IN = 2
#: And in a sweep that is mostly skipped, where the tasks themselves are the cost.
_OPTIONAL_FAN_IN = 4
#: The most numbers in the summaries that one task merges into.
_SUMMARY_SIZE = 2**22


def piece_size(cells: int, summary_size: int, sharing: int = 1) -> int:
    """Thin chunks are joined up to this many values, so that data outweighs its summary.

    Statistics `sharing` a reading all have a piece in the making at once.
    """
    return min(max(2**23 // min(sharing, 8), cells * min(2 * summary_size, 128)), 2**26)


def build(statistics: Sequence[Statistic], slabs: Sequence[Slab]) -> list[dict[str, da.Array]]:
    """The statistics go through their readings in step, so that each is made once for them all."""
    token = tokenize(statistics, [(dict(s.arrays), s.reduced, s.fills) for s in slabs])
    graph, built = Graph(slabs, token), {}
    begin = partial(_build, graph, len(statistics))
    building = dict(enumerate(map(begin, statistics, slabs, strict=True)))
    while building:
        waits = []
        for number, steps_left in list(building.items()):
            try:
                waits.append(next(steps_left))
            except StopIteration as done:
                built[number] = done.value
                del building[number]
        if waits:
            needed = defaultdict(list)
            for places, sweep in waits:
                for place, after in places.items():
                    needed[place].append(graph.add("needed", tasks.needed, sweep, after))
            graph.read_again(needed, optional=all(sweep and sweep.needed for _, sweep in waits))
    cut = any(len(sizes) > 1 for s in slabs for sizes in _leading_chunks(s)[-s.reduced :])
    samples = max(math.prod(slab.sample_shape) for slab in slabs)
    shared = graph.collect(f"xregr-{token}", Needs.of_statistics(statistics, samples, cut))
    return [
        _as_arrays(shared, token, number, statistic, *built[number])
        for number, statistic in enumerate(statistics)
    ]


def _build(
    graph: Graph, sharing: int, statistic: Statistic, slab: Slab
) -> Building[tuple[Any, ...]]:
    """Gives the tasks that make all outputs for a grid's chunks, that grid, and y's chunks."""
    chunks = _leading_chunks(slab)
    cell_cuts = [slices(edges(sizes)) for sizes in chunks[: -slab.reduced]]
    cells = math.prod(max(sizes) for sizes in chunks[: -slab.reduced])
    if any(sweep.merge is None for sweep in statistic.sweeps):
        sample_cuts = [[slice(0, size)] for size in slab.sample_shape]
        cell_cuts, results = yield from in_bands(graph, statistic, slab, cell_cuts, chunks)
    else:
        size = max((sweep.size for sweep in statistic.sweeps), default=0)
        limit = piece_size(cells, size, sharing) // max(cells, 1)
        if isinstance(statistic, Transform) and not statistic.sweeps:
            limit = max(limit // len(statistic.outputs), 2 * statistic.halo)
        sample_cuts = _joined(chunks[-slab.reduced :], limit)
        regions, pieces = (list(itertools.product(*axes)) for axes in (cell_cuts, sample_cuts))
        if len(pieces) == 1:
            results = [whole(graph, statistic, slab, region + pieces[0]) for region in regions]
        else:
            results = yield from _in_pieces(graph, statistic, slab, regions, pieces)
    return results, cell_cuts + sample_cuts * isinstance(statistic, Transform), chunks


def _leading_chunks(slab: Slab) -> tuple[tuple[int, ...], ...]:
    """Each axis's chunks in the largest lazy array that has the axis."""
    lazy = [array for array in slab.arrays.values() if isinstance(array, da.Array)]
    lazy.sort(key=lambda array: -array.size)
    return tuple(
        next((a.chunks[axis] for a in lazy if a.shape[axis] == size), (size,))
        for axis, size in enumerate(slab.shape)
    )


def _joined(chunks: Sequence[Sequence[int]], limit: int) -> list[list[slice]]:
    """Cuts along the reduced axes that join neighbouring chunks up to `limit` samples."""
    longest, joined = [max(sizes) for sizes in chunks], []
    for axis in reversed(range(len(chunks))):
        room = limit // (math.prod(longest) // longest[axis])
        kept = [0]
        for start, stop in itertools.pairwise(edges(chunks[axis])):
            if stop - kept[-1] > room:
                kept.append(start)
        joined.append(slices([*kept, sum(chunks[axis])]))
        longest[axis] = max(extent(tuple(joined[-1])))
    return joined[::-1]


def _in_pieces(
    graph: Graph, statistic: Statistic, slab: Slab, regions: list[Region], pieces: list[Region]
) -> Building[list[TaskRef]]:
    samples = max(math.prod(extent(piece)) for piece in pieces)
    tilings = [steps.tiling(statistic, extent(region), samples, whole=False) for region in regions]
    states: list[Any] = [None] * len(regions)

    def read(
        region: Region, piece: Region, halo: tuple[int, int]
    ) -> tuple[tasks.Outline, list[Any]]:
        widened, margins = slab.widen(piece, halo)
        return tasks.Outline.of(slab, margins), graph.inputs(slab, region + widened)

    for number, sweep in enumerate(statistic.sweeps):
        rest = replace(statistic, sweeps=statistic.sweeps[number:])
        if number:
            yield (
                {place_of(own): [state] for own, state in zip(regions, states, strict=True)},
                sweep,
            )
        for i, (region, tiling) in enumerate(zip(regions, map(tuple, tilings), strict=True)):
            summaries = [
                graph.add(
                    "summarise",
                    tasks.summarise,
                    sweep,
                    tiling,
                    states[i],
                    *read(region, p, (sweep.halo, 0)),
                )
                for p in pieces
            ]
            states[i] = _finished(graph, rest, summaries, states[i], tiling)

    cells = zip(regions, map(tuple, tilings), states, strict=True)
    if isinstance(statistic, Reduction):
        return [
            graph.add("report", tasks.report, statistic, tiling, state, extent(region))
            for region, tiling, state in cells
        ]
    if statistic.sweeps:
        # What takes the output may need several places at once, and would hold the earlier ones.
        yield {EVERYWHERE: states}, None
    halo = (statistic.halo,) * 2
    return [
        graph.add("write", tasks.write, statistic, tiling, state, *read(region, piece, halo))
        for region, tiling, state in cells
        for piece in pieces
    ]


def _finished(
    graph: Graph, rest: Statistic, summaries: list[TaskRef], states: Any, tiling: Sequence[Region]
) -> TaskRef:
    """Merge in a tree and finish, in as many strands of cells as keep the summaries small."""
    sweep = rest.sweeps[0]
    width = max(_SUMMARY_SIZE // (sweep.size * math.prod(extent(tiling[0]))), 1)
    fan_in, strands = _OPTIONAL_FAN_IN if sweep.needed else _FAN_IN, []
    for start in range(0, len(tiling), width):
        strand, level = slice(start, start + width), summaries
        while True:
            groups = [level[i : i + fan_in] for i in range(0, len(level), fan_in)]
            cut = strand if level is summaries else slice(None)
            if len(groups) == 1:
                break
            level = [graph.add("merge", tasks.merge, sweep, group, cut) for group in groups]
        strands.append(graph.add("finish", tasks.finish, rest, level, cut, states, strand))
    return graph.add("gather", tasks.gather, strands)


def _as_arrays(
    shared: HighLevelGraph,
    token: str,
    number: int,
    statistic: Statistic,
    results: list[TaskRef],
    grid: list[list[slice]],
    like_y: tuple[tuple[int, ...], ...],
) -> dict[str, da.Array]:
    """One dask array for each output. A transform's have y's chunks."""
    sizes = [extent(tuple(axis)) or (0,) for axis in grid]
    indices = list(itertools.product(*(range(len(axis)) for axis in grid)))
    arrays = {}
    for name, output in statistic.outputs.items():
        label = f"{name}-{number}-{token}"
        chunks = (*((size,) for size in output.axes.values()), *sizes)
        if not results:
            arrays[name] = da.empty([sum(axis) for axis in chunks], dtype=output.dtype)
            continue
        keys = [(label, *(0 for _ in output.axes), *index) for index in indices]
        layer: dict[Any, Task] = {
            key: Task(key, operator.getitem, result, name)
            for key, result in zip(keys, results, strict=True)
        }
        layers = HighLevelGraph(
            {**shared.layers, label: layer},
            {**shared.dependencies, label: {f"xregr-{token}"}},
        )
        meta = np.empty((0,) * len(chunks), output.dtype)
        arrays[name] = da.Array(layers, label, chunks, meta=meta)
        if isinstance(statistic, Transform):
            arrays[name] = arrays[name].rechunk(chunks[: -len(like_y)] + like_y, method="tasks")
    return arrays
