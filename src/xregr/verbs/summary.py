"""Results as tables and paragraphs to read."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from xregr.inputs.options import Data
from xregr.inputs.units import power, ratio
from xregr.results.averaging import with_credible_tests
from xregr.results.reading import by_response, dates_as_years, estimate_of, field_dims
from xregr.results.stored import StoredModel, role_of
from xregr.results.wording import paragraph
from xregr.time.dims import is_time
from xregr.verbs.prediction import with_intercept_interval
from xregr.verbs.significance import significant
from xregr.verbs.table import Method, verb

__all__ = ["methods", "summary"]

#: Up to so many stations each get rows of their own.
_FEW = 12
_OF_A_TERM = ("stderr", "statistic", "pvalue", "ci_low", "ci_high", "dof")
_OF_A_FIT = ("r2", "n", "best_lag")


@verb
def summary(result: Data) -> pd.DataFrame:
    """A result as a table. This computes a lazy result.

    Parameters
    ----------
    result : Dataset, DataArray or DataTree
        What a verb returned.

    Returns
    -------
    DataFrame
        For a fit of one series, or of up to 12 along one dimension, a row for each coefficient:
        its ``estimate``, with its test. Otherwise a row for each statistic, and for each of its
        lags, groups or predictors. A series shows the value. A field shows the number of valid
        cells and the range of their values, and under "significant" the mean is the share of them
        that `significant` marks.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> round(float(tas.regr.trend(per="century").regr.summary().loc["slope", "estimate"]), 2)
    2.65
    """
    if isinstance(result, xr.DataTree):
        nodes = {node.path: node.to_dataset() for node in result.subtree if node.data_vars}
        return pd.concat({path: summary(node) for path, node in nodes.items()}, names=["node"])
    if isinstance(result, xr.DataArray):
        result = result.to_dataset(name=result.name or "value")
    tables = {name: _table(own) for name, own in by_response(result.compute()).items()}
    return tables[None] if None in tables else pd.concat(tables, names=["variable"])


@verb
def methods(result: Data) -> str:
    """A paragraph for a paper: the period, model, cycle and errors, with citations.

    Parameters
    ----------
    result : Dataset, DataArray or DataTree
        What a verb returned. Nothing is computed.

    Returns
    -------
    str
        With a paragraph for each response and node that differs.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> "from 1860 to 2099 by least squares" in tas.regr.trend().regr.methods()
    True
    """
    if isinstance(result, xr.DataTree):
        paths: dict[str, list[str]] = {}
        for node in result.subtree:
            if node.data_vars:
                paths.setdefault(methods(node.to_dataset()), []).append(node.path)
        return "\n\n".join(f"{', '.join(own)}: {text}" for text, own in paths.items())
    if isinstance(result, xr.DataArray):
        result = result.to_dataset(name=result.name or "value")
    found = []
    for own in by_response(result).values():
        recorded = [values for values in own.data_vars.values() if "xregr_version" in values.attrs]
        found += [paragraph(own, values) for values in recorded or [estimate_of(own, "methods")]]
    return "\n\n".join(dict.fromkeys(found))


def _table(result: xr.Dataset) -> pd.DataFrame:
    result = with_credible_tests(result)
    if "slope" in result and "intercept" in result:
        cells = field_dims(result.slope)
        few = len(cells) == 1 and result.sizes[cells[0]] <= _FEW and not is_time(result, cells[0])
        if few or not cells:
            return _coefficients(with_intercept_interval(result))
    return _statistics(result)


def _coefficients(fit: xr.Dataset) -> pd.DataFrame:
    terms = [dim for dim in ("predictor", "degree", "segment") if dim in fit.slope.dims]
    outer = [dim for dim in fit.slope.dims if dim not in terms]
    for name in ("intercept", "change"):
        if f"{name}_stderr" in fit:
            fit = fit.assign({f"{name}_statistic": fit[name] / fit[f"{name}_stderr"]})
    rows = {}
    for where, own in _parts(fit, outer):
        for _, term in _parts(own, terms):
            rows[(*where, _name(term))] = _row(term, "slope", "") | {"units": _units(term)}
        for name in _other_parameters(own):
            for labels, part in _parts(own, own[name].dims):
                joint = " at " if "break" in own[name].dims else " on "
                rows[(*where, joint.join(map(str, (name, *labels))))] = _row(part, name, f"{name}_")
    index = pd.MultiIndex.from_tuples(list(rows), names=[*outer, "term"])
    return pd.DataFrame(list(rows.values()), index if outer else index.get_level_values(0))


def _other_parameters(fit: xr.Dataset) -> list[str]:
    """Besides the slopes: those with errors, such as a change or a shape, and the intercept."""
    names = [str(name) for name in fit if f"{name}_stderr" in fit and name != "intercept"]
    names += ["intercept"] * StoredModel.of(fit).has_intercept
    return [name for name in names if role_of(fit[name]) != "model"]


def _row(fit: xr.Dataset, estimate: str, prefix: str) -> dict[str, Any]:
    names = {"estimate": estimate} | {name: prefix + name for name in _OF_A_TERM}
    names |= {name: name for name in _OF_A_FIT}
    row = {column: fit[name].item() for column, name in names.items() if name in fit}
    return row | {"units": fit[estimate].attrs.get("units", "1")}


def _parts(data: Any, dims: Sequence[Hashable]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """The data at each combination of the dimensions' labels, and those labels."""
    for index in np.ndindex(*(data.sizes[dim] for dim in dims)):
        where = dict(zip(dims, index, strict=True))
        yield tuple(data.get_index(dim)[i] for dim, i in where.items()), data.isel(where)


def _name(term: xr.Dataset) -> str:
    name = str(term["predictor"].item()) if "predictor" in term.coords else "slope"
    if "segment" in term.coords:
        return f"{name} {term['segment'].item()}"
    return name if (degree := int(term.coords.get("degree", 1))) == 1 else f"{name}^{degree}"


def _units(term: xr.Dataset) -> str:
    """Of one slope, where the variable's own must do for several."""
    model = StoredModel.of(term)
    per = term["predictor_units"].item() if "predictor_units" in term else model.predictor_units
    if not per or model.standardized:
        return str(term.slope.attrs.get("units", "1"))
    response = "%" if model.relative else term.intercept.attrs.get("units", "1")
    return ratio(response, power(per, int(term.coords.get("degree", 1))))


def _statistics(result: xr.Dataset) -> pd.DataFrame:
    shown = {
        name: values
        for name, values in zip(result, map(dates_as_years, result.values()), strict=True)
        if "units" in values.attrs and role_of(values) not in ("model", "replicates")
    }
    if not shown:
        raise ValueError("summary needs the result of a verb such as trend, fit or corr_test.")
    is_field = any(field_dims(values) for values in shown.values())
    if is_field and "pvalue" in shown:
        shown["significant"] = significant(result.pvalue.drop_attrs(deep=False)).where(
            result.pvalue.notnull()
        )
    rows = {}
    for name, values in shown.items():
        separate = [dim for dim in values.dims if dim not in field_dims(values)]
        for _, part in _parts(values, separate):
            which = ", ".join(f"{dim}={part[dim].values}" for dim in separate)
            row = _spread(part.values) if is_field else {"value": part.item()}
            rows[f"{name} ({which})" if which else name] = row | {
                "units": values.attrs.get("units", "1")
            }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("statistic")


def _spread(values: np.ndarray) -> dict[str, float]:
    valid = values[~np.isnan(values)].astype(np.float64)
    measures: dict[str, Any] = {"min": np.min, "median": np.median, "mean": np.mean, "max": np.max}
    with np.errstate(invalid="ignore"):
        spread = {
            name: measure(valid) if valid.size else np.nan for name, measure in measures.items()
        }
    return {"cells": valid.size, **spread}


class Methods:
    methods = Method(methods)
    summary = Method(summary)
