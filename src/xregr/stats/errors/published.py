"""Published errors that need a sweep over the residuals: AR(1), HC3 and Newey-West."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.model import Model
from xregr.stats.core.residuals import ALONE, Residuals
from xregr.stats.core.statistic import Array, Sweep, Tile, add_up
from xregr.stats.errors.method import Errors


def lag_one_sums(samples: Residuals, series: Array) -> tuple[Array, Array, Array]:
    """For (..., sample, cell): the sums of squares and of neighbours' products, and the pairs."""
    later, earlier = samples.neighbours()
    products = (series[..., later, :] * series[..., earlier, :]).sum(axis=-2)
    pairs = (samples.counted[later] & samples.counted[earlier]).sum(axis=0)
    return samples.total(series**2), products, pairs


def lag_one_correlation(sums: tuple[Array, ...], n: Array) -> Array:
    """The usual estimate, scaled up for the pairs that gaps have broken."""
    squares, products, pairs = sums
    return np.clip(products / squares * (n - 1) / pairs, -1, 1)


@dataclass(frozen=True)
class Ar1(Errors):
    reads = ("step",)
    description = "ar1 (effective sample size)"
    classical = False
    pair: bool = False

    def for_correlation(self) -> Ar1:
        return replace(self, pair=True)

    def sweeps(self, model: Model) -> list[Sweep]:
        return [solving_sweep(model), Sweep(self._memory, add_up, _with_fewer_samples, halo=1)]

    def _memory(self, tile: Tile, solution: Solution) -> tuple[Array, ...]:
        """Santer et al. (2008) judge a slope by the autocorrelation of its residuals, and
        Bretherton et al. (1999) a correlation by the product of the two series' own."""
        samples, x = Residuals(tile, solution), len(solution.slopes) - 1
        if not self.pair:
            return lag_one_sums(samples, samples.residuals[None])
        return lag_one_sums(samples, np.array([samples.remainder(v, after=x) for v in (x, x + 1)]))


def _with_fewer_samples(sums: tuple[Array, ...], solution: Solution) -> Estimate:
    memory = np.maximum(lag_one_correlation(sums, solution.n).prod(axis=0), 0)
    lost = np.where(solution.rss > 0, solution.n * 2 * memory / (1 + memory), 0)
    dof = np.where(solution.dof > lost, solution.dof - lost, np.nan)
    return Estimate.scaled(solution, solution.rss / dof, dof)


@dataclass(frozen=True)
class Hc3(Errors):
    description = "hc3 (unequal variances)"
    classical = False

    def sweeps(self, model: Model) -> list[Sweep]:
        return [solving_sweep(model), Sweep(self._products, add_up, _sandwich)]

    def _products(self, tile: Tile, solution: Solution) -> tuple[Array]:
        samples = Residuals(tile, solution)
        # A sample that alone fixes a parameter has no residual to inflate.
        left_out = np.where(samples.leverage < ALONE, samples.residuals / (1 - samples.leverage), 0)
        scores = samples.influence * left_out
        return (_outer(scores, scores),)


@dataclass(frozen=True)
class Hac(Errors):
    reads = ("step",)
    description = "hac (Newey-West)"
    classical = False
    maxlags: int = 0

    @property
    def attrs(self) -> dict[str, Any]:
        return super().attrs | {"maxlags": self.maxlags}

    def sweeps(self, model: Model) -> list[Sweep]:
        return [solving_sweep(model), Sweep(self._products, add_up, _sandwich, halo=self.maxlags)]

    def _products(self, tile: Tile, solution: Solution) -> tuple[Array]:
        from xregr.stats.kernels.bartlett import weigh_the_past

        samples, steps = Residuals(tile, solution), tile.column("step")
        order = np.argsort(steps, kind="stable")
        rising = steps[order].astype(np.int64)
        scores = (samples.influence * samples.residuals).take(order, axis=1)
        past = scores / 2
        for own, behind in zip(scores, past, strict=True):
            weigh_the_past(own, rising, self.maxlags, behind)
        # A halo's rows are the past of the tile's own.
        past[:, (order < tile.own.start) | (order >= tile.own.stop)] = 0
        half = _outer(scores, past)
        return (half + half.swapaxes(0, 1),)


def _outer(a: Array, b: Array) -> Array:
    return np.einsum("isc,jsc->ijc", a, b)


def _sandwich(sums: tuple[Array, ...], solution: Solution) -> Estimate:
    covariance = np.where(solution.dof > 0, np.where(solution.rss > 0, sums[0], 0), np.nan)
    return Estimate(solution, covariance, np.broadcast_to(solution.dof, covariance.shape[1:]))
