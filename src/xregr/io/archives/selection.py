"""The cells that a region and some labels ask for."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.dims import horizontal
from xregr.stats.core.statistic import Array

#: Edges in float32 should not drop the cells that lie on them.
_SLACK = 1e-4
#: Models write levels such as 92500.00000001.
_LABEL_TOLERANCE = 1e-6
_MOST_LISTED = 20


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
    return data.variables[names[0]].to_base_variable()


def selectable(data: xr.Dataset, sizes: Mapping[str, int]) -> dict[Hashable, xr.Variable]:
    """The labels along one dimension, under each name that `sel` may use. Else, the positions."""
    positions = {dim: xr.Variable(dim, np.arange(size)) for dim, size in sizes.items()}
    return positions | {name: v for name, v in data.variables.items() if v.ndim <= 1}  # type: ignore[operator]


def labelled_rows(name: Hashable, labels: Array, wanted: Any) -> Array:
    """The position of one label, as a scalar. Else those of a list, or between a slice's ends."""
    if isinstance(wanted, slice):
        ends = [_as_label(end, labels) for end in (wanted.start, wanted.stop)]
        low, high = ends if None in ends else sorted(ends)
        inside = np.ones(len(labels), bool)
        if low is not None:
            inside &= (labels >= low) | _matches(labels, low)
        if high is not None:
            inside &= (labels <= high) | _matches(labels, high)
        found = [np.flatnonzero(inside)[:: wanted.step]]
    else:
        asked = dict.fromkeys(np.ravel(wanted).tolist())
        found = [np.flatnonzero(_matches(labels, _as_label(label, labels))) for label in asked]
    if not found or not all(map(len, found)):
        some = ", ".join(map(str, labels[:_MOST_LISTED])) + ", ..." * (len(labels) > _MOST_LISTED)
        raise ValueError(f"sel= asks for {wanted!r} of {name!r}, whose labels are {some}.")
    rows = np.concatenate(found)
    single = not isinstance(wanted, slice) and not np.ndim(wanted) and len(rows) == 1
    return rows[0] if single else rows


def _as_label(given: Any, labels: Array) -> Any:
    """Text stands for a number where the labels are numbers."""
    if given is None or labels.dtype.kind not in "iuf":
        return given if given is None or labels.dtype.kind not in "UT" else str(given)
    try:
        return float(given)
    except (TypeError, ValueError):
        return np.nan


def _matches(labels: Array, label: Any) -> Array:
    exact = np.asarray(labels == label)
    if exact.any() or labels.dtype.kind != "f":
        return exact
    return np.isclose(labels, label, rtol=_LABEL_TOLERANCE, atol=0)
