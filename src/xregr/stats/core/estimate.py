"""A fit with its uncertainty."""

from dataclasses import dataclass

import numpy as np

from xregr.stats.core.least_squares import Solution
from xregr.stats.core.matrices import diagonal, matmul
from xregr.stats.core.statistic import Array


@dataclass(frozen=True)
class Estimate:
    solution: Solution
    #: (parameter, parameter, cell): of the level and the slopes.
    covariance: Array
    #: (parameter, cell): the degrees of freedom of each parameter's variance.
    dof: Array
    #: Whether no combination of the parameters may have less than its classical variance.
    cautious: bool = False

    @classmethod
    def scaled(cls, solution: Solution, variance: Array, dof: Array) -> Estimate:
        """Errors that are independent with this variance, or worth as much."""
        inverse = solution.inverse
        return cls(solution, inverse * variance, np.broadcast_to(dof, inverse.shape[1:]))

    def variance_of(self, contrasts: Array) -> tuple[Array, Array]:
        """The variance and degrees of freedom of each (row, parameter, cell) combination."""
        shares = (contrasts**2 * diagonal(self.covariance)).swapaxes(0, 1)
        least = self._classical(contrasts) if self.cautious else 0
        variance = np.maximum(_quadratic(contrasts, self.covariance), least)
        return variance, combined_dof(shares, self.dof)

    def _classical(self, contrasts: Array) -> Array:
        return _quadratic(contrasts, self.solution.inverse * self.solution.variance)

    def n_eff(self, contrasts: Array, variance: Array) -> Array:
        """How many independent samples would give each combination this variance."""
        solution, classical = self.solution, self._classical(contrasts)
        worth = np.where(variance == classical, 1, classical / variance)
        return solution.n + solution.dof * (worth - 1)


def _quadratic(rows: Array, matrix: Array) -> Array:
    return (matmul(rows, matrix) * rows).sum(axis=1)


def combined_dof(shares: Array, dof: Array) -> Array:
    """Degrees of freedom of a sum of variances (first axis) estimated from the same residuals."""
    total = shares.sum(axis=0)
    spread = sum(share / own for share, own in zip(shares, dof, strict=True))
    alike = (dof == dof[-1]).all(axis=0)
    return np.where((total > 0) & ~alike, total / spread, dof[-1])


def raised(variance: Array, dof: Array, other: Array, other_dof: Array) -> tuple[Array, Array]:
    """The larger of two variances. An excess with few degrees of freedom lowers the sum's."""
    share = np.fmin(variance / other, 1)
    noise = share**2 / dof + (1 - share) ** 2 / other_dof
    return np.maximum(variance, np.fmax(other, 0)), np.fmin(dof, 1 / noise) + 0 * dof
