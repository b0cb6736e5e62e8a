"""Two samples of different lengths share no tile, so each is packed into a few sums first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from xregr.stats.core.statistic import Array, Output, Reduction, Sweep, Tile, keep_summary, swept
from xregr.stats.errors.layout import MOST_BLOCKS, Layout
from xregr.stats.errors.method import Errors
from xregr.stats.errors.time_blocks import TimeBlocks
from xregr.stats.hypotheses.changed_tiles import COPIED
from xregr.stats.hypotheses.group_means import GroupMeans, NullScatter
from xregr.stats.hypotheses.grouping import Grouping, classically, serially

#: The dimension along which a sample's sums lie: first those of the whole sample, then its
#: blocks' shift and the number of the first, each block's count and error, and each series'.
PACKED_SUMS = "packed sums"
_WHOLE = 9
_BLOCKS = slice(_WHOLE + 2, _WHOLE + 2 + 2 * MOST_BLOCKS)


@dataclass(frozen=True)
class Packing:
    """There is room for the pooled `series` of both samples, and this one's start at `first`."""

    errors: Errors
    min_count: int
    weighted: bool = False
    seasonal: bool = False
    series: int = 0
    first: int = 0

    def reduction(self) -> Reduction:
        grouping, errors = Grouping(12 if self.seasonal else 1, self.weighted, "month"), self.errors
        if isinstance(errors, TimeBlocks):
            sweeps = grouping.in_own_blocks(errors, self._blocks, self._packed)
        else:
            sweeps = [grouping.sweep(errors, self._packed)]
        size = _BLOCKS.stop + 2 * self.series if errors.cautious else _WHOLE
        return Reduction(
            sweeps,
            dict,
            {"sums": Output({PACKED_SUMS: size})},
            tile_cells=1024,
            reads=("month",) * self.seasonal,
        )

    def _one_group(self, sums: GroupMeans) -> GroupMeans:
        return sums.over_seasons() if self.seasonal else sums

    def _blocks(self, sums: GroupMeans, layout: Layout) -> list[Array]:
        first = np.full(len(sums.centre), layout.base)
        if layout.turns is not None:
            first = np.where(sums.n.any(axis=0), sums.steps[0], 0).astype(np.int64) >> layout.shift
        filled = _filled(self._one_group(sums), MOST_BLOCKS)
        return [np.vstack([np.full(len(first), layout.shift), first, *filled])]

    def _packed(self, sums: list[GroupMeans], blocks: Sequence[Array] = ()) -> dict[str, Array]:
        whole, *by_series = map(self._one_group, sums)
        means = np.where(whole.n >= self.min_count, whole.means, np.nan)
        rows = [whole.centre, whole.n, means, whole.squares, whole.dof, whole.weight, whole.worth]
        rows += [whole.steps, *blocks]
        if blocks and self.series:
            own = (
                by_series[0]
                if by_series
                else replace(whole, slots=np.zeros(1, int), counts=whole.worth, errors=0 * whole.n)
            )
            rows += list(_filled(replace(own, slots=own.slots + self.first), self.series))
        return {"sums": np.vstack(rows)}


def _filled(sums: GroupMeans, slots: int) -> Array:
    filled = np.zeros((2, slots, len(sums.centre)))
    filled[:, sums.slots] = sums.counts, sums.errors
    return filled


def side_by_side(errors: Errors, in_step: bool) -> Sweep:
    """From the packed samples "x0" and "y" to their `GroupMeans` and its `NullScatter`.

    They are `in_step` if they count their steps alike, and so may overlap.
    """
    return Sweep(partial(_side_by_side, errors, in_step), None, keep_summary)


def packed_side_by_side(packing: Reduction, errors: Errors) -> Sweep:
    """As `side_by_side`, from the samples themselves. Windows' sums would outweigh the data."""
    return Sweep(
        partial(_packed_side_by_side, packing, errors), None, keep_summary, tile_size=COPIED
    )


def _packed_side_by_side(
    packing: Reduction, errors: Errors, tile: Tile, _: None
) -> tuple[GroupMeans, NullScatter]:
    both = {name: tile.floats(name) for name in ("x0", "y")}
    gaps = np.isnan(both["x0"]) | np.isnan(both["y"])
    packed = {
        name: swept(packing.sweeps, tile.replacing({"y": np.where(gaps, np.nan, values)}))["sums"]
        for name, values in both.items()
    }
    return _side_by_side(errors, True, Tile(packed, packed["y"].shape, {}, slice(None)), None)


def _side_by_side(
    errors: Errors, in_step: bool, tile: Tile, _: None
) -> tuple[GroupMeans, NullScatter]:
    both = np.stack([np.broadcast_to(tile.arrays[k], tile.shape) for k in ("x0", "y")], axis=1)
    centres, n, means, *rest = both[: _WHOLE - 2]

    def in_slots(sums: Array) -> GroupMeans:
        """From the counts and then the errors of each set, for each sample."""
        counts, totals = sums.reshape(2, -1, tile.shape[1])
        own = (n, means + (centres - centres[0]), *rest, centres[0], both[_WHOLE - 2 : _WHOLE, 0])
        return GroupMeans(np.arange(len(counts)), counts, totals, *own)

    if not isinstance(errors, TimeBlocks):
        return classically([in_slots(both[:0])])
    by_block = in_slots(_in_common_blocks(np.nan_to_num(both, posinf=0, neginf=0), in_step))
    by_series = [in_slots(both[_BLOCKS.stop :])] if len(both) > _BLOCKS.stop else []
    return serially([by_block, *by_series], by_block.inflation(errors))


def _in_common_blocks(both: Array, in_step: bool) -> Array:
    """In the narrowest blocks that hold the two samples, if any gap between them is closed."""
    first, last, shifts, origins = both[_WHOLE - 2 : _WHOLE + 2].astype(np.int64)
    if not in_step:
        later = np.array([[0], [2**55]])
        first, last, origins = first + later, last + later, origins + (later >> shifts)

    def extent(shift: Array) -> tuple[Array, Array, Array]:
        start, gap = first.min(axis=0) >> shift, (first.max(axis=0) >> shift) - 1
        gap = np.maximum(gap - (last.min(axis=0) >> shift), 0)
        return start, gap, (last.max(axis=0) >> shift) - start - gap + 1

    shift = shifts.max(axis=0)
    while (crowded := extent(shift)[2] > MOST_BLOCKS).any():
        shift = shift + crowded
    start, gap, count = extent(shift)
    blocks = (origins + np.arange(MOST_BLOCKS)[:, None, None]) >> (shift - shifts)
    blocks -= start + np.where(first > first.min(axis=0), gap, 0)
    # Only empty blocks lie outside.
    length, cells = int(count.max()), first.size
    places = np.clip(blocks, 0, length - 1) * cells + np.arange(cells).reshape(first.shape)
    sums = both[_BLOCKS].reshape(2, -1)
    return np.array([np.bincount(places.ravel(), values, length * cells) for values in sums])
