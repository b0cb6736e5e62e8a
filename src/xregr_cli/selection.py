"""The period and the region that the options ask for."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from xregr.labels.alignment import as_slice
from xregr.labels.dims import horizontal
from xregr.labels.reference import in_period
from xregr.time.axis import time_axis
from xregr.time.bounds import with_bounds
from xregr_cli.failures import Failure, blaming

#: Edges in float32 should not drop the cells that lie on them.
_SLACK = 1e-4


def during(data: xr.Dataset, dim: Hashable, period: tuple[str, str]) -> xr.Dataset:
    """The steps in a period, by the middle of their bounds if they have any."""
    with blaming("--period"):
        inside = in_period(time_axis(with_bounds(data)[dim], dim), period)
    return data.isel({dim: as_slice(np.flatnonzero(inside))})


@dataclass(frozen=True)
class Region:
    lat: tuple[float, float] | None = None
    lon: tuple[float, float] | None = None

    def inside(self, data: xr.Dataset) -> xr.Variable:
        """Whether each cell is, along the dimensions that decide it."""
        inside = xr.Variable((), True)
        if self.lat:
            lat = _coordinate(data, "latitude")
            inside = inside & (lat >= min(self.lat) - _SLACK) & (lat <= max(self.lat) + _SLACK)
        if self.lon:
            west, east = self.lon
            width = east - west if east >= west else (east - west) % 360
            eastward = (_coordinate(data, "longitude") - west + _SLACK) % 360
            inside = inside & (eastward <= width + 2 * _SLACK)
        if not inside.any():
            raise Failure("--lat and --lon select no cell of the grid.")
        return inside

    def rows(self, data: xr.Dataset) -> dict[Hashable, np.ndarray]:
        """Along each dimension, the positions that hold a cell of the region."""
        inside = self.inside(data)
        return {
            dim: np.flatnonzero(inside.any([other for other in inside.dims if other != dim]))
            for dim in inside.dims
        }

    def unwrapped(self, data: xr.Dataset) -> xr.Dataset:
        """A region across the grid's seam in one piece, its longitudes rising from the west."""
        names = [name for name in horizontal(data, "longitude") if name in data.dims]
        if not self.lon or not names:
            return data
        lon = data.variables[names[0]].to_base_variable()
        turns = (lon - self.lon[0] + _SLACK) // 360
        if turns.min() == turns.max():
            return data
        moved = data.copy()
        for name in {names[0], lon.attrs.get("bounds")} & set(data.variables):
            old = data.variables[name].to_base_variable()
            moved[name] = old.copy(data=(old - 360 * turns).values)
        return moved.sortby(names[0])


def _coordinate(data: xr.Dataset, which: str) -> xr.Variable:
    if not (names := horizontal(data, which)):
        raise Failure(f"--{which[:3]} needs a {which}, and {list(data.coords)} has none.")
    return data.variables[names[0]].to_base_variable()
