"""Least squares from moments, for many cells at once. Cells are the last axis of every array."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from xregr.stats.core.cycle import Cycle
from xregr.stats.core.gapless import Summary
from xregr.stats.core.matrices import diagonal, dot, eliminate
from xregr.stats.core.model import Model
from xregr.stats.core.moments import Removal, subtract
from xregr.stats.core.statistic import Array, Tile

EPSILON = float(np.finfo(np.float64).eps)
#: A predictor's share in a linear dependence below which it is only rounding error.
NEGLIGIBLE = 1e-5
#: How many times larger than y the terms of a fit may be before their cancelling hides its errors.
MOST_CANCELLING = 1e4


class Solution:
    """The fit of a model in each cell. Values are meaningless outside the `valid` cells.

    Its variables are the model's regressors and y. The parameters are the `level`, which is the
    fit at the `anchor` averaged over the cycle, and the regressors' `slopes`. Under independent
    errors the level is uncorrelated with the slopes.
    """

    def __init__(self, moments: Summary, model: Model) -> None:
        self.model, self.constants = model, moments.constants
        totals = moments.cell_totals
        self.n, self.weight_squares = totals[:2]
        #: The first and last sample's "time", and their "calendar step".
        self.times, self.steps = totals[2:4], totals[4:]
        raw = moments.products
        self.weight = raw[0, 0].copy()  # A view would keep all the products, between readings too.
        centre, mean = moments.cell_centre, raw[0, 1:] / self.weight
        squares, own = diagonal(raw)[1:], slice(len(model.harmonics), None)
        #: The mean is measured from the centre.
        self.centre, self.mean = centre[own], mean[own]
        #: The sum of squares of y.
        self.about_mean = squares[-1] - self.weight * mean[-1] ** 2

        # How much of a sum of squares may be rounding: in the sums, and in the input.
        about_zero = squares + self.weight * centre * (centre + 2 * mean)
        scale = np.sqrt(squares if model.intercept else np.abs(about_zero))
        self._summing_error = EPSILON * (8 + np.sqrt(self.n) / 4)
        self._input_floor = (moments.precision[:, None] ** 2 * about_zero)[own]
        self._double_floor = EPSILON**2 * about_zero[-1]

        self.cycle = Cycle(moments, model, raw, scale, self._summing_error)
        self.scale = self.cycle.scale
        self._solve(self.cycle.comoments, scale[-1])
        levels = self.cycle.levels
        self.parameters = levels * (1 + len(model.harmonics)) + len(model.regressors)
        # Among many pooled series, some may be too short to fix a whole cycle.
        fitted = np.where(levels > 1, self.cycle.parameters + len(self.slopes), self.parameters)
        needed = fitted + 1 if model.min_count is None else max(model.min_count, 1)
        self.valid = (self.n >= needed) & np.isfinite(self.scale.sum(axis=0)) & self._resolved
        if model.predictors:
            self.valid &= self.independent[-len(model.predictors) :].any(axis=0)

    def _solve(self, matrix: Array, y_scale: Array) -> None:
        first, last = len(self.model.given), len(matrix) - 1
        self._on_earlier: list[Array] = []
        #: One over the sum of squares that the earlier variables leave of each, or 0 if none is.
        self.pivots = np.empty((last, len(self.n)))
        for k in range(last + 1):
            if k == first:
                self._less_given = matrix
            self._on_earlier.append(matrix[:k, k].copy())
            if k < last:
                matrix = eliminate(matrix, k, self._exceeds_rounding(matrix, k, after=k))
                self.pivots[k] = -matrix[k, k]
        self.independent = self.pivots > 0
        self._slope_inverse = -matrix[:-1, :-1]
        self.dof = self.n - self.cycle.parameters - self.independent.sum(axis=0)
        #: Whether the cycle and the given variables leave more of y than rounding error.
        self.y_varies = self._exceeds_rounding(self._less_given, last, after=first)
        # What could be the rounding of a narrow dtype could be signal too, so it is still fitted.
        left = self._less_given[last, last]
        least = self._summing_floor(self._less_given, last, after=first) + self._double_floor
        #: The sum of squares of y that the predictors are to explain.
        self.total = _above(left, least)
        floor = self._summing_floor(matrix, last, after=last)
        self.rss = _above(matrix[-1, -1], floor) * (self.total > 0)
        # Nearly collinear predictors can raise the floor until any fit would pass for perfect.
        cancelling = floor > self._summing_error * (MOST_CANCELLING * y_scale) ** 2
        self._resolved = ~cancelling | (matrix[-1, -1] > 30 * floor)
        # In a perfect fit, a slope made of rounding error would be infinitely significant.
        idle = (self.rss == 0) & (matrix[:-1, -1] ** 2 <= -diagonal(matrix)[:-1] * floor)
        idle[first:] |= self.total == 0
        self.slopes = np.where(idle, 0, matrix[:-1, -1])

    def _summing_floor(self, matrix: Array, variable: int, after: int) -> Array:
        reach = self.scale[variable] + dot(np.abs(matrix[:after, variable]), self.scale[:after])
        return self._summing_error * reach**2

    def _exceeds_rounding(self, matrix: Array, variable: int, after: int) -> Array:
        inherited = dot(matrix[:after, variable] ** 2, self._input_floor[:after])
        floor = self._summing_floor(matrix, variable, after) + self._input_floor[variable]
        return matrix[variable, variable] > floor + inherited

    def coefficients(self, variable: int, after: int) -> Array:
        """A variable's fit on the first few: all the earlier ones, the given ones, or none."""
        if variable == after:
            return self._on_earlier[variable]
        return self._less_given[:after, variable]

    @property
    def comoments(self) -> Array:
        """Products of the predictors and y, with the cycle and the given variables taken out."""
        first = len(self.model.given)
        return self._less_given[first:, first:]

    @property
    def inflation(self) -> Array:
        """How many times the other regressors raise the variance of each one's slope."""
        return diagonal(self.cycle.comoments)[:-1] * diagonal(self.inverse)[1:]

    @cached_property
    def correlation(self) -> Array:
        """Between y and the first predictor."""
        products = self.comoments
        r = products[0, -1] / (np.sqrt(products[0, 0]) * np.sqrt(products[-1, -1]))
        return np.where(self.y_varies, np.clip(r, -1, 1), np.nan)

    @cached_property
    def variance(self) -> Array:
        """Of a residual with unit weight."""
        return np.where(self.dof > 0, self.rss / self.dof, np.nan)

    @property
    def anchor(self) -> Array:
        return (self.centre + self.cycle.middle)[:-1]

    @property
    def level(self) -> Array:
        return self.centre[-1] + self.cycle.middle[-1]

    @cached_property
    def inverse(self) -> Array:
        """The covariance of the level and slopes under independent errors of unit variance."""
        size = len(self.slopes) + 1
        inverse = np.zeros((size, size, len(self.n)))
        inverse[1:, 1:] = self._slope_inverse
        if self.model.intercept:
            inverse[0, 0] = self.cycle.level_variance
        return inverse

    def determined(self, contrasts: Array) -> Array:
        """Whether the data fix each combination (row, regressor, cell) of the slopes."""
        fixed = np.ones((len(contrasts), len(self.n)), bool)
        for k, shares in enumerate(self._on_earlier[:-1]):
            if not (dependent := self.valid & ~self.independent[k]).any():
                continue
            # Moving the slopes along `free` changes no fitted value.
            free = np.zeros_like(self.slopes)
            matters = np.abs(shares) * self.scale[:k] > NEGLIGIBLE * self.scale[k]
            free[:k], free[k] = np.where(matters, -shares, 0), 1
            terms = contrasts * free
            moves = np.abs(terms.sum(axis=1)) > NEGLIGIBLE * np.abs(terms).sum(axis=1)
            fixed &= ~(dependent & moves)
        return fixed

    def removal(self, variables: Sequence[int], after: int) -> Removal:
        """Takes the cycle and the first few variables out of some later ones."""
        coefficients = np.stack([self.coefficients(v, after) for v in variables], axis=1)
        removal = self.cycle.removal(list(variables), coefficients)
        return replace(removal, offsets=np.where(self.valid, removal.offsets, np.nan))

    def remainder(self, tile: Tile, variable: int, after: int, out: Array | None = None) -> Array:
        """A variable's samples after a `removal`. NaN where one is missing or the cell invalid."""
        names, first = self.model.variables, len(self.model.harmonics)
        used = [*names[: first + after], names[first + variable]]
        return subtract(tile, used, self.removal([variable], after), out)

    def residuals(self, tile: Tile, out: Array | None = None) -> Array:
        """y less the whole fit."""
        return self.remainder(tile, len(self.pivots), len(self.pivots), out)


def _above(squares: Array, floor: Array) -> Array:
    """Or else 0. numpy's `where` is ten times slower among scattered empty cells."""
    return np.maximum(squares, 0) * (squares > floor)
