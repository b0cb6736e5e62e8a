"""Intervals about a fitted line, element by element."""

import numpy as np
from scipy import special

from xregr.stats.core.estimate import combined_dof
from xregr.stats.core.inference import Test
from xregr.stats.core.statistic import Array


@np.errstate(all="ignore")
def half_width(test: Test, *arrays: Array) -> Array:
    """From the variances of the level, of the slopes' part and of a sample about the line, the
    first two's degrees of freedom, and the effective number of samples."""
    *variances, level_dof, slope_dof, n_eff = np.broadcast_arrays(*arrays)
    # Where the parameters' errors were not estimated alike, the scatter is better known than they.
    scatter_dof = np.where(level_dof == slope_dof, slope_dof, np.fmax(slope_dof, n_eff / 2))
    dof = combined_dof(np.maximum(variances, 0), np.array([level_dof, slope_dof, scatter_dof]))
    return test.critical(dof) * np.sqrt(np.maximum(sum(variances), 0))


@np.errstate(all="ignore")
def cycle_allowance(
    test: Test, side: int, low: Array, high: Array, std: Array, noise: Array
) -> Array:
    """How far a cycle moves one end of the interval for a sample from any time of year.

    The cycle is taken as twelve values from a beta distribution with its range and variance,
    which is exact for a sine. Each has normal `noise`.
    """
    near, far = (high, -low) if side > 0 else (-low, high)
    size, share = np.maximum(near * far / std**2 - 1, 1e-3), far / (near + far)
    levels = np.linspace(0, 1, 12).reshape(-1, *(1,) * size.ndim)
    values = special.betaincinv(share * size, (1 - share) * size, levels) * (near + far) - far
    plain = special.ndtri(test.probability) * noise
    below, above = plain - far, plain + near
    for _ in range(20):
        middle = (below + above) / 2
        short = special.ndtr((middle - values) / noise).mean(axis=0) < test.probability
        below, above = np.where(short, middle, below), np.where(short, above, middle)
    return side * np.where((near > 0) & (far > 0), np.maximum(above - plain, 0), 0)


@np.errstate(all="ignore")
def root_bound(
    test: Test,
    side: int,
    level: Array,
    slope: Array,
    level_variance: Array,
    covariance: Array,
    slope_variance: Array,
    dof: Array,
) -> Array:
    """One end of Fieller's interval for where a line is 0, measured from where it is `level`.

    The interval has no ends if the slope may be 0.
    """
    t2 = test.critical(dof) ** 2
    a, b = slope**2 - t2 * slope_variance, level * slope - t2 * covariance
    # b**2 - a * (level**2 - t2 * level_variance), without the terms that cancel.
    spread = slope**2 * level_variance - 2 * level * slope * covariance + level**2 * slope_variance
    discriminant = t2 * (spread - t2 * (level_variance * slope_variance - covariance**2))
    return np.where(a <= 0, side * np.inf, (side * np.sqrt(np.maximum(discriminant, 0)) - b) / a)
