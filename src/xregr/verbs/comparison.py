"""Tests of whether means differ."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import xarray as xr

from xregr.design.plan import MOST_TERMS, Plan
from xregr.inputs import samples
from xregr.inputs.checks import require_number
from xregr.inputs.containers import each_record, names_in
from xregr.inputs.datasets import named_variable
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    Alternative,
    BlockErrorMethod,
    By,
    Data,
    Lag,
    Match,
    Predictor,
    Seasonal,
    Table,
    Weights,
    Window,
)
from xregr.results.labelling import Job
from xregr.results.schema import Meaning
from xregr.stats.errors.time_blocks import TimeBlocks
from xregr.stats.hypotheses import means
from xregr.stats.hypotheses.grouping import Grouping
from xregr.stats.hypotheses.means import TTest
from xregr.time.axis import time_axis
from xregr.time.bounds import with_bounds
from xregr.time.dims import Labelled
from xregr.time.pairing import require_clear_months
from xregr.verbs.analysis import analyse
from xregr.verbs.table import Method, tabular
from xregr.verbs.ttest_forms import OF_TTEST, chosen_form, in_two_groups, planned_test

__all__ = ["anova", "composite", "ttest"]

_OF_COMPOSITE = OF_TTEST | {
    "mean_above": Meaning("measure", "mean of {y} in the high phase of {x}", "y"),
    "mean_below": Meaning("measure", "mean of {y} in the low phase of {x}", "y"),
    "n_above": Meaning("count", "number of valid samples in the high phase"),
    "n_below": Meaning("count", "number of valid samples in the low phase"),
}
_OF_ANOVA = {
    "statistic": Meaning("measure", "F statistic of {y} among the groups", tested=True),
    "pvalue": Meaning("pvalue", "p-value of equal means in all groups", tested=True),
    "r2": Meaning("measure", "fraction of variance explained by the groups"),
    "dof_between": Meaning("count", "degrees of freedom between the groups", tested=True),
    "dof_within": Meaning("count", "degrees of freedom within the groups", tested=True),
}


@tabular
def ttest(
    y: Data,
    other: float | xr.DataArray | xr.Dataset | str = 0,
    dim: Dims = None,
    *,
    paired: bool = False,
    sigma: float | None = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal | None = None,
    harmonics: int | None = None,
    lag: Lag = 0,
    by: By = None,
    window: Window = None,
    errors: BlockErrorMethod = "auto",
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Table:
    """Test whether y's mean differs from a number or from another sample's mean, in each cell.

    By default two unpaired samples are compared free of their seasonal cycles. For the other
    forms, pass ``seasonal=True`` unless y is an anomaly or the cycle is the subject.

    Parameters
    ----------
    other : float, DataArray, Dataset or str
        A number, or a field of them without `dim`. Or another sample, which may cover another
        period, for Welch's test. Or booleans: y where they are true against y where they are
        false. For thresholds on an index, use `composite`.
    paired : bool
        Test the differences from the other sample, step by step.
    sigma : float, optional
        The known standard deviation of a sample, or of a paired difference, for a z-test.
    min_count : int or float, optional
        The fewest valid values each sample needs, or a fraction of its record. By default 2, and
        a full window.
    seasonal : bool or "auto", optional
        Fit the seasonal cycle with the means. Each of two unpaired samples has its own, of
        calendar-month means: for them the default is "auto", unless ``errors="iid"``.
    lag : int or sequence of int
        Time steps by which `other` leads y, if it is booleans or a pair.
    errors : {"auto", "long-memory", "iid"}
        "auto" allows for serial correlation along time, and gives NaN over latitude and longitude.
        "iid" is the classical test.

    Returns
    -------
    Dataset
        ``difference stderr statistic pvalue ci_low ci_high cohens_d dof n_eff n``, for y less
        the other. Two samples and booleans add ``n_other``.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> change = tas[-30:].regr.ttest(tas[:30])
    >>> round(float(change.difference), 1)
    5.8
    """
    return each_record(partial(_with_named, chosen_form, dict(locals()), "other"), y)


@tabular
def composite(
    y: Data,
    index: Predictor,
    above: float | None = None,
    below: float | None = None,
    dim: Dims = None,
    *,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    lag: Lag = 0,
    by: By = None,
    window: Window = None,
    errors: BlockErrorMethod = "auto",
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Table:
    """The mean of y when an index is high and when it is low, and a test of their difference.

    Steps between the thresholds, and those that the index lacks, are in neither phase.

    Parameters
    ----------
    index : DataArray, str or DataTree
        A series or a field, or the name of one in `y`.
    above : float, optional
        The high phase is where the index is greater than this. By default, all but the low one.
    below : float, optional
        The low phase is where the index is less than this. By default, all but the high one.
    min_count : int or float, optional
        The fewest valid values each phase needs, or a fraction of the record. By default 2, and
        a full window.
    lag : int or sequence of int
        Time steps by which the index leads y. A sequence adds a ``lag`` dimension.
    errors : {"auto", "long-memory", "iid"}
        "auto" allows for serial correlation along time, and gives NaN over latitude and longitude.
        "iid" is Welch's test.

    Returns
    -------
    Dataset
        ``mean_above mean_below n_above n_below``, their total ``n``, and for the high phase less
        the low, ``difference stderr statistic pvalue ci_low ci_high cohens_d dof n_eff``.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> wet_less_dry = weather.temp_max.regr.composite(weather.precipitation, above=0)
    >>> round(float(wet_less_dry.difference), 1)
    -6.0
    """
    high, low = _threshold("above", above), _threshold("below", below)
    if high is None and low is None:
        raise ValueError("composite needs a threshold or two, as in above=0.5, below=-0.5.")
    if high is not None and low is not None and low > high:
        raise ValueError(
            f"above={high:g} is less than below={low:g}, so the phases would overlap. Swap them."
        )
    upper = f"at least {low:g}" if high is None else f"above {high:g}"
    lower = f"at most {high:g}" if low is None else f"below {low:g}"
    subject = f"mean of {{y}} with {{x}} {upper} less that with it {lower}"

    def job(plan: Plan) -> Job:
        statistic = in_two_groups(
            partial(TTest.composite, above=high, below=low), plan, planned_test(plan)
        )
        return Job(statistic, subject, "y", _OF_COMPOSITE)

    return analyse(job, locals(), x=index, trend=False)


def _threshold(name: str, value: Any) -> float | None:
    """As a plain number, for it may be what ``index.std()`` gave."""
    if isinstance(value, xr.DataArray) and not value.ndim:
        value = value.values.item()
    if value is None:
        return None
    require_number(name, value)
    return float(value)


@tabular
def anova(
    y: Data,
    groups: xr.DataArray | str,
    dim: Dims = None,
    *,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal = False,
    harmonics: int | None = None,
    lag: Lag = 0,
    by: By = None,
    window: Window = None,
    errors: BlockErrorMethod = "auto",
    match: Match = "auto",
) -> Table:
    """Test whether y's mean differs among groups: one-way analysis of variance in each cell.

    Parameters
    ----------
    groups : DataArray or str
        Each sample's label, of any type, or a name in `y` such as ``"time.season"``. A sample
        whose label is missing is left out. Lazy labels are computed, to count the groups.
    lag : int or sequence of int
        Time steps by which the labels lead y. A sequence adds a ``lag`` dimension.
    errors : {"auto", "long-memory", "iid"}
        Along time, "auto" allows for serial correlation and unequal variances. Over latitude and
        longitude it gives NaN. "iid" is the classical F test.

    Returns
    -------
    Dataset
        ``statistic`` (F), ``pvalue``, ``r2`` (the share of the variance that the groups explain),
        ``dof_between dof_within n_eff n``. ``dof`` is ``dof_within``.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> round(float(weather.temp_max.regr.anova("time.season").r2), 2)
    0.61
    """
    return each_record(partial(_with_named, _anova, dict(locals()), "groups"), y)


def _with_named(verb: Callable[..., Any], arguments: dict[str, Any], role: str, y: Labelled) -> Any:
    """Run a verb with its argument `role` looked up in y, if that is a name."""
    if isinstance(other := arguments[role], str):
        name, _, part = other.partition(".")
        of_dates = name in y.coords and hasattr(getattr(y[name], "dt", None), part)
        other = _part_of_dates(y, name, part) if of_dates else named_variable(y, other, role)
    if isinstance(y, xr.Dataset) and isinstance(other, xr.DataArray):
        y = y.drop_vars(names_in([other], y))
    return verb(arguments, y, other)


def _part_of_dates(y: Labelled, name: str, part: str) -> xr.DataArray:
    """As in ``y["time.season"]``, but by the middle of any time bounds."""
    dates = with_bounds(y)[name]
    if name in y.dims:
        time = time_axis(dates, name)
        require_clear_months(time)
        dates = xr.DataArray(time.labels, dates.coords)
    return getattr(dates.dt, part)


def _anova(arguments: dict[str, Any], y: Labelled, groups: Any) -> Any:
    if not isinstance(groups, xr.DataArray):
        raise TypeError(
            f"groups must be a DataArray of labels or a name, not {type(groups).__name__}. Label "
            f"it, as in xr.DataArray(labels, coords={{'time': y.time}})."
        )
    codes, count = samples.group_codes(groups)

    def job(plan: Plan) -> Job:
        problem, errors = plan.problem, plan.errors
        if isinstance(errors, TimeBlocks) and not problem.options.window:
            errors = replace(
                errors, most=samples.blocks_for_groups(problem.axis, problem.x.values, count)
            )
        if plan.cycle and count > MOST_TERMS:
            raise ValueError(
                f"With a seasonal cycle, {count} groups are past the limit of {MOST_TERMS}. Take "
                f"anomalies first, and drop seasonal."
            )
        grouping = Grouping(count, problem.weights is not None)
        return Job(means.anova(grouping, plan.model, errors), meanings=_OF_ANOVA)

    return analyse(job, arguments, y=y, x=codes, discrete="a group's label")


class Methods:
    ttest = Method(ttest)
    composite = Method(composite)
    anova = Method(anova)
