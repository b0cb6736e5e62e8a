"""Checks of a least-squares fit: the samples that drive it, and the assumptions behind it."""

from xregr.design.plan import Plan
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    BlockErrorMethod,
    By,
    Data,
    Lag,
    Match,
    Predictors,
    Seasonal,
    Table,
    Weights,
)
from xregr.results.labelling import Job
from xregr.results.schema import Meaning
from xregr.stats.hypotheses.diagnostics import diagnostics
from xregr.stats.models import influence as influences
from xregr.verbs.analysis import analyse
from xregr.verbs.table import Method, tabular

__all__ = ["diagnose", "influence"]

_INFLUENCES = {
    "leverage": "leverage",
    "studentized": "externally studentized residual of {y}",
    "cooks_distance": "Cook's distance",
}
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
}


@tabular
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
) -> Table:
    """How much each sample matters to the fit. ``y.where(~result.outlier)`` drops the outliers.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them, optional
        The predictors, as in `fit`. By default time, as in `trend`.
    threshold : float, optional
        The Cook's distance above which a sample is an outlier. By default 4 / n.

    Returns
    -------
    Dataset
        ``leverage studentized cooks_distance outlier``, with y's shape. A residual is studentized
        by the fit without its own sample. A missing sample has NaN, and is no outlier.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> weather.precipitation.regr.influence(weather.wind).outlier.sum().item()
    96
    """

    def job(plan: Plan) -> Job:
        titles = _INFLUENCES | {"outlier": f"whether Cook's distance exceeds {threshold or '4/n'}"}
        statistic = influences.influence(plan.model, plan.problem.y.float_dtype, threshold)
        return Job(
            statistic, meanings={k: Meaning("measure", title) for k, title in titles.items()}
        )

    return analyse(job, locals(), several=True, keep_shape=True)


@tabular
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
    window: int | None = None,
    errors: BlockErrorMethod = "auto",
    match: Match = "auto",
) -> Table:
    """Test a fit's residuals for linearity, independence, equal variance and normality.

    A small p-value speaks against the assumption.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them, optional
        The predictors, as in `fit`. By default time, as in `trend`.
    errors : {"auto", "long-memory", "iid"}
        Along time, "auto" keeps serial correlation from passing for a curve, a change of variance
        or a skew. "iid" gives the classical tests.

    Returns
    -------
    Dataset
        ``reset autocorrelation breusch_pagan jarque_bera``, each with its ``*_pvalue``, and
        ``durbin_watson skewness kurtosis n``. ``n_eff`` and ``dof`` are those of RESET.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> bool(tas.regr.diagnose().reset_pvalue < 0.05)
    True
    """

    def job(plan: Plan) -> Job:
        meanings = {
            name: Meaning("pvalue" if name.endswith("_pvalue") else "measure", title, tested=True)
            for name, title in _CHECKS.items()
        }
        return Job(diagnostics(plan.model, plan.errors), meanings=meanings)

    return analyse(job, locals(), several=True)


class Methods:
    influence = Method(influence)
    diagnose = Method(diagnose)
