"""Block sums less the cycle for cells without gaps, from the reading that fits the cycle.

Their regressors' cycle is known before any reading. y's comes off the block sums afterwards, as
all such cells share the sums of the cycle's terms.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xregr.stats.core import gapless
from xregr.stats.core.fitting import solving_sweep, with_constants
from xregr.stats.core.gapless import Gapless, Summary
from xregr.stats.core.lane_layout import from_lanes, to_lanes
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.model import Model, groups_of
from xregr.stats.core.moments import LaterSums, entry_table
from xregr.stats.core.statistic import Array, Tile, swept
from xregr.stats.errors.layout import Layout, merge_each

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


def _prepared(model: Model, tile: Tile) -> bool:
    return any(name in tile.arrays for name in _names(model))


def summarise(model: Model, tile: Tile, layout: Layout) -> list[Summary] | None:
    """The fit's moments, y's by block, and those of the cycle's terms by block and group.

    None if y has gaps, or the tile lacks the arrays of `less_cycle`.
    """
    if not _prepared(model, tile):
        return None
    names, blocks = _names(model), layout.codes(tile)
    if not model.groups:
        # With no more slots than blocks, one look at y gives all three.
        every = gapless.summarise(tile, [*model.variables[:-1], *names, "y"], blocks)
        if every is None:
            return None
        waves, plain, less = np.split(
            np.arange(len(every.precision) - 1), [len(model.harmonics), -len(names)]
        )
        fit = with_constants(model, tile, every.in_one_slot().only(np.append(waves, plain)))
        return [fit, every.only(less), every.shared.select(np.append(waves, less)[None])]
    by_block = gapless.summarise(tile, [*names, "y"], blocks)
    by_group = by_block and gapless.summarise(tile, model.variables, model.slots(tile))
    slots = blocks.astype(np.intp) * model.groups + groups_of(tile)
    terms = by_group and gapless.Samples(tile, [*model.harmonics, *names], slots).moments()
    if not (by_block and by_group and terms):
        return None
    return [with_constants(model, tile, by_group), by_block, terms]


def summarise_again(
    fit: Solution, tile: Tile, cells: Array | slice, codes: Array
) -> Gapless | None:
    """Of the regressors and y, less their cycle. None if that has harmonics, or y has gaps."""
    if fit.model.harmonics or not _prepared(fit.model, tile):
        return None
    names = _names(fit.model)
    cycle = fit.removal([len(names)], after=0).of_cells(cells)
    return gapless.summarise(tile, [*names, "y"], codes, cycle=cycle)


def merge(summaries: Sequence[Sequence[Summary]]) -> list[Summary]:
    """Each is as from `summarise`, or the fit's alone. Only that is kept once a cell has a gap."""
    by_group = gapless.merge([own[0] for own in summaries])
    ahead = [own[1:] for own in summaries]
    return [by_group, *(merge_each(ahead) if isinstance(by_group, Gapless) and all(ahead) else ())]


def without_cycle(fit: Solution, by_block: Summary, terms: Summary) -> Gapless:
    """y's moments with its cycle taken off, but for its own squares, which stay as they were."""
    assert isinstance(by_block, Gapless)
    waves, size, groups = len(fit.model.harmonics), len(fit.slopes), max(fit.model.groups, 1)
    centre = terms.cell_centre[:, 0]
    cycle = fit.removal([size], after=0)
    amplitudes = np.broadcast_to(cycle.coefficients[:, :, 0], (groups, waves, len(fit.n)))
    levels = cycle.offsets[:, 0] + (cycle.centre[-1] - from_lanes(by_block.level, len(fit.n)))
    levels += (amplitudes * (centre[:waves, None] - cycle.centre[:waves])).sum(axis=1)
    coefficients = np.concatenate([levels[:, None], amplitudes], axis=1)
    coefficients[np.isnan(coefficients)] = 0

    # (block, the last row, group, [1, harmonics])
    table = np.zeros((len(by_block.slots), size + 2, groups, waves + 1))
    pairs = entry_table(waves + size + 1)[[0, *range(waves + 1, waves + size + 1)], : waves + 1]
    blocks = np.searchsorted(by_block.slots, terms.slots // groups)
    table[blocks, :-1, terms.slots % groups] = terms.sums[:][0, :, :, 0][:, pairs]
    shifts = centre[waves:] - by_block.shared.centre[0, :, 0]
    table[:, 1:-1] += shifts[:, None, None] * table[:, :1]
    by_cell = to_lanes(np.concatenate(coefficients))

    def corrected(own: slice) -> Array:
        sums = by_block.last_row[own]
        taken = (table.reshape(-1, by_cell.shape[1]) @ by_cell[own]).reshape(sums.shape)
        return np.subtract(sums, taken, out=taken)

    level = np.where(by_block.live, 0, np.nan)
    return replace(by_block, level=level, last_row=LaterSums(corrected))
