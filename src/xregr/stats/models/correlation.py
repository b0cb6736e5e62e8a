"""Covariance and Pearson's correlation of y with a model's one predictor."""

from functools import partial

import numpy as np
from scipy import special

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.inference import Test
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.model import Model
from xregr.stats.core.statistic import COUNT, Array, Output, Reduction
from xregr.stats.errors.complete import LESS_CYCLE
from xregr.stats.errors.method import Errors
from xregr.stats.models.regression import only_valid

TEST_OUTPUTS = {
    **dict.fromkeys(("rvalue", "statistic", "pvalue", "ci_low", "ci_high"), Output()),
    "n": COUNT,
    "n_eff": Output(),
    "dof": Output(),
}


def covariance(model: Model, ddof: float) -> Reduction:
    return Reduction([solving_sweep(model)], partial(_covariance, ddof), {"cov": Output()})


def pearson(model: Model) -> Reduction:
    return Reduction([solving_sweep(model)], _pearson, {"rvalue": Output()})


def pearson_test(model: Model, errors: Errors, test: Test) -> Reduction:
    report = partial(_pearson_test, test, errors.classical)
    return Reduction(
        errors.for_correlation().sweeps(model), report, TEST_OUTPUTS, reads=(LESS_CYCLE,)
    )


def _covariance(ddof: float, solution: Solution) -> dict[str, Array]:
    # A constant x has a covariance, though it has no slope. The cycle uses up more samples.
    cycle = solution.parameters - 2
    used = ddof + cycle if ddof else 0
    weight = solution.weight - used * solution.weight_squares / solution.weight
    enough = solution.n >= (solution.model.min_count or solution.parameters)
    return {"cov": np.where(enough & (weight > 0), solution.comoments[0, 1] / weight, np.nan)}


def _pearson(solution: Solution) -> dict[str, Array]:
    return only_valid({"rvalue": solution.correlation}, solution)


def _pearson_test(test: Test, classical: bool, estimate: Estimate) -> dict[str, Array]:
    """The test of the slope, and Fisher's interval."""
    solution = estimate.solution
    r, slope = solution.correlation, np.eye(len(estimate.dof))[-1:, :, None]
    variance, dof = estimate.covariance[-1, -1], estimate.dof[-1]
    statistic = solution.slopes[-1] / np.sqrt(variance) + 0 * r
    n_eff = estimate.n_eff(slope, variance[None])[0]
    spare = n_eff - (solution.n - solution.dof)
    if classical:
        reach = special.ndtri(test.probability) / np.sqrt(np.maximum(spare - 1, 0))
    else:
        # As far as the least significant r, so that the interval agrees with the test.
        reach = np.arcsinh(test.critical(dof) / np.sqrt(spare))
    reach = np.where((np.abs(r) == 1) & ~np.isnan(reach), 0, reach)
    low, high = np.tanh(test.interval(np.arctanh(r), reach))
    results = {"rvalue": r, "statistic": statistic, "pvalue": test.pvalue(statistic, dof)}
    return only_valid(
        results | {"ci_low": low, "ci_high": high, "n_eff": n_eff, "dof": dof}, solution
    )
