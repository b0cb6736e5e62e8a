"""Which dimension is time."""

from collections.abc import Hashable, Iterable

import pandas as pd
import xarray as xr

from xregr.time.calendars import holds_dates

Labelled = xr.DataArray | xr.Dataset


def has_dates(data: Labelled, dim: Hashable) -> bool:
    if dim not in data.xindexes:
        return False
    index = data.indexes[dim]
    return isinstance(index, pd.DatetimeIndex | pd.PeriodIndex) or holds_dates(index[:1].to_numpy())


def is_time(data: Labelled, dim: Hashable) -> bool:
    attrs = data.coords.variables[dim].attrs if dim in data.coords else {}
    return (
        str(dim).lower() in ("time", "year")
        or attrs.get("axis") == "T"
        or attrs.get("standard_name") == "time"
        or " since " in str(attrs.get("units"))
        or has_dates(data, dim)
    )


def time_dim(data: Labelled, among: Iterable[Hashable] | None = None) -> Hashable | None:
    """The one time dimension, if there is one. Of several, the one with dates."""
    times = [
        d for d in (data.dims if among is None else among) if d in data.dims and is_time(data, d)
    ]
    if len(times) > 1:
        times = [dim for dim in times if has_dates(data, dim)]
    return times[0] if len(times) == 1 else None
