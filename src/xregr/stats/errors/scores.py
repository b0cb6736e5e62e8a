"""A fit seen through sets of its samples, such as time blocks: all that its errors need."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xregr.stats.core.lane_layout import LANES, empty_lanes, to_lanes
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.moments import Moments
from xregr.stats.core.statistic import Array

#: About the most numbers in one batch of scores, which should stay in the processor's cache.
BATCH = 2**18


@dataclass(frozen=True)
class Scores:
    """For some packs of cells.

    Each parameter has a regressor x and an influence u: its error is the sum of ``u e`` over the
    samples, and the hat matrix is the sum of ``u x'`` over the parameters. A block has the weight
    c, and sums over its samples.
    """

    #: (block,): their numbers.
    places: Array
    #: (pack, 2, block, lane): ``sqrt(c)`` and ``z = sum(e) / sqrt(c)``.
    blocks: Array
    #: (pack, 4, parameter, block, lane): ``sum(x) / sqrt(c)``, the loading
    #: ``a = sum(u) / sqrt(c)``, the score within the block ``sum(u e) - a z``, and the spread
    #: there ``sum(u u) - a a``.
    terms: Array
    #: (pack, 5, lane): the samples, the residuals' degrees of freedom and sum of squares, and
    #: what harmonics take from independent z's squares and from their neighbours' products.
    fit: Array


@dataclass(frozen=True)
class Contrasts:
    """A fit's residual, regressors and influences, as weights on its centred variables."""

    #: (row, 1 + variable, cell): the residual, each slope's regressor, and each parameter's
    #: influence. Only the level's has a weight on 1.
    weights: Array
    rss: Array

    @classmethod
    def of(cls, fit: Solution) -> "Contrasts":
        size = len(fit.slopes) + 1
        weights, slopes = np.zeros((2 * size, size + 1, len(fit.n))), np.arange(1, size)
        weights[0, 1:-1], weights[0, -1], weights[slopes, slopes] = -fit.slopes, 1, 1
        weights[size, 0], weights[size + 1 :, 1:-1] = (
            fit.model.intercept / fit.weight,
            fit.inverse[1:, 1:],
        )
        return cls(weights, fit.rss)

    def swapped(self) -> "Contrasts":
        """For the fit of the last regressor on the others and y."""
        weights, size = self.weights.copy(), len(self.weights) // 2
        precision = weights[0, 1:, None] * weights[0, 1:] / self.rss
        precision[:-1] += weights[size + 1 :, 1:]
        weights[0, 1:] = precision[-2] / precision[-2, -2]
        weights[size - 1, -2:] = [[0], [1]]
        weights[size + 1 :, 1:] = np.delete(
            precision - precision[:, -2, None] * weights[0, 1:], -2, 0
        )
        return Contrasts(weights, 1 / precision[-2, -2])

    def scores(
        self, summary: Moments, cells: Array | slice, means: Array, fit: Array
    ) -> Iterator[Scores]:
        """Of the slots in a summary of some cells, whose variables have these means.

        Each batch overwrites the last.
        """
        from xregr.stats.kernels.blocks import project

        weights, size = to_lanes(self.weights[..., cells]), len(self.weights) // 2
        weights[:, :, 0] -= np.einsum("pivl,pvl->pil", weights[:, :, 1:], to_lanes(means))
        fit, places = to_lanes(fit), summary.slots.astype(np.float64)
        packs = min(max(BATCH // (len(places) * 4 * size * LANES), 1), len(fit))
        blocks = empty_lanes((packs, 2, len(places), LANES))
        terms = empty_lanes((packs, 4, size, len(places), LANES))
        for start in range(0, len(fit), packs):
            own, count = slice(start, start + packs), min(packs, len(fit) - start)
            batch = Scores(places, blocks[:count], terms[:count], fit[own])
            project(summary.sums[own], weights[own], batch.blocks, batch.terms)
            yield batch
