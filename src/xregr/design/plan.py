"""Reduces a problem and its options to what the statistics see: named arrays and a model."""

import math
from collections.abc import Hashable
from typing import get_args

import numpy as np
import xarray as xr

from xregr.design.cycles import cycle_terms
from xregr.design.execution import apply
from xregr.design.noise import noise_arrays
from xregr.inputs import alignment
from xregr.inputs.dims import spatial_dims
from xregr.inputs.options import ErrorMethod, require_choice, require_integer
from xregr.inputs.problem import Input, Problem
from xregr.stats.core import polynomials
from xregr.stats.core.lags import at_each_lag
from xregr.stats.core.model import Model
from xregr.stats.core.moments import entries
from xregr.stats.core.running import running
from xregr.stats.core.statistic import Array, Reduction, Statistic
from xregr.stats.errors.layout import MOST_BLOCKS
from xregr.stats.errors.long_memory import LongMemory
from xregr.stats.errors.method import Errors, Untestable
from xregr.stats.errors.noise import FromNoise
from xregr.stats.errors.published import Ar1, Hac, Hc3
from xregr.stats.errors.time_blocks import TimeBlocks
from xregr.time.axis import TimeAxis
from xregr.time.pairing import positions

MOST_TERMS, MOST_MAXLAGS = 300, 100_000
#: The most sums that one cell may need for the levels and cycles of its pooled series.
MOST_POOLED_SUMS = 10_000_000
#: A window runs over every step, so a record may have this many, or this many for each sample.
MOST_STEPS, MOST_STEPS_A_SAMPLE = 1_000_000, 50


class Plan:
    """Holds "y", any "weights", and the arrays that `model` names.

    Each predictor gives `degree` terms, and `detrend` adds a polynomial in time to those given.
    """

    def __init__(
        self, problem: Problem, *, degree: int = 1, detrend: int = 0, intercept: bool = True
    ) -> None:
        self.problem = problem
        self.arrays: dict[str, xr.Variable] = {}
        self.fills: dict[str, float] = {}
        #: The arrays that go by a sample's place in its window.
        self._layout: dict[str, Array] = {}
        self._constants: list[str] = []
        #: After how many steps the windows' time blocks repeat.
        self._period = 1
        if problem.options.window:
            _check_window(problem, degree)
        self.add("y", problem.y)
        if problem.weights:
            self.add("weights", problem.weights)
        predictors = [
            term
            for i, item in enumerate(problem.predictors)
            for term in self._terms(f"x{i}", item, degree, intercept)
        ]
        given = [self.add(f"given{i}", item) for i, item in enumerate(problem.given)]
        if detrend:
            given += self._trend_terms(detrend)
        if (terms := len(predictors) + len(given)) > MOST_TERMS:
            raise ValueError(
                f"The fit has {terms} terms, past the limit of {MOST_TERMS}. Use fewer predictors, "
                f"such as their leading principal components."
            )
        self.cycle = cycle = cycle_terms(problem, problem.time and self.frame)
        if cycle.codes is not None:
            self.add_layout("phase", cycle.codes)
        harmonics = {f"harmonic {k}": column for k, column in enumerate(cycle.harmonics)}
        self.arrays |= {name: xr.Variable(problem.axis.dim, c) for name, c in harmonics.items()}
        groups = self._own_levels(terms) if problem.options.within else cycle.groups
        if not intercept and (groups or harmonics or detrend):
            raise ValueError(
                "A seasonal cycle, a trend or within=True includes a mean, so none can be removed "
                "in a fit through the origin or an uncentred correlation. Drop one of the options."
            )
        self.model = Model(
            tuple(predictors), tuple(given), tuple(harmonics), groups, intercept, problem.min_count,
            tuple(self._constants), cycle.phases,
        )  # fmt: skip

    def add(self, name: str, item: Input) -> str:
        self.arrays[name], self.fills[name] = item.values, item.fill
        return name

    @property
    def frame(self) -> TimeAxis:
        """The time axis of one fit: the record's, or a window's."""
        time, window = self.problem.axis, self.problem.options.window
        return time.evenly(window) if window else time

    def add_layout(self, name: str, values: Array) -> str:
        """An array along the `frame`."""
        if self.problem.options.window:
            self._layout[name] = values[:, None]
        else:
            self.arrays[name] = xr.Variable(self.problem.axis.dim, values)
        return name

    def _terms(self, name: str, item: Input, degree: int, intercept: bool) -> list[str]:
        if degree == 1:
            return [self.add(name, item)]
        x = item.masked().astype(np.float64)
        along = [dim for dim in x.dims if dim in self.problem.dims]
        finite = x.where(abs(x) < np.inf)
        low, high = finite.fillna(np.inf).min(along), finite.fillna(-np.inf).max(along)
        low, high = low.where(high > low, 0), high.where(high > low, 1)
        centre, gain = polynomials.frame(low, high)
        constants = {f"{name} centre": centre, f"{name} gain": gain}
        with np.errstate(invalid="ignore"):
            terms = polynomials.basis(x, centre, gain, degree, intercept)
        # An infinite x must spoil the cell, not go missing as the NaN that its powers may give.
        named = {f"{name} term {k}": term.fillna(x) for k, term in enumerate(terms)}
        self.arrays |= constants | named
        self._constants += constants
        return list(named)

    def _trend_terms(self, degree: int) -> list[str]:
        # A line is the same in any window's frame, so it can slide with the data.
        time = self.problem.axis if degree == 1 else self.frame
        elapsed = (time.ticks - time.ticks.min()).astype(np.float64)
        if degree == 1:
            self.arrays["trend"] = xr.Variable(time.dim, elapsed)
            return ["trend"]
        terms = polynomials.basis(elapsed, *polynomials.frame(0, elapsed.max() or 1), degree)
        return [self.add_layout(f"trend {k}", term) for k, term in enumerate(terms)]

    @property
    def pooled(self) -> dict[Hashable, int]:
        """The sizes of the dimensions that are reduced along with time."""
        problem = self.problem
        return {d: problem.sizes[d] for d in problem.dims if problem.time and d != problem.time.dim}

    def series(self) -> xr.Variable:
        """Each pooled series' number."""
        shape = tuple(self.pooled.values())
        return xr.Variable(tuple(self.pooled), np.arange(math.prod(shape)).reshape(shape))

    def _own_levels(self, terms: int) -> int:
        """Give each pooled series its own groups, and count them all."""
        if len(self.problem.dims) > 1:
            self.problem.require_time("With several dimensions, within=True")
        series, each = math.prod(self.pooled.values()), max(self.cycle.groups, 1)
        if series == 1:
            return self.cycle.groups
        most = MOST_POOLED_SUMS // (each * entries(terms + len(self.cycle.harmonics) + 1))
        if series > most:
            raise ValueError(
                f"A level and cycle for each of {series:,} pooled series is past the limit of "
                f"{most:,}. Average their anomalies over {list(self.pooled)} first."
            )
        self.arrays["first group"] = self.series() * each
        return series * each

    def errors(self, method: str, maxlags: int | None = None, most: int = MOST_BLOCKS) -> Errors:
        """Settle what ``errors=`` means here, and add the arrays it needs."""
        require_choice("errors", method, get_args(ErrorMethod))
        problem = self.problem
        if maxlags is not None:
            require_integer("maxlags", maxlags, least=0, most=MOST_MAXLAGS)
            if method != "hac":
                raise ValueError(f'maxlags belongs to errors="hac", not to errors={method!r}.')
        if problem.options.noise is not None:
            if method != "auto":
                raise ValueError(f"noise gives the errors. Drop either it or errors={method!r}.")
            self.add_layout("calendar step", problem.require_time("noise").steps)
            self.arrays |= noise_arrays(problem, self.model, self.arrays, self.fills)
            return FromNoise()
        if method == "long-memory":
            problem.require_time('errors="long-memory"')
            return self._in_time_blocks(LongMemory, most, trend=False)
        if method == "auto" and problem.time:
            return self._in_time_blocks(TimeBlocks, most, problem.options.trend)
        if method == "auto":
            return Untestable() if spatial_dims(problem.template) & set(problem.dims) else Errors()
        if method == "hac":
            length = len(self.frame) if problem.time else problem.samples
            maxlags = math.floor(4 * (length / 100) ** (2 / 9)) if maxlags is None else maxlags
            self.add_steps('errors="hac"', maxlags)
            return Hac(maxlags)
        if method == "ar1":
            self.add_steps('errors="ar1"', 1)
        return {"ar1": Ar1, "hc3": Hc3, "iid": Errors}[method]()

    def _in_time_blocks(self, kind: type[TimeBlocks], most: int, trend: bool) -> TimeBlocks:
        if window := self.problem.options.window:
            # Of all the windows, those that start at the end of a block meet the most blocks.
            steps, span = np.arange(window), (-1, window - 2)
        else:
            steps = self.problem.axis.calendar_steps
            steps = steps - (steps.min() >> 48 << 48)  # Floats must hold them exactly.
            span = (int(steps.min()), int(steps.max()))
        self.add_layout("calendar step", steps)
        if (pooled := math.prod(self.pooled.values())) > 1:
            self.arrays["series"] = self.series()
        errors = kind(span, most, pooled * (pooled > 1), trend, self.cycle.waves)
        self._period = 2**errors.axis_layout.shift
        return errors

    def add_steps(self, purpose: str, reach: int) -> None:
        """Add "step", which numbers pooled series so that they lie more than `reach` apart."""
        problem = self.problem
        if problem.options.window:
            self.add_layout("step", self.frame.steps)
            return
        if problem.time is None and len(problem.dims) > 1:
            problem.require_time(f"With several dimensions, {purpose}")
        along, sizes = problem.time.dim if problem.time else problem.dims[0], problem.sizes
        steps = xr.Variable(along, problem.time.steps if problem.time else np.arange(sizes[along]))
        for dim in problem.dims:
            if dim != along:
                steps = steps + xr.Variable(
                    dim, np.arange(sizes[dim]) * (steps.values.max() + reach + 1)
                )
        self.arrays["step"] = steps

    @property
    def _has_many_cells(self) -> bool:
        """With only a few, lags fill the kernels' lanes better than cells do."""
        return self.problem.y.values.size >= 64 * self.problem.samples

    def run(self, statistic: Statistic) -> dict[str, xr.Variable]:
        problem, arrays, dims = self.problem, self.arrays, self.problem.dims
        time, window = problem.time, problem.options.window
        rows = back = None
        if problem.lagged and isinstance(statistic, Reduction) and self._has_many_cells:
            dim, x = problem.axis.dim, arrays["x0"]
            statistic = at_each_lag(statistic, self.model, x.values)
            arrays = {name: array for name, array in arrays.items() if array is not x}
            arrays["row"] = xr.Variable(dim, np.arange(x.sizes[dim]))
        if window and time and isinstance(statistic, Reduction):
            statistic = running(statistic, window, self._layout, self._period)
            rows, back = positions(np.arange(time.steps.max() + 1), time.steps), time.steps
        elif time and any(sweep.halo for sweep in statistic.sweeps):
            dims = (time.dim, *(dim for dim in dims if dim != time.dim))
            if (rows := time.order) is not None and not isinstance(statistic, Reduction):
                back = np.argsort(rows)
        if time and rows is not None:
            arrays = {name: alignment.take(a, {time.dim: rows}, {}) for name, a in arrays.items()}
        if window and time and self._period > 1:
            steps = time.calendar_steps.min() + np.arange(time.steps.max() + 1)
            arrays = arrays | {"row step": xr.Variable(time.dim, steps)}
        results = apply(statistic, arrays, dims, self.fills)
        if time and back is not None:
            place = {time.dim: alignment.as_slice(back)}
            results = {name: result.isel(place) for name, result in results.items()}
        return results


def _check_window(problem: Problem, degree: int) -> None:
    time, window = problem.require_time("window"), problem.options.window or 0
    time.require_regular("window")
    if len(problem.dims) > 1:
        raise ValueError(
            f"window runs along time alone, not {list(problem.dims)}. Pass dim={time.dim!r}."
        )
    if degree > 1:
        raise ValueError("window fits straight lines only. Drop either window or degree.")
    if window > (steps := time.steps.max() + 1):
        raise ValueError(
            f"window={window} is longer than the record's {steps} {time.frequency} steps."
        )
    if steps > (most := max(MOST_STEPS, MOST_STEPS_A_SAMPLE * len(time))):
        raise ValueError(
            f"window would run over {steps:,} steps for {len(time):,} samples, past the limit of "
            f"{most:,}. Look for a wrong stamp, such as {time.labels[time.ticks.argmax()]} or "
            f"{time.first_label}, or select each stretch of the record on its own."
        )
