"""A fit seen through sets of its samples, such as time blocks: all that its errors need."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from xregr.stats.core.gapless import Gapless, Summary
from xregr.stats.core.lane_layout import LANES, empty_lanes, to_lanes
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.statistic import Array

#: About the most numbers in one batch of scores, which should stay in the processor's cache.
BATCH = 2**19


class Scores(NamedTuple):
    """For some packs of cells.

    Each parameter has a regressor x and an influence u: its error is the sum of ``u e`` over the
    samples, and the hat matrix is the sum of ``u x'`` over the parameters. A block has the weight
    c, and sums over its samples. What does not depend on the errors has one pack, if all the cells
    share it.
    """

    #: (block,): their numbers.
    places: Array
    #: (pack or 1, block, lane): ``sqrt(c)``.
    roots: Array
    #: (pack or 1, 3, parameter, block, lane): ``sum(x) / sqrt(c)``, the loading
    #: ``a = sum(u) / sqrt(c)``, and the spread within the block ``sum(u u) - a a``.
    terms: Array
    #: (pack or 1, 4, lane): the samples, the residuals' degrees of freedom, and what harmonics take
    #: from independent errors' squares and from their neighbours' products.
    fit: Array
    #: (pack, block, lane): ``z = sum(e) / sqrt(c)``.
    errors: Array
    #: (pack, parameter, block, lane): the score within the block, ``sum(u e) - a z``.
    within: Array
    #: (pack, lane)
    rss: Array


@dataclass(frozen=True)
class Contrasts:
    """A fit's residual, regressors and influences, as weights on its centred variables."""

    #: (variable, cell)
    residual: Array
    #: (2, slope, variable, cell): each one's regressor and influence. Unless y is a regressor, they
    #: leave it out.
    slopes: Array
    #: The level's influence.
    share: Array
    rss: Array

    @classmethod
    def of(cls, fit: Solution) -> Contrasts:
        inverse = fit.inverse[1:, 1:]
        slopes = np.stack(
            [np.broadcast_to(np.eye(len(inverse))[..., None], inverse.shape), inverse]
        )
        residual = np.concatenate([-fit.slopes, np.ones((1, len(fit.n)))])
        return cls(residual, slopes, fit.model.intercept / fit.weight, fit.rss)

    def swapped(self) -> Contrasts:
        """For the fit of the last regressor on the others and y."""
        precision = self.residual[:, None] * self.residual / self.rss
        precision[:-1, :-1] += self.slopes[1]
        residual = precision[-2] / precision[-2, -2]
        influences = np.delete(precision - precision[:, -2, None] * residual, -2, 0)
        regressors = np.delete(np.eye(len(residual)), -2, 0)[..., None]
        slopes = np.stack(np.broadcast_arrays(regressors, influences))
        return Contrasts(residual, slopes, self.share, 1 / precision[-2, -2])

    def scores(
        self, summary: Summary, cells: Array | slice, means: Array, fit: Array
    ) -> Iterator[Scores]:
        """Of the slots in a summary of some cells, whose variables have these means.

        Each batch overwrites the last.
        """
        from xregr.stats.kernels.scores import project

        size, slopes = len(self.residual), self.slopes[..., cells]
        residual, rss = (
            to_lanes(_with_one(self.residual[:, cells], means)),
            to_lanes(self.rss[cells]),
        )
        share, means = self.share[cells], means[: slopes.shape[2]]
        if shared := isinstance(summary, Gapless) and len(means) < size:
            one = np.full(LANES, summary.live.argmax())
            slopes, share, means, fit = (own[..., one] for own in (slopes, share, means, fit))
        slopes, share, fit = map(to_lanes, (_with_one(slopes, means), share, fit))

        places = summary.slots.astype(np.float64)
        planes = (1 + size) * 2 + (0 if shared else 3 * size)
        packs = min(max(BATCH // (len(places) * planes * LANES), 1), len(rss))
        row, designs = (len(places), LANES), 1 if shared else packs
        roots, terms = empty_lanes((designs, *row)), empty_lanes((designs, 3, size, *row))
        errors, within = empty_lanes((packs, *row)), empty_lanes((packs, size, *row))
        scales = empty_lanes(row)
        for start in range(0, len(rss), packs):
            own, count = slice(start, start + packs), min(packs, len(rss) - start)
            design = slice(1) if shared else own
            found = (roots[:count], terms[:count], errors[:count], within[:count])
            weights = (residual[own], slopes[design], share[design])
            project(*summary.split(own), weights, found, scales)
            yield Scores(places, *found[:2], fit[design], *found[2:], rss[own])


def _with_one(weights: Array, means: Array) -> Array:
    """(..., variable, cell) weights on the variables less their means, as on ``[1, variables]``."""
    return np.concatenate([-(weights * means).sum(axis=-2, keepdims=True), weights], axis=-2)
