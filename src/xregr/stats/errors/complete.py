"""Block sums less the cycle for cells without gaps, from the reading that fits the cycle.

Their regressors' cycle is known before any reading. y's comes off the block sums afterwards, as
all such cells share the sums of the cycle's terms.
"""

from dataclasses import replace

import numpy as np

from xregr.stats.core import moments
from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.lane_layout import from_lanes, to_lanes
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.model import Model, groups_of
from xregr.stats.core.moments import Moments, entry_table
from xregr.stats.core.statistic import Array, Tile, swept
from xregr.stats.errors.layout import Layout

#: What a statistic reads if its tiles should have the arrays of `less_cycle`.
LESS_CYCLE = "less cycle"


def _names(model: Model) -> list[str]:
    return [f"{name} {LESS_CYCLE}" for name in model.regressors]


def less_cycle(model: Model, shared: Tile) -> dict[str, Array]:
    """The regressors less their cycle, from a tile of one cell that has all but y."""
    tile = shared.replacing({"y": np.zeros(shared.shape)})
    with np.errstate(all="ignore"):
        fit = swept([solving_sweep(replace(model, constants=()))], tile)
        return {name: fit.remainder(tile, k, after=0)[:, 0] for k, name in enumerate(_names(model))}


def summarise(model: Model, tile: Tile, layout: Layout) -> list[Moments]:
    """Of y by block, and of the cycle's terms by block and group. None without `less_cycle`."""
    if not (names := _names(model)) or names[0] not in tile.arrays:
        return []
    blocks = layout.codes(tile)
    tile = replace(tile, arrays={n: a for n, a in tile.arrays.items() if n not in moments.CLOCKS})
    slots = blocks.astype(np.intp) * max(model.groups, 1) + groups_of(tile)
    return [
        moments.summarise(tile, [*names, "y"], blocks),
        moments.summarise(tile.of_cells(slice(1)), [*model.harmonics, *names], slots),
    ]


def cells(fit: Solution, terms: Moments) -> Array:
    return fit.n == terms.totals[0, 0, 0]


def without_cycle(fit: Solution, by_block: Moments, terms: Moments) -> Moments:
    """y's moments with its cycle taken off, but for its own squares, which stay as they were."""
    waves, size, groups = len(fit.model.harmonics), len(fit.slopes), max(fit.model.groups, 1)
    centre, shared_centre = by_block.centre.copy(), terms.centre[0, :, 0]
    cycle = fit.removal([size], after=0)
    amplitudes = np.broadcast_to(cycle.coefficients[:, :, 0], (groups, waves, len(fit.n)))
    levels = cycle.offsets[:, 0] + (cycle.centre[-1] - from_lanes(centre[:, -1], len(fit.n)))
    levels += (amplitudes * (shared_centre[:waves, None] - cycle.centre[:waves])).sum(axis=1)
    coefficients = np.nan_to_num(np.concatenate([levels[:, None], amplitudes], axis=1))

    # (block, [1, regressors], group, [1, harmonics])
    table = np.zeros((len(by_block.slots), size + 1, groups, waves + 1))
    pairs = entry_table(waves + size + 1)[[0, *range(waves + 1, waves + size + 1)], : waves + 1]
    blocks = np.searchsorted(by_block.slots, terms.slots // groups)
    table[blocks, :, terms.slots % groups] = terms.sums[0, :, :, 0][:, pairs]
    taken = table.reshape(-1, groups * (waves + 1)) @ to_lanes(np.concatenate(coefficients))
    taken = taken.reshape(len(centre), len(table), size + 1, -1)
    taken[:, :, 1:] += (shared_centre[waves:, None] - centre[:, :-1])[:, None] * taken[:, :, :1]

    sums = by_block.sums.copy()
    sums[:, :, -size - 2 : -1] -= taken
    centre[:, -1] = 0
    return replace(by_block, sums=sums, centre=centre)
