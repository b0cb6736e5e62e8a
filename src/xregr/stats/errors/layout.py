"""Each cell's own time blocks: a power of two steps wide, counted from the calendar's origin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xregr.stats.core import gapless, moments
from xregr.stats.core.gapless import Summary
from xregr.stats.core.lane_layout import to_lanes
from xregr.stats.core.statistic import Array, Sweep, Tile

MOST_BLOCKS, FEWEST_BLOCKS = 64, 5


def narrowest(first: Any, last: Any, most: int = MOST_BLOCKS) -> Array:
    """The power of two, as a shift, that cuts the steps from first to last into `most` or fewer."""
    shift = np.frexp((last - first) // most)[1].astype(np.int64)
    return shift + ((last >> shift) - (first >> shift) >= most)


@dataclass(frozen=True)
class Layout:
    """The blocks of some of a tile's cells.

    Slots go round after `most` blocks, so that cells share them wherever their spans lie.
    """

    shift: int
    most: int
    cells: Array | slice
    #: The block in slot 0, and if they differ enough to matter, each cell's first slot.
    base: int = 0
    turns: Array | None = None

    def codes(self, tile: Tile) -> Array:
        blocks = (tile.column("calendar step") >> self.shift) - self.base
        # The remainder, which numpy finds sooner this way.
        return (blocks - blocks // self.most * self.most).astype(np.min_scalar_type(-self.most))

    def in_order(self, summary: Summary, groups: int = 1) -> Summary:
        """With each cell's blocks in time order, for slots ``block * groups + group``."""
        if self.turns is None:
            return summary
        summary = gapless.in_full(summary)
        slots, held = np.arange(self.most * groups), summary.sums[:]
        sums = np.zeros((len(held), len(slots), *held.shape[2:]))
        sums[:, summary.slots] = held
        places = (slots[:, None] + groups * to_lanes(self.turns).astype(np.intp)[:, None]) % len(
            slots
        )
        return replace(summary, slots=slots, sums=np.take_along_axis(sums, places[:, :, None], 1))


def layouts(steps: Array, wanted: Array, most: int, done: int | None = None) -> list[Layout]:
    """For the `wanted` cells, with these first and last steps, unless their shift is `done`."""
    if not wanted.any():
        return []
    # Mostly the cells all have one span.
    span = steps[:, wanted.argmax(), None].astype(np.int64)
    if narrowest(span[0], span[1], most) == done and ((steps == span) | ~wanted).all():
        return []
    first, last = np.where(wanted, steps, 0).astype(np.int64)
    shifts, found = narrowest(first, last, most), []
    for shift in np.flatnonzero(np.bincount(shifts[wanted])).tolist():
        if shift == done:
            continue
        cells = np.flatnonzero(wanted & (shifts == shift))
        base = int(first[cells].min()) >> shift
        turning = (int(last[cells].max()) >> shift) - base >= most
        # Reading most cells in place beats copying them, and later layouts overwrite the others.
        most_cells = done is None and 2 * len(cells) > np.count_nonzero(wanted)
        own = slice(None) if most_cells or len(cells) == len(wanted) else cells
        turns = ((first[own] >> shift) - base) % most if turning else None
        found.append(Layout(shift, most, own, base, turns))
    return sorted(found, key=lambda layout: not isinstance(layout.cells, slice))


@dataclass(frozen=True)
class Unfinished:
    """What is known so far of some cells, and the layouts that are still to be summed."""

    fit: Any
    #: Arrays whose last axis is the cells.
    found: Sequence[Array]
    layouts: Sequence[Layout]


def finishing_sweep(
    summarise: Callable[[Any, Layout, Tile], Summary],
    conclude: Callable[[Any, Layout, Summary], Sequence[Array]],
    finish: Callable[[Any, Sequence[Array]], Any],
    size: int,
) -> Sweep:
    """From an `Unfinished` state, fills in what is found of the cells in each of its layouts."""
    steps = _Finishing(summarise, conclude, finish)
    return Sweep(steps.each, merge_each, steps.all, size, 0, moments.IN_PLACE, _has_layouts)


@dataclass(frozen=True)
class _Finishing:
    summarise: Callable[[Any, Layout, Tile], Summary]
    conclude: Callable[[Any, Layout, Summary], Sequence[Array]]
    finish: Callable[[Any, Sequence[Array]], Any]

    def each(self, tile: Tile, state: Unfinished) -> list[Summary]:
        return [self.summarise(state.fit, own, tile.of_cells(own.cells)) for own in state.layouts]

    def all(self, summaries: list[Summary] | None, state: Unfinished) -> Any:
        found = [whole.copy() for whole in state.found] if summaries else state.found
        for layout, summary in zip(state.layouts, summaries or [], strict=True):
            for whole, part in zip(found, self.conclude(state.fit, layout, summary), strict=True):
                whole[..., layout.cells] = part
        return self.finish(state.fit, found)


def _has_layouts(state: Unfinished) -> bool:
    return bool(state.layouts)


def merge_each(summaries: Sequence[Sequence[Summary]]) -> list[Summary]:
    return [gapless.merge(parts) for parts in zip(*summaries, strict=True)]
