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
    waves = _waves(years, count)
    # In a long record, a few of the steps mostly settle it.
    if any(_all_year(_days(some)) for some in (years[:: len(years) // 4096 | 1], years)):
        return waves, _waves(np.arange(36) / 36, count)
    days = _days(years)
    per_day = np.bincount(days)[days]
    waves -= (waves / per_day).sum(axis=1, keepdims=True) / (1 / per_day).sum()
    _, sizes, directions = np.linalg.svd(waves, full_matrices=False)
    directions = directions[sizes > 1e-9 * np.sqrt(len(years))]
    return directions, directions[:, np.unique(days // 3, return_index=True)[1]]


def _days(years: Array) -> Array:
    return ((years - np.floor(years)) * 365).astype(np.intp)


def _all_year(days: Array) -> bool:
    covered = np.flatnonzero(np.bincount(days))
    return np.diff(covered, append=covered[0] + 365).max() <= _LONGEST_HOLE


def _waves(years: Array, count: int) -> Array:
    from xregr.stats.kernels.waves import fill_waves

    waves = np.empty((2 * count, len(years)))
    fill_waves(years, waves)
    return waves
