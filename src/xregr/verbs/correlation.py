"""Covariance and correlation."""

from typing import Any

import xarray as xr

from xregr.design.plan import Plan
from xregr.inputs.containers import solve_each
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    Alternative,
    By,
    Data,
    ErrorMethod,
    Lag,
    Match,
    Options,
    Predictor,
    Predictors,
    Seasonal,
    Weights,
    require_choice,
    require_degree,
    require_integer,
)
from xregr.inputs.problem import Problem
from xregr.inputs.units import product
from xregr.results.labelling import as_array, as_dataset
from xregr.results.schema import describe_test, test_attrs
from xregr.stats.models import correlation
from xregr.verbs.robust import rank_correlation, refuse_unsupported
from xregr.verbs.table import checked_test, documented, required

#: Each method, and how a long name speaks of it.
_METHODS = {"pearson": "", "spearman": "Spearman ", "kendall": "Kendall "}


@documented
def cov(
    y: Data,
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
    window: int | None = None,
    match: Match = "auto",
) -> Any:
    """Covariance, over the samples that both variables have.

    Parameters
    ----------
    ddof : int
        The divisor is ``n - ddof``, with weights as numpy's ``aweights``. Unless it is 0, the
        parameters of a seasonal cycle are subtracted too.

    Returns
    -------
    DataArray
    """
    require_integer("ddof", ddof, least=0)

    def solve(problem: Problem) -> xr.DataArray:
        plan = Plan(problem)
        result = plan.run(correlation.covariance(plan.model, ddof))["cov"]
        units = product(problem.y.units, problem.x.units)
        return as_array(problem, result, (f"covariance of {_pair(problem)}", units))

    return solve_each(
        solve,
        y,
        required(x),
        Options.of(locals()),
        lags_together=True,
    )


@documented
def corr(
    y: Data,
    x: Predictor,
    dim: Dims = None,
    *,
    method: str = "pearson",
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
    window: int | None = None,
    match: Match = "auto",
) -> Any:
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
    """
    require_choice("method", method, _METHODS)
    refuse_unsupported(method, weights=weights, centered=centered, given=given)
    require_degree("detrend", detrend)

    def solve(problem: Problem) -> xr.DataArray:
        plan = Plan(problem, detrend=detrend, intercept=centered)
        if method == "pearson":
            statistic = correlation.pearson(plan.model)
        else:
            statistic = rank_correlation(plan, method).coefficient()
        result = plan.run(statistic)["rvalue"]
        return as_array(problem, result, (_title(problem, method, detrend), "1"))

    return solve_each(
        solve,
        y,
        required(x),
        Options.of(locals()),
        lags_together=method == "pearson",
    )


@documented
def corr_detrended(
    y: Data,
    x: Predictor,
    dim: Dims = None,
    *,
    degree: int = 1,
    method: str = "pearson",
    given: Predictors | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    within: bool = False,
    lag: Lag = 0,
    by: By = None,
    window: int | None = None,
    match: Match = "auto",
) -> Any:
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
    """
    require_degree("degree", degree, least=1)
    return corr(
        y, x, dim, method=method, detrend=degree, given=given, weights=weights,
        min_count=min_count, seasonal=seasonal, harmonics=harmonics, within=within, lag=lag,
        by=by, window=window, match=match,
    )  # fmt: skip


@documented
def corr_test(
    y: Data,
    x: Predictor,
    dim: Dims = None,
    *,
    method: str = "pearson",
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
    window: int | None = None,
    errors: ErrorMethod = "auto",
    maxlags: int | None = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Any:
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
        ``rvalue statistic pvalue ci_low ci_high n n_eff``
    """
    require_choice("method", method, _METHODS)
    refuse_unsupported(method, weights=weights, centered=centered, given=given)
    require_degree("detrend", detrend)
    test = checked_test(alternative, level)

    def solve(problem: Problem) -> xr.Dataset:
        plan = Plan(problem, detrend=detrend, intercept=centered)
        chosen = plan.errors(errors, maxlags)
        if method == "pearson":
            results = plan.run(correlation.pearson_test(plan.model, chosen, test))
        else:
            results = plan.run(rank_correlation(plan, method).tested(chosen, test))
        title, attrs = _title(problem, method, detrend), test_attrs(chosen, test)
        descriptions = {"rvalue": (title, "1"), **describe_test(title, "1", attrs)}
        return as_dataset(problem, results, descriptions, attrs)

    return solve_each(
        solve,
        y,
        required(x),
        Options.of(locals()),
    )


def _pair(problem: Problem) -> str:
    return f"{problem.y.title} with {problem.x.title}"


def _title(problem: Problem, method: str, detrend: int) -> str:
    kind = f"{'detrended ' * bool(detrend)}{'partial ' * bool(problem.given)}{_METHODS[method]}"
    return f"{kind}correlation of {_pair(problem)}"
