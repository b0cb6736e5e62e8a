"""Lays an unforced record out in segments like y, to see how far a fit strays by chance."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from numpy.lib.stride_tricks import sliding_window_view

from xregr.design.apply import apply
from xregr.inputs import alignment
from xregr.inputs.datasets import responses
from xregr.inputs.dims import spatial_dims
from xregr.inputs.problem import Input, Problem
from xregr.inputs.units import require_same_units
from xregr.stats.core.model import Model
from xregr.stats.errors import noise as from_noise
from xregr.time.axis import TimeAxis, time_axis
from xregr.time.calendars import DAY
from xregr.time.dims import time_dim
from xregr.time.pairing import positions

_MEMBERS = {"member", "member_id", "realization", "realisation", "ensemble", "ens", "number", "run"}
_STEP, _SEGMENT = "noise step", "noise segment"


def noise_arrays(
    problem: Problem, model: Model, arrays: Mapping[str, xr.Variable], fills: Mapping[str, float]
) -> dict[str, xr.Variable]:
    """What `FromNoise` reads, for the model on these arrays."""
    time, record = problem.require_time("noise"), problem.record or problem.axis
    if isinstance(problem.options.by, str) and problem.options.by == "season":
        raise ValueError(
            'noise does not combine with by="season". Take the seasons\' means of y and of the '
            "noise first."
        )
    record.require_regular("noise")
    values, own_time, runs = _on_grid(problem)
    steps = np.rint((time.ticks - record.ticks.min()) / record.stride).astype(np.int64)
    length = int(np.ptp(steps)) + 1
    rows, hop = _rows_in_season(record, own_time, int(steps.min()), length)
    if (own_time.steps.max() + 1) // length * math.prod(values.sizes[d] for d in runs) < 2:
        raise ValueError(
            f"noise must hold at least two separate stretches as long as y's {length} steps, and "
            f"has {len(own_time)} steps. Pass a longer run or several along a dimension named "
            f'"member", or shorten y.'
        )
    segments = _segments(alignment.take(values, {_STEP: rows}, {}), time.dim, length, hop)

    # On evenly spaced steps the segments stay views, so y's missing rows are put back as gaps.
    gap = int(np.gcd.reduce(steps - steps.min())) or 1
    held = positions(np.arange(steps.min(), steps.max() + 1, gap), steps)
    nearest = alignment.as_slice(np.maximum(held, 0))
    on_steps = {
        name: a.isel({time.dim: nearest}, missing_dims="ignore") for name, a in arrays.items()
    }
    weights = problem.y.masked().isel({time.dim: nearest}).notnull() & xr.Variable(
        [time.dim], held >= 0
    )
    if problem.weights:
        weights = weights * problem.weights.masked().isel(
            {time.dim: nearest}, missing_dims="ignore"
        )
    on_steps |= {"y": segments.isel({time.dim: slice(None, None, gap)}), "weights": weights}
    others = {name: fill for name, fill in fills.items() if name not in ("y", "weights")}
    fit = from_noise.segment_fits(model)
    found, own = apply(fit, on_steps, problem.dims, others), apply(fit, arrays, problem.dims, fills)

    size = len(model.regressors) + 1
    sizes = {dim: found["n"].sizes[dim] for dim in runs}
    gathered = {f"fit {k}" if k else "y": found["fit"][k] for k in range(size)} | {
        "n": found["n"],
        "full": own["n"],
        "span": own["span"],
        "run": xr.Variable(runs, np.arange(math.prod(sizes.values())).reshape([*sizes.values()])),
    }
    scatter = apply(
        from_noise.scatter(size, hop / time.stride * record.stride), gathered, [*runs, _SEGMENT], {}
    )
    entries = {f"noise {k}": scatter["covariance"][k] for k in range(size**2)}
    return entries | {"noise dof": scatter["dof"]}


def _own_record(problem: Problem) -> xr.DataArray:
    noise: Any = problem.options.noise
    if isinstance(noise, xr.Dataset):
        found = responses(noise)
        if problem.name not in found and (problem.name is not None or len(found) > 1):
            raise ValueError(
                f"noise has no variable {problem.name!r}. Select one of {list(found)}."
            )
        return found.get(problem.name, next(iter(found.values())))
    if not isinstance(noise, xr.DataArray):
        raise TypeError(f"noise must be a DataArray or Dataset, not {type(noise).__name__}.")
    return noise


def _is_members(dim: Hashable) -> bool:
    return str(dim).lower() in _MEMBERS


def _on_grid(problem: Problem) -> tuple[xr.Variable, TimeAxis, list[Hashable]]:
    """The noise in y's cells, its time axis, and the dimensions that number its records."""
    noise, y = _own_record(problem), problem.template
    if (dim := time_dim(noise)) is None:
        raise ValueError(f'noise needs a time dimension, and has {noise.dims}. Name one "time".')
    time, item = time_axis(noise, dim), Input.of("noise", noise, "noise")
    require_same_units(problem.y.units, item.units, "noise")
    members = [d for d in noise.dims if _is_members(d)]
    if lacking := [
        d for d in problem.dims if d != problem.axis.dim and (d in members or d not in noise.dims)
    ]:
        raise ValueError(
            f"noise cannot stand in for series pooled over {lacking}. Average y over that first, "
            f"and pass noise that is like the average."
        )
    others = [d for d in noise.dims if d not in (*y.dims, *members, dim)]
    unmatched = [d for d in y.dims if d not in noise.dims and not _is_members(d)]
    if others and (set(unmatched) - {problem.axis.dim} or spatial_dims(noise) & set(others)):
        raise ValueError(
            f"noise has the dimensions {others}, which y lacks. Give them y's names {y.dims} if "
            f'they are its grid, or name one "member" if it numbers records of the same noise.'
        )
    names = {d: f"noise {d}" for d in noise.dims if d in members or d not in y.dims} | {dim: _STEP}
    grid = noise.drop_vars([n for n, c in noise.coords.items() if set(c.dims) & set(names)])
    grid = grid.rename(names)
    pairing = alignment.Pairer(y, None, grid, problem.options.match).at()
    values = alignment.take(xr.Variable(grid.dims, item.masked().data), pairing, {})
    if values.chunks:
        # Segments are then views of whole series. Across chunks, each would be tasks of its own.
        values = values.chunk(dict.fromkeys(values.dims, "auto") | {_STEP: -1})
    return values, time, [name for name in names.values() if name != _STEP]


def _rows_in_season(y: TimeAxis, noise: TimeAxis, first: int, length: int) -> tuple[Any, int]:
    """Rows of the noise. Every `hop`-th starts a segment, at the season of y's `first` step.

    They reach past both ends, where the cells that cover a part of y's period still find room.
    """
    noise.require_regular("noise")
    yearly = not (y.sub_annual or noise.sub_annual) and not (y.dated and noise.dated)
    if not yearly and y.frequency != noise.frequency:
        raise ValueError(
            f"y is {y.frequency} and noise {noise.frequency}. Use aggregate() on the finer one."
        )
    a_year, lead = 1.0, 0.0
    if y.sub_annual and y.per_year and noise.per_year:
        a_year = noise.per_year / noise.stride
        lead = (_time_of_year(y) - _time_of_year(noise)) % 1 * a_year + first
    # Whole days, so that the time of day is kept too.
    a_day = max(round(a_year / noise.year_length), 1)
    hop = round(a_year / a_day) * a_day
    years = np.arange(-((length + first) // hop) - 2, (noise.steps.max() + length) // hop + 2)
    starts = np.rint(years * a_year / a_day).astype(np.int64) * a_day + round(lead)
    return positions((starts[:, None] + np.arange(hop)).ravel(), noise.steps), hop


def _time_of_year(axis: TimeAxis) -> float:
    """Of the first sample, as a fraction."""
    row, dates = axis.ticks.argmin(), axis.dates
    if dates is None or axis.period == "month":
        return axis.months[row] % 12 / 12
    new_year = dates.month_start(dates.month[row : row + 1] // 12 * 12)[0]
    days = dates.instant[row] / DAY if axis.period == "instant" else dates.day[row]
    return (days - new_year) / axis.year_length


def _segments(values: xr.Variable, dim: Hashable, length: int, hop: int) -> xr.Variable:
    values = values.transpose(_STEP, ...)
    windows = sliding_window_view(values.data, length, axis=0)[::hop]
    return xr.Variable((_SEGMENT, *values.dims[1:], dim), windows)
