"""The cells within a box of latitudes and longitudes."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from xregr.inputs.dims import horizontal, read_now
from xregr.stats.core.statistic import Array

#: Edges in float32 should not drop the cells that lie on them.
_SLACK = 1e-4


@dataclass(frozen=True)
class Box:
    lat: tuple[float, float] | None = None
    lon: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        for name, ends, example in (("lat", self.lat, (-30, 30)), ("lon", self.lon, (100, 300))):
            if ends is not None and (
                np.shape(ends) != (2,) or np.array(ends).dtype.kind not in "iuf"
            ):
                raise ValueError(f"{name} must be two numbers, such as {example}, not {ends!r}.")

    def inside(self, data: xr.Dataset) -> xr.Variable:
        """Whether each cell is, along the dimensions that decide it."""
        inside = xr.Variable((), True)
        if self.lat is not None:
            lat = _coordinate(data, "latitude")
            inside = inside & (lat >= min(self.lat) - _SLACK) & (lat <= max(self.lat) + _SLACK)
        if self.lon is not None:
            west, east = self.lon
            width = east - west if east >= west else (east - west) % 360
            eastward = (_coordinate(data, "longitude") - west + _SLACK) % 360
            inside = inside & (eastward <= width + 2 * _SLACK)
        if not inside.any():
            raise ValueError("lat= and lon= select no cell of the grid.")
        return inside

    def rows(self, data: xr.Dataset) -> dict[str, Array]:
        """Along each dimension, the positions that hold a cell of the region."""
        inside = self.inside(data)
        rows = {
            str(dim): np.flatnonzero(inside.any([other for other in inside.dims if other != dim]))
            for dim in inside.dims
        }
        if turns := self._turns(data.isel(rows)):
            dim, count = turns
            eastward = data.variables[dim].values[rows[dim]] - 360 * count.values
            rows[dim] = rows[dim][np.argsort(eastward, kind="stable")]
        return rows

    def unwrapped(self, data: xr.Dataset) -> xr.Dataset:
        """The rows of a region across the grid's seam, their longitudes rising from the west."""
        if not (turns := self._turns(data)):
            return data
        (dim, count), moved = turns, data.copy()
        for name in {dim, data.variables[dim].attrs.get("bounds")} & set(data.variables):
            old = data.variables[name].to_base_variable()
            moved[name] = old.copy(data=(old - 360 * count).values)
        return moved

    def _turns(self, data: xr.Dataset) -> tuple[str, xr.Variable] | None:
        """The longitude's name and the whole turns to take from it, if the seam is among them."""
        names = [name for name in horizontal(data, "longitude") if name in data.dims]
        if self.lon is None or not names:
            return None
        turns = (data.variables[names[0]].to_base_variable() - self.lon[0] + _SLACK) // 360
        return None if turns.min() == turns.max() else (str(names[0]), turns)


def _coordinate(data: xr.Dataset, which: str) -> xr.Variable:
    if not (names := horizontal(data, which)):
        raise ValueError(f"{which[:3]}= needs a {which}, and {list(data.coords)} has none.")
    return read_now(data.variables[names[0]].to_base_variable())
