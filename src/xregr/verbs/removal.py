"""y with its trend, its seasonal cycle or other variables taken out."""

from functools import partial
from typing import Any

from xregr.design.plan import Plan
from xregr.inputs.dims import Dims
from xregr.inputs.options import Alike, Lag, Match, Predictors, Seasonal, Weights
from xregr.results.labelling import Job
from xregr.stats.models import removal
from xregr.verbs.analysis import analyse
from xregr.verbs.table import Method, verb

__all__ = ["anomalies", "detrend", "residuals"]


@verb
def detrend(
    y: Alike,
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
) -> Alike:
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

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> bool(abs(tas.regr.detrend().regr.trend().slope) < 1e-6)
    True
    """
    job = partial(_without_predictors, "detrended {y}")
    return analyse(job, locals(), trend=True, keep_shape=True)


@verb
def anomalies(
    y: Alike,
    dim: Dims = None,
    *,
    detrend: int = 0,
    reference: slice | tuple[Any, Any] | None = None,
    harmonics: int | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    match: Match = "auto",
) -> Alike:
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

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> round(float(weather.temp_max.regr.anomalies().std()), 1)
    3.5
    """
    return analyse(
        partial(_without_fit, "anomaly of {y}"), locals(), seasonal=True, keep_shape=True
    )


@verb
def residuals(
    y: Alike,
    x: Predictors,
    dim: Dims = None,
    *,
    intercept: bool = True,
    degree: int = 1,
    given: Predictors | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    within: bool = False,
    lag: Lag = 0,
    match: Match = "auto",
) -> Alike:
    """y with x regressed out, and with ``seasonal=True`` its seasonal cycle too.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them
        The predictors, as in `fit`.
    degree : int
        Of the polynomial in each predictor.
    given : DataArray, str, or a Dataset, dict or list of them, optional
        Variables to fit with x, such as "time". Only x's part is then removed: theirs stays, and
        so do y's mean and cycle.

    Returns
    -------
    DataArray
        With y's shape, chunks and float dtype. NaN where a predictor is missing.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> round(float(weather.temp_max.regr.residuals(weather.temp_min).std()), 1)
    3.5
    """
    whole, alone = partial(_without_fit, "residual of {y}"), given is not None
    job = partial(_without_predictors, "{y} without the part of {x}") if alone else whole
    return analyse(job, locals(), several=True, keep_shape=True, keep_mean=alone)


def _without_fit(subject: str, plan: Plan) -> Job:
    return Job(removal.without_fit(plan.model, plan.problem.y.float_dtype), subject, "y")


def _without_predictors(subject: str, plan: Plan) -> Job:
    y, options = plan.problem.y, plan.problem.options
    statistic = removal.without_predictors(plan.model, y.float_dtype, options.keep_mean)
    return Job(statistic, subject, "y")


class Methods:
    detrend = Method(detrend)
    anomalies = Method(anomalies)
    residuals = Method(residuals)
