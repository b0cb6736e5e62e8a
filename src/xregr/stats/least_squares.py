"""Least squares from moments, for many cells at once. Cells are the last axis of every array."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xregr.stats import moments as summary
from xregr.stats.caching import cached_property
from xregr.stats.lane_layout import from_lanes
from xregr.stats.moments import Moments, Removal
from xregr.stats.statistic import Array, Tile

EPSILON = float(np.finfo(np.float64).eps)
#: A predictor's share in a linear dependence below which it is only rounding error.
NEGLIGIBLE = 1e-5
#: What a hole of about two months in every year adds to the variance of the annual mean.
MOST_IMBALANCE = 2
#: How many times larger than y the terms of a fit may be before their cancelling hides its errors.
MOST_CANCELLING = 1e4


@dataclass(frozen=True)
class Model:
    """What "y" is fitted to, as names of tile arrays.

    The cycle is a mean for each of `groups` codes in the array "group", or else `harmonics`.
    """

    predictors: tuple[str, ...] = ()
    #: Predictors that are held fixed and not reported.
    given: tuple[str, ...] = ()
    harmonics: tuple[str, ...] = ()
    groups: int = 0
    intercept: bool = True
    #: None asks for one more sample than there are parameters.
    min_count: int | None = None
    #: Tile arrays with one value a cell, for the solution to carry.
    constants: tuple[str, ...] = ()

    @property
    def regressors(self) -> tuple[str, ...]:
        return (*self.given, *self.predictors)

    @property
    def variables(self) -> tuple[str, ...]:
        return (*self.harmonics, *self.regressors, "y")

    @property
    def has_cycle(self) -> bool:
        return bool(self.groups or self.harmonics)


def sweep(matrix: Array, k: int, usable: Array) -> Array:
    """Regress every variable on variable k (Goodnight's sweep), in the `usable` cells.

    Among swept variables the matrix then holds minus their inverse, between those and the others
    the coefficients, and among the others their residual products.
    """
    pivot = np.where(usable, matrix[k, k], np.inf)
    row = matrix[k] / pivot
    swept = matrix - matrix[k][:, None] * row
    swept[k] = swept[:, k] = row
    swept[k, k] = -1 / pivot
    return swept


def dot(a: Array, b: Array) -> Array:
    """Sum over the first axis of a product."""
    return (a * b).sum(axis=0)


def matmul(a: Array, b: Array) -> Array:
    """A matrix product in each cell."""
    return np.einsum("ij...,jk...->ik...", a, b)


def diagonal(matrix: Array) -> Array:
    return matrix.diagonal().T


class Solution:
    """The fit of a model in each cell. Values are meaningless outside the `valid` cells.

    Variables are indexed as in ``model.variables``. The parameters are the `level`, which is the
    fit at the `anchor` averaged over the cycle, and the regressors' `slopes`. Under independent
    errors the level is uncorrelated with the slopes.
    """

    def __init__(self, moments: Moments, model: Model) -> None:
        self.model, self.constants = model, moments.constants
        cells = moments.cells
        self.centre = from_lanes(moments.centre, cells)
        self.n, self.weight_squares, self.first, self.last = from_lanes(moments.totals, cells)
        raw = moments.products(np.einsum("psel->pel", moments.sums))
        self.weight = raw[0, 0]
        #: Like `group_means`, measured from `centre`.
        self.mean = raw[0, 1:] / self.weight
        self._find_floors(diagonal(raw)[1:], moments.precision)
        self._solve(self._absorb_groups(moments, raw))
        self.parameters = self.levels + len(model.harmonics) + len(model.regressors)
        needed = self.parameters + 1 if model.min_count is None else max(model.min_count, 1)
        self.valid = (self.n >= needed) & np.isfinite(self.scale.sum(axis=0))
        self.valid &= self._resolved
        if model.predictors:
            self.valid &= self.independent[-len(model.predictors) :].any(axis=0)

    def _find_floors(self, squares: Array, precision: Array) -> None:
        """How much of a sum of squares may be rounding: in the sums, and in the input."""
        about_zero = squares + self.weight * self.centre * (self.centre + 2 * self.mean)
        self.scale = np.sqrt(squares if self.model.intercept else np.abs(about_zero))
        self._summing_error = EPSILON * (8 + np.sqrt(self.n) / 4)
        self._input_floor = precision[:, None] ** 2 * about_zero
        self._double_floor = EPSILON**2 * about_zero[-1]

    def _absorb_groups(self, moments: Moments, raw: Array) -> Array:
        """The co-moments about each group's mean."""
        variables = len(self.mean)
        if self.model.groups:
            firsts = summary.entry_table(variables + 1)[0]
            totals = np.zeros((self.model.groups, variables + 1, moments.cells))
            totals[moments.slots] = from_lanes(moments.sums[:, :, firsts], moments.cells)
            self.group_weights = totals[:, 0]
            met = self.group_weights > 0
            self.levels = met.sum(axis=0)
            self.group_means = totals[:, 1:] / np.where(met, self.group_weights, 1)[:, None]
            return raw[1:, 1:] - np.einsum("gic,gjc->ijc", totals[:, 1:], self.group_means)
        self.group_weights, self.levels = self.weight[None], int(self.model.intercept)
        self.group_means = (self.mean if self.model.intercept else -self.centre)[None]
        gap = self.mean - self.group_means[0]
        return raw[1:, 1:] - raw[0, 1:, None] * self.mean + self.weight * gap[:, None] * gap

    def _solve(self, matrix: Array) -> None:
        self._cycle, last = len(self.model.harmonics), len(matrix) - 1
        self._first_predictor = self._cycle + len(self.model.given)
        # The matrix once the cycle, and then the given variables, are regressed out.
        self._stages: dict[int, Array] = {}
        self._on_earlier: list[Array] = []
        #: One over the sum of squares that the earlier variables leave of each, or 0 if none is.
        self.pivots = np.empty((last, len(self.n)))
        for k in range(last + 1):
            if k in (self._cycle, self._first_predictor):
                self._stages[k] = matrix
            self._on_earlier.append(matrix[:k, k].copy())
            if k < last:
                matrix = sweep(matrix, k, self._exceeds_rounding(matrix, k, after=k))
                self.pivots[k] = -matrix[k, k]
        self.independent = self.pivots > 0
        self._slope_inverse = -matrix[self._cycle : -1, self._cycle : -1]
        self.dof = self.n - self.levels - self.independent.sum(axis=0)
        first = self._first_predictor
        #: Whether the cycle and the given variables leave more of y than rounding error.
        self.y_varies = self._exceeds_rounding(self._stages[first], last, after=first)
        # What could be the rounding of a narrow dtype could be signal too, so it is still fitted.
        left = self._stages[first][last, last]
        least = self._summing_floor(self._stages[first], last, after=first) + self._double_floor
        #: The sum of squares of y that the predictors are to explain.
        self.total = np.where(left > least, left, 0)
        floor = self._summing_floor(matrix, last, after=last)
        self.rss = np.where((self.total > 0) & (matrix[-1, -1] > floor), matrix[-1, -1], 0)
        # Nearly collinear predictors can raise the floor until any fit would pass for perfect.
        cancelling = floor > self._summing_error * (MOST_CANCELLING * self.scale[last]) ** 2
        self._resolved = ~cancelling | (matrix[-1, -1] > 30 * floor)
        # In a perfect fit, a slope made of rounding error would be infinitely significant.
        idle = (self.rss == 0) & (matrix[:-1, -1] ** 2 <= -diagonal(matrix)[:-1] * floor)
        idle[first:] |= self.total == 0
        self.slopes = np.where(idle, 0, matrix[:-1, -1])[self._cycle :].copy()

    def _summing_floor(self, matrix: Array, variable: int, after: int) -> Array:
        reach = self.scale[variable] + dot(np.abs(matrix[:after, variable]), self.scale[:after])
        return self._summing_error * reach**2

    def _exceeds_rounding(self, matrix: Array, variable: int, after: int) -> Array:
        inherited = dot(matrix[:after, variable] ** 2, self._input_floor[:after])
        floor = self._summing_floor(matrix, variable, after) + self._input_floor[variable]
        return matrix[variable, variable] > floor + inherited

    def coefficients(self, variable: int, after: int) -> Array:
        """A variable's fit on all earlier ones, on the cycle, or on that and the given ones."""
        if variable == after:
            return self._on_earlier[variable]
        return self._stages[after][:after, variable]

    @property
    def comoments(self) -> Array:
        """Products of the predictors and y, with the cycle and the given variables taken out."""
        first = self._first_predictor
        return self._stages[first][first:, first:]

    @property
    def inflation(self) -> Array:
        """How many times the other regressors raise the variance of each one's slope."""
        alone = diagonal(self._stages[self._cycle])[self._cycle : -1]
        return alone * diagonal(self.inverse)[1:]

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

    @cached_property
    def imbalance(self) -> Array:
        """The harmonics' means over a cell's samples, as opposed to 0 over a year.

        A cell that sees only part of the year cannot tell the annual mean, so it keeps its own.
        """
        means = (self.centre + self.mean)[: self._cycle]
        return np.where(self._spread(means) * self.weight < MOST_IMBALANCE, means, 0)

    def _spread(self, harmonics: Array) -> Array:
        """The variance of the cycle's fit at these values, for errors of unit variance."""
        cycle = self._cycle
        return -dot(harmonics, dot(harmonics[:, None], self._stages[cycle][:cycle, :cycle]))

    @cached_property
    def cycle_centre(self) -> Array:
        """The regressors and y, from `centre`, with every part of the cycle counted equally."""
        cycle = self._cycle
        if self.model.groups:
            return self.group_means.sum(axis=0) / self.levels
        harmonics = self.imbalance[:, None]
        return self.group_means[0, cycle:] - dot(harmonics, self._stages[cycle][:cycle, cycle:])

    @property
    def anchor(self) -> Array:
        return (self.centre[self._cycle :] + self.cycle_centre)[:-1]

    @property
    def level(self) -> Array:
        return self.centre[-1] + self.cycle_centre[-1]

    @cached_property
    def inverse(self) -> Array:
        """The covariance of the level and slopes under independent errors of unit variance."""
        size = len(self.slopes) + 1
        inverse = np.zeros((size, size, len(self.n)))
        inverse[1:, 1:] = self._slope_inverse
        if self.model.intercept:
            shares = np.where(self.group_weights > 0, 1 / self.group_weights, 0)
            inverse[0, 0] = shares.sum(axis=0) / self.levels**2 + self._spread(self.imbalance)
        return inverse

    def determined(self, contrasts: Array) -> Array:
        """Whether the data fix each combination (row, regressor, cell) of the slopes."""
        cycle, fixed = self._cycle, np.ones((len(contrasts), len(self.n)), bool)
        for k in range(cycle, len(self.independent)):
            if not (dependent := self.valid & ~self.independent[k]).any():
                continue
            # Moving the slopes along `free` changes no fitted value.
            free = np.zeros_like(self.slopes)
            shares = self._on_earlier[k][cycle:]
            matters = np.abs(shares) * self.scale[cycle:k] > NEGLIGIBLE * self.scale[k]
            free[: k - cycle], free[k - cycle] = np.where(matters, -shares, 0), 1
            terms = contrasts * free
            moves = np.abs(terms.sum(axis=1)) > NEGLIGIBLE * np.abs(terms).sum(axis=1)
            fixed &= ~(dependent & moves)
        return fixed

    def removal(self, variables: Sequence[int], after: int) -> Removal:
        """Takes the groups' means and the first few variables out of some later ones."""
        coefficients = np.stack([self.coefficients(v, after) for v in variables], axis=1)
        means = self.group_means
        offsets = means[:, variables] - np.einsum("gic,ijc->gjc", means[:, :after], coefficients)
        offsets = np.where(((self.group_weights > 0) & self.valid)[:, None], offsets, np.nan)
        return Removal(self.centre[[*range(after), *variables]], offsets, coefficients)

    def remainder(self, tile: Tile, variable: int, after: int, out: Array | None = None) -> Array:
        """A variable's samples after a `removal`. NaN where one is missing or the cell invalid."""
        names = self.model.variables
        removal = self.removal([variable], after)
        return summary.subtract(tile, [*names[:after], names[variable]], removal, out)

    def residuals(self, tile: Tile, out: Array | None = None) -> Array:
        """y less the whole fit."""
        return self.remainder(tile, len(self.pivots), len(self.pivots), out)
