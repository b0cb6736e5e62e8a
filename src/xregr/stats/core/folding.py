"""Moments of one long series, with its samples dealt out to the kernel's lanes.

Lane k sees the series from k periods on, so that a row's lanes have the same time of day or year.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from xregr.stats.core import moments
from xregr.stats.core.lane_layout import LANES
from xregr.stats.core.model import groups_of
from xregr.stats.core.moments import CLOCKS, Moments, Removal
from xregr.stats.core.statistic import Array, Tile

#: With fewer samples, dealing them out costs more than it saves.
_LONG = 2**14


def pays(tile: Tile) -> bool:
    if tile.shape[1] > 1 or tile.shape[0] < _LONG or "first group" in tile.arrays:
        return False
    clocks = [tile.column(name) for name in CLOCKS if name in tile.arrays]
    return not clocks or bool((clocks[-1][1:] > clocks[-1][:-1]).all())


def summarise(
    tile: Tile, names: Sequence[str], codes: Array | None, removal: Removal | None
) -> Moments:
    """As `moments.summarise`."""
    codes = np.zeros(tile.shape[0], np.int8) if codes is None else codes
    keys = [codes, *([tile.column("phase")] if "phase" in tile.arrays else [])]
    period = len(np.unique(groups_of(tile.of_rows(slice(1024)))))
    size = len(codes) // (LANES * period) * LANES * period
    alike = np.ones((size // (LANES * period), period), bool)
    for key in keys:
        changes = np.flatnonzero(key[period:size] != key[: max(size - period, 0)])
        changes = changes[changes // period % LANES < LANES - 1]
        alike[changes // (LANES * period), changes % period] = False

    leading = np.full((len(alike), LANES, period), -1, codes.dtype)
    leading[:, 0] = np.where(alike, codes[:size].reshape(leading.shape)[:, 0], -1)
    rest = np.append(np.repeat(~alike[:, None], LANES, axis=1), np.ones(len(codes) - size, bool))
    parts = []
    if alike.any():
        parts.append(_across_lanes(tile, names, leading.ravel(), removal, period))
    if len(rows := np.flatnonzero(rest)):
        parts.append(moments.summarise(tile.of_rows(rows), names, codes[rows], removal=removal))
    return moments.merge(parts)


def _across_lanes(
    tile: Tile, names: Sequence[str], codes: Array, removal: Removal | None, period: int
) -> Moments:
    reach = (LANES - 1) * period
    length = len(codes) - reach
    arrays = {
        name: sliding_window_view(tile.column(name), reach + 1)[:length, ::period]
        for name in (*names, "weights", "phase")
        if name in tile.arrays
    }
    arrays["time"] = np.arange(length)[:, None]
    dealt = replace(tile, arrays=arrays, shape=(length, LANES))
    removal = removal and removal.of_cells(np.zeros(LANES, np.intp))
    summary = moments.summarise(dealt, names, codes[:length], removal=removal)

    totals, met = summary.totals, summary.totals[:, :1] > 0
    rows = np.where(met, totals[:, 2:4] + period * np.arange(LANES), 0).astype(np.intp)
    clocks = [tile.column(name)[rows] for name in CLOCKS if name in tile.arrays]
    totals[:, 2:] = moments.empty_totals(1)[:, 2:]
    if clocks:
        np.copyto(totals[:, 2:], np.concatenate([clocks[0], clocks[-1]], axis=1), where=met)
    return _as_one_cell(summary)


def _as_one_cell(summary: Moments) -> Moments:
    """Merge the lanes of one pack."""
    totals = moments.empty_totals(1)
    centre = summary.centre.take(np.full(LANES, summary.totals[0, 1].argmax()), axis=-1)
    sums = moments.about(centre, [summary], summary.slots)
    sums[..., 0] = sums.sum(axis=-1)
    totals[:, :2, 0] = summary.totals[:, :2].sum(axis=-1)
    totals[:, 2::2, 0] = summary.totals[:, 2::2].min(axis=-1)
    totals[:, 3::2, 0] = summary.totals[:, 3::2].max(axis=-1)
    return replace(summary, cells=1, sums=sums, centre=centre, totals=totals)
