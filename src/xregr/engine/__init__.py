"""Runs a statistic over numpy or dask arrays. Knows no labels and no formula."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from xregr.engine import eager
from xregr.engine.slab import Slab
from xregr.stats.core.statistic import Statistic


class TooManyReadings(ValueError):
    """Whole series would need too many readings of the input. Holds their number, and a chunk
    size for each axis of cells that would need one."""


def run(
    statistic: Statistic, arrays: Mapping[str, Any], reduced: int, fills: Mapping[str, float]
) -> dict[str, Any]:
    """Run a statistic along the last `reduced` axes of arrays that broadcast axis by axis.

    Each result has its own axes, then the cells', then for a transform the reduced ones. It is
    lazy if any array is.
    """
    if all(isinstance(array, np.ndarray) for array in arrays.values()):
        return eager.run_on_threads(statistic, Slab(arrays, reduced, fills))
    from xregr.engine import lazy

    return lazy.build(statistic, Slab(arrays, reduced, fills))
