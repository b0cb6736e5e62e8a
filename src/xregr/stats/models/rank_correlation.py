"""Spearman's and Kendall's correlations of y with a model's one predictor."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.inference import Test
from xregr.stats.core.model import Model
from xregr.stats.core.statistic import Array, Reduction, Tile, blanked, swept
from xregr.stats.errors.method import Errors
from xregr.stats.models.concordance import Concordance, NormalScore, StudentScore, exact_pvalue
from xregr.stats.models.correlation import TEST_OUTPUTS, pearson, pearson_test
from xregr.stats.models.ranks import ROUNDING, Ranker, on_whole_series, series_of, with_series


@dataclass(frozen=True)
class RankCorrelation:
    """The model's cycle and trend come out of the values, which are then ranked.

    Its first `partial` given variables are ranked too, and held fixed. The rest are the trend.
    """

    method: str
    model: Model
    partial: int = 0

    def coefficient(self) -> Reduction:
        return on_whole_series(self._coefficient, ["rvalue"])

    def tested(self, errors: Errors, test: Test) -> Reduction:
        return on_whole_series(partial(self._tested, errors, test), list(TEST_OUTPUTS))

    def _coefficient(self, tile: Tile) -> dict[str, Array]:
        ranked = _Ranked(tile, self.model, self.partial)
        if self.method == "kendall":
            counts = ranked.concordance()
            return ranked.only_valid({"rvalue": counts.score / counts.scale})
        plain = pearson(ranked.model)
        return ranked.only_valid(dict(plain.report(swept(plain.sweeps, ranked.tile))))

    def _tested(self, errors: Errors, test: Test, tile: Tile) -> dict[str, Array]:
        ranked = _Ranked(tile, self.model, self.partial)
        plain = pearson_test(ranked.model, errors, test)
        estimate = ranked.allow_for_removal(swept(plain.sweeps, ranked.tile), errors)
        if self.method == "kendall":
            return ranked.only_valid(_kendall_test(ranked, estimate, errors, test))
        results = dict(plain.report(estimate))
        if not errors.classical:
            results |= _no_surer_than_one_order(results, ranked.n - ranked.removed, test)
        return ranked.only_valid(results)


class _Ranked:
    """A tile of ranks, and the model that relates them."""

    def __init__(self, tile: Tile, model: Model, held: int) -> None:
        self.model = Model(model.predictors, model.given[:held], min_count=model.min_count)
        self._whole, names = model, self.model.variables
        #: The parameters that the cycle and trend use, beyond one mean.
        self.removed: Array | int = 0
        self._removes = model.has_cycle or len(model.given) > held
        if self._removes:
            removal = replace(model, predictors=self.model.regressors, given=model.given[held:])
            series, tolerances = self._remainders(tile, removal)
            self.ranker = Ranker(series)
        else:
            series, tolerances = [series_of(tile, name) for name in names], [0.0] * len(names)
            self.ranker = Ranker(series)
            self.n = self.ranker.n
            self._valid = self.n >= (len(names) + 1 if model.min_count is None else model.min_count)
        self._ranks = list(map(self.ranker.rank, series, tolerances, strict=True))
        ranks = {name: ranks.values for name, ranks in zip(names, self._ranks, strict=True)}
        self.tile = with_series(tile, ranks)

    def _remainders(self, tile: Tile, model: Model) -> tuple[list[Array], list[float]]:
        """Each variable less its cycle and trend, and the rounding error in that."""
        solution = swept([solving_sweep(model)], tile)
        first = len(model.given)
        self.n, self.removed = solution.n, solution.cycle.parameters + first - 1
        self._valid = solution.valid & solution.y_varies & solution.independent[-1]
        series = [
            solution.remainder(tile, k, first, np.empty(tile.shape, order="F")).T
            for k in range(first, len(solution.scale))
        ]
        return series, list(ROUNDING * solution.scale[first:] / np.sqrt(solution.n))

    def concordance(self) -> Concordance:
        return Concordance(self.ranker, *self._ranks)

    def allow_for_removal(self, estimate: Estimate, errors: Errors) -> Estimate:
        """Widen errors that took the ranks for untouched samples."""
        if not self._removes:
            return estimate
        solution = estimate.solution
        left = np.where(solution.dof > self.removed, solution.dof - self.removed, np.nan)
        covariance = estimate.covariance * (solution.dof / left)
        if not errors.classical:
            # Ranking skewed or tied values brings some cycle and trend back, in both variables.
            clean = swept([solving_sweep(self._whole)], self.tile)
            to_slope = solution.comoments[1, 1] / solution.comoments[0, 0]
            covariance[-1, -1] += (
                2 * (solution.correlation - np.nan_to_num(clean.correlation)) ** 2 * to_slope
            )
        return replace(estimate, covariance=covariance, dof=np.minimum(estimate.dof, left))

    def only_valid(self, results: dict[str, Array]) -> dict[str, Array]:
        return blanked(results, self._valid & ~np.isnan(results["rvalue"])) | {"n": self.n}


def _no_surer_than_one_order(results: dict[str, Array], n: Array, test: Test) -> dict[str, Array]:
    """A few ranks agree perfectly by chance, once in n! times, where Student's t gives p = 0."""
    chance = special.rgamma(n + 1.0)
    least = chance * (2 if test.alternative == "two-sided" else 1)
    too_few = (chance > 1 - test.probability) & ~np.isnan(results["pvalue"])
    return {
        "pvalue": np.maximum(results["pvalue"], least),
        "ci_low": np.where(too_few, -1, results["ci_low"]),
        "ci_high": np.where(too_few, 1, results["ci_high"]),
    }


def _kendall_test(
    ranked: _Ranked, estimate: Estimate, errors: Errors, test: Test
) -> dict[str, Array]:
    counts, n = ranked.concordance(), ranked.n.astype(np.int64)
    tau = counts.score / counts.scale
    n_eff, dof = n - ranked.removed, np.array(np.inf)
    normal = NormalScore(counts.variance * (n - 1) / (n_eff - 1), continuity=0)
    statistic, pvalue = normal.statistic(counts.score), normal.pvalue(counts.score, test)
    exact = exact_pvalue(np.where(counts.untied & (n_eff == n), n, 0), counts.falling, test)
    pvalue, critical = np.where(np.isnan(exact), pvalue, exact), normal.critical(test)
    if not errors.classical:
        law = StudentScore.of(counts.variance, n - 1, estimate)
        n_eff, dof, statistic = n + law.n_eff_change, law.dof, law.statistic(counts.score)
        pvalue = errors.at_least(law.pvalue(counts.score, test), pvalue)
        critical = errors.at_least(law.critical(test), critical)
    # As far as the least significant tau, so that the interval agrees with the test.
    reach = np.minimum(critical / counts.scale, 1)
    ends = test.interval(np.arctanh(tau), np.arctanh(reach))
    low, high = np.where(reach == 1, [[-1], [1]], np.tanh(ends))
    results = {"rvalue": tau, "statistic": statistic, "pvalue": pvalue}
    return results | {"ci_low": low, "ci_high": high, "n_eff": n_eff, "dof": dof}
