"""A continuous broken line. The model has a predictor for each segment."""

from dataclasses import dataclass, replace

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.statistic import Array, Output, Reduction
from xregr.stats.models.regression import Regression, only_valid
from xregr.stats.models.relative import per_cent_of_mean


@dataclass(frozen=True)
class BrokenLine:
    regression: Regression

    @property
    def _segments(self) -> Regression:
        return replace(self.regression, axes={"segment": len(self.regression.model.predictors)})

    def reduction(self) -> Reduction:
        fit = self._segments.reduction()
        each = Output({"break": fit.outputs["slope"].axes["segment"] - 1})
        changes = dict.fromkeys(("change", "change_stderr", "change_pvalue"), each)
        return replace(fit, report=self._report, outputs={**fit.outputs, **changes})

    def _report(self, estimate: Estimate) -> dict[str, Array]:
        solution, fit = estimate.solution, self._segments
        # Rows of parameter weights: each segment's slope less the one before.
        rows = np.diff(np.eye(len(estimate.dof))[-len(fit.model.predictors) :], axis=0)
        gain = per_cent_of_mean(solution) if fit.relative else np.ones(len(solution.n))
        rows = rows[:, :, None] * gain
        blank = np.where(solution.determined(rows[:, 1:]), 0, np.nan)
        change = (rows[:, 1:] * solution.slopes).sum(axis=1) + blank
        variance, dof = estimate.variance_of(rows)
        stderr = np.sqrt(variance) + blank
        # Rounding in two equal slopes of a perfect fit would be infinitely significant.
        equal = np.abs(change) <= 1e-9 * np.abs(rows[:, 1:] * solution.slopes).sum(axis=1)
        change = np.where(equal & (solution.rss == 0), 0, change)
        changes = {
            "change": change,
            "change_stderr": stderr,
            "change_pvalue": fit.test.pvalue(change / stderr, dof),
        }
        return fit.report(estimate) | only_valid(changes, solution)
