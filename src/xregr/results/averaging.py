"""Tells a result that was averaged, over members or cells, from one that was only selected.

The mean of p-values is no p-value, but xarray keeps their name and attributes.
"""

import numpy as np
import xarray as xr

from xregr.design.apply import elementwise
from xregr.results.schema import ROLE
from xregr.results.stored import coefficient_of
from xregr.stats.core.inference import both_tails
from xregr.stats.core.statistic import Array

#: The attribute that lists the dimensions that p-values were found along.
_ALONG = "xregr_dims"
#: Stands beside p-values that do not follow from the statistic. The mean of roots is not the root
#: of the mean, so the two still agree after a selection or a mask, and not after a mean.
_ROOT = "pvalue_root"
_OF_LINREGRESS = {"slope", "intercept", "rvalue", "pvalue", "stderr", "intercept_stderr", "n"}
_REFUSAL = (
    "These p-values were averaged or interpolated, and so test nothing. Use "
    "result.regr.agreement(dim), or average the data and then fit. If you only masked and "
    "selected them, call significant before that."
)


class AveragedError(ValueError):
    pass


def mark(result: xr.Dataset) -> xr.Dataset:
    if "pvalue" in result and not _is_students(result):
        pvalue = result.variables["pvalue"]
        attrs = {"long_name": "square root of the p-value", "units": "1", ROLE: "model"}
        attrs |= {name: pvalue.attrs[name] for name in ["grid_mapping"] if name in pvalue.attrs}
        result = result.assign({_ROOT: (pvalue.dims, pvalue.data**0.5, attrs)})
    for variable in result.variables.values():
        if variable.attrs.get(ROLE) == "pvalue" and variable.dims:
            variable.attrs[_ALONG] = ", ".join(map(str, variable.dims))
            # A selection keeps an encoding, and a reduction drops it.
            variable.encoding = {"_FillValue": np.nan}
    return result


def unaveraged(pvalue: xr.DataArray) -> xr.DataArray:
    """The p-values, unless a reduction has taken one of their dimensions."""
    before = set(str(pvalue.attrs.get(_ALONG, "")).split(", ")) - {""}
    dims = set(map(str, pvalue.dims))
    lost, renamed = before - dims - set(map(str, pvalue.coords)), dims - before
    if len(lost) > len(renamed) and not pvalue.encoding:
        raise AveragedError(_REFUSAL)
    return pvalue


def credible_pvalue(result: xr.Dataset) -> xr.DataArray:
    """A result's p-values. If it may have been averaged, they must agree with the rest."""
    pvalue = result["pvalue"]
    if _still_counts(result):
        return pvalue
    if _ROOT in result:
        checked = elementwise(_squaring, pvalue, result[_ROOT])
    elif _is_students(result):
        checked = elementwise(_agreeing, pvalue, *_t_and_dof(result))
    else:
        return unaveraged(pvalue)
    return pvalue.copy(data=checked.data)


def _still_counts(result: xr.Dataset) -> bool:
    """A mean would have made floats of the counts."""
    return "n" in result and result["n"].dtype.kind in "iu"


def _is_students(result: xr.Dataset) -> bool:
    attrs = result["pvalue"].attrs
    other = {"method", "n_resamples"} & set(attrs) or "best_lag" in result
    ranks = "rvalue" in result and coefficient_of(result["rvalue"]) in ("spearman", "kendall")
    plain = {"statistic", "dof"} <= set(result) and not {"stderr", "rvalue"}.isdisjoint(result)
    line = set(result) == _OF_LINREGRESS and str(attrs.get("errors", "iid")).startswith("iid")
    return (plain or line) and not (other or ranks)


def _t_and_dof(result: xr.Dataset) -> tuple[xr.DataArray, xr.DataArray]:
    """`linregress` gives neither, but they follow from what it does give."""
    if "statistic" in result and "dof" in result:
        return result["statistic"], result["dof"]
    t = result["slope"] / result["stderr"]
    return t, t**2 * (result["rvalue"] ** -2 - 1)


def _agreeing(pvalue: Array, statistic: Array, dof: Array) -> Array:
    tails = both_tails(statistic, dof)
    fits = [np.isclose(pvalue, p, rtol=1e-3, atol=1e-7) for p in (tails, tails / 2, 1 - tails / 2)]
    if not (np.any(fits, axis=0) | np.isnan(pvalue + tails)).all():
        raise AveragedError(_REFUSAL)
    return pvalue


def _squaring(pvalue: Array, root: Array) -> Array:
    if not (np.isclose(pvalue, root**2, rtol=1e-4, atol=1e-30) | np.isnan(pvalue)).all():
        raise AveragedError(_REFUSAL)
    return pvalue


def with_credible_tests(result: xr.Dataset) -> xr.Dataset:
    """Without the p-values and intervals, if they were averaged."""
    try:
        if "pvalue" in result and not _still_counts(result):
            credible_pvalue(result).compute()
    except AveragedError:
        tests = [n for n in result.data_vars if str(n).endswith(("pvalue", "ci_low", "ci_high"))]
        return result.drop_vars(tests)
    return result
