"""Moments of overlapping windows, at a cost that does not depend on their length.

Cut the series into segments of the window's length. Each window is then the end of one segment
and the start of the next, so it is the merge of two cumulative sums. Nothing is subtracted, so a
wild value spoils only the windows that hold it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xregr.stats.core.lane_layout import to_lanes
from xregr.stats.core.moments import CLOCKS, Moments, merge
from xregr.stats.core.statistic import Array, Tile

#: Up to this many samples a slot, summing each window directly is quicker.
SHORT = 128


def pays(tile: Tile, names: Sequence[str], codes: Array | None) -> bool:
    """Whether the tile's cells are long windows, each one sample after the last."""
    arrays = [tile.arrays[name] for name in (*names, "weights") if name in tile.arrays]
    if not all(a.shape == tile.shape and a.strides[0] == a.strides[1] != 0 for a in arrays):
        return False
    slots = 1 if codes is None else len(np.unique(codes))
    return min(tile.shape) > 1 and tile.shape[0] > SHORT * slots and _weighs_evenly(tile)


def _weighs_evenly(tile: Tile) -> bool:
    """Segments are centred on their first sample, which if it is light may also be wild."""
    if "weights" not in tile.arrays:
        return True
    weights = np.append(tile.arrays["weights"][0], tile.arrays["weights"][1:, -1])
    weights = weights[weights > 0]
    return not len(weights) or weights.max() <= 1e6 * weights.min()


def summarise(tile: Tile, names: Sequence[str], codes: Array | None) -> Moments:
    """As `moments.summarise`, for slots whose rows are evenly spaced."""
    window, cells = tile.shape
    series = replace(
        tile, arrays={n: np.append(a[0], a[1:, -1])[:, None] for n, a in tile.arrays.items()}
    )
    values = np.array([series.floats(name)[:, 0] for name in names])
    weights = series.floats("weights")[:, 0] if "weights" in tile.arrays else 1
    weights = np.where(np.isnan(values).any(axis=0), 0, np.nan_to_num(weights))
    precision = np.array([tile.precision(name) for name in names])

    codes = np.zeros(window, np.intp) if codes is None else codes
    parts, halves = [], {}
    for code in np.unique(codes):
        rows = np.flatnonzero(codes == code)
        shape = (len(rows), int(rows[1] - rows[0]) if len(rows) > 1 else 1)
        if shape not in halves:
            halves[shape] = _halves(values, weights, *shape)
        for half in halves[shape]:
            lanes = to_lanes(half[:, rows[0] : rows[0] + cells])
            centre, totals, sums = np.split(lanes, [len(names), len(names) + 6], axis=1)
            sums = np.ascontiguousarray(sums[:, None])
            parts.append(Moments(cells, np.array([code]), sums, centre, totals, precision))
    merged = merge(parts)
    if clocks := [tile.column(name) for name in CLOCKS if name in tile.arrays]:
        ends = _ends(weights > 0, window, cells)
        merged.totals[:, 2:] = to_lanes(np.concatenate([clocks[0][ends], clocks[-1][ends]]))
    return merged


def _halves(values: Array, weights: Array, length: int, stride: int) -> tuple[Array, Array]:
    """For the window at each sample, the sums over its end of a segment and its start of one."""
    segments = len(weights) // (length * stride) + 2
    padded = np.zeros((len(values) + 1, segments * length * stride))
    padded[0, : len(weights)], padded[1:, : len(weights)] = weights, values
    cut = padded.reshape(-1, segments, length, stride)
    ends = _cumulative(cut[:, :-1, ::-1])[:, :, ::-1]
    starts = np.zeros_like(ends)
    starts[:, :, 1:] = _cumulative(cut[:, 1:])[:, :, :-1]
    return ends.reshape(len(ends), -1), starts.reshape(len(ends), -1)


def _cumulative(cut: Array) -> Array:
    """Centres, totals and sums along each segment, about its first valid sample."""
    weights, values = cut[0], cut[1:]
    valid = weights > 0
    centre = np.take_along_axis(values, valid.argmax(axis=1)[None, :, None], axis=2)
    terms = [1, *np.where(valid, values - centre, 0)]
    products = [weights * a * b for i, a in enumerate(terms) for b in terms[: i + 1]]
    sums = np.cumsum([valid, weights**2, *products], axis=2)
    centres = np.broadcast_to(np.where(sums[0] > 0, centre, 0), values.shape)
    return np.concatenate([centres, sums[:2], np.zeros((4, *sums.shape[1:])), sums[2:]])


def _ends(valid: Array, window: int, cells: int) -> Array:
    """The first and last valid row of each window."""
    index, starts = np.arange(len(valid)), np.arange(cells)
    following = np.minimum.accumulate(np.where(valid, index, len(valid))[::-1])[::-1]
    preceding = np.maximum.accumulate(np.where(valid, index, 0))
    return np.clip([following[starts], preceding[starts + window - 1]] - starts, 0, window - 1)
