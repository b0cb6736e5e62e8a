"""The means of groups of samples, and how far apart chance would put them.

docs/comparing-samples.md has the formulas.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from xregr.stats.core import moments
from xregr.stats.core.caching import cached_property
from xregr.stats.core.estimate import raised
from xregr.stats.core.lane_layout import LANES, from_lanes, to_lanes
from xregr.stats.core.moments import Moments, Removal
from xregr.stats.core.statistic import Array, Sweep, Tile
from xregr.stats.errors.layout import Layout, Unfinished, finishing_sweep, merge_each
from xregr.stats.errors.method import Errors
from xregr.stats.errors.pooling import among_series
from xregr.stats.errors.scores import BATCH, Scores
from xregr.stats.errors.time_blocks import TimeBlocks

#: Below this share of the squares about the centre, those about a group's mean are rounding error.
_ROUNDING = 1e-14


@dataclass(frozen=True)
class NullScatter:
    """The sum of squares between the groups that is to be expected if their means are equal."""

    expected: Array
    #: The degrees of freedom of that estimate.
    dof: Array


@dataclass(frozen=True)
class GroupMeans:
    """Sums for each slot, which is one group's samples in one time block or pooled series."""

    #: (slot,): ``block * groups + group``, in rising order.
    slots: Array
    #: (slot, cell), and the same for the sum of the deviations from the group's mean.
    counts: Array
    errors: Array
    #: (group, cell), as are the sums of the squared deviations. Means are measured from `centre`.
    n: Array
    means: Array
    squares: Array
    centre: Array
    #: The first and last calendar step.
    steps: Array

    @classmethod
    def of(cls, summary: Moments, groups: int) -> "GroupMeans":
        slots, sums = summary.slots, from_lanes(summary.sums, summary.cells)
        group = slots % groups
        n, total, raw = _by_group(sums, group, groups).swapaxes(0, 1)
        means = total / np.maximum(n, 1)
        squares = raw - total * means
        squares[squares <= _ROUNDING * raw] = 0
        errors = sums[:, 1] - sums[:, 0] * means[group]
        centre = from_lanes(summary.centre, summary.cells)[0]
        steps = from_lanes(summary.totals[:, 4:], summary.cells)
        return cls(slots, sums[:, 0], errors, n, means, squares, centre, steps)

    def over_seasons(self) -> "GroupMeans":
        """One group, whose mean weighs these groups equally and whose errors lie within them.

        A cell that has barely sampled one of its seasons gets the plain mean and errors instead.
        """
        block, season = np.divmod(self.slots, len(self.n))
        held, n = self.n > 0, self.n.sum(axis=0)
        typical = n / held.sum(axis=0)
        even = ((self.n >= np.maximum(typical / 3, 2)) | ~held).all(axis=0)
        weights = np.where(even & held, typical / self.n, 1)
        mean = (weights * self.n * self.means).sum(axis=0) / np.maximum(n, 1)
        cycle = np.where(even, 0, self.means - mean)
        # Each season's mean hides one sample's worth of its scatter, of which one is expected.
        restore = np.where(even & held, self.n / (self.n - 1) * (n - 1) / n, 1)
        errors = self.errors * (weights * np.sqrt(restore))[season] + self.counts * cycle[season]
        squares = (self.squares * restore + self.n * cycle**2).sum(axis=0)
        blocks, place = np.unique(block, return_inverse=True)
        counts, errors = (_by_group(v, place, len(blocks)) for v in (self.counts, errors))
        sums = (n[None], mean[None], squares[None])
        return GroupMeans(blocks, counts, errors, *sums, self.centre, self.steps)

    @cached_property
    def variances(self) -> Array:
        return self.squares / np.maximum(self.n - 1, 1)

    @cached_property
    def shares(self) -> Array:
        """Each group's share of the samples, or 0 for a lone one that is set against a number."""
        return self.n / self.n.sum(axis=0) * (len(self.n) > 1)

    @cached_property
    def _parts(self) -> Array:
        """Each group's part in the expected sum of squares, if samples are independent."""
        return (1 - self.shares) * self.variances

    def independent(self) -> NullScatter:
        """Welch's for two groups, and Brown and Forsythe's for more."""
        expected = self._parts.sum(axis=0)
        spread = ((self._parts / expected) ** 2 / np.maximum(self.n - 1, 1)).sum(axis=0)
        return NullScatter(expected, np.where(expected > 0, 1 / spread, (self.n - 1).sum(axis=0)))

    def numerator_dof(self) -> Array:
        """Of the sum of squares between groups whose variances differ (Mehrotra 1997)."""
        squared = (self.variances**2 * (1 - 2 * self.shares)).sum(axis=0)
        squared += (self.variances * self.shares).sum(axis=0) ** 2
        return np.where(
            squared > 0, self._parts.sum(axis=0) ** 2 / squared, (self.n > 0).sum(axis=0) - 1
        )

    @cached_property
    def pooled(self) -> NullScatter:
        """As if the groups had one variance. Its degrees of freedom are the residuals'."""
        dof = np.maximum(self.n - 1, 0).sum(axis=0)
        return NullScatter(self.squares.sum(axis=0) / dof * self._contrasts, dof)

    @cached_property
    def _contrasts(self) -> Array:
        return np.maximum(np.count_nonzero(self.n, axis=0) - 1, 1)

    def serial(self, factor: Array, dof: Array) -> NullScatter:
        """Given the inflation that a regression on the groups finds. Never below `independent`."""
        classical, constant = self.independent(), self.pooled.expected == 0
        factor, dof = np.where(constant, 1 + 0 * dof, factor), np.where(constant, np.inf + dof, dof)
        expected = np.maximum(self.pooled.expected * factor, classical.expected)
        return NullScatter(expected[0], np.minimum(dof, classical.dof)[0])

    def inflation(self, errors: TimeBlocks) -> tuple[Array, Array]:
        """For slots in time blocks."""
        return errors.inflation(self._scores(), *self._tested)[:2]

    def among_series(self) -> tuple[Array, Array]:
        """For slots in pooled series."""
        return among_series(self._scores(), *self._tested)

    @property
    def _tested(self) -> tuple[Array, Array]:
        """The pooled variance, and each of the `_scores`' parameters' share in what is tested."""
        shares = np.where(self.n > 0, 1 - self.shares, 0) / self._contrasts
        level = [np.zeros_like(self.centre)] * (len(self.n) > 1)
        return self.pooled.expected / self._contrasts, np.vstack([*level, shares])

    def _scores(self) -> Iterator[Scores]:
        """The parameters are the level and, of several groups, each one's mean less the level."""
        groups, total = len(self.n), self.n.sum(axis=0)
        blocks, place = np.unique(self.slots // groups, return_inverse=True)
        size, zero = 1 + groups * (groups > 1), np.zeros_like(total)
        fit = to_lanes(np.array([total, self.pooled.dof, self.squares.sum(axis=0), zero, zero]))
        sums = to_lanes(np.array([self.counts, self.errors]))
        own_share = to_lanes(np.where(self.n > 0, 1 / self.n, 0))[:, :, None]
        packs = max(BATCH // (max(len(blocks), 1) * 4 * size * LANES), 1)
        for start in range(0, len(fit), packs):
            own = slice(start, start + packs)
            dense = np.zeros((len(fit[own]), 2, groups, len(blocks), LANES))
            dense[:, :, self.slots % groups, place] = sums[own]
            found = _group_scores(dense, own_share[own], fit[own, :1, None], size)
            yield Scores(blocks.astype(np.float64), *found, fit[own])


def _group_scores(sums: Array, own_share: Array, total: Array, size: int) -> tuple[Array, Array]:
    """The blocks and terms of `Scores`, from counts and errors as (pack, 2, group, block, lane)."""
    counts, errors = sums.swapaxes(0, 1)
    weight, error = (values.sum(axis=1, keepdims=True) for values in (counts, errors))
    scale, share, portions = np.where(weight > 0, weight**-0.5, 0), 1 / total, counts * own_share
    blocks = np.concatenate([weight * scale, error * scale], axis=1)
    terms = np.zeros((len(counts), 4, size, *counts.shape[2:]))
    terms[:, 0, :1], terms[:, 1, :1] = blocks[:, :1], blocks[:, :1] * share
    if size > 1:
        within = counts / np.maximum(weight, 1)
        terms[:, 0, 1:], terms[:, 1, 1:] = counts * scale, (portions - weight * share) * scale
        terms[:, 2, 1:] = (errors - within * error) * own_share
        terms[:, 3, 1:] = portions * own_share * (1 - within)
    return blocks, terms


def _by_group(values: Array, group: Array, groups: int) -> Array:
    """Add up the slots of each group."""
    totals = np.zeros((groups, *values.shape[1:]))
    for number, slot in zip(group, values, strict=True):
        totals[number] += slot
    return totals


@dataclass(frozen=True)
class Grouping:
    """Sums "y", or if `paired` "y" less "x0". Several groups are numbered from 0 by `codes`."""

    groups: int
    paired: bool = False
    codes: str = "x0"

    def tested(self, errors: Errors) -> list[Sweep]:
        """The sweeps that end in the `GroupMeans` and their `NullScatter`."""
        if not isinstance(errors, TimeBlocks):
            return [self.sweep(errors, classically)]
        return self.in_own_blocks(errors, partial(_inflation, errors), serially)

    def sweep(self, errors: Errors, finish: Callable[[list[GroupMeans]], object]) -> Sweep:
        """`finish` gets the sums by any time blocks of the axis, then those by any series."""
        slots = errors.axis_blocks + errors.pooled if isinstance(errors, TimeBlocks) else 1
        summarise, end = partial(self._at_axis_width, errors), partial(self._finish, finish)
        size = 2**20 if self.paired else moments.IN_PLACE
        return Sweep(summarise, merge_each, end, 3 * self.groups * slots, tile_size=size)

    def in_own_blocks(
        self,
        errors: TimeBlocks,
        conclude: Callable[[GroupMeans, Layout], Sequence[Array]],
        finish: Callable[[list[GroupMeans], Sequence[Array]], object],
    ) -> list[Sweep]:
        """As `sweep`, and `finish` also gets what `conclude` finds in each cell's own blocks."""
        first = self.sweep(errors, partial(_begin, errors, conclude))
        finer = finishing_sweep(self._finer, partial(self._conclude, conclude), finish, first.size)
        return [first, replace(finer, tile_size=first.tile_size)]

    def _at_axis_width(self, errors: Errors, tile: Tile, _: None) -> list[Moments]:
        if not isinstance(errors, TimeBlocks):
            return [self._summarise(tile, np.zeros(tile.shape[0]))]
        sets = [errors.axis_layout.codes(tile), *([tile.column("series")] if errors.pooled else [])]
        return [self._summarise(tile, codes) for codes in sets]

    def _finish(self, finish: Callable[..., object], summaries: list[Moments], _: None) -> object:
        return finish([GroupMeans.of(summary, self.groups) for summary in summaries])

    def _finer(self, _: object, layout: Layout, tile: Tile) -> Moments:
        return self._summarise(tile, layout.codes(tile))

    def _conclude(
        self, conclude: Callable[..., Sequence[Array]], _: object, layout: Layout, summary: Moments
    ) -> Sequence[Array]:
        return conclude(GroupMeans.of(layout.in_order(summary, self.groups), self.groups), layout)

    def _summarise(self, tile: Tile, sets: Array) -> Moments:
        tile = tile.replacing({"y": _differences(tile)}) if self.paired else tile
        first = self.groups * sets.astype(np.intp)
        codes = tile.floats(self.codes) if self.groups > 1 else np.zeros((1, 1))
        if codes.shape[1] == 1:
            slots = np.nan_to_num(first + codes[:, 0], nan=-1).astype(np.intp)
            return moments.summarise(tile, ["y"], slots)
        # Slots are the same in all cells, so groups that differ by cell are taken one at a time.
        return moments.merge([
            moments.summarise(tile.replacing({"weights": codes == g}), ["y"], first + g)
            for g in range(self.groups)
        ])  # fmt: skip


def _differences(tile: Tile) -> Array:
    cells = tile.shape[1]
    less_x = Removal(np.zeros((2, cells)), np.zeros((1, 1, cells)), np.ones((1, 1, 1, cells)))
    differences = moments.subtract(tile, ["x0", "y"], less_x)
    # Two infinite values must spoil the cell, not go missing as the NaN that their difference is.
    if (infinite := np.isinf(tile.arrays["x0"])).any():
        differences[infinite & np.isinf(tile.arrays["y"])] = np.inf
    return differences


def _begin(
    errors: TimeBlocks, conclude: Callable[..., Sequence[Array]], sums: list[GroupMeans]
) -> Unfinished:
    finer = errors.finer(sums[0].steps, sums[0].n.sum(axis=0) > 0)
    return Unfinished(sums, conclude(sums[0], errors.axis_layout), finer)


def _inflation(errors: TimeBlocks, sums: GroupMeans, _: Layout) -> tuple[Array, Array]:
    return sums.inflation(errors)


def classically(sums: list[GroupMeans]) -> tuple[GroupMeans, NullScatter]:
    return sums[0], sums[0].independent()


def serially(sums: list[GroupMeans], found: Sequence[Array]) -> tuple[GroupMeans, NullScatter]:
    """Given the sums by block and by any series, and the inflation in each cell's own blocks."""
    factor, dof = found
    for by_series in sums[1:]:
        factor, dof = raised(factor, dof, *by_series.among_series())
    return sums[0], sums[0].serial(factor, dof)
