"""Models beyond least squares: penalised and logistic fits, and the Bayes factor."""

from dataclasses import replace
from typing import Any

import xarray as xr

from xregr.design.clock import against_time
from xregr.design.plan import Plan
from xregr.inputs.containers import solve_each
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    Alternative,
    BlockErrorMethod,
    By,
    Data,
    ErrorMethod,
    Lag,
    Match,
    Options,
    Per,
    Predictors,
    Seasonal,
    Weights,
    require_degree,
)
from xregr.inputs.problem import Problem
from xregr.results.labelling import Description, as_dataset
from xregr.results.schema import test_attrs
from xregr.stats.models import bayes, penalised
from xregr.stats.models.logistic import logistic as logistic_reduction
from xregr.stats.models.regression import Regression
from xregr.verbs.fit_results import labelled_fit, slope_axes
from xregr.verbs.model_options import (
    COUNTS,
    or_time,
    refuse_season_means,
    refuse_trend_options,
    require_block_errors,
    require_positive,
)
from xregr.verbs.table import checked_test, documented, required


@documented
def ridge(
    y: Data,
    x: Predictors,
    dim: Dims = None,
    *,
    strength: float = 1.0,
    intercept: bool = True,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    lag: Lag = 0,
    by: By = None,
    window: int | None = None,
    match: Match = "auto",
) -> Any:
    """Least squares with slopes shrunk towards 0, which steadies them where predictors are alike.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them
        The predictors. The penalty acts on their own units, so put them on one scale first.
    strength : float
        scikit-learn's ``alpha``: the fit minimises ``sum(e**2) + strength * sum(slope**2)``.
    intercept : bool
        False fits through the origin. The intercept and any cycle are not penalised.

    Returns
    -------
    Dataset
        ``slope intercept r2 rmse n``, for `predict`. Shrunken slopes have no p-values.
    """
    options = Options.of(locals())
    return _penalised("ridge", y, x, options, strength, intercept)


@documented
def lasso(
    y: Data,
    x: Predictors,
    dim: Dims = None,
    *,
    strength: float = 1.0,
    intercept: bool = True,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    lag: Lag = 0,
    by: By = None,
    window: int | None = None,
    match: Match = "auto",
) -> Any:
    """Least squares with a penalty that sets the slopes of weak predictors to exactly 0.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them
        As in `ridge`.
    strength : float
        scikit-learn's ``alpha``: the fit minimises ``mean(e**2) / 2 + strength * sum(abs(slope))``.
    intercept : bool
        As in `ridge`.

    Returns
    -------
    Dataset
        As `ridge`.
    """
    options = Options.of(locals())
    return _penalised("lasso", y, x, options, strength, intercept)


def _penalised(
    method: str, y: Data, x: Predictors, options: Options, strength: float, intercept: bool
) -> Any:
    require_positive("strength", strength)
    solver = {"ridge": penalised.ridge_slopes, "lasso": penalised.lasso_slopes}[method]

    def solve(problem: Problem) -> xr.Dataset:
        plan = Plan(problem, intercept=intercept)
        results = plan.run(penalised.penalised(plan.model, solver, strength, slope_axes(problem)))
        attrs = {"method": method, "strength": strength}
        return labelled_fit(problem, results, attrs, intercept=intercept)

    return solve_each(solve, y, required(x), options, several=True)


@documented
def logistic(
    y: Data,
    x: Predictors | None = None,
    dim: Dims = None,
    *,
    per: Per = "year",
    degree: int = 1,
    given: Predictors | None = None,
    min_count: float | None = None,
    seasonal: Seasonal | None = None,
    harmonics: int | None = None,
    within: bool | None = None,
    lag: Lag = 0,
    by: By = None,
    errors: BlockErrorMethod = "auto",
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Any:
    """Fit the log-odds of a yes-or-no response, such as frost days, by maximum likelihood.

    A cell whose predictors separate yes from no, or that has only one of them, gives NaN.

    Parameters
    ----------
    y : DataArray, Dataset or DataTree
        Booleans, or 0 and 1 with NaN for gaps.
    x : DataArray, str, or a Dataset, dict or list of them, optional
        The predictors. By default time, from the first step.
    per : {"day", "year", "decade", "century"}
        Without x, the slope's unit of time.
    degree : int
        Above 1, the log-odds are a polynomial, and slopes have a ``degree`` dimension.
    seasonal : bool or "auto", optional
        Give the log-odds a seasonal cycle. By default only a trend has one, as in `trend`.
    errors : {"auto", "long-memory", "iid"}
        "auto" allows for serial correlation along time. "iid" gives the classical Wald test.

    Returns
    -------
    Dataset
        ``slope stderr statistic pvalue ci_low ci_high intercept intercept_stderr
        intercept_pvalue n n_eff dof`` in log-odds, and what `predict` needs to give probabilities.
        With a seasonal cycle there is no one intercept, so only the slopes are reported.
    """
    require_degree("degree", degree, least=1)
    require_block_errors(errors)
    refuse_trend_options(x, per)
    test = checked_test(alternative, level)

    def solve(problem: Problem) -> xr.Dataset:
        refuse_season_means(problem, "a yes or no")
        clock = None
        if x is None:
            problem, clock = against_time(problem, per)
        plan = Plan(problem, degree=degree)
        chosen = plan.errors(errors)
        regression = Regression(plan.model, chosen, test, slope_axes(problem, degree))
        results = plan.run(logistic_reduction(regression))
        attrs = test_attrs(chosen, test) | {"method": "logistic"}
        fit = labelled_fit(_as_log_odds(problem), results, attrs, clock=clock, degree=degree)
        fit["slope"].attrs["link"] = "logit"
        return fit

    return solve_each(solve, y, x, Options.of(locals(), trend=x is None), several=True)


def _as_log_odds(problem: Problem) -> Problem:
    attrs = {**problem.y.attrs, "long_name": f"log-odds of {problem.y.title}", "units": "1"}
    return replace(problem, y=replace(problem.y, attrs=attrs))


@documented
def bayes_factor(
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
    window: int | None = None,
    errors: ErrorMethod = "auto",
    maxlags: int | None = None,
    match: Match = "auto",
) -> Any:
    """How many times better a linear model explains y than no relation does.

    The slopes have Zellner's g-prior, worth one sample: ``g = n_eff``. Unlike a p-value, a factor
    below 1 is evidence for no relation.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them, optional
        The predictors, which are judged together. By default time.
    degree : int
        Of the polynomial in each predictor.
    seasonal : bool or "auto", optional
        Give both models a seasonal cycle. By default only a trend has one, as in `trend`.

    Returns
    -------
    Dataset
        ``bayes_factor log10_bayes_factor r2 n_eff n``. The logarithm stays finite where the factor
        overflows.
    """
    require_degree("degree", degree, least=1)

    def solve(problem: Problem) -> xr.Dataset:
        plan = Plan(or_time(problem), degree=degree)
        chosen = plan.errors(errors, maxlags)
        attrs = chosen.attrs | {"prior": "Zellner's g-prior with g = n_eff"}
        subject = f"Bayes factor of the model of {problem.y.title} against no relation"
        descriptions: dict[str, Description] = {
            "bayes_factor": (subject, "1", attrs),
            "log10_bayes_factor": (f"log10 of the {subject}", "1", attrs),
            "r2": ("fraction of variance explained", "1"),
            **COUNTS,
        }
        return as_dataset(
            problem, plan.run(bayes.bayes_factor(plan.model, chosen)), descriptions, attrs
        )

    options = Options.of(locals(), trend=x is None)
    return solve_each(solve, y, x, options, several=True)
