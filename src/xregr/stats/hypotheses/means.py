"""The t-test and one-way analysis of variance."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import special

from xregr.stats.core.inference import Test
from xregr.stats.core.statistic import COUNT, Array, Output, Reduction, Tile
from xregr.stats.errors.method import Errors
from xregr.stats.hypotheses import two_samples
from xregr.stats.hypotheses.group_means import Grouping, GroupMeans, NullScatter

_TTEST = ("difference", "stderr", "statistic", "pvalue", "ci_low", "ci_high", "cohens_d", "dof")


@dataclass(frozen=True)
class TTest:
    errors: Errors
    test: Test
    sigma: float | None = None
    min_count: int | None = None

    def against(self, number: float, paired: bool = False) -> Reduction:
        """Of "y", or if `paired` of "y" less "x0"."""
        sweeps, report = Grouping(1, paired).tested(self.errors), partial(self._report, number)
        return Reduction(sweeps, report, self._outputs(1), tile_cells=1024 if paired else 4096)

    def masked(self) -> Reduction:
        """Of "y" where "x0" is 1 against "y" where it is 0."""
        return Reduction(
            Grouping(2).tested(self.errors), partial(self._report, 0), self._outputs(2)
        )

    def composite(self, above: float | None, below: float | None) -> Reduction:
        """Of "y" where "x0" is above one threshold against "y" where it is below the other."""
        masked = _on_changed(self.masked(), partial(_in_phases, above, below))
        outputs = {name: masked.outputs[name] for name in _TTEST}
        outputs |= {"mean_above": Output(), "mean_below": Output(), "n": COUNT}
        outputs |= {"n_above": COUNT, "n_below": COUNT}
        return replace(masked, report=self._report_phases, outputs=outputs)

    def two_samples(self, in_step: bool) -> Reduction:
        """Of "y" against "x0", each of which is a packed sample."""
        sweep = two_samples.side_by_side(self.errors, in_step)
        return Reduction([sweep], partial(self._report, 0), self._outputs(2), tile_cells=1024)

    @staticmethod
    def _outputs(groups: int) -> dict[str, Output]:
        outputs = dict.fromkeys(_TTEST, Output()) | {"n": COUNT}
        return outputs | ({"n_other": COUNT} if groups > 1 else {})

    def _report_phases(self, found: tuple[GroupMeans, NullScatter]) -> dict[str, Array]:
        sums = found[0]
        enough = (sums.n >= max(self.min_count or 1, 1)) & np.isfinite(sums.squares)
        below, above = np.where(enough, sums.centre + sums.means, np.nan)
        counts = {"n": sums.n.sum(axis=0), "n_above": sums.n[1], "n_below": sums.n[0]}
        return self._report(0, found) | counts | {"mean_above": above, "mean_below": below}

    def _report(self, number: float, found: tuple[GroupMeans, NullScatter]) -> dict[str, Array]:
        sums, chance = found
        n = sums.n
        difference = sums.means[-1] - (sums.means[0] if len(n) > 1 else number - sums.centre)
        spread = np.sqrt(sums.squares.sum(axis=0) / (n - 1).sum(axis=0))
        known = self.sigma is not None
        if self.sigma is not None:
            chance, spread = (
                _with_known_sigma(chance, sums.independent(), self.sigma),
                np.array(self.sigma),
            )
        unknown = self.errors.unknown
        stderr, dof = np.sqrt(chance.expected * (1 / n).sum(axis=0)) + unknown, chance.dof + unknown
        results = {
            "difference": difference,
            "stderr": stderr,
            "cohens_d": difference / spread,
            "dof": dof,
        }
        results |= self.test.columns(difference, stderr, dof)
        needed = (1 if known else 2) if self.min_count is None else max(self.min_count, 1)
        valid = (n >= needed).all(axis=0) & np.isfinite(difference + sums.squares.sum(axis=0))
        if not known:
            # One sample has a mean, but nothing to judge it by.
            alone = (n < 2).any(axis=0)
            results = {
                k: np.where(alone & (k != "difference"), np.nan, v) for k, v in results.items()
            }
        return _blanked(results, valid) | {"n": n[-1], "n_other": n[0]}


def _in_phases(above: float | None, below: float | None, tile: Tile) -> Tile:
    """With 1 in "x0" for the high phase and 0 for the low. One without a threshold is the rest."""
    index, stored = tile.floats("x0"), tile.arrays["x0"].dtype
    # In single precision, a value of 0.4 would otherwise exceed a threshold of 0.4.
    rounded = stored.type if stored.kind == "f" else float
    high = index >= rounded(below) if above is None else index > rounded(above)
    low = index <= rounded(above) if below is None else index < rounded(below)
    return tile.replacing({"x0": np.where(high | low, high, np.float32(np.nan))})


def _on_changed(reduction: Reduction, change: Callable[[Tile], Tile]) -> Reduction:
    sweeps = [
        replace(s, summarise=partial(_changed, change, s.summarise)) for s in reduction.sweeps
    ]
    return replace(reduction, sweeps=sweeps)


def _changed(
    change: Callable[[Tile], Tile], summarise: Callable[..., object], tile: Tile, state: object
) -> object:
    return summarise(change(tile), state)


def _with_known_sigma(chance: NullScatter, classical: NullScatter, sigma: float) -> NullScatter:
    """Only the factor by which serial correlation raises the variance is left to estimate."""
    factor = np.where(classical.expected > 0, chance.expected / classical.expected, 1)
    noise = np.where(
        classical.expected > 0, 1 / chance.dof - 1 / classical.dof, 0 * chance.expected
    )
    return NullScatter(sigma**2 * factor, 1 / np.maximum(noise, 0))


def anova(groups: int, errors: Errors, min_count: int | None) -> Reduction:
    """Of "y", among the groups that "x0" numbers."""
    names = ("statistic", "pvalue", "r2", "dof_between", "dof_within")
    outputs = dict.fromkeys(names, Output()) | {"n": COUNT}
    report = partial(_anova, errors, min_count or 0)
    return Reduction(Grouping(groups).tested(errors), report, outputs, tile_cells=1024)


def _anova(
    errors: Errors, min_count: int, found: tuple[GroupMeans, NullScatter]
) -> dict[str, Array]:
    sums, chance = found
    n, met = sums.n.sum(axis=0), (sums.n > 0).sum(axis=0)
    between = (sums.n * (sums.means - (sums.shares * sums.means).sum(axis=0)) ** 2).sum(axis=0)
    within = sums.squares.sum(axis=0)
    classical = special.fdtrc(met - 1, n - met, between / sums.pooled.expected)
    chance, dof = (chance, sums.numerator_dof()) if errors.cautious else (sums.pooled, met - 1)
    statistic = between / chance.expected + errors.unknown
    results = {
        "statistic": statistic,
        "pvalue": np.maximum(special.fdtrc(dof, chance.dof, statistic), classical),
        "r2": between / (between + within),
        "dof_between": dof,
        "dof_within": chance.dof,
    }
    valid = (met > 1) & (n > met) & (n >= min_count) & np.isfinite(between + within)
    return _blanked(results, valid) | {"n": n}


def _blanked(results: dict[str, Array], valid: Array) -> dict[str, Array]:
    return {name: np.where(valid, values, np.nan) for name, values in results.items()}
