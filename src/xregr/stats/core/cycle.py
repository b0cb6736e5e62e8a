"""The part of a fit that comes before the regressors: each group's level and harmonics."""

from functools import cached_property

import numpy as np

from xregr.stats.core.gapless import Summary
from xregr.stats.core.lane_layout import from_lanes
from xregr.stats.core.matrices import dot, eliminate
from xregr.stats.core.model import Model
from xregr.stats.core.moments import Removal, entry_table
from xregr.stats.core.statistic import Array

#: What a hole of about two months in every year adds to the variance of the annual mean.
MOST_IMBALANCE = 2


class Cycle:
    """Fits the levels and harmonics to the regressors and to y, which are its variables.

    `raw` holds the products of all the model's variables over all groups, `scale` their sizes,
    and `error` the share of their squares that may be rounding.
    """

    def __init__(
        self, moments: Summary, model: Model, raw: Array, scale: Array, error: Array
    ) -> None:
        self._count = count = len(model.harmonics)
        self._centre = moments.cell_centre
        self._slots, self._groups = moments.slots, model.groups
        means, matrix = self._fit_levels(moments, model, raw)
        #: (group, variable, cell), measured from the moments' centre. And the harmonics' own.
        self.means, self._harmonic_means = means[:, count:], means[:, :count]
        #: (variable, variable, cell): the products of what the cycle leaves.
        self.comoments = matrix[count:, count:]
        #: (variable, cell): how large the terms are that make up what it leaves.
        self.scale = scale[count:]
        #: (harmonic, group, cell): one over the squares that earlier ones leave, or 0 if none.
        self.pivots = np.zeros((count, *self.weights.shape))
        #: (harmonic, variable, group, cell)
        self._coefficients = np.zeros((count, len(self.scale), *self.weights.shape))
        self._on_earlier: list[Array] = []
        if count:
            self._fit_harmonics(self._within(moments, means, matrix), scale, error)
        #: How many parameters the samples fix.
        self.parameters = self.levels + np.count_nonzero(self.pivots, axis=(0, 1))

    def _fit_levels(self, moments: Summary, model: Model, raw: Array) -> tuple[Array, Array]:
        """Each group's means, and the products about them."""
        if model.groups:
            totals = self._every_group(moments.firsts)
            self.weights, met = totals[:, 0].copy(), totals[:, 0] > 0
            self.levels = met.sum(axis=0)
            means = totals[:, 1:] / np.where(met, self.weights, 1)[:, None]
            return means, raw[1:, 1:] - np.einsum("gic,gjc->ijc", totals[:, 1:], means)
        weight, mean = raw[0, 0].copy(), raw[0, 1:] / raw[0, 0]
        self.weights, self.levels = weight[None], np.full(len(weight), int(model.intercept))
        level = mean if model.intercept else -self._centre
        gap = mean - level
        return level[None], raw[1:, 1:] - raw[0, 1:, None] * mean + weight * gap[:, None] * gap

    def _every_group(self, by_slot: Array) -> Array:
        if len(by_slot) == self._groups:
            return by_slot
        filled = np.zeros((self._groups, *by_slot.shape[1:]))
        filled[self._slots] = by_slot
        return filled

    def _within(self, moments: Summary, means: Array, matrix: Array) -> Array:
        """(variable, variable, group, cell): each group's products about its means."""
        if not self._groups:
            return matrix[:, :, None]
        sums = self._every_group(from_lanes(moments.sums[:], moments.cells)).swapaxes(0, 1)
        raw = sums[entry_table(len(matrix) + 1)]
        return raw[1:, 1:] - raw[0, 1:, None] * means.swapaxes(0, 1)

    def _fit_harmonics(self, matrix: Array, scale: Array, error: Array) -> None:
        count = self._count
        self._harmonic_products = matrix[:count, :count].copy()
        for k in range(count):
            self._on_earlier.append(matrix[:k, k].copy())
            reach = scale[k] + dot(np.abs(matrix[:k, k]), scale[:k, None])
            matrix = eliminate(matrix, k, matrix[k, k] > error * reach**2)
            self.pivots[k] = -matrix[k, k]
        self._inverse, self._coefficients = -matrix[:count, :count], matrix[:count, count:].copy()
        self.comoments = matrix[count:, count:].sum(axis=2)
        terms = dot(np.abs(self._coefficients), scale[:count, None, None])
        self.scale = self.scale + terms.max(axis=1)

    @cached_property
    def _imbalance(self) -> Array:
        """(harmonic, group, cell): the harmonics' means over the samples, not 0 as over a year.

        A cell that sees only part of the year cannot tell the annual mean, so it keeps its own.
        """
        means = (self._centre[: self._count] + self._harmonic_means).swapaxes(0, 1)
        spread = dot(means, dot(means[:, None], self._inverse))
        return np.where(spread * self.weights < MOST_IMBALANCE, means, 0)

    @cached_property
    def level_weights(self) -> Array:
        """(harmonic, group, cell): how a group's level falls with a sample's harmonics."""
        return dot(self._imbalance[:, None], self._inverse) if self._count else self.pivots

    @cached_property
    def middle(self) -> Array:
        """(variable, cell), from the centre, with every part of the cycle counted equally."""
        total = self.means.sum(axis=0)
        if self._count:
            total = total - np.einsum("hgc,hvgc->vc", self._imbalance, self._coefficients)
        return total / np.maximum(self.levels, 1)

    @property
    def level_variance(self) -> Array:
        """That of the `middle`, under independent errors of unit variance."""
        shares = np.where(self.weights > 0, 1 / self.weights, 0)
        if self._count:
            shares += dot(self._imbalance, self.level_weights)
        return shares.sum(axis=0) / self.levels**2

    def harmonic_deviations(self, harmonics: Array, groups: Array) -> Array:
        """(harmonic, sample, cell) values, less their groups' means."""
        means = self._centre[: self._count] + self._harmonic_means
        return harmonics - means[groups].swapaxes(0, 1)

    def swing(self, contrast: Array, phases: Array) -> tuple[Array, Array, Array]:
        """The least, the greatest and the variance of a (variable, cell) combination's cycle.

        It is taken about the `middle`, and at some (phase, harmonic) values of the harmonics.
        """
        met = self.weights > 0
        levels = np.einsum("gvc,vc->gc", self.means, contrast) - dot(self.middle, contrast)
        if not self._count:
            levels *= met
            variance = dot(levels**2, self.weights) / self.weights.sum(axis=0)
            return levels.min(axis=0), levels.max(axis=0), variance
        waves = np.einsum("hvgc,vc->hgc", self._coefficients, contrast)
        means = (self._centre[: self._count] + self._harmonic_means).swapaxes(0, 1)
        values = (np.tensordot(phases, waves, 1) + levels - dot(means, waves)) * met
        squares = dot(levels**2, self.weights) + np.einsum(
            "hgc,hkgc,kgc->c", waves, self._harmonic_products, waves
        )
        variance = squares / self.weights.sum(axis=0)
        # The harmonics are unbounded in any season that the cell never sees.
        reach = 3 * np.sqrt(variance)
        low, high = values.min(axis=(0, 1)), values.max(axis=(0, 1))
        return np.maximum(low, -reach), np.minimum(high, reach), variance

    def removal(self, variables: list[int], on_earlier: Array) -> Removal:
        """Takes the cycle out of some variables, and the first few by these coefficients."""
        count, after = self._count, len(on_earlier)
        means, waves = self.means, self._coefficients
        offsets = means[:, variables] - np.einsum("gic,ijc->gjc", means[:, :after], on_earlier)
        coefficients = on_earlier[None]
        if count:
            waves = waves[:, variables] - np.einsum("higc,ijc->hjgc", waves[:, :after], on_earlier)
            offsets -= np.einsum("ghc,hjgc->gjc", self._harmonic_means, waves)
            shared = np.broadcast_to(on_earlier, (len(means), *on_earlier.shape))
            coefficients = np.concatenate([np.moveaxis(waves, 2, 0), shared], axis=1)
        rows = [*range(count + after), *(count + variable for variable in variables)]
        return Removal(self._centre[rows], self._where_met(offsets), coefficients)

    def harmonic_removal(self, k: int) -> Removal:
        """Takes the level and the earlier harmonics out of one."""
        means, on_earlier = self._harmonic_means, self._on_earlier[k].swapaxes(0, 1)
        offsets = means[:, k] - (means[:, :k] * on_earlier).sum(axis=1)
        return Removal(
            self._centre[: k + 1], self._where_met(offsets[:, None]), on_earlier[:, :, None]
        )

    def _where_met(self, offsets: Array) -> Array:
        return np.where(self.weights[:, None] > 0, offsets, np.nan)
