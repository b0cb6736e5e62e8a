"""Maps on cartopy's axes. Nothing here asks cartopy for data, which it would download."""

import inspect
from typing import Any

import numpy as np

from xregr.plots.grids import Grid
from xregr.stats.core.statistic import Array

#: A cell that a projection makes wider than this share of the world may lie on its cut.
_WIDEST_CELL = 0.05


def _crs() -> Any:
    try:
        from cartopy import crs
    except ImportError as error:
        raise ImportError("projection= needs cartopy. Install it: pip install cartopy") from error
    return crs


def projection_of(projection: Any, grid: Grid) -> Any:
    """One of cartopy's. Given by name, it is centred on a region, or for the globe on Greenwich."""
    crs = _crs()
    if isinstance(projection, crs.Projection):
        return projection
    kind = getattr(crs, str(projection), None)
    if not (isinstance(kind, type) and issubclass(kind, crs.Projection)):
        raise ValueError(
            f"projection must be one of cartopy.crs or its name, such as 'Robinson' or "
            f"'LambertConformal', not {projection!r}."
        )
    west, east, south, north = grid.extent
    middle, options = (south + north) / 2, inspect.signature(kind).parameters
    meridian = (west + east) / 2 if east - west < 350 else 0
    centre: dict[str, Any] = {"central_longitude": meridian, "central_latitude": middle}
    if abs(middle) > 10:
        centre["standard_parallels"] = (south + middle) / 2, (north + middle) / 2
        centre["cutoff"] = -30 * np.sign(middle)
    return kind(**{name: value for name, value in centre.items() if name in options})


def degrees_on(ax: Any, grid: Grid) -> Any:
    """The system of the grid's coordinates on cartopy's axes, and None on plain ones."""
    return _degrees(grid) if hasattr(ax, "coastlines") else None


def _degrees(grid: Grid) -> Any:
    if grid.scales:
        raise ValueError(
            f"A projection needs latitude and longitude, which {list(grid.order)} are not. Add "
            f"them as coordinates, or draw on plain axes."
        )
    return _crs().PlateCarree()


def limits(projection: Any, grid: Grid) -> Array:
    """The least and greatest x, and y, at which the projection shows the grid."""
    points = projection.transform_points(_degrees(grid), *grid.outermost())[..., :2].reshape(-1, 2)
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        raise ValueError("The projection shows none of the grid. Centre it, or give it by name.")
    world = np.array([projection.x_limits, projection.y_limits])
    ends = np.clip([points.min(axis=0), points.max(axis=0)], *world.T).T
    # The points may just miss the world's edge.
    return np.where(abs(ends - world) < 0.02 * np.diff(world), world, ends)


def fit_to_grid(ax: Any, grid: Grid, labelled: bool) -> None:
    """Fit new axes to the grid, under a graticule."""
    x, y = limits(ax.projection, grid)
    ax.set(xlim=x, ylim=y)
    lines = ax.gridlines(
        draw_labels={"bottom": "x", "left": "y", "geo": "y"} if labelled else False,
        x_inline=False, y_inline=False, rotate_labels=False, color="0.3", alpha=0.35, linewidth=0.4,
    )  # fmt: skip
    lines.xlabel_style = lines.ylabel_style = {"size": "small"}


def projected_outlines(outlines: Array, crs: Any, projection: Any) -> tuple[Array, Array]:
    """Those that project corner by corner; and the rest as they were, for cartopy to cut."""
    placed = projection.transform_points(crs, outlines[..., 0], outlines[..., 1])[..., :2]
    seen = np.isfinite(placed).all(axis=2)
    size = np.ptp(np.where(seen[..., None], placed, 0), axis=1).max(axis=1)
    whole = seen.all(axis=1) & (size < _WIDEST_CELL * np.ptp(projection.x_limits))
    return placed[whole], outlines[seen.any(axis=1) & ~whole]
