"""Pairs new values of the predictors with a fit."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from xregr.design.groups import SEASONS
from xregr.inputs import alignment
from xregr.inputs.containers import stacked
from xregr.inputs.problem import Input
from xregr.results.stored import StoredModel
from xregr.time.axis import time_axis
from xregr.time.bounds import with_bounds
from xregr.time.dims import has_dates, time_dim
from xregr.time.pairing import clear_months, rows_before


def predictor_values(fit: xr.Dataset, x: Any) -> xr.DataArray:
    """x on the fit's cells and at its lags, along "predictor" if the fit has that dimension."""
    several = "predictor" in fit.slope.dims
    if several:
        names = list(fit.indexes["predictor"])
    elif (name := StoredModel.of(fit).predictor) is not None:
        names = [name]
    else:
        raise ValueError("predict needs the whole fit, with all of its predictors.")
    if isinstance(x, xr.Dataset):
        x = with_bounds(x)
    elif not isinstance(x, Mapping):
        x = {names[0]: x}
    if missing := [name for name in names if name not in x]:
        raise ValueError(f"x lacks the predictors {missing}. Pass a Dataset or dict with {names}.")

    listed = names[0] if len(names) == 1 and not several else "point"
    arrays = [_labelled(x[name], listed) for name in names]
    frame = max(arrays, key=lambda array: array.size)
    arrays = [_lagged(on_labels_of(fit.slope, on_labels_of(frame, a)), fit) for a in arrays]
    if not several:
        return arrays[0]
    return stacked(xr.broadcast(*arrays), fit["predictor"].reset_coords(drop=True))


def _labelled(values: Any, dim: Hashable) -> xr.DataArray:
    if not isinstance(values, xr.DataArray):
        values = np.asarray(values)
        if values.ndim > 1:
            raise ValueError("x must be a number, a list of them, or a DataArray.")
        values = xr.DataArray(values, dims=[dim] * values.ndim)
        if values.ndim and dim != "point":
            values = values.assign_coords({dim: values.values})
    floats = Input.of(values.name, values, "x").masked().astype(np.float64)
    scalars = [name for name, coordinate in values.coords.items() if not coordinate.ndim]
    return xr.DataArray(floats, values.drop_vars(scalars).coords)


def on_labels_of(frame: xr.DataArray, array: xr.DataArray) -> xr.DataArray:
    """With NaN where the array has no value."""
    if array is frame:
        return array
    array = alignment.with_time_named_as(frame, array)
    values = alignment.take(array.variable, alignment.Pairer(frame, None, array, "auto").at(), {})
    shared = set(frame.dims) & set(array.dims)
    coords = {n: c for n, c in array.coords.items() if not shared & set(c.dims)}
    coords |= {n: c for n, c in frame.coords.items() if c.dims and shared >= set(c.dims)}
    return xr.DataArray(values, {name: c.variable for name, c in coords.items()})


def _lagged(x: xr.DataArray, fit: xr.Dataset) -> xr.DataArray:
    dim = time_dim(x)
    if "lag" not in fit.coords or dim is None:
        return x
    axis, lags = time_axis(x, dim), fit["lag"].reset_coords(drop=True)
    shifted = [
        x.copy(data=alignment.take(x.variable, {dim: rows_before(axis, int(lag))}, {}).data)
        for lag in np.ravel(lags)
    ]
    return stacked(shifted, lags) if lags.ndim else shifted[0]


def for_own_months(fit: xr.Dataset, x: xr.DataArray) -> xr.Dataset:
    """Of a fit for each month or season, the one that each of x's dates falls in."""
    dim = time_dim(x)
    by = next(
        (name for name in ("month", "season") if name in fit.dims and name not in x.dims), None
    )
    if by is None or dim is None or dim in fit.dims or not has_dates(x, dim):
        return fit
    if not set(fit.get_index(by)) <= {*SEASONS, *range(1, 13)}:
        return fit  # Seasons of the user's own may overlap, so each gives its line at every date.
    months = clear_months(time_axis(x, dim)) % 12
    labels = months + 1 if by == "month" else np.array(SEASONS)[(months + 1) // 3 % 4]
    own = fit.reindex({by: np.unique(labels)}).sel({by: xr.Variable(dim, labels)})
    return own.drop_vars(by)
