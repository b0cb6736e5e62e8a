"""Dots and hatching over a map's cells."""

import math
from typing import Any

import numpy as np

from xregr.plots.colours import lightness
from xregr.plots.drawing import inches
from xregr.plots.grids import Grid, Stations
from xregr.plots.projections import projected_outlines
from xregr.stats.core.statistic import Array

#: More outlines than this would bloat a PDF.
_MOST_AS_VECTORS = 20_000
_HATCH: dict[str, Any] = {"hatch": "////", "facecolor": "none", "linewidth": 0, "zorder": 1.6}


def stipple(ax: Any, grid: Grid, field: Any, values: Array, marked: Array, crs: Any) -> Any:
    """A dot in each marked cell, or in every few where they are small."""
    cells, x, y = grid.dots(inches(ax))
    room = math.prod(inches(ax)) * 72**2 / x.size
    size = field.get_sizes()[0] / 9 if isinstance(grid, Stations) else np.clip(room / 35, 1.5, 5)
    shown = marked[cells]
    return _points(ax, x[shown], y[shown], field, values[cells][shown], crs, s=size, linewidths=0)


def hatch(ax: Any, grid: Grid, field: Any, values: Array, marked: Array, crs: Any) -> list[Any]:
    """Diagonal lines over exactly the marked cells that have a value, or crosses on stations."""
    marked = marked & ~np.isnan(values)
    if isinstance(grid, Stations):
        size = field.get_sizes()[0] / 2
        style = {"s": size, "marker": "x", "linewidths": min(0.9, size / 10)}
        return [_points(ax, grid.x[marked], grid.y[marked], field, values[marked], crs, **style)]
    # Light lines pale the cells, so only the darkest get them.
    dark = lightness(field.to_rgba(values)) < 0.24
    return [
        layer
        for cells, colour in ((marked & ~dark, "0.15"), (marked & dark, "0.65"))
        for layer in _hatch_outlines(ax, grid.outlines(cells), colour, crs)
    ]


def _hatch_outlines(ax: Any, outlines: Array, colour: str, crs: Any) -> list[Any]:
    from matplotlib.collections import PathCollection, PolyCollection
    from matplotlib.path import Path

    style: dict[str, Any] = {"edgecolor": colour, "rasterized": len(outlines) > _MOST_AS_VECTORS}
    layers: list[Any] = []
    if crs is not None:
        outlines, cut = projected_outlines(outlines, crs, ax.projection)
        layers += [PolyCollection(list(cut), transform=crs, **_HATCH, **style)] * bool(len(cut))
    if len(outlines):
        # One path is far quicker to fill than one for each cell.
        path = Path.make_compound_path_from_polys(outlines)
        layers.append(PathCollection([path], **_HATCH, **style))
    for layer in layers:
        if hasattr(layer, "set_hatch_linewidth"):  # From matplotlib 3.10.
            layer.set_hatch_linewidth(0.5)
    return [ax.add_collection(layer, autolim=False) for layer in layers]


def _points(ax: Any, x: Array, y: Array, field: Any, values: Array, crs: Any, **style: Any) -> Any:
    """Light on dark cells, and dark on light ones."""
    colours = np.where(lightness(field.to_rgba(values))[:, None] < 0.35, [0.9] * 3, [0.1] * 3)
    limits = ax.get_xlim(), ax.get_ylim()
    points = ax.scatter(x, y, color=colours, zorder=2.2, transform=crs or ax.transData, **style)
    ax.set(xlim=limits[0], ylim=limits[1])
    return points
