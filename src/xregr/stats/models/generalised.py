"""Logistic and Poisson regression, by iteratively reweighted least squares."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.matrices import diagonal, dot
from xregr.stats.core.model import Model, groups_of
from xregr.stats.core.statistic import Array, Reduction, Tile, swept
from xregr.stats.errors.method import Errors
from xregr.stats.models import linearised
from xregr.stats.models.regression import Regression

#: The outputs about the level. A cycle's mean log-odds are not the log-odds of any frequency.
_NOT_WITH_CYCLE = ("intercept", "y_mean", "x_mean", "mean_slope_cov", "basis_")
_MOST_STEPS = 200
#: The squared length of a step, in standard errors, that ends the search.
_SETTLED = 1e-8
#: Where predictors separate yes from no, every step moves some of the line by 1 or more through
#: the slopes. Elsewhere the last step's sum of squared moves is far below this.
_RUNAWAY = 0.01


@dataclass(frozen=True)
class Link:
    """The function of y's mean that is linear in the predictors."""

    name: str
    #: The mean lies between 0 and this.
    ceiling: float
    #: Which values y cannot have, and what to say of one.
    impossible: Callable[[Array], Array]
    refusal: str


def _not_an_event(y: Array) -> Array:
    return (y != 0) & (y != 1)


def _negative(y: Array) -> Array:
    return y < 0


LOGIT = Link(
    "logit",
    1,
    _not_an_event,
    "logistic needs y to be 0 or 1, or False or True, but it holds {}. "
    "Ask a question of it and keep its gaps, as in (y < 0).where(y.notnull()).",
)
LOG = Link(
    "log",
    np.inf,
    _negative,
    "poisson needs counts or amounts of 0 or more, but y holds {}. Mask such values with "
    "y.where(y >= 0), or use y.clip(min=0) if they are rounding error.",
)


@dataclass(frozen=True)
class Overdispersed(Errors):
    description = "auto (overdispersed, independent samples)"
    classical = False


def generalised(regression: Regression, link: Link) -> Reduction:
    """The regression with its line as the link of y's mean."""
    unfit = linearised.OF_VARIANCE + (_NOT_WITH_CYCLE if regression.model.has_cycle else ())
    outputs = linearised.without(regression.reduction().outputs, unfit)
    return linearised.iterated(regression.model, partial(_fit, regression, link), outputs, 2**20)


def _fit(
    regression: Regression, link: Link, tile: Tile, linear: Solution, cells: Array
) -> tuple[dict[str, Array], Array]:
    model = regression.model
    y = np.broadcast_to(tile.floats("y"), tile.shape).copy()
    if (wrong := link.impossible(y) & np.isfinite(y)).any():
        raise ValueError(link.refusal.format(y[wrong][0]))
    weighted = "weights" in tile.arrays
    prior = linearised.sample_weights(model, tile) if weighted else np.ones((1, tile.shape[1]))
    np.copyto(y, np.nan, where=~linearised.counted(tile, model.regressors))
    # A month without events has an infinite level, and says nothing of the slopes.
    groups = groups_of(tile)
    for group in np.unique(groups):
        own = y[groups == group] if model.groups else y
        at_an_end = (np.fmax.reduce(own) == 0) | (np.fmin.reduce(own) == link.ceiling)
        y[np.ix_(groups == group, at_an_end)] = np.nan

    if link == LOGIT:
        # From even odds, the first step is a plain fit.
        start, unit, known = 4 * y - 2, np.ones(1), np.ones(1, bool)
    else:
        # In units of its mean, the search is the same for amounts of any size.
        unit, known = (linear.centre + linear.mean)[-1, cells], ~(np.floor(y) < y).any(axis=0)
        y /= unit
        start = y - 1
    first = tile.replacing({"y": start})
    spreads = (diagonal(linear.comoments)[:-1] * linear.n / linear.weight)[:, cells]
    search = _Search(model, link, y, prior, spreads)
    response, weights, found = search.run(first, np.zeros(tile.shape), _MOST_STEPS)
    response += np.log(unit)
    final = tile.replacing({"y": response, "weights": weights})
    estimate = _estimate(model, regression.errors, final, 1 / unit, known)
    if link != LOGIT and regression.errors.cautious:
        estimate = _wary_of_outliers(estimate, final)
    return regression.report(estimate), found


def _wary_of_outliers(estimate: Estimate, tile: Tile) -> Estimate:
    """A slope that rests on a few samples can absorb one huge count, and so hide the dispersion."""
    fit, dof = estimate.solution, estimate.dof.copy()
    held = ~np.isnan(tile.arrays["y"]) & (tile.arrays["weights"] > 0)
    for k in range(len(fit.slopes)):
        away = np.where(held, fit.remainder(tile, k, after=0), 0)
        # The fit's own mean leans towards the huge count.
        away = (away - away.sum(axis=0) / fit.n).T[:, None]
        # As many equal samples as would share the leverage: a third of n for a Gaussian term.
        sharing = linearised.informing(away, held)[0] / 3
        dof[k + 1] = np.minimum(dof[k + 1], np.fmax(sharing, 2))
    return replace(estimate, dof=dof)


def _estimate(model: Model, errors: Errors, tile: Tile, variance: Array, known: Array) -> Estimate:
    """The classical errors take the model's `variance`, where a regression estimates it.

    The others never go under it where it is `known`: that of an amount would hang on its units.
    """
    estimate = swept(errors.sweeps(model), tile)
    seen = estimate.solution.variance
    if errors.classical:
        estimate = Estimate.scaled(estimate.solution, variance, np.array(np.inf))
        return linearised.against_variance(estimate, variance)
    variance = np.where(known, variance, seen)
    least = estimate.solution.inverse * variance + 0 * estimate.dof[-1]
    covariance = np.where(seen > 0, estimate.covariance * np.fmax(variance / seen, 1), least)
    return linearised.against_variance(replace(estimate, covariance=covariance), variance)


@dataclass(frozen=True)
class _Search:
    """Newton's method. Only the slopes need settle: the cycle may sink without end in a season
    that has no events, and do no harm."""

    model: Model
    link: Link
    y: Array
    #: The samples' own weights, with one row if they are all alike.
    prior: Array
    #: The predictors' sums of squares.
    spreads: Array

    def run(self, tile: Tile, line: Array, steps: int) -> tuple[Array, Array, Array]:
        """The last working response and weights, and where the slopes settled."""
        from xregr.stats.kernels.newton import linearise

        against, response, weights = np.empty((3, *tile.shape))
        without_y = tile.replacing({"y": np.zeros((1, 1))})
        slopes = np.full(self.spreads.shape, np.nan)
        going, found = np.ones(tile.shape[1], bool), np.zeros(tile.shape[1], bool)
        for left in reversed(range(steps)):
            solution, moves = swept([solving_sweep(self.model)], tile), np.zeros(tile.shape[1])
            solution.residuals(without_y, against)
            linearise(
                self.link == LOGIT, self.y, self.prior, against, line, response, weights, moves
            )
            tile = tile.replacing({"y": response, "weights": weights})
            before, slopes = slopes, solution.slopes[-len(self.spreads) :]
            drift = dot((slopes - before) ** 2, self.spreads)
            ended = going & (moves < _SETTLED) & ~np.isnan(drift)
            found |= ended & solution.valid & (drift < _RUNAWAY)
            going &= solution.valid & ~ended
            if not (left and len(rest := np.flatnonzero(going))):
                break
            if 3 * len(rest) < len(going):
                *own, line = (
                    a.take(rest, axis=1) for a in (self.y, self.prior, self.spreads, line)
                )
                fewer = _Search(self.model, self.link, *own)
                response[:, rest], weights[:, rest], found[rest] = fewer.run(
                    tile.of_cells(rest), line, left
                )
                break
        return response, weights, found
