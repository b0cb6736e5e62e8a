"""Compares a fit with a value for each cell, such as a null for its slopes."""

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
    statistic = (fit.slope - on_cells_of(fit.slope, null, "null", response)) / fit.stderr
    pvalue = elementwise(Test(fit.attrs["alternative"]).pvalue, statistic, fit.dof)
    found = {"statistic": statistic, "pvalue": pvalue}
    fit = fit.assign({name: fit[name].copy(data=new.data) for name, new in found.items()})
    for attrs in (fit.attrs, *(variable.attrs for variable in fit.variables.values())):
        if "null" in attrs:
            attrs["null"] = A_FIELD
    return fit


def on_cells_of(output: xr.DataArray, field: Any, role: str, response: Hashable) -> xr.Variable:
    """An argument's values on the cells of an output, whose units it must have."""
    field = as_floats(_of_response(field, role, [response, f"{response}_slope", "slope"]))
    if extra := [dim for dim in field.dims if dim not in output.dims]:
        raise ValueError(
            f"{role} varies along {extra}, and the fit does not. Select or average it."
        )
    require_units(role, output.attrs.get("units", "1"), field.attrs["units"])
    return on_labels_of(output, field).variable


def _of_response(field: Any, role: str, names: list[Hashable]) -> xr.DataArray:
    """Of a Dataset, the variable named like the response, or another result's slope."""
    if isinstance(field, xr.DataArray):
        return field
    if isinstance(field, xr.DataTree):
        raise TypeError(f"{role} may be a DataTree only if y is one. Choose a node of it.")
    for name in names:
        if name in field.data_vars:
            return field[name]
    raise ValueError(f"{role} has no variable {names[0]!r}. Select one of {list(field.data_vars)}.")
