"""Ridge and lasso, solved from the co-moments."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.matrices import diagonal, dot
from xregr.stats.core.model import Model
from xregr.stats.core.statistic import COUNT, Array, Output, Reduction
from xregr.stats.models.regression import only_valid

#: ``(co-moments of [x, y] per unit weight, n, strength) -> slopes``
Solver = Callable[[Array, Array, float], Array]

#: A predictor that the others leave less of than this adds nothing to a lasso.
_COLLINEAR = 1e-12


def penalised(model: Model, solver: Solver, strength: float, axes: Mapping[str, int]) -> Reduction:
    outputs = {"slope": Output(axes), **dict.fromkeys(("intercept", "r2", "rmse"), Output())}
    outputs["n"] = COUNT
    return Reduction([solving_sweep(model)], partial(_report, solver, strength), outputs)


def _report(solver: Solver, strength: float, solution: Solution) -> dict[str, Array]:
    products = np.where(solution.valid, solution.comoments / solution.weight, 0)
    slopes = solver(products, solution.n, strength)
    residual = np.vstack([-slopes, np.ones(len(solution.n))])
    error = np.maximum(dot(residual, dot(residual[:, None], products)), 0)
    results = {
        "slope": slopes,
        "intercept": solution.level - dot(slopes, solution.anchor),
        "r2": np.where(solution.y_varies, 1 - error / products[-1, -1], np.nan),
        "rmse": np.sqrt(error),
    }
    return only_valid(results, solution)


def ridge_slopes(products: Array, n: Array, strength: float) -> Array:
    """Minimise ``sum(e ** 2) + strength * sum(slope ** 2)``."""
    matrix, terms = products.copy(), np.arange(len(products) - 1)
    matrix[terms, terms] += strength / n
    for k in terms:
        matrix = _toggle(matrix, np.full(len(n), k))
    return matrix[:-1, -1]


def lasso_slopes(products: Array, n: Array, strength: float) -> Array:
    """Minimise ``mean(e ** 2) / 2 + strength * sum(abs(slope))``.

    The slopes are piecewise linear in the penalty, so follow them down from where all are 0
    (Efron et al. 2004). That is exact, however alike the predictors are.
    """
    slopes = np.full((len(products) - 1, len(n)), np.nan)
    matrix, signs, cells = products, np.zeros_like(slopes), np.arange(len(n))
    floor = _COLLINEAR * diagonal(products)[:-1]
    for _ in range(10 * len(products)):
        # At a penalty t, ``base + t * rate`` is a predictor's slope if it has a sign, and
        # otherwise its covariance with the residuals, which must stay within t.
        base, rate = matrix[:-1, -1], dot(signs[:, None], matrix[:-1, :-1])
        enters = np.abs(base) / (1 - np.sign(base) * rate)
        enters = np.where(diagonal(matrix)[:-1] > floor[:, cells], enters, 0)
        events = np.where(signs == 0, enters, np.where(signs * base < 0, -base / rate, 0))
        going = events.max(axis=0) > strength
        slopes[:, cells[~going]] = np.where(signs == 0, 0, base + strength * rate)[:, ~going]
        if not going.any():
            break
        cells, signs, k = cells[going], signs[:, going], events.argmax(axis=0)[going]
        chosen = k, np.arange(len(cells))
        signs[chosen] = np.where(signs[chosen] == 0, np.sign(base[:, going][chosen]), 0)
        matrix = _toggle(matrix[..., going], k)
    return slopes


def _toggle(matrix: Array, k: Array) -> Array:
    """Sweep each cell's own variable k into the fit, or out of it if it is in."""
    cells = np.arange(len(k))
    column, pivot = matrix[:, k, cells], matrix[k, k, cells]
    swept = matrix - column[:, None] * (column / pivot)
    swept[:, k, cells] = column / np.abs(pivot)
    swept[k, :, cells] = swept[:, k, cells].T
    swept[k, k, cells] = -1 / pivot
    return swept
