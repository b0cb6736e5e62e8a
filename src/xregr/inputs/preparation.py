"""Turns a verb's arguments into problems."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs import alignment
from xregr.inputs.alignment import Pairing
from xregr.inputs.checks import is_integer, listed_steps
from xregr.inputs.dims import reduced_dims
from xregr.inputs.options import Options
from xregr.inputs.problem import Input, Problem
from xregr.inputs.weights import cell_areas, checked_weights
from xregr.stats.core.statistic import DEFAULT_FILL
from xregr.time.axis import time_axis
from xregr.time.bounds import MIDPOINT
from xregr.time.dims import time_dim

MAX_LAGS = 10_000
LONGEST_LAG = 100_000_000
#: Past this many values, the shifted copies of x cost more memory than sharing a sweep is worth.
_MOST_SHIFTED_VALUES = 20_000_000


@dataclass(frozen=True)
class Inputs:
    """A verb's arguments as DataArrays, before alignment."""

    y: xr.DataArray
    predictors: Mapping[Hashable, xr.DataArray]
    given: Mapping[Hashable, xr.DataArray]
    weights: xr.DataArray | str | None
    several: bool = False
    #: As in a `Problem`.
    time_predictor: Hashable = None
    origin: xr.Variable | None = None

    @property
    def lazy(self) -> bool:
        arrays = [self.y, *self.predictors.values(), *self.given.values(), self.weights]
        return any(getattr(array, "chunks", None) for array in arrays)


class Preparer:
    """Gives the problem at any lag: on the labels that the inputs share, or on all of y's."""

    def __init__(self, inputs: Inputs, options: Options) -> None:
        self._inputs, self._options = inputs, options
        each = isinstance(options.lag, Mapping)
        self.lags = [0] if each else listed_lags(options.lag)
        self._named = _named_lags(options.lag, inputs) if each else {}
        y, self._count = inputs.y, len(inputs.predictors)
        named = [(name, data, "x") for name, data in inputs.predictors.items()]
        named += [(name, data, "given") for name, data in inputs.given.items()]
        if (weights := inputs.weights) is not None:
            named.append(
                ("weights", cell_areas(y) if isinstance(weights, str) else weights, "weights")
            )
        others = [alignment.with_time_named_as(y, data) for _, data, _ in named]
        self._y = Input.of(y.name, y, "y")
        self._others = [
            Input.of(n, data, role) for (n, _, role), data in zip(named, others, strict=True)
        ]
        if weights is not None:
            self._others[-1] = _checked(self._others[-1])

        self._dims = reduced_dims(options.dim, y, others[: self._count])
        for item in (self._y, *self._others[: self._count + len(inputs.given)]):
            _require_samples(item, self._dims)
        along = time_dim(y, self._dims)
        self._time = shifting = None if along is None else time_axis(y, along)
        lags = self.lags_at(max(self.lags, key=abs))
        if any(self.lags) and not any(lags):
            raise ValueError("lag shifts x, but not time. Pass another predictor, or drop lag.")
        if shifted := [x for x, lag in zip(others, lags, strict=False) if lag]:
            # A lag shifts x in time even where only space is reduced.
            along = time_dim(y) if along is None else along
            if along is None or any(along not in x.dims for x in shifted):
                raise ValueError(
                    'lag needs a time dimension in y and x. Give it dates, or name it "time".'
                )
            shifting = self._time or time_axis(y, along)
        self._pairers = [alignment.Pairer(y, shifting, other, options.match) for other in others]

        self._coords = y.coords.to_dataset().drop_vars(MIDPOINT, errors="ignore")
        for other in others:
            self._coords = _with_own_dimensions(self._coords, other, y.dims)
        _require_agreement(others, y.dims)

    def lags_at(self, lag: int) -> list[int]:
        """Each predictor's: the one that it is named with, or else this, unless it is time."""
        time = self._inputs.time_predictor
        return [self._named.get(name, lag * (name != time)) for name in self._inputs.predictors]

    def at(self, lag: int) -> Problem:
        lags = self.lags_at(lag)
        pairings = [p.at(lags[i] if i < self._count else 0) for i, p in enumerate(self._pairers)]
        return self._on(pairings, self._overlap(pairings))

    def at_all_lags(self) -> Problem | None:
        """One problem for every lag, if x is one series and nothing depends on a lag's period."""
        options, time, x = self._options, self._time, self._others[0]
        counted = options.min_count is None or is_integer(options.min_count)
        series = time is not None and x.values.dims == (time.dim,) and x.values.chunks is None
        plain = options.by is None and options.window is None and "lag" not in self._inputs.y.dims
        if time is None or not (series and counted and plain and self._count == 1):
            return None
        if len(self.lags) * len(time) > _MOST_SHIFTED_VALUES:
            return None
        unmoved = np.arange(len(time))
        rows = np.array([self._pairers[0].at(lag).get(time.dim, unmoved) for lag in self.lags])
        pairings = [{time.dim: rows.max(axis=0)}, *(pairer.at() for pairer in self._pairers[1:])]
        kept = self._overlap(pairings)
        rows = rows[:, kept[time.dim]]
        values = np.where(rows >= 0, x.masked().values[rows], np.nan)
        shifted = replace(x, values=xr.Variable(("lag", time.dim), values))
        return replace(self._on(pairings, kept), predictors=(shifted,), lagged=True)

    def _overlap(self, pairings: Sequence[Pairing]) -> Mapping[Hashable, Any]:
        if self._options.keep_shape:
            return {}
        kept = dict(alignment.overlap(pairings, spanning=self._dims))
        time, running = self._time, self._options.window is not None
        if time and running and len(self.lags) > 1 and time.dim not in self._coords.indexes:
            kept.pop(time.dim, None)  # Without labels, the lags' windows line up by position.
        return kept

    def _on(self, pairings: Sequence[Pairing], kept: Mapping[Hashable, Any]) -> Problem:
        inputs, count, time = self._inputs, self._count, self._time
        taken = [
            replace(item, values=alignment.take(item.values, pairing, kept))
            for item, pairing in zip(self._others, pairings, strict=True)
        ]
        time = time.take(kept[time.dim]) if time and time.dim in kept else time
        return Problem(
            y=self._y.isel(kept) if kept else self._y,
            predictors=tuple(taken[:count]),
            given=tuple(taken[count : count + len(inputs.given)]),
            weights=None if inputs.weights is None else taken[-1],
            coords=self._coords.isel(kept, missing_dims="ignore") if kept else self._coords,
            dims=self._dims,
            time=time,
            options=self._options,
            record=time,
            several=inputs.several,
            name=inputs.y.name,
            time_predictor=inputs.time_predictor,
            origin=inputs.origin,
        )


def _checked(weights: Input) -> Input:
    values = weights.values if weights.fill == DEFAULT_FILL else weights.masked()
    return replace(weights, values=checked_weights(values))


def _named_lags(lag: Any, inputs: Inputs) -> dict[Hashable, int]:
    for name, steps in lag.items():
        if name not in inputs.predictors or (name == inputs.time_predictor and steps):
            known = [name for name in inputs.predictors if name != inputs.time_predictor]
            raise ValueError(f"lag names {name!r}, but the predictors that can lag are {known}.")
        if not is_integer(steps):
            raise ValueError(f"The lag of {name!r} must be one whole number, not {steps!r}.")
    return {name: listed_lags(steps)[0] for name, steps in lag.items()}


def listed_lags(lag: Any) -> list[int]:
    lags = listed_steps("lag", lag, MAX_LAGS)
    if abs(longest := max(lags, key=abs)) > LONGEST_LAG:
        raise ValueError(
            f"lag={longest} is past the limit of {LONGEST_LAG:,} steps. It counts the record's "
            f"time steps, not seconds."
        )
    return lags


def _require_samples(item: Input, dims: Sequence[Hashable]) -> None:
    sizes = [size for dim, size in item.values.sizes.items() if dim in dims]
    if not sizes:
        raise ValueError(
            f"{item.name!r} has dimensions {item.values.dims}, and so does not vary along "
            f"{list(dims)}. Choose another dim, or rename its dimension to match."
        )
    if not all(sizes):
        raise ValueError(f"{item.name!r} is empty along {list(dims)}. Check the selection.")


def _with_own_dimensions(
    coords: xr.Dataset, other: xr.DataArray, shared: Sequence[Hashable]
) -> xr.Dataset:
    own = set(other.dims) - set(shared)
    if not own:
        return coords
    foreign = [n for n, c in other.coords.variables.items() if not (c.dims and set(c.dims) <= own)]
    added = other.coords.to_dataset().drop_vars([*foreign, MIDPOINT], errors="ignore").coords
    return coords.drop_vars([*own, *added], errors="ignore").assign_coords(added)


def _require_agreement(others: Sequence[xr.DataArray], shared: Sequence[Hashable]) -> None:
    """Dimensions that y lacks have no labels to be paired by."""
    seen: dict[Hashable, xr.DataArray] = {}
    for other in others:
        for dim in set(other.dims) - set(shared):
            if not seen.setdefault(dim, other).get_index(dim).equals(other.get_index(dim)):
                raise ValueError(
                    f"The predictors and weights differ along {dim!r}, which y lacks. Put them on "
                    f"the same labels first, with xregr.align."
                )
