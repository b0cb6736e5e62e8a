"""Pairs new values of the predictors with a fit."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from xregr.design.groups import SEASONS
from xregr.inputs import alignment
from xregr.inputs.containers import stacked
from xregr.inputs.problem import Input
from xregr.inputs.units import require_same_units, units_of
from xregr.results.new_times import as_plain_years, since_origin
from xregr.results.stored import StoredModel
from xregr.time.axis import time_axis
from xregr.time.bounds import MIDPOINT, with_bounds
from xregr.time.dims import time_dim
from xregr.time.pairing import clear_months, rows_before


def at_values(fit: xr.Dataset, x: Any, offset: Any = 0) -> tuple[xr.Dataset, xr.DataArray]:
    """The fit that holds at each x, and x in the fit's terms. Both are as lazy as x."""
    values = _values(fit, x, offset)
    fit, values = (_chunked_like(x, data) for data in (for_own_months(fit, values), values))
    return fit, values.drop_vars(MIDPOINT, errors="ignore")


def laid_out_like(values: xr.DataArray, found: xr.DataArray) -> xr.DataArray:
    """What a fit gives at these values, with their dimensions first."""
    found = found.drop_vars(["origin", "predictor_units"], errors="ignore")
    return found.transpose(*(dim for dim in values.dims if dim in found.dims), ...)


def _values(fit: xr.Dataset, x: Any, offset: Any) -> xr.DataArray:
    model = StoredModel.of(fit)
    if "origin" in fit.coords and (model.time_predictor is None or model.predictor is not None):
        dim = model.predictor or "time"
        elapsed = since_origin(fit["origin"], dim, x, offset)
        # Running trends have dates of their own.
        return on_labels_of(fit.slope, elapsed) if dim in fit.slope.dims else elapsed
    if not (isinstance(offset, int | float) and offset == 0):
        raise ValueError("offset moves dates, so it is for trends. Add it to x instead.")
    return predictor_values(fit, x)


def _chunked_like(record: Any, data: Any) -> Any:
    """So that the prediction for a lazy record is lazy too, and no larger a chunk than it is."""
    variables = record.data_vars.values() if isinstance(record, xr.Dataset) else [record]
    lazy = [v for v in variables if isinstance(v, xr.DataArray) and v.chunks]
    if not lazy:
        return data
    chunks = max(lazy, key=lambda variable: variable.size).chunksizes
    own = {dim: sizes for dim, sizes in chunks.items() if data.sizes.get(dim) == sum(sizes)}
    return data.chunk(own).assign_coords(data.coords)


def predictor_values(fit: xr.Dataset, x: Any) -> xr.DataArray:
    """x on the fit's cells and at its lags, along "predictor" if the fit has that dimension."""
    model, several = StoredModel.of(fit), "predictor" in fit.slope.dims
    if several:
        names = list(fit.indexes["predictor"])
        units = list(fit["predictor_units"].values) if "predictor_units" in fit.coords else []
    elif model.predictor is not None:
        names, units = [model.predictor], [model.predictor_units]
    else:
        raise ValueError("predict needs the whole fit, with all of its predictors.")
    others = [name for name in names if name != model.time_predictor]
    if isinstance(x, xr.Dataset):
        x = with_bounds(x)
    elif not isinstance(x, Mapping):
        x = {(others or names)[0]: x}
    if missing := [name for name in others if name not in x]:
        raise ValueError(f"x lacks the predictors {missing}. Pass a Dataset or dict with {names}.")

    listed = "point" if several else names[0]
    arrays = {name: _labelled(x[name], listed) for name in others}
    for name, fitted in zip(names, units, strict=False):
        if name in arrays:
            require_units(name, str(fitted or "1"), units_of(arrays[name].attrs))
    if (time := model.time_predictor) is not None and time in names:
        arrays[time] = _times(fit, time, x, listed, list(arrays.values()))
    frame = max(arrays.values(), key=lambda array: array.size)
    placed = [on_labels_of(fit.slope, on_labels_of(frame, arrays[name])) for name in names]
    if not several:
        return _lagged(placed[0], fit)
    lagged = [
        array if name == time else _lagged(array, fit.sel(predictor=name))
        for name, array in zip(names, placed, strict=True)
    ]
    return stacked(xr.broadcast(*lagged), fit["predictor"].reset_coords(drop=True))


def require_units(name: Hashable, fitted: str, own: str) -> None:
    try:
        require_same_units(fitted, own)
    except ValueError:
        raise ValueError(
            f"The fit takes {name!r} in {fitted!r}, not in {own!r}. Convert it if need be, "
            f"then label it: .assign_attrs(units={fitted!r})."
        ) from None


def _times(
    fit: xr.Dataset, name: str, x: Any, listed: str, others: list[xr.DataArray]
) -> xr.DataArray:
    """The predictor that is time: as x gives it, or else the other predictors' own."""
    dated = [array[dim] for array in others if (dim := time_dim(array)) is not None]
    if name not in x and not dated:
        raise ValueError(f"x lacks {name!r}. Add it, or pass predictors that have dates.")
    times = x[name] if name in x else dated[0]
    if "origin" not in fit.coords:
        return _labelled(as_plain_years(times), listed)
    years = since_origin(fit["origin"], listed, times, 0)
    return years.drop_vars(listed, errors="ignore")


def _labelled(values: Any, dim: Hashable) -> xr.DataArray:
    if hasattr(values, "unit_items"):  # pint's quantities keep their units, to be checked.
        magnitudes = _labelled(values.magnitude, dim)
        values = magnitudes.copy(data=type(values)(magnitudes.values, values.units))
    elif not isinstance(values, xr.DataArray):
        values = np.asarray(values)
        if values.ndim > 1:
            raise ValueError("x must be a number, a list of them, or a DataArray.")
        values = xr.DataArray(values, dims=[dim] * values.ndim)
        if values.ndim and dim != "point":
            values = values.assign_coords({dim: values.values})
    return as_floats(values)


def as_floats(values: xr.DataArray) -> xr.DataArray:
    """With NaN for missing values, and only the units and the labels of its dimensions."""
    item = Input.of(values.name, values, "x")
    floats = item.masked().astype(np.float64)
    scalars = [name for name, coordinate in values.coords.items() if not coordinate.ndim]
    return xr.DataArray(floats, values.drop_vars(scalars).coords, attrs={"units": item.units})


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
    if dim is None or not ("lag" in fit.coords or "best_lag" in fit):
        return x
    axis = time_axis(x, dim)

    def at(lag: int) -> xr.DataArray:
        return x.copy(data=alignment.take(x.variable, {dim: rows_before(axis, int(lag))}, {}).data)

    if "best_lag" in fit:
        best = fit["best_lag"].drop_vars(["predictor", "predictor_units"], errors="ignore")
        shifted = x * np.nan
        for lag in np.ravel(best.attrs["searched"]):
            shifted = shifted.where(best != lag, at(lag))
        return shifted
    lags = xr.DataArray(fit["lag"].variable.to_base_variable(), name="lag")
    return stacked([at(lag) for lag in lags.values], lags) if lags.ndim else at(lags.item())


def for_own_months(fit: xr.Dataset, x: xr.DataArray) -> xr.Dataset:
    """Of a fit for each month or season, the one that each of x's dates falls in."""
    dim = time_dim(x)
    by = next(
        (name for name in ("month", "season") if name in fit.dims and name not in x.dims), None
    )
    if by is None or dim is None or dim in fit.dims:
        return fit
    if not ((axis := time_axis(x, dim)).dates or axis.period == "month"):
        return fit
    if not set(fit.get_index(by)) <= {*SEASONS, *range(1, 13)}:
        return fit  # Seasons of the user's own may overlap, so each gives its line at every date.
    months = clear_months(axis) % 12
    labels = months + 1 if by == "month" else np.array(SEASONS)[(months + 1) // 3 % 4]
    own = fit.reindex({by: np.unique(labels)}).sel({by: xr.Variable([dim], labels)})
    return own.drop_vars(by)
