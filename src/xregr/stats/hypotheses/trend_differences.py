"""The difference of two trends, from three fits. docs/methods.md has the formulas.

Two records need share no tile, so each fit is packed into a few numbers first: that of y, that of
the other record, and that of y less the other over the samples that both have.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.inference import Test
from xregr.stats.core.model import Model
from xregr.stats.core.statistic import COUNT, Array, Output, Reduction, Sweep, Tile, keep_summary
from xregr.stats.errors.method import Errors
from xregr.stats.hypotheses.changed_tiles import on_differences

#: The dimension along which a `Trend` lies.
PACKED = "packed trend"
_OUTPUTS = (
    *("difference", "stderr", "statistic", "pvalue", "ci_low", "ci_high"),
    *("slope", "slope_other", "n", "n_other", "n_eff", "dof", "gap"),
)
#: A share of a slope's variance that is only rounding error.
_NEGLIGIBLE = 1e-9


class Trend(NamedTuple):
    slope: Array
    intercept: Array
    n: Array
    #: The samples' total weight, their mean time, and the sum of squares of time.
    weight: Array
    middle: Array
    squares: Array
    #: The variance of independent errors that would leave the slope as uncertain as it is.
    noise: Array
    dof: Array
    classical_noise: Array
    classical_dof: Array

    @property
    def classical(self) -> Trend:
        return self._replace(noise=self.classical_noise, dof=self.classical_dof)


def packed_trend(model: Model, errors: Errors) -> Reduction:
    """Of y, or if the model has a given variable, of y less that."""
    sweeps = errors.sweeps(replace(model, given=()))
    for name in model.given:
        sweeps = on_differences(sweeps, name)
    return Reduction(sweeps, _pack, {"trend": Output({PACKED: len(Trend._fields)})})


def _pack(estimate: Estimate) -> dict[str, Array]:
    fit = estimate.solution
    blank, squares = np.where(fit.valid, 0, np.nan), fit.comoments[0, 0]
    trend = Trend(
        fit.slopes[0] + blank, fit.level - fit.slopes[0] * fit.anchor[0] + blank, fit.n,
        fit.weight, fit.centre[0] + fit.mean[0], squares,
        estimate.covariance[1, 1] * squares + blank, estimate.dof[1] + blank,
        fit.variance + blank, fit.dof + blank,
    )  # fmt: skip
    return {"trend": np.array(trend)}


def difference(errors: Errors, test: Test) -> Reduction:
    """From the packed trends "y" and "x0", and "given0" if the records overlap."""
    outputs = {name: COUNT if name in ("n", "n_other") else Output() for name in _OUTPUTS}
    return Reduction([Sweep(partial(_compare, errors, test), None, keep_summary)], dict, outputs)


def _compare(errors: Errors, test: Test, tile: Tile, _: None) -> dict[str, Array]:
    mine, theirs, shared = (
        Trend(*np.broadcast_to(tile.arrays.get(name, np.nan), tile.shape))
        for name in ("y", "x0", "given0")
    )
    variance, dof = _variance(mine, theirs, shared)
    classical, most = _variance(mine.classical, theirs.classical, shared.classical)
    if errors.cautious:
        variance, dof = np.maximum(variance, classical), np.minimum(dof, most)
    change, stderr = mine.slope - theirs.slope, np.sqrt(variance)
    # Rounding in two equal slopes of perfect fits would be infinitely significant.
    equal = (variance == 0) & (np.abs(change) <= _NEGLIGIBLE * np.abs(mine.slope))
    change = np.where(equal, 0, change)
    steps = mine.n + theirs.n - np.nan_to_num(shared.n)
    return test.columns(change, stderr, dof) | {
        "difference": change,
        "stderr": stderr,
        "slope": mine.slope,
        "slope_other": theirs.slope,
        "gap": mine.intercept - theirs.intercept,
        "n": mine.n,
        "n_other": theirs.n,
        "n_eff": steps + most * (np.where(variance == classical, 1, classical / variance) - 1),
        "dof": dof,
    }


def _variance(mine: Trend, theirs: Trend, shared: Trend) -> tuple[Array, Array]:
    """And its degrees of freedom. Each slope is a weighted sum of its record's samples."""
    apart = shared.weight * (shared.middle - mine.middle) * (shared.middle - theirs.middle)
    # The sum of the products of the two slopes' weights.
    overlap = np.where(shared.n > 0, shared.squares + apart, 0) / (mine.squares * theirs.squares)
    # Where too little is shared to tell the noise of the difference, assume the worst.
    unknown = np.isnan(shared.noise)
    opposed = (np.sqrt(mine.noise) + np.sqrt(theirs.noise)) ** 2
    noise = np.where(unknown, opposed * (overlap > 0), shared.noise)
    noise = np.where(overlap > 0, noise, np.minimum(noise, mine.noise + theirs.noise))
    parts = [overlap * noise]
    for own in (mine, theirs):
        alone = 1 - overlap * own.squares
        parts.append(np.where(alone > _NEGLIGIBLE, alone, 0) * own.noise / own.squares)
    variance, fewest = np.sum(parts, axis=0), np.minimum(mine.dof, theirs.dof)
    dofs = (np.where(unknown, fewest, shared.dof), mine.dof, theirs.dof)
    sizes = np.maximum(parts, 0)
    dof = sizes.sum(axis=0) ** 2 / (sizes**2 / dofs).sum(axis=0)
    return variance, np.where(variance == 0, fewest, dof)
