"""A tile's arrays and samples, as the kernels that read them in place take them."""

from collections.abc import Sequence

import numpy as np

from xregr.stats.core.lane_layout import packs
from xregr.stats.core.statistic import DEFAULT_FILL, Array, Tile

#: The packs whose sums stay in cache while their samples go by.
_PANEL = 256


class Sources:
    """The kernels' table of addresses and strides. It keeps the arrays behind them alive."""

    def __init__(self, tile: Tile, names: Sequence[str], *outputs: Array) -> None:
        self._arrays = [*(_as_float(tile.arrays[name]) for name in names), *outputs]
        layouts = [
            (*(stride * (size > 1) for stride, size in zip(a.strides, a.shape, strict=True)),)
            for a in self._arrays
        ]
        self.table = np.array(
            [(a.ctypes.data, *s, a.itemsize) for a, s in zip(self._arrays, layouts, strict=True)],
            np.int64,
        )
        self.fills = np.array(
            [(DEFAULT_FILL, tile.fills.get(name, DEFAULT_FILL)) for name in names]
        )
        # Follow memory: across all the cells if they are adjacent, else along each pack's series.
        along_series = any(0 < abs(sample) < abs(cell) for sample, cell in layouts)
        self.panel = 1 if along_series else min(packs(tile.shape[1]), _PANEL)


def _as_float(values: Array) -> Array:
    if values.dtype in (np.dtype("=f4"), np.dtype("=f8")):
        return values
    return values.astype(np.float32 if np.can_cast(values.dtype, np.float32) else np.float64)


def lined_up(samples: int, codes: Array | None) -> tuple[Array, Array, Array]:
    """The rows in the order of their codes, each one's place among the codes met, and those."""
    rows = np.arange(samples)
    if codes is None:
        return rows, np.zeros(samples, np.intp), np.zeros(1, np.intp)
    rows = rows if codes.min(initial=0) >= 0 else np.flatnonzero(codes >= 0)
    rows = rows[np.argsort(codes[rows], kind="stable")]
    counts = np.bincount(codes[rows])
    present = np.flatnonzero(counts)
    return rows, np.repeat(np.arange(len(present)), counts[present]), present
