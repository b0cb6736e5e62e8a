"""Transforms that take a fit, or a part of it, out of y."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.matrices import dot
from xregr.stats.core.model import Model
from xregr.stats.core.moments import IN_PLACE, Removal, subtract
from xregr.stats.core.statistic import Array, Output, Tile, Transform


def without_fit(model: Model, dtype: DTypeLike) -> Transform:
    return _transform(model, _write_residuals, dtype)


def without_predictors(model: Model, dtype: DTypeLike, keep_mean: bool) -> Transform:
    """Leaves in the cycle, and the part of what is given."""
    return _transform(model, partial(_write_less_predictors, keep_mean), dtype)


def _transform(model: Model, write: Callable[..., None], dtype: DTypeLike) -> Transform:
    return Transform([solving_sweep(model)], write, {"y": Output(dtype=dtype)}, tile_size=IN_PLACE)


def _write_residuals(tile: Tile, solution: Solution, out: Mapping[str, Array]) -> None:
    solution.residuals(tile, out["y"])


def _write_less_predictors(
    keep_mean: bool, tile: Tile, solution: Solution, out: Mapping[str, Array]
) -> None:
    centre, point = solution.centre, solution.cycle.middle
    slopes = solution.slopes.copy()
    slopes[: len(solution.model.given)] = 0
    if keep_mean:
        point = np.vstack([solution.mean[:-1], -centre[-1]])
    offset = np.where(solution.valid, point[-1] - dot(slopes, point[:-1]), np.nan)
    removal = Removal(centre, offset[None, None], slopes[None, :, None])
    subtract(tile, [*solution.model.regressors, "y"], removal, out["y"])
