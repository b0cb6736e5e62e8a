"""A result's attributes, as a file should hold them."""

import datetime
import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.storage import STORAGE_ATTRS
from xregr.io.archives.parts import PROVENANCE
from xregr.io.references import lost_time_bounds, named_by, without_dangling
from xregr.time.dims import time_dim

_ENCODING = ("units", "calendar", "bounds", "grid_mapping")
#: These belong to one file, and would be false of another.
_OF_ONE_FILE = ("tracking_id", "creation_date", "date_created", "uuid", "id")


def for_file(result: xr.Dataset, source: xr.Dataset, command: str) -> xr.Dataset:
    """With the source's provenance, and the command at the head of its history."""
    now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    history = f"{now}: {command}\n{_plain(source.attrs.get('history', ''))}".strip()
    attrs = {name: value for name, value in source.attrs.items() if str(name).endswith(PROVENANCE)}
    attrs |= {name: value for name, value in result.attrs.items() if name not in _OF_ONE_FILE}
    result = without_dangling(result, lost_time_bounds(source))
    dim = time_dim(source)
    records = {name for name, field in result.items() if dim in field.dims}
    result.attrs = _all_plain(attrs | {"Conventions": "CF-1.8", "history": history})
    for variable in result.variables.values():
        variable.attrs = _all_plain(variable.attrs)
        # Anomalies of surface pressure keep its name, but give the levels no pressure.
        if records.intersection(named_by(variable.attrs, ["formula_terms"])):
            del variable.attrs["formula_terms"]
        variable.encoding = {k: v for k, v in variable.encoding.items() if k in _ENCODING}
    return result


def _all_plain(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
    """Under names that NetCDF allows. It keeps those with a leading underscore for itself."""
    return {
        re.sub(r"^\W|[/\x00-\x1f\x7f]|\s$", "_", name): _plain(value)
        for name, value in attrs.items()
        if name and (name[0] != "_" or name in STORAGE_ATTRS)
    }


def _plain(value: Any) -> Any:
    """Zarr's attributes may be any JSON. NetCDF's are text, numbers, or a list of either."""
    if isinstance(value, str | bytes | np.ndarray | np.number):
        return value
    items = value if isinstance(value, list | tuple) else [value]
    numbers = all(
        type(item) is not bool and isinstance(item, int | float | np.number) for item in items
    )
    if items and (
        all(isinstance(i, str) for i in items) or (numbers and np.array(items).dtype != object)
    ):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)
