"""Tests of whether means differ."""

import math
import numbers
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import xarray as xr

from xregr.design.plan import Plan
from xregr.inputs import samples
from xregr.inputs.alignment import with_time_named_as
from xregr.inputs.containers import map_nodes, solve_each
from xregr.inputs.datasets import NothingToReduce, named_variable
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    Alternative,
    BlockErrorMethod,
    By,
    Data,
    Lag,
    Match,
    Options,
    require_number,
)
from xregr.inputs.preparation import listed_lags
from xregr.inputs.problem import Problem
from xregr.results.labelling import Description, as_array, as_dataset
from xregr.results.schema import describe_test, test_attrs
from xregr.stats.core.inference import Test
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
from xregr.verbs.model_options import (
    COUNTS,
    refuse_season_means,
    require_block_errors,
    require_positive,
)
from xregr.verbs.table import checked_test, documented


@documented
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
) -> Any:
    """Test whether y's mean differs from a number or from another sample's mean, in each cell.

    By default two unpaired samples are compared free of their seasonal cycles. For the other
    forms, use anomalies unless the cycle is the subject.

    Parameters
    ----------
    other : float, DataArray, Dataset or str
        A number, or a field of them without `dim`. Or another sample, which may cover another
        period, for Welch's test. Or booleans, as in ``nino > 0.5``, for a composite: y where they
        are true against y where they are false.
    paired : bool
        Test the differences from the other sample, step by step.
    sigma : float, optional
        The known standard deviation of a sample, or of a paired difference, for a z-test.
    min_count : int or float, optional
        The fewest valid values each sample needs, or a fraction of its record. By default 2.
    lag : int or sequence of int
        Time steps by which `other` leads y, in a composite or a paired test.
    errors : {"auto", "long-memory", "iid"}
        "auto" allows for serial correlation along time, and gives NaN over latitude and longitude.
        In an unpaired sample of two years or more, it weighs the calendar months equally and does
        not count their differences as noise. "iid" is the classical test.

    Returns
    -------
    Dataset
        ``difference stderr statistic pvalue ci_low ci_high cohens_d dof n``, for y less the other.
        Two samples and composites add ``n_other``.
    """
    require_block_errors(errors)
    if sigma is not None:
        require_positive("sigma", sigma)
    asked = _Asked(errors, checked_test(alternative, level), sigma)
    options = Options.of(locals())
    return _with_named(partial(_ttest, asked, paired, options), y, other, "other")


@dataclass(frozen=True)
class _Asked:
    errors: str
    test: Test
    sigma: float | None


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


def _ttest(asked: _Asked, paired: bool, options: Options, y: Labelled, other: Any) -> Any:
    """Choose the form of the test."""

    def run(x: Any, form: Callable[[TTest], Reduction], against: str) -> Any:
        return solve_each(partial(_solve, asked, form, against), y, x, options)

    if isinstance(other, numbers.Real):
        require_number("other", other)
        _require_unpaired(paired, options, "a number")
        return run(None, lambda test: test.against(float(other)), f"{other}")
    if not isinstance(other, xr.DataArray | xr.Dataset):
        raise TypeError(
            f"other must be a number, a DataArray, a Dataset or a variable's name, not "
            f"{type(other).__name__}."
        )
    differences = partial(TTest.against, number=0, paired=True)
    if paired:
        return run(other, differences, "that of its pair")
    if all(samples.holds_booleans(other)):
        if any(samples.holds_booleans(y)):
            raise ValueError(
                "y and other both hold booleans, which has two readings. For a composite of y by "
                "other, use y.astype(float). To compare two samples, use other.astype(float)."
            )
        return run(other, TTest.composite, "that of the rest")

    _require_unpaired(paired, options, "an unpaired sample")
    other = with_time_named_as(y, other)
    checked = samples.refusing_numbered_mask(y, other)
    try:
        dims = samples.sample_dims(y, options.dim)
    except ValueError as error:
        raise NothingToReduce(*error.args) from None
    if not set(dims) & set(other.dims):
        options = replace(options, dim=dims)
        return run(samples.repeated_along(other, y, dims), differences, "the other field")
    series = [
        math.prod(data.sizes.get(d, 1) for d in dims if d != time_dim(y, dims))
        for data in (y, other)
    ]
    # Equally many pooled series are taken to be the same ones.
    room = 0 if max(series) == 1 else series[0] if series[0] == series[1] else sum(series)
    methods: list[Errors] = []

    # Samples of different lengths share no tile, so each is summarised on its own first.
    def summarised(data: Labelled, first_series: int) -> Any:
        own = ... if options.dim is ... else [dim for dim in dims if dim in data.dims]
        pack = partial(_packed, asked.errors, methods, first_series, room)
        return solve_each(pack, data, None, replace(options, dim=own))

    mine, theirs = summarised(y, 0), summarised(other, max(room - series[1], 0))
    chosen = next((errors for errors in methods if isinstance(errors, Untestable)), methods[0])
    compare = partial(_compare, asked, chosen, samples.in_step(y, other, dims))
    return solve_each(compare, checked(mine), theirs, Options(PACKED, match=options.match))


def _require_unpaired(paired: bool, options: Options, kind: str) -> None:
    if paired or any(listed_lags(options.lag)):
        option = "paired" if paired else "lag"
        raise ValueError(f"{option} needs other to pair with y, but it is {kind}. Drop {option}.")


def _solve(
    asked: _Asked, form: Callable[[TTest], Reduction], against: str, problem: Problem
) -> xr.Dataset:
    if form is TTest.composite:
        refuse_season_means(problem, "a composite's condition")
    elif problem.predictors:
        samples.require_same_units(problem.y.units, problem.x.units)
    plan = Plan(problem)
    test = TTest(plan.errors(asked.errors), asked.test, asked.sigma, problem.min_count)
    return _labelled(problem, plan.run(form(test)), test, against)


def _packed(
    method: str, chosen: list[Errors], first_series: int, series: int, problem: Problem
) -> xr.DataArray:
    plan = Plan(problem)
    chosen.append(errors := plan.errors(method))
    if isinstance(errors, TimeBlocks) and series:
        plan.arrays["series"], errors = plan.series() + first_series, replace(errors, pooled=series)
    seasonal = errors.cautious and problem.axis.repeats_seasons
    if seasonal:
        plan.add_layout("x0", problem.axis.months % 12)
    packing = Packing(errors, problem.min_count or 0, 12 if seasonal else 1, series)
    sums = plan.run(packing.reduction())["sums"]
    return as_array(problem, sums, (problem.y.title, problem.y.units))


def _compare(asked: _Asked, errors: Errors, in_step: bool, problem: Problem) -> xr.Dataset:
    samples.require_same_units(problem.y.units, problem.x.units)
    test = TTest(errors, asked.test, asked.sigma)
    results = Plan(problem).run(test.two_samples(in_step))
    return _labelled(problem, results, test, "that of the other sample")


def _labelled(
    problem: Problem, results: dict[str, xr.Variable], test: TTest, against: str
) -> xr.Dataset:
    attrs = test_attrs(test.errors, test.test) | ({"sigma": test.sigma} if test.sigma else {})
    subject = f"mean of {problem.y.title} less {against}"
    descriptions: dict[str, Description] = {
        "difference": (subject, problem.y.units),
        **describe_test(subject, problem.y.units, attrs),
        "cohens_d": ("difference in standard deviations (Cohen's d)", "1"),
        "n_other": ("number of valid values in the other sample", "1"),
    }
    return as_dataset(problem, results, descriptions, attrs)


@documented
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
) -> Any:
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
    """
    require_block_errors(errors)
    options = Options.of(locals())
    return _with_named(partial(_anova, errors, options), y, groups, "groups")


def _anova(errors: str, options: Options, y: Labelled, groups: Any) -> Any:
    if not isinstance(groups, xr.DataArray):
        raise TypeError(
            f"groups must be a DataArray of labels or a name, not {type(groups).__name__}. Label "
            f"it, as in xr.DataArray(labels, coords={{'time': y.time}})."
        )
    codes, count = samples.group_codes(groups)

    def solve(problem: Problem) -> xr.Dataset:
        refuse_season_means(problem, "a group's label")
        plan = Plan(problem)
        most = problem.time and samples.blocks_for_groups(problem.time, problem.x.values, count)
        chosen = plan.errors(errors, most=most or 1)
        attrs = chosen.attrs
        descriptions: dict[str, Description] = {
            "statistic": (f"F statistic of {problem.y.title} among the groups", "1", attrs),
            "pvalue": ("p-value of equal means in all groups", "1", attrs),
            "r2": ("fraction of variance explained by the groups", "1"),
            "dof_between": ("degrees of freedom between the groups", "1", attrs),
            "dof_within": ("degrees of freedom within the groups", "1", attrs),
            **COUNTS,
        }
        results = plan.run(means.anova(count, chosen, problem.min_count))
        return as_dataset(problem, results, descriptions, attrs)

    return solve_each(solve, y, codes, options)
