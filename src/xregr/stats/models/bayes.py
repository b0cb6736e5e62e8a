"""The Bayes factor of a linear model against no relation, under Zellner's g-prior."""

from functools import partial

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.model import Model
from xregr.stats.core.statistic import COUNT, Array, Output, Reduction
from xregr.stats.errors.method import Errors
from xregr.stats.models.regression import joint_test, only_valid


def bayes_factor(model: Model, errors: Errors) -> Reduction:
    outputs = dict.fromkeys(("bayes_factor", "log10_bayes_factor", "r2", "n_eff", "dof"), Output())
    outputs["n"] = COUNT
    return Reduction(errors.sweeps(model), partial(_report, errors), outputs)


def _report(errors: Errors, estimate: Estimate) -> dict[str, Array]:
    solution, fit = estimate.solution, joint_test(estimate, errors)
    terms = solution.independent[-len(solution.model.predictors) :].sum(axis=0)
    r2, used = fit["r2"], solution.n - solution.dof
    # The degrees of freedom at which the classical F equals the one that `errors` gives. Where
    # that is 0 / 0, as with slopes of exactly 0, the slopes' own effective sizes stand in.
    dof = fit["f_statistic"] * terms * (1 - r2) / r2
    dof = np.where((r2 > 1e-8) & (r2 < 1 - 1e-8), dof, np.fmin.reduce(fit["n_eff"]) - used)
    n_eff = dof + used
    logarithm = (dof * np.log10(1 + n_eff) - (dof + terms) * np.log10(1 + n_eff * (1 - r2))) / 2
    results = {"bayes_factor": 10**logarithm, "log10_bayes_factor": logarithm}
    return only_valid(results | {"r2": r2, "n_eff": n_eff, "dof": dof}, solution)
