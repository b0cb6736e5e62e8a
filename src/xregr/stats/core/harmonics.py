"""The seasonal cycle of daily and finer data."""

import numpy as np

from xregr.stats.core.statistic import Array

HARMONICS, MOST_HARMONICS = 3, 30
#: The days of the year that may go unsampled before the annual mean is a guess.
_LONGEST_HOLE = 61


def harmonics(years: Array, count: int) -> tuple[Array, Array]:
    """Rows that span the annual harmonics, and average to 0 over the part of the year covered.

    Over one season the plain waves are nearly collinear, so they are made orthogonal there. Also
    gives their values at some times through that part of the year.
    """
    phase = years - np.floor(years)
    waves, days = _waves(phase, count), (phase * 365).astype(np.intp)
    covered = np.flatnonzero(np.bincount(days))
    if np.diff(covered, append=covered[0] + 365).max() <= _LONGEST_HOLE:
        return waves, _waves(np.arange(36) / 36, count)
    per_day = np.bincount(days)[days]
    waves -= (waves / per_day).sum(axis=1, keepdims=True) / (1 / per_day).sum()
    _, sizes, directions = np.linalg.svd(waves, full_matrices=False)
    directions = directions[sizes > 1e-9 * np.sqrt(len(years))]
    return directions, directions[:, np.unique(days // 3, return_index=True)[1]]


def _waves(phase: Array, count: int) -> Array:
    from xregr.stats.kernels.waves import fill_waves

    waves = np.empty((2 * count, len(phase)))
    fill_waves(phase, waves)
    return waves
