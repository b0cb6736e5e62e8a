"""A time coordinate's labels as plain dates or numbers, on the clock that they were meant for."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from xregr.stats.core.statistic import Array
from xregr.time.calendars import DAY, Dates
from xregr.time.dims import Labelled, date_levels
from xregr.time.periods import distinct
from xregr.time.units import zone_of


def stamps_of(data: Labelled, name: Hashable) -> Array:
    if name not in data.xindexes:
        return data.coords.variables[name].values
    index = data.indexes[name]
    if isinstance(index, pd.MultiIndex) and (levels := date_levels(index)):
        return _from_levels(index, levels)
    if isinstance(index, pd.PeriodIndex):
        index = index.start_time + (index.end_time - index.start_time) / 2
    if isinstance(index, pd.DatetimeIndex) and index.tz:
        # Days, months and years are local. Hours are not, since clocks go back.
        local = index.tz_localize(None)
        index = local if local.normalize().is_unique else index.tz_convert(None)
    return index.to_numpy()


def zone_in(data: Labelled, name: Hashable) -> int:
    """The minutes by which decoding moves, or has moved, the coordinate's stamps back to UTC."""
    time = data.coords.variables[name]
    if isinstance(time.dtype, pd.DatetimeTZDtype):
        return 0
    return zone_of(time.attrs.get("units", time.encoding.get("units")))


def on_local_clock(dates: Dates, zone: int) -> Dates:
    """Days, months and years are those of the units' zone, unless they start at midnight in UTC."""
    if not zone or not (dates.instant % DAY).any():
        return dates
    local = dates.later(zone * 60_000_000)
    return local if distinct(local.day) else dates


def _from_levels(index: pd.MultiIndex, levels: list[str]) -> Array:
    year, month, *finer = (index.get_level_values(level).to_numpy(np.int64) for level in levels)
    months = (12 * (year - 1970) + month - 1).astype("datetime64[M]")
    hours = 24 * (finer[0] - 1) + sum(finer[1:]) if finer else np.zeros_like(year)
    dates = months.astype("datetime64[s]") + hours.astype("timedelta64[h]")
    if (wrong := (dates.astype("datetime64[M]") != months) | (month < 1) | (month > 12)).any():
        raise ValueError(
            f"The stacked labels {list(index.names)} include {index[wrong.argmax()]}, which is no "
            f"date. Drop such rows, as with dropna."
        )
    return dates


def look_like_dates(labels: Array) -> bool:
    """Whether numbers read as YYYYMM, YYYYMMDD or finer, and jump as such numbers do."""
    for digits in (1, 10**2, 10**4, 10**6, 10**8):
        year, month = np.divmod(labels // digits, 100)
        if ((year >= 1000) & (year <= 3000) & (month >= 1) & (month <= 12)).all():
            day = labels * 100 // digits % 100
            # Seconds since 1970 can look like YYYYMMDDHH for a few hours, but not like hours.
            hours_fit = digits < 10**4 or (labels * 10**4 // digits % 100 <= 24).all()
            return bool(np.ptp(labels) > 50 and (digits == 1 or (day < 32).all()) and hours_fit)
    return False
