"""A copy of some arrays' graph, to read them a second time.

Sharing the first reading's tasks would make dask keep every chunk until its second use.
"""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any

import dask
from dask.base import normalize_token
from dask.core import convert_legacy_graph
from dask.task_spec import Alias, GraphNode, List, Task, TaskRef


class Opaque:
    """A task's argument that dask should not look into."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __dask_tokenize__(self) -> Any:
        """A cluster compares two definitions of a key by this. Equal values can pickle apart."""
        return normalize_token(self.value)


class _Reading(Task):
    """Tells a cluster to hold this task back until there is room, though it has dependencies."""

    __slots__ = ()

    @property
    def data_producer(self) -> bool:
        return True


def nothing(_: Any) -> None:
    return None


def second_reading(arrays: Sequence[Any], gate: TaskRef, suffix: str) -> dict[Any, GraphNode]:
    """The arrays' tasks under keys with a suffix. None of them starts before the gate."""
    nodes: dict[Any, GraphNode] = {}
    # Fusing renames tasks, which would part them from their annotations.
    for array in arrays if _annotated_layers(arrays) else dask.optimize(*arrays):
        nodes |= convert_legacy_graph(dict(array.__dask_graph__()))
    # Data in the graph, and futures, are in memory anyway.
    work = {key for key, node in nodes.items() if isinstance(node, Task | Alias)}
    renamed = {key: _suffixed(key, suffix) for key in nodes}
    tasks: dict[Any, GraphNode] = {}
    for key, node in nodes.items():
        new = renamed[key]
        if key not in work:
            tasks[key], tasks[new] = node, Alias(new, key)
        elif waits := node.dependencies & work:
            tasks[new] = node.substitute({k: renamed[k] for k in waits}, key=new)
        else:
            # With only the gate to wait for, dask would order the readings at random, and hold
            # the chunks that neighbouring pieces share. A task of its own prevents that.
            ticket: Any = (f"ticket-{suffix}", len(tasks))
            tasks[ticket] = Task(ticket, nothing, None)
            needs = list(node.dependencies)
            values, signals = List(*map(TaskRef, needs)), List(gate, TaskRef(ticket))
            tasks[new] = _Reading(new, _run_after, Opaque((node, needs)), values, signals)
    return tasks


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


def _suffixed(key: Hashable, suffix: str) -> Any:
    return (f"{key[0]}-{suffix}", *key[1:]) if isinstance(key, tuple) else f"{key}-{suffix}"


def _run_after(task: Opaque, values: Sequence[Any], _: Any) -> Any:
    node, keys = task.value
    return node(dict(zip(keys, values, strict=True)))
