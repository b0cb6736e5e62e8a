"""Runs a statistic over numpy or dask arrays. Knows no labels and no formula."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xregr.engine import eager
from xregr.engine.slab import Slab
from xregr.stats.core.statistic import Statistic


class TooManyReadings(ValueError):
    """Whole series would need too many readings of the input. Holds their number, and a chunk
    size for each axis of cells that would need one."""


def run(statistics: Sequence[Statistic], slabs: Sequence[Slab]) -> list[dict[str, Any]]:
    """Run each statistic on its slab. Lazy ones share their readings of the input.

    Each result has its own axes, then the cells', then for a transform the reduced ones.
    """
    if all(isinstance(array, np.ndarray) for slab in slabs for array in slab.arrays.values()):
        return eager.run_on_threads(statistics, slabs)
    from xregr.engine import lazy

    return lazy.build(statistics, slabs)
