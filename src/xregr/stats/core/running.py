"""Any reduction, in a centred window around each sample."""

from collections.abc import Mapping
from functools import partial
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from xregr.stats.core.moments import IN_PLACE
from xregr.stats.core.statistic import Array, Reduction, Tile, Transform, swept


def running(
    reduction: Reduction, window: int, layout: Mapping[str, Array], period: int = 1
) -> Transform:
    """For rows one step apart. `layout` holds the arrays that are the same in every window.

    Its "calendar step" counts from 0. Each window adds its own first step, modulo the `period`,
    as the tile array "row step" gives it.
    """
    write = partial(_write, reduction, window, layout, period)
    return Transform([], write, reduction.outputs, tile_cells=32 * period, halo=window // 2)


def _write(
    reduction: Reduction,
    window: int,
    layout: Mapping[str, Array],
    period: int,
    tile: Tile,
    _: None,
    out: Mapping[str, Array],
) -> None:
    """Lay the cells' series end to end, so that every window is a cell of one overlapping view."""
    rows, cells = tile.shape
    own, first = tile.own.stop - tile.own.start, tile.own.start - window // 2
    length = -(-(own + window - 1) // period) * period
    held = slice(max(first, 0), min(first + length, rows))
    arrays = dict(tile.arrays)
    first_step = int(arrays.pop("row step")[0, 0]) + first if period > 1 else 0
    views = {}
    for name, array in arrays.items():
        dtype = array.dtype.type if array.dtype.kind == "f" else np.float64
        series = np.full(cells * length + window - 1, np.nan, dtype)
        inside = series[: cells * length].reshape(cells, length)
        inside[:, held.start - first : held.stop - first] = np.broadcast_to(array, tile.shape)[
            held
        ].T
        views[name] = sliding_window_view(series, window).T

    width = max(8192, window)
    if (size := min(sweep.tile_size for sweep in reduction.sweeps)) < IN_PLACE:
        width = max(size // window, 1)
    if any(sweep.merge is None for sweep in reduction.sweeps):
        width = min(width, reduction.tile_cells)
    results = {
        name: np.empty((*output.axes.values(), cells * length), output.dtype)
        for name, output in reduction.outputs.items()
    }
    count = (cells - 1) * length + own
    for batch, phase in product(range(0, count, width * period), range(period)):
        starts = range(count)[batch + phase : batch + width * period : period]
        if not starts:
            continue
        part = slice(starts.start, starts.stop, period)
        arrays = {name: view[:, part] for name, view in views.items()} | dict(layout)
        if period > 1:
            arrays["calendar step"] = layout["calendar step"] + (first_step + phase) % period
        windows = Tile(arrays, (window, len(starts)), tile.fills, slice(0, window))
        reported = reduction.report(swept(reduction.sweeps, windows))
        for name, result in results.items():
            result[..., part] = reported[name].reshape(*result.shape[:-1], -1)
    for name, result in results.items():
        out[name][...] = result.reshape(*result.shape[:-1], cells, length)[..., :own].swapaxes(
            -1, -2
        )
