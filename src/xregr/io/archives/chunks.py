"""A field as a dask array, in chunks that suit both the files and the statistics."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import dask.array as da
import numpy as np
from dask.task_spec import Task

from xregr.engine import bands
from xregr.inputs.ranges import Tally
from xregr.io.archives.parts import Field
from xregr.io.failures import DAMAGED, blaming
from xregr.io.stores.store import Rows, grown, read_into
from xregr.stats.core.statistic import Array

Chunks = Mapping[str, int] | Literal["series"] | None

#: The most bytes in a chunk.
CHUNK_BYTES = 2**26
#: The summaries of all of a chunk's cells are held at once. Past this many, chunks on disk are cut,
#: which decompresses each once for every part.
MOST_CELLS = 75_000


@dataclass(frozen=True)
class Steps:
    """Where each step of a field lies: in which of its files (-1 for none), and at which row."""

    fields: Sequence[Field]
    file: Array
    row: Array


@dataclass(frozen=True)
class _Chunk:
    """One task's work. It may span files, and opens one at a time."""

    dtype: np.dtype[Any]
    time_axis: int
    #: Along each other axis.
    cells: Sequence[Rows]
    runs: Sequence[tuple[Field | None, Rows]]

    def __call__(self) -> Array:
        axis, start = self.time_axis, 0
        shape = list(map(len, self.cells))
        shape.insert(axis, sum(len(rows) for _, rows in self.runs))
        values, tally = np.empty(shape, self.dtype), Tally()
        for field, rows in self.runs:
            out = values[(slice(None),) * axis + (slice(start, start := start + len(rows)),)]
            if field is None:
                out[...] = np.nan
                continue
            wanted = [*self.cells[:axis], rows, *self.cells[axis:]]
            if field.one_step:
                out, wanted = out[0, ...], wanted[1:]
            with blaming(field.location, DAMAGED), field.opener() as store:
                read_into(out, store, wanted, partial(field.rule.decode, tally=tally))
        with blaming(next((field.location for field, _ in self.runs if field), "")):
            tally.check()
        return values


def lazy_field(
    name: str,
    steps: Steps,
    time: str,
    kept: Mapping[str, Array],
    chunks: Chunks,
    most_cells: int,
    most_bytes: int,
) -> da.Array:
    """`kept` holds the positions to read along some dimensions. `name` must be unique."""
    first = steps.fields[0]
    dtype = np.result_type(*{field.rule.dtype for field in steps.fields})
    stored = dict(zip(first.dims, first.chunks, strict=True))
    rows = {
        dim: kept.get(dim, np.arange(n)) for dim, n in zip(first.dims, first.shape, strict=True)
    }
    del rows[time]
    usual = min(MOST_CELLS, most_cells, most_bytes // (dtype.itemsize * stored[time]))
    widths = _widths(rows, stored, len(steps.row), dtype.itemsize, chunks, usual, most_cells)
    cuts = [_cut(rows[dim], widths[dim], stored[dim]) for dim in rows]
    length = most_bytes // (dtype.itemsize * math.prod(max(map(len, cut)) for cut in cuts))
    if isinstance(chunks, Mapping) and time in chunks:
        edges = np.r_[0 : len(steps.row) : _size(chunks[time], len(steps.row)), len(steps.row)]
    else:
        edges = _edges(_stored_chunk_of(steps, first.dims.index(time)), length)
    spans = [_runs(steps, start, stop) for start, stop in itertools.pairwise(edges)]

    axis, tasks = first.dims.index(time), {}
    for place in itertools.product(*(range(len(cut)) for cut in cuts)):
        cells = [cut[i] for cut, i in zip(cuts, place, strict=True)]
        for i, runs in enumerate(spans):
            key = (name, *place[:axis], i, *place[axis:])
            tasks[key] = Task(key, _read, _Chunk(dtype, axis, cells, runs))
    sizes = [tuple(map(len, cut)) for cut in cuts]
    sizes.insert(axis, tuple(np.diff(edges).tolist()))
    return da.Array(tasks, name, tuple(sizes), meta=np.empty((0,) * len(sizes), dtype))


def _read(chunk: _Chunk) -> Array:
    return chunk()


def _size(asked: int, whole: int) -> int:
    return whole if asked == -1 else asked


def _widths(
    rows: Mapping[str, Array],
    stored: Mapping[str, int],
    steps: int,
    itemsize: int,
    chunks: Chunks,
    usual_cells: int,
    most_cells: int,
) -> dict[str, int]:
    """A chunk's size along each dimension but time. Only `most_cells` cuts the chunks on disk."""
    shape, units = [len(kept) for kept in rows.values()], [stored[dim] for dim in rows]
    if chunks == "series":
        widths = grown(units, shape, bands.PART_BYTES // (steps * itemsize))
        # Cutting across the chunks on disk reads them again, so do it only if the engine cannot.
        widest = bands.MOST_READINGS * bands.BAND_BYTES // (steps * 16)
        if math.prod(widths) > widest:
            widths = grown([1] * len(shape), shape, widest)
    else:
        widths = grown(units, shape, usual_cells)
        widths = grown([1] * len(shape), widths, most_cells)
    asked = chunks if isinstance(chunks, Mapping) else {}
    return {
        dim: _size(asked.get(dim, width), len(rows[dim]))
        for dim, width in zip(rows, widths, strict=True)
    }


def _cut(rows: Array, width: int, stored: int) -> list[Rows]:
    edges = _edges(rows // stored if width >= stored else rows, width)
    return [_as_range(rows[start:stop]) for start, stop in itertools.pairwise(edges)]


def _stored_chunk_of(steps: Steps, axis: int) -> Array:
    """A number that changes wherever the steps pass into another chunk on disk."""
    lengths = np.array([field.chunks[axis] for field in steps.fields])
    within = steps.row // lengths[steps.file]
    changes = (np.diff(steps.file) != 0) | (np.diff(within) != 0) | (steps.file[1:] < 0)
    return np.cumsum(np.r_[0, changes])


def _edges(pieces: Array, most: int) -> list[int]:
    """Even cuts at most so far apart, but only where one piece ends and the next begins."""
    ends = np.r_[np.flatnonzero(np.diff(pieces)) + 1, len(pieces)]
    edges, most = [0], max(most, 1)
    while left := len(pieces) - edges[-1]:
        even = -(-left // -(-left // most))
        nearest, farthest = np.searchsorted(ends, [edges[-1] + 1, edges[-1] + most + 1])
        chosen = min(np.searchsorted(ends, edges[-1] + even), farthest - 1)
        edges.append(int(ends[max(chosen, nearest)]))
    return edges


def _runs(steps: Steps, start: int, stop: int) -> list[tuple[Field | None, Rows]]:
    files, rows = steps.file[start:stop], steps.row[start:stop]
    edges = [0, *np.flatnonzero(np.diff(files)) + 1, len(files)]
    return [
        (steps.fields[files[a]] if files[a] >= 0 else None, _as_range(rows[a:b]))
        for a, b in itertools.pairwise(edges)
    ]


def _as_range(rows: Array) -> Rows:
    consecutive = len(rows) == 1 or (np.diff(rows) == 1).all()
    return range(rows[0], rows[-1] + 1) if consecutive else rows
