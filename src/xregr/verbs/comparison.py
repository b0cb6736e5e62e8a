"""Tests of whether means differ."""

import math
import numbers
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import xarray as xr

from xregr.design.plan import Plan
from xregr.inputs import samples
from xregr.inputs.alignment import with_time_named_as
from xregr.inputs.containers import map_nodes
from xregr.inputs.datasets import NothingToReduce, named_variable
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    Alternative,
    BlockErrorMethod,
    By,
    Data,
    Lag,
    Match,
    Predictor,
    Table,
    require_number,
)
from xregr.inputs.preparation import listed_lags
from xregr.results.labelling import Job
from xregr.results.schema import Meaning
from xregr.stats.core.statistic import Reduction
from xregr.stats.errors.method import Errors, Untestable
from xregr.stats.errors.time_blocks import TimeBlocks
from xregr.stats.hypotheses import means
from xregr.stats.hypotheses.means import TTest
from xregr.stats.hypotheses.two_samples import PACKED, Packing
from xregr.time.axis import time_axis
from xregr.time.bounds import with_bounds
from xregr.time.dims import Labelled, time_dim
from xregr.time.pairing import require_clear_months
from xregr.verbs.analysis import analyse
from xregr.verbs.table import Method, tabular

__all__ = ["anova", "composite", "ttest"]

_OF_TTEST = {
    "cohens_d": Meaning("measure", "difference in standard deviations (Cohen's d)"),
    "n_other": Meaning("count", "number of valid values in the other sample"),
}
_OF_COMPOSITE = _OF_TTEST | {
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
    min_count: float | None = None,
    lag: Lag = 0,
    by: By = None,
    errors: BlockErrorMethod = "auto",
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Table:
    """Test whether y's mean differs from a number or from another sample's mean, in each cell.

    By default two unpaired samples are compared free of their seasonal cycles. For the other
    forms, use anomalies unless the cycle is the subject.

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
        The fewest valid values each sample needs, or a fraction of its record. By default 2.
    lag : int or sequence of int
        Time steps by which `other` leads y, if it is booleans or a pair.
    errors : {"auto", "long-memory", "iid"}
        "auto" allows for serial correlation along time, and gives NaN over latitude and longitude.
        In an unpaired sample of two years or more, it weighs the calendar months equally and does
        not count their differences as noise. "iid" is the classical test.

    Returns
    -------
    Dataset
        ``difference stderr statistic pvalue ci_low ci_high cohens_d dof n``, for y less the other.
        Two samples and booleans add ``n_other``.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> change = tas[-30:].regr.ttest(tas[:30])
    >>> round(float(change.difference), 1)
    5.8
    """
    return _with_named(partial(_ttest, dict(locals())), y, other, "other")


@tabular
def composite(
    y: Data,
    index: Predictor,
    above: float | None = None,
    below: float | None = None,
    dim: Dims = None,
    *,
    min_count: float | None = None,
    lag: Lag = 0,
    by: By = None,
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
        The fewest valid values each phase needs, or a fraction of the record. By default 2.
    lag : int or sequence of int
        Time steps by which the index leads y. A sequence adds a ``lag`` dimension.
    errors : {"auto", "long-memory", "iid"}
        "auto" allows for serial correlation along time, and gives NaN over latitude and longitude.
        "iid" is Welch's test.

    Returns
    -------
    Dataset
        ``mean_above mean_below n_above n_below``, their total ``n``, and for the high phase less
        the low, ``difference stderr statistic pvalue ci_low ci_high cohens_d dof``.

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
        test = TTest(plan.errors, plan.test, min_count=plan.problem.min_count)
        return Job(test.composite(high, low), subject, "y", _OF_COMPOSITE)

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
    min_count: float | None = None,
    lag: Lag = 0,
    by: By = None,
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
        ``dof_between dof_within n``.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> round(float(weather.temp_max.regr.anova("time.season").r2), 2)
    0.61
    """
    return _with_named(partial(_anova, dict(locals())), y, groups, "groups")


def _with_named(verb: Callable[[Labelled, Any], Any], y: Data, other: Any, role: str) -> Any:
    """Run on y or on each of its nodes, looking `other` up if it is a name."""
    if isinstance(y, xr.DataTree):
        return map_nodes(lambda node: _with_named(verb, node, other, role), y)
    if not isinstance(y, xr.DataArray | xr.Dataset):
        raise TypeError(f"y must be a DataArray, Dataset or DataTree, not {type(y).__name__}.")
    if isinstance(other, str):
        name, _, part = other.partition(".")
        of_dates = name in y.coords and hasattr(getattr(y[name], "dt", None), part)
        other = _part_of_dates(y, name, part) if of_dates else named_variable(y, other, role)
    if isinstance(y, xr.Dataset) and isinstance(other, xr.DataArray):
        own = other.name in y.data_vars and other.variable is y.variables[other.name]
        y = y.drop_vars([other.name]) if own else y
    return verb(y, other)


def _part_of_dates(y: Labelled, name: str, part: str) -> xr.DataArray:
    """As in ``y["time.season"]``, but by the middle of any time bounds."""
    dates = (with_bounds(y) if isinstance(y, xr.Dataset) else y)[name]
    if name in y.dims:
        time = time_axis(dates, name)
        require_clear_months(time)
        dates = xr.DataArray(time.labels, dates.coords)
    return getattr(dates.dt, part)


def _ttest(arguments: dict[str, Any], y: Labelled, other: Any) -> Any:
    """Choose the form of the test."""

    def run(x: Any, form: Callable[[TTest], Reduction], against: str, **fixed: Any) -> Any:
        return analyse(
            partial(_job, arguments["sigma"], form, against),
            arguments,
            y=y,
            x=x,
            trend=False,
            **fixed,
        )

    if isinstance(other, numbers.Real):
        require_number("other", other)
        _require_unpaired(arguments, "a number")
        return run(None, partial(TTest.against, number=float(other)), f"{other}")
    if not isinstance(other, xr.DataArray | xr.Dataset):
        raise TypeError(
            f"other must be a number, a DataArray, a Dataset or a variable's name, not "
            f"{type(other).__name__}."
        )
    differences = partial(TTest.against, number=0, paired=True)
    if arguments["paired"]:
        return run(other, differences, "that of its pair")
    if all(samples.holds_booleans(other)):
        if any(samples.holds_booleans(y)):
            raise ValueError(
                "y and other both hold booleans, which has two readings. For a composite of y by "
                "other, use y.astype(float). To compare two samples, use other.astype(float)."
            )
        return run(other, TTest.masked, "that of the rest", discrete="a composite's condition")

    _require_unpaired(arguments, "an unpaired sample")
    other = with_time_named_as(y, other)
    checked = samples.refusing_numbered_mask(y, other)
    try:
        dims = samples.sample_dims(y, arguments["dim"])
    except ValueError as error:
        raise NothingToReduce(*error.args) from None
    if not set(dims) & set(other.dims):
        return run(samples.repeated_along(other, y, dims), differences, "the other field", dim=dims)

    mine, theirs, errors = _packed(arguments, dims, y, other)
    form = partial(TTest.two_samples, in_step=samples.in_step(y, other, dims))
    compare = partial(_job, arguments["sigma"], form, "that of the other sample", errors=errors)
    tested = {name: arguments[name] for name in ("alternative", "level", "match")}
    return analyse(compare, tested, y=checked(mine), x=theirs, dim=PACKED, errors="iid")


def _require_unpaired(arguments: Mapping[str, Any], kind: str) -> None:
    if arguments["paired"] or any(listed_lags(arguments["lag"])):
        option = "paired" if arguments["paired"] else "lag"
        raise ValueError(f"{option} needs other to pair with y, but it is {kind}. Drop {option}.")


def _job(
    sigma: float | None,
    form: Callable[[TTest], Reduction],
    against: str,
    plan: Plan,
    errors: Errors | None = None,
) -> Job:
    problem, errors = plan.problem, errors or plan.errors
    if problem.predictors and not problem.options.discrete:
        samples.require_same_units(problem.y.units, problem.x.units)
    statistic = form(TTest(errors, plan.test, sigma, problem.min_count))
    attrs = errors.attrs | ({"sigma": sigma} if sigma else {})
    return Job(statistic, f"mean of {{y}} less {against}", "y", _OF_TTEST, attrs)


def _packed(
    arguments: dict[str, Any], dims: Sequence[Hashable], *both: Labelled
) -> tuple[Any, Any, Errors]:
    """Samples of different lengths share no tile, so each is summarised on its own first."""
    pooled = [dim for dim in dims if dim != time_dim(both[0], dims)]
    mine, theirs = (math.prod(data.sizes.get(dim, 1) for dim in pooled) for data in both)
    # Equally many pooled series are taken to be the same ones.
    room = 0 if mine == theirs == 1 else mine if mine == theirs else mine + theirs
    methods: list[Errors] = []

    def job(first_series: int, plan: Plan) -> Job:
        methods.append(plan.errors)
        seasonal = plan.errors.cautious and plan.problem.frame.repeats_seasons
        packing = Packing(plan.errors, plan.problem.min_count or 0, seasonal, room, first_series)
        return Job(packing.reduction(), "{y}", "y")

    packed = [
        analyse(
            partial(job, first), arguments, y=data,
            dim=... if arguments["dim"] is ... else [dim for dim in dims if dim in data.dims],
        )
        for data, first in zip(both, (0, max(room - theirs, 0)), strict=True)
    ]  # fmt: skip
    return packed[0], packed[1], next((e for e in methods if isinstance(e, Untestable)), methods[0])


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
        return Job(means.anova(count, errors, problem.min_count), meanings=_OF_ANOVA)

    return analyse(job, arguments, y=y, x=codes, discrete="a group's label")


class Methods:
    ttest = Method(ttest)
    composite = Method(composite)
    anova = Method(anova)
