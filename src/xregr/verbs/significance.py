"""Significance across a field, and after a search over lags."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from xregr.design.apply import apply
from xregr.inputs.dims import Dims, reduced_dims
from xregr.inputs.options import Alike, Data, Table
from xregr.results.averaging import credible_pvalue, mark, unaveraged
from xregr.results.labelling import described
from xregr.results.reading import (
    each_estimate,
    each_result,
    estimate_of,
    field_dims,
    on_the_grid_of,
    require,
)
from xregr.results.stored import role_of
from xregr.stats.core.inference import Test
from xregr.stats.core.statistic import Array
from xregr.stats.hypotheses import false_discoveries
from xregr.stats.hypotheses.search import after_search, steadied
from xregr.verbs.table import Method, verb

__all__ = ["best_lag", "significant"]

#: Arithmetic keeps attributes, so p-values worked out from a result go by what they are called.
_PROBABILITY = re.compile(r"\bp[-_ ]?val|probab|signific", re.IGNORECASE)
_ADVICE = "Use the whole result of a test such as corr_test, trend or fit, or its pvalue."


@verb
def significant(result: Alike, alpha: float = 0.05, *, fdr: bool = True, dim: Dims = None) -> Alike:
    """Where a result is significant, with the false discovery rate controlled over the field.

    This is Benjamini and Hochberg's procedure, as Wilks (2016) recommends. Cells without a
    p-value are not counted as tests, and are not significant.

    Parameters
    ----------
    result : Dataset, DataTree or DataArray
        A result with ``pvalue``, or p-values.
    alpha : float
        The expected share of false discoveries among the significant cells.
    fdr : bool
        False tests each cell on its own at the level `alpha`.
    dim : str, list of str or ..., optional
        The dimensions of one field. By default each lag, group, predictor and window has its own.

    Returns
    -------
    DataArray of bool
        For a Dataset's results, a Dataset of ``{variable}_significant``.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas
    >>> tas.regr.trend().regr.significant().sum().item()
    1813
    """

    def mask(pvalue: xr.DataArray) -> xr.DataArray:
        dims = field_dims(pvalue) if dim is None else reduced_dims(dim, pvalue)
        threshold: Any = alpha
        if fdr and dims and pvalue.size:
            arrays = {"y": pvalue.variable}
            threshold = apply(false_discoveries.threshold(alpha), arrays, dims, {})["threshold"]
        control = "false discovery rate" if fdr else "level"
        passed = pvalue.variable <= threshold
        passed.attrs = {"long_name": f"significant at a {control} of {alpha:g}", "units": "1"}
        return xr.DataArray(passed, pvalue.coords, name="significant")

    if isinstance(result, xr.DataArray):
        return on_the_grid_of(result, mask(_checked(unaveraged(result))))

    def of_result(own: xr.Dataset) -> xr.DataArray | xr.Dataset:
        require(own, ["pvalue"], "significant", "a test such as trend, fit or corr_test")
        passed = mask(credible_pvalue(own))
        return passed.to_dataset() if "response" in own.pvalue.attrs else passed

    return each_result(of_result, result)


@verb
def best_lag(result: Data) -> Table:
    """The result at each cell's strongest lag, with a p-value that allows for the search.

    The strongest has the largest correlation, or with several predictors the largest ``r2``.
    After a one-sided test it is the strongest on that side. The other outputs, intervals
    included, are those at that lag, and take no account of the search.

    Parameters
    ----------
    result : Dataset, DataArray or DataTree
        What a verb such as `corr_test` or `fit` returned for a sequence of lags.

    Returns
    -------
    Dataset
        The result without its ``lag`` dimension, and ``best_lag``.

    Examples
    --------
    >>> soi = xr.load_dataset("sample_data/soi_darwin.nc").soi
    >>> int(soi.shift(time=3).regr.corr_test(soi, lag=range(12)).regr.best_lag().best_lag)
    3
    """

    def choose(own: xr.Dataset) -> xr.Dataset:
        estimate = estimate_of(own, "best_lag")
        if "lag" not in estimate.dims:
            raise ValueError("best_lag needs a result at several lags. Pass lag=range(-12, 13).")
        own = own.sortby("lag")
        strength = _strength(own, estimate.name)
        found = strength.notnull().any("lag")
        place = strength.fillna(-np.inf).argmax("lag")
        chosen = place == xr.DataArray(np.arange(own.sizes["lag"]), dims="lag")
        best = own.drop_dims("lag")
        for name, values in own.data_vars.items():
            if "lag" in values.dims:
                searched = name in ("pvalue", "f_pvalue")
                picked = _after_search(own, name, chosen) if searched else _picked(values, chosen)
                picked = picked.where(found) if picked.dtype.kind == "f" else picked
                best[name] = picked.assign_attrs(values.attrs)
        title = f"lag in steps of the strongest {estimate.attrs.get('long_name', estimate.name)}"
        lag = described(_picked(own["lag"], chosen).where(found), title, "1")
        best["best_lag"] = lag.assign_attrs(searched=own["lag"].values)
        return mark(best)

    return each_estimate(choose, result)


def _strength(result: xr.Dataset, estimate: Any) -> xr.DataArray:
    if "r2" in result and "rvalue" not in result:
        return result["r2"]
    values = result[next(n for n in ("rvalue", "tau", "statistic", estimate) if n in result)]
    side = result["pvalue"].attrs.get("alternative") if "pvalue" in result else None
    return values if side == "greater" else -values if side == "less" else abs(values)


def _picked(values: xr.DataArray, chosen: xr.DataArray) -> xr.DataArray:
    return values.where(chosen, 0).sum("lag", skipna=False)


def _after_search(result: xr.Dataset, name: Any, chosen: xr.DataArray) -> xr.DataArray:
    pvalues = result[name]
    test = Test(pvalues.attrs.get("alternative", "two-sided"))
    # An F test has no sign to follow from lag to lag, so its lags count as independent.
    signs: Any = pvalues * np.nan
    if name == "pvalue" and "statistic" in result:
        signs = np.sign(result["statistic"])
        if {"dof", "n", "n_eff"} <= set(result):
            worth = result["n_eff"] / result["n"]
            arrays = (pvalues, result["statistic"], result["dof"], worth)
            pvalues = _along_lags(partial(steadied, test), arrays, ["lag"])
    return _along_lags(partial(after_search, test), (_picked(pvalues, chosen), pvalues, signs), [])


def _along_lags(function: Any, arrays: Sequence[xr.DataArray], kept: list[str]) -> xr.DataArray:
    return xr.apply_ufunc(
        function, *arrays, input_core_dims=[["lag"] * ("lag" in a.dims) for a in arrays],
        output_core_dims=[kept], dask="parallelized", output_dtypes=[np.float64],
        dask_gufunc_kwargs={"allow_rechunk": True},
    )  # fmt: skip


def _checked(pvalue: xr.DataArray) -> xr.DataArray:
    """A correlation taken for a p-value would mark the weakest cells, and all negative ones."""
    title = str(pvalue.attrs.get("long_name", ""))
    if role_of(pvalue) not in (None, "pvalue") and not _PROBABILITY.search(
        f"{title} {pvalue.name}"
    ):
        raise ValueError(f"significant needs p-values, not the {title}. {_ADVICE}")
    if pvalue.chunks is None:
        _require_probabilities(pvalue.values)
        return pvalue
    return pvalue.copy(data=pvalue.data.map_blocks(_require_probabilities, dtype=pvalue.dtype))


def _require_probabilities(values: Array) -> Array:
    if ((values < 0) | (values > 1)).any():
        raise ValueError(f"significant needs p-values, which lie from 0 to 1. {_ADVICE}")
    return values


class Methods:
    best_lag = Method(best_lag)
    significant = Method(significant)
