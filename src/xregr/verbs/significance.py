"""Significance across a field."""

import re
from typing import Any

import xarray as xr

from xregr.design.apply import apply
from xregr.inputs.dims import Dims, reduced_dims
from xregr.inputs.options import Alike
from xregr.results.reading import each_result, field_dims, require
from xregr.results.stored import role_of
from xregr.stats.core.statistic import Array
from xregr.stats.hypotheses import false_discoveries
from xregr.verbs.table import Method, verb

__all__ = ["significant"]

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
        if "grid_mapping" in pvalue.attrs:
            passed.attrs["grid_mapping"] = pvalue.attrs["grid_mapping"]
        return xr.DataArray(passed, pvalue.coords, name="significant")

    if isinstance(result, xr.DataArray):
        return mask(_checked(result))

    def of_result(own: xr.Dataset) -> xr.DataArray | xr.Dataset:
        require(own, ["pvalue"], "significant", "a test such as trend, fit or corr_test")
        return mask(own.pvalue).to_dataset() if "response" in own.pvalue.attrs else mask(own.pvalue)

    return each_result(of_result, result)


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
    significant = Method(significant)
