"""Time as the predictor of a trend."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.problem import Input, Problem
from xregr.inputs.units import PER, units_of
from xregr.stats.core.statistic import Array
from xregr.time.axis import TimeAxis


@dataclass(frozen=True)
class Clock:
    """How a trend measures its axis."""

    #: The label at which no time has elapsed.
    origin: xr.Variable
    #: The units of a span of the axis, and the ticks in one.
    span_units: str
    ticks_per_span: float

    def span(self, axis: TimeAxis) -> Array:
        return (axis.ticks - axis.ticks.min()) / self.ticks_per_span


def against_time(problem: Problem, per: str = "year", origin: Any = None) -> tuple[Problem, Clock]:
    """The problem with the time since `origin`, in units of `per`, as its predictor."""
    axis = problem.axis
    axis.require_spacing("A trend")
    attrs = problem.coords.variables[axis.dim].attrs if axis.dim in problem.coords else {}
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

    record = problem.record or axis
    if origin is None:
        label = record.first_label
        start = axis.ticks.min() if record is axis else axis.tick_of(label)
    else:
        label = axis.label_of(origin)
        start = axis.tick_of(label)
    elapsed = xr.Variable(axis.dim, (axis.ticks - start) / ticks_per_unit)
    predictor = Input(axis.dim, elapsed, {"units": units})
    marks = {
        "long_name": f"{axis.dim} at which the intercept holds",
        "period": axis.period,
        "unit_length": ticks_per_unit / ticks_per_span if axis.dated else ticks_per_unit,
    }
    if axis.dated:
        ends = record.take(np.array([record.ticks.argmin(), record.ticks.argmax()]))
        marks["first_year"], marks["last_year"] = (ends.months // 12).tolist()
    clock = Clock(xr.Variable((), np.array(label), marks), span_units, ticks_per_span)
    return replace(problem, predictors=(predictor,)), clock
