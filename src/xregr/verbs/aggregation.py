"""Means and extremes over periods and regions."""

import math
import numbers
from collections.abc import Hashable, Sequence
from typing import Any, Literal

import numpy as np
import xarray as xr

from xregr.design import periods
from xregr.design.apply import apply
from xregr.inputs.alignment import as_slice
from xregr.inputs.containers import each_record
from xregr.inputs.datasets import (
    FLAGS,
    NothingToReduce,
    responses,
    with_cell_measure,
    with_fixed_grid,
)
from xregr.inputs.options import Alike
from xregr.inputs.problem import Input
from xregr.inputs.regions import Box
from xregr.inputs.values import without_storage
from xregr.inputs.weights import cell_areas, checked_weights, has_cells
from xregr.stats.models.bins import weighted_mean
from xregr.time.axis import time_axis
from xregr.time.bounds import with_bounds
from xregr.time.branching import source_marks
from xregr.time.dims import Labelled, time_coordinate, time_dim
from xregr.verbs.table import Method, verb

__all__ = ["aggregate", "area_mean"]

_CELL_METHODS = {"mean": "mean", "sum": "sum", "max": "maximum", "min": "minimum"}
_ADJECTIVES = {"day": "daily", "month": "monthly", "year": "annual"}
_OUTDATED = ("actual_range", "coordinates", "ancillary_variables", *FLAGS)
_OF_THE_GRID = ("cell_measures", "grid_mapping")


@verb
def aggregate(
    y: Alike,
    period: str | Sequence[str],
    how: Literal["mean", "sum", "max", "min"] = "mean",
    coverage: float | None = None,
) -> Alike:
    """The mean, sum or extreme of each day, month, year or season, in one reading.

    Parameters
    ----------
    y : DataArray, Dataset or DataTree
        A record with dates. A Dataset's time bounds say which period each step is in.
    period : str or list of str
        "day", "month", "year", the initials of months in a row ("JJAS", "ONDJFMAMJJAS"), or a
        month ("Sep"). A list of the last two adds a ``season`` dimension.
    how : {"mean", "sum", "max", "min"}
        Steps count equally, whatever their length. A sum keeps y's units: that of daily rain in
        mm/day is in mm, but is still labelled mm/day.
    coverage : float, optional
        The share of its steps that a period needs, or else it is missing. Rows that the record
        lacks count as missing steps. By default 0.9, and 1 for a sum, which is never scaled up.

    Returns
    -------
    DataArray, Dataset or DataTree
        Days and months are stamped at their start. Other periods go on an integer ``year``, the
        one that they end in.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> weather.temp_max.regr.aggregate("JJA", how="max").year.values.tolist()
    [2012, 2013, 2014, 2015]
    """
    period = _checked_period(period)
    if coverage is None:
        coverage = 1 if how == "sum" else periods.COVERAGE
    if isinstance(coverage, bool) or not (
        isinstance(coverage, numbers.Real) and 0 <= coverage <= 1
    ):
        raise ValueError(f"coverage must be a share from 0 to 1, such as 0.8, not {coverage!r}.")
    return each_record(lambda record: _aggregated(record, period, how, coverage), y)


@verb
def area_mean(
    y: Alike, lat: tuple[float, float] | None = None, lon: tuple[float, float] | None = None
) -> Alike:
    """The mean by area of the cells that have a value, on any grid.

    Parameters
    ----------
    y : DataArray, Dataset or DataTree
        A field. The areas are those that it names as its cell measure, or else they follow from
        the cells' bounds in a Dataset, or else from their centres.
    lat : (float, float), optional
        Take only the cells whose centres lie between these latitudes, in degrees.
    lon : (float, float), optional
        And from the first of these longitudes eastward to the second, however the grid numbers
        them: (-10, 40) and (350, 40) are one box.

    Returns
    -------
    DataArray, Dataset or DataTree
        Without the grid's dimensions. A Dataset keeps its time bounds.

    Examples
    --------
    >>> sst = xr.load_dataset("sample_data/ostia_sst.nc").sst
    >>> sst.regr.area_mean(lat=(-5, 5), lon=(-170, -120)).dims
    ('time',)
    """
    box = Box(lat, lon)
    return each_record(lambda record: _area_means(record, box), y)


def _checked_period(period: Any) -> str | list[str]:
    if isinstance(period, str) and period in _ADJECTIVES:
        return period
    listed = isinstance(period, list | tuple | np.ndarray) and len(period)
    spans = [periods.months_of(season) for season in (period if listed else [period])]
    if len(set(spans)) < len(spans):
        raise ValueError(f"period lists a season twice: {period!r}. Keep one of each.")
    return list(map(str, period)) if listed else period


def _aggregated(y: Labelled, period: str | list[str], how: str, coverage: float) -> Labelled:
    y = with_bounds(y)
    if (dim := time_dim(y)) is None or not y.sizes[dim]:
        raise NothingToReduce(
            f"aggregate needs one time dimension with some steps, among {dict(y.sizes)}. Give it "
            f"dates, or check the selection."
        )
    arrays = responses(y, [dim])
    time = time_axis(next(iter(arrays.values())), dim)
    found = periods.Periods.of(time, period, coverage)
    found.covered(time, coverage, "Pass a lower coverage, or a longer record.")
    bins = found.bins(coverage)

    labels: dict[Hashable, Any] = {}
    if isinstance(period, list):
        labels["season"] = ("season", period, {"long_name": "season"})
    source = source_marks(y[time_coordinate(y, dim) or dim], time)
    if period in ("day", "month"):
        stamps = periods.day_labels if period == "day" else periods.month_labels
        marks = {"standard_name": "time", "axis": "T"} if time.dates else periods.YEAR
        labels[dim] = (dim, stamps(time, found.numbers), marks | source)
    else:
        labels["year"] = ("year", found.numbers, periods.YEAR | source)
    if taken := labels.keys() & set(y.dims) - {dim}:
        raise ValueError(f"The result needs the dimension {taken.pop()!r}. Rename it in the input.")

    adjective = "seasonal" if isinstance(period, list) else _ADJECTIVES.get(period, period)
    results = {}
    for name, array in arrays.items():
        item = Input.of(name, array, "y")
        values = periods.reduced(item, dim, bins, how, item.float_dtype).data
        axis, dims = array.dims.index(dim), list(array.dims)
        dims[axis : axis + 1] = reversed(labels)
        if isinstance(period, list):
            shape = (*values.shape[:axis], len(found.numbers), -1, *values.shape[axis + 1 :])
            values = values.reshape(shape)
        attrs = _described(item, f"{adjective} {_CELL_METHODS[how]}", f"time: {_CELL_METHODS[how]}")
        results[name] = xr.Variable(dims, values, attrs)
        if isinstance(period, list):
            results[name] = results[name].transpose("season", ...)
    rest = with_fixed_grid(_as_dataset(y), dim).drop_dims([dim], errors="ignore")
    return _like(y, results, rest.drop_vars(list(labels), errors="ignore").assign_coords(labels))


def _area_means(y: Labelled, box: Box) -> Labelled:
    source = with_fixed_grid(_as_dataset(y), time_dim(y))
    if isinstance(y, xr.Dataset):
        arrays = {name: with_cell_measure(source[name], source) for name in responses(source, ())}
        arrays = {name: array for name, array in arrays.items() if has_cells(array)}
        if not arrays:
            raise NothingToReduce(f"None of {list(y.data_vars)} has latitudes or cell areas.")
    else:
        arrays = {y.name: xr.DataArray(y.variable, source.coords, name=y.name)}
        arrays[y.name].encoding = y.encoding
    results = {name: _area_mean(array, box) for name, array in arrays.items()}
    gone = {dim for name in arrays for dim in arrays[name].dims if dim not in results[name].dims}
    mappings = [n for n, v in source.variables.items() if "grid_mapping_name" in v.attrs]
    return _like(y, results, source.drop_vars(mappings).drop_dims(gone, errors="ignore"))


def _area_mean(y: xr.DataArray, box: Box) -> xr.Variable:
    item = Input.of(y.name, y, "y")
    areas = Input.of("areas", cell_areas(y), "The cells' areas").masked()
    dims = [dim for dim in y.dims if dim in areas.dims and dim != time_dim(y)]
    if not (samples := math.prod(y.sizes[dim] for dim in dims)):
        raise ValueError(f"{item.name!r} is empty along {dims}. Check the selection.")
    arrays = {"y": item.values, "weights": checked_weights(areas)}
    if box.lat is not None or box.lon is not None:
        grid = y.coords.to_dataset()
        rows = {dim: as_slice(np.sort(own)) for dim, own in box.rows(grid).items()}
        arrays["weights"] = arrays["weights"].where(box.inside(grid), 0)
        arrays = {name: a.isel(rows, missing_dims="ignore") for name, a in arrays.items()}
    statistic = weighted_mean(samples, item.float_dtype)
    mean = apply(statistic, arrays, dims, {"y": item.fill})["mean"]
    attrs = _described(item, "area mean", "area: mean")
    mean.attrs = {name: value for name, value in attrs.items() if name not in _OF_THE_GRID}
    return mean


def _as_dataset(y: Labelled) -> xr.Dataset:
    return y if isinstance(y, xr.Dataset) else y.coords.to_dataset()


def _like(y: Labelled, results: dict[Hashable, xr.Variable], rest: xr.Dataset) -> Labelled:
    if isinstance(y, xr.Dataset):
        return rest.assign(results)
    return xr.DataArray(results[y.name], rest.coords, name=y.name)


def _described(item: Input, title: str, method: str) -> dict[Hashable, Any]:
    """The attributes that still hold, with what was done."""
    attrs = {
        name: value for name, value in without_storage(item.attrs).items() if name not in _OUTDATED
    }
    methods = f"{attrs.get('cell_methods', '')} {method}".strip()
    return attrs | {"long_name": f"{title} of {item.title}", "cell_methods": methods}


class Methods:
    aggregate = Method(aggregate)
    area_mean = Method(area_mean)
