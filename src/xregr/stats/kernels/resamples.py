"""The kernels that fit resampled and shuffled blocks."""

import numpy as np

from xregr.stats.core.lane_layout import LANES
from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import inlined, kernel
from xregr.stats.kernels.lanes import get, put, read, splat, sqrt, where

#: The share of a regressor's sum of squares below which a resample does not fix its slope.
SINGULAR = 1e-9


@kernel
def refit(sums: Array, squares: Array, counts: Array, fits: Array) -> None:
    """Fit each cell's residuals to its regressors, with each block counted as often as drawn.

    `sums` is (cell, block, variable, variable): the products of the regressors and the residual.
    `squares` is (cell, regressor): their totals, 0 for a regressor that is left out. The lanes are
    resamples: `counts` is (pack, block, lane), and `fits` (row, cell, pack, lane). Its rows get the
    coefficients, their sandwich errors, and the residual sum of squares over the last regressor's.
    """
    # A constant size unrolls the loops for the usual case, a line.
    if squares.shape[1] == 2:
        _refit(2, sums, squares, counts, fits)
    else:
        _refit(squares.shape[1], sums, squares, counts, fits)


@inlined
def _refit(size: int, sums: Array, squares: Array, counts: Array, fits: Array) -> None:
    matrix = np.empty((size + 1, size + 1, LANES))
    scores, spreads = np.empty((size, LANES)), np.empty((size, LANES))
    for cell in range(len(sums)):
        blocks = sums[cell]
        for pack in range(len(counts)):
            for i in range(size + 1):
                for j in range(i + 1):
                    total = splat(0)
                    for b in range(len(blocks)):
                        total += get(counts, (pack, b)) * blocks[b, i, j]
                    put(matrix, (i, j), total)
                    put(matrix, (j, i), total)
            for k in range(size):
                _eliminate(size, matrix, k, squares[cell, k])

            spreads[:] = 0
            for b in range(len(blocks)):
                for i in range(size):
                    score = splat(-blocks[b, i, size])
                    for j in range(size):
                        score += get(matrix, (j, size)) * blocks[b, i, j]
                    put(scores, (i,), score)
                for i in range(size):
                    pull = get(matrix, (i, 0)) * get(scores, (0,))
                    for j in range(1, size):
                        pull += get(matrix, (i, j)) * get(scores, (j,))
                    put(spreads, (i,), get(spreads, (i,)) + get(counts, (pack, b)) * pull * pull)

            for i in range(size):
                put(fits, (i, cell, pack), get(matrix, (i, size)))
                put(fits, (size + i, cell, pack), sqrt(get(spreads, (i,))))
            scatter = get(matrix, (size, size)) * get(matrix, (size - 1, size - 1)) * -1
            put(fits, (2 * size, cell, pack), scatter)


@inlined
def _eliminate(size: int, matrix: Array, k: int, full: float) -> None:
    """Goodnight's sweep, which makes a resample NaN if it cannot fit regressor k."""
    pivot = get(matrix, (k, k))
    inverse = where(pivot > SINGULAR * full, 1 / pivot, np.nan) if full > 0 else splat(0)
    for i in range(size + 1):
        if i != k:
            share = get(matrix, (i, k)) * inverse
            for j in range(size + 1):
                if j != k:
                    put(matrix, (i, j), get(matrix, (i, j)) - share * get(matrix, (k, j)))
            put(matrix, (i, k), share)
    for i in range(size + 1):
        put(matrix, (k, i), get(matrix, (i, k)))
    put(matrix, (k, k), inverse * -1)


@kernel
def correlate(slopes: Array, scatters: Array, own: Array, gain: Array, rvalues: Array) -> None:
    """Find r from (cell, resample) slopes and residual sums of squares over the predictor's.

    These `scatters` are first mirrored about the sample's `own` and widened, as the slopes were.
    """
    for cell in range(len(slopes)):
        centre, widening = np.sqrt(own[cell]), gain[cell]
        for k in range(slopes.shape[1]):
            slope, scatter = slopes[cell, k], np.sqrt(max(scatters[cell, k], SINGULAR * own[cell]))
            # Close to (centre / scatter) ** widening, and far quicker.
            least = min(scatter, centre)
            ratio = (least + widening * (centre - least)) / (least + widening * (scatter - least))
            mirrored = centre * ratio if centre > 0 else 0.0
            rvalues[cell, k] = slope / np.sqrt(slope * slope + mirrored * mirrored)


@kernel
def shuffled_products(
    fixed: Array, x: Array, e: Array, edges: Array, lengths: Array, orders: Array, products: Array
) -> None:
    """Sum x times e, and x times x, with the second factor's blocks in each of the `orders`.

    `x` and `e` are (pack, row, lane), with blocks between `edges`, and `products` is
    (pack, 2, order, lane). The first factor is (pack, value), and a block passes `lengths` of it.
    """
    for pack in range(len(x)):
        for shuffle in range(len(orders)):
            with_e = with_x = splat(0)
            start = np.int64(fixed[pack].ctypes.data)
            for block in orders[shuffle]:
                address = start
                for row in range(edges[block], edges[block + 1]):
                    first = read(address, 8, LANES, 8)
                    with_e += first * get(e, (pack, row))
                    with_x += first * get(x, (pack, row))
                    address += 8 * LANES
                start += 8 * lengths[block]
            put(products, (pack, 0, shuffle), with_e)
            put(products, (pack, 1, shuffle), with_x)
