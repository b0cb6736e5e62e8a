"""The kernel behind `influence`: what leaving each sample out would do."""

import math

import numpy as np

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import kernel


@kernel
def deletion_effects(
    residuals: Array, leverage: Array, alone: float, scales: Array, out: Array
) -> None:
    """Fill in `out`, (3, sample, cell): leverage, studentized residual and Cook's distance.

    `scales` holds each cell's ``1 / rss``, ``dof - 1`` and ``dof / parameters``. A sample whose
    residual is NaN gets NaN, as does the effect of one whose leverage is above `alone`.
    """
    for row in range(residuals.shape[0]):
        for cell in range(residuals.shape[1]):
            residual = residuals[row, cell]
            own = min(leverage[row, cell], 1.0) + 0 * residual
            inflation = 1 / (1 - own) if own < alone else np.nan
            # The share of the residual sum of squares that would go with the sample.
            share = residual * residual * inflation * scales[0, cell]
            size = math.sqrt(scales[1, cell] * share / max(1 - share, 0.0))
            out[0, row, cell] = own
            out[1, row, cell] = size if residual > 0 else -size
            out[2, row, cell] = share * own * inflation * scales[2, cell]
