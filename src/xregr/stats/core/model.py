"""What y is fitted to."""

from dataclasses import dataclass

import numpy as np

from xregr.stats.core.statistic import Array, Tile


@dataclass(frozen=True)
class Model:
    """Names of tile arrays. The response is "y".

    The cycle is a level for each of `groups` sets of samples, such as calendar months or pooled
    series, and within each set the `harmonics`.
    """

    predictors: tuple[str, ...] = ()
    #: Predictors that are held fixed and not reported.
    given: tuple[str, ...] = ()
    harmonics: tuple[str, ...] = ()
    groups: int = 0
    intercept: bool = True
    #: None asks for one more sample than there are parameters.
    min_count: int | None = None
    #: Tile arrays with one value a cell, for the solution to carry.
    constants: tuple[str, ...] = ()
    #: The harmonics' values at some times through the year.
    phases: tuple[tuple[float, ...], ...] = ()

    @property
    def regressors(self) -> tuple[str, ...]:
        return (*self.given, *self.predictors)

    @property
    def variables(self) -> tuple[str, ...]:
        return (*self.harmonics, *self.regressors, "y")

    @property
    def has_cycle(self) -> bool:
        return bool(self.groups or self.harmonics)

    def slots(self, tile: Tile) -> Array | None:
        """Each sample's group, if there are any."""
        return groups_of(tile) if self.groups else None


def groups_of(tile: Tile) -> Array:
    """The sum of the codes for a sample's time of year or day, and for its pooled series."""
    codes = [tile.column(name) for name in ("phase", "first group") if name in tile.arrays]
    return sum(codes[1:], codes[0].astype(np.intp)) if codes else np.zeros(tile.shape[0], np.intp)
