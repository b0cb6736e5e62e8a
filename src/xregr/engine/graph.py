"""A dask graph under construction, with the means to read any region of its inputs, and again."""

import bisect
import functools
import itertools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import GraphNode, List, Task, TaskRef

from xregr.engine.needs import Layer, Needs
from xregr.engine.rereading import (
    Opaque,
    Place,
    Rereading,
    inherited_annotations,
    second_reading,
    suffixed,
)
from xregr.engine.slab import Region, Slab, extent, restrict
from xregr.stats.core.statistic import Array

EVERYWHERE: Place = ("everywhere",)


class Graph:
    """Tasks that depend on the arrays of some slabs."""

    def __init__(self, slabs: Sequence[Slab], token: str) -> None:
        self.token = token
        self.tasks: dict[Any, GraphNode] = {}
        arrays = {id(array): array for slab in slabs for array in slab.arrays.values()}
        self._lazy: dict[str, Any] = {a.name: a for a in arrays.values() if isinstance(a, da.Array)}
        self._edges = {name: [edges(sizes) for sizes in a.chunks] for name, a in self._lazy.items()}
        self._held = {k: _snapshot(a) for k, a in arrays.items() if not isinstance(a, da.Array)}
        #: Those after the first.
        self._readings: list[Rereading] = []
        self._optional = False

    def add(self, label: str, function: Callable[..., Any], *arguments: Any) -> TaskRef:
        return self._define((f"{label}-{self.token}", len(self.tasks)), function, *arguments)

    def _define(self, key: Any, function: Callable[..., Any], *arguments: Any) -> TaskRef:
        self.tasks[key] = Task(key, function, *(_nest(argument) for argument in arguments))
        return TaskRef(key)

    def inputs(self, slab: Slab, region: Region, copy: bool = False) -> list[Any]:
        """A region of each array, for a task to take. A copy lets go of the chunks around it."""
        cells = place_of(region[: -slab.reduced])
        return [self._input(a, slab.reduced, region, cells, copy) for a in slab.arrays.values()]

    def _input(self, array: Any, reduced: int, region: Region, cells: Place, copy: bool) -> Any:
        region = restrict(region, array.shape)
        if id(array) in self._held:
            return self._held[id(array)][region]
        again = self._readings[-1] if self._readings else None
        source = f"{array.name}-{again.suffix}" if again and not self._optional else array.name
        # Named by all that defines them, so that results over the same input can share the tasks.
        spans = place_of(region)
        key: Any = (f"join-{source}", *spans, reduced, int(copy))
        chunks, cuts, places = [], [], []
        for overlap in itertools.product(
            *map(_overlaps, self._edges[array.name], region, strict=True)
        ):
            index, cut, place = zip(*overlap, strict=True)
            chunk = TaskRef((source, *index))
            if again:
                again.wanted.add(((array.name, *index), cells))
            if copy and any(cut):
                chunk = self._define((f"cut-{source}", *spans, *index), _copy, chunk, cut)
                cut = (None,) * len(cut)
            chunks.append(chunk)
            cuts.append(cut)
            places.append(place)
        layout = Opaque((cuts, places, extent(region), reduced))
        if again and self._optional:
            key = (f"take-{source}", *key[1:])
            again.takers[key] = Task(key, _join, List(*chunks), layout)
            again.wanted.add((key, cells))
            return TaskRef(suffixed(key, again.suffix))
        if len(chunks) == 1 and not any(cuts[0]):
            return chunks[0]
        return self._define(key, _join, chunks, layout)

    def read_again(self, needed: Mapping[Place, Sequence[TaskRef]], optional: bool) -> None:
        """From now on take the inputs from a copy of their graph that waits for some tasks.

        If it is `optional` and none of them gives True, nothing is read, and the inputs are None.
        Where each place's cells are read apart, they wait only for their own tasks.
        """
        opens = any if optional else _always
        gates = {place: self.add("gate", opens, list(own)) for place, own in needed.items()}
        barrier = self.add("barrier", any, list(gates.values()))
        apart = {} if EVERYWHERE in gates else gates
        self._readings.append(Rereading(tokenize(barrier.key)[:16], barrier, apart))
        self._optional = optional

    def collect(self, name: str, needs: Needs) -> HighLevelGraph:
        arrays = list(self._lazy.values())
        readings = [partial(second_reading, arrays, again) for again in self._readings]
        layer = Layer(_Deferred(self.tasks, readings))
        layer.needs = needs
        if suffixes := [again.suffix for again in self._readings]:
            layer.annotations = inherited_annotations(arrays, suffixes, layer.annotations)
        return HighLevelGraph.from_collections(name, layer, arrays)


class _Deferred(Mapping[Any, GraphNode]):
    """Tasks of which some are made only when dask looks, as with its own blockwise layers."""

    def __init__(self, tasks: dict[Any, GraphNode], makers: Sequence[Callable[[], Any]]) -> None:
        self._tasks, self._makers = tasks, makers

    @cached_property
    def _all(self) -> dict[Any, GraphNode]:
        return functools.reduce(operator.or_, (make() for make in self._makers), self._tasks)

    def __getitem__(self, key: Any) -> GraphNode:
        return self._all[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)


def place_of(region: Region) -> Place:
    return tuple(f"{part.start}:{part.stop}" for part in region)


def edges(sizes: Sequence[int]) -> list[int]:
    return [0, *itertools.accumulate(sizes)]


def _always(_: Any) -> bool:
    return True


def _snapshot(array: Array) -> Array:
    """The values as they are now, since the caller may refill the array before it computes."""
    distinct = array[tuple(slice(None) if stride else slice(1) for stride in array.strides)]
    return np.broadcast_to(distinct.copy(order="K"), array.shape)


def _nest(argument: Any) -> Any:
    return List(*map(_nest, argument)) if isinstance(argument, list) else argument


def _overlaps(edges: Sequence[int], part: slice) -> list[tuple[int, slice | None, slice]]:
    """Each chunk that a slice meets: its index, the cut from it if any, and where that goes."""
    found = []
    for i in range(
        bisect.bisect_right(edges, part.start) - 1, bisect.bisect_left(edges, part.stop)
    ):
        start, stop = max(edges[i], part.start), min(edges[i + 1], part.stop)
        whole = (start, stop) == (edges[i], edges[i + 1])
        cut = None if whole else slice(start - edges[i], stop - edges[i])
        found.append((i, cut, slice(start - part.start, stop - part.start)))
    return found


def _view(chunk: Any, cut: Sequence[slice | None]) -> Array:
    return np.asarray(chunk)[tuple(part or slice(None) for part in cut)]


def _copy(chunk: Any, cut: Sequence[slice | None]) -> Array:
    return _view(chunk, cut).copy(order="K")


def _join(chunks: Sequence[Any], layout: Opaque) -> Array:
    cuts, places, shape, reduced = layout.value
    parts = list(map(_view, chunks, cuts, strict=True))
    if len(parts) == 1:
        return parts[0]
    first = parts[0]
    if first.shape[-1] > 1 and first.strides[-1] == first.itemsize:
        joined = np.empty(shape, first.dtype)
    else:
        samples_first = np.empty(shape[-reduced:] + shape[:-reduced], first.dtype)
        joined = np.moveaxis(samples_first, range(reduced), range(-reduced, 0))
    for part, place in zip(parts, places, strict=True):
        joined[place] = part
    return joined
