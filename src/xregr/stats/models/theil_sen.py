"""The median of pairwise slopes, with the Mann-Kendall test and the interval that inverts it."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from xregr.stats.core.inference import Test
from xregr.stats.core.model import Model
from xregr.stats.core.statistic import Array, Reduction, Tile, swept
from xregr.stats.errors.method import Errors
from xregr.stats.models.concordance import Concordance, NormalScore, StudentScore
from xregr.stats.models.ranks import (
    ROUNDING,
    Ranker,
    Ranks,
    on_whole_series,
    series_of,
    with_series,
)

_OUTPUTS = (
    "slope",
    "intercept",
    "tau",
    "statistic",
    "pvalue",
    "ci_low",
    "ci_high",
    "n",
    "n_eff",
    "dof",
)


class PairSlopes:
    """Each cell's slopes between all pairs of samples in a group, as if they were sorted."""

    def __init__(self, ranker: Ranker, x: Array, y: Array) -> None:
        self.ranker, self.x_ranks = ranker, ranker.rank(x)
        self.concordance = counts = Concordance(ranker, self.x_ranks, ranker.rank(y))
        low, self.x_median, high = ranker.quantiles(x, [0.25, 0.5, 0.75])
        (self.y_median,) = ranker.quantiles(y, [0.5])
        # A distant origin would leave few digits to tell slopes apart, and subtracts exactly.
        origin = np.where(high - low < np.abs(self.x_median) / 16, self.x_median, 0)
        self._x, self._y = x - origin[:, None], y
        self._x_size = np.maximum(np.abs(low), np.abs(high))
        self._lined_up = counts.lined_up(self._x), counts.lined_up(y)
        self._hints = np.full((len(origin), 3), np.nan)

    def at(self, places: Array) -> Array:
        """The slopes at (k, cell) places from 0: infinite beyond the ends, NaN at NaN."""
        from xregr.stats.kernels.pairs import select_slopes

        counts = self.concordance
        inside = (places >= 0) & (places < counts.pairs)
        flat = (places >= counts.falling) & (places < counts.falling + counts.flat)
        wanted = np.where(inside & ~flat, places, -1).T.astype(np.int64, order="C")
        slopes = np.zeros(wanted.shape)
        select_slopes(
            *self._lined_up, self.ranker.bounds, counts.pairs, wanted, self._hints, slopes
        )
        return np.where(inside, slopes.T, (places + 0.5) * np.inf)

    def residual_ranks(self, slope: Array | float) -> Ranks:
        """The ranks of y less a line. Samples on one parallel to it tie, in spite of rounding."""
        slopes = np.broadcast_to(slope, self.x_median.shape)
        size = np.where(slopes == 0, 0, np.abs(self.y_median) + np.abs(slopes) * self._x_size)
        return self.ranker.rank(self._y - slopes[:, None] * self._x, ROUNDING / 16 * size)


def _comparable(tile: Tile) -> Array | None:
    """Codes for the samples that make pairs: those of one season, and of one pooled series."""
    codes = [tile.column(name) for name in ("first group", "season") if name in tile.arrays]
    return np.ravel_multi_index(tuple(codes), [c.max() + 1 for c in codes]) if codes else None


@dataclass(frozen=True)
class TheilSen:
    model: Model
    errors: Errors
    test: Test
    null: float = 0
    span: bool = False

    def reduction(self) -> Reduction:
        return on_whole_series(
            self._compute, (*_OUTPUTS, *["span"] * self.span), ("season", "time")
        )

    def _compute(self, tile: Tile) -> dict[str, Array]:
        x, y = series_of(tile, self.model.predictors[0]), series_of(tile, "y")
        ranker = Ranker([x, y], _comparable(tile))
        slopes = PairSlopes(ranker, x, y)
        counts = tested = slopes.concordance
        if self.null:
            tested = Concordance(ranker, slopes.x_ranks, slopes.residual_ranks(self.null))
        needed = ranker.levels + 2 if self.model.min_count is None else self.model.min_count
        blank = np.where((ranker.n >= needed) & (counts.pairs > 0), 0, np.nan)
        pairs = counts.pairs + blank
        slope = slopes.at(np.array([(pairs - 1) // 2, pairs // 2])).mean(axis=0)

        normal, n_eff, dof = NormalScore(tested.variance, continuity=1), ranker.n, np.array(np.inf)
        statistic, pvalue = normal.statistic(tested.score), normal.pvalue(tested.score, self.test)
        outside = self._outside_sens_interval(counts)
        if not self.errors.classical:
            law = self._allowing_for_dependence(tile, slopes, slope, tested)
            n_eff, dof = ranker.n + law.n_eff_change, law.dof
            statistic = law.statistic(tested.score)
            pvalue = self.errors.at_least(law.pvalue(tested.score, self.test), pvalue)
            critical = self.errors.at_least(law.critical(self.test), normal.critical(self.test))
            # With nothing but ties, every slope is the same.
            outside = np.where(tested.variance == 0, 0, np.ceil((pairs - critical) / 2) - 1)
        low, high = slopes.at(np.array([outside, pairs - 1 - outside]) + blank)
        open_low, open_high = self.test.interval(slope, outside)
        results = {
            "slope": slope,
            "intercept": slopes.y_median - slope * slopes.x_median,
            "tau": counts.score / pairs,
            "statistic": statistic,
            "pvalue": pvalue,
            "ci_low": open_low if self.test.alternative == "less" else low,
            "ci_high": open_high if self.test.alternative == "greater" else high,
            "n_eff": n_eff,
            "dof": dof,
        }
        if self.span:
            times = np.where(ranker.valid, tile.column("time"), np.nan)
            results["span"] = np.fmax.reduce(times, axis=1) - np.fmin.reduce(times, axis=1)
        return {name: values + blank for name, values in results.items()} | {"n": ranker.n}

    def _outside_sens_interval(self, counts: Concordance) -> Array:
        """How many slopes lie beyond each end, rounded as scipy does."""
        variance = np.where(counts.sen_variance >= 0, counts.sen_variance, counts.variance)
        reach = special.ndtri(self.test.probability) * np.sqrt(variance)
        return np.maximum(np.rint((counts.pairs - reach) / 2) - 1, 0)

    def _allowing_for_dependence(
        self, tile: Tile, slopes: PairSlopes, slope: Array, tested: Concordance
    ) -> StudentScore:
        """S is nearly the sum of these two scores' products, so it shares a regression's errors."""
        ranker = slopes.ranker
        residuals = ranker.centred(slopes.residual_ranks(slope)) / ranker.by_sample(ranker.counts)
        scores = with_series(tile, {"x": ranker.centred(slopes.x_ranks), "y": residuals})
        model = Model(("x",), groups=self.model.groups)
        estimate = swept(self.errors.sweeps(model), scores)
        return StudentScore.of(tested.variance, ranker.n - ranker.levels, estimate)
