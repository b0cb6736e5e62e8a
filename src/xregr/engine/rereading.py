"""A copy of some arrays' graph, to read them a second time.

Sharing the first reading's tasks would make dask keep every chunk until its second use.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from dask.base import normalize_token
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import Alias, GraphNode, List, Task, TaskRef

from xregr.internals.of_dask import Reading, as_tasks

#: A name for a region.
Place = tuple[str, ...]


class Opaque:
    """A task's argument that dask should not look into."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __dask_tokenize__(self) -> Any:
        """A cluster compares two definitions of a key by this. Equal values can pickle apart."""
        return normalize_token(self.value)


@dataclass(frozen=True)
class Rereading:
    #: What its keys end in.
    suffix: str
    #: What it waits for: as a whole, and in each place if they need not wait for each other.
    barrier: TaskRef
    gates: Mapping[Place, TaskRef]
    #: The tasks that take its chunks, if it may be skipped.
    takers: dict[Any, GraphNode] = field(default_factory=dict)
    #: The keys of its chunks and takers, each with a place that needs it.
    wanted: set[tuple[Any, Place]] = field(default_factory=set)


def nothing(_: Any) -> None:
    return None


def second_reading(arrays: Sequence[Any], again: Rereading) -> dict[Any, GraphNode]:
    """The arrays' tasks under keys with a suffix. None of them starts before its gate.

    If there are `takers` of the arrays' chunks, the reading may not be needed, and gives None
    where the gate is False. Each then runs the tasks that only it needs, so there are few to skip.
    """
    suffix, takers = again.suffix, again.takers
    # Fusing renames tasks, which would part them from their annotations.
    annotated = bool(_annotated_layers(arrays))
    graph = HighLevelGraph.merge(*(array.__dask_graph__() for array in arrays))
    if arrays and not annotated:
        # As one graph, or each array would get its own copy of the reads that they share.
        graph = arrays[0].__dask_optimize__(graph, [array.__dask_keys__() for array in arrays])
    nodes = as_tasks({**takers, **graph})
    # Data in the graph, and futures, are in memory anyway.
    work = {key for key, node in nodes.items() if isinstance(node, Task | Alias)}
    uses = Counter(key for node in nodes.values() for key in node.dependencies)
    private = {key for key in work if uses[key] == 1} if takers and not annotated else set()
    gates = _own_gates(again, {key: nodes[key] for key in work})
    tasks: dict[Any, GraphNode] = {}
    for key, node in nodes.items():
        new = suffixed(key, suffix)
        if key not in work:
            tasks[key], tasks[new] = node, Alias(new, key)
        elif key not in private:
            steps = _with_private(key, nodes, private)
            needs = list({k: None for step in steps for k in step.dependencies if k not in private})
            values = List(*(TaskRef(suffixed(k, suffix) if k in work else k) for k in needs))
            gate = gates.get(key, again.barrier)
            kind, signals = Task, [gate]
            if work.isdisjoint(needs):
                # With only the gate to wait for, dask would order the readings at random, and hold
                # the chunks that neighbouring pieces share. A task of its own prevents that.
                ticket: Any = (f"ticket-{suffix}", len(tasks))
                tasks[ticket] = Task(ticket, nothing, None)
                kind, signals = Reading, [gate, TaskRef(ticket)]
            elif not takers:
                renamed = {k: suffixed(k, suffix) for k in node.dependencies & work}
                tasks[new] = node.substitute(renamed, key=new)
                continue
            tasks[new] = kind(new, _run_after, Opaque((steps, needs)), values, List(*signals))
    return tasks


def _own_gates(again: Rereading, work: Mapping[Any, GraphNode]) -> dict[Any, TaskRef]:
    """For each task, that of the place that it serves. Or else all cells' states wait at once.

    There are none if a task serves two places, as one's chunks would pile up behind the other.
    """
    places: dict[Any, Place] = {}
    waiting = list(again.wanted) if len(again.gates) > 1 else []
    while waiting:
        key, place = waiting.pop()
        if places.get(key, place) != place:
            return {}
        if key in work and key not in places:
            places[key] = place
            waiting += ((needed, place) for needed in work[key].dependencies)
    return {key: again.gates[place] for key, place in places.items()}


def _with_private(key: Any, nodes: Mapping[Any, GraphNode], private: set[Any]) -> list[GraphNode]:
    """A task after those that only it needs, depth first."""
    steps, waiting = [], [key]
    while waiting:
        steps.append(nodes[waiting.pop()])
        waiting += sorted(private.intersection(steps[-1].dependencies), key=str)
    return steps[::-1]


def inherited_annotations(
    arrays: Sequence[Any], suffixes: Sequence[str], own: Mapping[str, Any] | None
) -> Mapping[str, Any] | None:
    """Annotations by key: for a copied task its original's, such as the workers it may run on."""
    layers = _annotated_layers(arrays)
    names = {name for layer in layers for name in layer.annotations}
    inherited = {n: partial(_annotation, n, layers, suffixes, (own or {}).get(n)) for n in names}
    return {**(own or {}), **inherited} or None


def _annotated_layers(arrays: Sequence[Any]) -> list[Any]:
    return [layer for array in arrays for layer in array.dask.layers.values() if layer.annotations]


def _annotation(
    name: str, layers: Sequence[Any], suffixes: Sequence[str], value: Any, key: Any
) -> Any:
    stem, _, suffix = str(key[0] if isinstance(key, tuple) else key).rpartition("-")
    original = (stem, *key[1:]) if isinstance(key, tuple) else stem
    for layer in layers if suffix in suffixes else ():
        if name in layer.annotations and original in layer:
            value, key = layer.annotations[name], original
    return value(key) if callable(value) else value


def suffixed(key: Hashable, suffix: str) -> Any:
    return (f"{key[0]}-{suffix}", *key[1:]) if isinstance(key, tuple) else f"{key}-{suffix}"


def _run_after(bundle: Opaque, values: Sequence[Any], signals: Sequence[Any]) -> Any:
    if not signals[0]:
        return None
    steps, keys = bundle.value
    shared = dict(zip(keys, values, strict=True))
    made: dict[Any, Any] = {}
    for step in steps:
        made[step.key] = step(
            {k: shared[k] if k in shared else made.pop(k) for k in step.dependencies}
        )
    return made[steps[-1].key]
