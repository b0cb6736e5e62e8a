"""Transforms that take a fit, or a part of it, out of y."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.matrices import dot
from xregr.stats.core.model import Model
from xregr.stats.core.moments import IN_PLACE, Removal, subtract
from xregr.stats.core.statistic import Array, Output, Sweep, Tile, Transform


def without_fit(model: Model, dtype: DTypeLike) -> Transform:
    return _transform(model, model.variables, _whole_fit, dtype)


def without_predictors(model: Model, dtype: DTypeLike, keep_mean: bool) -> Transform:
    """Leaves in the cycle, and the part of what is given."""
    names = [*model.regressors, "y"]
    return _transform(model, names, partial(_predictors_part, keep_mean), dtype)


def _transform(
    model: Model, names: Sequence[str], part: Callable[[Solution], Removal], dtype: DTypeLike
) -> Transform:
    """Of each cell's fit it keeps only what to subtract, as all wait for the second reading."""
    sweep = solving_sweep(model)
    sweep = replace(sweep, finish=partial(_part_of, sweep, part))
    return Transform(
        [sweep], partial(_write, names), {"y": Output(dtype=dtype)}, tile_size=IN_PLACE
    )


def _part_of(sweep: Sweep, part: Callable[[Solution], Removal], summary: Any, _: None) -> Removal:
    return part(sweep.finish(summary, None))


def _write(names: Sequence[str], tile: Tile, removal: Removal, out: Mapping[str, Array]) -> None:
    subtract(tile, names, removal, out["y"])


def _whole_fit(solution: Solution) -> Removal:
    return solution.removal([len(solution.slopes)], len(solution.slopes))


def _predictors_part(keep_mean: bool, solution: Solution) -> Removal:
    centre, point = solution.centre, solution.cycle.middle
    slopes = solution.slopes.copy()
    slopes[: len(solution.model.given)] = 0
    if keep_mean:
        point = np.vstack([solution.mean[:-1], -centre[-1]])
    offset = np.where(solution.valid, point[-1] - dot(slopes, point[:-1]), np.nan)
    return Removal(centre.copy(), offset[None, None], slopes[None, :, None])
