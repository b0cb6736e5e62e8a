"""Return levels and periods of fitted extreme value distributions, element by element.

A distribution is its location, log scale and shape, along the first axis. Both directions go by the
Gumbel variate ``v = -log(-log(1 - 1 / period))``.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from xregr.stats.core.inference import Test
from xregr.stats.core.matrices import dot
from xregr.stats.core.statistic import Array

#: The variates of periods of 1 to rounding error, and of 1e15, past which a bound is infinite.
_VARIATES = (-4.0, 34.5)
#: Set by simulation, for the coverage of records of 50 years.
_SKEW = 7


@np.errstate(all="ignore")
def estimate(function: Callable[..., Array], *fit_and_asked: Array) -> Array:
    """One of the `FUNCTIONS`, from the arguments of `bound` that follow its `side`."""
    parameters, covariance, away, _, asked = fit_and_asked
    return function(_at_predictors(parameters, covariance, away, asked)[0], asked)


@np.errstate(all="ignore")
def bound(
    function: Callable[..., Array], test: Test, side: int, parameters: Array, covariance: Array,
    away: Array, dof: Array, asked: Array,
) -> Array:  # fmt: skip
    """One end of the interval."""
    there = _at_predictors(parameters, covariance, away, asked)
    return function(*there, side * test.critical(dof), asked)


def _at_predictors(
    parameters: Array, covariance: Array, away: Array, asked: Array
) -> tuple[Array, Array]:
    """The distribution and its covariance, this far from the predictors' means.

    The arguments have their own axes last, in the order that `Gev` gives.
    """
    terms, size = away.shape[-1], parameters.shape[-1]
    rows = np.zeros((*np.broadcast_shapes(away.shape[:-1], np.shape(asked)), 3, size))
    rows[..., :3] = np.eye(3)
    for kind in range((size - 3) // terms):
        rows[..., kind, 3 + kind * terms : 3 + (kind + 1) * terms] = away
    joint = rows @ covariance @ rows.swapaxes(-1, -2)
    return np.einsum("...ij,...j->i...", rows, parameters), np.moveaxis(joint, (-2, -1), (0, 1))


def level(distribution: Array, period: Array) -> Array:
    return _level(distribution, _variate(period))


def period(distribution: Array, value: Array) -> Array:
    """Infinite above an upper end, and 1 below a lower one."""
    location, log_scale, shape = distribution
    z = (value - location) / np.exp(log_scale)
    return _period(np.where(shape == 0, z, np.log1p(np.maximum(shape * z, -1)) / shape))


def level_bound(distribution: Array, covariance: Array, reach: Array, period: Array) -> Array:
    """The highest level within `reach` standard errors, or with a negative one the lowest."""
    return _furthest(distribution, covariance, reach, _variate(period))


def period_bound(distribution: Array, covariance: Array, reach: Array, value: Array) -> Array:
    """As `level_bound`: the period at which the opposite bound of the level is this value."""
    low, high = (end + 0 * (distribution[0] + covariance[0, 0] + reach) for end in _VARIATES)
    for _ in range(30):
        middle = (low + high) / 2
        short = _furthest(distribution, covariance, -reach, middle) < value
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    found = np.where(high == _VARIATES[1], np.inf, _period((low + high) / 2))
    return np.where(np.isnan(value), np.nan, found)


def _variate(period: Array) -> Array:
    return -np.log(-np.log1p(-1 / period))


def _period(variate: Array) -> Array:
    return -1 / np.expm1(-np.exp(-variate))


def _level(distribution: Array, variate: Array) -> Array:
    location, log_scale, shape = distribution
    return location + np.exp(log_scale) * variate * special.exprel(shape * variate)


def _furthest(distribution: Array, covariance: Array, reach: Array, variate: Array) -> Array:
    """Over the ellipsoid of distributions. Unlike a tangent, it follows the level's skew."""
    # Under a short tail the likelihood falls far more slowly towards higher levels than lower.
    skew = _SKEW * np.maximum(-distribution[2], 0) * np.sqrt(covariance[2, 2])
    reach = reach * (1 + skew * (reach > 0) * np.clip(variate / 4, 0, 1))
    point, ends, direction = distribution, [], np.zeros(())
    for _ in range(8):
        u, rise = point[2] * variate, np.exp(point[1]) * variate
        growth = special.exprel(u)
        bend = np.where(abs(u) < 1e-5, 0.5, (np.exp(u) - growth) / u)
        gradient = np.array(np.broadcast_arrays(1.0, rise * growth, rise * variate * bend))
        gradient /= np.sqrt(dot(gradient, np.einsum("ij...,j...->i...", covariance, gradient)))
        # The level is convex, so the way down needs damping.
        direction = gradient + direction * np.where(reach < 0, 1.0, 0.0)
        move = np.einsum("ij...,j...->i...", covariance, direction)
        size = np.sqrt(dot(direction, move))
        point, direction = distribution + reach * move / size, direction / size
        ends.append(_level(point, variate) * np.sign(reach))
    return np.max(ends, axis=0) * np.sign(reach)


#: Each quantity's estimate, and an end of its interval.
FUNCTIONS = {"return_level": (level, level_bound), "return_period": (period, period_bound)}
