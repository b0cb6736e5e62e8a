"""Plain sums, weighted sums and extremes of the values that are not missing, in one pass."""

from typing import Any

import numpy as np

from xregr.stats.core.statistic import DEFAULT_FILL, Array
from xregr.stats.kernels.jit import inlined, kernel

#: The cells whose totals stay in the processor's nearest cache while the rows go by.
_CELLS = 2048
#: One series is taken this many steps abreast, so that it too fills the vector instructions.
_ABREAST = 32
#: The same number, in the type that does not widen a comparison.
_DEFAULT_FILL = np.float32(DEFAULT_FILL)


@inlined
def _with(total: float, value: float, sign: float) -> float:
    if sign == 0:
        return total + value
    return value if sign * value > sign * total else total


@inlined
def _held(value: float, fill: float) -> Any:
    return (value == value) & (value != fill) & (value != _DEFAULT_FILL)


@inlined
def _add_rows(
    values: Array, starts: Any, totals: Array, counts: Array, to: int, width: int, rule: Any
) -> None:
    """Several rows at once spare the reading and writing of the totals between them."""
    sign, fill, empty = rule
    # Signed indices might count from the end, and the test for that prevents vector code.
    for j in range(width):
        cell = np.uint64(to + j)
        total, count = totals[cell], counts[cell]
        for at in starts:
            value = values[np.uint64(at + j)]
            held = _held(value, fill)
            total, count = _with(total, value if held else empty, sign), np.int32(count + held)
        totals[cell], counts[cell] = total, count


@kernel
def add_rows(
    values: Array, shape: Any, runs: Array, rule: Any, totals: Array, counts: Array
) -> None:
    """The arrays are flat: `values` of (outer, row, inner), and the others of (outer, bin, inner).

    `rule` is the sign of the extreme or 0 for a sum, a fill value, and the total of nothing,
    each in the type of the values.
    """
    outer, rows, bins, inner = shape
    for i in range(outer):
        for k in range(len(runs)):
            for first in range(0, inner, _CELLS):
                to, width = (i * bins + runs[k, 2]) * inner + first, min(_CELLS, inner - first)
                at, left = (i * rows + runs[k, 0]) * inner + first, runs[k, 1] - runs[k, 0]
                for _ in range(left // 4):
                    starts = (at, at + inner, at + 2 * inner, at + 3 * inner)
                    _add_rows(values, starts, totals, counts, to, width, rule)
                    at += 4 * inner
                for row in range(left % 4):
                    _add_rows(values, (at + row * inner,), totals, counts, to, width, rule)


@kernel
def add_series(
    values: Array, shape: Any, runs: Array, rule: Any, totals: Array, counts: Array
) -> None:
    """As `add_rows`, where `inner` is 1."""
    (outer, rows, bins, _), (sign, fill, empty) = shape, rule
    parts, tallies = np.full(_ABREAST, empty, totals.dtype), np.zeros(_ABREAST, np.int32)
    for i in range(outer):
        for k in range(len(runs)):
            at, stop, to = i * rows + runs[k, 0], i * rows + runs[k, 1], i * bins + runs[k, 2]
            total, count = totals[to], counts[to]
            if stop - at >= 3 * _ABREAST:
                while at < stop:
                    _add_rows(values, (at,), parts, tallies, 0, min(_ABREAST, stop - at), rule)
                    at += _ABREAST
                for j in range(_ABREAST):
                    total, count = _with(total, parts[j], sign), count + tallies[j]
                    parts[j], tallies[j] = empty, 0
            for row in range(at, stop):
                value = values[np.uint64(row)]
                held = _held(value, fill)
                total, count = _with(total, value if held else empty, sign), count + held
            totals[to], counts[to] = total, count


@kernel
def add_weighted(values: Array, weights: Array, fill: float, sums: Array) -> None:
    """Of (cell, sample) with weights of (cell or 1, sample): the sum, and that of the weights."""
    cells, samples = values.shape
    parts, shares = np.zeros(4 * _ABREAST), np.zeros(4 * _ABREAST)
    for cell in range(cells):
        row, own = values[cell], weights[min(cell, len(weights) - 1)]
        for first in range(0, samples, len(parts)):
            for j in range(min(len(parts), samples - first)):
                value, weight = row[np.uint64(first + j)], own[np.uint64(first + j)]
                held = _held(value, fill) & (weight > 0)
                parts[j] += value * weight if held else 0.0
                shares[j] += weight if held else 0.0
        sums[0, cell], sums[1, cell] = parts.sum(), shares.sum()
        parts[:], shares[:] = 0, 0
