"""The ``.regr`` accessor: the verbs, with the object before it as their first argument."""

from collections.abc import Callable
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

import xarray as xr

from xregr.plots import Plots
from xregr.verbs import (
    align,
    comparison,
    correlation,
    description,
    diagnostics,
    models,
    prediction,
    regression,
    removal,
    resampling,
    self_correlation,
    significance,
    summary,
)

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class _Verb(Generic[_Arguments, _Result]):
    """Binds a function to the accessor's data, keeping its signature and docstring."""

    def __init__(self, function: Callable[Concatenate[Any, _Arguments], _Result]) -> None:
        self._function = function

    def __get__(self, accessor: Any, owner: type) -> Callable[_Arguments, _Result]:
        function: Any = self._function
        return function if accessor is None else MethodType(function, accessor._data)


@xr.register_dataarray_accessor("regr")
@xr.register_dataset_accessor("regr")
@xr.register_datatree_accessor("regr")
class Regr:
    """Correlation, trends and regression, with this object as the response y."""

    def __init__(self, data: xr.DataArray | xr.Dataset | xr.DataTree) -> None:
        self._data = data

    align = _Verb(align.align)

    cov = _Verb(correlation.cov)
    corr = _Verb(correlation.corr)
    corr_detrended = _Verb(correlation.corr_detrended)
    corr_test = _Verb(correlation.corr_test)

    fit = _Verb(regression.fit)
    linregress = _Verb(regression.linregress)
    trend = _Verb(regression.trend)

    detrend = _Verb(removal.detrend)
    anomalies = _Verb(removal.anomalies)
    residuals = _Verb(removal.residuals)

    autocorr = _Verb(self_correlation.autocorr)
    corr_matrix = _Verb(self_correlation.corr_matrix)

    predict = _Verb(prediction.predict)
    x_intercept = _Verb(prediction.x_intercept)

    significant = _Verb(significance.significant)

    summary = _Verb(summary.summary)

    influence = _Verb(diagnostics.influence)
    diagnose = _Verb(diagnostics.diagnose)

    ttest = _Verb(comparison.ttest)
    anova = _Verb(comparison.anova)

    ridge = _Verb(models.ridge)
    lasso = _Verb(models.lasso)
    logistic = _Verb(models.logistic)
    bayes_factor = _Verb(models.bayes_factor)

    describe = _Verb(description.describe)

    bootstrap = _Verb(resampling.bootstrap)
    permutation_test = _Verb(resampling.permutation_test)

    @property
    def plot(self) -> Plots:
        """Figures: ``map lags`` of a result, ``scatter trend diagnostics distribution`` of data."""
        return Plots(self._data)
