"""A result as CF NetCDF that CDO reads too."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.datasets import helpers
from xregr.inputs.dims import spatial_dims
from xregr.io.stores.netcdf import dataset
from xregr.results.reading import field_dims
from xregr.time.dims import time_dim


@dataclass(frozen=True)
class _Target:
    """A variable in a file that is open only while one chunk goes in."""

    path: Path
    name: str

    def __setitem__(self, region: tuple[slice, ...], values: Any) -> None:
        with dataset(self.path, "a") as file:
            file[self.name][region] = values


def begin(result: xr.Dataset, path: Path) -> list[tuple[Any, Any]]:
    result = _for_cdo(result)
    lazy = {str(n): field for n, field in result.data_vars.variables.items() if field.chunks}
    rest = result.drop_vars(lazy)
    records = result.encoding.get("unlimited_dims", ())
    rest.to_netcdf(path, engine="netcdf4", unlimited_dims=[d for d in records if d in rest.dims])
    if lazy:
        with dataset(path, "a") as file:
            file.set_fill_off()
            for name, field in lazy.items():
                _declare(file, name, field)
    return [(field.data, _Target(path, name)) for name, field in lazy.items()]


def _declare(file: Any, name: str, field: xr.Variable) -> None:
    for dim, size in field.sizes.items():
        if dim not in file.dimensions:
            file.createDimension(dim, size)
    links = {key: field.encoding.get(key) for key in ("coordinates", "grid_mapping")}
    attrs = field.attrs | {key: link for key, link in links.items() if link}
    dtype = np.dtype(field.encoding.get("dtype", field.dtype))
    if field.dtype == bool:
        dtype, attrs = np.dtype(np.int8), attrs | {"dtype": "bool"}  # As xarray marks them.
    fill = np.nan if dtype.kind == "f" else None
    file.createVariable(name, dtype, field.dims, fill_value=fill).setncatts(attrs)


def _for_cdo(result: xr.Dataset) -> xr.Dataset:
    result = result.copy()
    described = helpers(result)
    fields = {name: field for name, field in result.data_vars.items() if name not in described}
    cells = {dim for field in fields.values() for dim in field_dims(field)}
    if not cells:
        # CDO skips variables that have no grid at all.
        result = result.assign({name: f.expand_dims("cell", axis=-1) for name, f in fields.items()})
    elif (time := time_dim(result)) is not None:
        # It also needs time ahead of groups, lags and members.
        deep = {name: f for name, f in fields.items() if f.ndim > 3 and time in f.dims[1:]}
        result = result.assign({name: f.variable.transpose(time, ...) for name, f in deep.items()})
    for name, variable in result.variables.items():
        encoding = dict(variable.encoding)
        if variable.dtype.kind in "iu" and variable.dtype.itemsize == 8:
            # The lazy integers are counts.
            if variable.chunks or abs(variable).max() < 2**31:
                encoding["dtype"] = np.int32
        elif variable.dtype.kind in "MOUT":
            encoding["dtype"] = "S1" if isinstance(variable.values.flat[0], str) else np.float64
        if name in result.coords or name in described:
            encoding["_FillValue"] = None
        if name not in result.dims:
            # Stations' latitudes and longitudes cannot both be the axis of their one dimension.
            variable.attrs.pop("axis", None)
        if name in result.data_vars:
            places = [] if name in described else _places(result[name])
            encoding["coordinates"] = " ".join(places) or None
            if variable.ndim == 1 and time_dim(result) is None and "units" in variable.attrs:
                # CDO would take a list of stations with these units for a time axis.
                variable.attrs["units"] = re.sub(
                    "^year", "yr", re.sub("^days?", "d", variable.attrs["units"])
                )
        variable.encoding = encoding
    # CDO knows one axis besides time and the grid. It takes the record dimension for time.
    deepest = max(result.data_vars.variables.values(), key=lambda variable: variable.ndim)
    result.encoding = {}
    if deepest.ndim > 3 and time_dim(result) is None:
        result.encoding["unlimited_dims"] = deepest.dims[:1]
        if deepest.dims[0] == "lag":
            del result.variables["lag"].attrs["units"]
    return result


def _places(field: xr.DataArray) -> list[str]:
    """The coordinates that CDO can attach. xarray lists the rest in a global attribute."""
    numbers = {
        name: coordinate
        for name, coordinate in field.coords.variables.items()
        if name not in (*field.dims, "origin", "lag") and coordinate.dtype.kind in "iuf"
    }
    grid = spatial_dims(field) or field_dims(field)[-1:]
    levels = [dim for dim in field.dims if dim not in grid and dim != time_dim(field)]
    # CDO takes a scalar such as `height` for the level, and has room for one kind of level.
    scalars = [name for name, coordinate in numbers.items() if not coordinate.ndim]
    unplaced = scalars if levels else []
    return [str(name) for name in numbers if name not in unplaced]
