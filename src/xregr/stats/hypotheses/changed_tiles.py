"""Sweeps of something other than y itself, such as its differences from another array."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from xregr.stats.core import moments
from xregr.stats.core.statistic import Sweep, Tile

#: The most values in a tile that is copied.
COPIED = 2**20


def on_changed(
    sweeps: Sequence[Sweep], change: Callable[[Tile], Tile], size: int = COPIED
) -> list[Sweep]:
    """The sweeps, of what `change` makes of each tile. `size` bounds its copies."""
    return [
        replace(s, summarise=partial(_of, change, s.summarise), tile_size=min(s.tile_size, size))
        for s in sweeps
    ]


def _of(
    change: Callable[[Tile], Tile], summarise: Callable[..., object], tile: Tile, state: object
) -> object:
    return summarise(change(tile), state)


def on_differences(sweeps: Sequence[Sweep], name: str) -> list[Sweep]:
    """The sweeps, of "y" less the named array."""
    return on_changed(sweeps, partial(_less, name))


def _less(name: str, tile: Tile) -> Tile:
    cells = tile.shape[1]
    removal = moments.Removal(
        np.zeros((2, cells)), np.zeros((1, 1, cells)), np.ones((1, 1, 1, cells))
    )
    differences = moments.subtract(tile, [name, "y"], removal)
    # Two infinite values must spoil the cell, not go missing as the NaN that their difference is.
    if (infinite := np.isinf(tile.arrays[name])).any():
        differences[infinite & np.isinf(tile.arrays["y"])] = np.inf
    return tile.replacing({"y": differences})
