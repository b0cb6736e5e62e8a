"""Reads results back, whether fresh or reopened from a file."""

from collections.abc import Callable, Hashable
from typing import Any

import xarray as xr

from xregr.design.selections import GROUPING
from xregr.inputs.containers import as_named, at_node, map_paths
from xregr.inputs.datasets import helpers
from xregr.inputs.options import Data
from xregr.results.stored import coefficient_of, current, role_of
from xregr.time.bounds import MIDPOINT, with_bounds
from xregr.time.dims import is_time

_ESTIMATES = ("difference", "slope", "rvalue")


def by_response(result: xr.Dataset) -> dict[Hashable, xr.Dataset]:
    """Each response's statistics under their plain names. A DataArray's are under None."""
    names: dict[Hashable, dict[Hashable, str]] = {}
    for name, variable in result.data_vars.variables.items():
        if "response" in variable.attrs and "statistic" in variable.attrs:
            names.setdefault(variable.attrs["response"], {})[name] = variable.attrs["statistic"]
    if not names:
        return {None: current(result)}
    return {
        response: current(result[list(own)].rename_vars(own)) for response, own in names.items()
    }


def each_result(verb: Callable[..., Any], result: Data, *x: Any) -> Any:
    """Apply a verb to each response's statistics, and name what it gives as they were named.

    The verb also gets any `x`, or of a tree its node.
    """
    if isinstance(result, xr.DataTree):

        def each(node: xr.Dataset, path: str) -> Any:
            return each_result(verb, node, *at_node(x, path, "x"))

        return map_paths(each, result, scalars=True)
    if any(isinstance(item, xr.DataTree) for item in x):
        raise TypeError("x must be one record, not a DataTree. Choose a node: x[path].dataset.")
    if not isinstance(result, xr.Dataset):
        raise TypeError("This needs the whole Dataset that a verb such as fit or trend returned.")
    answers = {
        response: on_the_grid_of(own, verb(own, *x).drop_vars(MIDPOINT, errors="ignore"))
        for response, own in by_response(with_bounds(result)).items()
    }
    return answers[None] if None in answers else as_named(answers, result)


def each_estimate(verb: Callable[[xr.Dataset], xr.Dataset], result: Data) -> Any:
    """As `each_result`, but also for what a verb with one output, such as `corr`, gives."""
    if isinstance(result, xr.DataTree):
        return map_paths(lambda node, _: each_estimate(verb, node), result, scalars=True)
    if isinstance(result, xr.DataArray):
        name = "rvalue" if coefficient_of(result) else "estimate"
        return on_the_grid_of(result, verb(result.to_dataset(name=name)))
    if isinstance(result, xr.Dataset) and result.data_vars.keys().isdisjoint(_ESTIMATES):
        own = {name: result[name] for name in result.data_vars if name not in helpers(result)}
        if all(role_of(v) == "estimate" and "statistic" not in v.attrs for v in own.values()):
            return as_named({name: each_estimate(verb, v) for name, v in own.items()}, result)
    return each_result(verb, result)


def on_the_grid_of(result: xr.Dataset | xr.DataArray, answer: Any) -> Any:
    """What was worked out from a result, with that result's ``grid_mapping``."""
    held = result.data_vars.variables.values() if isinstance(result, xr.Dataset) else [result]
    mappings = [v.attrs["grid_mapping"] for v in held if "grid_mapping" in v.attrs]
    if not mappings:
        return answer
    answer = answer.copy(deep=False)
    for values in answer.data_vars.values() if isinstance(answer, xr.Dataset) else [answer]:
        values.attrs["grid_mapping"] = mappings[0]
    return answer


def require(result: xr.Dataset, names: list[str], purpose: str, source: str) -> None:
    if missing := [name for name in names if name not in result]:
        raise ValueError(
            f"{purpose} needs {missing}, which this result lacks. Use a whole result of {source}."
        )


def estimate_of(result: xr.Dataset, purpose: str) -> xr.DataArray:
    """What a result is about: its slope, correlation or difference."""
    named: list[Hashable] = [name for name in _ESTIMATES if name in result]
    named += [name for name, values in result.data_vars.items() if role_of(values) == "estimate"]
    if not named:
        raise ValueError(f"{purpose} needs the result of a verb such as trend, fit or corr_test.")
    return result[named[0]]


def dates_as_years(values: xr.DataArray) -> xr.DataArray:
    """A result that is a date in each cell, as numbers to draw or to average."""
    if values.dtype.kind != "M":
        return values
    years = values.dt.year + (values.dt.dayofyear - 1) / (365 + values.dt.is_leap_year)
    return years.rename(values.name).assign_attrs(values.attrs, units="year")


def field_dims(values: xr.DataArray) -> list[Hashable]:
    """A result's cells, as opposed to its lags, groups, predictors and windows."""
    separate = ["lag", "predictor", "degree", "month", "season", "resample", "window", "quantile"]
    if {"variable", "other"} <= set(values.dims):
        separate += ["variable", "other"]  # A correlation matrix's pairs.
    dims = [d for d in values.dims if d not in separate and GROUPING not in values[d].attrs]
    return [dim for dim in dims if not is_time(values, dim)] or dims
