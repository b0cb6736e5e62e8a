"""Tests a fit's slopes against a value for each cell."""

from collections.abc import Hashable
from typing import Any

import xarray as xr

from xregr.design.apply import elementwise
from xregr.results.new_predictors import as_floats, on_labels_of, require_units
from xregr.results.reading import require
from xregr.stats.core.inference import Test

#: What the attribute "null" then says.
A_FIELD = "a field"


def is_field(null: Any) -> bool:
    return isinstance(null, xr.DataArray | xr.Dataset | xr.DataTree)


def against_field(fit: xr.Dataset, null: Any, response: Hashable) -> xr.Dataset:
    """The fit with ``statistic`` and ``pvalue`` for this null, which is NaN where it is."""
    require(fit, ["slope", "stderr", "dof"], "A field as null", "a least-squares fit or trend")
    field = as_floats(_of_response(null, response))
    if extra := [dim for dim in field.dims if dim not in fit.slope.dims]:
        raise ValueError(
            f"null varies along {extra}, and the slope does not. Select or average it."
        )
    require_units("null", fit.slope.attrs["units"], field.attrs["units"])
    statistic = (fit.slope - on_labels_of(fit.slope, field).variable) / fit.stderr
    pvalue = elementwise(Test(fit.attrs["alternative"]).pvalue, statistic, fit.dof)
    found = {"statistic": statistic, "pvalue": pvalue}
    fit = fit.assign({name: fit[name].copy(data=new.data) for name, new in found.items()})
    for attrs in (fit.attrs, *(variable.attrs for variable in fit.variables.values())):
        if "null" in attrs:
            attrs["null"] = A_FIELD
    return fit


def _of_response(null: Any, response: Hashable) -> xr.DataArray:
    """Of a Dataset, the variable named like the response, or another result's slope."""
    if isinstance(null, xr.DataArray):
        return null
    if isinstance(null, xr.DataTree):
        raise TypeError("null may be a DataTree only if y is one. Choose a node of it.")
    for name in (response, f"{response}_slope", "slope"):
        if name in null.data_vars:
            return null[name]
    raise ValueError(f"null has no variable {response!r}. Select one of {list(null.data_vars)}.")
