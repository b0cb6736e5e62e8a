"""y with its trend, its seasonal cycle or other variables taken out."""

from typing import Any

import xarray as xr

from xregr.design.clock import against_time
from xregr.design.plan import Plan
from xregr.design.reference import within_period
from xregr.inputs.containers import solve_each
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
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
from xregr.results.labelling import float_dtype, in_place_of_y
from xregr.stats.models import removal
from xregr.verbs.table import documented, required


@documented
def detrend(
    y: Data,
    dim: Dims = None,
    *,
    degree: int = 1,
    keep_mean: bool = False,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = "auto",
    harmonics: int | None = None,
    within: bool = True,
    match: Match = "auto",
) -> Any:
    """y less the line or polynomial that `trend` finds. The seasonal cycle stays.

    Parameters
    ----------
    degree : int
        Of the polynomial in time.
    keep_mean : bool
        Leave each cell's mean as it is.

    Returns
    -------
    DataArray
        With y's shape, chunks and float dtype.
    """
    require_degree("degree", degree, least=1)

    def solve(problem: Problem) -> xr.DataArray:
        plan = Plan(against_time(problem)[0], degree=degree)
        result = plan.run(removal.without_regressors(plan.model, float_dtype(problem), keep_mean))
        return in_place_of_y(
            problem, result["y"], f"detrended {problem.y.title}", on_scale=keep_mean
        )

    options = Options.of(locals(), trend=True)
    return solve_each(solve, y, None, options, keep_shape=True)


@documented
def anomalies(
    y: Data,
    dim: Dims = None,
    *,
    detrend: int = 0,
    reference: slice | tuple[Any, Any] | None = None,
    harmonics: int | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    match: Match = "auto",
) -> Any:
    """y less its seasonal cycle: calendar-month means, or harmonics on finer steps.

    Parameters
    ----------
    detrend : int
        The degree of a polynomial in time to remove as well, fitted with the cycle.
    reference : slice or (start, end), optional
        The period to fit over, ends included, as in ``slice("1961", "1990")``.

    Returns
    -------
    DataArray
        With y's shape, chunks and float dtype.
    """
    require_degree("detrend", detrend)

    def solve(problem: Problem) -> xr.DataArray:
        if reference is not None:
            problem = within_period(problem, reference)
        plan = Plan(problem, detrend=detrend)
        result = plan.run(removal.without_fit(plan.model, float_dtype(problem)))
        return in_place_of_y(problem, result["y"], f"anomaly of {problem.y.title}")

    return solve_each(solve, y, None, Options.of(locals(), seasonal=True), keep_shape=True)


@documented
def residuals(
    y: Data,
    x: Predictors,
    dim: Dims = None,
    *,
    intercept: bool = True,
    degree: int = 1,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    within: bool = False,
    lag: Lag = 0,
    match: Match = "auto",
) -> Any:
    """y with x regressed out, and with ``seasonal=True`` its seasonal cycle too.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them
        The predictors, as in `fit`.
    intercept : bool
        False fits through the origin.
    degree : int
        Of the polynomial in each predictor.

    Returns
    -------
    DataArray
        With y's shape, chunks and float dtype. NaN where a predictor is missing.
    """
    require_degree("degree", degree, least=1)

    def solve(problem: Problem) -> xr.DataArray:
        plan = Plan(problem, degree=degree, intercept=intercept)
        result = plan.run(removal.without_fit(plan.model, float_dtype(problem)))
        return in_place_of_y(problem, result["y"], f"residual of {problem.y.title}")

    options = Options.of(locals())
    return solve_each(solve, y, required(x), options, several=True, keep_shape=True)
