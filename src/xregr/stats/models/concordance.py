"""Kendall's S, the concordant less the discordant pairs, and its test."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.inference import Test
from xregr.stats.core.statistic import Array
from xregr.stats.models.ranks import Ranker, Ranks, sort_order

#: Up to this many untied samples, scipy takes p-values from the exact distribution.
_MOST_EXACT = 33


class Concordance:
    """Counts of the pairs within groups, for each cell."""

    def __init__(self, ranker: Ranker, x: Ranks, y: Ranks) -> None:
        from xregr.stats.kernels.pairs import count_pairs

        self._order = sort_order(x.values * (2 * x.values.shape[1]) + y.values)
        self._order += np.arange(0, x.values.size, x.values.shape[1])[:, None]
        counts = np.zeros((2, len(ranker.n)), np.int64)
        count_pairs(self.lined_up(x.values), self.lined_up(y.values), ranker.bounds, counts)
        self.falling, tied_in_both = counts

        n = ranker.counts.astype(np.float64)
        pairs, triples = n * (n - 1) / 2, n * (n - 1) * (n - 2) / 6
        x_pairs, y_pairs = pairs - x.tied_pairs, pairs - y.tied_pairs
        x_triples, y_triples = triples - x.tied_triples, triples - y.tied_triples
        #: The pairs that differ in x, and so have a slope.
        self.pairs = x_pairs.sum(axis=1).astype(np.int64)
        self.flat = y.tied_pairs.sum(axis=1).astype(np.int64) - tied_in_both
        self.score = self.pairs - self.flat - 2 * self.falling
        #: What divides the score to give tau-b.
        self.scale = np.sqrt(x_pairs.sum(axis=1) * y_pairs.sum(axis=1))
        #: Of the score, if the samples are independent and x and y unrelated.
        self.variance = (
            x_pairs * y_pairs / np.maximum(pairs, 1)
            + 2 / 3 * x_triples * y_triples / np.maximum(triples, 1)
        ).sum(axis=1)
        #: Sen's and scipy's version for intervals. It is smaller if both variables have ties.
        self.sen_variance = (x_pairs - y.tied_pairs + 2 / 3 * (x_triples - y.tied_triples)).sum(
            axis=1
        )
        self.untied = (x.tied_pairs + y.tied_pairs).sum(axis=1) == 0

    def lined_up(self, rows: Array) -> Array:
        """Each cell's valid samples first, in order of group, x and y."""
        return np.broadcast_to(rows, self._order.shape).ravel().take(self._order)


@dataclass(frozen=True)
class NormalScore:
    """The classical test of S."""

    variance: Array
    #: Taken off the size of S, to allow for its moving in steps.
    continuity: int

    def statistic(self, score: Array) -> Array:
        return (score - self.continuity * np.sign(score)) / np.sqrt(self.variance)

    def pvalue(self, score: Array, test: Test) -> Array:
        return test.pvalue(self.statistic(score), np.array(np.inf))

    def critical(self, test: Test) -> Array:
        """The score at which the p-value is 1 - level."""
        return special.ndtri(test.probability) * np.sqrt(self.variance) + self.continuity


@dataclass(frozen=True)
class StudentScore:
    """The test of S with the errors of a regression on ranks.

    The standardised S, over the root of its `freedom`, is much like a correlation r, but can pass
    1. So t is built on ``r exp(r^2 / 2)``, which starts as Student's ``r / sqrt(1 - r^2)`` does.
    """

    normal: NormalScore
    #: The samples, less the means fitted.
    freedom: Array
    #: How many times the variance exceeds that of independent samples.
    inflation: Array
    dof: Array

    @classmethod
    def of(cls, variance: Array, freedom: Array, estimate: Estimate) -> StudentScore:
        solution = estimate.solution
        inflation = estimate.covariance[-1, -1] / (solution.inverse[-1, -1] * solution.variance)
        # A perfect fit leaves no residuals in which to see dependence.
        perfect = (solution.rss == 0) & ~np.isnan(estimate.covariance[-1, -1])
        dof = np.minimum(np.where(perfect, np.inf, estimate.dof[-1]), freedom - 1)
        return cls(NormalScore(variance, 0), freedom, np.where(perfect, 1, inflation), dof)

    @property
    def _gain(self) -> Array:
        return np.sqrt((self.freedom - 1) / self.inflation)

    @property
    def n_eff_change(self) -> Array:
        return (self.freedom - 1) * (1 / self.inflation - 1)

    def statistic(self, score: Array) -> Array:
        r = self.normal.statistic(score) / np.sqrt(self.freedom)
        return self._gain * r * np.exp(r**2 / 2)

    def pvalue(self, score: Array, test: Test) -> Array:
        return test.pvalue(self.statistic(score), self.dof)

    def critical(self, test: Test) -> Array:
        t = test.critical(self.dof) / self._gain
        r = np.sign(t) * np.sqrt(special.lambertw(t**2).real)
        return r * np.sqrt(self.freedom * self.normal.variance)


def exact_pvalue(n: Array, falling: Array, test: Test) -> Array:
    """For untied samples, where scipy's is exact: few of them, or at most one pair astray."""
    rising = n * (n - 1) // 2 - falling
    known = (n > 1) & ((n <= _MOST_EXACT) | (np.minimum(falling, rising) <= 1))
    tails = np.full((2, len(n)), np.nan)
    for size in np.unique(n[known]):
        cells, chances = known & (n == size), _chance_of_at_most(int(size))
        tails[:, cells] = chances.take([falling[cells], rising[cells]], mode="clip")
    if test.alternative == "two-sided":
        return np.minimum(2 * tails.min(axis=0), 1)
    return tails[int(test.alternative == "less")]


@cache
def _chance_of_at_most(n: int) -> Array:
    """The distribution function of a random permutation's inversions; for large n, its ends."""
    if n > _MOST_EXACT:
        return np.array([math.exp(-math.lgamma(n + 1)), math.exp(-math.lgamma(n)), 1])
    chances = np.ones(1)
    for size in range(2, n + 1):
        chances = np.convolve(chances, np.full(size, 1 / size))
    return np.minimum(chances.cumsum(), 1)
