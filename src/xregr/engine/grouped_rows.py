"""One group's rows of a dask array, such that all the groups go through it in step.

With dask's own indexing the first group would read its chunks to the end of the record, and the
other groups' rows in them would wait in memory.
"""

import itertools
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Task, TaskRef

from xregr.engine.rereading import nothing
from xregr.internals.of_dask import empty_chunk
from xregr.stats.core.statistic import Array


def take(array: Any, axis: int, rows: Array) -> da.Array:
    """The `rows` rise. Each chunk of them waits until those that it skips have been read."""
    starts = np.cumsum((0, *array.chunks[axis]))
    met, firsts = np.unique(np.searchsorted(starts, rows, side="right") - 1, return_index=True)
    parts = [own - starts[i] for i, own in zip(met, np.split(rows, firsts[1:]), strict=True)]
    shared = len(rows) < np.diff(starts)[met].sum()
    name, tasks = f"group-{tokenize(array, axis, rows)}", {}
    others = [range(n) for k, n in enumerate(array.numblocks) if k != axis]
    for place in itertools.product(*others):

        def key(label: str, i: int, place: tuple[int, ...] = place) -> Any:
            return (label, *place[:axis], i, *place[axis:])

        for j, (before, i) in enumerate(itertools.pairwise([int(met[0]), *met.tolist()])):
            passed = []
            for skipped in range(before + 1, i) if shared else ():
                passed.append(TaskRef(mark := key(f"passed-{array.name}", skipped)))
                tasks[mark] = Task(mark, nothing, TaskRef(key(array.name, skipped)))
            source = TaskRef(key(array.name, i))
            tasks[key(name, j)] = Task(key(name, j), _take, source, parts[j], axis, *passed)
    chunks = (*array.chunks[:axis], tuple(map(len, parts)), *array.chunks[axis + 1 :])
    graph = HighLevelGraph.from_collections(name, tasks, [array])
    return da.Array(graph, name, chunks, meta=empty_chunk(array))


def _take(chunk: Any, rows: Array, axis: int, *_: None) -> Any:
    return chunk[(slice(None),) * axis + (rows,)]
