"""What each variable of a file is for: its time, a field along that, or a part of the grid."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from xregr.inputs.datasets import helpers
from xregr.inputs.dims import horizontal
from xregr.io.archives.headers import Entry, Header
from xregr.io.archives.paths import format_of
from xregr.io.references import named_by
from xregr.time.bounds import bounds_name
from xregr.time.decoding import time_variable
from xregr.time.dims import is_time, with_side_dates
from xregr.time.units import counts_dates

Entries = Mapping[str, Entry]

_LEAD = "forecast_period"
_DATE_PARTS = ("year", "month", "day", "dayofyear", "hour")


@dataclass(frozen=True)
class Contents:
    """Files whose variables have the same names and dimensions share one."""

    group: str
    time: str
    dim: str
    #: All that the file offers, and those that are asked for.
    available: Sequence[str]
    fields: Sequence[str]
    #: The other coordinates along time alone.
    labels: Sequence[str]
    #: The coordinates that place a cell, and what else does not change in time.
    grid: Sequence[str]
    constants: Sequence[str]


def visible(header: Header, group: str) -> Entries:
    """A group's variables, with those that it inherits."""
    above = [path for path in header.groups if f"{group}/".startswith(f"{path.rstrip('/')}/")]
    return {name: entry for path in sorted(above) for name, entry in header.groups[path].items()}


def contents_of(header: Header, variables: Collection[str], time: str | None) -> Contents | None:
    """Of the group with the fields, the root before others. None if nothing has a time."""
    dates = header.groups["/"].get("valid_time")
    if time is None and dates and len(dates.dims) > 1 and format_of(header.location) == "grib":
        raise ValueError(
            f"its dates run along both of {dates.dims}. Make them one series with "
            f"`cdo -f nc4 copy`, or pass time={dates.dims[0]!r} to keep each lead apart"
        )
    found = []
    for group, own in header.groups.items():
        contents = _classified(visible(header, group), group, variables, time) if own else None
        if contents and own.keys() & set(contents.available):
            found.append(contents)
            if group == "/" and own.keys() & set(contents.fields) and len(variables) < 2:
                return contents
    holding = [c for c in found if header.groups[c.group].keys() & set(c.fields)]
    deepest = max(holding, key=lambda contents: len(contents.fields), default=None)
    if deepest is None:
        return found[0] if found else None
    rivals = [c for c in holding if c is not deepest and not deepest.group.startswith(c.group)]
    if rivals:
        choices = [f"{c.group}/{name}".lstrip("/") for c in holding for name in c.fields]
        raise ValueError(f"several groups hold fields. Pass variables= from one of them: {choices}")
    return deepest


def outline(entries: Entries) -> xr.Dataset:
    """Undecoded, and with zeros in place of any numbers on several dimensions."""
    variables = {
        name: xr.Variable(
            entry.dims,
            entry.read(...)
            if len(entry.dims) < 2 + (entry.dtype.kind == "S")
            else np.broadcast_to(np.zeros((), entry.dtype), entry.shape),
            entry.attrs,
        )
        for name, entry in entries.items()
        if len(set(entry.dims)) == len(entry.dims)
    }
    undecoded = {"mask_and_scale": False, "decode_times": False, "decode_timedelta": False}
    return with_side_dates(xr.decode_cf(xr.Dataset(variables), **undecoded))  # type: ignore[arg-type]


def _classified(
    entries: Entries, group: str, variables: Collection[str], time: str | None
) -> Contents | None:
    data = outline(entries)
    asked = {v.rpartition("/")[2] for v in variables if _may_lie_in(v, group)}
    name = time or _time_of(data, asked)
    if name not in data.variables:
        return None
    clock = data.variables[name]
    if clock.ndim > 1:
        raise ValueError(f"its time {name!r} has the dimensions {clock.dims}. Pass time= with one")
    dim, edges = str(clock.dims[0] if clock.ndim else name), bounds_name(clock)
    data = data.set_coords([name, *_places(data, dim)])
    described = helpers(data)
    numbers = [
        str(n) for n, v in data.data_vars.variables.items() if v.dtype.kind in "biuf" and n != edges
    ]
    if clock.ndim:
        timed = [n for n in numbers if dim in data.variables[n].dims]
    else:
        plain = [n for n in numbers if n not in described]
        timed = (
            [n for n in plain if name in str(entries[n].attrs.get("coordinates")).split()]
            or [n for n in plain if entries[n].dims]
            or plain
        )
    available = [n for n in timed if n not in described and not _is_side_time(n, data, dim)]
    fields = [n for n in timed if n in asked] if variables else available

    others = {d for d in data.dims if d != dim and is_time(data, d)}
    coords = {str(n): v for n, v in data.coords.variables.items() if n not in (name, dim, edges)}
    used = {d for n in fields for d in entries[n].dims}
    grid = [
        n
        for n, v in coords.items()
        if v.dims != (dim,)
        and not _is_side_time(n, data, dim)
        and (used.issuperset(v.dims) or not (variables or others.intersection(v.dims)))
    ]
    named = {n for by in [*fields, *grid] for n in named_by(entries[by].attrs)}
    named |= {n for by in named & entries.keys() for n in named_by(entries[by].attrs)}
    constants = [
        str(n)
        for n, v in data.data_vars.variables.items()
        if n not in (*timed, edges)
        and dim not in v.dims
        and (n in named or n in asked or not (variables or others.intersection(v.dims)))
        and not _is_side_time(n, data, dim)
    ]
    labels = [n for n in coords if n in entries and entries[n].dims == (dim,)]
    return Contents(group, str(name), dim, available, fields, labels, grid, constants)


def _time_of(data: xr.Dataset, asked: Collection[str]) -> Hashable | None:
    """Along the dimensions of the variables that are asked for, if they have one."""
    # A forecast's steps are dated by the times that they are valid for.
    leads = [n for n, v in data.variables.items() if v.attrs.get("standard_name") == _LEAD]
    data = data.drop_vars(leads)
    own = {dim for name in asked if name in data for dim in data.variables[name].dims}
    found = (own and time_variable(data.drop_dims(set(data.dims) - own))) or time_variable(data)
    return found or ("year" if "year" in data.coords and not data["year"].ndim else None)


def _may_lie_in(variable: str, group: str) -> bool:
    return "/" not in variable or variable.rpartition("/")[0].strip("/") == group.strip("/")


def _places(data: xr.Dataset, dim: str) -> list[str]:
    """Latitudes, longitudes and stations' names that no attribute declares as coordinates."""
    described = helpers(data)
    fixed = [n for n, v in data.data_vars.variables.items() if v.ndim and dim not in v.dims]
    fixed = [name for name in fixed if name not in described]
    candidates = data.set_coords(fixed)
    found = {*horizontal(candidates, "latitude"), *horizontal(candidates, "longitude")}
    return [str(n) for n in fixed if n in found or data.variables[n].dtype.kind in "SUOT"]


def _is_side_time(name: Hashable, data: xr.Dataset, dim: str) -> bool:
    """Such as the year or the start of a forecast, which may differ from file to file."""
    variable = data.variables[name]
    forecast = str(variable.attrs.get("standard_name")).startswith("forecast_")
    dated = str(name).lower() in _DATE_PARTS or counts_dates(variable.attrs)
    return variable.dims in ((), (dim,)) and (forecast or dated)
