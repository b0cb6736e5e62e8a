"""The default errors along time. docs/methods.md has the formulas."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import ClassVar, NamedTuple

import numpy as np

from xregr.stats.core import moments
from xregr.stats.core.estimate import Estimate, raised
from xregr.stats.core.fitting import model_moments, solving_sweep
from xregr.stats.core.gapless import Gapless, Summary
from xregr.stats.core.lane_layout import LANES, empty_lanes, packs, side_by_side
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.matrices import diagonal
from xregr.stats.core.model import Model
from xregr.stats.core.statistic import SHORT, Array, Sweep, Tile
from xregr.stats.errors import complete
from xregr.stats.errors.layout import (
    FEWEST_BLOCKS,
    MOST_BLOCKS,
    Layout,
    Unfinished,
    finishing_sweep,
    layouts,
    merge_each,
    narrowest,
)
from xregr.stats.errors.method import Errors
from xregr.stats.errors.pooling import among_series
from xregr.stats.errors.scores import Contrasts, Scores

#: A fit without its blocks' sums holds about as much as this many of them.
_TRIANGLES = 16


class Variances(NamedTuple):
    """The parts of each parameter's variance. A noise is one over a part's degrees of freedom."""

    #: For independent errors of unit variance.
    unit: Array
    between: Array
    between_noise: Array
    within: Array
    within_noise: Array
    #: Of the blocks' whole scores.
    long_run: Array
    blocks: Array
    #: The blocks that the fit leaves.
    spare: Array
    #: As many equal blocks as would share the parameter's leverage as evenly.
    effective: Array

    def averaged(self, shares: Array) -> Variances:
        """Over parameters that add up to 0, each in units of its own."""
        sizes = {name: getattr(self, name) / self.unit for name in _SIZES}
        mean = Variances(*np.nansum(shares * self._replace(**sizes), axis=1, keepdims=True))
        # Their scores are as good as independent.
        free = np.maximum(np.count_nonzero(shares, axis=0) - 1, 1)
        return mean._replace(within_noise=mean.within_noise / free, effective=mean.effective * free)


_SIZES = ("unit", "between", "within", "long_run")


class Inflation(NamedTuple):
    """How many times each parameter's variance is the classical one."""

    factor: Array
    dof: Array
    #: As in `Variances`.
    effective: Array
    #: A matrix with the parameters' correlations.
    joint: Array


@dataclass(frozen=True)
class TimeBlocks(Errors):
    reads = ("calendar step", "series")
    description = "auto (time blocks, allowing for serial correlation)"
    classical = False
    cautious = True
    #: A regressor is time by another name if a line in time explains this share of it.
    straight: ClassVar[float] = 0.99

    #: The first and last step of the whole axis.
    span: tuple[int, int] = (0, 0)
    most: int = MOST_BLOCKS
    #: The number of series, if there are several.
    pooled: int = 0
    #: Whether the predictor is time, so that a bend is signal.
    trend: bool = False
    #: The frequency of each harmonic, in turns a step.
    waves: tuple[float, ...] = ()
    symmetric: bool = False

    def for_correlation(self) -> TimeBlocks:
        return replace(self, symmetric=True)

    @cached_property
    def axis_layout(self) -> Layout:
        shift = int(narrowest(*self.span, self.most))
        return Layout(shift, 2 * self.most, slice(None), self.span[0] >> shift)

    @property
    def axis_blocks(self) -> int:
        return (self.span[1] >> self.axis_layout.shift) - self.axis_layout.base + 1

    def finer(self, steps: Array, valid: Array) -> list[Layout]:
        """For the cells with these first and last steps that need narrower blocks than the axis."""
        return layouts(steps, valid, self.most, done=self.axis_layout.shift)

    def inflation(
        self, batches: Iterator[Scores], variance: Array, shares: Array | None = None
    ) -> Inflation:
        """Against independent errors with this `variance`.

        With (parameter, cell) `shares`, it is that mean over the parameters.
        """
        first, cells, done = next(batches), len(variance), 0
        size, lanes = first.within.shape[1], (packs(cells), LANES)
        planes = np.empty((len(Variances._fields), size, *lanes))
        joint = np.empty((size * (shares is None), size, *lanes))
        for batch in itertools.chain([first], batches):
            self._variances(batch, done, planes, joint)
            done += len(batch.rss)
        parts, joint = Variances(*side_by_side(planes, cells)), side_by_side(joint, cells)
        if shares is not None:
            parts = parts.averaged(shares)
        total = parts.between + parts.within
        share = np.fmax(parts.within / total, 0)
        dof = 1 / ((1 - share) ** 2 * parts.between_noise + share**2 * parts.within_noise)
        total, dof = raised(total, dof, parts.long_run, np.fmax(parts.effective - 1, 1))
        factor = np.fmax(total / (parts.unit * variance), 1)
        blank = np.where(parts.blocks > FEWEST_BLOCKS - 0.5, 0, np.nan)
        return Inflation(factor + blank, np.maximum(dof, 1) + blank, parts.effective, joint)

    def _variances(self, scores: Scores, first: int, planes: Array, joint: Array) -> None:
        """Fill in these packs of (..., pack, lane) arrays, from the `first` on."""
        from xregr.stats.kernels.blocks import FACTS, OWN, variances

        size, blocks = scores.within.shape[1:3]
        work = (empty_lanes((OWN + 2 * size, blocks, LANES)), np.empty((size, FACTS, LANES)))
        variances(tuple(scores), 0.0 if self.trend else self.straight, *work, first, planes, joint)

    def sweeps(self, model: Model) -> list[Sweep]:
        size = self.axis_blocks * moments.entries(len(model.regressors) + 1)
        series = self.pooled * moments.entries(len(model.regressors) + 1)
        finishing = finishing_sweep(self._summarise, self._conclude, self._estimate, size)
        if not model.has_cycle:
            by_block, begin = partial(self._at_axis_width, model), partial(self._begin, model)
            first = Sweep(by_block, merge_each, begin, size + series, tile_size=moments.IN_PLACE)
            short = _TRIANGLES * moments.entries(len(model.regressors) + 1) + series
            return [replace(sweep, short_size=short) for sweep in (first, finishing)]
        # Moments for each month of each block would outweigh the data, so cells with gaps are
        # read again.
        solve = solving_sweep(model)
        first = replace(
            solve,
            summarise=partial(self._with_cycle, model),
            merge=complete.merge,
            finish=partial(self._after_cycle, model),
            size=solve.size + size,
        )
        finishing = replace(finishing, size=size + series)
        if self.pooled:
            summarise, finish = partial(_and_by_series, finishing), partial(_with_series, finishing)
            finishing = replace(finishing, summarise=summarise, finish=finish, needed=None)
        return [first, finishing]

    def _at_axis_width(self, model: Model, tile: Tile, _: None) -> list[Summary]:
        later = _in_batches(tile) and tile.shape[0] <= SHORT
        by_block = model_moments(model, tile, self.axis_layout.codes(tile), later=later)
        by_series = [model_moments(model, tile, tile.column("series"))] if self.pooled else []
        return [by_block, *by_series]

    def _with_cycle(self, model: Model, tile: Tile, _: None) -> list[Summary]:
        # The fit of x on y would need the squares of y less its cycle.
        ahead = None if self.symmetric else complete.summarise(model, tile, self.axis_layout)
        return ahead or [model_moments(model, tile, model.slots(tile))]

    def _begin(self, model: Model, summaries: list[Summary], _: None) -> Unfinished:
        fit = self._seen(Solution(summaries[0], model))
        fit = fit.with_series(summaries[1]) if self.pooled else fit
        found = self._conclude(fit, self.axis_layout, summaries[0])
        return Unfinished(fit, found, self.finer(fit.solution.steps, fit.solution.valid))

    def _after_cycle(self, model: Model, summaries: list[Summary], _: None) -> Unfinished:
        by_group, *ahead = summaries
        solution = Solution(by_group, model)
        fit = replace(self._seen(solution), gapless=isinstance(by_group, Gapless))
        steps, valid = solution.steps, solution.valid
        if ahead and not self.finer(steps, valid):
            by_block = complete.without_cycle(solution, *ahead)
            return Unfinished(fit, self._conclude(fit, self.axis_layout, by_block), [])
        shape = solution.inverse.shape
        found = [np.full(own, np.nan) for _ in fit.views for own in (*[shape[1:]] * 3, shape)]
        return Unfinished(fit, found, layouts(steps, valid, self.most))

    def _seen(self, solution: Solution) -> _Fit:
        direct = Contrasts.of(solution)
        return _Fit(solution, (direct, direct.swapped()) if self.symmetric else (direct,))

    @staticmethod
    def _summarise(fit: _Fit, layout: Layout, tile: Tile) -> Summary:
        return fit.summarise(tile, layout.cells, layout.codes(tile))

    def _conclude(self, fit: _Fit, layout: Layout, summary: Summary) -> list[Array]:
        solution, cells = fit.solution, layout.cells
        summary, dof = layout.in_order(summary), solution.dof[cells]
        lost = self._lost_to_harmonics(solution, layout)
        totals, means = np.array([solution.n[cells], dof, *lost]), fit.means(summary, cells)
        found: list[Array] = []
        for view in fit.views:
            batches = view.scores(summary, cells, means, totals)
            found += self.inflation(batches, view.rss[cells] / dof)
        return found

    def _lost_to_harmonics(self, solution: Solution, layout: Layout) -> Array:
        """What they take from independent block errors' squares and neighbours' products.

        It matters in records of a few years, whose blocks are shorter than a season.
        """
        if not self.waves:
            return np.zeros((2, len(solution.n)))[:, layout.cells]
        turns, cycle = np.array(self.waves) * 2**layout.shift, solution.cycle
        seen = (np.sinc(turns) / np.sinc(self.waves)) ** 2
        fitted = (cycle.parameters / cycle.levels - 1)[layout.cells] / len(turns)
        return np.outer([seen.sum(), seen @ np.cos(2 * np.pi * turns)], np.nan_to_num(fitted))

    def _estimate(self, fit: _Fit, found: Sequence[Array]) -> Estimate:
        solution = fit.solution
        views = [Inflation(*found[k : k + 4]) for k in range(0, len(found), 4)]
        for k, series in enumerate(fit.series):
            views[k] = Inflation(*raised(*views[k][:2], *series), *views[k][2:])
        direct = views[0]
        factor, dof = _either_way(*views) if self.symmetric else direct[:2]
        # The residuals of a perfect fit are rounding error, which differs with the chunks.
        perfect, blank = solution.rss == 0, 0 * direct.dof
        factor = np.where(perfect, 1 + blank, factor)
        dof = np.minimum(np.where(perfect, np.inf + blank, dof), solution.dof)

        errors = np.sqrt(factor * diagonal(solution.inverse) * solution.variance)
        sizes = np.sqrt(diagonal(direct.joint))
        gains = np.where(~(sizes > 0) & solution.valid, 0 * errors, errors / sizes)
        covariance = np.where(perfect, 0, direct.joint) * gains[:, None] * gains
        covariance[range(len(errors)), range(len(errors))] = errors**2
        return Estimate(solution, covariance, dof, cautious=True)


def _in_batches(tile: Tile) -> bool:
    """Whether to find the blocks' sums only as each batch of cells is scored."""
    return tile.whole and tile.shape[1] > 32 * LANES


def _either_way(direct: Inflation, swapped: Inflation) -> tuple[Array, Array]:
    """A mean of y on x and of x on y. A few events make a sound predictor but a poor response."""
    # A line through the origin has no level to weigh.
    ratio = np.nan_to_num(swapped.effective / direct.effective, nan=1)
    share = 1 / (1 + (1 + (3 * ratio) ** -3) / (1 + (ratio / 3) ** 3))
    factor = share * direct.factor + (1 - share) * swapped.factor
    return factor, 1 / (share / direct.dof + (1 - share) / swapped.dof)


@dataclass(frozen=True)
class _Fit:
    solution: Solution
    #: The fit of y, and for a symmetric test that of x.
    views: tuple[Contrasts, ...]
    #: For each view, what `among_series` gives.
    series: tuple[tuple[Array, Array], ...] = ()
    #: Whether it has a cycle, which is the same for the regressors of every cell.
    gapless: bool = False

    def summarise(self, tile: Tile, cells: Array | slice, codes: Array) -> Summary:
        """The moments of some cells' regressors and y, less any cycle."""
        solution, removal = self.solution, None
        if self.gapless and (found := complete.summarise_again(solution, tile, cells, codes)):
            return found
        if solution.model.has_cycle:
            removal = solution.removal(range(len(solution.centre)), after=0).of_cells(cells)
        later = _in_batches(tile) and not (removal and self.views[1:])
        return model_moments(solution.model, tile, codes, removal, later)

    def means(self, summary: Summary, cells: Array | slice) -> Array:
        """What the fit takes from the variables in such a summary."""
        solution, centre = self.solution, summary.cell_centre
        if solution.model.has_cycle:
            return -centre
        return solution.centre[:, cells] - centre + solution.cycle.means[0][:, cells]

    def with_series(self, summary: Summary) -> _Fit:
        every, none = slice(None), np.empty((0, summary.cells))
        means, dof = self.means(summary, every), self.solution.dof
        found = (
            among_series(v.scores(summary, every, means, none), v.rss / dof) for v in self.views
        )
        return replace(self, series=tuple(found))


def _and_by_series(finishing: Sweep, tile: Tile, state: Unfinished) -> list[Summary]:
    by_series = state.fit.summarise(tile, slice(None), tile.column("series"))
    return [*finishing.summarise(tile, state), by_series]


def _with_series(finishing: Sweep, summaries: list[Summary], state: Unfinished) -> Estimate:
    *by_block, by_series = summaries
    return finishing.finish(by_block, replace(state, fit=state.fit.with_series(by_series)))
