"""The t-test and one-way analysis of variance."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from xregr.stats.core import moments
from xregr.stats.core.estimate import Estimate
from xregr.stats.core.inference import Test
from xregr.stats.core.lane_layout import from_lanes
from xregr.stats.core.model import Model
from xregr.stats.core.statistic import (
    COUNT,
    Array,
    Output,
    Reduction,
    Sweep,
    Tile,
    blanked,
    keep_summary,
    swept,
)
from xregr.stats.errors.method import Errors
from xregr.stats.hypotheses import two_samples
from xregr.stats.hypotheses.changed_tiles import COPIED, on_changed, on_differences
from xregr.stats.hypotheses.group_means import GroupMeans, NullScatter
from xregr.stats.hypotheses.grouping import Grouping
from xregr.stats.models.regression import joint_test

_TESTED = ("stderr", "statistic", "pvalue", "ci_low", "ci_high", "cohens_d", "dof", "n_eff")
_OF_A_TEST = dict.fromkeys(("difference", *_TESTED), Output()) | {"n": COUNT}
_OF_TWO = _OF_A_TEST | {"n_other": COUNT}


@dataclass(frozen=True)
class TTest:
    """Its model gives the cycle and the `min_count`."""

    model: Model
    errors: Errors
    test: Test
    weighted: bool = False
    sigma: float | None = None

    def against(self, number: float) -> Reduction:
        """Of "y"."""
        sweeps = Grouping(1, self.weighted).tested(self.errors, self.model)
        return Reduction(sweeps, partial(self._report, number), _OF_A_TEST)

    def paired(self) -> Reduction:
        """Of "y" less "x0"."""
        single = self.against(0)
        return replace(single, sweeps=on_differences(single.sweeps, "x0"), tile_cells=1024)

    def masked(self) -> Reduction:
        """Of "y" where "x0" is 1 against "y" where it is 0."""
        sweeps = Grouping(2, self.weighted).tested(self.errors, self.model)
        return Reduction(sweeps, partial(self._report, 0), _OF_TWO)

    def composite(self, above: float | None, below: float | None) -> Reduction:
        """Of "y" where "x0" is above one threshold against "y" where it is below the other."""
        phases = partial(_in_phases, above, below)
        sweeps = on_changed(self.masked().sweeps, phases, moments.IN_PLACE)
        means = dict.fromkeys(("mean_above", "mean_below"), Output())
        counts = dict.fromkeys(("n_above", "n_below"), COUNT)
        return Reduction(sweeps, self._report_phases, _OF_A_TEST | means | counts)

    def packed(self, in_step: bool) -> Reduction:
        """Of "y" against "x0", each of which is a packed sample."""
        sweep = two_samples.side_by_side(self.errors, in_step)
        return Reduction([sweep], partial(self._report, 0), _OF_TWO, tile_cells=1024)

    def unpaired(self, packing: two_samples.Packing) -> Reduction:
        """Of "y" against "x0", where both are valid, on tiles of whole series."""
        each = packing.reduction()
        sweep = two_samples.packed_side_by_side(each, self.errors)
        return replace(self.packed(in_step=True), sweeps=[sweep], reads=each.reads)

    def _report_phases(self, found: tuple[GroupMeans, NullScatter]) -> dict[str, Array]:
        sums = found[0]
        enough = (sums.n >= (self.model.min_count or 1)) & np.isfinite(sums.squares)
        below, above = np.where(enough, sums.centre + sums.means, np.nan)
        counts = {"n": sums.n.sum(axis=0), "n_above": sums.n[1], "n_below": sums.n[0]}
        results = self._report(0, found) | counts | {"mean_above": above, "mean_below": below}
        return results | {"n_eff": results["n_eff"] / sums.n[1] * counts["n"]}

    def _report(self, number: float, found: tuple[GroupMeans, NullScatter]) -> dict[str, Array]:
        sums, chance = found
        n = sums.n
        difference = sums.means[-1] - (sums.means[0] if len(n) > 1 else number - sums.centre)
        squares, mean_weight = sums.squares.sum(axis=0), sums.weight.sum(axis=0) / n.sum(axis=0)
        variance = squares / sums.pooled.dof
        if known := self.sigma is not None:
            variance = (self.sigma or 0) ** 2 * mean_weight
            chance = _with_known_variance(chance, sums.independent(), variance)
        unknown = self.errors.unknown
        stderr = np.sqrt(chance.expected * (1 / sums.worth).sum(axis=0)) + unknown
        results = self.test.columns(difference, stderr, chance.dof + unknown) | {
            "stderr": stderr,
            "cohens_d": difference / np.sqrt(variance / mean_weight),
            "dof": chance.dof + unknown,
            "n_eff": sums.n_eff(chance) / n.sum(axis=0) * n[-1] + unknown,
        }
        # One sample has a mean, but nothing to judge it by.
        results = blanked(results, (sums.dof.min(axis=0) > 0) | known) | {"difference": difference}
        needed = (1 if known else 2) if self.model.min_count is None else self.model.min_count
        valid = (n >= max(needed, 1)).all(axis=0) & np.isfinite(difference + squares)
        return blanked(results, valid) | {"n": n[-1], "n_other": n[0]}


def _in_phases(above: float | None, below: float | None, tile: Tile) -> Tile:
    """With 1 in "x0" for the high phase and 0 for the low. One without a threshold is the rest."""
    index, stored = tile.floats("x0"), tile.arrays["x0"].dtype
    # In single precision, a value of 0.4 would otherwise exceed a threshold of 0.4.
    rounded: Any = stored.type if stored.kind == "f" else float
    high = index >= rounded(below) if above is None else index > rounded(above)
    low = index <= rounded(above) if below is None else index < rounded(below)
    return tile.replacing({"x0": np.where(high | low, high, np.float32(np.nan))})


def in_full_windows(reduction: Reduction) -> Reduction:
    """With only counts where "y" or "x0" has a gap, whichever group the step would be in."""
    sweep = Sweep(partial(_if_full, reduction), None, keep_summary, tile_size=COPIED)
    return replace(reduction, sweeps=[sweep], report=dict)


def _if_full(reduction: Reduction, tile: Tile, _: None) -> dict[str, Array]:
    results = dict(reduction.report(swept(reduction.sweeps, tile)))
    full = (
        from_lanes(moments.summarise(tile, ["x0", "y"]).totals, tile.shape[1])[0] == tile.shape[0]
    )
    counts = {name: results[name] for name, output in reduction.outputs.items() if output == COUNT}
    return blanked(results, full) | counts


def _with_known_variance(
    chance: NullScatter, classical: NullScatter, variance: Array
) -> NullScatter:
    """Only the factor by which serial correlation raises the variance is left to estimate."""
    factor = np.where(classical.expected > 0, chance.expected / classical.expected, 1)
    noise = np.where(
        classical.expected > 0, 1 / chance.dof - 1 / classical.dof, 0 * chance.expected
    )
    return NullScatter(variance * factor, 1 / np.maximum(noise, 0), chance.factor)


def anova(grouping: Grouping, model: Model, errors: Errors) -> Reduction:
    """Of "y", among the groups that "x0" numbers."""
    names = ("statistic", "pvalue", "r2", "dof_between", "dof_within", "dof", "n_eff")
    outputs = dict.fromkeys(names, Output()) | {"n": COUNT}
    if model.has_cycle:
        report = partial(_anova_with_cycle, errors, model.min_count or 0)
        return Reduction(grouping.fitted(errors, model), report, outputs, tile_cells=1024)
    report = partial(_anova, errors, model.min_count or 0)
    return Reduction(grouping.tested(errors, model), report, outputs, tile_cells=1024)


def _anova_with_cycle(errors: Errors, min_count: int, estimate: Estimate) -> dict[str, Array]:
    """The regression's test of all the groups' indicators together."""
    fit, found = estimate.solution, joint_test(estimate, errors)
    used, count = fit.independent, fit.independent.sum(axis=0)
    dof = count / np.where(used, 1 / estimate.dof[1:], 0).sum(axis=0)
    slopes = np.eye(len(used) + 1)[1:, :, None]
    n_eff = estimate.n_eff(slopes, estimate.variance_of(slopes)[0])
    results = {
        "statistic": found["f_statistic"],
        "pvalue": found["f_pvalue"],
        "r2": found["r2"],
        "dof_between": count,
        "dof_within": dof,
        "dof": dof,
        "n_eff": np.where(used, n_eff, 0).sum(axis=0) / count,
    }
    return blanked(results, fit.valid & (fit.n >= min_count)) | {"n": fit.n}


def _anova(
    errors: Errors, min_count: int, found: tuple[GroupMeans, NullScatter]
) -> dict[str, Array]:
    sums, chance = found
    n, met = sums.n.sum(axis=0), (sums.n > 0).sum(axis=0)
    between = (sums.worth * (sums.means - (sums.shares * sums.means).sum(axis=0)) ** 2).sum(axis=0)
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
        "dof": chance.dof + errors.unknown,
        "n_eff": sums.n_eff(chance) + errors.unknown,
    }
    valid = (met > 1) & (n > met) & (n >= min_count) & np.isfinite(between + within)
    return blanked(results, valid) | {"n": n}
