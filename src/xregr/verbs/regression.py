"""Regression on other variables, and on time."""

from typing import Any, Literal

import xarray as xr

from xregr.design.clock import against_time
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
    Noise,
    Options,
    Per,
    Predictor,
    Predictors,
    Seasonal,
    Weights,
    require_choice,
    require_degree,
    require_number,
)
from xregr.inputs.problem import Problem
from xregr.results.schema import test_attrs
from xregr.stats.models.regression import Regression
from xregr.verbs.fit_results import labelled_fit, slope_axes
from xregr.verbs.robust import refuse_unsupported, theil_sen
from xregr.verbs.table import checked_test, documented, required

_METHODS = ("ols", "theil-sen")


@documented
def fit(
    y: Data,
    x: Predictors,
    dim: Dims = None,
    *,
    method: str = "ols",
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
) -> Any:
    """Regress y on one predictor or several, in each cell.

    Pass ``seasonal=True`` unless y and x are anomalies or the seasonal cycle is the subject.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them
        The predictors: series, fields, or names in `y`. A collection adds a ``predictor``
        dimension.
    method : {"ols", "theil-sen"}
        Least squares, or for one predictor the median of the slopes between pairs of samples.
    intercept : bool
        False fits through the origin.
    degree : int
        Above 1, fits a polynomial and adds a ``degree`` dimension.
    null : float
        The slope to test against.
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
        statistic pvalue ci_low ci_high n n_eff``.
    """
    require_choice("method", method, _METHODS)
    require_degree("degree", degree, least=1)
    refuse_unsupported(
        method,
        weights=weights,
        given=given,
        degree=degree,
        intercept=intercept,
        standardize=standardize,
    )
    require_number("null", null)
    require_choice("standardize", standardize, (True, False, "x"))
    if standardize and degree > 1:
        raise ValueError("standardize is for straight lines. Drop either it or degree.")
    test = checked_test(alternative, level)

    def solve(problem: Problem) -> xr.Dataset:
        plan = Plan(problem, degree=degree, intercept=intercept)
        chosen = plan.errors(errors, maxlags)
        if method == "theil-sen":
            return theil_sen(plan, chosen, test, null)
        regression = Regression(
            plan.model, chosen, test, slope_axes(problem, degree), null, standardize
        )
        results = plan.run(regression.reduction())
        attrs = test_attrs(chosen, test) | {"null": null}
        return labelled_fit(
            problem, results, attrs, degree=degree, intercept=intercept, standardized=standardize
        )

    options = Options.of(locals())
    return solve_each(solve, y, required(x), options, several=True)


@documented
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
) -> Any:
    """``scipy.stats.linregress`` in each cell. Its errors assume independent samples.

    For time series use `fit`, whose errors allow for serial correlation.

    Returns
    -------
    Dataset
        ``slope intercept rvalue pvalue stderr intercept_stderr n``
    """
    test = checked_test(alternative, 0.95)
    names = ("slope", "intercept", "rvalue", "pvalue", "stderr", "intercept_stderr", "n")

    def solve(problem: Problem) -> xr.Dataset:
        plan = Plan(problem)
        chosen = plan.errors("iid")
        results = plan.run(Regression(plan.model, chosen, test).reduction(names))
        return labelled_fit(problem, results, test_attrs(chosen, test))

    options = Options.of(locals())
    return solve_each(solve, y, required(x), options)


@documented
def trend(
    y: Data,
    dim: Dims = None,
    *,
    per: Per = "year",
    method: str = "ols",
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
) -> Any:
    """The trend in each cell, with errors that allow for serial correlation.

    Parameters
    ----------
    per : {"day", "year", "decade", "century"}
        The slope's unit of time. Along plain numbers the slope is per unit of them.
    method : {"ols", "theil-sen"}
        Least squares, or Sen's slope with the Mann-Kendall test. Its seasonal form compares only
        samples at the same time of year.
    origin : date, str or number, optional
        Where the intercept holds. By default the first step.
    degree : int
        Above 1, fits a polynomial and adds a ``degree`` dimension.
    null : float
        The slope to test against.

    Returns
    -------
    Dataset
        As `fit`, with ``span``, the years from a cell's first valid sample to its last, and the
        coordinate ``origin``.
    """
    require_choice("method", method, _METHODS)
    require_degree("degree", degree, least=1)
    refuse_unsupported(method, weights=weights, given=given, degree=degree)
    require_number("null", null)
    test = checked_test(alternative, level)

    def solve(problem: Problem) -> xr.Dataset:
        problem, clock = against_time(problem, per, origin)
        plan = Plan(problem, degree=degree)
        plan.add_layout("time", clock.span(plan.frame))
        chosen = plan.errors(errors, maxlags)
        if method == "theil-sen":
            return theil_sen(plan, chosen, test, null, clock)
        regression = Regression(
            plan.model, chosen, test, slope_axes(problem, degree), null, span=True
        )
        attrs = test_attrs(chosen, test) | {"null": null}
        return labelled_fit(
            problem, plan.run(regression.reduction()), attrs, clock=clock, degree=degree
        )

    return solve_each(solve, y, None, Options.of(locals(), trend=True))
