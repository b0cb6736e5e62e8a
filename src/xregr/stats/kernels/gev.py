"""The generalised extreme value likelihood, climbed by Newton's method one cell at a time.

Each parameter has a kind (0 for the location, 1 the log scale, 2 the shape) and a column of x.
"""

import math

import numpy as np

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import inlined, kernel

_MOST_STEPS = 100
#: The squared length of a step, in standard errors, that ends the search.
_SETTLED = 1e-12
#: At this shape and below, the likelihood grows without bound as the upper end meets a sample.
_LEAST_SHAPE = -1.0
#: The most that a step may change the shape, so that it does not leap over the maximum.
_STRIDE = 0.15


@kernel
def _likelihood(y: Array, w: Array, values: Array, first: Array, second: Array) -> float:
    """The log likelihood at (kind, sample) `values`, and each sample's derivatives by them."""
    total, shape, log_scale, gain = 0.0, values[2, 0], np.nan, np.nan
    for i in range(len(y)):
        if values[1, i] != log_scale:
            log_scale, gain = values[1, i], math.exp(-values[1, i])
        z = (y[i] - values[0, i]) * gain
        u = shape * z
        if not (u > -1 and shape > _LEAST_SHAPE):
            return -np.inf
        r = 1 / (1 + u)
        # The Gumbel variate, and its two derivatives by the shape.
        if abs(u) < 1e-3:
            v = z * (1 - u * (1 / 2 - u * (1 / 3 - u * (1 / 4 - u / 5))))
            dv = z * z * (-1 / 2 + u * (2 / 3 - u * (3 / 4 - u * 4 / 5)))
            ddv = z * z * z * (2 / 3 - u * (3 / 2 - u * 12 / 5))
        else:
            v = math.log(1 + u) / shape
            dv = (z * r - v) / shape
            ddv = -((z * r) ** 2 + 2 * dv) / shape
        tail = math.exp(-v)
        total -= w[i] * (log_scale + (1 + shape) * v + tail)
        pull, by_location, by_scale = tail - 1 - shape, -gain * r, -z * r
        first[0, i], first[1, i] = pull * by_location, pull * by_scale - 1
        first[2, i] = pull * dv - v
        second[0, 0, i] = (tail + pull * shape) * by_location**2
        second[1, 1, i] = tail * by_scale**2 - pull * z * r * r
        second[2, 2, i] = tail * dv * dv - pull * ddv + 2 * dv
        second[1, 0, i] = tail * by_location * by_scale - pull * gain * r * r
        second[2, 0, i] = by_location * (tail * dv + pull * z * r + 1)
        second[2, 1, i] = by_scale * (tail * dv + pull * z * r + 1)
    return total


@inlined
def _invert(matrix: Array, damping: float, inverse: Array) -> bool:
    """With `damping` added to the diagonal. False unless that makes it positive definite."""
    size = len(matrix)
    for j in range(size):
        for k in range(size):
            inverse[j, k] = matrix[j, k] + damping * (j == k)
    for k in range(size):
        pivot, inverse[k, k] = inverse[k, k], 1.0
        if not pivot > 1e-10 * abs(matrix[k, k]):
            return False
        for m in range(size):
            inverse[k, m] /= pivot
        for j in range(size):
            if j != k:
                share, inverse[j, k] = inverse[j, k], 0.0
                for m in range(size):
                    inverse[j, m] -= share * inverse[k, m]
    return True


@kernel
def _climb(
    y: Array, w: Array, x: Array, kinds: Array, parameters: Array, covariance: Array, first: Array
) -> bool:
    """`x` has a row for each parameter."""
    n, size = len(y), len(kinds)
    values, second = np.empty((3, n)), np.empty((3, 3, n))
    gradient, step, information = np.empty(size), np.zeros(size), np.empty((size, size))
    best, length, settled = -np.inf, 1.0, False
    for _ in range(_MOST_STEPS):
        for _ in range(30):
            values[:] = 0.0
            for j in range(size):
                trial, kind = parameters[j] + length * step[j], kinds[j]
                for i in range(n):
                    values[kind, i] += trial * x[j, i]
            height = _likelihood(y, w, values, first, second)
            if height > best - 1e-11 * n:
                break
            length /= 2
        else:
            return False
        best = height
        for j in range(size):
            parameters[j] += length * step[j]
            total = 0.0
            for i in range(n):
                total += w[i] * x[j, i] * first[kinds[j], i]
            gradient[j] = total
            for k in range(j + 1):
                total, high, low = 0.0, max(kinds[j], kinds[k]), min(kinds[j], kinds[k])
                for i in range(n):
                    total += w[i] * x[j, i] * x[k, i] * second[high, low, i]
                information[j, k] = information[k, j] = total
        damping = 0.0
        while not _invert(information, damping, covariance):
            damping = max(4 * damping, 0.05 * n)
            if damping > 1e30:
                return False
        if settled:
            return damping == 0
        rise = 0.0
        for j in range(size):
            step[j] = 0.0
            for k in range(size):
                step[j] += covariance[j, k] * gradient[k]
            rise += step[j] * gradient[j]
        settled, length = rise < _SETTLED, min(_STRIDE / abs(step[2]), 1.0)
    return False


@kernel
def fit_gev(
    y: Array, weights: Array, x: Array, kinds: Array, columns: Array, parameters: Array,
    covariance: Array, scores: Array,
) -> None:  # fmt: skip
    """Improve the (cell, parameter) `parameters`, or make them NaN if the search fails.

    y is (cell, sample), x (cell, column, sample) and `scores` (cell, kind, sample).
    """
    for cell in range(len(y)):
        rows = np.flatnonzero(weights[cell] > 0)
        n = len(rows)
        own, first = np.empty((len(kinds), n)), np.empty((3, n))
        for j in range(len(kinds)):
            for i in range(n):
                own[j, i] = x[cell, columns[j], rows[i]]
        values, w = y[cell][rows], weights[cell][rows]
        if n > 0 and _climb(values, w, own, kinds, parameters[cell], covariance[cell], first):
            for kind in range(3):
                for i in range(n):
                    scores[cell, kind, rows[i]] = first[kind, i]
        else:
            parameters[cell] = np.nan
