"""The sweep that fits a model."""

from dataclasses import replace
from functools import partial

from xregr.stats.core import folding, gapless, moments, sliding_moments
from xregr.stats.core.gapless import Summary
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.model import Model
from xregr.stats.core.moments import Removal
from xregr.stats.core.statistic import Array, Sweep, Tile


def solving_sweep(model: Model) -> Sweep:
    """The sweep that ends in a `Solution`."""
    size = max(model.groups, 1) * moments.entries(len(model.variables))
    summarise, solve = partial(_by_group, model), partial(_solve, model)
    return Sweep(summarise, gapless.merge, solve, size, tile_size=moments.IN_PLACE)


def model_moments(
    model: Model,
    tile: Tile,
    codes: Array | None,
    removal: Removal | None = None,
    later: bool = False,
) -> Summary:
    """In the slots that `codes` gives, by the quickest way. See `moments.summarise`."""
    names = model.variables
    summary: Summary | None = None
    if removal is None and sliding_moments.pays(tile, names, codes):
        summary = sliding_moments.summarise(tile, names, codes)
    elif folding.pays(tile):
        summary = folding.summarise(tile, names, codes, removal)
    elif removal is None and gapless.pays(tile):
        summary = gapless.summarise(tile, names, codes, later)
    summary = summary or moments.summarise(tile, names, codes, removal=removal, later=later)
    return with_constants(model, tile, summary)


def with_constants(model: Model, tile: Tile, summary: Summary) -> Summary:
    return replace(summary, constants={name: tile.floats(name)[0] for name in model.constants})


def _by_group(model: Model, tile: Tile, _: None) -> Summary:
    return model_moments(model, tile, model.slots(tile))


def _solve(model: Model, summary: Summary, _: None) -> Solution:
    return Solution(summary, model)
