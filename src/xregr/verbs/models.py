"""Models beyond least squares: penalised, logistic and Poisson fits, and the Bayes factor."""

from functools import partial

from xregr.design.plan import Plan
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    Alternative,
    BlockErrorMethod,
    By,
    Data,
    ErrorMethod,
    Lag,
    Match,
    Per,
    Predictors,
    Seasonal,
    Table,
    Weights,
    Window,
)
from xregr.results.labelling import Job, regression_job
from xregr.results.schema import Meaning
from xregr.stats.models import bayes, penalised
from xregr.stats.models.generalised import LOG, LOGIT, Link, Overdispersed, generalised
from xregr.stats.models.regression import Regression
from xregr.verbs.analysis import analyse
from xregr.verbs.table import Method, tabular

__all__ = ["bayes_factor", "lasso", "logistic", "poisson", "ridge"]


@tabular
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
    window: Window = None,
    match: Match = "auto",
) -> Table:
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

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> fit = weather.temp_max.regr.ridge(weather[["temp_min", "wind"]], strength=100)
    >>> fit.slope.values.round(2).tolist()
    [1.27, -0.5]
    """
    return analyse(partial(_penalised, "ridge", strength), locals(), several=True)


@tabular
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
    window: Window = None,
    match: Match = "auto",
) -> Table:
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

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> fit = weather.temp_max.regr.lasso(weather[["temp_min", "wind"]], strength=1)
    >>> fit.slope.values.round(2).tolist()
    [1.24, -0.04]
    """
    return analyse(partial(_penalised, "lasso", strength), locals(), several=True)


@tabular
def logistic(
    y: Data,
    x: Predictors | None = None,
    dim: Dims = None,
    *,
    per: Per = "year",
    degree: int = 1,
    given: Predictors | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal | None = None,
    harmonics: int | None = None,
    within: bool | None = None,
    lag: Lag = 0,
    by: By = None,
    window: Window = None,
    errors: BlockErrorMethod = "auto",
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Table:
    """Fit the log-odds of a yes-or-no response, such as frost days, by maximum likelihood.

    A cell whose predictors separate yes from no, or that has only one of them, gives NaN.

    Parameters
    ----------
    y : DataArray, Dataset or DataTree
        Booleans, or 0 and 1 with NaN for gaps.
    x : DataArray, str, or a Dataset, dict or list of them, optional
        The predictors. By default time, from the first step.
    errors : {"auto", "long-memory", "iid"}
        "auto" allows for serial correlation along time. "iid" gives the classical Wald test.

    Returns
    -------
    Dataset
        ``slope stderr statistic pvalue ci_low ci_high intercept intercept_stderr
        intercept_pvalue n n_eff dof`` in log-odds, and what `predict` needs to give probabilities.
        With a seasonal cycle there is no one intercept, so only the slopes are reported.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> frost = (weather.temp_min < 0).regr.logistic(weather.temp_max)
    >>> round(float(frost.regr.predict(5.0)), 2)
    0.48
    """
    job = partial(_generalised, "logistic", LOGIT, "log-odds of {y}")
    return analyse(job, locals(), several=True, discrete="a yes or no")


@tabular
def poisson(
    y: Data,
    x: Predictors | None = None,
    dim: Dims = None,
    *,
    per: Per = "year",
    degree: int = 1,
    given: Predictors | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal | None = None,
    harmonics: int | None = None,
    within: bool | None = None,
    lag: Lag = 0,
    by: By = None,
    window: Window = None,
    errors: BlockErrorMethod = "auto",
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Table:
    """Fit the logarithm of the mean of counts or positive amounts, such as hot days or rain.

    ``exp(slope)`` is the factor by which one unit of x multiplies the mean. A cell with only
    zeros, or with its events all at one end of a predictor, gives NaN.

    Parameters
    ----------
    y : DataArray, Dataset or DataTree
        Counts or amounts, of 0 or more.
    x : DataArray, str, or a Dataset, dict or list of them, optional
        The predictors. By default time, from the first step.
    errors : {"auto", "long-memory", "iid"}
        "auto" allows for overdispersion, and for serial correlation along time. "iid" gives the
        classical Wald test, which takes the variance to equal the mean.

    Returns
    -------
    Dataset
        As `logistic`, in logarithms. `predict` gives the mean, in y's units.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> round(float(weather.precipitation.regr.poisson(weather.wind).slope), 2)
    0.39
    """
    return analyse(partial(_generalised, "poisson", LOG, "log of mean {y}"), locals(), several=True)


@tabular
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
    window: Window = None,
    errors: ErrorMethod = "auto",
    maxlags: int | None = None,
    match: Match = "auto",
) -> Table:
    """How many times better a linear model explains y than no relation does.

    The slopes have Zellner's g-prior, worth one sample: ``g = n_eff``. Unlike a p-value, a factor
    below 1 is evidence for no relation.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them, optional
        The predictors, which are judged together. By default time.

    Returns
    -------
    Dataset
        ``bayes_factor log10_bayes_factor r2 n_eff dof n``. The logarithm stays finite where the
        factor overflows.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> bool(weather.precipitation.regr.bayes_factor(weather.wind).bayes_factor > 150)
    True
    """

    def job(plan: Plan) -> Job:
        subject = "Bayes factor of the model of {y} against no relation"
        meanings = {
            "bayes_factor": Meaning("measure", subject, tested=True),
            "log10_bayes_factor": Meaning("measure", f"log10 of the {subject}", tested=True),
        }
        attrs = {"prior": "Zellner's g-prior with g = n_eff"}
        return Job(bayes.bayes_factor(plan.model, plan.errors), meanings=meanings, attrs=attrs)

    return analyse(job, locals(), several=True)


def _penalised(method: str, strength: float, plan: Plan) -> Job:
    solver = {"ridge": penalised.ridge_slopes, "lasso": penalised.lasso_slopes}[method]
    statistic = penalised.penalised(plan.model, solver, strength, plan.slope_axes)
    return regression_job(plan, statistic, attrs={"method": method, "strength": strength})


def _generalised(method: str, link: Link, title: str, plan: Plan) -> Job:
    errors = plan.errors
    if errors.classical and plan.problem.options.errors == "auto" and link == LOG:
        errors = Overdispersed()
    statistic = generalised(Regression(plan.model, errors, plan.test, plan.slope_axes), link)
    attrs = {"method": method, **errors.attrs}
    return regression_job(plan, statistic, attrs=attrs, link=(link.name, title))


class Methods:
    ridge = Method(ridge)
    lasso = Method(lasso)
    logistic = Method(logistic)
    poisson = Method(poisson)
    bayes_factor = Method(bayes_factor)
