"""Clouds of samples, readable at any size."""

from typing import Any

import numpy as np

from xregr.plots.drawing import DATA, MARK, Drawing
from xregr.stats.core.statistic import Array

#: More points than this hide each other.
CROWDED = 3000
_MOST_OUTLIERS = 15


def draw_points(
    drawing: Drawing, ax: Any, x: Array, y: Array, role: str = "points", colour: Any = DATA,
    strength: float = 1,
) -> None:  # fmt: skip
    """A crowd is shaded by its density, the densest on top. Less `strength` makes them paler."""
    from matplotlib.colors import to_rgb

    valid = np.isfinite(x) & np.isfinite(y)
    x, y = x[valid], y[valid]
    if len(x) <= CROWDED:
        size, alpha = (
            np.interp(len(x), [50, 400, CROWDED], v) for v in ([22, 11, 6], [0.9, 0.6, 0.4])
        )
        drawing.add(
            role, ax.scatter(x, y, size, color=colour, alpha=alpha * strength, linewidths=0)
        )
        return
    density = _density(x, y)
    order = np.argsort(density)
    depth = strength * (0.3 + 0.7 * np.sqrt(density[order] / density.max()))
    shades = 1 - np.outer(depth, 1 - np.array(to_rgb(colour)))
    drawing.add(role, ax.scatter(x[order], y[order], 4, shades, linewidths=0, rasterized=True))


def draw_series(ax: Any, x: Array, y: Array, colour: Any, alpha: float = 1) -> list[Any]:
    """Broken at gaps, with a marker where that would leave a sample unseen."""
    rows = np.argsort(x)
    x, y = x[rows], y[rows]
    gaps = np.flatnonzero(np.diff(x) > 2.5 * np.median(np.diff(x))) + 1
    x, y = np.insert(x, gaps, x[gaps]), np.insert(y, gaps, np.nan)
    missing = np.isnan(np.pad(y, 1, constant_values=np.nan))
    marked = (missing[:-2] & missing[2:]) | (len(x) <= 60)
    dots = {"marker": "o", "markersize": 3, "markevery": marked}
    return ax.plot(x, y, color=colour, alpha=alpha, linewidth=1.1 if len(x) < 400 else 0.6, **dots)


def _density(x: Array, y: Array, bins: int = 200) -> Array:
    from scipy.ndimage import gaussian_filter

    cells = tuple(((v - v.min()) / (np.ptp(v) or 1) * (bins - 1)).astype(int) for v in (x, y))
    counts = np.bincount(cells[0] * bins + cells[1], minlength=bins**2).reshape(bins, bins)
    return gaussian_filter(counts.astype(float), 3)[cells]


def worst(distance: Array, outlier: Array) -> tuple[Array, str]:
    """The outliers to mark, and their legend. One sample in twenty passes the usual 4/n."""
    rows = np.flatnonzero(outlier)
    if len(rows) <= _MOST_OUTLIERS:
        return rows, "outliers by Cook's distance"
    largest = rows[np.argsort(distance[rows])[-_MOST_OUTLIERS:]]
    return largest, f"{_MOST_OUTLIERS} most influential of {len(rows):,} outliers"


def ring(drawing: Drawing, ax: Any, x: Array, y: Array, label: str | None = None) -> None:
    if len(x):
        style = {"facecolors": "none", "edgecolors": MARK, "linewidths": 1, "zorder": 3}
        drawing.add("outliers", ax.scatter(x, y, 48, label=label, **style))
