"""Average ranks from a sort order, under each cell's own mask."""

import numpy as np

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import kernel


@kernel
def average_ranks(
    values: Array,
    order: Array,
    valid: Array,
    groups: Array,
    bounds: Array,
    tolerance: Array,
    ranks: Array,
    ties: Array,
) -> None:
    """Rank each row's `valid` samples within their groups, counting on from the group's bound.

    `values` and their `order` may have one row for all cells. Values no further apart than
    `tolerance` tie, and `ties` gets each group's numbers of tied pairs and of tied triples.
    """
    cells, samples = valid.shape
    lined_up = np.empty(samples + 1, np.uint64)
    ends = np.empty(bounds.shape[1], np.int64)
    for cell in range(cells):
        row = cell if len(values) > 1 else 0
        for i in range(samples):
            ranks[cell, i] = np.nan
        if bounds[cell, -1] == 0:
            continue
        for group in range(len(ends)):
            ends[group] = bounds[cell, group]
        # Missing samples go to a spare place, since a branch on them would be unpredictable.
        for i in range(samples):
            sample = np.uint64(order[row, i])
            own, counts = np.uint64(groups[sample]), valid[cell, sample]
            lined_up[np.uint64(ends[own] if counts else samples)] = sample
            ends[own] += counts

        for group in range(len(ends) - 1):
            start, reach = bounds[cell, group], -np.inf
            for place in range(start, bounds[cell, group + 1]):
                sample = lined_up[np.uint64(place)]
                if not values[row, sample] <= reach:
                    start, reach = place, values[row, sample] + tolerance[cell]
                    ranks[cell, sample] = place
                    continue
                tied = place - start
                ties[0, cell, group] += tied
                ties[1, cell, group] += tied * (tied - 1) / 2
                last = place + 1 == bounds[cell, group + 1]
                if last or values[row, lined_up[place + 1]] > reach:
                    for other in range(start, place + 1):
                        ranks[cell, lined_up[other]] = (start + place) / 2
