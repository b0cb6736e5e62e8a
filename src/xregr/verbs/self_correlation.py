"""Correlation of a record with its own past, and among a Dataset's variables."""

from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.containers import ITSELF, map_nodes
from xregr.inputs.datasets import responses
from xregr.inputs.dims import Dims, reduced_dims
from xregr.inputs.options import By, Data, Lag, Seasonal, Weights
from xregr.inputs.problem import Input
from xregr.verbs.correlation import corr
from xregr.verbs.table import documented


@documented
def autocorr(
    y: Data,
    lag: Lag = 1,
    dim: Dims = None,
    *,
    method: str = "pearson",
    detrend: int = 0,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    within: bool = False,
    by: By = None,
    window: int | None = None,
) -> Any:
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
    """
    return corr(
        y, ITSELF, dim, method=method, detrend=detrend, weights=weights, min_count=min_count,
        seasonal=seasonal, harmonics=harmonics, within=within, lag=lag, by=by, window=window,
    )  # fmt: skip


@documented
def corr_matrix(
    y: xr.Dataset | xr.DataTree,
    dim: Dims = None,
    *,
    method: str = "pearson",
    detrend: int = 0,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    within: bool = False,
    lag: Lag = 0,
    by: By = None,
    window: int | None = None,
) -> Any:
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
