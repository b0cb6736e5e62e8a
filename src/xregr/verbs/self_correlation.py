"""Correlation of a record with its own past, and among a Dataset's variables."""

from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.containers import ITSELF, map_nodes
from xregr.inputs.datasets import responses
from xregr.inputs.dims import Dims, reduced_dims
from xregr.inputs.options import Alike, By, Lag, Seasonal, Weights
from xregr.inputs.problem import Input
from xregr.verbs.correlation import Coefficient, corr
from xregr.verbs.table import Method, verb

__all__ = ["autocorr", "corr_matrix"]


@verb
def autocorr(
    y: Alike,
    lag: Lag = 1,
    dim: Dims = None,
    *,
    method: Coefficient = "pearson",
    detrend: int = 0,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    within: bool = False,
    by: By = None,
    window: int | None = None,
) -> Alike:
    """Correlation of y with itself `lag` steps earlier, over the pairs that exist.

    Parameters
    ----------
    lag : int or sequence of int
        In time steps. A sequence adds a ``lag`` dimension.
    method : str
        As in `corr`.
    detrend : int
        As in `corr`.

    Returns
    -------
    DataArray

    Examples
    --------
    >>> soi = xr.load_dataset("sample_data/soi_darwin.nc").soi
    >>> round(float(soi.regr.autocorr(lag=3)), 2)
    0.39
    """
    return corr(x=ITSELF, **locals())


@verb
def corr_matrix(
    y: xr.Dataset | xr.DataTree,
    dim: Dims = None,
    *,
    method: Coefficient = "pearson",
    detrend: int = 0,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    within: bool = False,
    lag: Lag = 0,
    by: By = None,
    window: int | None = None,
) -> xr.DataArray | xr.DataTree:
    """The correlation of every variable with every other, each pair over its shared samples.

    Parameters
    ----------
    y : Dataset or DataTree
        Each numeric variable that has `dim` takes part.
    method : str
        As in `corr`.
    detrend : int
        As in `corr`.
    lag : int or sequence of int
        Time steps by which ``other`` leads ``variable``.

    Returns
    -------
    DataArray
        With the dimensions ``variable`` and ``other``.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> round(float(weather.regr.corr_matrix().sel(variable="wind", other="precipitation")), 2)
    0.33
    """

    def matrix(dataset: xr.Dataset) -> xr.DataArray:
        own_weights: Any
        own_weights, own_by = (
            dataset.data_vars.get(v, v) if isinstance(v, str) else v for v in (weights, by)
        )
        used = [name for name in (weights, by) if isinstance(name, str)]
        arrays = responses(dataset, () if dim is ... else reduced_dims(dim, dataset), used)
        floats = [
            a.copy(data=Input.of(n, a, "y").masked().data).drop_attrs(deep=False)
            for n, a in arrays.items()
        ]
        together = xr.concat(xr.broadcast(*floats), "variable", coords="minimal", compat="override")
        together = together.assign_coords(variable=np.array(list(arrays))).rename("correlation")
        result = corr(
            together, together.rename(variable="other"), _along(dim, together), method=method,
            detrend=detrend, weights=own_weights, min_count=min_count, seasonal=seasonal, lag=lag,
            harmonics=harmonics, within=within, by=own_by, window=window,
        )  # fmt: skip
        return result.transpose("variable", "other", ...).assign_attrs(long_name="correlation")

    if isinstance(y, xr.DataTree):
        return map_nodes(lambda node: matrix(node).to_dataset(), y)
    if not isinstance(y, xr.Dataset):
        raise TypeError("corr_matrix correlates a Dataset's variables. Use .to_dataset(dim) first.")
    return matrix(y)


def _along(dim: Dims, together: xr.DataArray) -> Dims:
    return [d for d in together.dims if d != "variable"] if dim is ... else dim


class Methods:
    autocorr = Method(autocorr)
    corr_matrix = Method(corr_matrix)
