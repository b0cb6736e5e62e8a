"""Errors taken from the same fit over many segments of an unforced record."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.gapless import Summary
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.model import Model
from xregr.stats.core.statistic import Array, Output, Reduction, Sweep, Tile, keep_summary
from xregr.stats.errors.method import Errors

#: The axis of a fit's level and slopes, and of their covariances, row by row.
PARAMETER, PAIR = "noise parameter", "noise pair"
#: Slopes that differ by a smaller share come from a record without noise.
_ROUNDING = 1e-9


def segment_fits(model: Model) -> Reduction:
    """The level and slopes, and the count and span of steps that they rest on."""
    outputs = {
        "fit": Output({PARAMETER: len(model.regressors) + 1}),
        "n": Output(),
        "span": Output(),
    }
    return Reduction([solving_sweep(model)], _fit, outputs)


def _fit(solution: Solution) -> dict[str, Array]:
    fit = np.where(solution.valid, np.vstack([solution.level, solution.slopes]), np.nan)
    return {"fit": fit, "n": solution.n, "span": solution.steps[1] - solution.steps[0] + 1}


def scatter(size: int, hop: float) -> Reduction:
    """The covariance of the arrays "y", "fit 1"... over the samples, which are segments.

    Those count whose "n" is the cell's own "full". They lie `hop` steps apart, and "run" numbers
    their records.
    """
    sweep = Sweep(partial(_scatter, size, hop), None, keep_summary)
    return Reduction([sweep], dict, {"covariance": Output({PAIR: size**2}), "dof": Output()})


def _scatter(size: int, hop: float, tile: Tile, _: None) -> Mapping[str, Array]:
    fits = np.array([tile.floats(name) for name in ["y", *(f"fit {k}" for k in range(1, size))]])
    whole = (tile.floats("n") == tile.floats("full")) & np.isfinite(fits).all(axis=0)
    count = whole.sum(axis=0)
    span = np.where(whole, tile.floats("span"), 0).max(axis=0)
    runs = tile.column("run")
    by_run = np.array([whole[runs == run].sum(axis=0) for run in np.unique(runs)])
    independent = np.where(by_run > 0, (by_run - 1) * hop // span + 1, 0).sum(axis=0)
    # Taken about their mean, they lose a control run's drift, and members what they share.
    fits = np.where(whole, fits, 0)
    mean = fits.sum(axis=1, keepdims=True) / count
    fits = np.where(whole, fits - mean, 0)
    varies = (np.abs(fits[-1]) > _ROUNDING * np.abs(mean[-1])).any(axis=0)
    dof = np.where((independent > 1) & varies, independent - 1, np.nan)
    covariance = np.einsum("isc,jsc->ijc", fits, fits) / count * independent / dof
    return {"covariance": covariance.reshape(size**2, -1), "dof": dof}


@dataclass(frozen=True)
class FromNoise(Errors):
    """Reads what `scatter` gave, from the tile arrays "noise dof" and "noise 0", "noise 1"..."""

    description = "noise (the same fit over segments of an unforced record)"
    classical = False
    reads = ("calendar step",)

    def sweeps(self, model: Model) -> list[Sweep]:
        names = [f"noise {k}" for k in range((len(model.regressors) + 1) ** 2)]
        solve = solving_sweep(replace(model, constants=(*model.constants, *names, "noise dof")))
        return [replace(solve, finish=partial(_estimate, model, names))]


def _estimate(model: Model, names: list[str], summary: Summary, _: None) -> Estimate:
    solution = Solution(summary, model)
    dof, *entries = (
        np.broadcast_to(summary.constants[name], summary.cells) for name in ("noise dof", *names)
    )
    shape = solution.inverse.shape
    return Estimate(solution, np.reshape(entries, shape), np.broadcast_to(dof, shape[1:]))
