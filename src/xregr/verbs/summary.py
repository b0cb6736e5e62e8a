"""Results as tables to read."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from xregr.inputs.options import Data
from xregr.results.reading import by_response, field_dims
from xregr.results.stored import role_of
from xregr.verbs.significance import significant
from xregr.verbs.table import Method, verb

__all__ = ["summary"]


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
        A row for each statistic, and for each of its lags, groups or predictors. A series shows
        the value. A field shows the number of valid cells and the range of their values, and
        under "significant" the mean is the share of them that `significant` marks.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> "pvalue" in tas.regr.trend().regr.summary().to_string()
    True
    """
    if isinstance(result, xr.DataTree):
        nodes = {node.path: node.to_dataset() for node in result.subtree if node.data_vars}
        return pd.concat({path: summary(node) for path, node in nodes.items()}, names=["node"])
    if isinstance(result, xr.DataArray):
        result = result.to_dataset(name=result.name or "value")
    tables = {name: _table(own) for name, own in by_response(result.compute()).items()}
    return tables[None] if None in tables else pd.concat(tables, names=["variable"])


def _table(result: xr.Dataset) -> pd.DataFrame:
    shown = {
        name: values
        for name, values in result.data_vars.items()
        if "units" in values.attrs and role_of(values) not in ("model", "replicates")
    }
    if not shown:
        raise ValueError("summary needs the result of a verb such as trend, fit or corr_test.")
    is_field = any(field_dims(values) for values in shown.values())
    if is_field and "pvalue" in shown:
        shown["significant"] = significant(result.pvalue).where(result.pvalue.notnull())
    rows = {}
    for name, values in shown.items():
        separate = [dim for dim in values.dims if dim not in field_dims(values)]
        for index in np.ndindex(*(values.sizes[dim] for dim in separate)):
            part = values.isel(dict(zip(separate, index, strict=True)))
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
    summary = Method(summary)
