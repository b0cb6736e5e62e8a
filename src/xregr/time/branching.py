"""Where a model run branched from its parent, as CMIP's attributes say."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from xregr.stats.core.statistic import Array
from xregr.time.axis import TimeAxis
from xregr.time.calendars import Dates, holds_dates
from xregr.time.dims import time_coordinate
from xregr.time.sources import look_up
from xregr.time.units import TimeUnits

_GIVE_THE_DATE = "Give the fitted run's date at which x begins, as in offset='0200-01-01'."
_SOURCE = "source_"
#: A run's files start no later than this after its branch, even those of an extended scenario.
_LONGEST_RUN_IN_YEARS = 500


def is_branch_time(run: Any, offset: Any) -> bool:
    """Whether the offset is the run's own attribute. The default of a plain 0 is no offset."""
    if type(offset) is int and not offset:
        return False
    stated = _stated(_attrs(run))
    return stated is not None and stated == _number(offset)


def branch_dates(
    run: xr.DataArray | xr.Dataset, axis: TimeAxis, like: Array
) -> tuple[Array, Array]:
    """The moment of the branch on the parent's clock, whose dates are `like` so, and on its own."""
    attrs = _attrs(run)
    name = time_coordinate(run, axis.dim) if axis.dim in run.dims else None
    own = {} if name is None else _counting(run[name])
    calendars = [getattr(np.ravel(dates)[0], "calendar", None) for dates in (axis.labels, like)]
    calendar = own.get("calendar") or calendars[0] or calendars[1] or "standard"
    # A parent on another calendar has that in brackets after its units.
    text, *bracketed = re.split(r"[(\[](\w+)[)\]]", str(attrs.get("parent_time_units", "")))
    if not (bracketed or "calendar" in own or axis.dates or holds_dates(like)) and _stated(attrs):
        raise ValueError(
            f"offset is the run's branch time, but plain years do not say on which calendar it "
            f"counts. Take the years with aggregate('year'). {_GIVE_THE_DATE}"
        )
    units = TimeUnits.of({"units": text, "calendar": bracketed[0] if bracketed else calendar})
    if units is None:
        raise ValueError(
            f"offset is the run's branch time, but no 'parent_time_units' say what it counts. "
            f"{_GIVE_THE_DATE}"
        )
    in_parent = units.dates(np.array([_stated(attrs)]))

    child_units = TimeUnits.of({"calendar": calendar, **own})
    child_time = _number(attrs.get("branch_time_in_child"))
    if child_units is None or child_time is None:
        return in_parent, np.array([axis.first_label])
    # The record may have been cut since.
    in_child = child_units.dates(np.array([child_time]))
    if not -1 <= (axis.months.min() - Dates(in_child).month[0]) / 12 <= _LONGEST_RUN_IN_YEARS:
        raise ValueError(
            f"The run starts at {axis.first_label}, but its 'branch_time_in_child' is "
            f"{in_child[0]}. {_GIVE_THE_DATE}"
        )
    return in_parent, in_child


def source_marks(time: xr.DataArray, axis: TimeAxis) -> dict[str, str]:
    """Attributes for the periods taken from this time, so that branch times can still be read."""
    own = _counting(time)
    if axis.dates:
        own["calendar"] = axis.dates.calendar
    return {_SOURCE + name: str(own[name]) for name in own if "calendar" in own}


def _counting(time: xr.DataArray) -> dict[str, Any]:
    """The units and calendar in which the file counted time."""
    found = {**time.encoding, **time.attrs}
    names = ("units", "calendar")
    return {n: found[key] for n in names for key in (n, _SOURCE + n) if key in found}


def _attrs(run: Any) -> Mapping[Any, Any]:
    """A variable taken from a Dataset has lost the global attributes, but its file has them."""
    if not isinstance(run, xr.DataArray | xr.Dataset):
        return {}
    found = (look_up(own, _global_attrs, None) for own in run.coords.variables.values())
    return run.attrs if _stated(run.attrs) is not None else next(filter(None, found), {})


def _global_attrs(file: xr.Dataset, _: Any) -> Mapping[Any, Any]:
    return dict(file.attrs)


def _stated(attrs: Mapping[Any, Any]) -> float | None:
    return _number(attrs.get("branch_time_in_parent", attrs.get("branch_time")))


def _number(value: Any) -> float | None:
    """Some files give it as text, in Fortran's notation."""
    try:
        return float(str(np.ravel(value).item()).upper().replace("D", "E").rstrip("E"))
    except ValueError:
        return None
