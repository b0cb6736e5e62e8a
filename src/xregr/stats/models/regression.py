"""What a least-squares fit reports."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.inference import Test
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.matrices import diagonal, dot, eliminate, matmul
from xregr.stats.core.model import Model
from xregr.stats.core.polynomials import basis_powers
from xregr.stats.core.statistic import COUNT, Array, Output, Reduction, blanked
from xregr.stats.errors.complete import LESS_CYCLE
from xregr.stats.errors.method import Errors
from xregr.stats.models.relative import per_cent_of_mean

_PER_SLOPE = ("slope", "stderr", "statistic", "pvalue", "ci_low", "ci_high")
_PER_FIT = ("intercept", "intercept_stderr", "intercept_pvalue", "r2", "rmse")
_MULTIPLE = ("r2_adj", "f_statistic", "f_pvalue", "ss_model", "ss_residual", "ss_total")
#: A variance under this share of that for independent errors is rounding error.
_ROUNDING = 1e-8
_OF_A_CYCLE = ("cycle_low", "cycle_high", "cycle_std")
_AT_THE_MEAN = ("y_mean", "y_mean_stderr", "y_mean_dof", "residual_std")


@dataclass(frozen=True)
class Regression:
    """The model's predictors are the terms: for each predictor, its basis up to `degree`."""

    model: Model
    errors: Errors
    test: Test = field(default_factory=Test)
    #: The sizes of the "predictor" and "degree" axes, of those that the slopes have.
    axes: Mapping[str, int] = field(default_factory=dict)
    null: float = 0
    #: True for both y and x, or "x".
    standardize: bool | str = False
    span: bool = False
    #: Whether the slopes are in per cent of y's mean.
    relative: bool = False

    def reduction(self, names: tuple[str, ...] | None = None) -> Reduction:
        """With all the outputs, or those named."""
        outputs = self._outputs()
        chosen = {name: outputs[name] for name in names or outputs}
        reads = ("time", LESS_CYCLE)
        return Reduction(self.errors.sweeps(self.model), self.report, chosen, reads=reads)

    def _outputs(self) -> dict[str, Output]:
        each, one = Output(self.axes), Output()
        outputs = dict.fromkeys(_PER_SLOPE, each) | dict.fromkeys(_PER_FIT, one)
        outputs |= dict.fromkeys(_MULTIPLE if self.axes else ["rvalue"], one)
        outputs |= {"n": COUNT, "n_eff": each, "dof": each}
        if self.span:
            outputs["span"] = one
        if "predictor" in self.axes and "degree" not in self.axes:
            outputs["vif"] = each
        outputs |= dict.fromkeys(_AT_THE_MEAN, one) | {"x_mean": each, "mean_slope_cov": each}
        if self.model.has_cycle:
            outputs |= dict.fromkeys(_OF_A_CYCLE, one)
        if self.axes or self.standardize or self.relative:
            terms = {**self.axes, "term": len(self.model.predictors)}
            outputs |= {"basis_slope": each, "basis_cov": Output(terms)}
        if "degree" in self.axes:
            per_predictor = Output({k: size for k, size in self.axes.items() if k != "degree"})
            outputs |= {"basis_centre": per_predictor, "basis_gain": per_predictor}
        return outputs

    def report(self, estimate: Estimate) -> dict[str, Array]:
        solution, first = estimate.solution, 1 + len(self.model.given)
        parameters = np.vstack([solution.level, solution.slopes])
        anchor = solution.anchor

        # Rows of parameter weights: the slopes, the intercept, and the line at the means.
        rows = np.zeros((len(self.model.predictors) + 2, *parameters.shape))
        rows[-2:, 0] = 1
        rows[-2, 1:first] = -anchor[: first - 1]
        results = self._fill_in_slopes(rows[:-2, first:], rows[-2, first:], solution)
        rows[-2, first:] -= anchor[first - 1 :]
        known = solution.determined(rows[:, 1:])
        if self.relative:
            rows[:-2] *= per_cent_of_mean(solution)
        values = np.where(known, (rows * parameters).sum(axis=1), np.nan)
        variances, dof = estimate.variance_of(rows)
        variances, dof = np.where(known, variances, np.nan), np.where(known, dof, np.nan)
        errors = np.sqrt(variances)

        total = solution.total
        results |= self.test.columns(values[:-2], errors[:-2], dof[:-2], self.null) | {
            "slope": values[:-2],
            "stderr": errors[:-2],
            "dof": dof[:-2],
            "n_eff": estimate.n_eff(rows[:-2], variances[:-2]),
            "intercept": values[-2] if self.model.intercept else np.zeros_like(total),
            "intercept_stderr": errors[-2],
            "intercept_pvalue": Test().pvalue(values[-2] / errors[-2], dof[-2]),
            "r2": np.maximum(1 - solution.rss / total, 0),
            "rvalue": solution.correlation,
            "rmse": np.sqrt(solution.rss / solution.weight),
            "span": solution.times[1] - solution.times[0],
            "y_mean": values[-1],
            "y_mean_stderr": errors[-1],
            "y_mean_dof": dof[-1],
            "x_mean": anchor[first - 1 :],
            "mean_slope_cov": matmul(rows[-1:], estimate.covariance)[0, first:],
            "basis_slope": parameters[first:],
            "basis_cov": estimate.covariance[first:, first:],
        }
        results |= _about_the_line(solution)
        if self.axes:
            results |= _whole_model(estimate, first, total)
            results["vif"] = np.where(known[:-2], solution.inflation[first - 1 :], np.nan)
        return only_valid(
            {name: results[name] for name in self._outputs() if name != "n"}, solution
        )

    def _fill_in_slopes(
        self, slopes: Array, at_zero: Array, solution: Solution
    ) -> dict[str, Array]:
        """Write each slope's weights on the terms, and the terms' values where x is 0."""
        terms, cells = np.arange(len(slopes)), len(solution.n)
        if "degree" not in self.axes:
            spread = np.sqrt(diagonal(solution.comoments)) if self.standardize else np.ones((2, 1))
            # A deviation has the degrees of freedom that the cycle and the given variables leave.
            left = solution.dof + solution.independent[len(self.model.given) :].sum(axis=0)
            per_sample = np.sqrt(left * solution.weight / solution.n)
            slopes[terms, terms] = spread[:-1] / (
                per_sample if self.standardize == "x" else spread[-1]
            )
            return {}
        degree = self.axes["degree"]
        constants = np.array(
            [np.broadcast_to(solution.constants[c], cells) for c in self.model.constants]
        )
        for start, centre, gain in zip(
            terms[::degree], constants[::2], constants[1::2], strict=True
        ):
            powers = basis_powers(centre, gain, degree, self.model.intercept)
            own = slice(start, start + degree)
            at_zero[own], slopes[own, own] = powers[0], powers[1:]
        return {"basis_centre": constants[::2], "basis_gain": constants[1::2]}


def joint_test(estimate: Estimate, errors: Errors) -> dict[str, Array]:
    """All that a regression reports, with ``f_statistic`` and ``f_pvalue`` even for one term."""
    model = estimate.solution.model
    return Regression(model, errors, axes={"predictor": len(model.predictors)}).report(estimate)


def only_valid(results: Mapping[str, Array], solution: Solution) -> dict[str, Array]:
    """NaN in the cells that have no fit, and the count in all."""
    return blanked(results, solution.valid) | {"n": solution.n}


def _about_the_line(solution: Solution) -> dict[str, Array]:
    """How a sample strays from the line: by its error and the given variables, and by the cycle."""
    model, given = solution.model, solution.slopes[: len(solution.model.given)]
    products = solution.cycle.comoments[: len(given), : len(given)]
    squares = solution.variance * solution.n + np.einsum("ic,ijc,jc->c", given, products, given)
    results = {"residual_std": np.sqrt(squares / solution.weight)}
    if model.has_cycle:
        residual = np.vstack([-solution.slopes, np.ones(len(solution.n))])
        low, high, variance = solution.cycle.swing(residual, np.array(model.phases))
        results |= dict(zip(_OF_A_CYCLE, (low, high, np.sqrt(variance)), strict=True))
    return results


def _singular(estimate: Estimate, first: int, used: Array) -> Array:
    """The cells whose errors miss a combination of the slopes, as with more slopes than blocks."""
    solution = estimate.solution
    own, plain = estimate.covariance[first:, first:], solution.inverse[first:, first:]
    singular = np.zeros(len(solution.n), bool)
    for k in range(len(used)):
        singular |= used[k] & (own[k, k] < _ROUNDING * plain[k, k] * solution.variance)
        own, plain = eliminate(own, k, used[k]), eliminate(plain, k, used[k])
    return singular


def _whole_model(estimate: Estimate, first: int, total: Array) -> dict[str, Array]:
    """The Wald test that all slopes are 0, which for independent errors is the classical F."""
    solution = estimate.solution
    slopes, used = (
        solution.slopes[first - 1 :],
        solution.independent[-len(solution.model.predictors) :],
    )
    matrix = np.zeros((len(slopes) + 1, len(slopes) + 1, len(total)))
    matrix[:-1, :-1] = estimate.covariance[first:, first:]
    matrix[-1, :-1] = matrix[:-1, -1] = slopes
    for k in range(len(slopes)):
        matrix = eliminate(matrix, k, used[k])
    count = used.sum(axis=0)
    perfect = (solution.rss == 0) & (total > 0) & (solution.dof > 0)
    statistic = np.where(perfect, math.inf + estimate.dof[-1], -matrix[-1, -1] / count)
    if estimate.cautious:
        classical = (total - solution.rss) / count / solution.variance
        classical[_singular(estimate, first, used)] = np.nan
        statistic = np.where(perfect, statistic, np.clip(statistic, 0, np.maximum(classical, 0)))
    dof = count / dot(used, np.where(used, 1 / estimate.dof[first:], 0))
    pvalue = special.fdtrc(count, dof, statistic)
    if estimate.cautious:
        pvalue = np.maximum(pvalue, special.fdtrc(count, solution.dof, statistic))
    # Weights are scaled to a mean of 1.
    unit = solution.n / solution.weight
    return {
        "r2_adj": 1 - solution.variance / (total / (solution.dof + count)),
        "f_statistic": statistic,
        "f_pvalue": pvalue,
        "ss_model": (total - solution.rss) * unit,
        "ss_residual": solution.rss * unit,
        "ss_total": total * unit,
    }
