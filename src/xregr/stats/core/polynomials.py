"""Polynomials in a Legendre basis, which keeps the fit well conditioned."""

from typing import Any

import numpy as np

from xregr.stats.core.statistic import Array


def frame(low: Any, high: Any) -> tuple[Any, Any]:
    """The centre and gain that map a range to about -1 to 1.

    The gain has few significant bits, so that the mapping adds little rounding error or none.
    """
    gain = 2 / (high - low)
    unit = 2 ** (np.floor(np.log2(gain)) - 2)
    return (low + high) / 2, np.rint(gain / unit) * unit


def basis(x: Any, centre: Any, gain: Any, degree: int, intercept: bool = True) -> list[Any]:
    """Terms that span the powers 1 to `degree`: with a constant, or else on their own.

    Takes anything with arithmetic, such as labelled or lazy arrays.
    """
    u = (x - centre) * gain
    legendre = _legendre(lambda term: u * term, 1, degree)
    return legendre[1:] if intercept else [x * term for term in legendre[:-1]]


def basis_powers(centre: Array, gain: Array, degree: int, intercept: bool) -> Array:
    """(power from 0, term, cell): each term of `basis` as a polynomial in x."""

    def times_x(term: Array) -> Array:
        return np.roll(term, 1, axis=0)

    one = np.zeros((degree + 1, len(centre)))
    one[0] = 1
    legendre = _legendre(lambda term: (times_x(term) - centre * term) * gain, one, degree)
    return np.stack(legendre[1:] if intercept else list(map(times_x, legendre[:-1])), axis=1)


def _legendre(times_u: Any, one: Any, degree: int) -> list[Any]:
    terms = [one, times_u(one)]
    for k in range(1, degree):
        terms.append(((2 * k + 1) * times_u(terms[k]) - k * terms[k - 1]) / (k + 1))
    return terms
