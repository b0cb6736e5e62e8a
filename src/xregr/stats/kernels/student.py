"""Student's t: its tail, the incomplete beta function ``I_x(dof / 2, 1 / 2)``, and quantile."""

import math
from typing import Any

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import bare_kernel, inlined
from xregr.stats.kernels.lanes import any_lane, get, put, splat, sqrt, where

#: ``gamma(a + 1/2) / gamma(a) / sqrt(a)`` in powers of 1 / a, the highest first. It is good to
#: 1e-13 from a = 16.
_RATIO = (39325 / 2**25, 869 / 2**22, -399 / 2**18, -21 / 2**15, 5 / 2**10, 1 / 2**7, -1 / 8, 1.0)
_SHIFT = 16
_SETTLED = 1e-15


@inlined
def _over_beta(a: Any) -> Any:
    """``1 / beta(a, 1/2)``"""
    above = below = splat(1)
    for k in range(_SHIFT):
        above, below = above * (a + k), below * (a + k + 0.5)
    total, inverse = splat(0), 1 / (a + _SHIFT)
    for k in range(len(_RATIO)):
        total = total * inverse + _RATIO[k]
    return total * sqrt((a + _SHIFT) * (1 / math.pi)) * above / below


@inlined
def _series(a: Any, y: Any) -> Any:
    """The hypergeometric series of the middle, in ``y = 1 - x``."""
    total = term = splat(1)
    n = 0
    while any_lane(term > _SETTLED):
        for _ in range(4):
            term *= (a + (n + 0.5)) * y * (1 / (n + 1.5))
            total += term
            n += 1
    return total


@inlined
def _fraction(a: Any, x: Any) -> Any:
    """The continued fraction of the tail, by the recurrence of its convergents."""
    before, value, under = splat(0), splat(1), splat(1)
    for m in range(500):
        odd = (0 - x) * (a + m) * (a + m + 0.5) / ((a + 2 * m) * (a + 2 * m + 1))
        even = x * (m + 1) * (-0.5 - m) / ((a + 2 * m + 1) * (a + 2 * m + 2))
        top, bottom = value + odd * before, 1 + odd * under
        scale, last = 1 / (bottom + even), value
        before, value, under = top * scale, (top + even * value) * scale, bottom * scale
        change = (value - last) / value
        if not any_lane(change * change > 1e-26):
            break
    return value


@bare_kernel
def both_tails(squares: Array, dof: Array, power: Array, tails: Array) -> None:
    """For (pack, lane) squares of t, where `power` is ``x ** (dof / 2)``."""
    for pack in range(len(squares)):
        square, freedom = get(squares, (pack,)), get(dof, (pack,))
        a, x, y = freedom * 0.5, freedom / (freedom + square), 1 / (1 + freedom / square)
        factor = get(power, (pack,)) * sqrt(y) * _over_beta(a)
        far = square > where(freedom > 18, 9, freedom * 0.5)
        tail = 1 - 2 * factor * _series(a, where(far, 0, y))
        if any_lane(far):
            tail = where(far, factor / a * _fraction(a, where(far, x, 0)), tail)
        put(tails, (pack,), tail)


@bare_kernel
def chebyshev(coefficients: Array, values: Array) -> None:
    """Replace (pack, lane) values from -1 to 1 with the series there, by Clenshaw's recurrence."""
    for pack in range(len(values)):
        x, last, before = get(values, (pack,)), splat(0), splat(0)
        for k in range(len(coefficients) - 1, 0, -1):
            last, before = 2 * x * last + (coefficients[k] - before), last
        put(values, (pack,), x * last + (coefficients[0] - before))
