"""What the lazy engine's tasks run. Summaries and states are lists, with an item for each tile."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xregr.engine import eager, steps
from xregr.engine.slab import Region, Slab
from xregr.stats.core.statistic import Array, Reduction, Statistic, Sweep, Transform


@dataclass(frozen=True)
class Outline:
    """A slab without its arrays, which a task gets as a list."""

    names: tuple[str, ...]
    empty: Slab

    @classmethod
    def of(cls, slab: Slab, margins: tuple[int, int] = (0, 0)) -> Outline:
        return cls(tuple(slab.arrays), replace(slab, arrays={}, margins=margins))

    def around(self, arrays: Sequence[Any]) -> Slab:
        return replace(
            self.empty, arrays=dict(zip(self.names, map(np.asarray, arrays), strict=True))
        )


@dataclass(frozen=True)
class Reported:
    """A tile's results, in place of a far larger state that no sweep needs any more."""

    results: Mapping[str, Array]


def compute(statistic: Statistic, outline: Outline, arrays: list[Any]) -> dict[str, Array]:
    return eager.run(statistic, outline.around(arrays))


def _each(tiling: Sequence[Any], states: list[Any] | None) -> Any:
    return zip(tiling, states or [None] * len(tiling), strict=True)


def needed(sweep: Sweep | None, states: list[Any]) -> bool:
    waiting = (state for state in itertools.chain(*states) if not isinstance(state, Reported))
    return sweep is None or not all(map(sweep.skips, waiting))


def summarise(
    sweep: Sweep, tiling: Sequence[Region], states: Any, outline: Outline, arrays: list[Any]
) -> list[Any]:
    slab = outline.around(arrays)
    return [
        None if isinstance(state, Reported) else steps.summarise(sweep, slab, cells, state)
        for cells, state in _each(tiling, states)
    ]


def merge(sweep: Sweep, parts: list[list[Any]], cut: slice) -> list[Any]:
    return [steps.merge(sweep, tile) for tile in zip(*(part[cut] for part in parts), strict=True)]


def finish(
    rest: Statistic, parts: list[list[Any]], cut: slice, states: Any, strand: slice
) -> list[Any]:
    """The first of the sweeps that are left."""
    tiles = list(zip(*(part[cut] for part in parts), strict=True))
    return [_finish(rest, tile, state) for tile, state in _each(tiles, states and states[strand])]


def _finish(rest: Statistic, summaries: Sequence[Any], state: Any) -> Any:
    if isinstance(state, Reported):
        return state
    sweep, *later = rest.sweeps
    ahead = state = steps.finish(sweep, steps.merge(sweep, summaries), state)
    if not isinstance(rest, Reduction):
        return state
    for sweep in later:
        if not sweep.skips(ahead):
            return state
        ahead = steps.finish(sweep, None, ahead)
    return Reported(steps.report(rest, ahead))


def gather(strands: list[list[Any]]) -> list[Any]:
    return list(itertools.chain(*strands))


def report(
    statistic: Reduction, tiling: Sequence[Region], states: list[Reported], shape: tuple[int, ...]
) -> dict[str, Array]:
    results = steps.cell_results(statistic, shape)
    for cells, state in _each(tiling, states):
        steps.store(state.results, cells, results)
    return results


def write(
    statistic: Transform, tiling: Sequence[Region], states: Any, outline: Outline, arrays: list[Any]
) -> dict[str, Array]:
    slab = outline.around(arrays)
    results = steps.allocate(statistic, slab)
    for cells, state in _each(tiling, states):
        steps.write(statistic, slab, cells, state, results)
    return results
