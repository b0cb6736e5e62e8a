"""The means of groups of samples, and how far apart chance would put them.

docs/comparing-samples.md has the formulas.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xregr.stats.core.gapless import Summary
from xregr.stats.core.lane_layout import LANES, from_lanes, to_lanes
from xregr.stats.core.statistic import Array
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
    #: By how much serial correlation raises it.
    factor: Array | float = 1


@dataclass(frozen=True)
class GroupMeans:
    """Weighted sums for each slot: one group's samples in one time block or pooled series."""

    #: (slot,): ``block * groups + group``, in rising order.
    slots: Array
    #: (slot, cell): the weight, and the sum of the deviations from the group's mean.
    counts: Array
    errors: Array
    #: The rest are (group, cell). Means are measured from `centre`.
    n: Array
    means: Array
    #: The sum of the squared deviations, and their degrees of freedom.
    squares: Array
    dof: Array
    #: The samples' total weight, and what that is worth to the mean once any cycle is fitted.
    weight: Array
    worth: Array
    centre: Array
    #: The first and last calendar step.
    steps: Array

    @classmethod
    def of(cls, summary: Summary, groups: int, n: Array | None = None) -> GroupMeans:
        """`n` is needed if the samples are weighted."""
        slots, sums = summary.slots, from_lanes(summary.sums[:], summary.cells)
        group = slots % groups
        weight, total, raw = _by_group(sums, group, groups).swapaxes(0, 1)
        n = weight if n is None else n
        means = total / np.where(weight > 0, weight, 1)
        squares = raw - total * means
        squares[squares <= _ROUNDING * raw] = 0
        errors = sums[:, 1] - sums[:, 0] * means[group]
        centre, steps = summary.cell_centre[0], summary.cell_totals[4:]
        whole = (n, means, squares, np.maximum(n - 1, 0), weight, weight)
        return cls(slots, sums[:, 0], errors, *whole, centre, steps)

    def over_seasons(self) -> GroupMeans:
        """One group, whose mean weighs these groups equally and whose errors lie within them.

        A cell that has barely sampled one of its seasons gets the plain mean and errors instead.
        """
        block, season = np.divmod(self.slots, len(self.n))
        held, n, weight = self.n > 0, self.n.sum(axis=0), self.weight.sum(axis=0)
        seasons = held.sum(axis=0)
        even = ((self.n >= np.maximum(n / seasons / 3, 2)) | ~held).all(axis=0) & (n > 0)
        gains = np.where(even & held, weight / seasons / self.weight, 1)
        total = np.where(n > 0, weight, 1)
        mean = (gains * self.weight * self.means).sum(axis=0) / total
        cycle = np.where(even, 0, self.means - mean)
        efficiency = np.where(even, total / (gains**2 * self.weight).sum(axis=0), 1)
        errors = self.errors * gains[season] + self.counts * cycle[season]
        squares = (self.squares + self.weight * cycle**2).sum(axis=0)
        blocks, place = np.unique(block, return_inverse=True)
        counts, errors = (
            efficiency * _by_group(v, place, len(blocks)) for v in (self.counts, errors)
        )
        dof = np.maximum(n - np.where(even, seasons, 1), 0)
        own = (n, mean, squares, dof, weight, efficiency * weight)
        whole = (*(values[None] for values in own), self.centre, self.steps)
        return GroupMeans(blocks, counts, errors, *whole)

    @cached_property
    def variances(self) -> Array:
        """Of a sample with unit weight."""
        return self.squares / np.where(self.dof > 0, self.dof, 1)

    @cached_property
    def shares(self) -> Array:
        """Each group's share of the samples, or 0 for a lone one that is set against a number."""
        return self.worth / self.worth.sum(axis=0) * (len(self.n) > 1)

    @cached_property
    def _parts(self) -> Array:
        """Each group's part in the expected sum of squares, if samples are independent."""
        return (1 - self.shares) * self.variances

    def independent(self) -> NullScatter:
        """Welch's for two groups, and Brown and Forsythe's for more."""
        expected = self._parts.sum(axis=0)
        spread = ((self._parts / expected) ** 2 / np.where(self.dof > 0, self.dof, 1)).sum(axis=0)
        return NullScatter(expected, np.where(expected > 0, 1 / spread, self.pooled.dof))

    def n_eff(self, chance: NullScatter) -> Array:
        """Of all the groups together, counted as a regression on them would."""
        return self.n.sum(axis=0) + self.pooled.dof * (1 / chance.factor - 1)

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
        dof = self.dof.sum(axis=0)
        return NullScatter(self.squares.sum(axis=0) / dof * self._contrasts, dof)

    @cached_property
    def _contrasts(self) -> Array:
        return np.maximum(np.count_nonzero(self.n, axis=0) - 1, 1)

    def serial(self, factor: Array, dof: Array) -> NullScatter:
        """Given the inflation that a regression on the groups finds. Never below `independent`."""
        classical, constant = self.independent(), self.pooled.expected == 0
        factor, dof = np.where(constant, 1 + 0 * dof, factor), np.where(constant, np.inf + dof, dof)
        expected = np.maximum(self.pooled.expected * factor, classical.expected)
        return NullScatter(expected[0], np.minimum(dof, classical.dof)[0], factor[0])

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
        groups, n = len(self.n), self.n.sum(axis=0)
        blocks, place = np.unique(self.slots // groups, return_inverse=True)
        size, zero = 1 + groups * (groups > 1), np.zeros_like(n)
        fit = to_lanes(np.array([n, self.pooled.dof, zero, zero]))
        rss = to_lanes(self.squares.sum(axis=0))
        sums = to_lanes(np.array([self.counts, self.errors]))
        own_share = to_lanes(np.where(self.n > 0, 1 / self.worth, 0))[:, :, None]
        total = to_lanes(self.worth.sum(axis=0)[None])[:, :, None]
        packs = max(BATCH // (max(len(blocks), 1) * 4 * size * LANES), 1)
        for start in range(0, len(fit), packs):
            own = slice(start, start + packs)
            dense = np.zeros((len(fit[own]), 2, groups, len(blocks), LANES))
            dense[:, :, self.slots % groups, place] = sums[own]
            roots, terms, errors, within = _group_scores(dense, own_share[own], total[own], size)
            yield Scores(
                blocks.astype(np.float64), roots, terms, fit[own], errors, within, rss[own]
            )


def _group_scores(sums: Array, own_share: Array, total: Array, size: int) -> tuple[Array, ...]:
    """The blocks' arrays in `Scores`, from counts and errors as (pack, 2, group, block, lane)."""
    counts, errors = sums.swapaxes(0, 1)
    weight, error = (values.sum(axis=1, keepdims=True) for values in (counts, errors))
    scale, share, portions = np.where(weight > 0, weight**-0.5, 0), 1 / total, counts * own_share
    roots, terms = weight * scale, np.zeros((len(counts), 3, size, *counts.shape[2:]))
    terms[:, 0, :1], terms[:, 1, :1] = roots, roots * share
    within = np.zeros_like(terms[:, 0])
    if size > 1:
        part = counts / np.where(weight > 0, weight, 1)
        terms[:, 0, 1:], terms[:, 1, 1:] = counts * scale, (portions - weight * share) * scale
        terms[:, 2, 1:] = portions * own_share * (1 - part)
        within[:, 1:] = (errors - part * error) * own_share
    return roots[:, 0], terms, (error * scale)[:, 0], within


def _by_group(values: Array, group: Array, groups: int) -> Array:
    """Add up the slots of each group."""
    totals = np.zeros((groups, *values.shape[1:]))
    for number, slot in zip(group, values, strict=True):
        totals[number] += slot
    return totals
