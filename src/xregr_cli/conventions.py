"""A result as CF NetCDF that CDO reads too."""

import datetime
import re
import shlex
import sys

import numpy as np
import xarray as xr

import xregr
from xregr.labels.datasets import helpers
from xregr.labels.results import field_dims
from xregr.time.dims import time_dim


def with_history(result: xr.Dataset, source: xr.Dataset) -> xr.Dataset:
    now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    line = f"{now}: {shlex.join(['xregr', *sys.argv[1:]])} (xregr {xregr.__version__})"
    history = f"{line}\n{source.attrs.get('history', '')}".strip()
    return result.assign_attrs(Conventions="CF-1.8", history=history)


def for_cdo(result: xr.Dataset) -> xr.Dataset:
    result = result.copy()
    described = helpers(result)
    fields = {name: field for name, field in result.data_vars.items() if name not in described}
    cells = {dim for field in fields.values() for dim in field_dims(field)}
    if not cells:
        # CDO skips variables that have no grid at all.
        result = result.assign({name: f.expand_dims("cell", axis=-1) for name, f in fields.items()})
    for name, variable in result.variables.items():
        kept = ("units", "calendar", "bounds", "grid_mapping")
        encoding = {key: variable.encoding[key] for key in kept if key in variable.encoding}
        if variable.dtype.kind in "iu" and variable.dtype.itemsize == 8:
            if abs(variable).max() < 2**31:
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
    return [
        str(name)
        for name, coordinate in field.coords.items()
        if name not in (*field.dims, "origin", "lag") and coordinate.dtype.kind in "iuf"
    ]
