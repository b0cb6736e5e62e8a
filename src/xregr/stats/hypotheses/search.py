"""P-values that allow for having chosen the best of a row of tests."""

import numpy as np
from scipy import special

from xregr.stats.core.inference import Test
from xregr.stats.core.statistic import Array


@np.errstate(all="ignore")
def steadied(test: Test, pvalues: Array, statistic: Array, dof: Array, worth: Array) -> Array:
    """P-values with a sample `worth` at most its median along the last axis.

    A search also finds the test whose errors came out too small by chance.
    """
    middle = np.maximum(np.isfinite(worth).sum(axis=-1, keepdims=True) - 1, 0) // 2
    ratio = np.take_along_axis(np.sort(worth, axis=-1), middle, axis=-1) / worth
    again = test.pvalue(statistic * np.sqrt(ratio), dof)
    return np.where(ratio < 1, np.maximum(pvalues, again), pvalues)


@np.errstate(all="ignore")
def after_search(test: Test, chosen: Array, pvalues: Array, signs: Array) -> Array:
    """From the chosen p-value, and all of them in order along the last axis, with their signs.

    It is the smaller of two upper bounds. Šidák's suits independent tests. Davies's (1987) counts
    how often the normal scores would cross the chosen one, from how far they wander, and so
    charges less where neighbouring tests are alike.
    """
    two_sided = test.alternative == "two-sided"
    count, tails = np.isfinite(pvalues).sum(axis=-1), 2 if two_sided else 1
    independent = -np.expm1(count * np.log1p(-chosen))
    scores = special.ndtri(np.clip(pvalues / tails, 1e-300, 1 - 1e-16)) * (
        signs if two_sided else 1
    )
    wander = np.abs(np.diff(scores, axis=-1)).sum(axis=-1)
    level = np.minimum(special.ndtri(chosen / tails), 0)
    crossings = tails * wander * np.exp(-(level**2) / 2) / np.sqrt(8 * np.pi)
    return np.fmin(independent, chosen + crossings)
