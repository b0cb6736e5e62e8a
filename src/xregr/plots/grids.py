"""Where a result's cells lie, and how to paint them."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.dims import horizontal
from xregr.plots.positions import Positions
from xregr.results.reading import field_dims
from xregr.stats.core.statistic import Array

MISSING = "0.72"
#: The least distance between stipples, in inches.
_DOT_SPACING = 0.065


@dataclass(frozen=True)
class Grid:
    """Cells in rows and columns, each with a coordinate of its own."""

    #: For each dimension, rows first, the order in which to draw it.
    order: dict[Hashable, Any]
    x: Array
    y: Array
    #: How to mark x and y, unless they are longitude and latitude.
    scales: tuple[Positions, Positions] | None = None
    #: Whether y increases downwards, as depth and pressure do.
    downwards: bool = False

    def arrange(self, values: xr.DataArray) -> Array:
        return values.variable.isel(self.order).transpose(*self.order).values

    @property
    def aspect(self) -> float:
        """Width over height: true at the middle latitude, unless too thin to read."""
        if self.scales:
            return 1.3
        (south, north), (west, east) = ((np.nanmin(v), np.nanmax(v)) for v in (self.y, self.x))
        width = (east - west) * math.cos(math.radians((south + north) / 2))
        return float(np.clip((width + 1e-9) / (north - south + 1e-9), 0.5, 6))

    def paint(self, ax: Any, values: Array, **style: Any) -> Any:
        ax.set_facecolor(MISSING)
        y = _edges(self.y) if self.scales else _edges(self.y).clip(-90, 90)
        return ax.pcolormesh(_edges(self.x), y, values, rasterized=True, **style)

    def dots(self, inches: tuple[float, float]) -> tuple[Any, Array, Array]:
        """The cells that may carry a stipple on a panel of this size, and their centres."""
        x, y = (self.x, self.y) if self.x.ndim == 2 else np.meshgrid(self.x, self.y)
        steps = (
            math.ceil(n * _DOT_SPACING / i) for n, i in zip(x.shape, inches[::-1], strict=True)
        )
        cells = tuple(slice(step // 2, None, step) for step in steps)
        return cells, x[cells], y[cells]


class Curvilinear(Grid):
    """Cells with two-dimensional longitudes and latitudes."""

    def paint(self, ax: Any, values: Array, **style: Any) -> Any:
        from matplotlib.collections import PolyCollection

        ax.set_facecolor(MISSING)
        x, y = self._corners()
        if "transform" in style and np.isfinite(x).all():
            return ax.pcolormesh(x, y, values, rasterized=True, **style)
        # A mesh would smear the cells on the map's seam across it, so each is drawn apart.
        x, y = (np.stack([c[:-1, :-1], c[:-1, 1:], c[1:, 1:], c[1:, :-1]], -1) for c in (x, y))
        x = self.x[..., None] + (x - self.x[..., None] + 180) % 360 - 180
        placed = np.isfinite(x).all(-1)
        cells = PolyCollection(
            np.stack([x, y], -1)[placed],  # type: ignore[arg-type]
            array=values[placed], linewidths=0, antialiased=False, rasterized=True, **style,
        )  # fmt: skip
        ax.add_collection(cells)
        ax.margins(0)
        ax.autoscale_view()
        return cells

    def _corners(self) -> tuple[Array, Array]:
        """Found in three dimensions, where there is no seam and no pole."""
        lon, lat = np.deg2rad(self.x), np.deg2rad(self.y)
        ring = np.cos(lat) * np.exp(1j * lon)
        ring, height = (_edges(_edges(part).T).T for part in (ring, np.sin(lat)))
        return np.angle(ring, deg=True), np.rad2deg(np.arctan2(height, abs(ring)))


class Stations(Grid):
    """Points along one dimension."""

    @property
    def aspect(self) -> float:
        return float(np.clip(super().aspect, 0.7, 2.5))

    def paint(self, ax: Any, values: Array, **style: Any) -> Any:
        size = float(np.clip(12000 / len(values), 2, 110))
        gone = np.isnan(values)
        where = {"transform": style["transform"]} if "transform" in style else {}
        ax.scatter(self.x[gone], self.y[gone], size / 2, MISSING, marker="x", **where)
        ax.margins(0.14 if len(values) <= 20 else 0.05)
        outline = {"edgecolors": "0.25", "linewidths": 0.5 if size > 10 else 0}
        return ax.scatter(self.x, self.y, size, values, zorder=2, **outline, **style)

    def dots(self, inches: tuple[float, float]) -> tuple[Any, Array, Array]:
        cells = slice(None, None, len(self.x) // 4000 + 1)
        return cells, self.x[cells], self.y[cells]


def grid_of(values: xr.DataArray) -> Grid | None:
    """None if the values have no two dimensions to spread over, and are no stations."""
    lat, lon = (
        next((values[name] for name in horizontal(values, which) if values[name].size > 1), None)
        for which in ("latitude", "longitude")
    )
    if lat is not None and lon is not None:
        if set(lat.dims) == set(lon.dims) and lat.ndim <= 2:
            kind = Curvilinear if lat.ndim == 2 else Stations
            east = _compact(lon.transpose(*lat.dims).values)
            return kind(dict.fromkeys(lat.dims, slice(None)), east, lat.values.astype(float))
        if lat.ndim == lon.ndim == 1:
            return _in_order(lon.dims[0], _compact(lon.values), lat.dims[0], lat.values)
    dims = [dim for dim in field_dims(values) if values.sizes[dim] > 1]
    if len(dims) == 1 and values.sizes[dims[0]] > 12 and values.sizes.get("lag", 1) > 1:
        dims.insert(0, "lag")
    if len(dims) < 2:
        return None
    rows, columns = dims[-2:]
    x, y = Positions.of(values[columns]), Positions.of(values[rows])
    attrs = values[rows].attrs
    down = attrs.get("positive") == "down" or attrs.get("units") in ("Pa", "hPa", "mbar")
    return _in_order(columns, x.values, rows, y.values, (x, y), down or y.names is not None)


def _in_order(columns: Hashable, x: Array, rows: Hashable, y: Array, *style: Any) -> Grid:
    across, up = np.argsort(x), np.argsort(y)
    return Grid({rows: up, columns: across}, x[across], y[up].astype(float), *style)


def _compact(longitudes: Array) -> Array:
    """Turned by whole circles so that a region across 0° or 180° stays in one piece."""
    longitudes = longitudes.astype(float)
    ordered = np.unique(longitudes[np.isfinite(longitudes)])
    gaps = np.diff(ordered)
    if not len(gaps) or gaps.max() < max(2 * (360 - np.ptp(ordered)), 10):
        return longitudes
    return np.where(longitudes > ordered[gaps.argmax()], longitudes - 360, longitudes)


def _edges(centres: Array) -> Array:
    """Halfway between neighbours along the first axis, and as far again beyond the ends."""
    padded = np.concatenate(
        [2 * centres[:1] - centres[1:2], centres, 2 * centres[-1:] - centres[-2:-1]]
    )
    return (padded[:-1] + padded[1:]) / 2
