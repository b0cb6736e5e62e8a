"""Splits a problem as ``by=`` asks."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from xregr.design.periods import COVERAGE, YEAR, Periods, month_labels, reduced
from xregr.inputs.alignment import Pairer, as_slice, take, with_time_named_as
from xregr.inputs.problem import Input, Problem
from xregr.stats.core.statistic import DEFAULT_FILL
from xregr.time.axis import TimeAxis
from xregr.time.calendars import Dates, holds_dates
from xregr.time.dims import has_dates, time_coordinate
from xregr.time.pairing import clear_months, require_clear_months

SEASONS = ("DJF", "MAM", "JJA", "SON")
MAX_GROUPS = 10_000


def split(problem: Problem, by: Any) -> tuple[xr.DataArray, list[Problem]]:
    """The groups' labels, and the problem in each."""
    if isinstance(by, str) and by in ("month", "season") and _has_calendar(problem, by):
        return _by_calendar(problem if by == "month" else _season_means(problem), by)
    return _by_grouper(problem, by)


def _has_calendar(problem: Problem, by: str) -> bool:
    time = problem.time
    if time is not None and time.dated and time.period != "year":
        return True
    if by in problem.coords.coords:
        return False
    raise ValueError(f"by={by!r} needs a time dimension with monthly or finer dates.")


def _by_calendar(problem: Problem, by: str) -> tuple[xr.DataArray, list[Problem]]:
    time = problem.axis
    if problem.options.window and time.period != "month":
        raise ValueError('window with by="month" counts years. Use aggregate("month") first.')
    months = clear_months(time)
    present = np.unique(months % 12)
    parts = []
    for month in present:
        rows = np.flatnonzero(months % 12 == month)
        part = problem.isel(time.dim, as_slice(rows))
        if problem.options.window:
            # Each group's windows stand at other dates, but in the same years.
            years = {time.dim: (time.dim, months[rows] // 12, YEAR)}
            coords = part.coords.drop_dims([time.dim], errors="ignore").assign_coords(years)
            part = replace(part, coords=coords)
        parts.append(part)
    labels = present + 1 if by == "month" else [SEASONS[month // 3] for month in present]
    return xr.DataArray(labels, dims=by, name=by, attrs={"long_name": by}), parts


def _season_means(problem: Problem) -> Problem:
    """The means that `aggregate` gives, each standing at its season's middle month."""
    time = problem.axis
    if (name := problem.options.discrete) and (time.period, time.stride) != ("month", 3):
        raise ValueError(
            f'by="season" takes the mean of each season, which would lose {name}. Pass '
            f'by="{time.dim}.season" to use each step as it is. Or first make one value a season, '
            f"with .regr.aggregate({list(SEASONS)}, how=...); composite() does so from an index "
            f"and its thresholds."
        )
    every = Periods.of(time, SEASONS, COVERAGE)
    advice = 'Use aggregate() with a lower coverage in place of by="season".'
    seasons = every.only(every.covered(time, COVERAGE, advice))
    bins, middles = seasons.bins(COVERAGE), 12 * every.numbers[0] + 3 * seasons.numbers

    def averaged(item: Input) -> Input:
        if time.dim not in item.values.dims:
            return item
        means = reduced(item, time.dim, bins, "mean", np.float64)
        return replace(item, values=means, fill=DEFAULT_FILL)

    labels = month_labels(time, middles)
    means = TimeAxis(
        time.dim, "month", middles, 3, 12, labels, time.dates and replace(time.dates, values=labels)
    )
    coords = problem.coords.drop_dims([time.dim], errors="ignore").assign_coords({time.dim: labels})
    return replace(problem.map_inputs(averaged), coords=coords, time=means)


def _by_true_dates(data: xr.DataArray, time: TimeAxis) -> xr.DataArray:
    """xarray groups by the stamps, which may lie at the ends of their time bounds."""
    require_clear_months(time)
    if not holds_dates(time.labels):
        return data
    dates = xr.Variable([time.dim], time.labels)
    if isinstance(data.indexes.get(time.dim), pd.MultiIndex):
        data = data.reset_index(time.dim)
    return data.assign_coords(
        dict.fromkeys({time.dim, time_coordinate(data, time.dim) or time.dim}, dates)
    )


def _count_groups(coords: xr.DataArray, by: Any) -> int:
    """Where that can be told before xarray lists each group's rows, or else 0."""
    if isinstance(by, str | xr.DataArray):
        return len(pd.unique((coords[by] if isinstance(by, str) else by).values.ravel()))
    for name, grouper in by.items() if isinstance(by, Mapping) else ():
        # A resampler lists its empty periods too.
        if isinstance(grouper, xr.groupers.TimeResampler) and has_dates(coords, name):
            stamps = coords[name].values
            first = xr.date_range(stamps.min(), periods=101, freq=grouper.freq).to_numpy()
            return int(100 * np.ptp(Dates(stamps).instant) / np.ptp(Dates(first).instant))
    return 0


def _require_few_groups(count: int) -> None:
    if count > MAX_GROUPS:
        raise ValueError(
            f"by makes {count:,} groups, past the limit of {MAX_GROUPS:,}. Put the labels in "
            f"classes, or give the groups a dimension of their own, as with unstack or coarsen."
        )


def _by_grouper(problem: Problem, by: Any) -> tuple[xr.DataArray, list[Problem]]:
    coords = problem.template
    if isinstance(by, xr.DataArray):
        name: Hashable = "group" if by.name is None else by.name
        by = with_time_named_as(coords, by)
        pairing = Pairer(coords, problem.time, by, problem.options.match).at()
        by = xr.DataArray(take(by.variable.to_base_variable().compute(), pairing, {}), name=name)
    elif isinstance(by, xr.groupers.Grouper):
        coords, by = _by_true_dates(coords, problem.axis), {problem.axis.dim: by}
    elif problem.time and isinstance(by, str | Mapping):
        times = {problem.time.dim, time_coordinate(coords, problem.time.dim)}
        if times & ({by.rpartition(".")[0]} if isinstance(by, str) else set(by)):
            coords = _by_true_dates(coords, problem.time)
    try:
        _require_few_groups(_count_groups(coords, by))
        grouped = coords.groupby(by)
    except KeyError as error:
        raise ValueError(
            f'by={by!r} must be "month", "season", a grouper, or a coordinate among '
            f"{list(coords.coords)} (or a part of one, as in 'time.year')."
        ) from error
    along = grouped.encoded.codes.dims
    if len(grouped.groupers) != 1 or len(along) != 1 or along[0] not in problem.dims:
        raise ValueError(
            f"by must be one grouping along one reduced dimension, of {list(problem.dims)}."
        )
    _require_few_groups(len(grouped))
    samples = np.arange(problem.sizes[along[0]])
    groups = {label: samples[rows] for label, rows in grouped.groups.items()}
    name = grouped.groupers[0].name
    if problem.options.window and name in coords.dims:
        name = f"{name}_group"
    labels = xr.DataArray(pd.Index(list(groups)), dims=[name], name=name)
    return labels, [problem.isel(along[0], as_slice(rows)) for rows in groups.values()]
