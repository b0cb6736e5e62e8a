"""One Newton step of a logistic or Poisson regression, as a weighted least-squares problem."""

import math

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import inlined, kernel

#: Beyond these log-odds a probability is 0 or 1 to rounding error.
CERTAIN = 40.0
#: The most that one step may raise a log mean above 0 or its last value. Newton's overshoot.
_MOST_RISE = 3.0
_TAYLOR = tuple(1 / math.factorial(k) for k in reversed(range(14)))


@inlined
def _exp(x: float) -> float:
    """Good to 1e-12 within `CERTAIN` of 0. Unlike the library's, it runs as SIMD code."""
    total, small = 0.0, x / 64
    for k in range(len(_TAYLOR)):
        total = total * small + _TAYLOR[k]
    for _ in range(6):
        total *= total
    return total


@kernel
def linearise(
    logit: bool, y: Array, prior: Array, against: Array, line: Array, response: Array,
    weights: Array, moves: Array,
) -> None:  # fmt: skip
    """Move the `line` to minus `against`, and find the working `response` and `weights` there.

    Arrays are C-ordered (sample, cell). `moves` gets each cell's weighted sum of squared changes.
    """
    for row in range(y.shape[0]):
        own = row % len(prior)
        if logit:
            for cell in range(y.shape[1]):
                new, sign = -against[row, cell], 2.0 * y[row, cell] - 1
                # The odds against what happened.
                odds = _exp(min(max(-sign * new, -CERTAIN), CERTAIN))
                response[row, cell] = new + sign * (1 + odds)
                weights[row, cell] = odds / ((1 + odds) * (1 + odds))
        else:
            for cell in range(y.shape[1]):
                new = min(-against[row, cell], max(line[row, cell], 0.0) + _MOST_RISE)
                mean = _exp(min(max(new, -CERTAIN), CERTAIN))
                against[row, cell] = -new
                response[row, cell] = new + y[row, cell] / mean - 1
                weights[row, cell] = mean
        for cell in range(y.shape[1]):
            new, weight = -against[row, cell], weights[row, cell] * prior[own, cell]
            move = weight * (new - line[row, cell]) ** 2 + 0 * y[row, cell]
            moves[cell] += move if move == move else 0.0
            line[row, cell], weights[row, cell] = new, weight
