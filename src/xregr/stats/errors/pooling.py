"""What persists within each of several pooled series, and so escapes the time blocks."""

from collections.abc import Iterable

import numpy as np

from xregr.stats.core.lane_layout import from_lanes
from xregr.stats.core.statistic import Array
from xregr.stats.errors.scores import Scores

#: The least share of a series' score that its own leverage is taken to leave.
_LEAST_LEFT = 0.02
#: Between these numbers of series, the differences among their own slopes come to count as noise.
_PAIR, _SAMPLE = 2, 5


def among_series(
    batches: Iterable[Scores], variance: Array, shares: Array | None = None
) -> tuple[Array, Array]:
    """As `TimeBlocks.inflation`, by leaving out one series at a time."""
    found = from_lanes(np.concatenate([_jackknife(batch) for batch in batches]), len(variance))
    if shares is not None:
        found = np.nansum(found * shares, axis=1, keepdims=True)
    return found[0] / variance, found[1]


def _jackknife(scores: Scores) -> Array:
    regressors, loadings, spread = scores.terms.swapaxes(0, 1)
    between, sizes = (regressors * loadings).sum(axis=1, keepdims=True), loadings**2 + spread
    unit = sizes.sum(axis=2)
    effective = unit**2 / (sizes**2).sum(axis=2)
    counted = np.clip((effective - _PAIR) / (_SAMPLE - _PAIR), 0, 1)[:, :, None]
    moves = counted * scores.within / np.maximum(1 - spread / unit[:, :, None], _LEAST_LEFT)
    moves += loadings * scores.errors[:, None] / np.maximum(1 - between, _LEAST_LEFT)
    variance = (moves**2).sum(axis=2) * (1 - 1 / effective)
    return np.stack(np.broadcast_arrays(variance / unit, np.maximum(effective - 1, 1)), axis=1)
