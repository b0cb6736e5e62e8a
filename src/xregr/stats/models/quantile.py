"""Quantile regression. docs/methods.md has the formulas."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from xregr.stats.core.least_squares import Solution
from xregr.stats.core.model import Model, groups_of
from xregr.stats.core.statistic import Array, Reduction, Tile, swept
from xregr.stats.models import linearised
from xregr.stats.models.regression import Regression

#: The fewest samples that a test needs to expect on each side of the line, in all and for each
#: parameter. With fewer the line runs along the extremes, whatever the quantile.
_FEWEST_BEYOND, _FEWEST_EACH = 3, 1.25


def parameters(model: Model) -> int:
    return max(model.groups, model.intercept) * (1 + len(model.harmonics)) + len(model.regressors)


def quantile(regression: Regression, quantiles: Array, axes: Mapping[str, int]) -> Reduction:
    """`axes` holds that of the quantiles, if they have one."""
    outputs = linearised.without(regression.reduction().outputs, linearised.OF_VARIANCE)
    for name in outputs.keys() - {"n", "span"}:
        outputs[name] = replace(outputs[name], axes={**axes, **outputs[name].axes})
    size = 2**21 // (len(regression.model.variables) + 2)
    return linearised.iterated(
        regression.model, partial(_fit, regression, quantiles), outputs, size
    )


def _fit(
    regression: Regression, quantiles: Array, tile: Tile, linear: Solution, cells: Array
) -> tuple[dict[str, Array], Array]:
    from xregr.stats.kernels.simplex import fit_quantile

    model = regression.model
    weights = linearised.sample_weights(model, tile) * linear.valid[cells]
    y = np.where(weights > 0, tile.floats("y"), np.nan).T.copy()
    median, spread, resolution = _sizes(y, linear.n[cells])
    search = partial(
        fit_quantile, y, median * model.intercept, spread, weights.T.copy(), *_design(model, tile),
        parameters(model), len(model.regressors) * model.intercept,
    )  # fmt: skip
    n, uneven, reports = linear.n[cells], linearised.unevenness(weights), []
    away = linearised.by_cell(tile, model.regressors) - linear.anchor.T[cells, :, None]
    informing = np.vstack([n, np.fmin(linearised.informing(away, weights), n)])
    fewest = np.maximum(_FEWEST_BEYOND, _FEWEST_EACH * (n - linear.dof[cells])) - 1e-9
    for q in quantiles:
        fit, signs, residuals = np.full((3, *y.shape), np.nan)
        search(q, fit, signs, residuals)
        sparsity, spacings = _sparsity(residuals, q)
        # A line through rounded values can tilt by one whole step, however many they are,
        # unless it crosses enough steps for the rounding to average out.
        swing = _swing(model, tile, fit)
        tilt = resolution * np.fmin(2 * resolution / swing, 1)
        sparsity = np.fmax(sparsity, tilt * np.sqrt(n / (40 * q * (1 - q))))
        # No term correlates with the signs, so least squares on this gives the same line.
        working = fit + signs * (sparsity * np.sqrt(uneven))[:, None]
        estimate = swept(regression.errors.sweeps(model), tile.replacing({"y": working.T}))
        # A flat line, as through dry days, has a slope of exactly 0.
        estimate.solution.slopes[:, swing == 0] = 0
        beyond = informing * min(q, 1 - q)
        blank = np.where(beyond[0] > fewest, 0, np.nan)
        dof = 1 / (1 / estimate.dof + 0.5 / spacings + 1 / beyond**2) + blank
        reports.append(
            regression.report(replace(estimate, covariance=estimate.covariance + blank, dof=dof))
        )
    stacked = {name: np.stack([r[name] for r in reports]) for name in reports[0] if name != "span"}
    return reports[0] | stacked, n > 0


def _sizes(y: Array, n: Array) -> tuple[Array, Array, Array]:
    """Of (cell, sample) values: the median, a spread that wild ones spare, and the least gap."""
    ordered, shares = np.sort(y), np.array([[0.5], [0.25], [0.05], [0.005], [0]])
    places = (shares * (n - 1)).astype(np.intp)
    low, high = ordered[np.arange(len(n)), np.array([places, n - 1 - places], np.intp)]
    ranges, gaps = (high - low)[1:], np.diff(ordered)
    spread = np.where(ranges > 0, ranges, np.inf).min(axis=0)
    gap = np.where(gaps > 0, gaps, np.inf).min(axis=1, initial=np.inf)
    return low[0], np.nan_to_num(spread, posinf=1), np.nan_to_num(gap, posinf=0)


def _swing(model: Model, tile: Tile, fit: Array) -> Array:
    """The greatest range of the (cell, sample) fit among samples that share a level."""
    groups = groups_of(tile)
    parts = (fit[:, groups == group] for group in np.unique(groups)) if model.groups else [fit]
    return np.fmax.reduce([np.fmax.reduce(own, 1) - np.fmin.reduce(own, 1) for own in parts])


def _design(model: Model, tile: Tile) -> tuple[Array, Array]:
    """The columns, and the parameter that each of their entries multiplies."""
    own = ("level", *model.harmonics) if model.intercept else ()
    columns = linearised.by_cell(
        tile.replacing({"level": np.ones((1, 1))}), (*own, *model.regressors)
    )
    places = np.empty(columns.shape[1:], np.uint32)
    first = groups_of(tile) * len(own) if model.groups else 0
    places[: len(own)] = first + np.arange(len(own))[:, None]
    places[len(own) :] = np.arange(-len(model.regressors), 0)[:, None] + parameters(model)
    return columns, places


def _sparsity(residuals: Array, q: float) -> tuple[Array, Array]:
    """One over the (cell, sample) residuals' density at a quantile, and how many of their spacings
    that rests on. The band is Hall and Sheather's."""
    ordered, n = np.sort(residuals), np.count_nonzero(~np.isnan(residuals), axis=1)
    z = special.ndtri(q)
    band = (1.5 * 1.96**2 * np.exp(-z * z) / (2 * np.pi) / (2 * z * z + 1) / n) ** (1 / 3)
    # A band that reached the most extreme sample would hang on it.
    band = np.minimum(band, 0.75 * min(q, 1 - q))
    places = np.array([np.floor((n - 1) * (q - band)), np.ceil((n - 1) * (q + band))])
    places = np.maximum(places, 0).astype(np.intp)
    low, high = ordered[np.arange(len(n)), places]
    spacings = places[1] - places[0]
    return (high - low) * (n + 1) / spacings, spacings
