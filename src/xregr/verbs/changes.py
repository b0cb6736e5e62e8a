"""Breaks, and differences between trends."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr

from xregr.design.plan import Plan
from xregr.inputs.alignment import with_time_named_as
from xregr.inputs.containers import over_responses
from xregr.inputs.dims import Dims, reduced_dims
from xregr.inputs.options import (
    Alternative,
    BlockErrorMethod,
    By,
    Data,
    ErrorMethod,
    Match,
    Options,
    Per,
    Predictor,
    Predictors,
    Seasonal,
    Table,
    Weights,
)
from xregr.inputs.preparation import Inputs
from xregr.inputs.units import require_same_units
from xregr.results.labelling import Job
from xregr.results.new_times import decimal_years
from xregr.results.schema import Meaning
from xregr.results.wording import record
from xregr.stats.core.statistic import Array
from xregr.stats.errors.time_blocks import TimeBlocks
from xregr.stats.hypotheses import trend_differences
from xregr.stats.hypotheses.changepoints import Changepoint
from xregr.time.axis import TimeAxis, time_axis
from xregr.time.calendars import DAY, Dates, holds_dates
from xregr.time.dims import time_dim
from xregr.time.pairing import pair_times
from xregr.verbs.analysis import analyse
from xregr.verbs.table import Method, tabular

__all__ = ["changepoint", "trend_difference"]

_NUMPY_YEARS = range(1678, 2262)


@tabular
def changepoint(
    y: Data,
    dim: Dims = None,
    *,
    kind: Literal["mean", "slope"] = "mean",
    method: Literal["ols", "pettitt", "snht"] = "ols",
    per: Per = "year",
    given: Predictors | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = "auto",
    harmonics: int | None = None,
    by: By = None,
    errors: BlockErrorMethod = "auto",
    match: Match = "auto",
) -> Table:
    """Find the likeliest break in each cell, and test it with allowance for the search.

    A steady trend passes for a shift in the mean, unless it is `given`: ``given="time"``.

    Parameters
    ----------
    kind : {"mean", "slope"}
        A step between two levels, or a bend in a continuous line.
    method : {"ols", "pettitt", "snht"}
        Least squares, or for a mean Pettitt's test of ranks or the standard normal homogeneity
        test. That finds the same break as least squares, and differs only in ``statistic``.
    errors : {"auto", "long-memory", "iid"}
        "auto" allows for serial correlation. "iid" takes the samples to be independent.

    Returns
    -------
    Dataset
        ``when``, the first label of the later part; ``change``, the later mean or slope less the
        earlier; ``before after``, those means or slopes; ``statistic``, which is the change's t,
        Pettitt's K or the SNHT's T; and ``pvalue n n_eff dof``. `predict` gives the broken fit.
        If the record's dates reach outside 1678 to 2261, ``when`` is in decimal years.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> int(tas.regr.changepoint(kind="slope").when.dt.year)
    1988
    """
    if kind == "slope" and method != "ols":
        raise ValueError(f'method={method!r} finds a shift in the mean. For a slope, use "ols".')
    if method == "pettitt" and weights is not None:
        raise ValueError("method='pettitt' does not combine with weights. Use method='ols'.")
    if kind == "mean" and per != "year":
        raise ValueError('per belongs to a slope. Drop it, or pass kind="slope".')
    return analyse(partial(_changepoint, kind, method), locals(), trend=True)


def _changepoint(kind: str, method: str, plan: Plan) -> Job:
    problem, errors = plan.problem, plan.errors
    _require_one_dimension("changepoint", problem.dims)
    if isinstance(errors, TimeBlocks):
        # The search has already taken the largest bend out of the errors.
        errors = replace(errors, trend=False)
    search = Changepoint(plan.model, errors, kind == "slope", method, _labels(problem.axis))
    changing, units = ("mean of {y}", "y") if kind == "mean" else ("trend of {y}", "y/x")
    name = {"ols": "t", "pettitt": "Pettitt's K", "snht": "SNHT statistic"}[method]
    in_span_units = problem.axis.dated or problem.axis.per_year is None
    meanings = {
        "when": Meaning("measure", "time of the {subject}", "span" if in_span_units else "1"),
        "before": Meaning("measure", f"{changing} before the break", units),
        "after": Meaning("measure", f"{changing} after the break", units),
        "x_break": Meaning("model", "time from the origin to the break", "x"),
        "y_break": Meaning("model", "fitted {y} on reaching the break", "y"),
        "statistic": Meaning("measure", f"{name} of the {{subject}}", tested=True),
    }
    subject, attrs = f"change in the {changing}", {"kind": kind, "method": method}
    line = ("before", "y_break")
    return Job(search.reduction(), subject, units, meanings, attrs, predicts_by=line)


def _labels(axis: TimeAxis) -> Array:
    """The axis's own, and then a missing one.

    cftime has no missing date that can be saved, so its dates become numpy's of the same name,
    or years where xarray would read numpy's back as cftime's.
    """
    labels = axis.labels
    if holds_dates(labels) and not np.isin(Dates(labels).month // 12, _NUMPY_YEARS).all():
        labels = decimal_years(axis, axis.period) - 0.5 * (axis.period == "year")
    if labels.dtype == object:
        dates = Dates(labels)
        months = (dates.month - 1970 * 12).astype("M8[M]")
        day, month = np.timedelta64(1, "D"), np.timedelta64(1, "M")
        days = np.minimum(months + dates.day_of_month * day, months + month - day)
        labels = days + (dates.instant % DAY // 1_000_000).astype("m8[s]")
    return np.append(labels, np.array("NaT", labels.dtype) if labels.dtype.kind in "mM" else np.nan)


def _require_one_dimension(verb: str, dims: Any) -> None:
    if len(dims) > 1:
        raise ValueError(
            f"{verb} runs along one dimension, not {list(dims)}. Average over the others first."
        )


_OF_DIFFERENCE = {
    "slope": Meaning("estimate", "trend of {y}", "estimate"),
    "slope_other": Meaning("estimate", "trend of the other record", "estimate"),
    "gap": Meaning("model", "fitted {y} less the other fit, at the origin", "y"),
    "n_other": Meaning("count", "number of valid samples in the other record"),
}


@tabular
def trend_difference(
    y: Data,
    other: Predictor,
    dim: Dims = None,
    *,
    per: Per = "year",
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = "auto",
    harmonics: int | None = None,
    by: By = None,
    errors: ErrorMethod = "auto",
    maxlags: int | None = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Table:
    """Test whether y's trend differs from another record's, or another period's, in each cell.

    Each trend is that of its whole record. Where the two overlap, the errors allow for the noise
    that they share: on the same samples this is the trend of y less the other.

    Parameters
    ----------
    other : DataArray, Dataset, DataTree or str
        A record in the same units and with the same time step, over any period.
    weights : DataArray or str, optional
        Precision weights for both records, so they must cover both periods.

    Returns
    -------
    Dataset
        ``difference stderr statistic pvalue ci_low ci_high n_eff dof``, for y's trend less the
        other's, and each record's own ``slope slope_other n n_other``. `predict` gives y's line
        less the other's.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> round(float(tas[120:].regr.trend_difference(tas[:120], per="century").difference), 1)
    5.9
    """
    arguments = dict(locals())
    if other is None:
        raise TypeError("other is needed here. For one record, use trend().")
    return over_responses(partial(_difference, arguments), y, other, Options.of(arguments))


def _difference(arguments: dict[str, Any], inputs: Inputs, options: Options) -> Any:
    y, (other,) = inputs.y, inputs.predictors.values()
    other = with_time_named_as(y, other)
    dims = reduced_dims(options.dim, y, [other])
    _require_one_dimension("trend_difference", dims)
    if (dim := time_dim(y, dims)) is None or dim not in other.dims:
        raise ValueError(
            f"trend_difference needs a time dimension in both records, and they have {y.dims} and "
            f'{other.dims}. Give it dates, or name it "time". To test against a slope, use '
            f"trend(null=)."
        )
    axis, plans = time_axis(y, dim), list[Plan]()
    overlapping = (pair_times(axis, time_axis(other, dim)) >= 0).any()

    def job(plan: Plan) -> Job:
        plans.append(plan)
        return Job(trend_differences.packed_trend(plan.model, plan.errors), "{y}", "y/x")

    def packed(data: xr.DataArray, **fixed: Any) -> xr.DataArray:
        shared = {"dim": dim, "weights": inputs.weights, "by": options.by, "trend": True}
        return analyse(job, arguments, y=data, origin=2000 * axis.dated, **shared, **fixed)

    mine, theirs = packed(y), packed(other)
    source, others = plans[0], plans[-1]
    require_same_units(source.problem.y.units, others.problem.y.units)
    both = packed(y, given=other, min_count=None) if overlapping else None
    if both is not None:
        # The overlap may lack some groups.
        both = both.reindex({d: mine[d] for d in mine.indexes if d not in y.dims})

    def compare(plan: Plan) -> Job:
        return Job(
            trend_differences.difference(source.errors, plan.test),
            "trend of {y} less the other trend",
            "y/x",
            _OF_DIFFERENCE,
            {"method": "trend difference"},
            record={"other_period": record(others)["period"]},
            predicts="{y} less the other record",
            predicts_by=("difference", "gap"),
            source=source,
        )

    tested = {name: arguments[name] for name in ("alternative", "level", "match")}
    dim = trend_differences.PACKED
    return analyse(compare, tested, y=mine, x=theirs, given=both, dim=dim, errors="iid")


class Methods:
    changepoint = Method(changepoint)
    trend_difference = Method(trend_difference)
