"""Counts and selects among all pairs of samples without listing them.

Samples come lined up by group, then x, then y. A pair's slope is below b exactly when
``y - b x`` puts the two out of that order, so a merge sort counts the slopes below any b.
"""

from typing import Any

import numpy as np

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import inlined, kernel

#: Runs this short are ranked by comparing all their pairs, which vectorises.
RUN = 32
#: Slopes this close, relative to their size, differ only by rounding.
HAIR = 2.0**-51
SMALLEST = 1e-280
#: A guard against overflowing values. The usual number is 3.
MOST_TRIALS = 10_000

#: Keys and the samples they belong to, each with a spare second row, and room for one run.
Sorter = tuple[Array, Array, Array]


@inlined
def _sorter(size: int) -> Sorter:
    keys, samples = np.zeros((2, size + RUN)), np.zeros((2, size + RUN), np.uint32)
    return keys, samples, np.zeros(RUN)


@kernel
def _sort(sorter: Sorter, start: int, stop: int) -> int:
    """Stably sort a stretch of the first rows, and return how many pairs were out of order."""
    keys, samples, run = sorter
    # Unsigned indices spare the checks for negative ones.
    one: Any = np.uint64(1)
    inversions: Any = 0
    for first in range(start, stop, RUN):
        length = min(RUN, stop - first)
        for i in range(RUN):
            run[i] = keys[0, np.uint64(first + i)]
        for i in range(length):
            key, rises, falls = run[i], 0, 0
            for j in range(RUN):
                rises += (j < i) & (run[j] > key)
                falls += (j > i) & (j < length) & (run[j] < key)
            place = np.uint64(first + i - rises + falls)
            keys[1, place], samples[1, place] = key, samples[0, np.uint64(first + i)]
            inversions += falls

    source, width = one, RUN
    while width < stop - start:
        target = one - source
        for first in range(start, stop, 2 * width):
            middle, end = (
                np.uint64(min(first + width, stop)),
                np.uint64(min(first + 2 * width, stop)),
            )
            left, right, place = np.uint64(first), middle, np.uint64(first)
            while left < middle and right < end:
                jumps = np.uint64(keys[source, right] < keys[source, left])
                taken = left + (right - left) * jumps
                keys[target, place] = keys[source, taken]
                samples[target, place] = samples[source, taken]
                inversions += np.int64((middle - left) * jumps)
                left, right, place = left + one - jumps, right + jumps, place + one
            taken = left if left < middle else right
            while place < end:
                keys[target, place] = keys[source, taken]
                samples[target, place] = samples[source, taken]
                taken, place = taken + one, place + one
        source, width = target, 2 * width
    if source:
        for i in range(np.uint64(start), np.uint64(stop)):
            keys[0, i], samples[0, i] = keys[1, i], samples[1, i]
    return inversions


@kernel
def count_pairs(x: Array, y: Array, bounds: Array, counts: Array) -> None:
    """Count each row's pairs in which y falls as x rises, and those tied in both."""
    sorter = _sorter(y.shape[1])
    keys = sorter[0]
    for cell in range(len(y)):
        for group in range(bounds.shape[1] - 1):
            start, stop, tied = bounds[cell, group], bounds[cell, group + 1], 0
            for i in range(start, stop):
                keys[0, i] = y[cell, i]
                same = i > start and x[cell, i] == x[cell, i - 1] and y[cell, i] == y[cell, i - 1]
                tied = tied + 1 if same else 0
                counts[1, cell] += tied
            counts[0, cell] += _sort(sorter, start, stop)


@inlined
def _height(x: float, y: float, slope: float) -> float:
    return -x if slope == np.inf else y - slope * x


@inlined
def _rounded_off(x: float, y: float, slope: float, height: float) -> float:
    """What `_height` lost, which orders large values whose heights are equal."""
    return 0.0 if slope == np.inf else (y - height) - slope * x


@kernel
def _count_below(x: Array, y: Array, bounds: Array, slope: float, sorter: Sorter) -> int:
    """The number of slopes below this one. Leaves the samples sorted by their heights."""
    keys, samples, below = sorter[0], sorter[1], 0
    for i in range(bounds[-1]):
        keys[0, i], samples[0, i] = _height(x[i], y[i], slope), i
    for group in range(len(bounds) - 1):
        start, end = bounds[group], bounds[group + 1]
        below += _sort(sorter, start, end)
        while start < end:
            stop, height = start + 1, keys[0, start]
            while stop < end and keys[0, stop] == height:
                stop += 1
            if stop - start > 1:
                for i in range(start, stop):
                    keys[0, i] = _rounded_off(x[samples[0, i]], y[samples[0, i]], slope, height)
                below += _sort(sorter, start, stop)
            start = stop
    return below


@kernel
def _list_crossings(
    x: Array, y: Array, bounds: Array, order: Array, slope: float, heights: Array, listed: Array
) -> int:
    """Re-sort the order at a lower slope by insertion, and list the slopes of the pairs swapped.

    Stops when the list is full, and returns its length.
    """
    count = 0
    for group in range(len(bounds) - 1):
        for i in range(bounds[group], bounds[group + 1]):
            own, place = order[i], i
            height = _height(x[own], y[own], slope)
            while place > bounds[group] and heights[place - 1] >= height:
                other = order[place - 1]
                if heights[place - 1] == height and (
                    _rounded_off(x[other], y[other], slope, height)
                    <= _rounded_off(x[own], y[own], slope, height)
                ):
                    break
                if count == len(listed):
                    return count
                listed[count] = (y[own] - y[other]) / (x[own] - x[other])
                order[place], heights[place] = other, heights[place - 1]
                count, place = count + 1, place - 1
            order[place], heights[place] = own, height
    return count


@inlined
def _one_between(
    x: Array, y: Array, bounds: Array, order: Array, high: float, sorter: Sorter
) -> float:
    """Some pair's slope, above the one that gave this order and below `high`."""
    keys, samples, listed = sorter
    for i in range(bounds[-1]):
        samples[0, i] = order[i]
    count = _list_crossings(x, y, bounds, samples[0], high, keys[0], listed)
    return listed[count // 2] if count else np.nan


@inlined
def _first_guess(
    x: Array, y: Array, bounds: Array, pairs: int, sorter: Sorter, hint: Array
) -> None:
    """Make a hint from the slopes between samples half their group apart."""
    slopes, count = sorter[0][0], np.int64(0)
    for group in range(len(bounds) - 1):
        half = (bounds[group + 1] - bounds[group]) // 2
        for i in range(bounds[group], bounds[group + 1] - half):
            if x[i + half] > x[i]:
                slopes[count] = (y[i + half] - y[i]) / (x[i + half] - x[i])
                count += 1
    _sort(sorter, np.int64(0), count)
    median, spread = slopes[count // 2], slopes[3 * count // 4] - slopes[count // 4]
    if spread == 0:
        spread = max(slopes[count - 1] - slopes[0], abs(median), SMALLEST)
    # The factor is that of normal noise on even steps.
    hint[0], hint[1], hint[2] = median, pairs / 2, 2.8 * spread / pairs


@kernel
def _bracket(
    x: Array,
    y: Array,
    bounds: Array,
    pairs: int,
    wanted: int,
    hint: Array,
    sorter: Sorter,
    order: Array,
) -> tuple[float, int, int]:
    """Close in on the `wanted` slope until few enough are left to list, or all are equal.

    Returns the upper end and the counts below both ends, with the lower end's `order`.
    """
    low, high, below_low, below_high = -np.inf, np.inf, 0, pairs
    for i in range(bounds[-1]):
        order[i] = i
    if np.isnan(hint[0]):
        _first_guess(x, y, bounds, pairs, sorter, hint)
    slope, previous, below, spacing = hint[0], hint[0], hint[1], hint[2]
    room, stalls, follow_up = max(bounds[-1], RUN), 0, np.nan
    for trial in range(MOST_TRIALS):
        left = below_high - below_low
        if left <= room or high - low < 4 * HAIR * abs(low):
            break
        # Aim a little past the target, on the side where the bracket is looser.
        aim = wanted + (room if below_high - wanted > wanted - below_low else -room) / 5
        if high - low == np.inf:
            slope, stalls = slope + (aim - below) * spacing, 0
        elif low < follow_up < high:
            slope = follow_up
        elif stalls < 2:
            slope += (aim - below) * spacing
            if not low < slope < high:
                slope = low + (high - low) * ((aim - below_low) / left)
        elif stalls % 2 == 0:
            # Many equal slopes defeat interpolation, so try either side of an actual one.
            actual = _one_between(x, y, bounds, order, high, sorter)
            slope, follow_up = actual - HAIR * abs(actual), actual + HAIR * abs(actual)
            slope = slope if slope > low else follow_up
        if high - low < np.inf and not low < slope < high:
            slope = low + (high - low) / 2
            if not low < slope < high:
                break
        before, below = below, _count_below(x, y, bounds, slope, sorter)
        # The secant's spacing, but never so much longer that one step overshoots wildly.
        secant = (slope - previous) / (below - before)
        if trial:
            spacing = secant if 0 < secant < 16 * spacing else 16 * spacing
        previous = slope
        if below > wanted:
            high, below_high = slope, int(below)
        else:
            low, below_low = slope, int(below)
            for i in range(bounds[-1]):
                order[i] = sorter[1][0, i]
        stalls = stalls + 1 if 2 * (below_high - below_low) > left else 0
    if high - low < np.inf and below_high - below_low <= room:
        hint[0], hint[1], hint[2] = low, below_low, (high - low) / (below_high - below_low)
    return high, below_low, below_high


@kernel
def select_slopes(
    x: Array, y: Array, bounds: Array, pairs: Array, wanted: Array, hints: Array, slopes: Array
) -> None:
    """Find the slopes at the `wanted` places among each row's sorted `pairs`. Skips places < 0.

    A row's hint is a slope, about how many lie below it, and their spacing there. It only saves
    time. It may start as NaN, and is updated for the next call.
    """
    room = max(y.shape[1], RUN)
    sorter, order = _sorter(room), np.zeros(room, np.uint32)
    listed, heights = sorter[0][0, :room], np.zeros(room)
    for cell in range(len(y)):
        xs, ys, edges = x[cell], y[cell], bounds[cell]
        first = last = count = 0
        for k in range(wanted.shape[1]):
            place = wanted[cell, k]
            if place < 0:
                continue
            if not first <= place < last:
                high, first, last = _bracket(
                    xs, ys, edges, pairs[cell], place, hints[cell], sorter, order
                )
                count = _list_crossings(xs, ys, edges, order, high, heights, listed)
                _sort(sorter, np.int64(0), count)
            slopes[cell, k] = listed[min(place - first, count - 1)] if count else np.nan
