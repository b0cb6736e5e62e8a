"""Which point of one coordinate goes with each point of another, for all but time."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import xarray as xr

from xregr.inputs.dims import horizontal, read_now, spatial_dims
from xregr.stats.core.statistic import Array
from xregr.time.dims import time_dim

_ROUNDING = 2 * float(np.finfo(np.float32).eps)
#: The usual units of levels, in pascals or metres.
_SIZES = {
    **{"pa": 1, "hpa": 100, "mb": 100, "mbar": 100, "millibar": 100},
    **{"cm": 0.01, "centimeter": 0.01, "m": 1, "meter": 1, "metre": 1, "km": 1000},
}


def pair_labels(y: pd.Index, x: pd.Index, dim: Hashable) -> Array:
    """A plain inner join: for each of y's labels, its position in x or -1."""
    _require_unique(y, x, dim)
    return x.get_indexer(y)


def pair_points(y: xr.DataArray, x: xr.DataArray, dim: Hashable) -> Array:
    """As `pair_labels`, but up to float32 rounding, and refusing two different grids."""
    mine, theirs = y.indexes[dim], x.indexes[dim]
    longitude = dim in horizontal(y, "longitude")
    latitude = dim in horizontal(y, "latitude")
    _require_same_units(y[dim], x[dim])
    kinds = {mine.dtype.kind, theirs.dtype.kind}
    on_grid = "f" in kinds or longitude or latitude
    if not (on_grid and kinds <= set("iuf")):
        return pair_labels(mine, theirs, dim)
    _require_unique(mine, theirs, dim)
    wanted, available = mine.to_numpy(np.float64), theirs.to_numpy(np.float64)
    # Coordinates built by adding steps carry the rounding of their largest value, even near zero.
    scale = 360 if longitude else 90 if latitude else np.abs(np.append(wanted, available)).max()
    if min(mine.dtype.itemsize, theirs.dtype.itemsize) > 4 and not (wanted % 1).any():
        scale = min(scale, 0.1 / _ROUNDING)  # Long station numbers differ in their last digit.
    found = _nearest(wanted, available, scale)
    if longitude and (found < 0).any():
        # The same meridians may be numbered from 0 or from -180.
        west = wanted.min() - 1e-3
        available = (available - west) % 360 + west
        found = np.where(found < 0, _nearest(wanted, available, scale), found)
    _require_one_grid(wanted, available, found, dim)
    return found


def _require_same_units(mine: xr.DataArray, theirs: xr.DataArray) -> None:
    units = [str(labels.attrs.get("units")) for labels in (mine, theirs)]
    sizes = [_SIZES.get(name.lower().removesuffix("s")) for name in units]
    if all(sizes) and sizes[0] != sizes[1]:
        raise ValueError(
            f"The inputs give {mine.name!r} in different units, {units[0]} and {units[1]}. "
            f"Convert one with assign_coords."
        )


def _require_unique(y: pd.Index, x: pd.Index, dim: Hashable) -> None:
    for index in (y, x):
        if not index.is_unique:
            raise ValueError(
                f"{dim!r} repeats the label {index[index.duplicated()][0]}, so the inputs cannot "
                f"be paired along it. Keep one of each with .drop_duplicates({dim!r})."
            )


def _nearest(wanted: Array, available: Array, scale: float) -> Array:
    order = np.argsort(available)
    ordered = available[order]
    found = order[np.searchsorted((ordered[1:] + ordered[:-1]) / 2, wanted)]
    tolerance = _ROUNDING * scale
    spacing = np.diff(np.sort(wanted), prepend=-np.inf, append=np.inf)
    closest = np.minimum(spacing[1:], spacing[:-1])[np.argsort(np.argsort(wanted))]
    return np.where(
        np.abs(available[found] - wanted) <= np.minimum(tolerance, closest / 4), found, -1
    )


def _require_one_grid(wanted: Array, available: Array, found: Array, dim: Hashable) -> None:
    """Points may be left over only because one input is a selection from the other's grid."""
    paired = (found >= 0, np.isin(np.arange(len(available)), found))
    skipped, spacings = [], []
    for points, used, other in zip((wanted, available), paired, (available, wanted), strict=True):
        gaps = np.diff(np.sort(other))
        # A hole in the other's coverage, as between two regions, skips nothing.
        reach = 1.01 * np.median(gaps) if len(gaps) else 0
        after = np.searchsorted(np.sort(other), points[~used])
        inside = after[(after > 0) & (after < len(other))]
        skipped.append(bool((gaps[inside - 1] <= reach).any()))
        # A region that straddles the first meridian has one hole.
        steps = np.sort(gaps)[:-1] if len(gaps) > 3 else gaps
        spacings.append(len(steps) > 1 and np.allclose(steps, steps[0], rtol=1e-2))
    if all(skipped) or (any(skipped) and all(spacings)):
        raise ValueError(
            f"The inputs are on different grids along {dim!r}: {(found >= 0).sum()} of "
            f"{len(wanted)} and {len(available)} points coincide. Regrid one first, as in "
            f'x.interp_like(y), or pass match="labels" to use only equal labels.'
        )


def require_same_places(y: xr.DataArray, x: xr.DataArray) -> None:
    """Catch the grids that pairing dimensions by name would miss."""
    for which in ("latitude", "longitude"):
        for mine in horizontal(y, which):
            for theirs in horizontal(x, which):
                synonyms = {str(mine).lower(), str(theirs).lower()} <= {which, which[:3]}
                if synonyms and mine in y.dims and theirs in x.dims and theirs not in y.dims:
                    raise ValueError(
                        f"The inputs call their {which} {mine!r} and {theirs!r}, so every point "
                        f"would be paired with every other. Use x.rename({theirs}={mine!r})."
                    )
                if mine == theirs or len(horizontal(y, which)) == len(horizontal(x, which)) == 1:
                    _require_same_positions(y, x, mine, theirs)


def _require_same_positions(
    y: xr.DataArray, x: xr.DataArray, mine: Hashable, theirs: Hashable
) -> None:
    """Curvilinear grids, meshes and unnamed stations pair by number, and not by place."""
    a, b = _fixed(y, mine), _fixed(x, theirs)
    if not a.ndim or set(a.dims) != set(b.dims):
        return
    if a.chunks and b.chunks and a.data.name == b.data.name:
        return
    for dim in a.dims:
        if dim in y.indexes and dim in x.indexes:
            named = a.ndim == 1 and (dim in (mine, theirs) or dim not in spatial_dims(y))
            if named or not x.indexes[dim].is_unique:
                return
            found = x.indexes[dim].get_indexer(y.indexes[dim])
            if not y.indexes[dim].equals(x.indexes[dim]):
                a, b = a.isel({dim: found >= 0}), b.isel({dim: found[found >= 0]})
        elif a.sizes[dim] != b.sizes[dim]:
            return
    apart = np.abs(((read_now(a) - read_now(b)).values + 180) % 360 - 180)
    if (apart > 360 * _ROUNDING).any():
        raise ValueError(
            f"The inputs are on different grids: {mine!r} differs by up to {np.nanmax(apart):.3g} "
            f'degrees. Regrid one first, or pass match="labels" to pair them regardless.'
        )


def _fixed(data: xr.DataArray, name: Hashable) -> xr.Variable:
    """A grid's coordinate, without the copy for each step that WRF or joining files gives it."""
    coordinate = data.coords.variables[name]
    if coordinate.ndim > 2 and (time := time_dim(data)) in coordinate.dims and coordinate.size:
        return coordinate.isel({time: 0})
    return coordinate
