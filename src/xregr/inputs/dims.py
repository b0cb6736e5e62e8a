"""Which dimensions are space, and which to reduce."""

import re
import sys
from collections.abc import Hashable, Iterable, Sequence
from types import EllipsisType

import pandas as pd
import xarray as xr

from xregr.time.bounds import bounds_name
from xregr.time.dims import Labelled, is_time, time_dim

Dims = Hashable | Iterable[Hashable] | EllipsisType | None

#: For each CF standard name: the usual variable names, and the units that mark it.
_HORIZONTAL = {
    "latitude": (
        {"lat", "latitude", "lats", "nav_lat", "tlat", "xlat"},
        {"degrees_north", "degree_north", "degrees_n", "degree_n", "degreesn", "degreen"},
    ),
    "longitude": (
        {"lon", "longitude", "lons", "long", "nav_lon", "tlong", "xlong"},
        {"degrees_east", "degree_east", "degrees_e", "degree_e", "degreese", "degreee"},
    ),
}
PROJECTED = {
    "grid_latitude",
    "grid_longitude",
    "projection_x_coordinate",
    "projection_y_coordinate",
}
#: What models call the one dimension of an unstructured mesh: CAM, ICON and MPAS, FESOM, UGRID.
_MESH = re.compile(r"ncol(_d)?|ncells|nvertices|nedges|nod2d?|n_(face|node|edge)|nmesh.*")
#: Words that mark a mesh, or else a list of stations, in a dimension that has places along it.
_MESH_WORDS = re.compile(r"cell|node|face|elem|vertex|grid|mesh|pixel|land|^values$")
_STATION_WORDS = re.compile(r"station|stn|site|gauge|buoy|location")
#: With no other sign, this many places are a field.
_MANY_PLACES = 1000


def horizontal(data: Labelled, which: str) -> list[Hashable]:
    """The coordinates that are "latitude", or "longitude"."""
    names, units = _HORIZONTAL[which]
    return [
        name
        for name, coordinate in data.coords.variables.items()
        if str(name).lower() in names
        or coordinate.attrs.get("standard_name") == which
        or str(coordinate.attrs.get("units")).lower() in units
    ]


def spatial_dims(data: Labelled) -> set[Hashable]:
    """The dimensions of a horizontal grid or mesh. A list of stations is not one."""
    coordinates = data.coords.variables
    found = {d for d in data.dims if any(str(d).lower() in n for n, _ in _HORIZONTAL.values())}
    for name in horizontal(data, "latitude") + horizontal(data, "longitude"):
        if name in data.dims or coordinates[name].ndim > 1:
            found.update(coordinates[name].dims)
        else:
            found.update(dim for dim in coordinates[name].dims if _is_mesh(data, dim, name))
    found.update(dim for dim in data.dims if _MESH.fullmatch(str(dim).lower()))
    for dim in coordinates.keys() & set(data.dims):
        attrs = coordinates[dim].attrs
        if attrs.get("axis") in ("X", "Y") or attrs.get("standard_name") in PROJECTED:
            found.add(dim)
    return found


def _is_mesh(data: Labelled, dim: Hashable, place: Hashable) -> bool:
    """Whether the places along a dimension cover a field, unlike stations or a ship's track."""
    coordinates, name = data.coords.variables, str(dim).lower()
    identified = any(
        c.dims == (dim,) and ("cf_role" in c.attrs or (key == dim and c.dtype.kind in "SUT"))
        for key, c in coordinates.items()
    )
    if identified or _STATION_WORDS.search(name) or is_time(data, dim):
        return False
    return (
        bounds_name(coordinates[place]) is not None
        or isinstance(data.indexes.get(dim), pd.MultiIndex)
        or bool(_MESH_WORDS.search(name))
        or data.sizes[dim] >= _MANY_PLACES
    )


def read_now(coordinate: xr.Variable) -> xr.Variable:
    """A coordinate in memory. It is small, so it is read here and waits for no cluster."""
    if coordinate.chunks is None:
        return coordinate
    cluster = sys.modules.get("distributed")
    held_by_workers = cluster is not None and cluster.futures_of(coordinate.data)
    return coordinate.compute(scheduler=None if held_by_workers else "synchronous")


def listed(dim: Dims) -> list[Hashable]:
    if isinstance(dim, Iterable) and not isinstance(dim, str):
        return list(dict.fromkeys(dim))
    return [dim]


def reduced_dims(dim: Dims, y: Labelled, others: Sequence[Labelled] = ()) -> tuple[Hashable, ...]:
    """The dimensions that `dim` asks for, in y's order."""
    available = list(dict.fromkeys([*y.dims, *(d for other in others for d in other.dims)]))
    if dim is None:
        shared = [d for d in y.dims if all(d in other.dims for other in others)]
        if (time := time_dim(y, shared)) is not None:
            return (time,)
        if not shared:
            sizes = " and ".join(str(tuple(data.dims)) for data in (y, *others))
            raise ValueError(
                f"There is no shared dimension to reduce in {sizes}. Rename one to match."
            )
        if len(shared) > 1:
            raise ValueError(f"No single dimension is time: choose dim= from {shared}.")
        return (shared[0],)
    wanted = available if dim is ... else listed(dim)
    if not wanted or any(d not in available for d in wanted):
        raise ValueError(f"dim={dim!r} must name dimensions of the data: choose from {available}.")
    return tuple(d for d in available if d in wanted)
