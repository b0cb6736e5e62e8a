"""The kernel behind logistic regression: one Newton step as a weighted least-squares problem."""

import math

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import inlined, kernel

#: Beyond these log-odds a probability is 0 or 1 to rounding error.
CERTAIN = 40.0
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
    events: Array, against: Array, logits: Array, response: Array, weights: Array, moves: Array
) -> None:
    """Replace `logits` by minus `against`, and find the working `response` and `weights` there.

    Arrays are C-ordered (sample, cell). `moves` gets each cell's weighted sum of squared changes.
    """
    for row in range(events.shape[0]):
        for cell in range(events.shape[1]):
            logit, sign = -against[row, cell], 2.0 * events[row, cell] - 1
            # The odds against what happened.
            odds = _exp(min(max(-sign * logit, -CERTAIN), CERTAIN))
            response[row, cell] = logit + sign * (1 + odds)
            weights[row, cell] = odds / ((1 + odds) * (1 + odds))
        for cell in range(events.shape[1]):
            logit = -against[row, cell]
            move = weights[row, cell] * (logit - logits[row, cell]) ** 2 + 0 * events[row, cell]
            moves[cell] += move if move == move else 0.0
            logits[row, cell] = logit
