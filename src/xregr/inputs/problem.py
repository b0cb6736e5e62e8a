"""One response with its predictors and weights, checked and aligned."""

import math
import numbers
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.options import Options
from xregr.inputs.quantities import plain_numbers
from xregr.inputs.units import units_of
from xregr.inputs.values import decoded, masked, require_numeric
from xregr.stats.core.statistic import DEFAULT_FILL, Array
from xregr.time.axis import TimeAxis, numbered, time_axis

_ON_THE_GRID: tuple[Hashable, ...] = ("grid_mapping", "cell_measures")


@dataclass(frozen=True)
class Input:
    """An input's values on y's labels, and how to speak of it."""

    name: Hashable
    values: xr.Variable
    attrs: Mapping[Hashable, Any]
    #: A value that also means missing.
    fill: float = DEFAULT_FILL

    @classmethod
    def of(cls, name: Hashable, data: xr.DataArray, role: str) -> Input:
        require_numeric(data, role)
        numbers = plain_numbers(data.variable.to_base_variable())
        values, fill = decoded(numbers, data)
        # xarray's decode_coords="all" moves these out of the attributes.
        moved = {key: numbers.encoding[key] for key in _ON_THE_GRID if key in numbers.encoding}
        return cls(role if name is None else name, values, moved | numbers.attrs, fill)

    @property
    def title(self) -> str:
        return str(self.attrs.get("long_name") or self.name)

    @property
    def units(self) -> str:
        return units_of(self.attrs)

    @property
    def float_dtype(self) -> np.dtype[Any]:
        """For a result in its place."""
        dtype = self.values.dtype
        return np.dtype(np.float32 if dtype.kind == "f" and dtype.itemsize <= 4 else np.float64)

    def masked(self) -> xr.Variable:
        """Floats, with NaN wherever a value is missing."""
        return masked(self.values, self.fill)

    def isel(self, indexers: Mapping[Hashable, Any]) -> Input:
        return replace(self, values=self.values.isel(indexers, missing_dims="ignore"))

    def of_group(self, dim: Hashable, rows: Array | slice) -> Input:
        """Some rows, where others are selected from the same reading too."""
        values = self.values
        if len(values.chunksizes.get(dim, ())) > 1:
            steps = np.diff(listed := np.arange(values.sizes[dim])[rows])
            if steps.min(initial=1) > 0 and steps.max(initial=1) > 1:
                from xregr.engine.grouped_rows import take

                data = take(values.data, values.get_axis_num(dim), listed)
                part = xr.Variable(values.dims, data, values.attrs, values.encoding)
                return replace(self, values=part)
        return self.isel({dim: rows})


@dataclass(frozen=True)
class Problem:
    y: Input
    predictors: tuple[Input, ...]
    given: tuple[Input, ...]
    weights: Input | None
    #: y's coordinates, and those along the dimensions that only other inputs have.
    coords: xr.Dataset
    dims: tuple[Hashable, ...]
    #: The reduced dimension that is time, if any.
    time: TimeAxis | None
    options: Options
    #: The time axis before it was grouped.
    record: TimeAxis | None
    #: Whether x came as a collection, which gives results a "predictor" dimension.
    several: bool
    #: y's own name, which may be None.
    name: Hashable
    #: Whether x is one series at several lags, along "lag".
    lagged: bool = False
    #: The name of the predictor that is time, and if it counts from a date, that.
    time_predictor: Hashable = None
    origin: xr.Variable | None = None

    @property
    def x(self) -> Input:
        return self.predictors[0]

    @property
    def inputs(self) -> list[Input]:
        return [self.y, *self.predictors, *self.given, *([self.weights] if self.weights else [])]

    @property
    def sizes(self) -> dict[Hashable, int]:
        return {d: size for item in self.inputs for d, size in item.values.sizes.items()}

    @property
    def template(self) -> xr.DataArray:
        """An empty array with the problem's dimensions and coordinates."""
        sizes = self.sizes
        empty = xr.Variable(tuple(sizes), np.broadcast_to(False, tuple(sizes.values())))
        return xr.DataArray(empty, self.coords.coords)

    @cached_property
    def axis(self) -> TimeAxis:
        """What a trend runs along: time, or else the one reduced dimension's numbers."""
        if self.time is not None or len(self.dims) > 1:
            return self.require_time("A trend over several dimensions")
        (dim,) = self.dims
        labels = (
            self.coords.variables[dim].values if dim in self.coords else np.arange(self.sizes[dim])
        )
        if labels.dtype.kind == "m":
            return time_axis(self.template, dim)
        if labels.dtype.kind not in "iuf" or not np.isfinite(labels).all():
            raise ValueError(
                f"A trend needs dates or numbers along {dim!r}, not labels like {labels[0]!r}."
            )
        return numbered(dim, labels)

    @cached_property
    def frame(self) -> TimeAxis:
        """The axis of one fit: the record's, or a window's."""
        return self.axis.evenly(self.options.window) if self.options.window else self.axis

    @cached_property
    def calendar_steps(self) -> Array:
        """Along the frame. A window's count from 0."""
        steps = self.frame.steps if self.options.window else self.axis.calendar_steps
        excess = steps.min() >> 48 << 48  # Floats must hold them exactly.
        return steps - excess if excess else steps

    @property
    def pooled(self) -> dict[Hashable, int]:
        """The sizes of the dimensions that are reduced along with time."""
        return {d: self.sizes[d] for d in self.dims if self.time and d != self.time.dim}

    @property
    def samples(self) -> int:
        """How many a cell could have."""
        return self.options.window or math.prod(self.sizes[dim] for dim in self.dims)

    @property
    def min_count(self) -> int | None:
        """None leaves it to the statistic."""
        count = self.options.min_count
        if count is None:
            return self.options.window
        if isinstance(count, numbers.Integral):
            return int(count)
        return math.ceil(round(count * self.samples, 9))

    def require_time(self, purpose: str) -> TimeAxis:
        if self.time is None:
            raise ValueError(
                f"{purpose} needs a time dimension, and {list(self.dims)} has none. Give the "
                f'dimension dates, or name it "time" or "year".'
            )
        return self.time

    def map_inputs(self, change: Callable[[Input], Input]) -> Problem:
        return replace(
            self,
            y=change(self.y),
            predictors=tuple(map(change, self.predictors)),
            given=tuple(map(change, self.given)),
            weights=self.weights and change(self.weights),
        )

    def isel(self, dim: Hashable, rows: Array | slice) -> Problem:
        """Some samples, with a time step as long as their spacing allows."""
        time = self.time.thinned(rows) if self.time and self.time.dim == dim else self.time
        coords = self.coords.isel({dim: rows}, missing_dims="ignore")
        return replace(
            self.map_inputs(lambda item: item.of_group(dim, rows)), coords=coords, time=time
        )
