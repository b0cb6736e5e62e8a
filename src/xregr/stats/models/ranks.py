"""Ranks of whole series. Arrays are (cell, sample), so that numpy sorts along memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from xregr.stats.core.statistic import COUNT, Array, Output, Reduction, Sweep, Tile, keep_summary

#: Computed values tie if they differ by no more than this share of what they were computed from.
ROUNDING = 2.0**-44
_HUGE = 2.0**1023


def on_whole_series(
    compute: Callable[[Tile], Mapping[str, Array]],
    names: Sequence[str],
    reads: tuple[str, ...] = (),
) -> Reduction:
    """The statistic that `compute` finds from a tile of whole series."""
    sweep = Sweep(partial(_compute, compute), None, keep_summary, tile_size=2**17)
    outputs = {name: COUNT if name == "n" else Output() for name in names}
    return Reduction([sweep], dict, outputs, reads=reads)


def _compute(compute: Callable[[Tile], Any], tile: Tile, _: None) -> Any:
    return compute(tile)


def series_of(tile: Tile, name: str) -> Array:
    """An array as float64 rows, NaN where missing. There is one row if all cells share it."""
    rows = np.ascontiguousarray(tile.floats(name).T)
    return rows if rows.shape[1] == tile.shape[0] else np.repeat(rows, tile.shape[0], axis=1)


def with_series(tile: Tile, series: Mapping[str, Array]) -> Tile:
    """The tile with these rows in place of the arrays of the same names."""
    return tile.replacing({name: rows.T for name, rows in series.items()})


@dataclass(frozen=True)
class Ranks:
    #: From 0, with each group counting on from the last. NaN where a sample is missing.
    values: Array
    #: (cell, group)
    tied_pairs: Array
    tied_triples: Array


class Ranker:
    """Ranks within `groups`, over the samples that all the series have.

    A cell with an infinite value keeps its count `n`, but has no `valid` sample.
    """

    def __init__(self, series: Sequence[Array], groups: Array | None = None) -> None:
        self.valid = reduce(np.logical_and, map(np.isfinite, series))
        self.n = np.count_nonzero(self.valid, axis=1)
        counts = self.n[:, None]
        if any(np.isinf(rows).any() for rows in series):
            present = ~reduce(np.logical_or, map(np.isnan, series))
            self.n = np.count_nonzero(present, axis=1)
            counts = np.where(self.n[:, None] == counts, counts, 0)
            self.valid &= counts > 0
        self.groups = np.zeros(self.valid.shape[1], np.intp)
        if groups is not None:
            _, self.groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
            by_group = self.valid[:, np.argsort(self.groups)]
            counts = np.add.reduceat(by_group, sizes.cumsum() - sizes, axis=1, dtype=np.int64)
        #: (cell, group)
        self.counts = counts
        #: (cell, group + 1): where each group's ranks start, and the last ones end.
        self.bounds = np.zeros((len(counts), counts.shape[1] + 1), np.int64)
        counts.cumsum(axis=1, out=self.bounds[:, 1:])

    def rank(self, rows: Array, tolerance: Array | float = 0.0) -> Ranks:
        """Ties share the mean of their ranks."""
        from xregr.stats.kernels.ranking import average_ranks

        ranks, ties = np.empty(self.valid.shape), np.zeros((2, *self.counts.shape))
        average_ranks(
            np.ascontiguousarray(rows), sort_order(rows), self.valid, self.groups, self.bounds,
            np.zeros(len(ranks)) + tolerance, ranks, ties,
        )  # fmt: skip
        return Ranks(ranks, *ties)

    def centred(self, ranks: Ranks) -> Array:
        """Ranks about their group's mean."""
        return ranks.values - self.by_sample(self.bounds[:, :-1] + (self.counts - 1) / 2)

    def by_sample(self, by_group: Array) -> Array:
        return by_group if by_group.shape[1] == 1 else by_group[:, self.groups]

    @cached_property
    def levels(self) -> Array:
        """How many groups have samples."""
        return np.count_nonzero(self.counts, axis=1)

    def quantiles(self, rows: Array, shares: Sequence[float]) -> Array:
        """(share, cell), over all groups: the mean of the two nearest values."""
        ordered = np.where(self.valid, rows, np.inf)
        ordered.sort(axis=1)
        places = np.multiply.outer(shares, np.maximum(self.bounds[:, -1] - 1, 0))
        nearest = np.array([np.floor(places), np.ceil(places)], np.intp)
        return ordered[np.arange(len(ordered)), nearest].mean(axis=0)


def sort_order(rows: Array) -> Array:
    """With missing values last. One NaN would put numpy's vectorised sort out of use."""
    spare = (1 << (rows.shape[1] - 1).bit_length()) - 1
    if np.bitwise_or.reduce(rows.view(np.int64), axis=None) & spare:
        return np.argsort(np.fmin(rows, np.inf), axis=1)
    # Integers and float32 values leave their last bits free to carry an index through a plain
    # sort, which is twice as quick.
    keys = np.fmin(rows, _HUGE, order="C")
    order = np.fmax(keys, -_HUGE, out=keys).view(np.int64)
    order |= np.arange(rows.shape[1])
    keys.sort(axis=1)
    order &= spare
    return order
