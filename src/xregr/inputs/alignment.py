"""Puts inputs on y's labels."""

from collections.abc import Hashable, Mapping, Sequence
from typing import cast

import numpy as np
import pandas as pd
import xarray as xr

from xregr.inputs import grids
from xregr.stats.core.statistic import Array
from xregr.time.axis import TimeAxis, time_axis
from xregr.time.dims import Labelled, is_stacked, is_time, time_coordinate, time_dim
from xregr.time.equal_stamps import only_numbers_shared, same_times, stamped_alike
from xregr.time.pairing import pair_times, rows_before
from xregr.time.stamps import stamps_of

#: For each dimension that needs it, the other input's position for each of y's, or -1.
Pairing = dict[Hashable, Array]


def with_time_named_as[Record: Labelled](y: Labelled, other: Record) -> Record:
    """Records pair in time even if one calls it "time" and the other "year"."""
    mine, theirs = time_dim(y), time_dim(other)
    if mine is None or theirs is None or mine in other.dims or theirs in y.dims:
        return other
    if (name := time_coordinate(other, theirs)) not in (None, theirs):
        dates = other.coords.variables[name].to_base_variable()
        other = cast(Record, other.drop_vars([name]).assign_coords({theirs: dates}))
    elif isinstance(other.indexes.get(theirs), pd.MultiIndex):
        dates = xr.Variable([theirs], stamps_of(other, theirs))
        other = cast(Record, other.reset_index(theirs, drop=True).assign_coords({theirs: dates}))
    return cast(Record, other.drop_vars([mine], errors="ignore").rename({theirs: mine}))


class Pairer:
    """Pairs one input with y, at any lag."""

    def __init__(
        self, y: xr.DataArray, time: TimeAxis | None, other: xr.DataArray, match: str
    ) -> None:
        self._y, self._time, self._other, self._match = y, time, other, match
        self._axes: dict[Hashable, tuple[TimeAxis, TimeAxis]] = {}
        self._same: dict[Hashable, bool] = {}
        self._pairing: Pairing = {}
        self._lagged = time.dim if time is not None and time.dim in other.dims else None
        if match != "labels":
            grids.require_same_places(y, other)
        for dim in other.dims:
            if dim in y.dims and dim != self._lagged and not self._same_labels(dim):
                self._pairing[dim] = self._pair(dim, 0)

    def at(self, lag: int = 0) -> Pairing:
        if self._lagged is None or (not lag and self._same_labels(self._lagged)):
            return self._pairing
        return {**self._pairing, self._lagged: self._pair(self._lagged, lag)}

    def _same_labels(self, dim: Hashable) -> bool:
        if dim not in self._same:
            self._same[dim] = self._compare_labels(dim)
        return self._same[dim]

    def _compare_labels(self, dim: Hashable) -> bool:
        y, other = self._y, self._other
        timed = dim == self._lagged or is_time(y, dim)
        if timed and self._match != "labels" and not is_stacked(y, dim):
            same = same_times(y, other, dim)
            if same is not None:
                return same
        if dim in y.xindexes and dim in other.xindexes:
            return bool(y.xindexes[dim].equals(other.xindexes[dim]))
        if y.sizes[dim] != other.sizes[dim]:
            raise ValueError(
                f"{dim!r} has {y.sizes[dim]} points in one input and {other.sizes[dim]} in "
                f"another, and no labels in both to pair them by. Give both a coordinate."
            )
        return True

    def _pair(self, dim: Hashable, lag: int) -> Array:
        y, other = self._y, self._other
        stacked = is_stacked(y, dim) or is_stacked(other, dim)
        if not is_time(y, dim) or (stacked and not lag):
            found = (
                grids.pair_labels(y.indexes[dim], other.indexes[dim], dim)
                if self._match == "labels" or stacked
                else grids.pair_points(y, other, dim)
            )
        elif self._same_labels(dim):
            found = rows_before(self._time or time_axis(y, dim), lag)
        elif self._match == "labels" or self._by_numbers(dim):
            found = grids.pair_labels(y.indexes[dim], other.indexes[dim], dim)
            if lag:
                sources = rows_before(self._times(dim)[1], lag)
                found = np.where(found >= 0, sources[found], -1)
        else:
            found = pair_times(*self._times(dim), lag)
        if not (found >= 0).any():
            spans = " and ".join(_span(data, dim) for data in (y, other))
            raise ValueError(
                f"The inputs have no overlap along {dim!r}{f' at lag {lag}' if lag else ''}: they "
                f"cover {spans}. Select a shared range, or relabel one with assign_coords."
            )
        return found

    def _by_numbers(self, dim: Hashable) -> bool:
        """Years beside dates pair with the dates, and other numbers with each other."""
        shared = only_numbers_shared(self._y, self._other, dim)
        return shared and not all(axis.dated for axis in self._times(dim))

    def _times(self, dim: Hashable) -> tuple[TimeAxis, TimeAxis]:
        if dim not in self._axes:
            y, other = self._y, self._other
            plain = self._match == "labels" or stamped_alike(y, other, dim)
            known = self._time if dim == self._lagged and not plain else None
            self._axes[dim] = known or time_axis(y, dim, plain), time_axis(other, dim, plain)
        return self._axes[dim]


def _span(data: xr.DataArray, dim: Hashable) -> str:
    name = time_coordinate(data, dim) if is_time(data, dim) else None
    labels = data.get_index(dim) if name in (None, dim) else data[name].values
    return f"{labels[0]} to {labels[-1]}"


def overlap(
    pairings: Sequence[Pairing], spanning: Sequence[Hashable] = ()
) -> dict[Hashable, Array | slice]:
    """The positions of y that every input has.

    Along the `spanning` dimensions the holes stay, so that y need not be copied.
    """
    kept: dict[Hashable, Array | slice] = {}
    for dim in {dim for pairing in pairings for dim in pairing}:
        rows = np.flatnonzero(np.all([p[dim] >= 0 for p in pairings if dim in p], axis=0))
        if not len(rows):
            raise ValueError(f"The inputs have no overlap along {dim!r} that all of them share.")
        kept[dim] = slice(rows[0], rows[-1] + 1) if dim in spanning else as_slice(rows)
    return kept


def as_slice(rows: Array) -> Array | slice:
    """Evenly spaced positions as a slice, which selects without copying."""
    if not len(rows):
        return rows
    step = int(rows[1] - rows[0]) if len(rows) > 1 else 1
    if step == 0 or (np.diff(rows) != step).any():
        return rows
    stop = int(rows[-1]) + step
    return slice(int(rows[0]), stop if stop >= 0 else None, step)


def take(
    values: xr.Variable, pairing: Pairing, kept: Mapping[Hashable, Array | slice]
) -> xr.Variable:
    """An input's values on the `kept` positions of y, with NaN where it has none."""
    for dim in values.dims:
        if dim in pairing:
            rows = pairing[dim][kept.get(dim, slice(None))]
            held = rows >= 0
            if held.all():
                values = values.isel({dim: as_slice(rows)})
            else:
                # Repeat a neighbour, so that a lazy input is still read in order.
                nearest = np.maximum.accumulate(np.where(held, np.arange(len(rows)), held.argmax()))
                values = values.isel({dim: rows[nearest]}).where(xr.Variable([dim], held))
        elif dim in kept:
            values = values.isel({dim: kept[dim]})
    return values
