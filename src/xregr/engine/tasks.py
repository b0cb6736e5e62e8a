"""What the lazy engine's tasks run. Summaries and states are lists, with an item for each tile."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xregr.engine import eager, steps
from xregr.engine.slab import Region, Slab
from xregr.stats.core.statistic import Array, Reduction, Statistic, Sweep, Transform


@dataclass(frozen=True)
class Frame:
    """A slab without its arrays, which a task gets as a list."""

    names: tuple[str, ...]
    empty: Slab

    @classmethod
    def of(cls, slab: Slab, margins: tuple[int, int] = (0, 0)) -> "Frame":
        return cls(tuple(slab.arrays), replace(slab, arrays={}, margins=margins))

    def around(self, arrays: Sequence[Any]) -> Slab:
        return replace(
            self.empty, arrays=dict(zip(self.names, map(np.asarray, arrays), strict=True))
        )


def compute(statistic: Statistic, frame: Frame, arrays: list[Any]) -> dict[str, Array]:
    return eager.run(statistic, frame.around(arrays))


def _each(tiling: Sequence[Any], states: list[Any] | None) -> Any:
    return zip(tiling, states or [None] * len(tiling), strict=True)


def needed(sweep: Sweep | None, states: list[Any]) -> bool:
    return sweep is None or not all(map(sweep.skips, itertools.chain(*states)))


def summarise(
    sweep: Sweep, tiling: Sequence[Region], states: Any, frame: Frame, arrays: list[Any]
) -> list[Any]:
    slab = frame.around(arrays)
    return [steps.summarise(sweep, slab, cells, state) for cells, state in _each(tiling, states)]


def merge(sweep: Sweep, parts: list[list[Any]], cut: slice) -> list[Any]:
    return [steps.merge(sweep, tile) for tile in zip(*(part[cut] for part in parts), strict=True)]


def finish(
    sweep: Sweep, parts: list[list[Any]], cut: slice, states: Any, strand: slice
) -> list[Any]:
    tiles = list(zip(*(part[cut] for part in parts), strict=True))
    return [
        steps.finish(sweep, steps.merge(sweep, tile), state)
        for tile, state in _each(tiles, states and states[strand])
    ]


def gather(strands: list[list[Any]]) -> list[Any]:
    return list(itertools.chain(*strands))


def report(
    statistic: Reduction, tiling: Sequence[Region], states: list[Any], shape: tuple[int, ...]
) -> dict[str, Array]:
    results = steps.cell_results(statistic, shape)
    for cells, state in _each(tiling, states):
        steps.report(statistic, cells, state, results)
    return results


def write(
    statistic: Transform, tiling: Sequence[Region], states: Any, frame: Frame, arrays: list[Any]
) -> dict[str, Array]:
    slab = frame.around(arrays)
    results = steps.allocate(statistic, slab)
    for cells, state in _each(tiling, states):
        steps.write(statistic, slab, cells, state, results)
    return results
