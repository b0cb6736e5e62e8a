"""The search for the one break that most improves a fit."""

import math
from typing import Any

import numpy as np

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import inlined, kernel
from xregr.stats.kernels.lanes import LANES, differs, read, splat, where, write

#: The share of a break's squares below which what the fit leaves of them is rounding error.
_LEFT_BY_ROUNDING = 1e-9
#: Steps less than this many samples' squares apart in a fit count as fewer chances than that.
_GRAIN = 8.0


@kernel
def best_steps(
    residuals: Array, weights: Array, order: Array, pivots: Array, rows: Array, gains: Array
) -> None:
    """`best_splits` for a step about a level alone, which needs only the plain running sums.

    The (cell, 1) `pivots` are one over each cell's weight. If there are
    none, a gain is the running sum's square.
    """
    for cell in range(0, len(residuals), LANES):
        pivot = _cells(pivots, cell, 0) if pivots.size else splat(0)
        found, best, ones, errors = splat(-1), splat(0), splat(0), splat(0)
        for i in order:
            e, w = _cells(residuals, cell, i), _cells(weights, cell, i)
            w = where(differs(e * w, np.inf), w, 0)
            left = ones * (1 - pivot * ones) if pivots.size else splat(1)
            gain = where(w > 0, where(left > _LEFT_BY_ROUNDING * w, errors * errors / left, 0), 0)
            found, best = where(gain > best, i, found), where(gain > best, gain, best)
            ones, errors = ones + w, errors + where(w > 0, w * e, 0)
        write(rows[cell:].ctypes.data, 8, len(rows) - cell, 8, found)
        write(gains[cell:].ctypes.data, 8, len(rows) - cell, 8, best)


@inlined
def _cells(array: Array, first: int, sample: int) -> Any:
    """One sample of some cells, from a (cell, sample) array of any layout."""
    across, along = array.strides
    return read(array.ctypes.data + first * across + sample * along, across, len(array) - first, 8)


@kernel
def best_splits(
    bend: bool,
    residuals: Array,
    weights: Array,
    times: Array,
    order: Array,
    groups: Array,
    columns: Array,
    pivots: Array,
    grouped: int,
    rows: Array,
    gains: Array,
    chances: Array,
) -> None:
    """Find the row that starts the later part, or -1, and the sum of squares that it gains.

    `residuals` are (cell, sample), and `weights` may have one row for all cells. The fit's
    orthogonal `columns` are (cell, column, sample), and `pivots` (cell, column, group) are one
    over their squares. The first column is 1 and is left out of `columns`. The first `grouped`
    are fitted within each group. Running sums start from the nearer end, to keep their digits.

    The less alike the fit leaves neighbouring breaks, the more `chances` noise has to pass for one.
    For steps they are a multiple of those about a level alone. For bends they are the sum of the
    angles between neighbours.
    """
    held = np.empty(len(order), np.uint64)
    sums = np.empty((2, *pivots.shape[1:]))
    for cell in range(len(residuals)):
        e, w = residuals[cell], weights[cell if len(weights) > 1 else 0]
        count = 0
        for i in order:
            held[np.uint64(count)] = i
            count += (e[i] == e[i]) & (w[i] > 0)
        found, best, own_chances, plain_chances = -1, 0.0, 1e-300, 1e-300
        for backwards in range(2 if count > 1 else 0):
            sums[:] = 0
            start = times[held[(count - 1) * backwards]]
            # Of the samples passed: the products of 1, t and e, and those that the fit takes.
            ones = ts = squares = errors = moment = took_ones = took_ts = took_squares = 0.0
            last_left = 0.0
            for k in range(count // 2):
                own, following = (count - 1 - k, count - 2 - k) if backwards else (k, k + 1)
                i = held[np.uint64(own)]
                t, weight = times[i] - start, w[i]
                ones, errors = ones + weight, errors + weight * e[i]
                for j in range(pivots.shape[1]):
                    group = groups[i] if j < grouped else np.uint64(0)
                    part = weight * columns[cell, j - 1, i] if j else weight
                    a, b, pivot = sums[0, j, group], sums[1, j, group], pivots[cell, j, group]
                    took_ones += pivot * part * (2 * a + part)
                    sums[0, j, group] = a + part
                    if bend:
                        took_ts += pivot * part * (b + t * (a + part))
                        took_squares += pivot * part * t * (2 * b + part * t)
                        sums[1, j, group] = b + part * t
                if bend:
                    ts, squares = ts + weight * t, squares + weight * t * t
                    moment += weight * e[i] * t
                    place, knot = following, times[held[np.uint64(following)]] - start
                    whole = _about(knot, ones, ts, squares)
                    left = whole - _about(knot, took_ones, took_ts, took_squares)
                    score = moment - knot * errors
                    if min(left, last_left) > _LEFT_BY_ROUNDING * whole:
                        # This bend is the last one plus a step.
                        step = ones - took_ones
                        area = (left * step - (ts - took_ts - knot * step) ** 2) * (knot - t) ** 2
                        own_chances += _angle(area / (left * last_left))
                    last_left = left
                else:
                    place, whole, score = max(own, following), ones, errors
                    left = ones - took_ones
                    own_chances += weight / (left + _GRAIN * weight)
                    plain_chances += 1 / ((k + 1) * (1 - (k + 1) / count) + _GRAIN)
                if score * score >= best * left and left > _LEFT_BY_ROUNDING * whole:
                    gain = score * score / left
                    if gain > best or (gain == best and place < found):
                        found, best = place, gain
        rows[cell], gains[cell] = np.int64(held[found]) if found >= 0 else -1, best
        chances[cell] = own_chances if bend else max(own_chances / plain_chances, 1)


@inlined
def _angle(squared_sine: float) -> float:
    return math.asin(math.sqrt(min(max(squared_sine, 0.0), 1.0)))


@inlined
def _about(knot: float, ones: float, ts: float, squares: float) -> float:
    return squares - knot * (2 * ts - knot * ones)
