"""Generalised extreme value fits by maximum likelihood. docs/methods.md has the formulas.

The parameters are the location, log scale and shape at the predictors' means, then the location's
slopes, and then any of the log scale.
"""

from dataclasses import dataclass, replace

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.matrices import diagonal, dot
from xregr.stats.core.statistic import COUNT, Array, Output, Reduction, Tile, swept
from xregr.stats.models import linearised
from xregr.stats.models.regression import Regression

#: The axes of the parameters' covariance.
PARAMETER, OTHER = "parameter", "other_parameter"
#: By default a cell needs this many samples for each parameter.
_SAMPLES_EACH = 5
#: The location and log scale of a Gumbel distribution with a mean of 0 and a variance of 1.
_START = (-0.45, -0.25)
#: The names of a regression's outputs, where it is that of the log scale.
_OF_SCALE = {"slope": "log_scale_slope"} | {
    name: f"log_scale_slope_{name}" for name in ("stderr", "pvalue", "ci_low", "ci_high")
}


@dataclass(frozen=True)
class Gev:
    #: Of the location. Without predictors the distribution is fixed.
    regression: Regression
    #: Whether the log scale has slopes too.
    scale: bool = False

    @property
    def size(self) -> int:
        return 3 + len(self.regression.model.predictors) * (1 + self.scale)

    def reduction(self) -> Reduction:
        model, outputs = self.regression.model, {}
        if model.predictors:
            outputs = linearised.without(
                self.regression.reduction().outputs, linearised.OF_VARIANCE
            )
        for name in ("location", "scale", "shape"):
            outputs |= {name: Output(), f"{name}_stderr": Output()}
        if self.scale:
            outputs |= {own: outputs[name] for name, own in _OF_SCALE.items()}
        outputs |= {
            "n": COUNT,
            "parameters": Output({PARAMETER: self.size}),
            "parameter_cov": Output({PARAMETER: self.size, OTHER: self.size}),
            "parameter_dof": Output(),
        }
        if model.min_count is None:
            model = replace(model, min_count=_SAMPLES_EACH * self.size)
        return linearised.iterated(model, self._fit, outputs, 2**19 // self.size)

    @property
    def _lines(self) -> list[list[int]]:
        """The level and slopes of the location, and of the log scale."""
        slopes = list(range(3, self.size))
        terms = len(self.regression.model.predictors)
        return [[0, *slopes[:terms]], [1, *slopes[terms:]]]

    def _fit(self, tile: Tile, linear: Solution, cells: Array) -> tuple[dict[str, Array], Array]:
        model, anchor, n = self.regression.model, linear.anchor[:, cells], linear.n[cells]
        away = linearised.by_cell(tile, model.predictors) - anchor.T[:, :, None]
        weights = linearised.sample_weights(model, tile)
        weights *= (linear.valid & linear.y_varies & (linear.rss > 0))[cells]
        parameters, covariance, scores = self._maximum(tile, linear, cells, away, weights)

        # A parameter's error is a sum of the samples' influences, as a regression's is of its
        # residuals. They add up to 0 against every predictor, so a line plus them keeps its slopes.
        def regressed(line: Array | float, parameter: int, among: list[int]) -> Estimate:
            shares = covariance[parameter, among] / covariance[parameter, parameter]
            kind = among.index(parameter)
            shares *= n * covariance[kind, kind]
            series = line + np.einsum("kc,cks->cs", shares, scores[:, : len(among)])
            return swept(self.regression.errors.sweeps(model), tile.replacing({"y": series.T}))

        factor, dof = np.ones_like(parameters), n - self.size + 0 * parameters
        sloping, solutions = [own for own in self._lines if own[1:]], []
        informing = linearised.informing(away, weights)
        for own in sloping:
            line = parameters[own[0], :, None] + np.einsum("kc,cks->cs", parameters[own[1:]], away)
            estimate = regressed(line, own[1], [other[1] for other in sloping])
            factor[own[1:]], dof[own[1:]] = (a[1:] for a in _inflation(estimate, n - self.size))
            # The curvature is itself an estimate, from few samples if x is a pulse.
            dof[own[1:]] = 1 / (1 / dof[own[1:]] + (3 + 2 * self.scale) / informing)
            solutions.append(estimate.solution)
        if model.predictors and not (self.scale or self.regression.errors.classical):
            # A few samples near the distribution's end can hide the persistence of the scores,
            # and sharpen the curvature. y's residuals and the scores' scatter show both.
            plain = swept(self.regression.errors.sweeps(model), tile)
            scatter = np.nansum(weights.T * scores[:, 0] ** 2, axis=1) / plain.solution.weight
            least = diagonal(plain.solution.inverse)[1:] / scatter
            sharpened = np.maximum(least / diagonal(covariance)[3:], 1)
            factor[3:] = _inflation(plain, n)[0][1:] * sharpened
        for kind in range(0 if self.regression.errors.classical else 3):
            estimate = regressed(0, kind, [0, 1, 2])
            factor[kind], dof[kind] = (a[0] for a in _inflation(estimate, n - self.size))
        covariance *= linearised.unevenness(weights) * n / (n - self.size)
        covariance *= np.sqrt(factor * factor[:, None])

        results = self._distribution(parameters, covariance, anchor)
        results["parameter_dof"] = 3 / (1 / dof[:3]).sum(axis=0)
        for own, solution in zip(sloping, solutions, strict=True):
            report = self.regression.report(
                Estimate(solution, covariance[np.ix_(own, own)], dof[own])
            )
            report["n_eff"] = n / factor[own[1:]]
            results |= {new: report[name] for name, new in _OF_SCALE.items()} if own[0] else report
        return results, ~np.isnan(parameters[0])

    def _distribution(
        self, parameters: Array, covariance: Array, anchor: Array
    ) -> dict[str, Array]:
        """Where the predictors are 0."""
        results = {"parameters": parameters, "parameter_cov": covariance}
        for name, own in zip(("location", "scale", "shape"), [*self._lines, [2]], strict=True):
            row = np.vstack([np.ones(anchor.shape[1]), -anchor])[: len(own)]
            variance = np.einsum("ic,ijc,jc->c", row, covariance[np.ix_(own, own)], row)
            results |= {name: dot(row, parameters[own]), f"{name}_stderr": np.sqrt(variance)}
        scale = np.exp(results["scale"])
        return results | {"scale": scale, "scale_stderr": scale * results["scale_stderr"]}

    def _maximum(
        self, tile: Tile, linear: Solution, cells: Array, away: Array, weights: Array
    ) -> tuple[Array, Array, Array]:
        """The parameters, their covariance, and the (cell, kind, sample) scores.

        The search is on what least squares leaves, with every variable in units of its spread.
        """
        from xregr.stats.kernels.gev import fit_gev

        terms, count = away.shape[1], len(cells)
        spreads = np.sqrt(diagonal(linear.comoments)[:-1] / linear.weight)[:, cells]
        unit = np.sqrt(linear.rss / linear.weight)[cells]
        x = np.ones((count, 1 + terms, tile.shape[0]))
        x[:, 1:] = away / spreads.T[:, :, None]
        level, slopes = linear.level[cells], linear.slopes[:, cells]
        y = tile.floats("y").T - level[:, None] - np.einsum("kc,cks->cs", slopes, away)
        kinds = np.array([0, 1, 2, *[0] * terms, *[1] * terms][: self.size])
        columns = np.array([0, 0, 0, *list(range(1, terms + 1)) * 2][: self.size])
        found, covariance = np.zeros((count, self.size)), np.zeros((count, self.size, self.size))
        found[:, :2], scores = _START, np.full((count, 3, tile.shape[0]), np.nan)
        y = np.ascontiguousarray(y / unit[:, None])
        fit_gev(y, weights.T.copy(), x, kinds, columns, found, covariance, scores)

        gains = np.where(kinds[:, None] == 0, unit, 1) / np.vstack([unit**0, spreads])[columns]
        parameters = found.T * gains
        parameters[0] += level
        parameters[1] += np.log(unit)
        parameters[3 : 3 + terms] += slopes
        scores[:, 0] /= unit[:, None]
        return parameters, covariance.T * gains * gains[:, None], scores


def _inflation(estimate: Estimate, most_dof: Array) -> tuple[Array, Array]:
    """How many times each parameter's variance is the classical one, and its degrees of freedom."""
    classical = diagonal(estimate.solution.inverse) * estimate.solution.variance
    return np.maximum(diagonal(estimate.covariance) / classical, 1), np.minimum(
        estimate.dof, most_dof
    )
