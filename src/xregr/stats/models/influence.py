"""How much each sample matters to a least-squares fit."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.model import Model
from xregr.stats.core.residuals import ALONE, Residuals
from xregr.stats.core.statistic import Array, Output, Tile, Transform

_MEASURES = ("leverage", "studentized", "cooks_distance")


def influence(model: Model, dtype: DTypeLike, threshold: float | None) -> Transform:
    """`threshold` is the Cook's distance above which a sample is an outlier: by default 4 / n."""
    outputs = dict.fromkeys(_MEASURES, Output(dtype=dtype))
    outputs["outlier"] = Output(dtype=np.bool_)
    write = partial(_write, threshold)
    return Transform([solving_sweep(model)], write, outputs, tile_cells=1024, tile_size=2**17)


def _write(
    threshold: float | None, tile: Tile, solution: Solution, out: Mapping[str, Array]
) -> None:
    from xregr.stats.kernels.deletion import deletion_effects

    rss, dof = solution.rss, solution.dof
    scales = [
        np.where(rss > 0, 1 / rss, np.nan),
        np.where(dof > 1, dof - 1, np.nan),
        dof / (solution.n - dof),
    ]
    found = np.empty((len(_MEASURES), *tile.shape))
    deletion_effects(*Residuals(tile, solution).with_gaps(), ALONE, np.array(scales), found)
    for name, values in zip(_MEASURES, found, strict=True):
        out[name][...] = values
    np.greater(found[-1], 4 / solution.n if threshold is None else threshold, out=out["outlier"])
