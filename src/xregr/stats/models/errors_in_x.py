"""Lines for an x that has errors too: Deming's, and the reduced major axis.

Each is tested as a correlation, between the residuals about the null's line and the distances
along it, so its errors are a correlation's. docs/methods.md has the formulas.
"""

import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.statistic import Array, Reduction
from xregr.stats.models.regression import Regression, only_valid
from xregr.stats.models.relative import per_cent_of_mean


class Scatter(NamedTuple):
    """The sums of products of x and y, and their determinant."""

    xx: Array
    xy: Array
    yy: Array
    determinant: Array

    @classmethod
    def of(cls, solution: Solution) -> Scatter:
        xx = solution.comoments[0, 0]
        return cls(xx, solution.slopes[0] * xx, solution.total, solution.rss * xx)


class Deming:
    """The major axis, once y is scaled so that its errors are as large as x's."""

    def __init__(self, scatter: Scatter, error_ratio: float) -> None:
        self._scale = error_ratio**0.5
        xx, xy, yy = scatter.xx, scatter.xy / self._scale, scatter.yy / error_ratio
        gap = np.hypot(xx - yy, 2 * xy)
        self._angle = np.arctan2(2 * xy, xx - yy) / 2
        self._width = np.sqrt(scatter.determinant / error_ratio) / gap
        tangent = np.where(xx >= yy, 2 * xy / (gap + xx - yy), (gap + yy - xx) / (2 * xy))
        self.slope = np.where(np.isfinite(tangent), tangent * self._scale, np.nan)
        #: The slope's standard error, times the root of the degrees of freedom.
        self.spread = self._width * (1 + tangent**2) * self._scale

    def distance(self, null: Array) -> Array:
        """The t of a slope other than 0, over the root of the degrees of freedom."""
        turn = np.abs(self._angle - np.arctan(null / self._scale))
        turn = np.minimum(np.minimum(turn, np.pi - turn), np.pi / 4)
        return np.sign(self.slope - null) * np.sin(2 * turn) / (2 * self._width)

    def interval(self, distance: Array) -> tuple[Array, Array]:
        """The slopes within that distance. They have no bounds if the line may be vertical."""
        turn = np.arcsin(2 * distance * self._width) / 2
        bounded = np.abs(self._angle) + turn < np.pi / 2
        low, high = (np.tan(self._angle + side * turn) * self._scale for side in (-1, 1))
        return np.where(bounded, low, -np.inf), np.where(bounded, high, np.inf)


class ReducedMajorAxis:
    """As `Deming`. The slope is the ratio of the spreads, with the correlation's sign."""

    def __init__(self, scatter: Scatter) -> None:
        size = np.sqrt(scatter.yy / scatter.xx)
        self.slope = np.where((scatter.xy == 0) & (size > 0), np.nan, np.sign(scatter.xy) * size)
        self.spread = np.sqrt(scatter.determinant) / scatter.xx
        self._width = np.where(size > 0, self.spread / size, 0)
        self._of_zero = scatter.xy / np.sqrt(scatter.determinant)

    def distance(self, null: Array) -> Array:
        along = np.sign(self.slope) * np.sinh(np.log(self.slope / null)) / self._width
        return np.where(self.slope * null > 0, along, self._of_zero)

    def interval(self, distance: Array) -> tuple[Array, Array]:
        """It covers both signs unless the correlation's is known."""
        factor = np.exp(np.arcsinh(distance * self._width))
        far = self.slope * factor
        near = np.where(np.abs(self._of_zero) > distance, self.slope / factor, -far)
        return np.minimum(near, far), np.maximum(near, far)


@dataclass(frozen=True)
class ErrorsInX:
    """Reports what a regression does, of another line through the means."""

    regression: Regression
    #: y's error variance over x's, or None for the reduced major axis.
    error_ratio: float | None

    def reduction(self) -> Reduction:
        fit = replace(self.regression, errors=self.regression.errors.for_correlation())
        return replace(fit.reduction(), report=self._report)

    def _report(self, estimate: Estimate) -> dict[str, Array]:
        fit, solution = self.regression, estimate.solution
        scatter, ratio = Scatter.of(solution), self.error_ratio
        line = ReducedMajorAxis(scatter) if ratio is None else Deming(scatter, ratio)
        turned = _turned(estimate, line.slope, line.spread)
        results = fit.report(turned)

        inflation = estimate.covariance[1, 1] / (solution.inverse[1, 1] * solution.variance)
        root = np.sqrt(solution.dof / np.where(solution.rss > 0, inflation, 1))
        dof, stderr = results["dof"][0], results["stderr"][0]
        gain = per_cent_of_mean(solution) if fit.relative else np.ones(len(dof))
        # A slope of 0 is no correlation.
        distance = scatter.xy / np.sqrt(scatter.determinant)
        statistic = root * (line.distance(fit.null / gain) if fit.null else distance)
        low, high = line.interval(fit.test.critical(dof) / root) * gain
        open_low, open_high = fit.test.interval(stderr, stderr)
        tests = {
            "statistic": statistic,
            "pvalue": fit.test.pvalue(statistic, dof),
            "ci_low": open_low if fit.test.alternative == "less" else low,
            "ci_high": open_high if fit.test.alternative == "greater" else high,
        }
        tests = {name: values + 0 * stderr for name, values in tests.items()}
        shared = {"rvalue": solution.correlation, "r2": solution.correlation**2}
        return results | only_valid(tests | shared, turned.solution)


def _turned(estimate: Estimate, slope: Array, spread: Array) -> Estimate:
    """For the line with this slope, with errors as many times its classical ones."""
    old, new = estimate.solution, copy.copy(estimate.solution)
    perfect = old.rss == 0
    new.slopes = np.where(perfect, old.slopes, slope)
    new.rss = old.rss + (new.slopes - old.slopes)[0] ** 2 * old.comoments[0, 0]
    new.valid = old.valid & np.isfinite(new.slopes[0])
    new.variance = np.where(old.dof > 0, new.rss / old.dof, np.nan)
    new.inverse = old.inverse.copy()
    new.inverse[1, 1] = np.where(perfect, old.inverse[1, 1], spread**2 / new.rss)
    gains = np.array([new.rss, spread**2 / old.inverse[1, 1]]) / old.rss
    gains = np.sqrt(np.where(perfect, 1, gains))
    return replace(estimate, solution=new, covariance=estimate.covariance * gains[:, None] * gains)
