"""Natural Earth's coastlines, from the copy that the package holds."""

import math
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from xregr.stats.core.statistic import Array

FILE = Path(__file__).with_name("data") / "coastlines.npz"
SCALES = COARSE, FINE = "110m", "50m"
STEPS_A_DEGREE = 100
#: With more degrees than this to the inch, the fine lines would clot.
_MOST_FOR_FINE = 20
_STYLE = {"edgecolor": "black", "facecolor": "none", "linewidth": 0.6, "zorder": 1.8}


@cache
def lines(scale: str) -> list[Array]:
    """Each is (point, 2): longitudes from -180 to 180, and latitudes."""
    with np.load(FILE) as held:
        points = held[f"steps_{scale}"].cumsum(axis=1, dtype=np.int16).T / STEPS_A_DEGREE
        return np.split(points, held[f"lengths_{scale}"].cumsum()[:-1])


def draw_coastlines(ax: Any, degrees_an_inch: float, crs: Any = None) -> Any:
    """Within the axes' limits, which stay. `crs` is cartopy's for longitude and latitude."""
    from matplotlib.collections import LineCollection
    from matplotlib.patheffects import withStroke

    # A pale edge shows them on dark cells too.
    style = {**_STYLE, "path_effects": [withStroke(linewidth=1.5, foreground="white", alpha=0.28)]}
    every = lines(COARSE if degrees_an_inch > _MOST_FOR_FINE else FINE)
    if crs is not None:
        from cartopy.feature import ShapelyFeature
        from shapely import LineString

        return ax.add_feature(ShapelyFeature(map(LineString, every), crs), **style)
    (west, east), (south, north) = sorted(ax.get_xlim()), sorted(ax.get_ylim())
    low, high = (np.array([end(line, axis=0) for line in every]) for end in (np.min, np.max))
    seen = []
    for turn in range(math.floor((west + 180) / 360), math.ceil((east + 180) / 360)):
        shift = np.array([360 * turn, 0])
        inside = ((low + shift <= (east, north)) & (high + shift >= (west, south))).all(axis=1)
        seen += [every[index] + shift for index in np.flatnonzero(inside)]
    return ax.add_collection(LineCollection(seen, **style), autolim=False)  # type: ignore[arg-type]
