"""Extremes: the distribution of block maxima, and its return levels and periods."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr

from xregr.design.plan import Plan
from xregr.inputs.checks import is_integer, one_or_several
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    Alternative,
    BlockErrorMethod,
    By,
    Data,
    Lag,
    Match,
    Per,
    Predictors,
    Table,
    Weights,
    Window,
)
from xregr.inputs.units import units_of
from xregr.results.labelling import Job, described
from xregr.results.new_predictors import (
    as_floats,
    at_values,
    laid_out_like,
    on_labels_of,
    require_units,
)
from xregr.results.reading import each_result, require
from xregr.results.schema import Meaning, Role, interval_of
from xregr.stats.core.inference import Test
from xregr.stats.core.statistic import Array
from xregr.stats.models import return_levels
from xregr.stats.models.gev import OTHER, PARAMETER, Gev
from xregr.stats.models.regression import Regression
from xregr.time.axis import TimeAxis
from xregr.verbs.analysis import analyse
from xregr.verbs.table import Method, tabular, verb

__all__ = ["gev", "return_level", "return_period"]

_MOST_ASKED = 100_000
_OF_SCALE = "slope of the log scale of {y}"
_MEANINGS = {
    "intercept": Meaning("model", "location of {y} at {zero}", "y"),
    "intercept_stderr": Meaning("model", "standard error of the intercept", "y", True),
    "intercept_pvalue": Meaning("model", "two-sided p-value of the intercept"),
    "location_stderr": Meaning("error", "standard error of the location", "y", True),
    "scale_stderr": Meaning("error", "standard error of the scale", "y", True),
    "shape": Meaning("estimate", "shape of {y}, positive for a heavy tail"),
    "shape_stderr": Meaning("error", "standard error of the shape", tested=True),
    "log_scale_slope": Meaning("estimate", _OF_SCALE, "1/x"),
    "log_scale_slope_stderr": Meaning("error", f"standard error of the {_OF_SCALE}", "1/x", True),
    "log_scale_slope_pvalue": Meaning("pvalue", f"p-value of the {_OF_SCALE}", tested=True),
    **interval_of("log_scale_slope_", _OF_SCALE, "1/x"),
    "parameters": Meaning("model", "location, log scale and shape at x_mean, and their slopes"),
    "parameter_cov": Meaning("model", "covariance of the parameters", tested=True),
    "parameter_dof": Meaning("model", "degrees of freedom of parameter_cov"),
}


@tabular
def gev(
    y: Data,
    x: Predictors | Literal[False] | None = None,
    dim: Dims = None,
    *,
    scale: bool = False,
    per: Per = "year",
    origin: Any = None,
    weights: Weights = None,
    min_count: float | None = None,
    lag: Lag = 0,
    by: By = None,
    window: Window = None,
    errors: BlockErrorMethod = "auto",
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Table:
    """Fit a generalised extreme value distribution to maxima, by maximum likelihood.

    Its location is linear in x. A cell whose likelihood has no maximum gives NaN.

    Parameters
    ----------
    y : DataArray, Dataset or DataTree
        The maximum of each block, such as a year. For minima, pass ``-y``.
    x : DataArray, str, or a Dataset, dict or list of them, or False, optional
        The covariates. By default time. False fits one fixed distribution.
    scale : bool
        Make the logarithm of the scale linear in x too.
    weights : DataArray, str or "area", optional
        Weights on the samples' log likelihoods. Their scale changes nothing, and 0 drops a sample.
    min_count : int or float, optional
        The fewest valid samples a cell needs, or a fraction of the record, group or window. By
        default five for each parameter, or a full window.
    errors : {"auto", "long-memory", "iid"}
        "auto" allows for serial correlation along time. "iid" uses the observed information alone.

    Returns
    -------
    Dataset
        ``slope stderr statistic pvalue ci_low ci_high n_eff dof`` for the location; ``location
        scale shape`` at x = 0 or at the origin, each with its ``_stderr``; ``n``; and what
        `return_level` needs. A positive shape is a heavy tail: scipy's ``c`` is ``-shape``.
        ``scale=True`` adds ``log_scale_slope`` and its test.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> round(float(tas.coarsen(time=4).max().regr.gev(per="century").slope), 1)
    2.6
    """
    job = partial(_job, scale)
    if x is not False:
        return analyse(
            job, locals(), several=True, within=False, seasonal=False, discrete="a maximum"
        )
    if scale or origin is not None or not (is_integer(lag) and lag == 0):
        raise ValueError("scale, origin and lag need a covariate. Drop them, or drop x=False.")
    return analyse(job, locals(), x=None, trend=False, discrete="a maximum")


def _job(scale: bool, plan: Plan) -> Job:
    statistic = Gev(Regression(plan.model, plan.errors, plan.test, plan.slope_axes), scale)
    varies = bool(plan.model.predictors)
    meanings = _MEANINGS | {
        "location": Meaning("measure", "location of {y}" + " at {zero}" * varies, "y"),
        "scale": Meaning("measure", "scale of {y}" + " at {zero}" * scale, "y"),
    }
    subject = "trend of the location of {y}" if plan.clock else "slope of {y}'s location on {x}"
    varying = {"varying": "the location" + " and the log scale" * scale} if varies else {}
    maxima = {"maxima": plan.problem.y.title, "maxima_per": _block(plan.problem.time)}
    attrs = {"method": "gev", **varying, **maxima}
    return Job(statistic.reduction(), subject, "y/x", meanings, attrs, predicts="location of {y}")


def _block(time: TimeAxis | None) -> str:
    """What one maximum stands for, and so the unit of a return period."""
    if time and time.rhythm and time.rhythm == time.per_year:
        return "year"
    return time.period if time and time.period in ("month", "day") and time.rhythm == 1 else "block"


@verb
def return_level(
    result: Data,
    period: Any,
    x: Any = None,
    *,
    interval: Literal["confidence"] | None = None,
    level: float | None = None,
    offset: Any = 0,
) -> Data:
    """The value that a block's maximum exceeds with a chance of one in `period`.

    Parameters
    ----------
    result : Dataset or DataTree
        What `gev` returned, or that reopened from a file.
    period : number, list or DataArray
        In blocks, which for annual maxima are years. A list adds a ``period`` dimension.
    x : number, list, DataArray, or a Dataset, dict or DataTree of them
        As in `predict`. Leave it out for a fixed distribution.
    interval : {"confidence"}, optional
        Add an interval, which is skewed as the estimate's errors are.
    level : float, optional
        Its confidence level. By default the fit's.
    offset : number or date
        As in `predict`.

    Returns
    -------
    DataArray, or with an interval a Dataset of ``return_level ci_low ci_high``

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> round(float(tas.coarsen(time=4).max().regr.gev().regr.return_level(20, 2050)), 1)
    293.4
    """
    periods = _listed(period, "period")
    if (periods <= 1).any() or np.isinf(periods).any():
        raise ValueError("period must be finite and above 1: it is 100 for a chance of 1% a block.")
    return each_result(
        partial(_evaluate, "return_level", periods, interval, level, offset), result, x
    )


@verb
def return_period(
    result: Data,
    value: Any,
    x: Any = None,
    *,
    interval: Literal["confidence"] | None = None,
    level: float | None = None,
    offset: Any = 0,
) -> Data:
    """One over the chance that a block's maximum exceeds a value.

    It is in blocks, which for annual maxima are years, and infinite above the fitted upper bound.

    Parameters
    ----------
    result : Dataset or DataTree
        What `gev` returned, or that reopened from a file.
    value : number, list or DataArray
        In y's units. A list adds a ``value`` dimension.
    x : number, list, DataArray, or a Dataset, dict or DataTree of them
        As in `predict`. Leave it out for a fixed distribution.
    interval : {"confidence"}, optional
        Add the periods whose `return_level` interval holds the value.
    level : float, optional
        Its confidence level. By default the fit's.
    offset : number or date
        As in `predict`.

    Returns
    -------
    DataArray, or with an interval a Dataset of ``return_period ci_low ci_high``

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> float(tas.coarsen(time=4).max().regr.gev().regr.return_period(300, 2050))
    inf
    """
    values = _listed(value, "value")
    return each_result(
        partial(_evaluate, "return_period", values, interval, level, offset), result, x
    )


def _listed(numbers: Any, name: str) -> xr.DataArray:
    if not isinstance(numbers, xr.DataArray):
        one_or_several(name, numbers, _MOST_ASKED)
        array = np.asarray(numbers)
        if array.dtype.kind not in "iuf":
            raise TypeError(f"{name} must be a number, a list of them, or a DataArray.")
        numbers = xr.DataArray(array, {name: array} if array.ndim else {}, [name] * array.ndim)
    return as_floats(numbers)


def _evaluate(
    name: str, asked: xr.DataArray, interval: str | None, level: float | None, offset: Any,
    fit: xr.Dataset, x: Any,
) -> xr.DataArray | xr.Dataset:  # fmt: skip
    require(fit, ["location", "shape", "parameters", "parameter_cov", "parameter_dof"], name, "gev")
    units, made = units_of(fit["location"].attrs), fit["parameter_cov"].attrs
    title, block = f"{name.replace('_', ' ')} of {made['maxima']}", made["maxima_per"]
    one = "" if asked.ndim or asked.chunks is not None else f"{float(asked):g}"
    if name == "return_period":
        require_units("value", units, units_of(asked.attrs))
        title, units = title + f" above {one}" * bool(one), block.replace("block", "1")
    elif one:
        title = f"{one}-{block} {title}"
    level = made["level"] if level is None else level
    fit, away = _away_from_means(fit, x, offset)
    asked = on_labels_of(away, on_labels_of(fit["shape"], asked))
    estimate, bound = return_levels.FUNCTIONS[name]

    def evaluated(function: Callable[..., Array], long_name: str, role: Role) -> xr.DataArray:
        own = [[PARAMETER], [PARAMETER, OTHER], ["predictor"], [], []]
        found = xr.apply_ufunc(
            function, fit["parameters"], fit["parameter_cov"], away, fit["parameter_dof"], asked,
            input_core_dims=own, dask="parallelized", output_dtypes=[np.float64],
            dask_gufunc_kwargs={"allow_rechunk": True}, keep_attrs=False,
        )  # fmt: skip
        return described(laid_out_like(asked, laid_out_like(away, found)), long_name, units, role)

    found = evaluated(partial(return_levels.estimate, estimate), title, "measure").rename(name)
    if interval is None:
        return found
    test = Test("two-sided", float(level))
    ends = {
        f"ci_{end}": evaluated(
            partial(return_levels.bound, bound, test, side),
            f"{word} end of the {100 * test.level:g}% interval for the {title}",
            "error",
        )
        for end, word, side in (("low", "lower", -1), ("high", "upper", 1))
    }
    return xr.Dataset({name: found, **ends}, attrs={"interval": interval, "level": test.level})


def _away_from_means(fit: xr.Dataset, x: Any, offset: Any) -> tuple[xr.Dataset, xr.DataArray]:
    """The fit that holds at each x, and x less its mean, along "predictor"."""
    if (fixed := fit.sizes[PARAMETER] == 3) != (x is None):
        raise ValueError(
            "This distribution has no covariate, so leave x out."
            if fixed
            else "This distribution changes with x, so say where: pass a date or year for a trend, "
            "or else the covariate's value. For a fixed one, refit with gev(False)."
        )
    if fixed:
        return fit, xr.DataArray(np.zeros(1), dims="predictor")
    require(fit, ["slope", "x_mean"], "A changing distribution", "gev")
    if fit.sizes.get("term", 1) != fit.sizes.get("predictor", 1):
        raise ValueError("This needs the whole fit, with all of its predictors.")
    fit, values = at_values(fit, x, offset)
    away = (values - fit["x_mean"]).drop_vars(["origin", "predictor_units"], errors="ignore")
    return fit, away if "predictor" in away.dims else away.expand_dims("predictor")


class Methods:
    gev = Method(gev)
    return_level = Method(return_level)
    return_period = Method(return_period)
