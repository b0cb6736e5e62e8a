"""Kernels that read the data: sums of products, and residuals.

Inputs arrive as a table of `sources`, one row (address, sample stride, cell stride, itemsize) a
variable, so that one compiled kernel serves every dtype, memory order and number of predictors.
A cell stride of 0 marks a variable that all cells share.
"""

from typing import Any

import numpy as np

from xregr.stats.core.lane_layout import LANES, empty_lanes
from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import bare_kernel, inlined, kernel
from xregr.stats.kernels.lanes import (
    any_lane,
    as_bits,
    differs,
    get,
    keep,
    prefetch,
    put,
    read,
    splat,
    sqrt,
    where,
    write,
)
from xregr.stats.kernels.merging import add_triangle

#: Residuals handled at a time: few enough to stay in the first-level cache.
RUN = 50
#: How far ahead along a row to prefetch, in cells.
AHEAD = 4 * LANES
#: The planes of a run's masks: set bits for each valid sample, and the root of its weight.
BITS, ROOTS = 0, 1
#: The kinds of run.
WHOLE, MASKED, WEIGHTED = 0, 1, 2


@inlined
def _copy_run(
    place: Any, stride: int, cells: int, itemsize: int, fills: Any, second: bool, raw: Array, v: int
) -> Any:
    origin, sample_stride, rows = place
    count = splat(0)
    for r in range(len(rows)):
        address = origin + rows[r] * sample_stride
        prefetch(address + AHEAD * itemsize)
        if itemsize == 8:
            prefetch(address + AHEAD * itemsize + 64)
        value = read(address, stride, cells, itemsize)
        if second:
            value = where(differs(value, fills[1]), value, fills[0])
        put(raw, (v, r), value)
        count += where(differs(value, fills[0]), 1, 0)
    return count


@inlined
def _gather(
    sources: Array, fills: Array, v: int, rows: Array, cell: int, cells: int, raw: Array
) -> Any:
    """Copy a run of source v to `raw`, and count the values that are neither NaN nor fill."""
    stride, itemsize, fill, other = sources[v, 2], sources[v, 3], fills[v, 0], fills[v, 1]
    place = (sources[v, 0] + cell * stride, sources[v, 1], rows)
    # Constant arguments give the commonest case a loop without branches.
    if stride == itemsize == 4 and cells - cell >= LANES and other == fill:
        return _copy_run(place, 4, LANES, 4, (fill, fill), False, raw, v)
    return _copy_run(place, stride, cells - cell, itemsize, (fill, other), other != fill, raw, v)


@inlined
def _find_masks(
    raw: Array, fills: Array, gappy: Array, weighted: bool, length: int, masks: Array
) -> Any:
    """Mark the samples that all `gappy` sources have, and with weights store their roots too.

    Returns the count, and the sums of the weights and of their squares.
    """
    count, known = splat(0), False
    for v in range(len(fills)):
        if gappy[v] or (v == len(fills) - 1 and not known):
            fill, count = fills[v, 0], splat(0)
            for r in range(length):
                bits = as_bits(differs(get(raw, (v, r)), fill))
                if known:
                    bits = keep(bits, get(masks, (BITS, r)))
                put(masks, (BITS, r), bits)
                count += keep(bits, 1)
            known = True
    weight = squares = count
    if weighted:
        count = weight = squares = splat(0)
        for r in range(length):
            w = keep(get(masks, (BITS, r)), get(raw, (len(fills) - 1, r)))
            put(masks, (BITS, r), as_bits(w > 0))
            put(masks, (ROOTS, r), sqrt(w))
            count += where(w > 0, 1, 0)
            weight += w
            squares += w * w
    return count, weight, squares


@inlined
def _typical(raw: Array, v: int, masks: Array, weighted: bool, length: int) -> Any:
    """A valid sample of the run, and with weights the heaviest."""
    sample = heaviest = splat(0)
    for r in range(length):
        weight = get(masks, (ROOTS, r)) if weighted else keep(get(masks, (BITS, r)), 1)
        sample = where(weight > heaviest, get(raw, (v, r)), sample)
        heaviest = where(weight > heaviest, weight, heaviest)
    return sample


@inlined
def _range(times: Array, rows: Array, masks: Array) -> Any:
    first, last = splat(np.inf), splat(-np.inf)
    for r in range(len(rows)):
        time = where(keep(get(masks, (BITS, r)), 1) > 0, times[rows[r]], np.nan)
        first, last = where(first > time, time, first), where(time > last, time, last)
    return first, last


@inlined
def _fitted(
    deviations: Array, first: int, r: int, coefficients: Array, pack: int, group: int, kept: int
) -> Any:
    total, own = splat(0), group if coefficients.shape[1] > 1 else 0
    for h in range(coefficients.shape[2]):
        total += get(coefficients, (pack, own, h, kept)) * get(deviations, (first + h, r))
    return total


@inlined
def _deviate(
    source: Any, masks: Array, kind: int, grouped: bool, deviations: Array, i: int
) -> tuple[Any, Any]:
    """Store a run's deviations times their root weights. Returns their weighted sum and square."""
    raw, v, middle, length, offsets, pack, groups, start = source
    total = square = splat(0)
    for r in range(length):
        value = get(raw, (v, r)) - middle
        if grouped:
            value -= get(offsets, (pack, groups[np.uintp(start + r)], i))
        if kind != WHOLE:
            value = keep(get(masks, (BITS, r)), value)
        if kind == WEIGHTED:
            value *= get(masks, (ROOTS, r))
            total += value * get(masks, (ROOTS, r))
        else:
            total += value
        put(deviations, (int(kind == WHOLE), i, r), value)
        square += value * value
    return total, square


@inlined
def _products(
    source: Any,
    masks: Array,
    kind: int,
    grouped: bool,
    deviations: Array,
    i: int,
    shared: Array,
    apart: int,
    parts: Array,
) -> None:
    """Fill in row i + 1 of a run's triangle, whose first few variables are also in `shared`."""
    # Constant arguments give each common case a loop without branches.
    if kind == WHOLE and not grouped:
        total, square = _deviate(source, masks, WHOLE, False, deviations, i)
    elif kind == WHOLE:
        total, square = _deviate(source, masks, WHOLE, True, deviations, i)
    elif kind == MASKED and not grouped:
        total, square = _deviate(source, masks, MASKED, False, deviations, i)
    elif kind == MASKED:
        total, square = _deviate(source, masks, MASKED, True, deviations, i)
    else:
        total, square = _deviate(source, masks, WEIGHTED, grouped, deviations, i)
    whole, entry = int(kind == WHOLE), (i + 1) * (i + 2) // 2
    put(parts, (whole, entry), total)
    put(parts, (whole, entry + i + 1), square)
    if i < apart:
        return
    # A shared variable is one number for all lanes, which leaves registers for four at a time.
    done, last = 0, min(i, len(shared)) - 1 if whole else 0
    while done < last:
        b, c, d = done + 1, min(done + 2, last), min(done + 3, last)
        first = second = third = fourth = splat(0)
        for r in range(source[3]):
            value = get(deviations, (1, i, r))
            first, second = first + value * shared[done, r], second + value * shared[b, r]
            third, fourth = third + value * shared[c, r], fourth + value * shared[d, r]
        for j, product in ((done, first), (b, second), (c, third), (d, fourth)):
            put(parts, (1, entry + j + 1), product)
        done = d + 1
    for j in range(done, i):
        product = splat(0)
        for r in range(source[3]):
            product += get(deviations, (whole, i, r)) * get(deviations, (whole, j, r))
        put(parts, (whole, entry + j + 1), product)


def workspace(sources: int, variables: int, kept: int) -> tuple[Array, ...]:
    """The arrays that `accumulate` works in."""
    return (
        # After the sources, `raw` has room for the variables less what is removed from them.
        empty_lanes((sources + variables, RUN, LANES)),
        # Whole runs work in their own planes, where the shared variables' products stay intact.
        empty_lanes((2, kept, RUN, LANES)),
        empty_lanes((2, (kept + 1) * (kept + 2) // 2, LANES)),
        empty_lanes((2, RUN, LANES)),
        np.zeros((kept + 1, LANES)),
        np.empty((kept, RUN)),
        np.zeros(sources, np.bool_),
    )


@bare_kernel
def accumulate(
    sources: Array,
    fills: Array,
    first_cell: int,
    cells: int,
    panel: int,
    rows: Array,
    slots: Array,
    times: Array,
    groups: Array,
    offsets: Array,
    coefficients: Array,
    apart: int,
    centred: bool,
    centre: Array,
    totals: Array,
    sums: Array,
    work: tuple[Array, ...],
) -> None:
    """Fill each slot of `sums` with its samples' weighted products of ``[1, variables - centre]``.

    The packs start at `first_cell`. `rows` lists the samples, in runs of equal `slots`. A source
    after the variables is the weight. With `offsets`, a group's offset and the leading variables
    are first subtracted from the others. Unless `centred` already, each cell's centre is one of its
    first valid samples. `totals` gets the count, the sum of squared weights, and the first and last
    of any `times`.
    The first few variables may be kept `apart`, with no products among them.

    A run is whole if each cell has all of its samples or none, as over sea and land. Then it
    needs no masks, and the products among the leading shared variables serve every cell.
    """
    variables, removed, removing = centre.shape[1], coefficients.shape[2], offsets.shape[1] > 0
    kept, weighted = variables - removed, len(sources) > variables
    leading = 0
    while panel > 1 and not removing and leading < kept and sources[leading, 2] == 0:
        leading += 1
    raw, deviations, parts, masks, shift, shared, gappy = work
    corrected, shared = len(sources), shared[:leading]
    for first_pack in range(0, len(sums), panel):
        for pack in range(first_pack, min(first_pack + panel, len(sums))):
            for slot in range(sums.shape[1]):
                for entry in range(sums.shape[2]):
                    put(sums, (pack, slot, entry), splat(0))
        start = length = 0
        while start + length < len(rows):
            start += length
            slot, length = slots[start], 1
            while length < min(RUN, len(rows) - start) and slots[start + length] == slot:
                length += 1
            run = rows[start : start + length]
            earliest, latest = np.inf, -np.inf
            for r in range(length if len(times) else 0):
                earliest, latest = min(earliest, times[run[r]]), max(latest, times[run[r]])

            shared_whole = not weighted
            for v in range(len(sources)):
                if sources[v, 2] == 0:
                    gappy[v] = any_lane(length > _gather(sources, fills, v, run, 0, cells, raw))
                    shared_whole &= not gappy[v]
            for v in range(leading):
                source = (raw, v, get(raw, (v, 0)), length, offsets, 0, groups, start)
                _products(source, masks, WHOLE, False, deviations, v, shared, apart, parts)
                for r in range(length):
                    shared[v, r] = deviations[1, v, r, 0]

            for pack in range(first_pack, min(first_pack + panel, len(sums))):
                count = splat(length)
                for v in range(len(sources)):
                    if sources[v, 2] != 0:
                        present = _gather(
                            sources, fills, v, run, first_cell + pack * LANES, cells, raw
                        )
                        gappy[v] = any_lane(length > present)
                        count = where(count > present, present, count)
                if not any_lane(count > 0):
                    continue
                whole = shared_whole and not any_lane(where(count > 0, length - count, 0) > 0)
                seen, weight, squares = get(totals, (pack, 0)), count, count
                choosing = not centred and any_lane(where(seen > 0, 0, count) > 0)
                if not whole:
                    count, weight, squares = _find_masks(raw, fills, gappy, weighted, length, masks)
                live = count > 0
                for v in range(variables if choosing else 0):
                    sample = (
                        get(raw, (v, length // 2))
                        if whole
                        else _typical(raw, v, masks, weighted, length)
                    )
                    put(
                        centre,
                        (pack, v),
                        where(seen > 0, get(centre, (pack, v)), where(live, sample, 0)),
                    )

                put(totals, (pack, 0), seen + count)
                put(totals, (pack, 1), get(totals, (pack, 1)) + squares)
                if len(times):
                    first, last = where(live, earliest, np.nan), where(live, latest, np.nan)
                    if not whole:
                        first, last = _range(times, run, masks)
                    low, high = get(totals, (pack, 2)), get(totals, (pack, 3))
                    put(totals, (pack, 2), where(low > first, first, low))
                    put(totals, (pack, 3), where(last > high, last, high))

                for v in range(variables if removed else 0):
                    middle = get(centre, (pack, v))
                    for r in range(length):
                        value = get(raw, (v, r)) - middle
                        if v >= removed:
                            own = groups[np.uintp(start + r)]
                            value -= _fitted(
                                raw, corrected, r, coefficients, pack, own, v - removed
                            )
                        put(raw, (corrected + v, r), value)
                kind = WHOLE if whole else WEIGHTED if weighted else MASKED
                for i in range(kept):
                    v, middle = i, get(centre, (pack, i))
                    if removed:
                        v, middle = corrected + removed + i, splat(0)
                    if whole and i < leading:
                        put(shift, (i + 1,), get(raw, (i, 0)) - middle)
                    else:
                        put(shift, (i + 1,), splat(0))
                        source = (raw, v, middle, length, offsets, pack, groups, start)
                        _products(
                            source, masks, kind, removing, deviations, i, shared, apart, parts
                        )
                put(parts, (int(whole), 0), weight)
                add_triangle(parts, int(whole), shift, live, sums, pack, slot, apart)


@kernel
def subtract(
    sources: Array,
    fills: Array,
    samples: int,
    cells: int,
    panel: int,
    groups: Array,
    offsets: Array,
    coefficients: Array,
    centre: Array,
) -> None:
    """Write the last variable, less its offset and fit on the others, to the final source."""
    variables = centre.shape[1]
    deviations, out = np.empty((variables, 1, LANES)), sources[variables]
    for first_pack in range(0, len(centre), panel):
        for row in range(samples):
            for pack in range(first_pack, min(first_pack + panel, len(centre))):
                cell = pack * LANES
                value = splat(0)
                for v in range(variables):
                    address = sources[v, 0] + row * sources[v, 1] + cell * sources[v, 2]
                    value = read(address, sources[v, 2], cells - cell, sources[v, 3])
                    value = where(differs(value, fills[v, 0]), value, np.nan)
                    value = where(
                        differs(value, fills[v, 1]), value - get(centre, (pack, v)), np.nan
                    )
                    put(deviations, (v, 0), value)
                value -= get(offsets, (pack, groups[row], 0))
                value -= _fitted(deviations, 0, 0, coefficients, pack, groups[row], 0)
                write(out[0] + row * out[1] + cell * out[2], out[2], cells - cell, out[3], value)
