"""A fit seen sample by sample, for the statistics that need more than moments."""

from functools import cached_property
from itertools import chain

import numpy as np

from xregr.stats.core.least_squares import Solution
from xregr.stats.core.matrices import dot
from xregr.stats.core.model import groups_of
from xregr.stats.core.moments import subtract
from xregr.stats.core.statistic import Array, Tile

#: The leverage above which a sample alone fixes a parameter, and has no residual of its own.
ALONE = 1 - 1e-10


class Residuals:
    """Arrays of (sample, cell), weighted by root weight and 0 where a sample does not count."""

    def __init__(self, tile: Tile, solution: Solution) -> None:
        self.tile, self.solution = tile, solution
        self._residuals = solution.residuals(tile)
        self._weights = tile.floats("weights") if "weights" in tile.arrays else None

    @cached_property
    def counted(self) -> Array:
        present = ~np.isnan(self._residuals)
        return present if self._weights is None else present & (self._weights > 0)

    @cached_property
    def roots(self) -> Array:
        return np.where(self.counted, 1.0 if self._weights is None else np.sqrt(self._weights), 0)

    @cached_property
    def residuals(self) -> Array:
        return self._weighted(self._residuals)

    def _weighted(self, values: Array) -> Array:
        return np.where(self.counted, values if self._weights is None else values * self.roots, 0)

    def remainder(self, variable: int, after: int) -> Array:
        """As `Solution.remainder`."""
        return self._weighted(self.solution.remainder(self.tile, variable, after))

    @cached_property
    def _orthogonal(self) -> list[Array]:
        """Each regressor, less its fit on the cycle and earlier ones. Not weighted or masked."""
        variables = range(len(self.solution.independent))
        return [self.solution.remainder(self.tile, k, after=k) for k in variables]

    @cached_property
    def _groups(self) -> Array:
        return groups_of(self.tile) if self.solution.model.groups else np.zeros(1, np.intp)

    @cached_property
    def _group_share(self) -> Array:
        """One over the total weight of a sample's group."""
        return (self.solution.model.intercept / self.solution.cycle.weights)[self._groups]

    def _unmasked_leverage(self) -> Array:
        cycle, names = self.solution.cycle, self.solution.model.harmonics
        waves = (
            (subtract(self.tile, names[: k + 1], cycle.harmonic_removal(k)), pivots[self._groups])
            for k, pivots in enumerate(cycle.pivots)
        )
        leverage = self._group_share
        for column, pivot in chain(waves, zip(self._orthogonal, self.solution.pivots, strict=True)):
            term = column * column
            term *= pivot
            leverage = np.add(term, leverage, out=term)
        return leverage if self._weights is None else leverage * self._weights

    @cached_property
    def leverage(self) -> Array:
        """The diagonal of the hat matrix."""
        return np.where(self.counted, self._unmasked_leverage(), 0)

    def with_gaps(self) -> tuple[Array, Array]:
        """The residuals, but NaN where a sample does not count, and the leverage where it does."""
        if self._weights is None:
            return self._residuals, self._unmasked_leverage()
        return np.where(self.counted, self.residuals, np.nan), self._unmasked_leverage()

    @cached_property
    def influence(self) -> Array:
        """(parameter, sample, cell): how the level and each slope move with a weighted sample."""
        solution, cycle, level = self.solution, self.solution.cycle, self._group_share
        if names := solution.model.harmonics:
            waves = cycle.harmonic_deviations(
                np.array([*map(self.tile.floats, names)]), self._groups
            )
            level = level - dot(waves, cycle.level_weights[:, self._groups])
        rows = np.zeros((len(self._orthogonal) + 1, *self.tile.shape))
        rows[0] = self._weighted(level) / np.maximum(cycle.levels, 1)
        for k, column in enumerate(self._orthogonal):
            rows[k + 1] = self._weighted(column) * solution.pivots[k]
            rows[1 : k + 1] -= solution.coefficients(k, after=k)[:, None] * rows[k + 1]
        return rows

    def total(self, values: Array) -> Array:
        """Sum (..., sample, cell) over the tile's own samples."""
        return values[..., self.tile.own, :].sum(axis=-2)

    def neighbours(self) -> tuple[Array, Array]:
        """The tile's own rows that have a row one step earlier in their series, and those."""
        steps = self.tile.column("step")
        order = np.argsort(steps, kind="stable")
        found = order[np.searchsorted(steps[order], steps - 1)]
        own = np.arange(len(steps))[self.tile.own]
        later = own[(steps[found] == steps - 1)[own]]
        return later, found[later]
