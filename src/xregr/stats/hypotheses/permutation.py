"""The block permutation test. docs/resampling.md has the formulas."""

from dataclasses import dataclass

import numpy as np

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.lane_layout import LANES, from_lanes, to_lanes
from xregr.stats.core.matrices import diagonal
from xregr.stats.core.statistic import Array, Reduction, Tile
from xregr.stats.hypotheses.resampling import (
    Blocks,
    Draws,
    resampling_reduction,
    students_moves,
    tested_slopes,
    with_tails_of,
)
from xregr.stats.models.regression import Regression

#: A shuffle that correlates x with itself more than this has left it as it was.
_UNMOVED = 1 - 1e-10
#: Fewer blocks than this have too few orders to improve on the default errors.
_AMPLE_BLOCKS = 7


@dataclass(frozen=True)
class PermutationTest:
    """Unless the regression's errors are "iid", they set the spread of the shuffled slopes."""

    regression: Regression
    draws: Draws

    def reduction(self) -> Reduction:
        return resampling_reduction(self.regression, self.draws, self._resample, {})

    def _resample(self, tile: Tile, estimate: Estimate) -> dict[str, Array]:
        solution = estimate.solution
        blocks = Blocks(tile, solution, self.draws)
        slopes, overlaps = _shuffles(blocks)
        # A shuffle is as extreme as the sample when the null slope is this far below the fitted.
        shifts = np.where(overlaps < _UNMOVED, slopes / (1 - overlaps), np.nan)
        if self.regression.errors.classical:
            shifts *= np.sqrt((solution.n - 2) / solution.dof)[:, None]
            estimate = blocks.independent_estimate() if self.draws.length != 1 else estimate
        else:
            # Shuffling m independent values gives correlations of variance 1 / (m - 1).
            own_dof = np.clip(1 / _mean_square(overlaps) - 1, 1, solution.n[:, None])
            spread = np.sqrt(_mean_square(slopes) * (own_dof + 1) / own_dof)
            t = shifts / np.where(spread > 0, spread, 1)
            error = np.sqrt(diagonal(estimate.covariance))[1:, :, None]
            shifts = error * with_tails_of(estimate.dof[1:, :, None], t, own_dof)
            if (few := solution.valid & (blocks.held < _AMPLE_BLOCKS)).any():
                normal = self.draws.normal(len(estimate.dof))
                shifts[:, few] = students_moves(estimate, few, normal)[1:]
        results = self.regression.report(estimate)
        replicates = results["slope"][..., None] - shifts
        return results | tested_slopes(self.regression, blocks, results, replicates, tied=True)


def _mean_square(values: Array) -> Array:
    return (values**2).mean(axis=-1, keepdims=True)


def _shuffles(blocks: Blocks) -> Array:
    """The slopes of the shuffled residuals, and of each shuffled predictor, on that predictor less
    its fit on the others: (2, predictor, cell, resample)."""
    from xregr.stats.kernels.resamples import shuffled_products

    draws, inverse = blocks.draws, blocks.inverse[1:, 1:]
    alone = np.einsum("ijc,jsc->sic", inverse / diagonal(inverse)[:, None], blocks.variables[1:-1])
    residuals = np.broadcast_to(blocks.variables[-1][:, None], alone.shape)
    order = np.argsort(blocks.places, kind="stable")
    products = np.full((2, draws.count, *alone.shape[1:]), np.nan)
    for cells in _cells_by_gaps(blocks):
        first, count = cells[0], int(blocks.counts[cells[0]])
        rows = order[blocks.counted[order, first]]
        codes = blocks.places[rows] // blocks.widths[first] - blocks.firsts[first]
        edges = np.searchsorted(codes, np.arange(count + 1))
        x, e = (v[..., cells][rows].reshape(len(rows), -1) for v in (alone, residuals))
        # Series with gaps of their own would leave most lanes idle.
        by_sample = x.shape[1] * _rows_of_lanes(edges).sum() < len(rows) / 2
        lanes = (_samples_in_lanes if by_sample else _series_in_lanes)(x, e, edges)
        for batch, orders in draws.orders(count):
            part = np.empty((len(lanes[0]), 2, len(orders), LANES))
            shuffled_products(*lanes, orders.astype(np.uint32), part)
            part = np.einsum("spol->pos", part) if by_sample else from_lanes(part, x.shape[1])
            products[:, batch][..., cells] = part.reshape(2, len(orders), len(inverse), -1)
    return np.ascontiguousarray(np.moveaxis(products * diagonal(inverse), 1, -1))


def _series_in_lanes(x: Array, e: Array, edges: Array) -> tuple[Array, ...]:
    """The kernel's arguments for (sample, series) values."""
    x, e = to_lanes(x), to_lanes(e)
    return x.reshape(len(x), -1), x, e, edges, np.diff(edges) * LANES


def _samples_in_lanes(x: Array, e: Array, edges: Array) -> tuple[Array, ...]:
    """The same, with a pack for each series, and its blocks padded with zeros to whole rows."""
    lengths, rows = np.diff(edges), np.append(0, np.cumsum(_rows_of_lanes(edges)))
    fixed, padded = (
        np.zeros((x.shape[1], len(x) + LANES)),
        np.zeros((2, x.shape[1], rows[-1] * LANES)),
    )
    places = np.arange(len(x)) + np.repeat(rows[:-1] * LANES - edges[:-1], lengths)
    fixed[:, : len(x)], padded[..., places] = x.T, (x.T, e.T)
    return fixed, *padded.reshape(2, len(fixed), -1, LANES), rows, lengths


def _rows_of_lanes(edges: Array) -> Array:
    return -(-np.diff(edges) // LANES)


def _cells_by_gaps(blocks: Blocks) -> list[list[int]]:
    """The valid cells, in groups that have the same samples."""
    groups: dict[bytes, list[int]] = {}
    for cell in np.flatnonzero(blocks.solution.valid):
        groups.setdefault(blocks.counted[:, cell].tobytes(), []).append(int(cell))
    return list(groups.values())
