"""A time dimension as whole periods: what frequency it has, and how far apart its samples are."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from xregr.stats.core.statistic import Array
from xregr.time import calendars
from xregr.time.bounds import bounds_name, may_mark_ends, midpoints
from xregr.time.calendars import DAY, Dates
from xregr.time.composites import Composites, find_composites
from xregr.time.dims import YEAR_UNITS, is_stacked, time_coordinate
from xregr.time.periods import distinct, find_period, stride_of, ticks_of, whole_periods
from xregr.time.stamps import look_like_dates, on_local_clock, stamps_of, zone_in
from xregr.time.units import FURTHEST_YEAR, TimeUnits

#: Fractions of a year in float32 may fall this far short of the day that they mean.
_SLACK = DAY // 20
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
    #: Ticks in one step; of composites, on average.
    stride: Any
    #: Ticks in one year, or None if that is unknown.
    per_year: float | None
    #: The stamps, or the middles of their bounds. Numbers that count from a date are dates here.
    labels: Array
    dates: Dates | None = None
    #: Whether the stamps name bounds that are not at hand.
    lost_bounds: bool = False
    #: Whether, besides, they are from a file that stamps the ends of its bounds, or may.
    may_mark_ends: bool = False
    #: The days between a step's bounds: 0 if unknown, and None without bounds.
    span: float | None = None
    #: Steps that restart each year, and each sample's number among them.
    composites: Composites | None = None
    counts: Array | None = None
    #: Whether the ticks are only the positions of stacked labels.
    stacked: bool = False

    def __len__(self) -> int:
        return len(self.ticks)

    def take(self, rows: Array | slice) -> TimeAxis:
        dates = self.dates and Dates(self.dates.values[rows])
        counts = None if self.counts is None else self.counts[rows]
        ticks, labels = self.ticks[rows], self.labels[rows]
        return replace(self, ticks=ticks, labels=labels, dates=dates, counts=counts)

    def evenly(self, length: int) -> TimeAxis:
        """So many steps without gaps from the first sample on. It has no labels."""
        steps = np.arange(length)
        ticks = self.ticks.min() + (steps * self.stride).astype(self.ticks.dtype)
        counts = None if self.counts is None else self.counts.min() + steps
        return replace(self, ticks=ticks, labels=ticks, dates=None, counts=counts)

    def thinned(self, rows: Array | slice) -> TimeAxis:
        """Some of the samples, with a step as long as their spacing allows."""
        taken = self.take(rows)
        if self.composites:
            return taken
        return replace(taken, stride=stride_of(taken.ticks, self.period))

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
        if self.period in ("year", "month") or len(self) == 1 or self.composites:
            return True
        if self.ticks.dtype.kind == "f":
            steps = self._gaps / self.stride
            return np.allclose(steps, steps.round(), atol=0.01)
        return bool(self._gaps.min() <= 2 * self.stride)

    @cached_property
    def rhythm(self) -> float | None:
        """The usual ticks between samples, if there is a usual, even without a grid."""
        if self.regular:
            return float(self.stride)
        usual = float(np.median(self._gaps))
        steady = (np.abs(self._gaps - usual) <= usual / 4).mean() >= 0.75
        return usual if steady and len(self) > 4 else None

    def require_spacing(self, purpose: str) -> None:
        if self.stacked:
            raise ValueError(
                f"{purpose} needs to know how far apart the samples are, but {self.dim!r} is "
                f"stacked. Unstack it, or stack whole numbers named 'year' and 'month'."
            )

    def require_regular(self, option: str) -> None:
        self.require_spacing(option)
        if not self.regular:
            raise ValueError(
                f"{option} counts steps, but {self.dim!r} is irregular. Resample it first, "
                f"as in .regr.aggregate('month', coverage=0)."
            )

    @cached_property
    def steps(self) -> Array:
        """Whole steps since the first sample. Irregular ones are rounded to the usual spacing."""
        if self.counts is not None:
            return self.counts - self.counts.min()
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
        if self.counts is not None:
            return self.counts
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
        if self.composites:
            return f"{self.composites.days}-daily"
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
    def usual_day(self) -> float:
        """Where in its month the usual stamp lies."""
        if self.dates:
            return float(np.median(self.dates.day_of_month))
        months_in_unit = 12 if 2 * np.ptp(self.labels) < np.ptp(self.ticks) else 1
        return 30 * float(np.median((self.labels * months_in_unit + 0.1) % 1) - 0.1)

    @property
    def ends(self) -> Array:
        """The rows of the earliest sample and of the latest."""
        return np.array([self.ticks.argmin(), self.ticks.argmax()])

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
            return whole_periods(np.array([label]), self.period)[0]
        return ticks_of(Dates(np.array([label])), self.period)[0]


def time_axis(data: xr.DataArray, dim: Hashable, as_stamped: bool = False) -> TimeAxis:
    """Read a time dimension, refusing labels that are missing or repeated.

    `as_stamped` takes no notice of bounds, or of the zone of the units.
    """
    name = time_coordinate(data, dim)
    if name is None:
        return numbered(dim, np.arange(data.sizes[dim]))
    if is_stacked(data, dim):
        return replace(numbered(dim, np.arange(data.sizes[dim])), stacked=True)
    coordinate = data.coords.variables[name]
    if as_stamped or (middles := midpoints(data, name)) is None:
        labels, span = stamps_of(data, name), None
    else:
        labels, span = middles.values, middles.attrs.get("days", 0.0)
    if labels.dtype != object and pd.isna(labels).any():
        raise ValueError(
            f"{name!r} has missing labels. Drop them: .isel({dim}=data[{name!r}].notnull())."
        )
    axis = _read(dim, labels, coordinate.attrs, 0 if as_stamped else zone_in(data, name))
    if len(axis) > 1 and axis._gaps.min() == 0:
        rows = np.arange(len(axis)) if axis.order is None else axis.order
        index = "" if name == dim else f".assign_coords({dim}=data[{name!r}].variable)"
        raise ValueError(
            f"{name!r} repeats the label {labels[rows[axis._gaps.argmin()]]}, which would count "
            f"twice. Keep one of each with {index}.drop_duplicates({dim!r}), or average them."
        )
    if span is not None:
        return _bounded(axis, span)
    if as_stamped or not bounds_name(coordinate):
        return axis
    return replace(axis, lost_bounds=True, may_mark_ends=may_mark_ends(coordinate))


def numbered(dim: Hashable, values: Array, per_year: float | None = None) -> TimeAxis:
    whole = values.dtype.kind in "iu" or bool(
        (values == np.rint(values)).all() & (abs(values) < 2**53).all()
    )
    ticks = values.astype(np.int64 if whole else np.float64)
    return TimeAxis(dim, "number", ticks, stride_of(ticks, "number"), per_year, values)


def _read(dim: Hashable, labels: Array, attrs: dict[Hashable, Any], zone: int) -> TimeAxis:
    if calendars.holds_dates(labels):
        dates = on_local_clock(Dates(labels), zone)
        return _from_dates(dim, dates.values, dates)
    if labels.dtype.kind == "m":
        return replace(
            numbered(dim, labels / np.timedelta64(1, "s"), 365.2425 * 86400), labels=labels
        )
    if labels.dtype.kind not in "iuf":
        raise TypeError(
            f"{dim!r} holds {labels.dtype} labels such as {labels[0]!r}, not dates or numbers. "
            f"Convert them, for example with pandas.to_datetime."
        )
    if counted := TimeUnits.of(attrs):
        if not counted.reaches(labels):
            return _from_years(dim, labels, counted.origin[0] + labels / 12 * counted.months)
        dates = on_local_clock(Dates(counted.dates(labels)), 0 if counted.months else zone)
        return _from_dates(dim, dates.values, dates, _SLACK if counted.months else 0)
    units = str(attrs.get("units", "")).strip().lower()
    if str(dim).lower() == "year" or units in YEAR_UNITS:
        return _from_years(dim, labels, labels)
    if not units and labels.min() >= 1000 and labels.max() <= 3000:
        return _from_years(dim, labels, labels)
    if look_like_dates(labels.astype(np.float64)):
        raise ValueError(
            f"{dim!r} looks like dates written as numbers, such as {labels[0]}, which are not "
            f"evenly spaced. Convert them with pandas.to_datetime(labels.astype(str), format=...)."
        )
    # "days since planting" is elapsed time too.
    days = _DAYS_IN.get(units.partition(" since ")[0].removesuffix("s"))
    return numbered(dim, labels, 12 if units.startswith("month") else days and 365.2425 / days)


def _from_years(dim: Hashable, labels: Array, years: Array) -> TimeAxis:
    years = years.astype(np.float64)
    for period, per_year in (("year", 1), ("month", 12)):
        ticks = whole_periods(years, period)
        drift = np.ptp(years * per_year - ticks)
        if drift < 0.2 * per_year / 12 and (period == "year" or distinct(ticks)):
            return TimeAxis(dim, period, ticks, stride_of(ticks, period), per_year, labels)
    if np.abs(years).max() > FURTHEST_YEAR:
        return numbered(dim, labels, 1)
    return _from_dates(dim, labels, calendars.from_decimal_days(years), _SLACK)


def _from_dates(dim: Hashable, labels: Array, dates: Dates, slack: int = 0) -> TimeAxis:
    period, ticks, per_year, dates = find_period(dates, slack)
    stride = stride_of(ticks, period)
    uneven = (period == "day" and stride == 1) or (period == "instant" and stride <= DAY)
    if uneven and (found := find_composites(early := dates.later(slack) if slack else dates)):
        days = calendars.year_length(dates.calendar)
        axis = TimeAxis(dim, "day", early.day, days / found.per_year, days, labels, early)
        return replace(axis, composites=found, counts=found.numbers(early))
    return TimeAxis(dim, period, ticks, stride, per_year, labels, dates)


def _bounded(axis: TimeAxis, span: float) -> TimeAxis:
    """Bounds show a step of several periods even where the samples are too few to."""
    if axis.period in ("year", "month", "day") and axis.stride == 1 and len(axis) > 1:
        periods = round(span / axis.year_length * (axis.per_year or 0))
        if periods > 1 and not (axis._gaps % periods).any():
            return replace(axis, stride=periods, span=span)
    return replace(axis, span=span)
