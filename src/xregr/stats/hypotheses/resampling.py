"""What the bootstrap and the permutation test share. docs/resampling.md has the formulas.

Both turn each draw into a replicate of an estimate. Intervals are order statistics of the
replicates and p-values count them, so the two agree.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse, special

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.inference import Test
from xregr.stats.core.lane_layout import LANES
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.matrices import diagonal, matmul
from xregr.stats.core.residuals import Residuals
from xregr.stats.core.statistic import Array, Output, Reduction, Sweep, Tile, keep_summary
from xregr.stats.errors.layout import MOST_BLOCKS, narrowest
from xregr.stats.models.regression import Regression

#: About the most numbers in one working array.
_ROOM = 2**19
#: Degrees of freedom at which Student's t is as good as normal.
_NORMAL = np.array(1e6)
#: Replicates this many standard errors from the null value are equal to it but for rounding.
_TIE = 1e-9
_LEAST = float(np.finfo(np.float64).tiny)


@dataclass(frozen=True)
class Draws:
    """The random draws, which the seed fixes for each number of blocks."""

    count: int
    seed: int
    #: A sample's block is its value in the tile array "place", over `length`. There are `blocks`.
    #: None asks for each cell's own blocks, which are those of the default errors.
    length: int | None = None
    blocks: int = MOST_BLOCKS
    #: Whether p-values go on falling beyond the last replicate.
    open_ended: bool = False

    def _batches(self, draw: Callable[..., Array], blocks: int) -> Iterator[tuple[slice, Array]]:
        size = max(_ROOM // (blocks * LANES), 1) * LANES
        for start in range(0, self.count, size):
            stop = min(start + size, self.count)
            yield slice(start, stop), draw(self.seed, start, stop - start, blocks)

    def with_replacement(self, blocks: int) -> Iterator[tuple[slice, Array]]:
        """Some resamples, and how often each draws each block, as (block, resample)."""
        return self._batches(_with_replacement, blocks)

    def orders(self, blocks: int) -> Iterator[tuple[slice, Array]]:
        """Some resamples, and each one's order of the blocks, as (resample, place)."""
        return self._batches(_orders, blocks)

    def normal(self, rows: int) -> Array:
        """(row, resample): the normal distribution's quantiles, shuffled anew for each row."""
        quantiles = special.ndtri(np.arange(1, self.count + 1) / (self.count + 1))
        return np.random.default_rng(self.seed).permuted(np.tile(quantiles, (rows, 1)), axis=1)


@lru_cache(MOST_BLOCKS)
def _with_replacement(seed: int, start: int, size: int, blocks: int) -> Array:
    drawn = np.random.default_rng([seed, start]).integers(blocks, size=(size, blocks))
    slots = drawn * size + np.arange(size)[:, None]
    return np.bincount(slots.ravel(), minlength=drawn.size).reshape(-1, size).astype(np.uint8)


@lru_cache(MOST_BLOCKS)
def _orders(seed: int, start: int, size: int, blocks: int) -> Array:
    ordered = np.tile(np.arange(blocks, dtype=np.min_scalar_type(blocks)), (size, 1))
    return np.random.default_rng([seed, start]).permuted(ordered, axis=1, out=ordered)


class Blocks:
    """A fit's samples in blocks. The variables are 1, the centred predictors and the residual."""

    def __init__(self, tile: Tile, solution: Solution, draws: Draws) -> None:
        self.solution, self.draws = solution, draws
        self.places, cells = (
            tile.column("place" if draws.length else "calendar step"),
            tile.shape[1],
        )
        #: Each cell's blocks: how many steps wide, the number of the first, and how many.
        self.widths, self.firsts = np.full(cells, draws.length or 1), np.zeros(cells, np.int64)
        self.counts = np.full(cells, draws.blocks)
        if draws.length is None:
            first, last = np.where(solution.valid, solution.steps, 0).astype(np.int64)
            shifts = narrowest(first, last)
            self.widths, self.firsts = 1 << shifts, first >> shifts
            self.counts = (last >> shifts) - self.firsts + 1
        samples = Residuals(tile, solution)
        self.counted = samples.counted
        #: (variable, sample, cell), weighted, and 0 where a sample or a predictor does not count.
        self.variables = np.stack([
            samples.roots,
            *(
                samples.remainder(k, after=0) * own for k, own in enumerate(solution.independent)
            ),
            samples.residuals * (solution.rss > 0),
        ])  # fmt: skip
        self.inverse = solution.inverse.copy()
        self.inverse[0, 0] = 1 / solution.weight
        parameters = 1 + solution.independent.sum(axis=0)
        #: What the residuals lose to the seasonal cycle, which is not fitted again.
        self.cycle_allowance = (solution.n - parameters) / solution.dof

        #: (variable, variable, block, cell): the variables' products.
        self.sums = self._products()
        #: The blocks that hold data, and those of them that the fit leaves.
        self.held = (self.sums[0, 0] > 0).sum(axis=0)
        self.spare = np.where(self.held > parameters, self.held - parameters, np.nan)
        #: The covariance of the level and slopes for independent blocks, without corrections.
        self.sandwich = self.covariance(self.sums[-1, :-1])

    def _products(self) -> Array:
        size, rows, slots = len(self.variables), np.arange(len(self.places)), self.counts.max()
        sums = np.zeros((size, size, slots, len(self.counts)))
        for width in np.unique(self.widths[self.solution.valid]):
            # No cell has more blocks than slots, so cells share those, each from its own first.
            codes = self.places // width % slots
            adder = sparse.csr_array((np.ones(len(rows)), (codes, rows)), (slots, len(rows)))
            cells = np.flatnonzero(self.widths == width)
            own = (self.firsts[cells] + np.arange(slots)[:, None]) % slots, cells
            for i, j in zip(*np.tril_indices(size), strict=True):
                products = adder @ (self.variables[i] * self.variables[j])
                sums[i, j][:, cells] = sums[j, i][:, cells] = products[own]
        return sums

    def covariance(self, scores: Array) -> Array:
        """Of the level and slopes, given independent (parameter, block, cell) scores."""
        pulls = matmul(self.inverse, scores)
        return np.einsum("ibc,jbc->ijc", pulls, pulls)

    def independent_estimate(self) -> Estimate:
        """The fit with errors that take the blocks to be independent."""
        covariance = self.sandwich * self.cycle_allowance * self.held / self.spare
        return Estimate(
            self.solution, covariance, np.broadcast_to(self.spare, covariance.shape[1:])
        )


def with_tails_of(dof: Array, t: Array, own_dof: Array) -> Array:
    """Move values of Student's t to about the same quantiles under other degrees of freedom."""
    values = np.square(t)
    values /= own_dof
    values += 1
    np.log(values, out=values)
    values *= _to_normal(own_dof) / _to_normal(dof)
    np.exp(values, out=values)
    values -= 1
    values *= dof
    return np.copysign(np.sqrt(values, out=values), t, out=values)


def students_moves(fitted: Estimate, cells: Array, normal: Array) -> Array:
    """(parameter, cell, resample) errors as the fit has them, for cells too short to resample."""
    dof = fitted.dof[:, cells, None]
    t = with_tails_of(dof, normal[:, None] * np.ones_like(dof), _NORMAL)
    return t * np.sqrt(diagonal(fitted.covariance))[:, cells, None]


def _to_normal(dof: Array) -> Array:
    """This times log(1 + t^2 / dof) is close to the square of t's normal deviate."""
    return dof * ((8 * dof + 1) / (8 * dof + 3)) ** 2


class Replicates:
    """Draws (..., resample) of an estimate. NaN ones are left out, or `tied` with any value."""

    def __init__(self, values: Array, test: Test, tied: bool = False) -> None:
        self._sorted, self._test = np.sort(values, axis=-1), test
        self._count = values.shape[-1] - np.count_nonzero(np.isnan(values), axis=-1)
        self._ties = values.shape[-1] - self._count if tied else 0
        self._total = np.where(self._count > 0, self._count + self._ties + 1, np.nan)

    def pvalue(self, null: float, alternative: str | None = None) -> Array:
        """The sample itself counts as one draw, so that no p-value is 0."""
        below = np.count_nonzero(self._sorted <= null, axis=-1)
        above = np.count_nonzero(self._sorted >= null, axis=-1)
        tails = {"greater": below, "less": above, "two-sided": np.minimum(below, above)}
        alternative = alternative or self._test.alternative
        share = (tails[alternative] + self._ties + 1) / self._total
        return np.minimum(share * (2 if alternative == "two-sided" else 1), 1)

    def last_before(self, value: float) -> Array:
        """The draw nearest a value that lies beyond them all, or else NaN."""
        low = self._sorted[..., 0]
        high = np.take_along_axis(self._sorted, np.maximum(self._count - 1, 0)[..., None], -1)[
            ..., 0
        ]
        last = np.where(value < low, low, np.where(value > high, high, np.nan))
        return np.where(self._ties == 0, last, np.nan)

    def interval(self, prefix: str = "", bound: float = np.inf) -> dict[str, Array]:
        """The values whose p-value is above 1 - level."""
        test = self._test
        outside = np.floor(np.nan_to_num(self._total) * (1 - test.probability) + 1e-9)
        rank = np.maximum(outside.astype(np.intp) - self._ties, 0)
        ends = {}
        for name, index, limit, open_under in [
            ("ci_low", rank - 1, -bound, "less"),
            ("ci_high", self._count - rank, bound, "greater"),
        ]:
            closed = (rank > 0) & (test.alternative != open_under)
            end = np.take_along_axis(self._sorted, np.where(closed, index, 0)[..., None], -1)
            ends[prefix + name] = np.where(closed, end[..., 0], limit) + 0 * self._total
        return ends


def tested_slopes(
    regression: Regression,
    blocks: Blocks,
    results: Mapping[str, Array],
    slopes: Array,
    tied: bool = False,
) -> dict[str, Array]:
    """The p-values and intervals that (predictor, cell, resample) replicates give.

    Where an interval must widen to hold the classical one, the replicates beyond it move too.
    """
    null, test, solution = regression.null, regression.test, blocks.solution
    slope, stderr = results["slope"], results["stderr"]
    near = np.abs(slopes - null) <= _TIE * stderr[..., None]
    replicates = Replicates(np.where(near, null, slopes), test, tied)
    pvalue, ends = replicates.pvalue(null), replicates.interval()
    if blocks.draws.open_ended:
        # Past the last replicate, the p-value falls as the tail of Student's t does.
        last = replicates.last_before(null)
        past, own = (test.pvalue((slope - at) / stderr, results["dof"]) for at in (null, last))
        falling = (past < own) & (pvalue <= 1 - test.level)
        pvalue = np.where(falling, np.maximum(pvalue * past / own, _LEAST), pvalue)
    pvalue = np.where(np.isnan(results["statistic"]), np.nan, pvalue)
    if regression.errors.cautious:
        error = np.sqrt(diagonal(solution.inverse)[1:] * solution.variance)
        classical = test.columns(slope, error, solution.dof, null)
        pvalue = np.maximum(pvalue, classical["pvalue"])
        for name, wider, beyond in (
            ("ci_low", np.minimum, np.less_equal),
            ("ci_high", np.maximum, np.greater_equal),
        ):
            own, ends[name] = ends[name], wider(ends[name], classical[name])
            moved = np.abs(ends[name] - own) > 0
            tails = beyond(slopes[moved], own[moved, None])
            slopes[moved] += tails * (ends[name] - own)[moved, None]
    return {"pvalue": pvalue, **ends}


def resampling_reduction(
    regression: Regression,
    draws: Draws,
    resample: Callable[[Tile, Estimate], Mapping[str, Array]],
    further: Mapping[str, Output],
) -> Reduction:
    """Fit as `regression` does, then `resample` each cell's whole series."""
    size = len(regression.model.predictors) + 2
    # The test of all slopes together would not be one by resampling.
    outputs = {n: o for n, o in regression.reduction().outputs.items() if not n.startswith("f_")}
    whole = Sweep(resample, None, keep_summary, tile_size=2 * _ROOM // size)
    cells = min(2 * _ROOM // (draws.count * size), 4 * _ROOM // (draws.blocks * size**2))
    sweeps = [*regression.errors.sweeps(regression.model), whole]
    return Reduction(sweeps, dict, outputs | dict(further), max(cells, 1), reads=("place", "time"))
