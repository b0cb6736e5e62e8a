"""Time as a predictor: a trend's, or one among others."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from xregr.design.breaks import Breaks, within_segments
from xregr.inputs.preparation import Inputs
from xregr.inputs.problem import Input, Problem
from xregr.inputs.units import PER, units_of
from xregr.stats.core.statistic import Array
from xregr.time.axis import TimeAxis, time_axis
from xregr.time.dims import is_time, time_coordinate
from xregr.time.units import counts_dates


@dataclass(frozen=True)
class Clock:
    """How a trend measures its axis."""

    #: The label at which no time has elapsed.
    origin: xr.Variable
    #: The units of a span of the axis, and the ticks in one.
    span_units: str
    ticks_per_span: float
    #: The origin's tick, and the ticks in a unit of the slope.
    start: Any
    ticks_per_unit: float

    def elapsed(self, ticks: Array) -> Array:
        return _since(ticks, self.start, self.ticks_per_unit)

    def span(self, axis: TimeAxis) -> Array:
        return _since(axis.ticks, axis.ticks.min(), self.ticks_per_span)


def _since(ticks: Array, start: Any, unit: float) -> Array:
    elapsed = np.subtract(ticks, start, out=np.empty(np.shape(ticks)))
    elapsed /= unit
    return elapsed


def against_time(problem: Problem, origin: Any) -> tuple[Problem, Clock]:
    """The problem with the time since `origin`, in its unit of time, as its predictor."""
    axis = problem.axis
    attrs = problem.coords.variables[axis.dim].attrs if axis.dim in problem.coords else {}
    elapsed, clock = _measured(axis, problem.record or axis, attrs, problem.options.per, origin)
    terms = [elapsed]
    if problem.options.breaks is not None:
        terms = within_segments(elapsed, clock.elapsed(Breaks.of(problem).ticks))
    return replace(
        problem, predictors=tuple(Input(axis.dim, x, elapsed.attrs) for x in terms)
    ), clock


def with_time_in_years(inputs: Inputs) -> Inputs:
    """If a predictor or a given variable is a record's own dates, it becomes years since y began.

    Years that are numbers already stay as they are.
    """
    for name, data in inputs.given.items():
        if _is_own_time(data, inputs.y):
            inputs = replace(inputs, given={**inputs.given, name: _in_years(data, inputs.y)[0]})
    for name, data in inputs.predictors.items():
        if _is_own_time(data, inputs.y):
            years, origin = _in_years(data, inputs.y)
            predictors = {**inputs.predictors, name: years}
            return replace(inputs, predictors=predictors, time_predictor=name, origin=origin)
    return inputs


def _is_own_time(data: xr.DataArray, y: xr.DataArray) -> bool:
    if data.ndim != 1 or data.name not in data.coords or not is_time(data, dim := data.dims[0]):
        return False
    named = dim in y.dims and data.name in (dim, time_coordinate(data, dim))
    return named and data.variable.equals(data.coords.variables[data.name])


def _in_years(times: xr.DataArray, y: xr.DataArray) -> tuple[xr.DataArray, xr.Variable | None]:
    axis = time_axis(y, times.dims[0])
    axis.require_spacing("Time as a predictor")
    if not axis.dated:
        return times, None
    own = times.name == time_coordinate(times, axis.dim)
    if own and times.dtype.kind in "iuf" and not counts_dates(times.attrs):
        return times.assign_attrs(units="year"), None
    elapsed, clock = _measured(axis, axis, {}, "year", None)
    return xr.DataArray(elapsed, y[axis.dim].coords), clock.origin


def _measured(
    axis: TimeAxis, record: TimeAxis, attrs: Mapping[Hashable, Any], per: str, origin: Any
) -> tuple[xr.Variable, Clock]:
    """The time elapsed along an axis, which is a part of the `record`."""
    axis.require_spacing("A trend")
    if axis.per_year is None:
        if per != "year":
            raise ValueError(
                f"per={per!r} needs dates or years, but {axis.dim!r} holds plain numbers, so the "
                f'slope is per unit of it. Drop per, or give {axis.dim!r} the units "year".'
            )
        units = span_units = units_of(attrs)
        ticks_per_unit = ticks_per_span = 1.0
    else:
        (years, units), span_units, ticks_per_span = PER[per], "year", axis.per_year
        ticks_per_unit = axis.per_year * years if years else axis.per_year / axis.year_length

    if origin is None:
        label = record.first_label
        start = axis.ticks.min() if record is axis else axis.tick_of(label)
    else:
        label = axis.label_of(origin)
        start = axis.tick_of(label)
    marks = {
        "long_name": f"{axis.dim} at which the intercept holds",
        "period": axis.period,
        "unit_length": ticks_per_unit / ticks_per_span if axis.dated else ticks_per_unit,
    }
    if axis.dated:
        marks["first_year"], marks["last_year"] = (record.take(record.ends).months // 12).tolist()
    zero = xr.Variable((), np.array(label), marks)
    clock = Clock(zero, span_units, ticks_per_span, start, ticks_per_unit)
    return xr.Variable([axis.dim], clock.elapsed(axis.ticks), {"units": units}), clock
