"""The attributes by which one variable names others."""

import re
from collections.abc import Collection, Hashable, Mapping
from typing import Any

import xarray as xr

from xregr.time.bounds import bounds_name
from xregr.time.dims import time_dim

#: These list variables, and stay true if some are left out.
_LISTS = ("ancillary_variables",)
#: These need every variable that they name. In the last two a word before a colon is a role.
_WHOLES = ("bounds", "climatology", "grid_mapping", "cell_measures", "formula_terms")


def named_by(attrs: Mapping[Any, Any], attributes: Collection[str] = _WHOLES) -> list[str]:
    names = []
    for attribute in attributes:
        if isinstance(text := attrs.get(attribute), str):
            roles = attribute in _WHOLES[-2:]
            names += re.findall(r"[^\s:]+", re.sub(r"\S+?:", " ", text) if roles else text)
    return names


def lost_time_bounds(data: xr.Dataset) -> list[str]:
    """Their name is all that warns of stamps that may mark the ends of their periods."""
    time = data.variables.get(time_dim(data))
    name = None if time is None else bounds_name(time)
    return [] if name is None or name in data.variables else [name]


def without_dangling(data: xr.Dataset, spared: Collection[str]) -> xr.Dataset:
    """A copy that refers to no variable that it lacks, but those spared or declared external."""
    data = data.copy()
    external = str(data.attrs.get("external_variables", "")).split()
    known: set[Hashable] = {*data.variables, *spared, *external}
    for variable in data.variables.values():
        for attrs in (variable.attrs, variable.encoding):
            for attribute in attrs.keys() & {*_LISTS, *_WHOLES}:
                names = named_by(attrs, [attribute])
                if known.issuperset(names):
                    continue
                del attrs[attribute]
                if attribute in _LISTS and (left := [name for name in names if name in known]):
                    attrs[attribute] = " ".join(left)
    return data
