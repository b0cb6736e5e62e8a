"""What a lazy result will hold in memory, for a caller that can choose the chunks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dask.base import is_dask_collection
from dask.highlevelgraph import MaterializedLayer

from xregr.stats.core.statistic import Statistic, Transform


@dataclass(frozen=True)
class Needs:
    #: In the summaries of each cell of a chunk.
    numbers: int = 0
    #: How many times a chunk's size a task holds, with its output, a neighbour or selections.
    copies: int = 1

    @classmethod
    def of_statistics(cls, statistics: Sequence[Statistic], samples: int, cut: bool) -> Needs:
        """They share their readings. The samples may be `cut` into several chunks."""
        numbers, copies = 0, min(len(statistics), 2)
        for own in statistics:
            if isinstance(own, Transform) and not own.sweeps:
                outputs = sum(math.prod(output.axes.values()) for output in own.outputs.values())
                # A task writes at least a window's worth. Some run at once, and dask copies each.
                numbers += 4 * outputs * min(2 * own.halo, samples)
                copies = max(copies, 2 * outputs)
            elif isinstance(own, Transform) or any(sweep.halo for sweep in own.sweeps):
                copies = max(copies, 2)
            numbers += cut * max((sweep.size for sweep in own.sweeps), default=0)
        return cls(numbers, copies)

    @classmethod
    def of(cls, result: Any) -> Needs:
        """The most that any of its statistics needs."""
        layers = result.__dask_graph__().layers.values() if is_dask_collection(result) else ()
        found = [cls(), *(layer.needs for layer in layers if isinstance(layer, Layer))]
        return cls(max(own.numbers for own in found), max(own.copies for own in found))


class Layer(MaterializedLayer):
    needs: Needs
