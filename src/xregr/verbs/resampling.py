"""Intervals and p-values by resampling."""

import inspect
import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np
import xarray as xr

from xregr.design.clock import against_time
from xregr.design.plan import Plan
from xregr.inputs.containers import solve_each
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    Alternative,
    By,
    Data,
    Lag,
    Match,
    Options,
    Per,
    Predictors,
    Seasonal,
    Weights,
    is_integer,
    require_integer,
    require_number,
)
from xregr.inputs.problem import Problem
from xregr.results.labelling import Description
from xregr.results.schema import test_attrs
from xregr.stats.core.inference import Test
from xregr.stats.core.statistic import Array, Reduction
from xregr.stats.errors.method import Untestable
from xregr.stats.errors.time_blocks import TimeBlocks
from xregr.stats.hypotheses.bootstrap import FEWEST_SPARE, Bootstrap
from xregr.stats.hypotheses.permutation import PermutationTest
from xregr.stats.hypotheses.resampling import Draws
from xregr.stats.models.regression import Regression
from xregr.verbs.fit_results import labelled_fit, slope_axes
from xregr.verbs.model_options import refuse_trend_options
from xregr.verbs.table import checked_test, documented

MOST_RESAMPLES = 1_000_000

BlockLength = int | Literal["auto"]
Seed = int | np.random.Generator | None
_Function = TypeVar("_Function", bound=Callable[..., object])

_RESAMPLING_PARAMETERS = """\
x : DataArray, str, or a Dataset, dict or list of them, optional
    The predictors, as in `fit`. Omitted, the result is the trend.
n_resamples : int
    The draws resolve two-sided p-values down to ``2 / (n_resamples + 1)``. Below that they
    follow the tail of Student's t, unless `block` is a number.
block : int or "auto"
    The steps in a block. "auto" chooses a length along time and allows for the memory that
    outlasts it. A number takes blocks of that length to be independent: 1 resamples pairs.
seed : int or numpy.random.Generator, optional
    Fixes the draws, which all cells share, whatever the chunks.
null : float
    The slope to test against.
per : {"day", "year", "decade", "century"}
    A trend's unit of time.
origin : date, str or number, optional
    Where a trend's intercept holds. By default the first step.
seasonal : bool or "auto", optional
    Fit the seasonal cycle too. By default "auto" for the trend, as in `trend`, else False."""


def _documented(function: _Function) -> _Function:
    text = inspect.cleandoc(function.__doc__ or "")
    function.__doc__ = text.replace("{resampling}", _RESAMPLING_PARAMETERS)
    return documented(function)


@_documented
def bootstrap(
    y: Data,
    x: Predictors | None = None,
    dim: Dims = None,
    *,
    n_resamples: int = 2000,
    block: BlockLength = "auto",
    seed: Seed = None,
    at: Any = None,
    replicates: bool = False,
    null: float = 0,
    per: Per = "year",
    origin: Any = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal | None = None,
    harmonics: int | None = None,
    within: bool | None = None,
    lag: Lag = 0,
    by: By = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Any:
    """A fit or trend with intervals and p-values from the studentised block bootstrap.

    Parameters
    ----------
    {resampling}
    at : number, date, 1-D array of them, or a dict with one for each predictor, optional
        Where to predict. A list adds the dimension ``at``; a DataArray keeps its own.
    replicates : bool
        Also return the studentised replicates, whose quantiles are the intervals.

    Returns
    -------
    Dataset
        As `fit`, with ``intercept_ci_low intercept_ci_high`` and, for one predictor,
        ``rvalue_ci_low rvalue_ci_high``. `at` adds ``predicted predicted_ci_low
        predicted_ci_high``, and `replicates` adds ``slope_replicates intercept_replicates
        rvalue_replicates`` along ``resample``.
    """
    refuse_trend_options(x, per, origin)
    test = checked_test(alternative, level)
    request = _Request(x is None, n_resamples, block, _entropy(seed), null, per, origin, test)

    def solve(problem: Problem) -> xr.Dataset:
        job = _Job(problem, request, spare=FEWEST_SPARE)
        points, labels = (None, None) if at is None else _points(at, job)
        statistic = Bootstrap(job.regression, job.draws, points, replicates)
        result = job.run(statistic.reduction(), "studentised bootstrap")
        return result if labels is None else _labelled_points(result, labels)

    options = Options.of(locals(), trend=x is None)
    return solve_each(solve, y, x, options, several=True)


@_documented
def permutation_test(
    y: Data,
    x: Predictors | None = None,
    dim: Dims = None,
    *,
    n_resamples: int = 2000,
    block: BlockLength = "auto",
    seed: Seed = None,
    null: float = 0,
    per: Per = "year",
    origin: Any = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal | None = None,
    harmonics: int | None = None,
    within: bool | None = None,
    lag: Lag = 0,
    by: By = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Any:
    """A fit or trend with each slope tested by shuffling blocks of samples.

    With one predictor, the test of a slope of 0 is also the test of r.

    Parameters
    ----------
    {resampling}

    Returns
    -------
    Dataset
        As `fit`. ``pvalue`` is never 0, and ``ci_low`` to ``ci_high`` are the slopes that the
        test does not reject.
    """
    refuse_trend_options(x, per, origin)
    test = checked_test(alternative, level)
    request = _Request(x is None, n_resamples, block, _entropy(seed), null, per, origin, test)

    def solve(problem: Problem) -> xr.Dataset:
        job = _Job(problem, request, spare=1)
        return job.run(PermutationTest(job.regression, job.draws).reduction(), "permutation")

    options = Options.of(locals(), trend=x is None)
    return solve_each(solve, y, x, options, several=True)


def _entropy(seed: Seed) -> int:
    """One number that fixes the draws now, so that every task of a lazy result makes the same."""
    if seed is None or isinstance(seed, np.random.Generator):
        return int(np.random.default_rng(seed).integers(2**63))
    require_integer("seed", seed, least=0)
    return int(seed)


@dataclass(frozen=True)
class _Request:
    """The arguments that both verbs have, checked."""

    trend: bool
    n_resamples: int
    block: BlockLength
    seed: int
    null: float
    per: str
    origin: Any
    test: Test

    def __post_init__(self) -> None:
        require_integer("n_resamples", self.n_resamples, least=1, most=MOST_RESAMPLES)
        require_number("null", self.null)
        block: Any = self.block
        if not (block >= 1 if is_integer(block) else isinstance(block, str) and block == "auto"):
            raise ValueError(f'block must be "auto" or a whole number of steps, not {block!r}.')


class _Job:
    """A problem made ready to resample. A chosen block must leave `spare` beyond the parameters."""

    def __init__(self, problem: Problem, request: _Request, spare: int) -> None:
        self.request, self.clock = request, None
        if request.trend:
            problem, self.clock = against_time(problem, request.per, request.origin)
        self.problem, self.plan = problem, Plan(problem)
        if self.clock:
            self.plan.add_layout("time", self.clock.span(self.plan.frame))
        errors = self.plan.errors("auto" if request.block == "auto" else "iid")
        self.regression = Regression(
            self.plan.model, errors, request.test, slope_axes(problem), request.null,
            span=request.trend,
        )  # fmt: skip
        count, automatic = int(request.n_resamples), request.block == "auto"
        if isinstance(errors, TimeBlocks):
            self.plan.arrays["place"] = self.plan.arrays["calendar step"]
            self.length = 2**errors.axis_layout.shift
            self.draws = Draws(count, request.seed, open_ended=True)
            return
        places = self.plan.arrays["place"] = _places(problem)
        steps, self.length = int(places.values.max()) + 1, 1 if automatic else int(request.block)
        self.draws = Draws(count, request.seed, self.length, -(-steps // self.length), automatic)
        if self.length > 1:
            self._check_blocks(steps, len(problem.predictors) + 1 + spare)

    def _check_blocks(self, steps: int, needed: int) -> None:
        length, problem = self.length, self.problem
        if len(problem.dims) > 1:
            problem.require_time(f"With several dimensions, block={length}")
        if self.draws.blocks < needed:
            raise ValueError(
                f"block={length} cuts {steps} steps into {self.draws.blocks}, and this fit needs "
                f'{needed} blocks. Pass a shorter block, or "auto".'
            )

    def run(self, statistic: Reduction, method: str) -> xr.Dataset:
        request, errors = self.request, self.regression.errors
        attrs = test_attrs(errors, request.test)
        if not isinstance(errors, Untestable):
            kind = "allowing for serial correlation" if errors.cautious else "independent"
            attrs["errors"] = f"{method} (blocks, {kind})"
        attrs |= {"null": request.null, "n_resamples": self.draws.count}
        extra = self._descriptions(attrs)
        result = labelled_fit(
            self.problem, self.plan.run(statistic), attrs, clock=self.clock, extra=extra
        )
        # Lags and groups can differ in length, and then in their automatic block.
        alike = self.problem.options.by is None and is_integer(self.problem.options.lag)
        result.attrs["block"] = self.length if alike else request.block
        if "slope_replicates" in result:
            result["slope_replicates"].attrs["units"] = result["slope"].attrs["units"]
        return result

    def _descriptions(self, attrs: Mapping[str, Any]) -> dict[str, Description]:
        y, interval = self.problem.y, f"the {100 * attrs['level']:g}% interval"
        descriptions: dict[str, Description] = {"predicted": (f"fitted {y.title}", y.units)}
        for name, subject, units in [
            ("slope", "slope", "1"),
            ("intercept", "intercept", y.units),
            ("rvalue", "correlation", "1"),
            ("predicted", f"fitted {y.title}", y.units),
        ]:
            descriptions |= {
                f"{name}_ci_low": (f"lower end of {interval} for the {subject}", units, attrs),
                f"{name}_ci_high": (f"upper end of {interval} for the {subject}", units, attrs),
                f"{name}_replicates": (f"studentised replicates of the {subject}", units),
            }
        return descriptions


def _places(problem: Problem) -> xr.Variable:
    """Each sample's time step, which pooled series share, or else its position."""
    if problem.time:
        return xr.Variable(problem.time.dim, problem.time.steps)
    shape = [problem.sizes[dim] for dim in problem.dims]
    return xr.Variable(problem.dims, np.arange(math.prod(shape)).reshape(shape))


def _points(at: Any, job: _Job) -> tuple[Array, xr.DataArray]:
    """`at` as (point, predictor), and an array with the points' labels."""
    names = [item.name for item in job.problem.predictors]
    if not isinstance(at, Mapping) and len(names) == 1:
        at = {names[0]: at}
    if not isinstance(at, Mapping) or set(names) - set(at):
        raise ValueError(f"at must be a dict with values for each of {names}.")
    columns = [_along_points(at[name]) for name in names]
    longest = max(columns, key=lambda column: (column.ndim, column.size))
    if (
        longest.ndim > 1
        or not longest.size
        or any(c.shape not in ((), longest.shape) for c in columns)
    ):
        raise ValueError(
            "at must hold one value, or a 1-D list of the same length for each predictor. For "
            "fields, call predict on the result."
        )
    if job.clock:
        return np.array([[_elapsed(job, label)] for label in longest.values.ravel()]), longest
    if any(column.dtype.kind not in "biuf" for column in columns):
        raise TypeError(f"at must hold numbers: values of {names}.")
    points = np.column_stack(np.broadcast_arrays(*(column.values.ravel() for column in columns)))
    return points.astype(np.float64), longest if len(names) == 1 else longest.drop_vars(
        "at", errors="ignore"
    )


def _along_points(values: Any) -> xr.DataArray:
    if isinstance(values, xr.DataArray):
        return values
    values = np.asarray(values)
    return xr.DataArray(values, {"at": values}) if values.ndim == 1 else xr.DataArray(values)


def _elapsed(job: _Job, label: Any) -> float:
    """The value that a trend's predictor has at a label."""
    from_label, _ = against_time(job.problem, job.request.per, label)
    return float(job.problem.x.values.values[0] - from_label.x.values.values[0])


def _labelled_points(result: xr.Dataset, labels: xr.DataArray) -> xr.Dataset:
    if not labels.ndim:
        return result.squeeze("at")
    dim: Hashable = labels.dims[0]
    if dim != "at" and dim in result.dims:
        raise ValueError(f"The result already has the dimension {dim!r}. Rename it in at.")
    result = result if dim == "at" else result.rename_dims(at=dim)
    return result.assign_coords({n: c.variable for n, c in labels.coords.items() if c.dims})
