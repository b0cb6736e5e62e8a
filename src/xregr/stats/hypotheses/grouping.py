"""The sweeps that sum a tile's samples by group, and test the groups' means."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from xregr.stats.core import moments
from xregr.stats.core.estimate import Estimate, raised
from xregr.stats.core.gapless import Summary
from xregr.stats.core.model import Model
from xregr.stats.core.moments import Moments
from xregr.stats.core.statistic import Array, Sweep, Tile
from xregr.stats.errors.layout import Layout, Unfinished, finishing_sweep, merge_each
from xregr.stats.errors.method import Errors
from xregr.stats.errors.time_blocks import TimeBlocks
from xregr.stats.hypotheses.changed_tiles import COPIED, on_changed
from xregr.stats.hypotheses.group_means import GroupMeans, NullScatter


@dataclass(frozen=True)
class Grouping:
    """Sums "y". Several groups are numbered from 0 by `codes`."""

    groups: int
    weighted: bool = False
    codes: str = "x0"

    def tested(self, errors: Errors, model: Model) -> list[Sweep]:
        """The sweeps that end in the `GroupMeans` and their `NullScatter`."""
        if model.has_cycle:
            finish = partial(self._about_cycle, errors)
            last = Sweep(self._residuals, merge_each, finish, 6 * self.groups, tile_size=COPIED)
            return [*self.fitted(errors, model), last]
        if not isinstance(errors, TimeBlocks):
            return [self.sweep(errors, classically)]
        return self.in_own_blocks(errors, partial(_inflation, errors), serially)

    def fitted(self, errors: Errors, model: Model) -> list[Sweep]:
        """The sweeps that end in the `Estimate` of the model's cycle and the groups' means."""
        names = tuple(f"group {g}" for g in range(1, self.groups))
        sweeps = errors.sweeps(replace(model, predictors=names, min_count=None))
        return on_changed(sweeps, self._with_indicators, 4 * COPIED // self.groups)

    def sweep(self, errors: Errors, finish: Callable[[list[GroupMeans]], object]) -> Sweep:
        """`finish` gets the sums by any time blocks of the axis, then those by any series."""
        slots = errors.axis_blocks + errors.pooled if isinstance(errors, TimeBlocks) else 1
        summarise, end = partial(self._at_axis_width, errors), partial(self._finish, finish)
        return Sweep(summarise, merge_each, end, 3 * self.groups * slots, 0, moments.IN_PLACE)

    def in_own_blocks(
        self,
        errors: TimeBlocks,
        conclude: Callable[[GroupMeans, Layout], Sequence[Array]],
        finish: Callable[[list[GroupMeans], Sequence[Array]], object],
    ) -> list[Sweep]:
        """As `sweep`, and `finish` also gets what `conclude` finds in each cell's own blocks."""
        first = self.sweep(errors, partial(_begin, errors, conclude))
        conclude = partial(self._conclude, conclude)
        return [first, finishing_sweep(self._finer, conclude, finish, first.size)]

    def _at_axis_width(self, errors: Errors, tile: Tile, _: None) -> list[Moments]:
        sets = [np.zeros(tile.shape[0])]
        if isinstance(errors, TimeBlocks):
            sets = [errors.axis_layout.codes(tile)]
            sets += [tile.column("series")] if errors.pooled else []
        summaries = [self._summarise(tile, codes) for codes in sets]
        return [*summaries, self._counted(tile)] if self.weighted else summaries

    def _finish(self, finish: Callable[..., object], summaries: list[Moments], _: None) -> object:
        if not self.weighted:
            return finish([GroupMeans.of(summary, self.groups) for summary in summaries])
        n = GroupMeans.of(summaries[-1], self.groups).n
        return finish([GroupMeans.of(summary, self.groups, n) for summary in summaries[:-1]])

    def _finer(self, _: object, layout: Layout, tile: Tile) -> Moments:
        return self._summarise(tile, layout.codes(tile))

    def _conclude(
        self,
        conclude: Callable[..., Sequence[Array]],
        sums: list[GroupMeans],
        layout: Layout,
        summary: Summary,
    ) -> Sequence[Array]:
        summary, n = layout.in_order(summary, self.groups), sums[0].n[:, layout.cells]
        return conclude(GroupMeans.of(summary, self.groups, n), layout)

    def _counted(self, tile: Tile) -> Moments:
        """With a weight of 1 for each sample that has any."""
        if self.weighted:
            tile = tile.replacing({"weights": tile.floats("weights") > 0})
        return self._summarise(tile, np.zeros(tile.shape[0]))

    def _summarise(self, tile: Tile, sets: Array) -> Moments:
        first = self.groups * sets.astype(np.intp)
        codes = tile.floats(self.codes) if self.groups > 1 else np.zeros((1, 1))
        if codes.shape[1] == 1:
            slots = np.nan_to_num(first + codes[:, 0], nan=-1).astype(np.intp)
            return moments.summarise(tile, ["y"], slots)
        # Slots are the same in all cells, so groups that differ by cell are taken one at a time.
        weights = tile.floats("weights") if self.weighted else np.float32(1)
        return moments.merge([
            moments.summarise(tile.replacing({"weights": weights * (codes == g)}), ["y"], first + g)
            for g in range(self.groups)
        ])  # fmt: skip

    def _with_indicators(self, tile: Tile) -> Tile:
        if self.groups == 1:
            return tile
        codes = tile.floats(self.codes)
        return tile.replacing(
            {f"group {g}": (codes == g) + 0 * codes for g in range(1, self.groups)}
        )

    def _residuals(self, tile: Tile, estimate: Estimate) -> list[Moments]:
        left = tile.replacing({"y": estimate.solution.residuals(self._with_indicators(tile))})
        return [self._summarise(left, np.zeros(tile.shape[0])), self._counted(tile)]

    def _about_cycle(
        self, errors: Errors, summaries: list[Moments], estimate: Estimate
    ) -> tuple[GroupMeans, NullScatter]:
        """For one group or two, so that the fit's last parameter is the one to test."""
        fit, n = estimate.solution, GroupMeans.of(summaries[1], self.groups).n
        sums, unit = GroupMeans.of(summaries[0], self.groups, n), fit.inverse[-1, -1]
        indicators = np.eye(self.groups)[:, 1:, None]
        means = ((indicators - fit.anchor) * fit.slopes).sum(axis=1)
        sums = replace(
            sums,
            centre=fit.level,
            means=np.where(fit.valid, means, np.nan),
            squares=sums.squares * (fit.rss > 0),
            dof=sums.dof * fit.dof / sums.pooled.dof,
            worth=sums.weight * (1 / sums.weight).sum(axis=0) / unit,
        )
        if not errors.cautious:
            return classically([sums])
        factor = np.maximum(estimate.covariance[-1:, -1] / (unit * fit.variance), 1)
        return sums, sums.serial(factor, estimate.dof[-1:])


def _begin(
    errors: TimeBlocks, conclude: Callable[..., Sequence[Array]], sums: list[GroupMeans]
) -> Unfinished:
    finer = errors.finer(sums[0].steps, sums[0].n.sum(axis=0) > 0)
    return Unfinished(sums, conclude(sums[0], errors.axis_layout), finer)


def _inflation(errors: TimeBlocks, sums: GroupMeans, _: Layout) -> tuple[Array, Array]:
    return sums.inflation(errors)


def classically(sums: list[GroupMeans]) -> tuple[GroupMeans, NullScatter]:
    return sums[0], sums[0].independent()


def serially(sums: list[GroupMeans], found: Sequence[Array]) -> tuple[GroupMeans, NullScatter]:
    """Given the sums by block and by any series, and the inflation in each cell's own blocks."""
    factor, dof = found
    for by_series in sums[1:]:
        factor, dof = raised(factor, dof, *by_series.among_series())
    return sums[0], sums[0].serial(factor, dof)
