"""Correlation of a record with its own past, and among a Dataset's variables."""

from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.containers import ITSELF, each_record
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
    arguments = dict(locals())

    def matrix(dataset: xr.Dataset) -> xr.DataArray:
        named = {k: arguments[k] for k in ("weights", "by") if isinstance(arguments[k], str)}
        dims = () if dim is ... else reduced_dims(dim, dataset)
        arrays = responses(dataset, dims, named.values())
        floats = [
            a.copy(data=Input.of(n, a, "y").masked().data).drop_attrs(deep=False)
            for n, a in arrays.items()
        ]
        together = xr.concat(xr.broadcast(*floats), "variable", coords="minimal", compat="override")
        together = together.assign_coords(variable=np.array(list(arrays))).rename("correlation")
        own: dict[str, Any] = {k: dataset.data_vars.get(name, name) for k, name in named.items()}
        own["dim"] = [d for d in together.dims if d != "variable"] if dim is ... else dim
        own |= {"y": together, "x": together.rename(variable="other")}
        result = corr(**arguments | own)
        return result.transpose("variable", "other", ...).assign_attrs(long_name="correlation")

    if isinstance(y, xr.DataTree):
        return each_record(lambda node: matrix(node).to_dataset(), y)
    if not isinstance(y, xr.Dataset):
        raise TypeError("corr_matrix correlates a Dataset's variables. Use .to_dataset(dim) first.")
    return matrix(y)


class Methods:
    autocorr = Method(autocorr)
    corr_matrix = Method(corr_matrix)
