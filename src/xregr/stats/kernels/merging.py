"""Kernels that add sums of products taken about different centres."""

from typing import Any

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import bare_kernel, inlined
from xregr.stats.kernels.lanes import get, put, splat, where


@inlined
def add_triangle(
    parts: Array, k: int, shift: Array, live: Any, sums: Array, pack: int, slot: int, apart: int
) -> None:
    """Add triangle k to a slot's `live` lanes, as if its variables were greater by `shift`."""
    weight = get(parts, (k, 0))
    for i in range(len(shift)):
        by_i, total_i = get(shift, (i,)), get(parts, (k, i * (i + 1) // 2))
        alone = 0 < i <= apart
        for place in range(2 if alone else i + 1):
            j = place * i if alone else place
            by_j, total_j = get(shift, (j,)), get(parts, (k, j * (j + 1) // 2))
            entry = i * (i + 1) // 2 + j
            value = get(parts, (k, entry)) + by_j * total_i + by_i * (total_j + by_j * weight)
            put(sums, (pack, slot, entry), get(sums, (pack, slot, entry)) + where(live, value, 0))


@bare_kernel
def add_totals(part: tuple[Array, Array], least: float, centre: Array, totals: Array) -> None:
    """Add a part's centre and totals to the others'.

    The first centre stays, unless it has under `least` of the part's squared weights.
    """
    own_centre, own = part
    for pack in range(len(totals)):
        squares = where(get(totals, (pack, 0)) > 0, get(totals, (pack, 1)), -1)
        moves = least * get(own, (pack, 1)) > squares
        for v in range(centre.shape[1]):
            put(centre, (pack, v), where(moves, get(own_centre, (pack, v)), get(centre, (pack, v))))
        for k in range(totals.shape[1]):
            a, b = get(totals, (pack, k)), get(own, (pack, k))
            put(totals, (pack, k), a + b if k < 2 else where(b > a if k % 2 else a > b, b, a))


@bare_kernel
def add_shifted(
    part: tuple[Array, Array], slots: Array, new: Array, centre: Array, shift: Array, sums: Array
) -> None:
    """Add a part's centre and sums to some `slots`, about `centre`. The `new` ones start at 0."""
    own_centre, own = part
    for pack in range(len(own)):
        for v in range(centre.shape[1]):
            put(shift, (v + 1,), get(own_centre, (pack, v)) - get(centre, (pack, v)))
        for s in range(len(slots)):
            for entry in range(sums.shape[2] if new[s] else 0):
                put(sums, (pack, slots[s], entry), splat(0))
            live = get(own, (pack, s, 0)) > 0
            add_triangle(own[pack], s, shift, live, sums, pack, slots[s], 0)
