"""When equal stamps in two records mean equal periods."""

from collections.abc import Hashable

import numpy as np
import xarray as xr

from xregr.stats.core.statistic import Array
from xregr.time.bounds import MIDPOINT, bounds_name, dates_of, midpoints
from xregr.time.calendars import DAY, Dates
from xregr.time.dims import time_coordinate
from xregr.time.stamps import stamps_of, zone_in
from xregr.time.units import TimeUnits


def same_times(y: xr.DataArray, x: xr.DataArray, dim: Hashable) -> bool | None:
    """Whether they pair row by row, or None if one has no times to tell by."""
    names = time_coordinate(y, dim), time_coordinate(x, dim)
    if None in names:
        return None
    mine, theirs = y.coords.variables, x.coords.variables
    a, b = mine[names[0]], theirs[names[1]]
    indexed = dim in y.xindexes and dim in x.xindexes
    if indexed and names == (dim, dim):
        equal = y.xindexes[dim].equals(x.xindexes[dim])
    elif only_numbers_shared(y, x, dim):
        return bool(y.xindexes[dim].equals(x.xindexes[dim]))
    else:
        equal = a.dtype == b.dtype and a.to_base_variable().equals(b.to_base_variable())
    if not equal or any(a.attrs.get(key) != b.attrs.get(key) for key in ("units", "calendar")):
        return False
    if MIDPOINT in mine and MIDPOINT in theirs:
        return mine[MIDPOINT].equals(theirs[MIDPOINT])
    if _from_two_files(a, b):
        middles = midpoints(y, names[0]), midpoints(x, names[1])
        if middles[0] is not None and middles[1] is not None:
            return middles[0].equals(middles[1])
    if bool(bounds_name(a)) != bool(bounds_name(b)):
        return False
    return (MIDPOINT in mine) == (MIDPOINT in theirs) or _one_source(a, b)


def only_numbers_shared(y: xr.DataArray, x: xr.DataArray, dim: Hashable) -> bool:
    """Whether both number their steps, and only one has dates beside the numbers."""
    if dim not in y.xindexes or dim not in x.xindexes:
        return False
    bare = [data for data in (y, x) if time_coordinate(data, dim) == dim]
    return len(bare) == 1 and _counts(bare[0].coords.variables[dim])


def stamped_alike(y: xr.DataArray, x: xr.DataArray, dim: Hashable) -> bool:
    """Whether to pair by the bare stamps, since one record has lost what the other knows of them.

    So it is with a Dataset, and a series that was made from one of its variables.
    """
    names = time_coordinate(y, dim), time_coordinate(x, dim)
    a, b = y.coords.variables[names[0]], x.coords.variables[names[1]]
    if _from_two_files(a, b) and all(
        midpoints(data, name) is not None for data, name in zip((y, x), names, strict=True)
    ):
        return False
    bounded = [data for data in (y, x) if MIDPOINT in data.coords]
    # Some operations drop a coordinate's attributes, but not the name of the file that it is from.
    one_file = "source" in a.encoding and a.encoding["source"] == b.encoding.get("source")
    named = sum(bool(bounds_name(time)) for time in (a, b))
    lost_bounds = len(bounded) < 2 and named >= 2 - one_file
    lost_zone = bool(zone_in(y, names[0])) != bool(zone_in(x, names[1]))
    if not (lost_bounds or lost_zone) or not _share_stamps(y, x, names):
        return False
    if lost_zone or one_file or _one_source(a, b):
        return True
    if bounded and _stamped_at_ends(bounded[0], names[bounded[0] is x]):
        raise ValueError(
            f"One input stamps each step of {dim!r} at the end of its time bounds. The other has "
            f"the same stamps but has lost its bounds, which has two readings. Pass the Dataset "
            f'that holds them, or match="labels" if its stamps mark ends too. If they mark starts, '
            f"delete 'bounds' from its coordinate's attrs and encoding."
        )
    return False


def _from_two_files(a: xr.Variable, b: xr.Variable) -> bool:
    return a.encoding.get("source") != b.encoding.get("source")


def _counts(time: xr.Variable) -> bool:
    return time.dtype.kind in "iufm" and not TimeUnits.of(time.attrs)


def _one_source(a: xr.Variable, b: xr.Variable) -> bool:
    """Whether nothing says that two coordinates with bounds come from different records."""
    units = {time.encoding["units"] for time in (a, b) if "units" in time.encoding}
    origins = {own.origin for text in units if (own := TimeUnits.of({"units": text}))}
    return bounds_name(a) == bounds_name(b) and len(origins) < 2


def _share_stamps(y: xr.DataArray, x: xr.DataArray, names: tuple[Hashable, Hashable]) -> bool:
    a, b = (_dates(d, n, stamps_of(d, n)) for d, n in zip((y, x), names, strict=True))
    if a is None or b is None or _calendar(a) != _calendar(b):
        return False
    return bool(np.isin(a.instant, b.instant).any())


def _calendar(dates: Dates) -> str:
    return dates.calendar.replace("proleptic_gregorian", "standard")


def _stamped_at_ends(data: xr.DataArray, name: Hashable) -> bool:
    """Only an end at midnight lies in the next period."""
    stamp, middle = (_dates(data, name, data[n].values[:1]) for n in (name, MIDPOINT))
    if stamp is None or middle is None:
        return False
    return bool(stamp.instant[0] > middle.instant[0] and not stamp.instant[0] % DAY)


def _dates(data: xr.DataArray, name: Hashable, labels: Array) -> Dates | None:
    return dates_of(data.coords.variables[name], labels)
