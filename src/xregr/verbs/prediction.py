"""What a fit says at other values of its predictors."""

from contextlib import suppress
from functools import partial
from typing import Any, Literal

import numpy as np
import xarray as xr
from scipy import special

from xregr.design.apply import elementwise
from xregr.design.breaks import within_segments
from xregr.inputs.checks import require_number
from xregr.inputs.options import Data, Null, Table
from xregr.results.labelling import described
from xregr.results.new_predictors import at_values, laid_out_like
from xregr.results.new_times import as_years
from xregr.results.nulls import is_field, on_cells_of
from xregr.results.reading import each_result, require
from xregr.results.stored import StoredModel, as_fit
from xregr.stats.core import polynomials
from xregr.stats.core.inference import Test
from xregr.stats.models import prediction
from xregr.verbs.table import Method, verb

__all__ = ["contributions", "predict", "x_intercept"]

#: From y to the scale on which the fit is a line, and back.
_LINKS: dict[str, Any] = {"logit": (special.logit, special.expit), "log": (np.log, np.exp)}
_AS_YEARS = ("when", "when_low", "when_high")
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
    x : number, list, DataArray, or a Dataset, dict or DataTree of them
        The predictors' values. For a trend: dates or years, or a record whose dates to use. Time
        among other predictors is theirs, unless x gives it.
    interval : {"confidence", "prediction"}, optional
        Add the interval for the line, or for a new sample of average weight from any time of year.
    level : float, optional
        Its confidence level. By default the fit's.
    offset : number, date or "branch"
        For a trend on another run's dates: the date of the fitted run at which x begins, x's own
        ``branch_time_in_parent``, or the years to add. "branch" reads that attribute of x, or of
        each node of a tree.

    Returns
    -------
    DataArray, or with an interval a Dataset of ``predicted ci_low ci_high``

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> round(float(tas.regr.trend().regr.predict(2100)), 1)
    291.9
    """

    def evaluate(fit: xr.Dataset, x: Any) -> xr.DataArray | xr.Dataset:
        if "slope" in fit and StoredModel.of(fit).link != "identity" and "intercept" not in fit:
            raise ValueError(
                "A logistic or Poisson fit with a seasonal cycle has no single curve. Refit with "
                'seasonal=False, or by="month".'
            )
        fit = as_fit(fit)
        require(fit, ["slope", "intercept"], "predict", "fit or trend")
        fit, values = at_values(fit, x, offset)
        model, terms = StoredModel.of(fit), _terms(fit, values)
        name, units = model.response_title, fit.intercept.attrs.get("units", "1")
        if model.link == "logit":
            name = f"probability of {name}"
        elif model.link == "log":
            units = model.response_units

        def labelled(line: xr.DataArray, long_name: str) -> xr.DataArray:
            line = elementwise(_LINKS[model.link][1], line) if model.link in _LINKS else line
            return described(laid_out_like(values, line), long_name, units)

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

    return each_result(evaluate, result, x)


@verb
def contributions(result: Data, x: Any) -> Data:
    """Each predictor's part of a fit, about its mean. With ``y_mean`` they add up to `predict`.

    Parameters
    ----------
    result : Dataset or DataTree
        What `fit` or `trend` returned.
    x : number, list, DataArray, or a Dataset, dict or DataTree of them
        As in `predict`.

    Returns
    -------
    DataArray
        Along ``predictor``, in y's units.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> fit = weather.temp_max.regr.fit(["time", weather.temp_min], seasonal=True)
    >>> fit.regr.contributions(weather).dims
    ('predictor', 'time')
    """

    def split(fit: xr.Dataset, x: Any) -> xr.DataArray:
        require(fit, ["slope", "x_mean", "y_mean"], "contributions", "a least-squares fit or trend")
        fit, values = at_values(fit, x)
        model, dims = StoredModel.of(fit), _term_dims(fit)
        parts = (_terms(fit, values) - fit.x_mean) * fit.get("basis_slope", fit.slope)
        parts = laid_out_like(values, _total(parts, [dim for dim in dims if dim != "predictor"]))
        if "predictor" not in dims:
            parts = parts.expand_dims(predictor=[model.predictor])
        title = f"contribution to {model.response_title}" + f", as its {model.link}" * (
            model.link in _LINKS
        )
        parts = described(parts, title, fit.y_mean.attrs.get("units", "1"))
        return parts.transpose("predictor", ...).rename("contribution")

    return each_result(split, result, x)


@verb
def x_intercept(result: Data, *, y: Null | None = None, level: float | None = None) -> Table:
    """Where a fitted line reaches a value, with Fieller's interval.

    In a Gregory regression of the energy imbalance on the warming, this is the warming at
    equilibrium. For a trend it is the time since ``origin``, and ``when`` is the year.

    Parameters
    ----------
    result : Dataset or DataTree
        What `fit` or `trend` returned for one straight line.
    y : float, DataArray, Dataset or DataTree, optional
        The value, or each cell's, in the response's units. By default 0, or for a logistic fit
        even odds.
    level : float, optional
        The confidence level. By default the fit's.

    Returns
    -------
    Dataset
        ``x_intercept ci_low ci_high``. The interval is infinite where the slope may be 0. A line
        in time also gives them as decimal years: ``when when_low when_high``.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> fit = weather.temp_min.regr.fit(weather.temp_max)
    >>> round(float(fit.regr.x_intercept().x_intercept), 1)
    2.7
    """
    if y is not None and not is_field(y):
        require_number("y", y)

    def solve(fit: xr.Dataset, y: Any) -> xr.Dataset:
        require(fit, ["slope", "stderr", *_FOR_INTERVALS], "x_intercept", "fit or trend")
        if _term_dims(fit) == ["predictor"] and fit.sizes["predictor"] == 1:
            fit = fit.isel(predictor=0, drop=True)
        if _term_dims(fit):
            raise ValueError(
                "x_intercept needs one straight line. Fit one predictor, without degree or breaks."
            )
        test, slope = _test(fit, level), fit.get("basis_slope", fit.slope)
        variance = fit.basis_cov.squeeze("term") if "basis_cov" in fit else fit.stderr**2
        height = fit.y_mean - (0 if y is None else _on_the_line(fit, y))
        line = (height, slope, fit.y_mean_stderr**2, fit.mean_slope_cov, variance, fit.dof)
        units = fit.x_mean.attrs.get("units", "1")
        title = "x at which the fit " + ("reaches y" if is_field(y) else f"is {y or 0:g}")
        results = {
            "x_intercept": described(fit.x_mean - height / slope.where(slope != 0), title, units)
        }
        for name, side, word in (("ci_low", -1, "lower"), ("ci_high", 1, "upper")):
            end = fit.x_mean + elementwise(partial(prediction.root_bound, test, side), *line)
            results[name] = described(
                end, f"{word} end of the {100 * test.level:g}% interval for the {title}", units
            )
        if "origin" in fit.coords and fit["origin"].attrs["period"] != "number":
            for name, elapsed in zip(_AS_YEARS, list(results.values()), strict=True):
                title = elapsed.attrs["long_name"].replace("x at which", "year in which")
                results[name] = described(as_years(fit["origin"], elapsed), title, "year")
        return xr.Dataset(results, attrs={"level": test.level})

    return each_result(solve, result, y)


def _on_the_line(fit: xr.Dataset, y: Any) -> Any:
    """A value of the response, on the scale on which the fit is a line."""
    model = StoredModel.of(fit)
    if is_field(y):
        like = fit.y_mean.assign_attrs(units=model.response_units or fit.y_mean.attrs["units"])
        y = on_cells_of(like, y, "y", fit.slope.attrs.get("response"))
    return _LINKS[model.link][0](y) if model.link in _LINKS else y


def with_intercept_interval(fit: xr.Dataset) -> xr.Dataset:
    """With the interval of the line at x = 0, if the fit is whole enough to give it."""
    if "intercept_pvalue" in fit and "intercept_ci_low" not in fit:
        with suppress(ValueError):
            reach = _reach(fit, _terms(fit, xr.DataArray(0.0)), "confidence", _test(fit, None))
            ends = {"low": fit.intercept - reach, "high": fit.intercept + reach}
            return fit.assign({f"intercept_ci_{name}": end for name, end in ends.items()})
    return fit


def fitted_line(fit: xr.Dataset, x: Any) -> xr.DataArray:
    """One response's line at x, without its labels."""
    fit, values = at_values(fit, x)
    return laid_out_like(values, _line(fit, _terms(fit, values)))


def _test(fit: xr.Dataset, level: float | None) -> Test:
    own = fit.y_mean_stderr.attrs.get("level", 0.95) if "y_mean_stderr" in fit else 0.95
    return Test("two-sided", float(own if level is None else level))


def _term_dims(fit: xr.Dataset) -> list[str]:
    dims = [dim for dim in ("predictor", "degree") if dim in fit.slope.dims]
    if "segment_start" in fit.coords:
        dims += map(str, fit["segment_start"].dims)
    terms = int(np.prod([fit.sizes[dim] for dim in dims]))
    if fit.sizes.get("term", terms) != terms:
        raise ValueError(
            "This needs the whole fit, with all of its predictors, degrees or segments."
        )
    return dims


def _terms(fit: xr.Dataset, values: xr.DataArray) -> xr.DataArray:
    """The columns of the model at these values."""
    if "segment" in _term_dims(fit):
        terms = xr.concat(within_segments(values, fit["segment_start"].values[1:]), "segment")
        # A cell without samples in a segment says nothing of the line there, or beyond.
        return terms.where(fit.slope.notnull() | (abs(terms - fit.x_mean) <= 1e-9 * abs(terms)))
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
    if "x_break" in fit:
        side = fit.after.where(terms >= fit.x_break, fit.before).where(terms.notnull())
        bent = fit.statistic.attrs["kind"] == "slope"
        return fit.y_break + side * (terms - fit.x_break) if bent else side
    if "y_mean" in fit:
        return fit.y_mean + _total((terms - fit.x_mean) * slope, dims)
    return fit.intercept + _total(terms * slope, dims)


def _reach(fit: xr.Dataset, terms: xr.DataArray, interval: str, test: Test) -> xr.DataArray:
    needed = _FOR_INTERVALS + ["residual_std"] * (interval == "prediction")
    require(fit, needed, f"A {interval} interval", "a least-squares fit or trend")
    dims, away = _term_dims(fit), terms - fit.x_mean
    if "basis_cov" in fit:
        listed = away.drop_vars([n for n, c in away.coords.items() if set(c.dims) & set(dims)])
        listed = listed.drop_vars("predictor_units", errors="ignore")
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
    contributions = Method(contributions)
    predict = Method(predict)
    x_intercept = Method(x_intercept)
