"""Kernels for cells without gaps: y's products with columns that all of them share."""

from typing import Any

import numpy as np

from xregr.stats.core.lane_layout import LANES
from xregr.stats.core.statistic import DEFAULT_FILL, Array
from xregr.stats.kernels.jit import bare_kernel, inlined
from xregr.stats.kernels.lanes import any_lane, differs, get, prefetch, put, read, splat, where

#: Rows read across the cells together. More are more than the processor can prefetch.
RUN = 32
#: How far ahead along a row to prefetch, in cells.
_AHEAD = 8 * LANES
#: After the first, columns are taken this many at a time, which fills the registers.
AT_ONCE = 7
#: The stride, cells and itemsize of a whole pack of adjacent float32.
_USUAL = (4, LANES, 4)


@inlined
def _read_rows(place: Any, layout: Any, samples: Any, centre: Any, work: Array) -> tuple[Any, ...]:
    """Keep their weighted deviations. Gives the count, and the sums with 1, column 0 and y."""
    origin, sample_stride, first, last, offsets, pack = place
    stride, cells, itemsize, fill, other, grouped = layout
    rows, weights, columns, groups = samples
    count = total = product = square = splat(0)
    for r in range(last - first):
        at = np.uintp(first + r)
        address = origin + rows[at] * sample_stride
        prefetch(address + _AHEAD * itemsize)
        if itemsize == 8:
            prefetch(address + _AHEAD * itemsize + 64)
        value = read(address, stride, cells, itemsize)
        count += where(differs(value, fill), where(differs(value, other), 1, 0), 0)
        deviation = value - centre
        if grouped:
            deviation -= get(offsets, (pack, groups[at]))
        weighted = deviation * weights[at]
        put(work, (r,), weighted)
        total, square = total + weighted, square + weighted * deviation
        product += weighted * columns[at, 0]
    return count, total, product, square


@inlined
def _with_columns(work: Array, columns: Array, first: int, last: int, k: int) -> tuple[Any, ...]:
    a = b = c = d = e = f = g = splat(0)
    for r in range(last - first):
        value, row = get(work, (r,)), columns[np.uintp(first + r), k:]
        a, b, c = a + value * row[0], b + value * row[1], c + value * row[2]
        d, e, f = d + value * row[3], e + value * row[4], f + value * row[5]
        g += value * row[6]
    return a, b, c, d, e, f, g


@inlined
def _add(sums: Array, index: Any, value: Any, live: Any, fresh: bool) -> None:
    put(sums, index, where(live, value if fresh else value + get(sums, index), 0))


@bare_kernel
def sum_products(
    source: Array,
    fills: Array,
    first_cell: int,
    cells: int,
    panel: int,
    samples: tuple[Array, ...],
    edges: Array,
    centre: Array,
    offsets: Array,
    sums: Array,
    work: Array,
) -> bool:
    """Fill `sums` with the weighted products of ``y - centre`` with 1, each column, and itself.

    `samples` are y's rows, their weights, their (sample, column) values and their groups, whose
    `offsets`, if any, come off y too. `edges` cut them into slots. It gives up, with False, at a
    cell that has only some of them. One that has none must have NaN as its centre.
    """
    count, width, grouped = len(samples[0]), sums.shape[2] - 2, offsets.shape[1] > 0
    stride, itemsize, fill, other = source[2], source[3], fills[0], fills[1]
    for first_pack in range(0, len(sums), panel):
        slot = 0
        for start in range(0, count, RUN):
            stop, first_slot = min(start + RUN, count), slot
            for pack in range(first_pack, min(first_pack + panel, len(sums))):
                cell, middle = first_cell + pack * LANES, get(centre, (pack, 0))
                live, seen = differs(middle, fill), splat(0)
                usual = stride == itemsize == 4 and cells - cell >= LANES and other == fill
                first, slot = start, first_slot
                while first < stop:
                    while edges[slot + 1] <= first:
                        slot += 1
                    last, fresh = min(edges[slot + 1], stop), first == edges[slot]
                    place = (source[0] + cell * stride, source[1], first, last, offsets, pack)
                    # Constant arguments give the common cases loops without branches.
                    if usual and not grouped:
                        found = _read_rows(
                            place, (*_USUAL, fill, fill, False), samples, middle, work
                        )
                    elif usual:
                        found = _read_rows(
                            place, (*_USUAL, fill, fill, True), samples, middle, work
                        )
                    else:
                        layout = (stride, cells - cell, itemsize, fill, other, grouped)
                        found = _read_rows(place, layout, samples, middle, work)
                    seen += found[0]
                    _add(sums, (pack, slot, 0), found[1], live, fresh)
                    _add(sums, (pack, slot, width + 1), found[3], live, fresh)
                    if width:
                        _add(sums, (pack, slot, 1), found[2], live, fresh)
                    for k in range(1, width, AT_ONCE):
                        for j, value in enumerate(_with_columns(work, samples[2], first, last, k)):
                            if k + j < width:
                                _add(sums, (pack, slot, 1 + k + j), value, live, fresh)
                    first = last
                if any_lane(differs(seen, where(live, stop - start, 0))):
                    return False
    return True


@bare_kernel
def add_products(
    part: tuple[Array, Array, Array],
    shifts: Array,
    slots: Array,
    new: Array,
    centre: Array,
    sums: Array,
) -> None:
    """Add a part's sums to some `slots`, about `centre`. The `new` ones start at 0.

    The part is its centre, its sums, and the (slot, column) sums of 1 and each column alone.
    Those columns are to be greater by `shifts`.
    """
    own_centre, own, alone = part
    last = sums.shape[2] - 1
    for pack in range(len(own)):
        live = differs(get(centre, (pack, 0)), DEFAULT_FILL)
        by = get(own_centre, (pack, 0)) - get(centre, (pack, 0))
        for s in range(len(slots)):
            before = get(own, (pack, s, 0))
            total = before + by * alone[s, 0]
            for k in range(last):
                value = get(own, (pack, s, k)) + by * alone[s, k] + total * shifts[k]
                _add(sums, (pack, slots[s], k), value, live, new[s])
            square = get(own, (pack, s, last)) + by * (before + total)
            _add(sums, (pack, slots[s], last), square, live, new[s])
