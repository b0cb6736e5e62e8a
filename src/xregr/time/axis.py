"""A time dimension as whole periods: what frequency it has, and how far apart its samples are."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cftime
import numpy as np
import pandas as pd
import xarray as xr

from xregr.stats.statistic import Array
from xregr.time import calendars
from xregr.time.calendars import DAY, Dates
from xregr.time.periods import distinct, find_period, ticks_of

#: The coordinate that carries the middle of a Dataset's time bounds along with its variables.
MIDPOINT = "_midpoint_of_bounds"

_YEAR_UNITS = {"year", "years", "yr", "a", "year ad", "years ad", "year a.d.", "year ce"}
_DAYS_IN = {
    "day": 1.0,
    "d": 1.0,
    "hour": 1 / 24,
    "h": 1 / 24,
    "minute": 1 / 1440,
    "second": 1 / 86400,
}


@dataclass(frozen=True)
class TimeAxis:
    """Each sample's place in time, as an integer count of `period`.

    The period is "year", "month", "day" or "instant" (a microsecond). An axis of plain numbers
    has the period "number", and its ticks are those numbers.
    """

    dim: Hashable
    period: str
    ticks: Array
    #: Ticks in one step.
    stride: Any
    #: Ticks in one year, or None if that is unknown.
    per_year: float | None
    #: The stamps, or the middles of their bounds.
    labels: Array
    dates: Dates | None = None
    #: Whether the stamps name bounds that are not at hand.
    lost_bounds: bool = False

    def __len__(self) -> int:
        return len(self.ticks)

    def take(self, rows: Array | slice) -> "TimeAxis":
        dates = self.dates and Dates(self.dates.values[rows])
        return replace(self, ticks=self.ticks[rows], labels=self.labels[rows], dates=dates)

    def evenly(self, length: int) -> "TimeAxis":
        """So many steps without gaps from the first sample on. It has no labels."""
        ticks = self.ticks.min() + np.arange(length) * self.stride
        return replace(self, ticks=ticks, labels=ticks, dates=None)

    def thinned(self, rows: Array | slice) -> "TimeAxis":
        """Some of the samples, with a step as long as their spacing allows."""
        taken = self.take(rows)
        return replace(taken, stride=_stride(taken.ticks, self.period))

    @cached_property
    def order(self) -> Array | None:
        """The rows in time order, or None if they are."""
        return None if (self.ticks[1:] >= self.ticks[:-1]).all() else np.argsort(self.ticks)

    @property
    def dated(self) -> bool:
        return self.period != "number"

    @property
    def year_length(self) -> float:
        return calendars.year_length(self.dates.calendar if self.dates else calendars.GREGORIAN)

    @cached_property
    def _gaps(self) -> Array:
        return np.diff(self.ticks if self.order is None else self.ticks[self.order])

    @cached_property
    def regular(self) -> bool:
        """Whether the samples lie on a grid of steps, perhaps with gaps."""
        if self.period in ("year", "month") or len(self) == 1:
            return True
        if self.ticks.dtype.kind == "f":
            steps = self._gaps / self.stride
            return np.allclose(steps, steps.round(), atol=0.01)
        return bool(self._gaps.min() <= 2 * self.stride)

    @cached_property
    def rhythm(self) -> float | None:
        """The usual ticks between samples, if there is a usual. Pentads have one, but no grid."""
        if self.regular:
            return float(self.stride)
        usual = float(np.median(self._gaps))
        steady = (np.abs(self._gaps - usual) <= usual / 4).mean() >= 0.75
        return usual if steady and len(self) > 4 else None

    def require_regular(self, option: str) -> None:
        if not self.regular:
            raise ValueError(
                f"{option} counts steps, but {self.dim!r} is irregular. Resample it first."
            )

    @cached_property
    def steps(self) -> Array:
        """Whole steps since the first sample. Irregular ones are rounded to the usual spacing."""
        if self.regular and self.stride == 1 and self.ticks.dtype.kind == "i":
            return self.ticks - self.ticks.min()
        if self.regular:
            return np.rint((self.ticks - self.ticks.min()) / self.stride).astype(np.int64)
        lengths = np.maximum(np.rint(self._gaps / np.median(self._gaps)), 1).astype(np.int64)
        steps = np.concatenate([[0], np.cumsum(lengths)])
        return steps if self.order is None else steps[np.argsort(self.order)]

    @cached_property
    def calendar_steps(self) -> Array:
        """Steps since the calendar's origin, so that a date's number does not depend on the others.

        Irregular samples may share a step. Its length is the power of two nearest their usual
        spacing, so that other rows can only double or halve it.
        """
        if not self.regular:
            length = 2.0 ** np.rint(np.log2(np.median(self._gaps)))
            return np.floor(self.ticks / length).astype(np.int64)
        if self.ticks.dtype.kind == "f":
            # Labels lie at a step's start or in its middle, give or take their rounding.
            return self.steps + int(np.floor(self.ticks.min() / self.stride + 0.26))
        return self.ticks if self.stride == 1 else self.ticks // self.stride

    @property
    def frequency(self) -> str:
        """For messages."""
        if self.dated and self.rhythm is None:
            return "irregular"
        if self.period == "instant":
            return f"sampled every {pd.Timedelta(microseconds=self.rhythm)}"
        names = {"year": "yearly", "month": "monthly", "day": "daily", "number": "numbered"}
        if self.rhythm == 1 or not self.dated:
            return names[self.period]
        return f"{self.rhythm:g}-{names[self.period]}"

    @property
    def sub_annual(self) -> bool:
        return self.dated and self.per_year is not None and self.stride < 0.99 * self.per_year

    @property
    def repeats_seasons(self) -> bool:
        """Whether it covers two years, give or take a leap day, in steps shorter than one."""
        return self.sub_annual and self.years_covered > 1.995

    @property
    def years_covered(self) -> float:
        return float(np.ptp(self.ticks) + self.stride) / (self.per_year or np.nan)

    @property
    def months(self) -> Array:
        """On a dated axis, twelve times each sample's year plus its month from 0."""
        if self.period == "month" or self.dates is None:
            return self.ticks * (12 if self.period == "year" else 1)
        return self.dates.month

    @property
    def first_label(self) -> Any:
        row = self.ticks.argmin()
        return self.labels[row] if self.dates is None else self.dates.values[row]

    def label_of(self, given: Any) -> Any:
        """A user's date, year or number as a label like this axis's. It need not be on the axis."""
        value = given.values[()] if isinstance(given, xr.DataArray) else given
        number = isinstance(value, int | float | np.number)
        if not self.dated and not number:
            raise ValueError(f"{given!r} must be a number, as the labels of {self.dim!r} are.")
        if number and self.dates is None:
            return value
        if number:
            value = calendars.from_decimal_years(np.array([value + 1e-9])).values[0]
        text = str(value.astype("M8[s]") if isinstance(value, np.datetime64) else value)[:19]
        calendar = self.dates.calendar if self.dates else calendars.GREGORIAN
        try:
            date = xr.date_range(text, periods=1, calendar=calendar, use_cftime=True)[0]
        except ValueError as error:
            raise ValueError(
                f"{given!r} is not a date on the {calendar} calendar, such as '1990-01-31'."
            ) from error
        as_cftime = self.dates is not None and self.dates.values.dtype == object
        return date if as_cftime else np.datetime64(date.isoformat())

    def tick_of(self, label: Any) -> Any:
        """The tick of a label like this axis's."""
        if isinstance(label, np.timedelta64):
            return label / np.timedelta64(1, "s")
        if not self.dated:
            return label
        if isinstance(label, int | float | np.number):
            return _whole_periods(np.array([label]), self.period)[0]
        return ticks_of(Dates(np.array([label])), self.period)[0]


def time_axis(data: xr.DataArray, dim: Hashable) -> TimeAxis:
    """Read a time dimension, refusing labels that are missing or repeated."""
    if dim not in data.coords:
        return numbered(dim, np.arange(data.sizes[dim]))
    coordinate = data.coords.variables[dim]
    bounded = MIDPOINT in data.coords and data.coords.variables[MIDPOINT].dims == (dim,)
    labels = data.coords.variables[MIDPOINT].values if bounded else _stamps(data.indexes[dim])
    if labels.dtype != object and pd.isna(labels).any():
        raise ValueError(
            f"{dim!r} has missing labels. Drop them: .isel({dim}=data[{dim!r}].notnull())."
        )
    axis = _read(dim, labels, coordinate.attrs)
    if len(axis) > 1 and axis._gaps.min() == 0:
        rows = np.arange(len(axis)) if axis.order is None else axis.order
        raise ValueError(
            f"{dim!r} repeats the label {labels[rows[axis._gaps.argmin()]]}, which would count "
            f"twice. Keep one of each with .drop_duplicates({dim!r}), or average them."
        )
    if not bounded and "bounds" in {**coordinate.attrs, **coordinate.encoding}:
        return replace(axis, lost_bounds=True)
    return axis


def numbered(dim: Hashable, values: Array, per_year: float | None = None) -> TimeAxis:
    whole = values.dtype.kind in "iu" or bool(
        (values == np.rint(values)).all() & (abs(values) < 2**53).all()
    )
    ticks = values.astype(np.int64 if whole else np.float64)
    return TimeAxis(dim, "number", ticks, _stride(ticks, "number"), per_year, values)


def _stamps(index: pd.Index) -> Array:
    if isinstance(index, pd.PeriodIndex):
        index = index.start_time + (index.end_time - index.start_time) / 2
    if isinstance(index, pd.DatetimeIndex) and index.tz:
        # Days, months and years are local. Hours are not, since clocks go back.
        local = index.tz_localize(None)
        index = local if local.normalize().is_unique else index.tz_convert(None)
    return index.to_numpy()


def _read(dim: Hashable, labels: Array, attrs: dict[Hashable, Any]) -> TimeAxis:
    if calendars.holds_dates(labels):
        return _from_dates(dim, labels, Dates(labels))
    if labels.dtype.kind == "m":
        return replace(
            numbered(dim, labels / np.timedelta64(1, "s"), 365.2425 * 86400), labels=labels
        )
    if labels.dtype.kind not in "iuf":
        raise TypeError(
            f"{dim!r} holds {labels.dtype} labels such as {labels[0]!r}, not dates or numbers. "
            f"Convert them, for example with pandas.to_datetime."
        )
    units = str(attrs.get("units", "")).strip()
    calendar = str(attrs.get("calendar", "standard"))
    if since := re.match(r"(?:\w+_)?(month|year)s? since (-?\d+)(?:-(\d+))?", units.lower()):
        start = int(since[2]) + (int(since[3] or 1) - 1) / 12
        return _from_years(dim, labels, start + labels / (12 if since[1] == "month" else 1))
    if " since " in units:
        return _from_dates(dim, labels, Dates(np.asarray(cftime.num2date(labels, units, calendar))))
    # CDO's absolute time axes.
    if units == "day as %Y%m%d.%f":
        return _from_dates(dim, labels, calendars.from_digits(labels, calendar))
    if units == "month as %Y%m.%f":
        return _from_years(dim, labels, labels // 100 + (labels % 100 // 1 - 1) / 12)
    if units == "year as %Y.%f":
        return _from_years(dim, labels, labels // 1)
    if str(dim).lower() == "year" or units.lower() in _YEAR_UNITS:
        return _from_years(dim, labels, labels)
    if not units and labels.min() >= 1000 and labels.max() <= 3000:
        return _from_years(dim, labels, labels)
    if _packed_dates(labels.astype(np.float64)):
        raise ValueError(
            f"{dim!r} looks like dates written as numbers, such as {labels[0]}, which are not "
            f"evenly spaced. Convert them with pandas.to_datetime(labels.astype(str), format=...)."
        )
    days = _DAYS_IN.get(units.lower().removesuffix("s"))
    return numbered(
        dim, labels, 12 if units.lower().startswith("month") else days and 365.2425 / days
    )


def _packed_dates(labels: Array) -> bool:
    """Whether numbers read as YYYYMM, YYYYMMDD or finer, and jump as such numbers do."""
    for digits in (1, 10**2, 10**4, 10**6, 10**8):
        year, month = np.divmod(labels // digits, 100)
        if ((year >= 1000) & (year <= 3000) & (month >= 1) & (month <= 12)).all():
            day = labels * 100 // digits % 100
            # Seconds since 1970 can look like YYYYMMDDHH for a few hours, but not like hours.
            hours_fit = digits < 10**4 or (labels * 10**4 // digits % 100 <= 24).all()
            return bool(np.ptp(labels) > 50 and (digits == 1 or (day < 32).all()) and hours_fit)
    return False


def _from_years(dim: Hashable, labels: Array, years: Array) -> TimeAxis:
    years = years.astype(np.float64)
    for period, per_year in (("year", 1), ("month", 12)):
        ticks = _whole_periods(years, period)
        drift = np.ptp(years * per_year - ticks)
        if drift < 0.2 * per_year / 12 and (period == "year" or distinct(ticks)):
            return TimeAxis(dim, period, ticks, _stride(ticks, period), per_year, labels)
    if np.abs(years).max() > 1e5:
        return numbered(dim, labels, 1)
    return _from_dates(dim, labels, calendars.from_decimal_days(years), slack=DAY // 20)


def _whole_periods(years: Array, period: str) -> Array:
    # Tables round their decimal years, to as few as two places.
    return np.floor((years + 0.1 / 12) * (1 if period == "year" else 12)).astype(np.int64)


def _from_dates(dim: Hashable, labels: Array, dates: Dates, slack: int = 0) -> TimeAxis:
    period, ticks, per_year, dates = find_period(dates, slack)
    return TimeAxis(dim, period, ticks, _stride(ticks, period), per_year, labels, dates)


def _stride(ticks: Array, period: str) -> Any:
    """The spacing of the grid that the ticks lie on, unless dropped rows could explain it."""
    gaps = np.abs(np.diff(ticks))
    if ticks.dtype.kind == "f":
        gaps = np.diff(np.unique(ticks))
        return float(np.median(gaps[gaps < 1.5 * gaps.min()])) if len(gaps) else 1
    stride = 1 if (gaps == 1).any() else max(int(np.gcd.reduce(gaps)), 1)
    if period in ("instant", "number") or (period == "month" and stride % 3 == 0):
        return stride
    return stride if stride > 2 and len(ticks) > 4 else 1
