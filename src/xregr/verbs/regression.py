"""Regression on other variables, and on time."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

from xregr.design.plan import Plan
from xregr.inputs.checks import require_number
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    Alternative,
    By,
    Data,
    ErrorMethod,
    Lag,
    Match,
    Noise,
    Null,
    Per,
    Predictor,
    Predictors,
    Seasonal,
    Table,
    Weights,
    Window,
)
from xregr.results.labelling import Job, regression_job
from xregr.results.nulls import is_field
from xregr.stats.models.regression import Regression
from xregr.stats.models.relative import in_per_cent
from xregr.stats.models.theil_sen import TheilSen
from xregr.verbs.analysis import analyse
from xregr.verbs.other_lines import broken_line_job, errors_in_x_job
from xregr.verbs.quantiles import quantile_job
from xregr.verbs.table import Method, tabular

__all__ = ["fit", "linregress", "trend"]

LineMethod = Literal["ols", "theil-sen", "quantile"]
_LOST_IN_MEANS = {"quantile": "a quantile"}


@tabular
def fit(
    y: Data,
    x: Predictors,
    dim: Dims = None,
    *,
    method: LineMethod | Literal["deming", "rma"] = "ols",
    q: float | Sequence[float] = 0.5,
    error_ratio: float = 1,
    intercept: bool = True,
    degree: int = 1,
    null: Null = 0,
    relative: bool = False,
    standardize: bool | Literal["x"] = False,
    given: Predictors | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    within: bool = False,
    lag: Lag = 0,
    by: By = None,
    window: Window = None,
    errors: ErrorMethod = "auto",
    maxlags: int | None = None,
    noise: Noise = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Table:
    """Regress y on one predictor or several, in each cell.

    Pass ``seasonal=True`` unless y and x are anomalies or the seasonal cycle is the subject.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict, list or DataTree of them
        The predictors: series, fields, or names in `y`. "time" is time, in years. A collection
        adds a ``predictor`` dimension, and a tree gives each node of `y` its own.
    null : float, DataArray, Dataset or DataTree
        The slope to test against, which may differ from cell to cell.
    method : {"ols", "theil-sen", "quantile", "deming", "rma"}
        Least squares, or for one predictor the median of the slopes between pairs of samples.
        "quantile" gives the line of the quantile `q`. Deming's line and the reduced major axis
        are for one predictor that has errors too.
    error_ratio : float
        For "deming": the variance of y's errors over that of x's.
    standardize : bool or "x"
        Give slopes, with their errors and intervals, in standard deviations of y per standard
        deviation of x. With "x" they keep y's units.

    Returns
    -------
    Dataset
        ``slope stderr statistic pvalue ci_low ci_high intercept intercept_stderr
        intercept_pvalue r2 rmse n n_eff dof``, and what `predict` needs. One straight line adds
        ``rvalue``; other models add ``r2_adj f_statistic f_pvalue ss_model ss_residual
        ss_total``, and several predictors ``vif``. Theil-Sen gives ``slope intercept tau
        statistic pvalue ci_low ci_high n n_eff dof``.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> round(float(weather.temp_max.regr.fit(weather.temp_min, seasonal=True).slope), 2)
    0.72
    """
    job = partial(_line, method, q, error_ratio=error_ratio)
    return analyse(job, locals(), several=True, discrete=_LOST_IN_MEANS.get(method, ""))


@tabular
def linregress(
    y: Data,
    x: Predictor,
    dim: Dims = None,
    *,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    lag: Lag = 0,
    by: By = None,
    window: Window = None,
    alternative: Alternative = "two-sided",
    match: Match = "auto",
) -> Table:
    """``scipy.stats.linregress`` in each cell. Its errors assume independent samples.

    For time series use `fit`, whose errors allow for serial correlation.

    Returns
    -------
    Dataset
        ``slope intercept rvalue pvalue stderr intercept_stderr n``

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> round(float(weather.temp_max.regr.linregress(weather.temp_min).rvalue), 2)
    0.88
    """

    def job(plan: Plan) -> Job:
        names = ("slope", "intercept", "rvalue", "pvalue", "stderr", "intercept_stderr", "n")
        return regression_job(plan, regression(plan).reduction(names))

    return analyse(job, locals(), errors="iid")


@tabular
def trend(
    y: Data,
    dim: Dims = None,
    *,
    per: Per = "year",
    method: LineMethod = "ols",
    q: float | Sequence[float] = 0.5,
    breaks: Any = None,
    origin: Any = None,
    degree: int = 1,
    null: Null = 0,
    relative: bool = False,
    given: Predictors | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = "auto",
    harmonics: int | None = None,
    within: bool = True,
    by: By = None,
    window: Window = None,
    errors: ErrorMethod = "auto",
    maxlags: int | None = None,
    noise: Noise = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Table:
    """The trend in each cell, with errors that allow for serial correlation.

    Parameters
    ----------
    method : {"ols", "theil-sen", "quantile"}
        Least squares, or Sen's slope with the Mann-Kendall test. Its seasonal form compares only
        samples at the same time of year. "quantile" gives the trend of the quantile `q`.
    breaks : list of dates, years or numbers, optional
        Fit a continuous line whose slope changes at each. Slopes then have a ``segment``
        dimension, and ``change change_stderr change_pvalue`` lie along ``break``. The tests hold
        for breaks chosen in advance: `changepoint` searches for one.
    null : float, DataArray, Dataset or DataTree
        As in `fit`.

    Returns
    -------
    Dataset
        As `fit`, with ``span``, the years from a cell's first valid sample to its last, and the
        coordinate ``origin``.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> round(float(tas.regr.trend(per="century").slope), 2)
    2.65
    """
    job = partial(_line, method, q)
    return analyse(job, locals(), trend=True, discrete=_LOST_IN_MEANS.get(method, ""))


def regression(plan: Plan, null: float = 0) -> Regression:
    require_number("null", null)
    options = plan.problem.options
    return Regression(
        plan.model,
        plan.errors,
        plan.test,
        plan.slope_axes,
        null,
        options.standardize,
        options.trend,
        options.relative,
    )


def _line(method: str, q: float | Sequence[float], plan: Plan, error_ratio: float = 1) -> Job:
    options = plan.problem.options
    # A field is tested against afterwards, from the slope and its standard error.
    null: Any = 0 if is_field(options.null) else options.null
    if options.breaks is not None:
        return broken_line_job(plan, regression(plan, null))
    if method in ("deming", "rma"):
        return errors_in_x_job(plan, regression(plan, null), method, error_ratio)
    if method == "ols":
        return regression_job(plan, regression(plan, null).reduction(), attrs={"null": null})
    if method == "quantile":
        return quantile_job(plan, regression(plan, null), q)
    if plan.problem.several:
        raise ValueError(
            "method='theil-sen' takes one predictor, not a collection. Pass x as a DataArray or "
            "a name, or use method='ols'."
        )
    if is_field(options.null) or (null and options.relative):
        raise ValueError(
            "method='theil-sen' tests against one slope, in y's units. Pass such a null, or see "
            "whether yours lies between ci_low and ci_high."
        )
    sen = TheilSen(plan.model, plan.errors, plan.test, null, options.trend).reduction()
    sen = in_per_cent(sen, plan.model) if options.relative else sen
    attrs = {"null": null, "method": "seasonal " * bool(plan.cycle) + method}
    return regression_job(plan, sen, attrs=attrs)


class Methods:
    fit = Method(fit)
    linregress = Method(linregress)
    trend = Method(trend)
