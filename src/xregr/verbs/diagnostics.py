"""Checks of a least-squares fit: the samples that drive it, and the assumptions behind it."""

from typing import Any

import xarray as xr

from xregr.design.plan import Plan
from xregr.inputs.containers import solve_each
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    BlockErrorMethod,
    By,
    Data,
    Lag,
    Match,
    Options,
    Predictors,
    Seasonal,
    Weights,
    require_degree,
)
from xregr.inputs.problem import Problem
from xregr.results.labelling import Description, as_dataset, float_dtype
from xregr.stats.hypotheses.diagnostics import diagnostics
from xregr.stats.models import influence as influences
from xregr.verbs.model_options import (
    or_time,
    require_block_errors,
    require_positive,
)
from xregr.verbs.table import documented


@documented
def influence(
    y: Data,
    x: Predictors | None = None,
    dim: Dims = None,
    *,
    threshold: float | None = None,
    intercept: bool = True,
    degree: int = 1,
    given: Predictors | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal | None = None,
    harmonics: int | None = None,
    within: bool | None = None,
    lag: Lag = 0,
    match: Match = "auto",
) -> Any:
    """How much each sample matters to the fit. ``y.where(~result.outlier)`` drops the outliers.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them, optional
        The predictors, as in `fit`. By default time, as in `trend`.
    threshold : float, optional
        The Cook's distance above which a sample is an outlier. By default 4 / n.
    intercept : bool
        False fits through the origin.
    degree : int
        Of the polynomial in each predictor.
    seasonal : bool or "auto", optional
        Fit the seasonal cycle with the rest. By default as `fit` does, or without x as `trend`.

    Returns
    -------
    Dataset
        ``leverage studentized cooks_distance outlier``, with y's shape. A residual is studentized
        by the fit without its own sample. A missing sample has NaN, and is no outlier.
    """
    require_degree("degree", degree, least=1)
    if threshold is not None:
        require_positive("threshold", threshold)

    def solve(problem: Problem) -> xr.Dataset:
        plan = Plan(or_time(problem), degree=degree, intercept=intercept)
        results = plan.run(influences.influence(plan.model, float_dtype(problem), threshold))
        descriptions: dict[str, Description] = {
            "leverage": ("leverage", "1"),
            "studentized": (f"externally studentized residual of {problem.y.title}", "1"),
            "cooks_distance": ("Cook's distance", "1"),
            "outlier": (f"whether Cook's distance exceeds {threshold or '4/n'}", "1"),
        }
        return as_dataset(problem, results, descriptions)

    options = Options.of(locals(), trend=x is None)
    return solve_each(solve, y, x, options, several=True, keep_shape=True)


@documented
def diagnose(
    y: Data,
    x: Predictors | None = None,
    dim: Dims = None,
    *,
    degree: int = 1,
    given: Predictors | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal | None = None,
    harmonics: int | None = None,
    within: bool | None = None,
    lag: Lag = 0,
    by: By = None,
    errors: BlockErrorMethod = "auto",
    match: Match = "auto",
) -> Any:
    """Test a fit's residuals for linearity, independence, equal variance and normality.

    A small p-value speaks against the assumption.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them, optional
        The predictors, as in `fit`. By default time, as in `trend`.
    degree : int
        Of the polynomial in each predictor.
    seasonal : bool or "auto", optional
        Fit the seasonal cycle with the rest. By default as `fit` does, or without x as `trend`.
    errors : {"auto", "long-memory", "iid"}
        Along time, "auto" keeps serial correlation from passing for a curve, a change of variance
        or a skew. "iid" gives the classical tests.

    Returns
    -------
    Dataset
        ``reset autocorrelation breusch_pagan jarque_bera``, each with its ``*_pvalue``, and
        ``durbin_watson skewness kurtosis n``.
    """
    require_degree("degree", degree, least=1)
    require_block_errors(errors)

    def solve(problem: Problem) -> xr.Dataset:
        plan = Plan(or_time(problem), degree=degree)
        chosen = plan.errors(errors)
        if problem.time or len(problem.dims) == 1:
            plan.add_steps("diagnose", reach=1)
        attrs = chosen.attrs
        descriptions = {name: (title, "1", attrs) for name, title in _CHECKS.items()}
        return as_dataset(problem, plan.run(diagnostics(plan.model, chosen)), descriptions, attrs)

    options = Options.of(locals(), trend=x is None)
    return solve_each(solve, y, x, options, several=True)


_CHECKS = {
    "reset": "RESET F statistic",
    "reset_pvalue": "p-value of linearity (RESET)",
    "durbin_watson": "Durbin-Watson statistic",
    "autocorrelation": "lag-1 autocorrelation of the residuals",
    "autocorrelation_pvalue": "p-value of independence (Ljung-Box, lag 1)",
    "breusch_pagan": "Breusch-Pagan statistic",
    "breusch_pagan_pvalue": "p-value of equal variance (Breusch-Pagan)",
    "jarque_bera": "Jarque-Bera statistic",
    "jarque_bera_pvalue": "p-value of normality (Jarque-Bera)",
    "skewness": "skewness of the residuals",
    "kurtosis": "excess kurtosis of the residuals",
    "n": "number of valid samples",
}
