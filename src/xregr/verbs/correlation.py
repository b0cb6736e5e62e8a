"""Covariance and correlation."""

from typing import Literal

from xregr.design.plan import Plan
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    Alike,
    Alternative,
    By,
    Data,
    ErrorMethod,
    Lag,
    Match,
    Predictor,
    Predictors,
    Seasonal,
    Table,
    Weights,
    Window,
)
from xregr.results.labelling import Job
from xregr.stats.core.statistic import Reduction
from xregr.stats.models import correlation
from xregr.stats.models.rank_correlation import RankCorrelation
from xregr.verbs.analysis import analyse
from xregr.verbs.table import Method, tabular, verb

__all__ = ["corr", "corr_detrended", "corr_test", "cov"]

Coefficient = Literal["pearson", "spearman", "kendall"]


@verb
def cov(
    y: Alike,
    x: Predictor,
    dim: Dims = None,
    *,
    ddof: int = 1,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    within: bool = False,
    lag: Lag = 0,
    by: By = None,
    window: Window = None,
    match: Match = "auto",
) -> Alike:
    """Covariance, over the samples that both variables have.

    Parameters
    ----------
    ddof : int
        The divisor is ``n - ddof``, with weights as numpy's ``aweights``. Unless it is 0, the
        parameters of a seasonal cycle are subtracted too.

    Returns
    -------
    DataArray

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> round(float(weather.temp_max.regr.cov(weather.temp_min)), 1)
    32.3
    """

    def job(plan: Plan) -> Job:
        return Job(correlation.covariance(plan.model, ddof), "covariance of {y} with {x}", "y x")

    return analyse(job, locals(), lags_together=True)


@verb
def corr(
    y: Alike,
    x: Predictor,
    dim: Dims = None,
    *,
    method: Coefficient = "pearson",
    detrend: int = 0,
    given: Predictors | None = None,
    centered: bool = True,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    within: bool = False,
    lag: Lag = 0,
    by: By = None,
    window: Window = None,
    match: Match = "auto",
) -> Alike:
    """Correlation, over the samples that both variables have.

    Two records that each have a seasonal cycle correlate through it. Pass ``seasonal=True`` to
    correlate their anomalies.

    Parameters
    ----------
    method : {"pearson", "spearman", "kendall"}
        The last two rank the shared samples, after any trend and cycle are removed. Kendall's is
        tau-b. Neither takes `weights`, nor Kendall's `given`.
    detrend : int
        The degree of a polynomial in time to remove from both, fitted on their shared samples.
    centered : bool
        False leaves the means in, for an uncentred pattern correlation.

    Returns
    -------
    DataArray

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> round(float(weather.temp_max.regr.corr(weather.temp_min, seasonal=True)), 2)
    0.54
    """

    def job(plan: Plan) -> Job:
        if method == "pearson":
            return _job(correlation.pearson(plan.model), plan, method)
        return _job(_of_ranks(plan, method).coefficient(), plan, method)

    return analyse(job, locals(), intercept=centered, lags_together=method == "pearson")


@verb
def corr_detrended(
    y: Alike,
    x: Predictor,
    dim: Dims = None,
    *,
    degree: int = 1,
    method: Coefficient = "pearson",
    given: Predictors | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    within: bool = False,
    lag: Lag = 0,
    by: By = None,
    window: Window = None,
    match: Match = "auto",
) -> Alike:
    """Correlation after removing both trends, each fitted on the shared valid samples.

    Parameters
    ----------
    degree : int
        Of the polynomial in time.
    method : str
        As in `corr`.

    Returns
    -------
    DataArray

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> round(float(weather.temp_max.regr.corr_detrended(weather.wind, seasonal=True)), 2)
    -0.02
    """
    arguments = dict(locals())
    return corr(detrend=arguments.pop("degree"), **arguments)


@tabular
def corr_test(
    y: Data,
    x: Predictor,
    dim: Dims = None,
    *,
    method: Coefficient = "pearson",
    detrend: int = 0,
    given: Predictors | None = None,
    centered: bool = True,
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
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Table:
    """Correlation with its p-value and interval, allowing for serial correlation.

    Parameters
    ----------
    method : str
        As in `corr`.
    detrend : int
        As in `corr`.
    centered : bool
        As in `corr`.

    Returns
    -------
    Dataset
        ``rvalue statistic pvalue ci_low ci_high n n_eff dof``

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> test = weather.precipitation.regr.corr_test(weather.wind, seasonal=True)
    >>> bool(test.pvalue < 0.01)
    True
    """

    def job(plan: Plan) -> Job:
        if method == "pearson":
            statistic = correlation.pearson_test(plan.model, plan.errors, plan.test)
        else:
            statistic = _of_ranks(plan, method).tested(plan.errors, plan.test)
        return _job(statistic, plan, method)

    return analyse(job, locals(), intercept=centered)


def _of_ranks(plan: Plan, method: str) -> RankCorrelation:
    return RankCorrelation(method, plan.model, len(plan.problem.given))


def _job(statistic: Reduction, plan: Plan, method: str) -> Job:
    words = {
        "detrended ": plan.problem.options.detrend,
        "partial ": plan.problem.given,
        f"{method.title()} ": method != "pearson",
    }
    kind = "".join(word for word, holds in words.items() if holds)
    return Job(statistic, kind + "correlation of {y} with {x}", record={"coefficient": method})


class Methods:
    cov = Method(cov)
    corr = Method(corr)
    corr_detrended = Method(corr_detrended)
    corr_test = Method(corr_test)
