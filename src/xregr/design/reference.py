"""Limits a fit to a reference period."""

import numbers
import re
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.problem import Input, Problem
from xregr.stats.core.statistic import Array
from xregr.time.axis import TimeAxis
from xregr.time.pairing import require_clear_months


def within_period(problem: Problem, period: Any) -> Problem:
    """The problem with no weight outside the period. A fractional min_count refers to that."""
    time = problem.require_time("reference")
    inside = in_period(time, period)
    mask = xr.Variable([time.dim], inside.astype(np.float32))
    weights = Input("weights", problem.weights.masked() * mask if problem.weights else mask, {})
    options, count = problem.options, problem.options.min_count
    if count is not None and not isinstance(count, numbers.Integral):
        options = replace(options, min_count=count * inside.mean())
    return replace(problem, weights=weights, options=options)


def in_period(time: TimeAxis, period: Any) -> Array:
    """Which samples lie from a start to an end. A year or a month counts in full."""
    if isinstance(period, slice):
        period = (period.start, period.stop)
    if not (isinstance(period, tuple | list) and len(period) == 2):
        raise ValueError(
            f"A period must be a slice or (start, end), like ('1961', '1990'), not {period!r}."
        )
    require_clear_months(time)
    start, end = period
    inside = np.ones(len(time), bool)
    if start is not None:
        inside &= _offsets(time, start) >= 0
    if end is not None:
        inside &= _offsets(time, end) <= 0
    if not inside.any():
        raise ValueError(
            f"The period {start} to {end} has no sample of {time.dim!r}, "
            f"which starts at {time.first_label}."
        )
    return inside


def _offsets(time: TimeAxis, edge: Any) -> Array:
    """Negative before the edge and positive after it, at the precision it is written with."""
    written = (
        re.fullmatch(r"(\d{1,4})(?:-(\d\d?))?(?:-(\d\d?))?", str(edge)) if time.dated else None
    )
    if written and (time.period == "year" or not written[2]):
        return time.months // 12 - int(written[1])
    if written and 1 <= int(written[2]) <= 12:
        month = 12 * int(written[1]) + int(written[2]) - 1
        if time.period == "month" or not (written[3] and time.dates):
            return time.months - month
        # The 31st ends December on any calendar.
        return time.dates.month_and_day - (month * 31 + int(written[3]) - 1)
    return time.ticks - time.tick_of(time.label_of(edge))
