"""Reduces bins of rows, such as the days of each year, in one reading and in flat memory."""

import itertools
import math
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from xregr.engine.slab import slices
from xregr.stats.core.statistic import Array
from xregr.stats.models.bins import Binning, memory_order

#: The values in a tile of an array in memory.
_TILE = 2**20
#: The summaries that one task merges.
_FAN_IN = 4


@dataclass(frozen=True)
class Bins:
    #: Rows of a start, a stop and a bin, in the order of the bins. Runs may overlap.
    runs: Array
    #: The fewest values that give each bin a result.
    needed: Array
    #: Neighbouring bins that stay in one chunk.
    together: int = 1

    @classmethod
    def of(cls, rows: Array, bins: Array, needed: Array, together: int = 1) -> Bins:
        """From pairs of a row and a bin that it is in."""
        order = np.lexsort((rows, bins))
        rows, bins = rows[order], bins[order]
        breaks = np.flatnonzero((np.diff(rows) != 1) | (np.diff(bins) != 0))
        firsts, lasts = np.append(0, breaks + 1), np.append(breaks, -1)
        return cls(np.column_stack([rows[firsts], rows[lasts] + 1, bins[firsts]]), needed, together)


def reduce_bins(binning: Binning, array: Any, axis: int, bins: Bins) -> Any:
    """With the bins in place of the rows along `axis`. Lazy if the array is."""
    if hasattr(array, "dask"):
        return _lazily(binning, array, axis, bins)
    return np.moveaxis(_in_memory(binning, np.moveaxis(array, axis, 0), bins), 0, axis)


def _in_memory(binning: Binning, array: Array, bins: Bins) -> Array:
    runs, count = bins.runs, len(bins.needed)
    result = np.empty_like(array, binning.dtype, shape=(count, *array.shape[1:]))
    if not result.size:
        return result
    # Cut the slowest axis, so that each tile is one stretch of memory.
    slowest = next((a for a in memory_order(array) if array.shape[a] > 1), 0)
    starts = np.unique(np.append(0, runs[1:, 2][runs[1:, 2] > runs[0, 2]]))
    places = np.arange(array.shape[slowest]) if slowest else starts
    step = max(len(places) * _TILE // array.size, 1)

    def fill(part: slice) -> None:
        own, cells = slice(0, count), (slice(None),) * slowest + (part,)
        if not slowest:
            own, cells = part, (slice(None),)
        inside = runs[slice(*np.searchsorted(runs[:, 2], [own.start, own.stop]))]
        summary = binning.summarise([array[cells]], [inside])
        result[cells][own] = binning.finish([summary], own.start, bins.needed[own])

    parts = slices([*places[::step].tolist(), result.shape[slowest]])
    if len(parts) == 1:
        fill(parts[0])
        return result
    import dask.system

    with ThreadPoolExecutor(dask.config.get("num_workers", None) or dask.system.CPU_COUNT) as pool:
        list(pool.map(fill, parts))
    return result


def _lazily(binning: Binning, array: Any, axis: int, bins: Bins) -> Any:
    """Each piece of the rows is summarised once. A chunk that is in no bin is never read."""
    import dask.array as da
    from dask.base import tokenize
    from dask.highlevelgraph import HighLevelGraph
    from dask.task_spec import List, Task, TaskRef

    from xregr.engine import lazy

    across = [*array.chunks[:axis], *array.chunks[axis + 1 :]]
    cells = max(math.prod(map(max, across)), 1)
    pieces = _pieces(array.chunks[axis], bins.runs, lazy.piece_size(cells, 2) // cells)
    touched = [np.unique(np.concatenate([runs[:, 2] for runs in p.values()])) for p in pieces]
    firsts = sorted({int(own[0]) // bins.together * bins.together for own in touched})
    edges = [0, *firsts[1:], len(bins.needed)]
    sources = defaultdict(list)
    for number, own in enumerate(touched):
        for chunk in np.unique(np.searchsorted(edges, own, "right") - 1).tolist():
            sources[chunk].append(number)

    token = tokenize(binning, array, axis, bins, [list(piece) for piece in pieces])
    name = f"aggregate-{token}"
    tasks: dict[Any, Any] = {}

    def add(label: str, function: Any, inputs: list[Any]) -> Any:
        key = (f"{label}-{token}", len(tasks))
        tasks[key] = Task(key, function, List(*inputs))
        return TaskRef(key)

    for place in itertools.product(*(range(len(sizes)) for sizes in across)):
        before, after = place[:axis], place[axis:]
        summaries = [
            add(
                "totals",
                partial(_summarise, binning, axis, list(piece.values())),
                [TaskRef((array.name, *before, chunk, *after)) for chunk in piece],
            )
            for piece in pieces
        ]
        for chunk, span in enumerate(slices(edges)):
            level = [summaries[number] for number in sources[chunk]]
            merge = partial(binning.merge, bins=np.arange(span.start, span.stop))
            while len(level) > _FAN_IN:
                groups = (level[i : i + _FAN_IN] for i in range(0, len(level), _FAN_IN))
                level = [add("merge", merge, group) for group in groups]
            key = (name, *before, chunk, *after)
            finish = partial(_finish, binning, axis, span.start, bins.needed[span])
            tasks[key] = Task(key, finish, List(*level))
    chunks = (*across[:axis], tuple(np.diff(edges).tolist()), *across[axis:])
    graph = HighLevelGraph.from_collections(name, tasks, [array])
    return da.Array(graph, name, chunks, meta=np.empty((0,) * array.ndim, binning.dtype))


def _pieces(sizes: tuple[int, ...], runs: Array, limit: int) -> list[dict[int, Array]]:
    """Chunks joined up to `limit` rows, each with the runs in it, counted from its own start."""
    edges = np.cumsum((0, *sizes))
    first, last = (np.searchsorted(edges, rows, "right") - 1 for rows in runs[:, :2].T - [[0], [1]])
    met = last - first + 1
    chunks = np.repeat(last + 1 - np.cumsum(met), met) + np.arange(met.sum())
    cut = np.repeat(runs, met, axis=0)
    cut[:, :2] = np.clip(cut[:, :2] - edges[chunks, None], 0, np.diff(edges)[chunks, None])
    order = np.argsort(chunks, kind="stable")
    numbers, starts = np.unique(chunks[order], return_index=True)
    pieces: list[dict[int, Array]] = []
    room = -1
    for chunk, own in zip(numbers.tolist(), np.split(cut[order], starts[1:]), strict=True):
        if sizes[chunk] > room:
            pieces.append({})
            room = limit
        pieces[-1][chunk] = own
        room -= sizes[chunk]
    return pieces


def _summarise(binning: Binning, axis: int, runs: list[Array], chunks: list[Any]) -> Any:
    return binning.summarise([np.moveaxis(np.asarray(c), axis, 0) for c in chunks], runs)


def _finish(binning: Binning, axis: int, first: int, needed: Array, summaries: list[Any]) -> Array:
    return np.moveaxis(binning.finish(summaries, first, needed), 0, axis)
