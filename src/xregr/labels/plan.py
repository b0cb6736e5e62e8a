"""Reduces a problem and its options to what the statistics see: named arrays and a model."""

import math

import numpy as np
import xarray as xr

from xregr.labels import alignment
from xregr.labels.apply import apply
from xregr.labels.dims import spatial_dims
from xregr.labels.options import require_choice, require_integer
from xregr.labels.problem import Input, Problem
from xregr.stats import polynomials, seasons
from xregr.stats.block_errors import block_codes, cycle_loss
from xregr.stats.fitting import Errors
from xregr.stats.lags import at_each_lag
from xregr.stats.least_squares import Model
from xregr.stats.running import running
from xregr.stats.statistic import Array, Reduction, Statistic
from xregr.time.axis import TimeAxis
from xregr.time.pairing import positions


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
        groups, harmonics = self._cycle()
        if not intercept and (groups or harmonics or detrend):
            raise ValueError(
                "A seasonal cycle or a trend includes a mean, so neither can be removed in a fit "
                "through the origin or an uncentred correlation. Drop one of the two options."
            )
        self.model = Model(
            tuple(predictors), tuple(given), harmonics, groups, intercept, problem.min_count,
            tuple(self._constants),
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

    def _cycle(self) -> tuple[int, tuple[str, ...]]:
        """The number of month groups, or else the harmonics' names."""
        seasonal, time = self.problem.options.seasonal, self.problem.time
        if seasonal == "auto":
            seasonal = bool(time and self.frame.repeats_seasons)
        if not seasonal:
            return 0, ()
        if time is None or not time.dated or time.per_year is None:
            raise ValueError(
                f"The seasonal cycle needs a time dimension with dates, and "
                f"{list(self.problem.dims)} has none. Give it dates, or pass seasonal=False."
            )
        if not time.sub_annual:
            return 0, ()
        if time.period == "month":
            self.add_layout("group", (self.frame.ticks % 12).astype(np.int8))
            return 12, ()
        columns = seasons.harmonics((time.ticks - time.ticks.min()) / time.per_year)
        named = {f"harmonic {k}": xr.Variable(time.dim, column) for k, column in enumerate(columns)}
        self.arrays |= named
        return 0, tuple(named)

    def errors(self, method: str, maxlags: int | None = None) -> Errors:
        """Settle what ``errors=`` means here, and add the arrays it needs."""
        require_choice("errors", method, ("auto", "iid", "ar1", "hc3", "hac"))
        problem = self.problem
        if maxlags is not None:
            require_integer("maxlags", maxlags, least=0)
            if method != "hac":
                raise ValueError(f'maxlags belongs to errors="hac", not to errors={method!r}.')
        if method == "auto" and problem.time:
            self.add_layout("block", block_codes(self.frame.steps))
            if not self.model.has_cycle:
                return Errors("blocks")
            frame = self.frame
            parameters = 12 // frame.stride - 1 if self.model.groups else 2 * seasons.HARMONICS
            loss = cycle_loss(int(frame.steps.max()) + 1, frame.years_covered, parameters)
            return Errors("blocks", cycle=loss)
        if method == "auto":
            return Errors("none" if spatial_dims(problem.template) & set(problem.dims) else "iid")
        if method == "hac" and maxlags is None:
            length = len(self.frame) if problem.time else problem.samples
            maxlags = math.floor(4 * (length / 100) ** (2 / 9))
        if method in ("ar1", "hac"):
            self.add_steps(f"errors={method!r}", maxlags or 1)
        return Errors(method, maxlags or 0)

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
            statistic = running(statistic, window, self._layout)
            rows, back = positions(np.arange(time.steps.max() + 1), time.steps), time.steps
        elif time and any(sweep.halo for sweep in statistic.sweeps):
            dims = (time.dim, *(dim for dim in dims if dim != time.dim))
            if (rows := time.order) is not None and not isinstance(statistic, Reduction):
                back = np.argsort(rows)
        if time and rows is not None:
            arrays = {name: alignment.take(a, {time.dim: rows}, {}) for name, a in arrays.items()}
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
