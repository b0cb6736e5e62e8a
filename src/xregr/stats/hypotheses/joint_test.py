"""The test of all of a model's predictors together."""

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.statistic import Array
from xregr.stats.errors.method import Errors
from xregr.stats.models.regression import Regression


def joint_test(estimate: Estimate, errors: Errors) -> dict[str, Array]:
    """All that a regression reports, with ``f_statistic`` and ``f_pvalue`` even for one term."""
    model = estimate.solution.model
    return Regression(model, errors, axes={"predictor": len(model.predictors)}).report(estimate)
