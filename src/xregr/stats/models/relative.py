"""Slopes in per cent of y's mean."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.model import Model
from xregr.stats.core.statistic import Array, Reduction, Tile, keep_summary, swept

_SCALED = ("slope", "stderr", "ci_low", "ci_high")
#: A mean this far below the spread is a mean of 0 but for rounding, as that of anomalies is.
_NO_MEAN = 1e-5


def per_cent_of_mean(solution: Solution) -> Array:
    """The factor from y's units. It is positive, so that a rise stays a rise."""
    size = np.abs(solution.centre[-1] + solution.mean[-1])
    spread = np.sqrt(np.maximum(solution.about_mean, 0) / solution.weight)
    return 100 / np.where(size > _NO_MEAN * spread, size, np.nan)


def in_per_cent(reduction: Reduction, model: Model) -> Reduction:
    """For a line that is found in one sweep of whole series. ``basis_slope`` keeps y's units."""
    (sweep,) = reduction.sweeps
    summarise = partial(_summarise, reduction, model)
    outputs = {**reduction.outputs, "basis_slope": reduction.outputs["slope"]}
    whole = replace(sweep, summarise=summarise, merge=None, finish=keep_summary)
    return replace(reduction, sweeps=[whole], report=dict, outputs=outputs)


def _summarise(reduction: Reduction, model: Model, tile: Tile, _: None) -> Mapping[str, Array]:
    results = reduction.report(swept(reduction.sweeps, tile))
    factor = per_cent_of_mean(swept([solving_sweep(model)], tile))
    scaled = {name: results[name] * factor for name in _SCALED if name in results}
    return {"basis_slope": results["slope"], **results, **scaled}
