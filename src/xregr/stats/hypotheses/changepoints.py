"""One break at an unknown time, and a test that allows for the search. See docs/methods.md."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from scipy import special

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.inference import both_tails
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.model import Model, groups_of
from xregr.stats.core.moments import subtract
from xregr.stats.core.statistic import Array, Output, Reduction, Tile, swept
from xregr.stats.errors.method import Errors
from xregr.stats.models.ranks import Ranker, on_whole_series, series_of, with_series

_OUTPUTS = ("before", "after", "statistic", "pvalue", "n", "n_eff", "dof", "x_break", "y_break")
#: What choosing the break's place costs the errors in degrees of freedom, set by simulation.
_SEARCH_DOF = 1.5
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(4)


@dataclass(frozen=True)
class Changepoint:
    """The model is that of a trend: its predictor is time."""

    model: Model
    errors: Errors
    #: Whether the slope changes, as opposed to the mean.
    bend: bool
    method: str
    #: The samples' labels, and then the label that stands for none.
    labels: Array

    def reduction(self) -> Reduction:
        found = on_whole_series(self._compute, _OUTPUTS)
        outputs = {"change": Output(), "when": Output(dtype=self.labels.dtype), **found.outputs}
        # Several fits of each tile cost too much in calls unless it is large, but the search
        # copies each of the model's terms.
        size = 2**22 // (3 + len(self._unbroken.variables))
        return replace(found, sweeps=[replace(*found.sweeps, tile_size=size)], outputs=outputs)

    @property
    def _unbroken(self) -> Model:
        given = self.model.regressors if self.bend else self.model.given
        return replace(self.model, predictors=(), given=given)

    def _compute(self, tile: Tile) -> dict[str, Array]:
        times = np.array(tile.column(self.model.predictors[0]))
        unbroken = swept([solving_sweep(self._unbroken)], tile)
        level_alone = _level_alone(unbroken.model)
        if self.method == "pettitt" and level_alone:
            residuals = series_of(tile, "y")  # The same order, and narrow values sort faster.
        else:
            layout: Literal["C", "F"] = "C" if level_alone else "F"  # As its search reads them.
            residuals = unbroken.residuals(tile, np.empty(tile.shape, order=layout)).T
        if self.method == "pettitt":
            ranker = Ranker([residuals])
            residuals = ranker.centred(ranker.rank(residuals))
        rows, gains, chances = self._search(tile, unbroken, residuals, times)

        model = replace(self._unbroken, predictors=("break",))
        knots = times[rows]
        # Either side bends a line alike, and the shorter is the less like the line.
        early = knots < unbroken.anchor[-1] if self.bend else np.zeros(len(knots), bool)
        tile = tile.replacing({"break": self._term(times, knots, early)})
        if self.method == "pettitt":
            solution = swept([solving_sweep(model)], tile)
            ranked = swept(self.errors.sweeps(model), with_series(tile, {"y": residuals}))
            results = self._pettitt(ranked, gains)
        else:
            estimate = swept(self.errors.sweeps(model), tile)
            solution, results = estimate.solution, self._least_squares(estimate, chances)
        found = solution.valid & (rows >= 0) & (unbroken.rss > 0)
        results |= _bent(solution, knots, early) if self.bend else _stepped(solution, knots, times)
        results = {name: np.where(found, values, np.nan) for name, values in results.items()}
        return results | {"when": self.labels[np.where(found, rows, -1)], "n": unbroken.n}

    def _search(
        self, tile: Tile, fit: Solution, residuals: Array, times: Array
    ) -> tuple[Array, Array, Array]:
        from xregr.stats.kernels.splits import best_splits, best_steps

        (samples, cells), order = tile.shape, np.argsort(times)
        weights = series_of(tile, "weights") if "weights" in tile.arrays else np.ones((1, samples))
        rows, gains, chances = np.ones((3, cells))
        if self.method == "pettitt" or _level_alone(fit.model):
            pivots = np.zeros((0, 1)) if self.method == "pettitt" else 1 / fit.weight[:, None]
            weights = np.broadcast_to(weights, residuals.shape)
            best_steps(residuals, weights, order, pivots, rows, gains)
        else:
            best_splits(
                self.bend, residuals, weights, times, order.astype(np.uint64),
                groups_of(tile).astype(np.uint64), *_orthogonal_terms(tile, fit),
                rows, gains, chances,
            )  # fmt: skip
        return rows.astype(np.intp), gains, chances

    def _term(self, times: Array, knots: Array, early: Array) -> Array:
        """(sample, cell): what the break adds to the model."""
        if not self.bend:
            return times[:, None] >= knots
        term = times[:, None] - knots
        term *= np.where(early, -1.0, 1.0)
        return np.maximum(term, 0, out=term)

    def _least_squares(self, estimate: Estimate, chances: Array) -> dict[str, Array]:
        solution, (inflation, counts) = estimate.solution, self._worth(estimate)
        statistic = solution.slopes[-1] / np.sqrt(estimate.covariance[-1, -1])
        size = np.abs(statistic)
        searched = partial(_bend_searched if self.bend else _step_searched, chances)
        pvalue = searched(size, counts["dof"], solution.n)
        if self.errors.cautious:
            classical = searched(size * np.sqrt(inflation), solution.dof, solution.n)
            pvalue = self.errors.at_least(pvalue, classical)
        if self.method == "snht":
            statistic = (solution.dof + 1) * (1 - solution.rss / solution.total)
        return {"statistic": statistic, "pvalue": pvalue, **counts}

    def _pettitt(self, ranked: Estimate, gains: Array) -> dict[str, Array]:
        """The ranks' running sum is nearly a Brownian bridge. Their own squares allow for ties."""
        solution, (inflation, counts) = ranked.solution, self._worth(ranked)
        n, share = solution.n, 4 * gains / solution.about_mean / solution.n
        pvalue = 2 * np.exp(-share * (n - 1) / 2)
        if self.errors.classical:
            counts["dof"] = np.full(len(gains), np.inf)
        else:
            # As the t of a step in the middle that explains this share of the ranks' squares.
            square = solution.dof * share / np.maximum(1 - share, 0) / inflation
            own = 2 * (1 + square / counts["dof"]) ** (-counts["dof"] / 2)
            pvalue = self.errors.at_least(own, pvalue)
        pvalue = np.minimum(pvalue, 1)
        return {"statistic": 2 * np.sqrt(gains), "pvalue": pvalue, **counts}

    def _worth(self, estimate: Estimate) -> tuple[Array, dict[str, Array]]:
        """How many times the change's variance is the classical one, and what its test rests on."""
        solution, change = estimate.solution, np.eye(len(estimate.dof))[-1:, :, None]
        (variance,), _ = estimate.variance_of(change)
        classical = solution.inverse[-1, -1] * solution.variance
        n_eff, dof = estimate.n_eff(change, variance[None])[0], estimate.dof[-1]
        if not self.errors.classical:
            dof = np.maximum(dof - _SEARCH_DOF, np.minimum(dof, 2))
        inflation = np.where(variance == classical, 1, variance / classical)
        return inflation, {"n_eff": n_eff, "dof": dof}


def _stepped(fit: Solution, knots: Array, times: Array) -> dict[str, Array]:
    change, steps = fit.slopes[-1], np.diff(np.sort(times))
    before = fit.level - change * fit.anchor[-1]
    # A label stands for the middle of its step, and the later level holds from the start.
    start = knots - (steps.min() / 2 if len(steps) else 0)
    return _sides(before, change, start, before)


def _bent(fit: Solution, knots: Array, early: Array) -> dict[str, Array]:
    # A given variable may stand for time, and then only the change is known.
    slope, change = np.where(fit.independent[-2], fit.slopes[-2], np.nan), fit.slopes[-1]
    height = fit.level + slope * (knots - fit.anchor[-2]) - change * fit.anchor[-1]
    return _sides(slope - change * early, change, knots, height)


def _sides(before: Array, change: Array, x: Array, y: Array) -> dict[str, Array]:
    after = before + change
    return {"change": change, "before": before, "after": after, "x_break": x, "y_break": y}


def _level_alone(model: Model) -> bool:
    return not (model.has_cycle or model.regressors)


def _orthogonal_terms(tile: Tile, fit: Solution) -> tuple[Array, Array, int]:
    """The columns and pivots that `best_splits` takes, and how many are grouped."""
    (samples, cells), cycle, waves = tile.shape, fit.cycle, fit.model.harmonics
    columns = np.empty((cells, len(waves) + len(fit.pivots), samples))
    for k in range(len(waves)):
        subtract(tile, waves[: k + 1], cycle.harmonic_removal(k), columns[:, k].T)
    for k in range(len(fit.pivots)):
        fit.remainder(tile, k, after=k, out=columns[:, len(waves) + k].T)
    by_group = np.broadcast_to(fit.pivots[:, None], (len(fit.pivots), *cycle.weights.shape))
    pivots = np.concatenate([1 / cycle.weights[None], cycle.pivots, by_group])
    return columns, np.moveaxis(pivots, -1, 0).copy(), 1 + len(waves)


def _step_searched(chances: Array, t: Array, dof: Array, n: Array) -> Array:
    """The chance of so large a t at any of n - 1 steps, after James, James and Siegmund (1987)."""
    level = np.clip(t, 1, 1e100)
    density = np.exp(-(dof + 1) / 2 * np.log1p(level**2 / dof) - special.betaln(dof / 2, 0.5))
    # The variance is what the step leaves, so t moves faster than a normal score would.
    haste = 1 + level**2 / (n - 2)
    # Over the log-odds of the share of the samples that lies before the step.
    reach, stride = np.log(n - 1), np.sqrt((dof + 1) / (1 + dof / level**2) * haste / n)
    half = stride * np.cosh(np.outer(_NODES + 1, reach / 4))
    below, height = special.ndtr(half), np.exp(-(half**2) / 2) / np.sqrt(2 * np.pi)
    # What a walk in whole steps keeps of a continuous one's crossings.
    kept = haste * (below - 0.5) / half / (half * below + height)
    crossings = level * density / np.sqrt(dof) * reach * (_NODE_WEIGHTS @ kept)
    return _anywhere(t, dof, chances * crossings)


def _bend_searched(length: Array, t: Array, dof: Array, n: Array) -> Array:
    """The same for a bend, by Hotelling's (1939) tube about the curve that the bends trace."""
    return _anywhere(t, dof, length / np.pi * (1 + t**2 / dof) ** ((1 - dof) / 2))


def _anywhere(t: Array, dof: Array, crossings: Array) -> Array:
    """From the expected number of times that the statistic rises through t."""
    at_first = both_tails(t, dof)
    return np.where(np.isinf(t), at_first, at_first - (1 - at_first) * np.expm1(-crossings))
