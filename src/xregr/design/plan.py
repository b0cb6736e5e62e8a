"""What a problem and its options come to: named arrays, a model of them, and its errors."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import xarray as xr

from xregr.design.clock import Clock, against_time
from xregr.design.cycles import CycleTerms, cycle_terms
from xregr.design.reference import within_period
from xregr.inputs.dims import spatial_dims
from xregr.inputs.problem import Input, Problem
from xregr.stats.core import polynomials
from xregr.stats.core.inference import Test
from xregr.stats.core.model import Model
from xregr.stats.core.moments import entries
from xregr.stats.core.statistic import Array
from xregr.stats.errors.layout import narrowest
from xregr.stats.errors.long_memory import LongMemory
from xregr.stats.errors.method import Errors, Untestable
from xregr.stats.errors.noise import FromNoise
from xregr.stats.errors.published import Ar1, Hac, Hc3
from xregr.stats.errors.time_blocks import TimeBlocks

MOST_TERMS = 300
#: The most sums that one cell may need for the levels and cycles of its pooled series.
MOST_POOLED_SUMS = 10_000_000

#: Each array is labelled, or else runs along the problem's frame.
Arrays = Mapping[str, xr.Variable | Array]


@dataclass(frozen=True)
class Plan:
    """Any further arrays are made for the statistic that `reads` them."""

    #: For a trend, with time as its predictor.
    problem: Problem
    clock: Clock | None
    cycle: CycleTerms
    #: "y", any "weights", and those that the model names.
    arrays: Arrays
    fills: Mapping[str, float]
    model: Model
    errors: Errors
    test: Test

    @classmethod
    def of(cls, problem: Problem) -> Plan:
        options, clock = problem.options, None
        if options.reference is not None:
            problem = within_period(problem, options.reference)
        if options.trend:
            problem, clock = against_time(problem, options.origin)
        cycle = cycle_terms(problem)
        predictors: dict[str, Input] = {}
        constants: dict[str, xr.Variable] = {}
        for i, item in enumerate(problem.predictors):
            terms, frame = _terms(problem, f"x{i}", item)
            predictors, constants = predictors | terms, constants | frame
        given = {f"given{i}": item for i, item in enumerate(problem.given)}
        removed = _trend_terms(problem)
        harmonics = {
            f"harmonic {k}": xr.Variable([problem.axis.dim], column)
            for k, column in enumerate(cycle.harmonics)
        }
        count = len(predictors) + len(given) + len(removed)
        model = Model(
            tuple(predictors), (*given, *removed), tuple(harmonics), _groups(problem, cycle, count),
            options.intercept, problem.min_count, tuple(constants), cycle.phases,
        )  # fmt: skip
        _require_possible(model, bool(removed))
        weights = {"weights": problem.weights} if problem.weights else {}
        inputs = {"y": problem.y, **weights, **predictors, **given}
        arrays = {name: item.values for name, item in inputs.items()}
        return cls(
            problem, clock, cycle, {**arrays, **constants, **removed, **harmonics},
            {name: item.fill for name, item in inputs.items()}, model, _errors(problem, cycle),
            Test(options.alternative or "two-sided", float(options.level)),
        )  # fmt: skip

    @property
    def slope_axes(self) -> dict[str, int]:
        problem, degree = self.problem, self.problem.options.degree
        axes = {"predictor": len(problem.predictors)} if problem.several else {}
        return axes | ({"degree": degree} if degree > 1 else {})


def _terms(
    problem: Problem, name: str, item: Input
) -> tuple[dict[str, Input], dict[str, xr.Variable]]:
    """A predictor's polynomial basis, and the centre and gain of that."""
    if (degree := problem.options.degree) == 1:
        return {name: item}, {}
    x = item.masked().astype(np.float64)
    along = [dim for dim in x.dims if dim in problem.dims]
    finite = x.where(abs(x) < np.inf)
    low, high = finite.fillna(np.inf).min(along), finite.fillna(-np.inf).max(along)
    centre, gain = polynomials.frame(low.where(high > low, 0), high.where(high > low, 1))
    with np.errstate(invalid="ignore"):
        terms = polynomials.basis(x, centre, gain, degree, problem.options.intercept)
    # An infinite x must spoil the cell, not go missing as the NaN that its powers may give.
    named = {f"{name} term {k}": Input(name, term.fillna(x), {}) for k, term in enumerate(terms)}
    return named, {f"{name} centre": centre, f"{name} gain": gain}


def _trend_terms(problem: Problem) -> Arrays:
    if not (degree := int(problem.options.detrend)):
        return {}
    # A line is the same in any window's frame, so it can slide with the data.
    time = problem.axis if degree == 1 else problem.frame
    elapsed = (time.ticks - time.ticks.min()).astype(np.float64)
    if degree == 1:
        return {"trend": xr.Variable([time.dim], elapsed)}
    terms = polynomials.basis(elapsed, *polynomials.frame(0, elapsed.max() or 1), degree)
    return {f"trend {k}": term for k, term in enumerate(terms)}


def _groups(problem: Problem, cycle: CycleTerms, terms: int) -> int:
    """How many sets of samples have a level of their own."""
    if problem.options.within and len(problem.dims) > 1:
        problem.require_time("With several dimensions, within=True")
    series, each = math.prod(problem.pooled.values()), max(cycle.groups, 1)
    if series == 1 or not problem.options.within:
        return cycle.groups
    if series > (most := MOST_POOLED_SUMS // (each * entries(terms + len(cycle.harmonics) + 1))):
        raise ValueError(
            f"A level and cycle for each of {series:,} pooled series is past the limit of "
            f"{most:,}. Average their anomalies over {list(problem.pooled)} first."
        )
    return series * each


def _require_possible(model: Model, detrended: bool) -> None:
    if (terms := len(model.regressors)) > MOST_TERMS:
        raise ValueError(
            f"The fit has {terms} terms, past the limit of {MOST_TERMS}. Use fewer predictors, "
            f"such as their leading principal components."
        )
    if not model.intercept and (model.has_cycle or detrended):
        raise ValueError(
            "A seasonal cycle, a trend or within=True includes a mean, so none can be removed "
            "in a fit through the origin or an uncentred correlation. Drop one of the options."
        )


def _errors(problem: Problem, cycle: CycleTerms) -> Errors:
    """What ``errors=`` means here."""
    options, method = problem.options, problem.options.errors
    if options.noise is not None:
        return FromNoise()
    if method == "long-memory" or (method == "auto" and problem.time):
        problem.require_time(f"errors={method!r}")
        first, last = int(problem.calendar_steps.min()), int(problem.calendar_steps.max())
        if options.window:
            # Of all the windows, those that start at the end of a block meet the most blocks.
            first = 2 ** int(narrowest(-1, last - 1)) - 1
            last += first
        pooled = math.prod(problem.pooled.values())
        kind, trend = (TimeBlocks, options.trend) if method == "auto" else (LongMemory, False)
        return kind((first, last), pooled=pooled * (pooled > 1), trend=trend, waves=cycle.waves)
    if method == "auto" and spatial_dims(problem.template) & set(problem.dims):
        return Untestable()
    if method in ("ar1", "hac") and len(problem.dims) > 1:
        problem.require_time(f"With several dimensions, errors={method!r}")
    if method == "hac":
        length = len(problem.frame) if problem.time else problem.samples
        usual = math.floor(4 * (length / 100) ** (2 / 9))
        return Hac(usual if options.maxlags is None else options.maxlags)
    return {"ar1": Ar1, "hc3": Hc3}.get(str(method), Errors)()
