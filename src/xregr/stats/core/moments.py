"""The mergeable summary behind every least-squares statistic."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from xregr.stats.core.lane_layout import (
    LANES,
    empty_lanes,
    from_lanes,
    packs,
    side_by_side,
    to_lanes,
)
from xregr.stats.core.model import groups_of
from xregr.stats.core.sources import Sources, lined_up
from xregr.stats.core.statistic import Array, Tile

#: Tiles may be this large where a kernel reads them in place.
IN_PLACE = 2**24
#: Rows of a few long series that stay in cache while each slot takes its own from among them.
_STRETCH = 2**14
#: How far a centre may lie from the mean, as the share of the squares about it that is variance.
_OFF_CENTRE = 1e-5
#: Each move of a centre gains about fifteen digits.
_MOST_MOVES = 3
#: The tile arrays whose range over a cell's samples is kept. They rise together.
CLOCKS = ("time", "calendar step")


@dataclass(frozen=True)
class LaterSums:
    """Sums that are found for some packs at a time, since all of them would not fit in cache."""

    find: Callable[[slice], Any]
    #: (pack, entry, lane): over all slots, if that is known.
    total: Any = None

    def __getitem__(self, own: slice) -> Array:
        return self.find(own)


@dataclass(frozen=True)
class Moments:
    """Weighted sums of the products of ``[1, variables - centre]``, for each cell and slot.

    A slot is a set of samples: a time block, a calendar month, or all of them. Only slots that
    were met are held. Arrays are in the kernels' lane layout.
    """

    cells: int
    slots: Array
    #: (pack, slot, entry, lane): the lower triangle, row by row.
    sums: Array | LaterSums
    #: (pack, variable, lane)
    centre: Array
    #: (pack, 6, lane): count, sum of squared weights, and the first and last of each of `CLOCKS`.
    totals: Array
    #: The relative rounding error of each variable's dtype.
    precision: Array
    #: Values for each cell that are just passed along.
    constants: Mapping[str, Array] = field(default_factory=dict)

    def select(self, sets: Array) -> Moments:
        """Of each (set, variable) row of variables, over the same samples, as further cells."""
        rows, held = after_one(sets), self.sums[:]
        below, beside = lower_triangle(rows.shape[1])
        chosen = entry_table(self.centre.shape[1] + 1)[rows[:, below], rows[:, beside]]
        shape = (len(sets), *held.shape[:2], chosen.shape[1], LANES)
        sums = empty_lanes(shape)
        for own, places in zip(sums, chosen, strict=True):
            held.take(places, axis=2, out=own, mode="clip")
        return replace(
            self,
            cells=len(sets) * len(held) * LANES,
            sums=sums.reshape(-1, *shape[2:]),
            centre=np.concatenate(self.centre[:, sets].swapaxes(0, 1)),
            totals=np.tile(self.totals, (len(sets), 1, 1)),
            precision=self.precision[sets[0]],
        )

    @cached_property
    def cell_centre(self) -> Array:
        """(variable, cell)"""
        return from_lanes(self.centre, self.cells)

    @property
    def cell_totals(self) -> Array:
        """(6, cell)"""
        return from_lanes(self.totals, self.cells)

    @property
    def products(self) -> Array:
        """Over all slots, as symmetric matrices: (row, column, cell)."""
        by_entry = over_slots(self.sums).swapaxes(0, 1)
        return side_by_side(by_entry[entry_table(self.centre.shape[1] + 1)], self.cells)

    @property
    def firsts(self) -> Array:
        """(slot, 1 + variable, cell): the weighted sums of 1 and of each variable."""
        return from_lanes(self.sums[:][:, :, entry_table(self.centre.shape[1] + 1)[0]], self.cells)

    def split(self, own: slice) -> tuple[Array, Array]:
        """For some packs: where their triangles begin, and where they end with the last row."""
        sums = self.sums[own]
        return sums, sums


def over_slots(sums: Array | LaterSums) -> Array:
    if isinstance(sums, LaterSums):
        return sums.total
    return sums[:, 0] if sums.shape[1] == 1 else sums.sum(axis=1)


@dataclass(frozen=True)
class Removal:
    """A linear fit to subtract, in terms of the variables' deviations from `centre`."""

    #: (variable, cell): the removed variables, then those they are removed from.
    centre: Array
    #: (group, kept variable, cell)
    offsets: Array
    #: (group or 1, removed variable, kept variable, cell)
    coefficients: Array

    def of_cells(self, cells: Array | slice) -> Removal:
        return Removal(*(a[..., cells] for a in (self.centre, self.offsets, self.coefficients)))


@cache
def entry_table(size: int) -> Array:
    """Where each element of a symmetric matrix lies in its packed lower triangle."""
    low, high = np.sort(np.indices((size, size)), axis=0)
    return high * (high + 1) // 2 + low


@cache
def lower_triangle(size: int) -> tuple[Array, ...]:
    return np.tril_indices(size)


def after_one(sets: Array) -> Array:
    """(set, variable) rows of variables, as places in ``[1, variables]`` that begin with the 1."""
    return np.concatenate([np.zeros_like(sets, shape=(len(sets), 1)), sets + 1], axis=1)


def entries(variables: int) -> int:
    return (variables + 1) * (variables + 2) // 2


def empty_totals(cells: int) -> Array:
    totals = np.zeros((packs(cells), 6, LANES))
    totals[:, 2::2], totals[:, 3::2] = np.inf, -np.inf
    return totals


def summarise(
    tile: Tile,
    names: Sequence[str],
    codes: Array | None = None,
    *,
    removal: Removal | None = None,
    apart: int = 0,
    later: bool = False,
) -> Moments:
    """Sum over the samples where every named array, and any "weights", is present.

    `codes` gives each sample's slot, or -1 for none. With a `removal`, the sums are of what it
    leaves. The products among the first few arrays are left at 0 if they are kept `apart`. If the
    slots' sums may be found `later`, the result must not outlive the tile.
    """
    summing, cells = _Summing(tile, names, codes, removal, apart), tile.shape[1]
    precision = np.array([tile.precision(name) for name in summing.kept])
    centre, totals = np.zeros((packs(cells), len(summing.kept), LANES)), empty_totals(cells)
    if removal is not None:
        rest = LaterSums(partial(summing.of_packs, to_lanes(removal.centre)))
        return Moments(
            cells, summing.present, rest if later else rest[:], centre, totals, precision
        )
    clock = _Clock(tile)
    for moves in range(_MOST_MOVES + 1):
        totals = empty_totals(cells) if moves else totals
        sums = summing.run(0, centre, moves > 0, totals, clock.ranks, by_slot=not later)
        settled = "weights" not in tile.arrays or moves == _MOST_MOVES
        if settled or not (shift := _shift_to_mean(sums, len(names))).any():
            break
        centre += shift
    clock.convert(totals)
    found = LaterSums(partial(summing.of_packs, centre), sums[:, 0]) if later else sums
    return Moments(cells, summing.present, found, centre, totals, precision)


class _Clock:
    """The kernel keeps each cell's first and last sample by its rank in time."""

    def __init__(self, tile: Tile) -> None:
        self._times = [tile.column(name) for name in CLOCKS if name in tile.arrays]
        self.ranks = np.arange(tile.shape[0] * bool(self._times), dtype=np.float64)
        if self._times and (self._times[0][1:] < self._times[0][:-1]).any():
            order = np.argsort(self._times[0], kind="stable")
            self._times = [times[order] for times in self._times]
            self.ranks[order] = self.ranks.copy()

    def convert(self, totals: Array) -> None:
        if self._times:
            ends = np.ascontiguousarray(totals[:, 2:4])
            unmet, ranks = np.isinf(ends), np.clip(ends, 0, len(self.ranks) - 1).astype(np.intp)
            for plane, times in ((2, self._times[0]), (4, self._times[-1])):
                totals[:, plane : plane + 2] = np.where(unmet, ends, times.take(ranks))


class _Summing:
    """A tile's samples, lined up for the kernel."""

    def __init__(
        self,
        tile: Tile,
        names: Sequence[str],
        codes: Array | None,
        removal: Removal | None,
        apart: int,
    ) -> None:
        from xregr.stats.kernels.sums import workspace

        samples, self._cells = tile.shape
        rows, slots, self.present = lined_up(samples, codes)
        if self._cells > LANES:
            # Rows that every cell lacks would keep the kernel from its path without masks.
            for name in names:
                if tile.arrays[name].shape == (samples, 1):
                    held = ~np.isnan(tile.floats(name)[rows, 0])
                    rows, slots = rows[held], slots[held]
        elif samples > 2 * _STRETCH and 1 < len(self.present) <= _STRETCH // 128:
            order = np.argsort((rows // _STRETCH).astype(np.int16), kind="stable")
            rows, slots = rows[order], slots[order]
        self._rows, self._slots, self._groups, self._apart = rows, slots, slots, apart
        self._offsets, self._coefficients = (
            np.empty((0, 0, 0, LANES)),
            np.empty((0,) * 4 + (LANES,)),
        )
        if removal is not None:
            self._offsets, self._coefficients, groups = _in_lanes(removal, tile)
            self._groups = groups[rows]
        self.kept = names[self._coefficients.shape[2] :]
        self._sources = Sources(tile, [*names, "weights"] if "weights" in tile.arrays else names)
        self._work = workspace(len(self._sources.table), len(names), len(self.kept))

    def run(
        self, pack: int, centre: Array, centred: bool, totals: Array, ranks: Array, by_slot: bool
    ) -> Array:
        """The sums for as many packs as `centre` has, from this one on."""
        from xregr.stats.kernels.sums import accumulate

        slots = self._slots if by_slot else np.zeros_like(self._slots)
        shape = (len(centre), len(self.present) if by_slot else 1, entries(len(self.kept)), LANES)
        sums, sources = empty_lanes(shape), self._sources
        accumulate(
            sources.table, sources.fills, pack * LANES, self._cells, sources.panel, self._rows,
            slots, ranks, self._groups, self._offsets[pack:], self._coefficients[pack:],
            self._apart, centred, centre, totals, sums, self._work,
        )  # fmt: skip
        return sums

    def of_packs(self, centre: Array, own: slice) -> Array:
        totals = np.zeros((len(centre[own]), 2, LANES))
        return self.run(own.start or 0, centre[own], True, totals, np.empty(0), by_slot=True)


def _shift_to_mean(sums: Array, variables: int) -> Array:
    """How to move each centre that is a wild sample of little weight, and would cost digits."""
    total, table = over_slots(sums), entry_table(variables + 1)
    firsts, squares = total[:, table[0, 1:]], total[:, table.diagonal()[1:]]
    with np.errstate(all="ignore"):
        mean = firsts / total[:, :1]
        return np.where(firsts * mean > (1 - _OFF_CENTRE) * squares, mean, 0)


def merge(parts: Sequence[Moments]) -> Moments:
    """The summary of all the parts' samples."""
    from xregr.stats.kernels.merging import add_totals

    first = parts[0]
    centre, totals = first.centre.copy(), first.totals.copy()
    for part in parts[1:]:
        # The centre of a part with next to no weight may lie far from the mean.
        add_totals(_dense(part.centre, part.totals), _OFF_CENTRE, centre, totals)
    slots = np.unique(np.concatenate([part.slots for part in parts]))
    return replace(
        first, slots=slots, sums=about(centre, parts, slots), centre=centre, totals=totals
    )


def about(centre: Array, parts: Sequence[Moments], slots: Array) -> Array:
    """The parts' sums together, about another centre. They have just these slots."""
    from xregr.stats.kernels.merging import add_shifted

    sums = empty_lanes((len(centre), len(slots), entries(centre.shape[1]), LANES))
    shift, new = np.zeros((centre.shape[1] + 1, LANES)), np.ones(len(slots), bool)
    for part in parts:
        own = np.searchsorted(slots, part.slots)
        add_shifted(_dense(part.centre, part.sums[:]), own, new[own], centre, shift, sums)
        new[own] = False
    return sums


def _dense(*arrays: Array) -> tuple[Array, ...]:
    return tuple(map(np.ascontiguousarray, arrays))


def subtract(tile: Tile, names: Sequence[str], removal: Removal, out: Array | None = None) -> Array:
    """The last named array less its fit on the others, NaN where any of them is missing."""
    from xregr.stats.kernels import sums

    out = np.empty(tile.shape) if out is None else out
    offsets, coefficients, groups = _in_lanes(removal, tile)
    sources = Sources(tile, names, out)
    sums.subtract(
        sources.table, sources.fills, *tile.shape, sources.panel, groups, offsets, coefficients,
        to_lanes(removal.centre),
    )  # fmt: skip
    return out


def _in_lanes(removal: Removal, tile: Tile) -> tuple[Array, Array, Array]:
    grouped = len(removal.offsets) > 1
    groups = groups_of(tile) if grouped else np.zeros(tile.shape[0], np.intp)
    return to_lanes(removal.offsets), to_lanes(removal.coefficients), groups
