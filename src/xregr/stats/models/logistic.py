"""Logistic regression, by iteratively reweighted least squares."""

from dataclasses import replace
from functools import partial

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.matrices import diagonal, dot
from xregr.stats.core.model import Model, groups_of
from xregr.stats.core.statistic import (
    DEFAULT_FILL,
    Array,
    Reduction,
    Sweep,
    Tile,
    keep_summary,
    swept,
)
from xregr.stats.errors.method import Errors
from xregr.stats.models.regression import Regression

#: How the names start of those least-squares outputs that speak of variance explained.
_NOT_APPLICABLE = ("r2", "rvalue", "rmse", "residual_std", "cycle_", "vif", "f_", "ss_")
#: And of those about the level. A cycle's mean log-odds are not the log-odds of any frequency.
_NOT_WITH_CYCLE = ("intercept", "y_mean", "x_mean", "mean_slope_cov", "basis_")
_MOST_STEPS = 200
#: The squared length of a step, in standard errors, that ends the search.
_SETTLED = 1e-8
#: Where predictors separate yes from no, every step moves some log-odds by 1 or more through
#: the slopes. Elsewhere the last step's sum of squared moves is far below this.
_RUNAWAY = 0.01


def logistic(regression: Regression) -> Reduction:
    """The regression with y as yes or no, and its line as the log-odds of yes."""
    unfit = _NOT_APPLICABLE + (_NOT_WITH_CYCLE if regression.model.has_cycle else ())
    linear = regression.reduction().outputs
    outputs = {name: output for name, output in linear.items() if not name.startswith(unfit)}
    sweep = Sweep(partial(_fit, regression), None, keep_summary, tile_size=2**19)
    return Reduction([sweep], dict, outputs)


def _fit(regression: Regression, tile: Tile, _: None) -> dict[str, Array]:
    """At the maximum, the fit is a weighted regression, and so has that regression's errors."""
    model, errors = regression.model, regression.errors
    _require_events(tile)
    linear = swept([solving_sweep(model)], tile)
    # Leave out land, and cells with only yes or only no. One stays, to give the results a shape.
    possible = linear.valid & linear.y_varies
    cells = np.flatnonzero(possible) if possible.any() else np.zeros(1, np.intp)
    part = tile.of_cells(cells)
    events = np.ascontiguousarray(np.broadcast_to(part.floats("y"), part.shape))
    if model.groups:
        # A month with only yes or only no has infinite log-odds, and says nothing of the slopes.
        frequency = (linear.cycle.means[:, -1] + linear.centre[-1])[:, cells]
        events = np.where(((frequency > 0) & (frequency < 1))[groups_of(part)], events, np.nan)

    # From even odds, the first step is an unweighted fit.
    start = part.replacing({"y": 4 * events - 2})
    spreads = diagonal(linear.comoments)[:-1, cells]
    response, weights, found = _search(
        model, start, events, np.zeros(part.shape), spreads, _MOST_STEPS
    )
    final = part.replacing({"y": response, "weights": weights})
    estimate = _estimate(model, errors, final)
    found &= possible[cells]
    results = {}
    for name, values in regression.report(estimate).items():
        results[name] = np.full((*values.shape[:-1], tile.shape[1]), np.nan)
        results[name][..., cells[found]] = values[..., found]
    return results | {"n": linear.n}


def _estimate(model: Model, errors: Errors, tile: Tile) -> Estimate:
    """The classical errors know the variance of an event, where a regression estimates it."""
    estimate = swept(errors.sweeps(model), tile)
    solution = estimate.solution
    if errors.classical:
        return Estimate.scaled(solution, np.array(1), np.array(np.inf))
    return replace(estimate, covariance=estimate.covariance / np.minimum(solution.variance, 1))


def _search(
    model: Model, tile: Tile, events: Array, logits: Array, spreads: Array, steps: int
) -> tuple[Array, Array, Array]:
    """Newton's method. Returns the last working response and weights, and where slopes settled.

    `spreads` are the predictors' sums of squares. Only their slopes need settle: the cycle may
    sink without end in a season that has no events, and do no harm.
    """
    from xregr.stats.kernels.newton import linearise

    against, response, weights = np.empty((3, *tile.shape))
    without_y, slopes = tile.replacing({"y": np.zeros((1, 1))}), np.full(spreads.shape, np.nan)
    going, found = np.ones(tile.shape[1], bool), np.zeros(tile.shape[1], bool)
    for left in reversed(range(steps)):
        solution, moves = swept([solving_sweep(model)], tile), np.zeros(tile.shape[1])
        linearise(events, solution.residuals(without_y, against), logits, response, weights, moves)
        tile = tile.replacing({"y": response, "weights": weights})
        before, slopes = slopes, solution.slopes[-len(spreads) :]
        drift = dot((slopes - before) ** 2, spreads)
        ended = going & (moves < _SETTLED) & ~np.isnan(drift)
        found |= ended & solution.valid & (drift < _RUNAWAY)
        going &= solution.valid & ~ended
        if not (left and len(rest := np.flatnonzero(going))):
            break
        if 3 * len(rest) < len(going):
            events, logits, spreads = (a.take(rest, axis=1) for a in (events, logits, spreads))
            response[:, rest], weights[:, rest], found[rest] = _search(
                model, tile.of_cells(rest), events, logits, spreads, left
            )
            break
    return response, weights, found


def _require_events(tile: Tile) -> None:
    y = tile.arrays["y"]
    other = y[np.isfinite(y) & (y != 0) & (y != 1)]
    other = other[(other != DEFAULT_FILL) & (other != tile.fills.get("y", DEFAULT_FILL))]
    if len(other):
        raise ValueError(
            f"logistic needs y to be 0 or 1, or False or True, but it holds {other[0]}. "
            f"Ask a question of it and keep its gaps, as in (y < 0).where(y.notnull())."
        )
