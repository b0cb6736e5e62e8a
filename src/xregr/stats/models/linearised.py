"""What the fits that iterate share. Each ends as a regression of a working response, which has the
same slopes, and so has a regression's errors and outputs."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.model import Model
from xregr.stats.core.statistic import Array, Output, Reduction, Sweep, Tile, keep_summary, swept

#: How the names start of those least-squares outputs that speak of variance explained.
OF_VARIANCE = ("r2", "rvalue", "rmse", "residual_std", "cycle_", "vif", "f_", "ss_")

#: ``(tile, least squares, the tile's cells in that) -> results, the cells that have them``
Fitter = Callable[[Tile, Solution, Array], tuple[Mapping[str, Array], Array]]


def without(outputs: Mapping[str, Output], starts: tuple[str, ...]) -> dict[str, Output]:
    return {name: output for name, output in outputs.items() if not name.startswith(starts)}


def iterated(model: Model, fit: Fitter, outputs: Mapping[str, Output], size: int) -> Reduction:
    """On tiles of whole series, with about `size` values, so that the data is read once."""
    sweep = Sweep(partial(_where_possible, model, fit), None, keep_summary, tile_size=size)
    return Reduction([sweep], dict, outputs, reads=("time",))


def _where_possible(model: Model, fit: Fitter, tile: Tile, _: None) -> dict[str, Array]:
    linear = swept([solving_sweep(model)], tile)
    # Leave out land. One cell stays, to give the results a shape.
    cells = np.flatnonzero(linear.valid) if linear.valid.any() else np.zeros(1, np.intp)
    fitted, found = fit(tile.of_cells(cells), linear, cells)
    found = found & linear.valid[cells]
    results = {}
    for name, values in fitted.items():
        results[name] = np.full((*values.shape[:-1], tile.shape[1]), np.nan)
        results[name][..., cells[found]] = values[..., found]
    return results | {"n": linear.n}


def counted(tile: Tile, names: tuple[str, ...]) -> Array:
    """Where the named arrays are all present, with some weight. It broadcasts to the tile."""
    present = tile.floats("weights") > 0 if "weights" in tile.arrays else np.ones((1, 1), bool)
    for name in names:
        present = present & ~np.isnan(tile.floats(name))
    return present


def sample_weights(model: Model, tile: Tile) -> Array:
    """(sample, cell), with a mean of 1 over the samples that count, and 0 at the others."""
    present = np.broadcast_to(counted(tile, (*model.regressors, "y")), tile.shape)
    if "weights" not in tile.arrays:
        return present.astype(np.float64, order="C")
    weights = np.where(present, tile.floats("weights"), 0.0)
    return np.ascontiguousarray(weights / weights.sum(axis=0) * present.sum(axis=0))


def unevenness(weights: Array) -> Array:
    """How many times `sample_weights` raise the variance of a mean of like samples (Kish)."""
    return np.einsum("sc,sc->c", weights, weights) / weights.sum(axis=0)


def informing(away: Array, weights: Array) -> Array:
    """About how many samples each (term, cell) slope rests on: all, if the term is Gaussian.

    `away` holds the terms `by_cell`, less their means.
    """
    squares = np.where(weights.T[:, None] > 0, away * away, 0)
    return 3 * (squares.sum(axis=2) ** 2 / np.einsum("cks,cks->ck", squares, squares)).T


def by_cell(tile: Tile, names: tuple[str, ...]) -> Array:
    """(cell or 1, array, sample), as the kernels that fit one cell at a time read them."""
    cells = max((tile.arrays[name].shape[1] for name in names), default=1)
    rows = np.empty((cells, len(names), tile.shape[0]))
    for k, name in enumerate(names):
        rows[:, k] = tile.floats(name).T
    return rows


def against_variance(estimate: Estimate, variance: Array) -> Estimate:
    """For a model that knows the variance of its working response, which `n_eff` then goes by."""
    solution = copy(estimate.solution)
    solution.variance = variance + 0 * solution.variance
    return replace(estimate, solution=solution)
