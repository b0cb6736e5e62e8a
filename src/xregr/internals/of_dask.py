"""dask's graph nodes, and what its arrays know of their chunks."""

from collections.abc import Mapping
from typing import Any

from dask.core import convert_legacy_graph
from dask.task_spec import GraphNode, Task


class Reading(Task):
    """Tells a cluster to hold this task back until there is room, though it has dependencies."""

    __slots__ = ()

    @property
    def data_producer(self) -> bool:
        return True


def as_tasks(graph: Mapping[Any, Any]) -> dict[Any, GraphNode]:
    """With nodes in the place of any tasks that are written as tuples."""
    return convert_legacy_graph(graph)


def empty_chunk(array: Any) -> Any:
    return array._meta
