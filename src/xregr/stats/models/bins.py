"""The mean, sum or extreme of each bin of rows, and weighted means. Parts merge in any order."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from xregr.stats.core.statistic import (
    DEFAULT_FILL,
    Array,
    Output,
    Reduction,
    Sweep,
    Tile,
    add_up,
    keep_summary,
)

#: For each way: the kernels' sign, the total of nothing, and how two totals combine.
_WAYS: dict[str, tuple[float, float, np.ufunc]] = {
    "mean": (0.0, 0.0, np.add),
    "sum": (0.0, 0.0, np.add),
    "max": (1.0, -math.inf, np.maximum),
    "min": (-1.0, math.inf, np.minimum),
}
#: The values in a tile of a weighted mean.
_TILE = 2**20


class Totals(NamedTuple):
    #: Ascending, along the first axis of the other two.
    bins: Array
    totals: Array
    counts: Array


@dataclass(frozen=True)
class Binning:
    """Arrays have their rows first, and may lie in memory in any order."""

    how: str
    #: A value that also means missing.
    fill: float
    dtype: np.dtype[Any]

    def summarise(self, parts: Sequence[Array], runs: Sequence[Array]) -> Totals:
        """Each part has its runs: rows of a start, a stop and a bin."""
        from xregr.stats.kernels.bins import add_rows, add_series

        bins = np.unique(np.concatenate([own[:, 2] for own in runs]))
        order = memory_order(parts[0])
        axis, (sign, empty, _) = order.index(0), _WAYS[self.how]
        shape = [parts[0].shape[a] if a else len(bins) for a in order]
        outer, inner = math.prod(shape[:axis]), math.prod(shape[axis + 1 :])
        dtype = _float_type(parts[0])
        totals = np.full(shape, empty, dtype if sign else np.float64)
        counts, rule = np.zeros(shape, np.int32), tuple(map(dtype, (sign, self.fill, empty)))
        for part, own in zip(parts, runs, strict=True):
            first, last = own[:, 0].min(), own[:, 1].max()
            if part.transpose(order).flags.c_contiguous and axis:
                first, last = 0, len(part)  # Cutting these rows would need a copy.
            values = _for_kernel(part[first:last].transpose(order), dtype).reshape(-1)
            (add_series if inner == 1 else add_rows)(
                values, (outer, int(last - first), len(bins), inner),
                np.column_stack([own[:, :2] - first, np.searchsorted(bins, own[:, 2])]),
                rule, totals.reshape(-1), counts.reshape(-1),
            )  # fmt: skip
        return Totals(bins, *(array.transpose(np.argsort(order)) for array in (totals, counts)))

    @np.errstate(invalid="ignore", over="ignore")
    def merge(self, summaries: Sequence[Totals], bins: Array) -> Totals:
        """Only these bins."""
        if len(summaries) == 1 and np.array_equal(summaries[0].bins, bins):
            return summaries[0]
        (_, empty, combine), like = _WAYS[self.how], summaries[0]
        shape = (len(bins), *like.totals.shape[1:])
        totals = np.full_like(like.totals, empty, shape=shape)
        counts = np.zeros_like(like.counts, shape=shape)
        for summary in summaries:
            _, *rows = np.intersect1d(bins, summary.bins, True, return_indices=True)
            mine, theirs = map(_consecutive, rows)
            totals[mine] = combine(totals[mine], summary.totals[theirs])
            counts[mine] += summary.counts[theirs]
        return Totals(bins, totals, counts)

    @np.errstate(all="ignore")
    def finish(self, summaries: Sequence[Totals], first: int, needed: Array) -> Array:
        """The bins from the `first` on, with NaN where fewer values are held than `needed`."""
        _, totals, counts = self.merge(summaries, first + np.arange(len(needed)))
        values = np.empty_like(totals, self.dtype)
        if self.how == "mean":
            np.divide(totals, counts, out=values, casting="same_kind")
        else:
            values[...] = totals
        np.copyto(values, np.nan, where=(needed > counts.T).T)
        return values


def weighted_mean(samples: int, dtype: DTypeLike) -> Reduction:
    """Of "y" by "weights", over about so many samples."""
    sweep = Sweep(_weighted_sums, add_up, keep_summary, size=2, tile_size=_TILE)
    return Reduction([sweep], _mean, {"mean": Output(dtype=dtype)}, max(_TILE // samples, 1))


def _weighted_sums(tile: Tile, _: None) -> tuple[Array]:
    from xregr.stats.kernels.bins import add_weighted

    dtype, sums = _float_type(tile.arrays["y"]), np.empty((2, tile.shape[1]))
    values = _for_kernel(np.broadcast_to(tile.arrays["y"], tile.shape).T, dtype)
    weights = tile.arrays["weights"].T
    weights = _for_kernel(np.broadcast_to(weights, (len(weights), tile.shape[0])), np.float64)
    add_weighted(values, weights, dtype(tile.fills.get("y", DEFAULT_FILL)), sums)
    return (sums,)


def _mean(summary: tuple[Array]) -> dict[str, Array]:
    return {"mean": summary[0][0] / summary[0][1]}


def _float_type(values: Array) -> Any:
    return np.float32 if values.dtype == np.float32 else np.float64


def _for_kernel(values: Array, dtype: DTypeLike) -> Array:
    """Contiguous and read-only, so that one compilation serves every array."""
    values = np.ascontiguousarray(values, dtype).view()
    values.flags.writeable = False
    return values


def memory_order(array: Array) -> list[int]:
    """The axes from the longest stride to the shortest."""
    return sorted(range(array.ndim), key=lambda a: (array.shape[a] > 1, -abs(array.strides[a])))


def _consecutive(rows: Array) -> Array | slice:
    return slice(rows[0], rows[-1] + 1) if len(rows) and np.ptp(rows) < len(rows) else rows
