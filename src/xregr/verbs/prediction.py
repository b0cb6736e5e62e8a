"""What a fit says at other values of its predictors."""

from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr
from scipy import special

from xregr.design.apply import elementwise
from xregr.inputs.options import Data, Table
from xregr.results.new_predictors import for_own_months, on_labels_of, predictor_values
from xregr.results.new_times import since_origin
from xregr.results.reading import each_result, require
from xregr.results.stored import StoredModel
from xregr.stats.core import polynomials
from xregr.stats.core.inference import Test
from xregr.stats.models import prediction
from xregr.time.axis import MIDPOINT
from xregr.verbs.table import Method, verb

__all__ = ["predict", "x_intercept"]

_FOR_INTERVALS = ["x_mean", "y_mean", "y_mean_stderr", "y_mean_dof", "mean_slope_cov", "dof"]


@verb
def predict(
    result: Data,
    x: Any,
    *,
    interval: Literal["confidence", "prediction"] | None = None,
    level: float | None = None,
    offset: Any = 0,
) -> Data:
    """Evaluate a fit or a trend, in or out of sample.

    After ``seasonal=True`` this is the annual-mean line, and after ``given=`` the line with
    those variables at their means. A lagged fit takes x from `lag` steps earlier, and a fit by
    month or season uses the one that each date falls in.

    Parameters
    ----------
    result : Dataset or DataTree
        What a regression returned, or that reopened from a file.
    x : number, list, DataArray, or a Dataset or dict of them
        The predictors' values. For a trend: dates or years, or a record whose dates to use.
    interval : {"confidence", "prediction"}, optional
        Add the interval for the line, or for a new sample of average weight from any time of year.
    level : float, optional
        Its confidence level. By default the fit's.
    offset : number or date
        For a trend on another run's dates: the date of the fitted run at which x begins, x's own
        ``branch_time_in_parent``, or the years to add.

    Returns
    -------
    DataArray, or with an interval a Dataset of ``predicted ci_low ci_high``

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> round(float(tas.regr.trend().regr.predict(2100)), 1)
    291.9
    """
    if isinstance(x, xr.DataTree):
        raise TypeError("x must be one record, not a DataTree. Choose a node: x[path].dataset.")

    def evaluate(fit: xr.Dataset) -> xr.DataArray | xr.Dataset:
        logit = "slope" in fit and StoredModel.of(fit).link == "logit"
        if logit and "intercept" not in fit:
            raise ValueError(
                "A logistic fit with a seasonal cycle has no single curve. Refit with "
                'seasonal=False, or by="month".'
            )
        require(fit, ["slope", "intercept"], "predict", "fit or trend")
        values = _values(fit, x, offset)
        fit, values = (_chunked_like(x, data) for data in (for_own_months(fit, values), values))
        terms = _terms(fit, values.drop_vars(MIDPOINT, errors="ignore"))
        name = StoredModel.of(fit).response_title
        units = "1" if logit else fit.intercept.attrs.get("units", "1")

        def labelled(line: xr.DataArray, long_name: str) -> xr.DataArray:
            line = elementwise(special.expit, line) if logit else line
            line = line.drop_vars(["origin", "predictor_units"], errors="ignore")
            line = line.transpose(*(dim for dim in values.dims if dim in line.dims), ...)
            return _described(line, long_name, units)

        line = _line(fit, terms)
        predicted = labelled(line, f"predicted {name}".strip()).rename("predicted")
        if interval is None:
            return predicted
        test = _test(fit, level)
        reach = _reach(fit, terms, interval, test)
        low, high = line - reach, line + reach
        if interval == "prediction" and "cycle_std" in fit:
            cycle = (fit.cycle_low, fit.cycle_high, fit.cycle_std, fit.residual_std)
            low = low + elementwise(partial(prediction.cycle_allowance, test, -1), *cycle)
            high = high + elementwise(partial(prediction.cycle_allowance, test, 1), *cycle)
        title = f"end of the {100 * test.level:g}% {interval} interval"
        ends = {
            "ci_low": labelled(low, f"lower {title}"),
            "ci_high": labelled(high, f"upper {title}"),
        }
        return xr.Dataset(
            {"predicted": predicted, **ends}, attrs={"interval": interval, "level": test.level}
        )

    return each_result(evaluate, result)


@verb
def x_intercept(result: Data, *, level: float | None = None) -> Table:
    """Where a fitted line crosses 0, with Fieller's interval.

    In a Gregory regression of the energy imbalance on the warming, this is the warming at
    equilibrium. For a trend it is the time since ``origin``.

    Parameters
    ----------
    result : Dataset or DataTree
        What `fit` or `trend` returned for one straight line.
    level : float, optional
        The confidence level. By default the fit's.

    Returns
    -------
    Dataset
        ``x_intercept ci_low ci_high``. The interval is infinite where the slope may be 0.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> fit = weather.temp_min.regr.fit(weather.temp_max)
    >>> round(float(fit.regr.x_intercept().x_intercept), 1)
    2.7
    """

    def solve(fit: xr.Dataset) -> xr.Dataset:
        require(fit, ["slope", "stderr", *_FOR_INTERVALS], "x_intercept", "fit or trend")
        if _term_dims(fit):
            raise ValueError(
                "x_intercept needs one straight line. Fit one predictor, not a collection."
            )
        test, slope = _test(fit, level), fit.get("basis_slope", fit.slope)
        variance = fit.basis_cov.squeeze("term") if "basis_cov" in fit else fit.stderr**2
        line = (fit.y_mean, slope, fit.y_mean_stderr**2, fit.mean_slope_cov, variance, fit.dof)
        units, title = fit.x_mean.attrs.get("units", "1"), "x at which the fit is 0"
        results = {
            "x_intercept": _described(
                fit.x_mean - fit.y_mean / slope.where(slope != 0), title, units
            )
        }
        for name, side, word in (("ci_low", -1, "lower"), ("ci_high", 1, "upper")):
            end = fit.x_mean + elementwise(partial(prediction.root_bound, test, side), *line)
            results[name] = _described(
                end, f"{word} end of the {100 * test.level:g}% interval for the {title}", units
            )
        return xr.Dataset(results, attrs={"level": test.level})

    return each_result(solve, result)


def _described(values: xr.DataArray, long_name: str, units: str) -> xr.DataArray:
    return values.drop_attrs(deep=False).assign_attrs(long_name=long_name, units=units)


def _test(fit: xr.Dataset, level: float | None) -> Test:
    own = fit.y_mean_stderr.attrs.get("level", 0.95) if "y_mean_stderr" in fit else 0.95
    return Test("two-sided", float(own if level is None else level))


def _values(fit: xr.Dataset, x: Any, offset: Any) -> xr.DataArray:
    if "origin" in fit.coords:
        dim = StoredModel.of(fit).predictor or "time"
        elapsed = since_origin(fit["origin"], dim, x, offset)
        # Running trends have dates of their own.
        return on_labels_of(fit.slope, elapsed) if dim in fit.slope.dims else elapsed
    if not (isinstance(offset, int | float) and offset == 0):
        raise ValueError("offset moves dates, so it is for trends. Add it to x instead.")
    return predictor_values(fit, x)


def _chunked_like(record: Any, data: Any) -> Any:
    """So that the prediction for a lazy record is lazy too, and no larger a chunk than it is."""
    variables = record.data_vars.values() if isinstance(record, xr.Dataset) else [record]
    lazy = [v for v in variables if isinstance(v, xr.DataArray) and v.chunks]
    if not lazy:
        return data
    chunks = max(lazy, key=lambda variable: variable.size).chunksizes
    own = {dim: sizes for dim, sizes in chunks.items() if data.sizes.get(dim) == sum(sizes)}
    return data.chunk(own).assign_coords(data.coords)


def _term_dims(fit: xr.Dataset) -> list[str]:
    dims = [dim for dim in ("predictor", "degree") if dim in fit.slope.dims]
    terms = int(np.prod([fit.sizes[dim] for dim in dims]))
    if fit.sizes.get("term", terms) != terms:
        raise ValueError("This needs the whole fit, with all of its predictors and degrees.")
    return dims


def _terms(fit: xr.Dataset, values: xr.DataArray) -> xr.DataArray:
    """The columns of the model at these values."""
    if "degree" not in _term_dims(fit):
        return values
    has_intercept = StoredModel.of(fit).has_intercept
    basis = polynomials.basis(
        values, fit.basis_centre, fit.basis_gain, fit.sizes["degree"], has_intercept
    )
    return xr.concat(xr.broadcast(*basis), "degree")


def _total(values: xr.DataArray, dims: list[str]) -> xr.DataArray:
    return values.sum(dims, skipna=False) if dims else values


def _line(fit: xr.Dataset, terms: xr.DataArray) -> xr.DataArray:
    """Worked out from the mean where that is known, since the intercept may be far away."""
    slope, dims = fit.get("basis_slope", fit.slope), _term_dims(fit)
    if "y_mean" in fit:
        return fit.y_mean + _total((terms - fit.x_mean) * slope, dims)
    return fit.intercept + _total(terms * slope, dims)


def _reach(fit: xr.Dataset, terms: xr.DataArray, interval: str, test: Test) -> xr.DataArray:
    needed = _FOR_INTERVALS + ["residual_std"] * (interval == "prediction")
    require(fit, needed, f"A {interval} interval", "a least-squares fit or trend")
    dims, away = _term_dims(fit), terms - fit.x_mean
    if "basis_cov" in fit:
        listed = away.drop_vars([*dims, "predictor_units"], errors="ignore")
        listed = listed.stack(term=dims, create_index=False) if dims else listed
        spread = away * (fit.basis_cov * listed).sum("term", skipna=False)
    else:
        spread = (away * fit.stderr) ** 2
    variances = (
        fit.y_mean_stderr**2,
        _total(spread + 2 * away * fit.mean_slope_cov, dims),
        fit.residual_std**2 if interval == "prediction" else xr.DataArray(0),
    )
    counts = (
        values.min(dims) if dims else values for values in (fit.dof, fit.get("n_eff", fit.dof))
    )
    return elementwise(partial(prediction.half_width, test), *variances, fit.y_mean_dof, *counts)


class Methods:
    predict = Method(predict)
    x_intercept = Method(x_intercept)
