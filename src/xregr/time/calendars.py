"""Dates of any calendar and resolution as plain integers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cftime
import numpy as np

from xregr.stats.core.statistic import Array

#: Microseconds in a day.
DAY = 86_400_000_000
GREGORIAN = "proleptic_gregorian"
_YEAR_LENGTHS = {"noleap": 365.0, "all_leap": 366.0, "360_day": 360.0, "julian": 365.25}
_JULIAN_DAY_OF_1970 = 2_440_588


def year_length(calendar: str) -> float:
    """In days, on average."""
    return _YEAR_LENGTHS.get(calendar, 365.2425)


def holds_dates(values: Array) -> bool:
    if values.dtype == object:
        return values.size > 0 and isinstance(values.flat[0], cftime.datetime)
    return values.dtype.kind == "M"


def _by_runs(function: Callable[[Array], Array], values: Array) -> Array:
    """Worked out once for each run of equal values, as a day's hours are."""
    starts = np.flatnonzero(np.append(len(values) > 0, values[1:] != values[:-1]))
    return function(values[starts]).repeat(np.diff(starts, append=len(values)))


def _microseconds(dates: Array) -> Array:
    if dates.dtype == "datetime64[ns]":
        return dates.view(np.int64) // 1000  # Five times quicker than numpy's cast.
    return dates.astype("datetime64[us]", copy=False).view(np.int64)


def _month_of_day(days: Array) -> Array:
    return days.view("datetime64[D]").astype("datetime64[M]").view(np.int64) + 1970 * 12


@dataclass(frozen=True)
class Dates:
    #: datetime64 or cftime objects.
    values: Array

    @property
    def calendar(self) -> str:
        return self.values[0].calendar if self.values.dtype == object else GREGORIAN

    @cached_property
    def instant(self) -> Array:
        """Microseconds on the calendar's own count of days."""
        if self.values.dtype != object:
            return _microseconds(self.values) + _JULIAN_DAY_OF_1970 * DAY
        seconds = [
            ((d.toordinal() * 24 + d.hour) * 60 + d.minute) * 60 + d.second for d in self.values
        ]
        return np.array(seconds, np.int64) * 1_000_000 + [d.microsecond for d in self.values]

    @cached_property
    def day(self) -> Array:
        return self.instant // DAY

    @cached_property
    def month(self) -> Array:
        """Twelve times the year, plus the month counted from 0."""
        if self.values.dtype != object:
            return _by_runs(_month_of_day, self.values.astype("datetime64[D]").view(np.int64))
        skip = int(not self.values[0].has_year_zero)
        return np.array([(d.year + skip * (d.year < 0)) * 12 + d.month - 1 for d in self.values])

    @cached_property
    def day_of_month(self) -> Array:
        """Counted from 0."""
        return self.day - self.month_start(self.month)

    @property
    def month_and_day(self) -> Array:
        """A number for each date that is the same on every calendar."""
        return self.month * 31 + self.day_of_month

    def later(self, microseconds: Array | int) -> Dates:
        step = np.asarray(microseconds).astype("timedelta64[us]")
        if self.values.dtype == object:
            return Dates(self.values + step.astype(object))
        return Dates(self.values.astype("datetime64[us]") + step)

    def month_start(self, months: Array) -> Array:
        """The day on which each month begins."""
        return _by_runs(self._month_start, months)

    def _month_start(self, months: Array) -> Array:
        distinct, position = np.unique(months, return_inverse=True)
        return Dates(self.first_days(distinct)).day[position]

    def first_days(self, months: Array) -> Array:
        """Dates like these, at the start of each month."""
        if self.values.dtype != object:
            return (months - 1970 * 12).astype("datetime64[M]").astype("datetime64[s]")
        skip = int(not self.values[0].has_year_zero)
        dates: list[Any] = [
            cftime.datetime(
                year - skip * (year < 1),
                month + 1,
                1,
                calendar=self.calendar,
                has_year_zero=not skip,
            )
            for year, month in (divmod(m, 12) for m in months.tolist())
        ]
        return np.array(dates, object)


def from_decimal_years(years: Array) -> Dates:
    whole = np.floor(years).astype(np.int64)
    start, end = ((whole + later - 1970).astype("M8[Y]").astype("M8[s]") for later in (0, 1))
    seconds = np.round((years - whole) * (end - start).astype(np.int64))
    return Dates(start + seconds.astype("timedelta64[s]"))


def from_decimal_days(years: Array) -> Dates:
    """As `from_decimal_years`, on the calendar whose days they fall on: models lack leap years."""
    dates = from_decimal_years(years)
    if _at_one_time_of_day(dates.instant % DAY / DAY):
        return dates
    for calendar in ("noleap", "360_day"):
        days = years * year_length(calendar)
        if _at_one_time_of_day(days):
            units = "days since 0000-01-01"
            return Dates(cftime.num2date(days, units, calendar, has_year_zero=True))
    return dates


def _at_one_time_of_day(days: Array) -> bool:
    return bool(np.ptp((days - days[0] + 0.5) % 1) < 0.1)
