"""Where a result's cells lie, and how to paint them."""

import math
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.dims import PROJECTED, horizontal, spatial_dims
from xregr.plots.positions import Positions
from xregr.results.reading import field_dims
from xregr.stats.core.statistic import Array

MISSING = "0.78"
#: The least distance between stipples, in inches.
_DOT_SPACING = 0.065
_MOST_NAMES = 20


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
    #: Whether x and y are distances on one plane, as a projection's are.
    to_scale: bool = False

    def arrange(self, values: xr.DataArray) -> Array:
        return values.variable.isel(self.order).transpose(*self.order).values

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """West, east, south and north."""
        return np.nanmin(self.x), np.nanmax(self.x), np.nanmin(self.y), np.nanmax(self.y)

    @property
    def aspect(self) -> float:
        """Width over height: true at the middle latitude, unless too thin to read."""
        if self.scales and not self.to_scale:
            return 1.3
        west, east, south, north = self.extent
        width = (east - west) * (1 if self.scales else _narrowing(south, north))
        return float(np.clip((width + 1e-9) / (north - south + 1e-9), 0.5, 6))

    def paint(self, ax: Any, values: Array, **style: Any) -> Any:
        ax.set_facecolor(MISSING)
        return ax.pcolormesh(*self._edges(), values, rasterized=True, **style)

    def outlines(self, cells: Array) -> Array:
        """Of the cells that are true, as (cell, corner, 2)."""
        x, y = np.meshgrid(*self._edges(), copy=False)
        return np.stack([_around(x, cells), _around(y, cells)], -1)

    def outermost(self) -> tuple[Array, Array]:
        """Points that a map must hold to show it all."""
        x, y = (np.linspace(edges[0], edges[-1], 181) for edges in self._edges())
        return tuple(np.meshgrid(x, y))  # type: ignore[return-value]

    def _edges(self) -> tuple[Array, Array]:
        y = edges_around(self.y)
        return edges_around(self.x), y if self.scales else y.clip(-90, 90)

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
        x, y = self._edges()
        if "transform" in style and np.isfinite(x).all():
            return ax.pcolormesh(x, y, values, rasterized=True, **style)
        # A mesh would smear the cells on the map's seam across it, so each is drawn apart.
        placed = np.isfinite(x[:-1, :-1] + x[:-1, 1:] + x[1:, 1:] + x[1:, :-1])
        cells = PolyCollection(
            self.outlines(placed),  # type: ignore[arg-type]
            array=values[placed], linewidths=0, antialiased=False, rasterized=True, **style,
        )  # fmt: skip
        ax.add_collection(cells)
        ax.margins(0)
        ax.autoscale_view()
        return cells

    def outlines(self, cells: Array) -> Array:
        (x, y), centres = (_around(part, cells) for part in self._edges()), self.x[cells][:, None]
        corners = np.stack([centres + (x - centres + 180) % 360 - 180, y], -1)
        return corners[np.isfinite(corners).all(axis=(1, 2))]

    def outermost(self) -> tuple[Array, Array]:
        return self._edges()

    def _edges(self) -> tuple[Array, Array]:
        """Found in three dimensions, where there is no seam and no pole."""
        lon, lat = np.deg2rad(self.x), np.deg2rad(self.y)
        ring = np.cos(lat) * np.exp(1j * lon)
        ring, height = (edges_around(edges_around(part).T).T for part in (ring, np.sin(lat)))
        return np.angle(ring, deg=True), np.rad2deg(np.arctan2(height, abs(ring)))


class Stations(Grid):
    """Points along one dimension."""

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """With enough around the points to tell where they are, and never a strip."""
        west, east, south, north = super().extent
        narrowing = _narrowing(south, north)
        width, height = (east - west) * narrowing, north - south
        margin = (0.28 if self.named else 0.1) * max(width, height) or 2
        width, height = width + margin, height + margin
        width, height = max(width, height) / narrowing, max(height, width / 2.2)
        x, y, width = (west + east) / 2, (south + north) / 2, min(width, 360)
        return x - width / 2, x + width / 2, max(y - height / 2, -90), min(y + height / 2, 90)

    @property
    def named(self) -> bool:
        """Whether there are few enough to name."""
        return len(self.x) <= _MOST_NAMES

    def _edges(self) -> tuple[Array, Array]:
        return np.array(self.extent[:2]), np.array(self.extent[2:])

    def paint(self, ax: Any, values: Array, **style: Any) -> Any:
        size = float(np.clip(12000 / len(values), 2, 110))
        gone = np.isnan(values)
        where = {"transform": style["transform"]} if "transform" in style else {}
        ax.scatter(self.x[gone], self.y[gone], size / 2, MISSING, marker="x", **where)
        if not where and ax.get_autoscale_on():
            ax.axis(self.extent)
        outline = {"edgecolors": "0.25", "linewidths": 0.5 if size > 10 else 0}
        return ax.scatter(self.x, self.y, size, values, zorder=2, **outline, **style)

    def dots(self, inches: tuple[float, float]) -> tuple[Any, Array, Array]:
        cells = slice(None, None, len(self.x) // 4000 + 1)
        return cells, self.x[cells], self.y[cells]


def grid_of(values: xr.DataArray) -> Grid | None:
    """None if the values have no two dimensions to spread over, and are no stations."""
    lat, lon = (_on_earth(values, which) for which in ("latitude", "longitude"))
    if lat is not None and lon is not None:
        if set(lat.dims) == set(lon.dims) and lat.ndim <= 2:
            kind = Curvilinear if lat.ndim == 2 else Stations
            east = _compact(lon.transpose(*lat.dims).values)
            return kind(dict.fromkeys(lat.dims, slice(None)), east, lat.values.astype(float))
        if lat.ndim == lon.ndim == 1:
            return in_order(lon.dims[0], _compact(lon.values), lat.dims[0], lat.values)
    dims = [dim for dim in field_dims(values) if values.sizes[dim] > 1]
    if len(dims) == 1 and values.sizes[dims[0]] > 12 and values.sizes.get("lag", 1) > 1:
        dims.insert(0, "lag")
    if len(dims) < 2:
        return None
    rows, columns = dims[-2:]
    x, y = Positions.of(values[columns]), Positions.of(values[rows])
    attrs = values[rows].attrs
    down = attrs.get("positive") == "down" or attrs.get("units") in ("Pa", "hPa", "mbar")
    down, to_scale = down or y.names is not None, all(_projected(values, d) for d in dims[-2:])
    return in_order(columns, x.values, rows, y.values, (x, y), down, to_scale)


def _on_earth(values: xr.DataArray, which: str) -> xr.DataArray | None:
    """The true "latitude" or "longitude", in degrees."""
    for name in horizontal(values, which):
        if (found := values[name]).size > 1 and found.dtype.kind in "iuf":
            if str(found.attrs.get("units")).startswith("rad"):
                return np.rad2deg(found)  # type: ignore[return-value]
            # Beyond the globe lie fill values, or along a dimension something else than degrees.
            found = found.where(abs(found) <= (90.001 if which == "latitude" else 720))
            if not (_projected(values, name) or (name in values.dims and found.isnull().any())):
                return found
    return None


def _projected(values: xr.DataArray, name: Hashable) -> bool:
    """Whether a coordinate is a rotated grid's or a projection's, whatever it is called."""
    attrs = values[name].attrs
    if attrs.get("standard_name") in (*PROJECTED, "latitude", "longitude"):
        return attrs["standard_name"] in PROJECTED
    mappings = [str(c.attrs.get("grid_mapping_name")) for c in values.coords.values()]
    rotated = "rotated" in f"{mappings} {values.attrs.get('grid_mapping')} {attrs.get('long_name')}"
    flat = name in spatial_dims(values) and attrs.get("units") in ("m", "km")
    return name in values.dims and (rotated or flat)


def in_order(columns: Hashable, x: Array, rows: Hashable, y: Array, *style: Any) -> Grid:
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


def _narrowing(south: float, north: float) -> float:
    """A degree of longitude over one of latitude, midway."""
    return math.cos(math.radians((south + north) / 2))


def _around(edges: Array, cells: Array) -> Array:
    corners = edges[:-1, :-1], edges[:-1, 1:], edges[1:, 1:], edges[1:, :-1]
    return np.stack([corner[cells] for corner in corners], -1)


def edges_around(centres: Array) -> Array:
    """Halfway between neighbours along the first axis, and as far again beyond the ends."""
    if len(centres) == 1:
        return np.concatenate([centres - 0.5, centres + 0.5])
    padded = np.concatenate(
        [2 * centres[:1] - centres[1:2], centres, 2 * centres[-1:] - centres[-2:-1]]
    )
    return (padded[:-1] + padded[1:]) / 2
