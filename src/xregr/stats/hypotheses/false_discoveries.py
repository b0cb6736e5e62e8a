"""Benjamini and Hochberg's control of the false discovery rate."""

from functools import partial

import numpy as np

from xregr.stats.core.statistic import Array, Output, Reduction, Sweep, Tile, keep_summary


def threshold(alpha: float) -> Reduction:
    """The largest of the p-values "y" that counts as a discovery, or -1 if none does."""
    sweep = Sweep(partial(_threshold, alpha), None, keep_summary)
    return Reduction([sweep], dict, {"threshold": Output()})


def _threshold(alpha: float, tile: Tile, _: None) -> dict[str, Array]:
    ordered = np.sort(tile.floats("y"), axis=0)
    ranks = np.arange(1, len(ordered) + 1)[:, None]
    # The allowance keeps a p-value that equals its bound from failing by rounding.
    passing = ordered * (~np.isnan(ordered)).sum(axis=0) <= alpha * ranks * (1 + 1e-14)
    return {"threshold": np.where(passing, ordered, -1).max(axis=0)}
