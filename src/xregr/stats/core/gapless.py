"""Moments of cells that each have all the samples or none, as a model's fields over sea and land.

If only y differs between them, they share every sum that y has no part in.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from xregr.stats.core import moments
from xregr.stats.core.lane_layout import LANES, empty_lanes, from_lanes, packs, to_lanes
from xregr.stats.core.model import groups_of
from xregr.stats.core.moments import (
    CLOCKS,
    LaterSums,
    Moments,
    Removal,
    after_one,
    entries,
    entry_table,
    lower_triangle,
    over_slots,
)
from xregr.stats.core.sources import Sources, lined_up
from xregr.stats.core.statistic import Array, Tile

#: With fewer samples a slot, a second look at them is quicker than keeping their sums.
_FEW = 8


@dataclass(frozen=True)
class Gapless:
    """A `Solution` reads it as it does `Moments`."""

    cells: int
    #: Of the variables before y, in every lane of one pack.
    shared: Moments
    #: (pack, 1, lane): y's centre, or NaN in a cell without samples.
    level: Array
    #: (pack, slot, variable, lane): the last row of each triangle.
    last_row: Array | LaterSums
    precision: Array
    constants: Mapping[str, Array] = field(default_factory=dict)

    @property
    def slots(self) -> Array:
        return self.shared.slots

    @cached_property
    def live(self) -> Array:
        return ~np.isnan(self.level)

    @cached_property
    def _counted(self) -> Array:
        """(cell,): 1 or 0."""
        return self.live.ravel()[: self.cells].astype(np.float64)

    @cached_property
    def cell_centre(self) -> Array:
        centre = np.append(self.shared.centre[0, :, 0], 0)[:, None] * self._counted
        centre[-1] = np.where(self.live, self.level, 0).ravel()[: self.cells]
        return centre

    @property
    def cell_totals(self) -> Array:
        totals = self.shared.totals[0, :, :1]
        either = np.concatenate([moments.empty_totals(1)[0, :, :1], totals], axis=1)
        return either.take(self.live.ravel()[: self.cells], axis=1, mode="clip")

    @property
    def sums(self) -> Array:
        return np.concatenate([self.shared.sums[:] * self.live[:, None], self.last_row[:]], axis=2)

    @property
    def products(self) -> Array:
        size, own = self.shared.centre.shape[1] + 2, over_slots(self.last_row)
        products = np.empty((size, size, self.cells))
        np.multiply(self.shared.products[..., :1], self._counted, products[:-1, :-1])
        products[-1] = products[:, -1] = from_lanes(own, self.cells)
        return products

    @property
    def firsts(self) -> Array:
        shared = self.shared.firsts
        firsts = np.empty((len(shared), shared.shape[1] + 1, self.cells))
        np.multiply(shared, self._counted, firsts[:, :-1])
        firsts[:, -1] = from_lanes(self.last_row[:][:, :, 0], self.cells)
        return firsts

    def split(self, own: slice) -> tuple[Array, Array]:
        return self.shared.sums[:], self.last_row[own]

    def select(self, sets: Array) -> Moments:
        """As `Moments.select`, for sets that end in y."""
        shared, live = self.shared.select(sets[:, :-1]), self.live
        head, own = shared.sums[:][:, None], after_one(sets)
        sums = empty_lanes((len(sets), len(live), len(self.slots), entries(sets.shape[1]), LANES))
        np.multiply(head, live[:, None], sums[..., : head.shape[3], :])
        sums[..., head.shape[3] :, :] = np.moveaxis(self.last_row[:][:, :, own], 2, 0)
        return Moments(
            len(sets) * live.size,
            self.slots,
            sums.reshape(-1, *sums.shape[2:]),
            np.concatenate(to_lanes(self.cell_centre)[:, sets].swapaxes(0, 1)),
            np.tile(to_lanes(self.cell_totals), (len(sets), 1, 1)),
            self.precision[sets[0]],
            self.constants,
        )

    def only(self, variables: Array) -> Gapless:
        """Of these shared variables, and y."""
        return replace(
            self,
            shared=replace(self.shared.select(variables[None]), cells=1),
            last_row=self.last_row[:].take([0, *variables + 1, -1], axis=2),
            precision=self.precision[[*variables, -1]],
        )

    def in_one_slot(self) -> Gapless:
        shared = replace(
            self.shared, slots=np.zeros(1, np.intp), sums=over_slots(self.shared.sums)[:, None]
        )
        return replace(self, shared=shared, last_row=over_slots(self.last_row)[:, None])

    def in_full(self) -> Moments:
        centre, totals = to_lanes(self.cell_centre), to_lanes(self.cell_totals)
        return Moments(
            self.cells, self.slots, self.sums, centre, totals, self.precision, self.constants
        )


Summary = Moments | Gapless


def in_full(summary: Summary) -> Moments:
    return summary.in_full() if isinstance(summary, Gapless) else summary


def pays(tile: Tile) -> bool:
    """Lining up the shared arrays of a few series costs more than it spares."""
    return tile.shape[1] > LANES


def summarise(
    tile: Tile,
    names: Sequence[str],
    codes: Array | None = None,
    later: bool = False,
    cycle: Removal | None = None,
) -> Gapless | None:
    """As `moments.summarise`, or None if the cells differ in more than the last named array.

    A `cycle` of levels alone is taken off that one.
    """
    *others, y = names
    if any(tile.arrays[name].shape[1] > 1 for name in (*others, "weights") if name in tile.arrays):
        return None
    samples = Samples(tile, others, codes)
    if not len(samples.rows):
        return None
    level = tile.of_rows(slice(samples.central, samples.central + 1)).floats(y)
    level = level.take(np.arange(packs(tile.shape[1]) * LANES), mode="clip").reshape(-1, 1, LANES)
    offsets = np.empty((len(level), 0, LANES))
    if cycle:
        level = np.where(np.isnan(level), np.nan, 0)
        offsets = to_lanes(cycle.centre + cycle.offsets[:, 0])
    later = later and len(samples.rows) < _FEW * len(samples.slots)
    find = partial(samples.products, Sources(tile, [y]), tile.shape[1], level, offsets)
    if (row := find(by_slot=not later)) is None or (shared := samples.moments()) is None:
        return None
    precision = np.array([*shared.precision, tile.precision(y)])
    return Gapless(
        tile.shape[1], shared, level, LaterSums(find, row[:, 0]) if later else row, precision
    )


class Samples:
    """The rows that have all of some shared arrays and a weight, slot by slot."""

    def __init__(self, tile: Tile, names: Sequence[str], codes: Array | None) -> None:
        from xregr.stats.kernels.gapless import AT_ONCE

        self._tile, self._names = tile, names
        rows, slots, self.slots = lined_up(tile.shape[0], codes)
        values = np.ones((len(names) + 1, tile.shape[0]))
        for row, name in zip(values, ["weights", *names], strict=True):
            if name in tile.arrays:
                row[:] = tile.floats(name)[:, 0]
        held = ((values[0] > 0) & ~np.isnan(values).any(axis=0))[rows]
        self.rows, slots = rows[held], slots[held]
        self._edges = np.searchsorted(slots, np.arange(len(self.slots) + 1))
        self._weights, self._groups = values[0, self.rows], groups_of(tile)[self.rows]
        #: The row of every centre. A light one might be wild.
        self.central = self.rows[self._weights.argmax()] if len(self.rows) else 0
        self._centre = values[1:, self.central]
        batches = math.ceil((len(names) - 1) / AT_ONCE)
        self._columns = np.zeros((len(self.rows), 1 + batches * AT_ONCE))
        self._columns[:, : len(names)] = (values[1:] - self._centre[:, None]).take(self.rows, 1).T

    def products(
        self,
        y: Sources,
        cells: int,
        level: Array,
        offsets: Array,
        own: slice = slice(None),
        by_slot: bool = True,
    ) -> Array | None:
        """Those of y for some packs, or None if one of them has a gap."""
        edges = self._edges if by_slot else self._edges[[0, -1]]
        first = (own.start or 0) * LANES
        return self._sum(y, self.rows, first, cells, edges, level[own], offsets[own])

    def _sum(
        self,
        y: Sources,
        rows: Array,
        first: int,
        cells: int,
        edges: Array,
        level: Array,
        offsets: Array,
    ) -> Array | None:
        from xregr.stats.kernels.gapless import RUN, sum_products

        sums = empty_lanes((len(level), len(edges) - 1, len(self._names) + 2, LANES))
        sums[:, edges[1:] == edges[:-1]] = 0
        samples = (rows, self._weights, self._columns, self._groups)
        whole = sum_products(
            y.table[0], y.fills[0], first, cells, y.panel, samples, edges, level, offsets, sums,
            empty_lanes((RUN, LANES)),
        )  # fmt: skip
        return sums if whole else None

    def moments(self) -> Moments | None:
        """Of the shared arrays, in every lane of one pack. None if a centre is infinite."""
        count, size = len(self.rows), len(self._names) + 1
        # Each of ``[1, arrays]`` takes y's place, as a cell of its own.
        cells = np.concatenate([np.ones((count, 1)), self._columns[:, : size - 1]], axis=1)
        y = Sources(Tile({"y": cells}, cells.shape, {}, slice(None)), ["y"])
        zero = np.zeros((packs(size), 1, LANES))
        square = self._sum(y, np.arange(count), 0, size, self._edges, zero, zero[:, :0])
        if square is None:
            return None
        below, beside = lower_triangle(size)
        sums = from_lanes(square, size)[:, below, beside]
        totals = moments.empty_totals(1)
        totals[0, :2] = [[count], [np.square(self._weights).sum()]]
        if clocks := [self._tile.column(n)[self.rows] for n in CLOCKS if n in self._tile.arrays]:
            ends = [end(own) for own in (clocks[0], clocks[-1]) for end in (np.min, np.max)]
            totals[0, 2:] = np.array(ends)[:, None]
        precision = np.array([self._tile.precision(name) for name in self._names])
        sums, centre = (own[None, ..., None].repeat(LANES, -1) for own in (sums, self._centre))
        return Moments(1, self.slots, sums, centre, totals, precision)


def merge(parts: Sequence[Summary]) -> Summary:
    """As `moments.merge`. It stays gapless if the same cells have samples in every part."""
    from xregr.stats.kernels.gapless import add_products

    gapless = [part for part in parts if isinstance(part, Gapless)]
    if len(gapless) < len(parts) or any((p.live != gapless[0].live).any() for p in gapless[1:]):
        return moments.merge([in_full(part) for part in parts])
    shared = moments.merge([part.shared for part in gapless])
    # The centre of a part with next to no weight may lie far from the mean.
    level = max(gapless, key=lambda part: part.shared.totals[0, 1, 0]).level
    firsts = entry_table(shared.centre.shape[1] + 1)[0]
    sums = empty_lanes((len(level), len(shared.slots), len(firsts) + 1, LANES))
    new = np.ones(len(shared.slots), bool)
    for part in gapless:
        own = np.searchsorted(shared.slots, part.slots)
        shifts = np.append(0, part.shared.centre[0, :, 0] - shared.centre[0, :, 0])
        alone = part.shared.sums[:][0, :, :, 0].take(firsts, axis=1)
        add_products((part.level, part.last_row[:], alone), shifts, own, new[own], level, sums)
        new[own] = False
    return replace(gapless[0], shared=shared, level=level, last_row=sums)
