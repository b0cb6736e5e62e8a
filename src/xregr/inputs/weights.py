"""Weights: checked, or made from the areas of grid cells."""

import re
from collections.abc import Hashable

import numpy as np
import xarray as xr

from xregr.inputs.dims import horizontal, read_now
from xregr.stats.core.statistic import Array
from xregr.time.bounds import bounds_name
from xregr.time.sources import look_up

#: The coordinate that carries a Dataset's cell areas to a problem, and is left out of results.
AREAS = "_xregr_areas"
#: How much wider than another a cell may be for the centres to tell the edges. Gaussian grids pass.
_UNEVEN = 1.05


def checked_weights(weights: xr.Variable) -> xr.Variable:
    """Raises now, or for lazy weights when they are computed."""
    if weights.chunks is None:
        _require_usable(weights.values)
        return weights
    return weights.copy(data=weights.data.map_blocks(_require_usable, dtype=weights.dtype))


def _require_usable(weights: Array) -> Array:
    if weights.size and weights.dtype.kind in "if":
        least, greatest = np.fmin.reduce(weights, None), np.fmax.reduce(weights, None)
        if least < 0 or greatest == np.inf:
            raise ValueError(
                f"weights must be finite and not negative, but run from {least} to {greatest}. "
                f"Use 0 or NaN to leave a sample out, as in weights.clip(min=0)."
            )
    return weights


def cell_areas(data: xr.DataArray) -> xr.DataArray:
    """The areas that a coordinate gives, or the cells' bounds, or else their centres."""
    if (given := _given_areas(data)) is not None:
        return xr.DataArray(given)
    lat, lon = _grid(data)
    if lat is not None:
        corners = [None if c is None else _bounds_in_file(c) for c in (lat, lon)]
        if (areas := _areas(lat, lon, *corners)) is not None:
            return xr.DataArray(areas)
    raise ValueError(
        "Weighting by area needs a grid of latitudes and longitudes, a Dataset with their bounds, "
        f'or a coordinate whose standard_name is "cell_area", among {list(data.coords)}. Give the '
        "areas as such a coordinate, or as weights."
    )


def has_cells(data: xr.DataArray) -> bool:
    """Whether it lies along latitudes, or along areas that a coordinate gives."""
    areas = _given_areas(data)
    return _grid(data)[0] is not None or (areas is not None and areas.ndim > 0)


def with_areas(data: xr.DataArray, source: xr.Dataset) -> xr.DataArray:
    """With the areas that the Dataset's bounds give, which an array cannot carry itself."""
    if _given_areas(data) is not None:
        return data
    lat, lon = _grid(data)
    corners = [None if c is None else source.variables.get(bounds_name(c)) for c in (lat, lon)]
    if lat is None or all(bounds is None for bounds in corners):
        return data
    areas = _areas(lat, lon, *corners)
    return data if areas is None else data.assign_coords({AREAS: areas})


def _given_areas(data: xr.DataArray) -> xr.Variable | None:
    measure = re.search(r"area:\s*(\S+)", str({**data.encoding, **data.attrs}.get("cell_measures")))
    names = (AREAS, measure[1]) if measure else (AREAS,)
    for name, coordinate in data.coords.variables.items():
        if name in names or coordinate.attrs.get("standard_name") == "cell_area":
            return coordinate
    return None


def _grid(data: xr.DataArray) -> list[xr.DataArray | None]:
    """The latitudes and the longitudes."""
    return [
        next((data.coords[name] for name in horizontal(data, which) if data[name].ndim), None)
        for which in ("latitude", "longitude")
    ]


def _bounds_in_file(centres: xr.DataArray) -> xr.Variable | None:
    """The bounds that an axis names, from the file that it was read from, if that still has it."""
    name, dim = bounds_name(centres), centres.name
    if not name or centres.dims != (dim,):
        return None
    bounds = look_up(centres.variable, _read_bounds, name)
    if bounds is None or dim not in bounds.indexes:
        return None
    rows = bounds.indexes[dim].get_indexer_for(centres.values)
    return None if len(rows) != centres.size or (rows < 0).any() else bounds.variable[{dim: rows}]


def _read_bounds(file: xr.Dataset, name: Hashable) -> xr.DataArray | None:
    if name not in file.variables:
        return None
    return xr.decode_cf(file[[name]], decode_times=False, decode_timedelta=False)[name].load()


def _areas(
    lat: xr.DataArray,
    lon: xr.DataArray | None,
    lat_bounds: xr.Variable | None,
    lon_bounds: xr.Variable | None,
) -> xr.Variable | None:
    """In proportion to the true ones."""
    if lon is not None and lon.dims == lat.dims:
        if lat_bounds is not None and lon_bounds is not None:
            corners = _points(_degrees(lat, lat_bounds), _degrees(lon, lon_bounds))
            if corners.shape[-2] > 2:
                return xr.Variable(lat.dims, _polygon_areas(corners))
        if lat.ndim != 2:
            return None
        steps = np.gradient(_points(_degrees(lat), _degrees(lon)), axis=(0, 1))
        return xr.Variable(lat.dims, np.linalg.norm(np.cross(*steps), axis=-1))
    if lat.ndim > 1:
        return None
    sines = np.sin(np.deg2rad(np.clip(_intervals(lat, lat_bounds), -90, 90)))
    areas = xr.Variable(lat.dims, np.ptp(sines, axis=-1))
    if lon is None:
        return areas
    ends = _intervals(lon, lon_bounds)
    widths = np.ptp(ends, axis=-1)
    # A cell from 359 to 1 degrees does not hold the meridian halfway between those numbers.
    opposite = np.cos(np.deg2rad(ends.mean(axis=-1) - _degrees(lon))) < 0
    return areas * xr.Variable(lon.dims, np.where(opposite & (widths > 180), 360 - widths, widths))


def _degrees(centres: xr.DataArray, bounds: xr.Variable | None = None) -> Array:
    """The centres, or their bounds with the corners last."""
    angles = centres.variable
    if bounds is not None:
        # Joining files can repeat the bounds for each step.
        *repeated, corner = (dim for dim in bounds.dims if dim not in centres.dims)
        angles = bounds.isel(dict.fromkeys(repeated, 0)).transpose(*centres.dims, corner)
    values = read_now(angles).values.astype(np.float64)
    return np.rad2deg(values) if str(centres.attrs.get("units")).startswith("rad") else values


def _intervals(centres: xr.DataArray, bounds: xr.Variable | None) -> Array:
    """The two ends of each cell along an axis."""
    if bounds is not None:
        return _degrees(centres, bounds)
    ends = np.stack(_edges(_degrees(centres)), axis=-1)
    widths = np.ptp(ends, axis=-1)
    uneven = widths.max(initial=0) > _UNEVEN * widths.min(initial=360)
    if uneven and (name := bounds_name(centres)):
        raise ValueError(
            f"The areas need the bounds {name!r} of the uneven cells along {centres.name!r}. "
            f"Call the verb on a Dataset that holds them, or to put the edges halfway between "
            f"the centres, use y.assign_coords({centres.name}=y.{centres.name}.values)."
        )
    return ends


def _edges(centres: Array) -> tuple[Array, Array]:
    """Halfway to each neighbour, except across a hole such as lies between two regions."""
    order = np.argsort(centres)
    gaps = np.diff(centres[order]) if len(centres) > 1 else np.ones(1)
    below, above = np.append(gaps[0], gaps)[: len(order)], np.append(gaps, gaps[-1])[: len(order)]
    below, above = (
        np.where(below > 2.5 * above, above, below),
        np.where(above > 2.5 * below, below, above),
    )
    back = np.argsort(order)
    return centres - below[back] / 2, centres + above[back] / 2


def _points(lat: Array, lon: Array) -> Array:
    """On the unit sphere, along a new last axis."""
    lat, lon = np.deg2rad(lat), np.deg2rad(lon)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def _polygon_areas(corners: Array) -> Array:
    """Of (..., corner, xyz), as fans of triangles (Van Oosterom and Strackee 1983).

    Corners that only pad a shorter polygon, repeated or NaN, add nothing.
    """
    a, b, c = corners[..., :1, :], corners[..., 1:-1, :], corners[..., 2:, :]
    volumes = np.vecdot(a, np.cross(b - a, c - a))
    halves = np.arctan2(volumes, 1 + np.vecdot(a, b) + np.vecdot(b, c) + np.vecdot(c, a))
    return 2 * np.abs(np.nansum(halves, axis=-1))
