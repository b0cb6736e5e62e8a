"""The kernel that turns blocks' sums of products into the arrays of `errors.scores.Scores`."""

from typing import Any

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import bare_kernel, inlined
from xregr.stats.kernels.lanes import get, put, splat, sqrt, where

#: The planes of the terms.
REGRESSOR, LOADING, SPREAD = range(3)


@inlined
def _sum(sums: Any, b: int, i: int, j: int) -> Any:
    """Of the product of two of ``[1, variables]``."""
    head, head_pack, tail, pack, last = sums
    low, high = min(i, j), max(i, j)
    if high == last:
        return get(tail, (pack, b, tail.shape[2] - 1 - last + low))
    return get(head, (head_pack, b, high * (high + 1) // 2 + low))


@inlined
def _weighted(sums: Any, b: int, i: int, slopes: Array, row: Any, reach: int) -> Any:
    """Of the product of variable i with a slope's regressor or influence."""
    total = splat(0)
    for j in range(reach):
        total += get(slopes, (*row, j)) * _sum(sums, b, i, j)
    return total


@inlined
def _design(sums: Any, own: int, reach: int, weights: Any, found: Any, scales: Array) -> None:
    (_, slopes, share), (roots, terms, _, _) = weights, found
    for b in range(roots.shape[1]):
        weight = _sum(sums, b, 0, 0)
        scale = where(weight > 0, 1 / sqrt(weight), 0)
        put(scales, (b,), scale)
        put(roots, (own, b), weight * scale)
        put(terms, (own, REGRESSOR, 0, b), weight * scale)
        put(terms, (own, LOADING, 0, b), weight * scale * get(share, (own,)))
        put(terms, (own, SPREAD, 0, b), splat(0))
        for i in range(sums[4] - 1):
            square = splat(0)
            for j in range(reach):
                square += get(slopes, (own, 1, i, j)) * _weighted(
                    sums, b, j, slopes, (own, 1, i), reach
                )
            loading = _weighted(sums, b, 0, slopes, (own, 1, i), reach) * scale
            spread = square - loading * loading
            put(
                terms,
                (own, REGRESSOR, i + 1, b),
                _weighted(sums, b, 0, slopes, (own, 0, i), reach) * scale,
            )
            put(terms, (own, LOADING, i + 1, b), loading)
            put(terms, (own, SPREAD, i + 1, b), where(spread > 0, spread, 0))


@inlined
def _errors(sums: Any, own: int, reach: int, weights: Any, found: Any, scales: Array) -> None:
    (residual, slopes, _), (_, terms, errors, within) = weights, found
    pack, last = sums[3:]
    for b in range(errors.shape[1]):
        for j in range(reach):
            product = splat(0)
            for k in range(last + 1):
                product += get(residual, (pack, k)) * _sum(sums, b, j, k)
            if j == 0:
                put(errors, (pack, b), product * get(scales, (b,)))
                put(within, (pack, 0, b), splat(0))
            for i in range(1, last):
                so_far = (
                    get(within, (pack, i, b))
                    if j
                    else 0 - get(terms, (own, LOADING, i, b)) * get(errors, (pack, b))
                )
                put(within, (pack, i, b), so_far + product * get(slopes, (own, 1, i - 1, j)))


@inlined
def _project(
    last: int, reach: int, head: Array, tail: Array, weights: Any, found: Any, scales: Array
) -> None:
    for pack in range(len(tail)):
        sums, own = (head, min(pack, len(head) - 1), tail, pack, last), min(pack, len(found[0]) - 1)
        if own == pack:
            _design(sums, own, reach, weights, found, scales)
        _errors(sums, own, reach, weights, found, scales)


@bare_kernel
def project(head: Array, tail: Array, weights: Any, found: Any, scales: Array) -> None:
    """From sums as `Moments.split` gives them, and the weights of `Contrasts`.

    It fills in the roots, terms, errors and scores within.
    """
    last, reach = weights[0].shape[1] - 1, weights[1].shape[3]
    # Constant sizes unroll the loops for the usual case, a line.
    if last == 2 and reach == 2:
        _project(2, 2, head, tail, weights, found, scales)
    elif last == 2:
        _project(2, 3, head, tail, weights, found, scales)
    else:
        _project(last, reach, head, tail, weights, found, scales)
