"""What the members of an ensemble agree on, and when their signal emerges."""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from xregr.design.reference import in_period
from xregr.inputs.datasets import helpers
from xregr.inputs.options import Data, Table
from xregr.results.averaging import credible_pvalue
from xregr.results.labelling import described
from xregr.results.new_times import years_of
from xregr.results.reading import each_estimate, each_result, estimate_of, require
from xregr.results.stored import StoredModel
from xregr.results.wording import how_it_was_made
from xregr.stats.models.emergence import first_lasting
from xregr.time.axis import time_axis
from xregr.time.dims import time_dim
from xregr.verbs.prediction import fitted_line
from xregr.verbs.table import Method, verb

__all__ = ["agreement", "emergence"]

_GROUP = "group of the year"
_NODE = "node"


@verb
def agreement(result: Data, dim: Hashable | Sequence[Hashable], *, alpha: float = 0.05) -> Table:
    """How far members or models agree on a slope, a correlation or a difference.

    Each cell counts the members that have a value there.

    Parameters
    ----------
    result : Dataset, DataArray or DataTree
        What a verb such as `trend` returned, for each member.
    dim : str or list of str
        The dimension of the members, or "node" for the nodes of a tree that share one grid.
    alpha : float
        The level at which each member is tested, cell by cell.

    Returns
    -------
    Dataset
        The ``mean`` and the standard deviation (``spread``) of the ``n`` members' estimates, the
        ``share_same_sign`` as that mean, and the ``share_significant``.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18]
    >>> float(tas.regr.trend().regr.agreement("longitude").share_same_sign)
    1.0
    """
    dims = list(dim) if isinstance(dim, list | tuple) else [dim]

    if isinstance(result, xr.DataTree) and _NODE in dims:
        result = _nodes_joined(result)

    def compare(own: xr.Dataset) -> xr.Dataset:
        estimate = estimate_of(own, "agreement")
        if not dims or not set(dims) <= set(estimate.dims):
            raise ValueError(
                f"dim={dim!r} must be among the result's dimensions, {list(estimate.dims)}, or "
                f"{_NODE!r} for a tree. Join separate results first: xr.concat(results, 'member')."
            )
        values, attrs = estimate.variable, estimate.attrs
        title, units = attrs.get("long_name", estimate.name), attrs.get("units", "1")
        count = values.count(dims)
        mean = _per(values, count, dims)
        spread = _per((values - mean) ** 2, count - 1, dims) ** 0.5
        alike = _per(values * mean > 0, count, dims)
        found = {
            "mean": described(mean, f"mean {title}", units, "estimate"),
            "spread": described(spread, f"standard deviation of the {title}", units),
            "share_same_sign": described(alike, "share of members with the mean's sign", "1"),
        }
        if "pvalue" in own:
            pvalue = credible_pvalue(own).variable
            passed = _per(pvalue <= alpha, pvalue.count(dims), dims)
            title = f"share of members significant at a level of {alpha:g}"
            found["share_significant"] = described(passed, title, "1")
        found["n"] = described(count, "number of members", "1", "count")
        made = how_it_was_made(own, estimate) | {"agreement_over": " and ".join(map(str, dims))}
        found["mean"].attrs |= made
        kept = estimate.coords.to_dataset().drop_dims(dims, errors="ignore").coords
        return xr.Dataset(found, kept, made)

    return each_estimate(compare, result)


@verb
def emergence(result: Data, x: Any, reference: slice | tuple[Any, Any], snr: float = 2) -> Data:
    """The time of emergence: from when a fit stays clear of its mean over a reference period.

    Parameters
    ----------
    result : Dataset or DataTree
        What `fit` or `trend` returned.
    x : DataArray, or a Dataset, dict or DataTree of them
        The predictors over time, such as a smoothed global mean, or for a trend the dates.
    reference : slice or (start, end)
        The period of x to measure from, ends included.
    snr : float
        How many times ``residual_std`` the fit must stay away, up to the end of x.

    Returns
    -------
    DataArray
        The year, with its fraction on shorter steps. NaN where the fit has not emerged.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> fit = tas.regr.trend(degree=3)
    >>> 2000 < float(fit.regr.emergence(tas, reference=("1860", "1899"))) < 2050
    True
    """

    def find(fit: xr.Dataset, x: Any) -> xr.DataArray:
        require(fit, ["slope", "residual_std"], "emergence", "a least-squares fit or trend")
        if {"month", "season"} & set(fit.dims):
            by = "month" if "month" in fit.dims else "season"
            # Each keeps its own line and noise, which `predict` would weave into one record.
            return find(fit.rename({by: _GROUP}), x).rename({_GROUP: by})
        line = fitted_line(fit, x)
        if (dim := time_dim(line)) is None or dim in fit.dims:
            raise ValueError("emergence needs one fit, not windows, and an x that runs along time.")
        axis = time_axis(line, dim)
        if axis.order is not None:
            line, axis = line.isel({dim: axis.order}), axis.take(axis.order)
        line = line.chunk(dict.fromkeys(line.dims, "auto") | {dim: -1}) if line.chunks else line
        years = xr.apply_ufunc(
            partial(first_lasting, years_of(axis), in_period(axis, reference)),
            line, snr * fit.residual_std.drop_vars("origin", errors="ignore"),
            input_core_dims=[[dim], []], dask="parallelized", output_dtypes=[np.float64],
        )  # fmt: skip
        title = f"time of emergence of {StoredModel.of(fit).response_title}"
        years = described(years, title, "year" if axis.dated else "1").assign_attrs(snr=snr)
        return years.rename("emergence")

    return each_result(find, result, x)


def _nodes_joined(tree: xr.DataTree) -> xr.Dataset:
    nodes = {path: node.to_dataset() for path, node in tree.subtree_with_keys if node.data_vars}
    labels = xr.DataArray(list(nodes), dims=_NODE, name=_NODE)
    results = [name for node in nodes.values() for name in node if name not in helpers(node)]
    try:
        joined = xr.concat(
            nodes.values(), labels, data_vars=list(set(results)), coords="minimal",
            compat="override", join="exact", combine_attrs="drop_conflicts",
        )  # fmt: skip
    except ValueError as error:
        raise ValueError(
            "The nodes' results must be on one grid to be compared. Regrid the records first, or "
            "take their area means."
        ) from error
    if mixed := [name for name in results if "units" not in joined[name].attrs]:
        raise ValueError(f"The nodes give {mixed[0]!r} in different units. Convert the records.")
    return joined


def _per(values: xr.Variable, count: xr.Variable, dims: list[Hashable]) -> xr.Variable:
    """The sum over the members for each one counted, without a warning where none is."""
    return values.sum(dims) / count.where(count > 0)


class Methods:
    agreement = Method(agreement)
    emergence = Method(emergence)
