"""One model at many lags of a predictor that all cells share, with y loaded once for several."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from xregr.stats.core import gapless, moments
from xregr.stats.core.lane_layout import LANES
from xregr.stats.core.model import Model
from xregr.stats.core.moments import Moments
from xregr.stats.core.statistic import Array, Reduction, Tile

#: Lags summed together. More would not fit in the first-level cache.
_BATCH = 13


def at_each_lag(reduction: Reduction, model: Model, shifted: Array) -> Reduction:
    """For a reduction whose one sweep is the model's moments.

    `shifted` is the predictor as (lag, row), and the tile array "row" indexes it.
    """
    (sweep,) = reduction.sweeps
    together = replace(
        sweep,
        summarise=partial(_summarise, model, shifted),
        merge=_merge,
        finish=partial(_finish, sweep.finish, reduction.report),
        size=sweep.size * len(shifted),
    )
    axes = {"lag": len(shifted)}
    outputs = {name: replace(output, axes=axes) for name, output in reduction.outputs.items()}
    return Reduction([together], dict, outputs, max(min(10_000 // len(shifted), 4096), LANES))


def _summarise(model: Model, shifted: Array, tile: Tile, _: None) -> list[tuple[int, Moments]]:
    """For each batch: the number of cells, and moments whose cells are those at each lag."""
    columns = shifted[:, tile.column("row")]
    batches = np.array_split(columns, -(-len(columns) // _BATCH))
    return [(tile.shape[1], _batch(model, batch, tile)) for batch in batches]


def _batch(model: Model, columns: Array, tile: Tile) -> Moments:
    (x,) = model.predictors
    lagged = {f"lag {i}": column[:, None] for i, column in enumerate(columns)}
    others = [name for name in model.variables if name != x]
    names = [*lagged, *others]
    every, codes = replace(tile, arrays={**tile.arrays, **lagged}), model.slots(tile)
    joint = gapless.summarise(every, names, codes) or moments.summarise(
        every, names, codes, apart=len(lagged)
    )
    own = [[names.index(lag if name == x else name) for name in model.variables] for lag in lagged]
    parts = [joint.select(np.array(own))]

    # The joint sums leave out the rows that only some lags have, as at the ends of x.
    missing = np.isnan(columns)
    rows = np.flatnonzero(missing.any(axis=0) & ~missing.all(axis=0))
    if len(rows):
        own_rows = tile.of_rows(rows)
        ends = [replace(own_rows, arrays={**own_rows.arrays, x: c[rows]}) for c in lagged.values()]
        parts.append(
            _side_by_side([moments.summarise(t, model.variables, model.slots(t)) for t in ends])
        )
    return moments.merge(parts)


def _side_by_side(parts: list[Moments]) -> Moments:
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("sums", "centre", "totals")
    }
    return replace(parts[0], cells=len(arrays["sums"]) * LANES, **arrays)


def _merge(summaries: Any) -> list[tuple[int, Moments]]:
    return [
        (batches[0][0], moments.merge([batch for _, batch in batches]))
        for batches in zip(*summaries, strict=True)
    ]


def _finish(
    finish: Callable[..., Any],
    report: Callable[..., Mapping[str, Array]],
    summary: list[tuple[int, Moments]],
    _: None,
) -> dict[str, Array]:
    cells = summary[0][0]
    padded = -(-cells // LANES) * LANES
    reports = [report(finish(batch, None)) for _, batch in summary]
    return {
        name: np.concatenate([own[name] for own in reports]).reshape(-1, padded)[:, :cells]
        for name in reports[0]
    }
