"""Regression on other variables, and on time."""

from functools import partial
from typing import Any, Literal

from xregr.design.plan import Plan
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    Alternative,
    By,
    Data,
    ErrorMethod,
    Lag,
    Match,
    Noise,
    Per,
    Predictor,
    Predictors,
    Seasonal,
    Table,
    Weights,
)
from xregr.results.labelling import Job, regression_job
from xregr.stats.models.regression import Regression
from xregr.stats.models.theil_sen import TheilSen
from xregr.verbs.analysis import analyse
from xregr.verbs.table import Method, tabular

__all__ = ["fit", "linregress", "trend"]

Line = Literal["ols", "theil-sen"]


@tabular
def fit(
    y: Data,
    x: Predictors,
    dim: Dims = None,
    *,
    method: Line = "ols",
    intercept: bool = True,
    degree: int = 1,
    null: float = 0,
    standardize: bool | Literal["x"] = False,
    given: Predictors | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    within: bool = False,
    lag: Lag = 0,
    by: By = None,
    window: int | None = None,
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
    x : DataArray, str, or a Dataset, dict or list of them
        The predictors: series, fields, or names in `y`. A collection adds a ``predictor``
        dimension.
    method : {"ols", "theil-sen"}
        Least squares, or for one predictor the median of the slopes between pairs of samples.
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
    return analyse(partial(_line, method, null), locals(), several=True)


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
    window: int | None = None,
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
    method: Line = "ols",
    origin: Any = None,
    degree: int = 1,
    null: float = 0,
    given: Predictors | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = "auto",
    harmonics: int | None = None,
    within: bool = True,
    by: By = None,
    window: int | None = None,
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
    method : {"ols", "theil-sen"}
        Least squares, or Sen's slope with the Mann-Kendall test. Its seasonal form compares only
        samples at the same time of year.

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
    return analyse(partial(_line, method, null), locals(), trend=True)


def regression(plan: Plan, null: float = 0) -> Regression:
    options = plan.problem.options
    return Regression(
        plan.model,
        plan.errors,
        plan.test,
        plan.slope_axes,
        null,
        options.standardize,
        options.trend,
    )


def _line(method: Line, null: float, plan: Plan) -> Job:
    if method == "ols":
        return regression_job(plan, regression(plan, null).reduction(), attrs={"null": null})
    if plan.problem.several:
        raise ValueError(
            "method='theil-sen' takes one predictor, not a collection. Pass x as a DataArray or "
            "a name, or use method='ols'."
        )
    sen = TheilSen(plan.model, plan.errors, plan.test, null, plan.problem.options.trend)
    attrs = {"null": null, "method": "seasonal " * bool(plan.cycle) + method}
    return regression_job(plan, sen.reduction(), attrs=attrs)


class Methods:
    fit = Method(fit)
    linregress = Method(linregress)
    trend = Method(trend)
