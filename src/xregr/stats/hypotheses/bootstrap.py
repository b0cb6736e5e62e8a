"""The studentised block bootstrap. docs/resampling.md has the formulas."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.lane_layout import LANES, to_lanes
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.matrices import diagonal
from xregr.stats.core.statistic import Array, Output, Reduction, Tile
from xregr.stats.hypotheses.resampling import (
    Blocks,
    Draws,
    Replicates,
    resampling_reduction,
    students_moves,
    tested_slopes,
    with_tails_of,
)
from xregr.stats.models.regression import Regression

#: With fewer blocks than this beyond the parameters, most resamples have no error to go by.
FEWEST_SPARE = 3
#: With fewer than this, their errors are too erratic to improve on the default ones.
_AMPLE_SPARE = 10
#: So they are if fewer than this share a predictor's variance, as with a single pulse.
_AMPLE_SHARING = 4
#: A resample's error, as a share of the sample's, below which its fit is perfect.
_PERFECT = 1e-6


@dataclass(frozen=True)
class Bootstrap:
    """Unless the regression's errors are "iid", they set the memory that outlasts a block."""

    regression: Regression
    draws: Draws
    #: (point, predictor): where to predict.
    points: Array | None = None
    #: Their axis, unless there is just one.
    point_axes: Mapping[str, int] = field(default_factory=dict)
    keep_replicates: bool = False

    def reduction(self) -> Reduction:
        axes = self.regression.axes
        singles = ["intercept"] if axes else ["intercept", "rvalue"]
        outputs = {f"{name}_ci_{end}": Output() for name in singles for end in ("low", "high")}
        if self.points is not None:
            names = ("predicted", "predicted_ci_low", "predicted_ci_high")
            outputs |= dict.fromkeys(names, Output(self.point_axes))
        if self.keep_replicates:
            each = {"resample": self.draws.count}
            outputs["slope_replicates"] = Output({**each, **axes})
            outputs |= {f"{name}_replicates": Output(each) for name in singles}
        return resampling_reduction(self.regression, self.draws, self._resample, outputs)

    def _resample(self, tile: Tile, fitted: Estimate) -> dict[str, Array]:
        solution, test = fitted.solution, self.regression.test
        blocks = Blocks(tile, solution, self.draws)
        error = np.sqrt(diagonal(blocks.sandwich))[..., None]
        shifts, errors, scatter = _refits(blocks)
        t = shifts / np.where(errors > _PERFECT * error, errors, np.where(error > 0, error, 1))

        estimate = blocks.independent_estimate()
        gain = np.sqrt(blocks.cycle_allowance) * np.ones_like(estimate.dof)
        if self.regression.errors.classical:
            gain[:, ~(blocks.spare >= FEWEST_SPARE)] = np.nan
            moves = t * (error * gain[..., None])
        else:
            memory = _memory(blocks, fitted)
            few = ~(blocks.spare >= _AMPLE_SPARE) | (_sharing(blocks) < _AMPLE_SHARING)
            gain *= memory
            dof = np.where(few, fitted.dof, np.minimum(fitted.dof, blocks.spare))
            covariance = estimate.covariance * memory[:, None] * memory
            covariance = np.where(few, fitted.covariance, covariance)
            estimate = replace(fitted, covariance=covariance, dof=dof)
            moves = with_tails_of(dof[..., None], t, blocks.spare[:, None])
            moves *= error * gain[..., None]
            if (few := few & solution.valid).any():
                normal = self.draws.normal(len(dof) + 1)
                moves[:, few] = students_moves(fitted, few, normal[1:])
                scatter[few], gain[:, few] = _likely_scatters(fitted, few, normal[0]), 1
        parameters = np.vstack([solution.level, solution.slopes])
        lines = np.subtract(parameters[..., None], moves, out=moves)

        results = self.regression.report(estimate)
        origin = np.zeros(len(solution.slopes))
        drawn = {
            "slope": lines[1:] + 0 * results["slope"][..., None],
            "intercept": _predict(solution, lines, origin),
        }
        results |= tested_slopes(self.regression, blocks, results, drawn["slope"])
        intercepts = Replicates(drawn["intercept"], test)
        results |= intercepts.interval("intercept_")
        untested = 0 * results["intercept_pvalue"]
        results["intercept_pvalue"] = intercepts.pvalue(0, "two-sided") + untested
        if not self.regression.axes:
            drawn["rvalue"] = _correlations(solution, drawn["slope"][0], scatter, gain[1])
            results |= Replicates(drawn["rvalue"], test).interval("rvalue_", bound=1)
        if self.points is not None:
            each = [
                Replicates(_predict(solution, lines, point), test).interval("predicted_")
                | {"predicted": _predict(solution, parameters[..., None], point)[:, 0]}
                for point in self.points
            ]
            results |= {name: np.stack([one[name] for one in each]) for name in each[0]}
        return results | {f"{name}_replicates": np.moveaxis(v, -1, 0) for name, v in drawn.items()}


def _sharing(blocks: Blocks) -> Array:
    """As many equal blocks as would share the lumpiest predictor's squares as evenly."""
    squares = np.einsum("iibc->ibc", blocks.sums)[1:-1]
    return np.fmin.reduce(squares.sum(axis=1) ** 2 / (squares**2).sum(axis=1))


def _likely_scatters(fitted: Estimate, cells: Array, normal: Array) -> Array:
    """What `_refits` would find of the `_scatter`, for cells too short to resample."""
    solution = fitted.solution
    # The logarithm of a ratio of two sums of squares has a variance of about 4 / dof.
    variance = 4 * fitted.covariance[-1, -1] / _scatter(solution)
    spread = np.sqrt(np.fmax(variance, 4 / solution.dof))
    return _scatter(solution)[cells, None] * np.exp(spread[cells, None] * normal)


def _scatter(solution: Solution) -> Array:
    """The residual sum of squares over the last predictor's."""
    return solution.rss * solution.inverse[-1, -1]


def _refits(blocks: Blocks) -> tuple[Array, Array, Array]:
    """How far each resample moves the parameters and their errors there, as (parameter, cell,
    resample), and its residual sum of squares over the last predictor's."""
    from xregr.stats.kernels.resamples import refit

    valid, size = blocks.solution.valid, len(blocks.sums) - 1
    fits = np.full((2 * size + 1, len(valid), blocks.draws.count), np.nan)
    for count in np.unique(blocks.counts[valid]).tolist():
        cells = np.flatnonzero(valid & (blocks.counts == count))
        sums = np.ascontiguousarray(blocks.sums[:, :, :count].transpose(3, 2, 0, 1)[cells])
        squares = np.ascontiguousarray(np.einsum("cbii->ci", sums)[:, :-1])
        for batch, drawn in blocks.draws.with_replacement(count):
            lanes = to_lanes(drawn)
            part = np.empty((len(fits), len(cells), len(lanes), LANES))
            refit(sums, squares, lanes, part)
            fits[:, cells, batch] = part.reshape(len(fits), len(cells), -1)[..., : drawn.shape[1]]
    return fits[:size], fits[size:-1], fits[-1]


def _memory(blocks: Blocks, fitted: Estimate) -> Array:
    """Each parameter's default error, over the same kind of error for independent blocks."""
    sums = blocks.sums
    scale = np.where(sums[0, 0] > 0, 1 / np.sqrt(sums[0, 0]), 0)
    loadings, errors = sums[0, :-1] * scale, sums[0, -1] * scale
    used = np.einsum("ijc,ibc,jbc->c", blocks.inverse, loadings, loadings)
    between = blocks.covariance(loadings) * (errors**2).sum(axis=0) / (blocks.held - used)
    within = blocks.covariance(sums[-1, :-1] - loadings * errors) * blocks.held / (blocks.spare + 1)
    independent = diagonal(between + within) * blocks.cycle_allowance
    return np.sqrt(diagonal(fitted.covariance) / np.where(independent > 0, independent, 1))


def _predict(solution: Solution, lines: Array, point: Array) -> Array:
    """The values at a point of (parameter, cell, resample) lines, where the data fix them."""
    offsets = point[:, None] - solution.anchor
    offsets = np.where(solution.valid & solution.determined(offsets[None])[0], offsets, np.nan)
    return lines[0] + np.einsum("pc,pcr->cr", offsets, lines[1:])


def _correlations(solution: Solution, slopes: Array, scatter: Array, gain: Array) -> Array:
    """The r of each slope replicate, so that their intervals leave out 0 together."""
    from xregr.stats.kernels.resamples import correlate

    rvalues = np.empty(slopes.shape)
    correlate(*map(np.ascontiguousarray, (slopes, scatter, _scatter(solution), gain)), rvalues)
    return rvalues
