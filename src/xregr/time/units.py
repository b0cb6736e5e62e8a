"""Numbers whose units make them dates, such as "days since 1850-01-01"."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import cftime
import numpy as np
import pandas as pd
import xarray as xr

from xregr.stats.core.statistic import Array
from xregr.time import calendars
from xregr.time.calendars import DAY, Dates

#: Dates further from the present than this many years overflow a count of microseconds.
FURTHEST_YEAR = 100_000

_COUNT = re.compile(
    r"\s*([a-z_ ]+?)(?:[\s_]+(?:since|after|from|ref)(?:[\s_]|(?=\d))|\s*@)\s*(.*\d.*?)\s*", re.I
)
_ZONE = re.compile(
    r"(.*?(?:[ T_]\d\d?:\d\d?(?::\d\d?)?(?:\.\d*)?|\d(?=\s*\+|\s+-)))"
    r"\s*(?:Z|UTC|GMT)?\s*(?:([-+])(\d\d?):?(\d\d)?)?",
    re.I,
)
_YEAR_FIRST = re.compile(
    r"(-?\d{1,4})(?:[-/](\d\d?)(?:[-/](\d\d?))?)?"
    r"(?:[ T_]+(\d\d?)(?::(\d\d?)(?::(\d\d?(?:\.\d*)?))?)?)?\s*(?:Z|UTC|GMT)?",
    re.I,
)
_ABBREVIATED = {
    "a": "year", "yr": "year", "mon": "month", "d": "day", "h": "hour", "hr": "hour",
    "min": "minute", "s": "second", "sec": "second", "ms": "millisecond", "msec": "millisecond",
}  # fmt: skip
_SECONDS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_FRACTIONS = {"millisecond": 1e-3, "microsecond": 1e-6, "nanosecond": 1e-9}
_YEARS_OF_NANOSECONDS = 291
#: Up to this year, the origin decides which type xarray gives the dates.
_REFORM = 1582
_MONTHS_IN = {"month": 1, "year": 12}
#: CDO's absolute time axes, and the unit that their last digits count.
_DIGITS = {"day as %Y%m%d.%f": "day", "month as %Y%m.%f": "month", "year as %Y.%f": "year"}
_REAL_WORLD = ("standard", "gregorian", calendars.GREGORIAN)


def counts_dates(attrs: Mapping[Any, Any]) -> bool:
    units = str(attrs.get("units", "")).strip()
    return units in _DIGITS or bool(_COUNT.fullmatch(units))


def zone_of(units: Any) -> int:
    """The minutes by which the clock of the units' reference date is ahead of UTC."""
    zone = _ZONE.fullmatch(str(units).strip())
    return int(zone[2] + "1") * (60 * int(zone[3]) + int(zone[4] or 0)) if zone and zone[2] else 0


@dataclass(frozen=True)
class TimeUnits:
    #: In the singular and in lower case, or "digits" for YYYYMMDD and the like.
    unit: str
    #: The year, month and day of the reference date, and the seconds into it in its own zone.
    origin: tuple[int, int, int, float]
    calendar: str
    #: As they were written.
    text: str

    @classmethod
    def of(cls, attrs: Mapping[Any, Any]) -> TimeUnits | None:
        """None unless the units count from a date."""
        text = str(attrs.get("units", "")).strip()
        calendar = str(attrs.get("calendar", "standard")).strip().lower() or "standard"
        calendar = re.sub(r"^(36[056])(_days?)?$", r"\1_day", calendar)
        if text in _DIGITS:
            return cls("digits", (0, 1, 1, 0), calendar, text)
        if not (count := _COUNT.fullmatch(text)):
            return None
        unit = re.split("[_ ]", count[1].lower())[-1]
        unit = unit.removesuffix("s") if len(unit) > 2 else unit
        origin = _reference_date(count[2])
        if origin[3] >= 86_400:  # As in "24:00".
            day = cftime.datetime(*origin[:3], calendar=calendar) + timedelta(origin[3] // 86_400)
            origin = (day.year, day.month, day.day, origin[3] % 86_400)
        return cls(_ABBREVIATED.get(unit, unit), origin, calendar, text)

    @property
    def months(self) -> int:
        """In one unit, or 0 if that has a fixed length."""
        return _MONTHS_IN.get(_DIGITS.get(self.text, self.unit), 0)

    @property
    def cf(self) -> dict[str, str]:
        """Units and a calendar in which xarray and cftime can read and write such dates."""
        year, month, day, seconds = self.origin
        if self.months or self.unit == "digits":
            return {"units": "days since 1850-01-01", "calendar": self.calendar}
        start = f"{year:04}-{month:02}-{day:02}"
        if (zone := zone_of(self.text)) or seconds:
            start += f" {(pd.Timestamp(0) + pd.Timedelta(seconds=seconds)).time()}"
        if zone:
            start += f"{'-+'[zone > 0]}{abs(zone) // 60:02}:{abs(zone) % 60:02}"
        unit = "day" if self.unit == "week" else self.unit
        return {"units": f"{unit}s since {start}", "calendar": self.calendar}

    def recounted(self, numbers: Array, other: TimeUnits) -> Array | None:
        """From the other's origin. None unless both give exactly the same dates."""
        alike = (self.unit, self.calendar, zone_of(self.text))
        if alike != (other.unit, other.calendar, zone_of(other.text)) or self.unit not in _SECONDS:
            return None
        if min(self.origin[0], other.origin[0]) <= _REFORM:
            return None
        own, their = (cftime.datetime(*u.origin[:3], calendar=u.calendar) for u in (self, other))
        later = 86_400 * (own - their).days + self.origin[3] - other.origin[3]
        seconds = numbers.astype(np.float64) * _SECONDS[self.unit] + later
        # So few digits and whole seconds leave nothing to round.
        moved = np.rint(seconds / _SECONDS[self.unit] * 1024) / 1024
        exact = (moved * _SECONDS[self.unit] == seconds) & (seconds == np.rint(seconds))
        return moved if (exact & (abs(seconds) < 2**40)).all() else None

    def rounding(self, numbers: Array) -> float:
        """The microseconds by which their type may have moved these times."""
        if numbers.dtype.kind != "f":
            return 0
        return 1 + 1e6 * _SECONDS.get(self.unit, 0) * float(np.spacing(abs(numbers).max()))

    def reaches(self, numbers: Array) -> bool:
        """Whether dates can hold them. Geological times stay numbers."""
        return self.unit == "digits" or not (abs(numbers / 12) * self.months > FURTHEST_YEAR).any()

    def dates(self, numbers: Array, use_cftime: bool | None = None) -> Array:
        """datetime64 where xarray would give that, or else cftime dates. Zones become UTC."""
        flat = np.ravel(numbers).astype(np.float64 if numbers.dtype.kind == "f" else np.int64)
        try:
            if not np.isfinite(flat).all():
                raise ValueError("some are missing")
            if self.unit == "digits":
                dates = self._from_digits(flat, use_cftime)
            elif self.months:
                dates = self._from_months(flat * self.months, use_cftime)
            else:
                dates = self._by_xarray(flat * (7 if self.unit == "week" else 1), use_cftime)
        except (ValueError, OverflowError) as error:
            raise ValueError(
                f"Times from {flat.min()} to {flat.max()} in {self.text!r} are not dates on the "
                f"{self.calendar} calendar ({error.__cause__ or error}). Drop any that were never "
                f"written, or correct the 'units' and 'calendar' attributes."
            ) from error
        return dates.reshape(numbers.shape)

    def _by_xarray(self, numbers: Array, use_cftime: bool | None) -> Array:
        coder = xr.coders.CFDatetimeCoder(use_cftime=use_cftime, time_unit="us")
        with warnings.catch_warnings():
            # It warns when it takes cftime or a finer resolution, and both are welcome.
            warnings.simplefilter("ignore", xr.SerializationWarning)
            dates = coder.decode(xr.Variable("time", numbers, cf := self.cf)).values
            unit, _, origin = cf["units"].partition("s ")
            seconds = numbers * float((_SECONDS | _FRACTIONS).get(unit, 0))
            years = np.r_[0, seconds.min(), seconds.max()] / (365.25 * _SECONDS["day"])
            reach = abs(np.r_[years, years + self.origin[0] - 1970]).max()
            if dates.dtype != "datetime64[ns]" or reach < _YEARS_OF_NANOSECONDS:
                return dates
            # Fractions made it count in nanoseconds, which overflow far from the origin or 1970.
            counts, cf["units"] = np.rint(seconds * 1e6).astype(np.int64), f"microseconds {origin}"
            return coder.decode(xr.Variable("time", counts, cf)).values

    def _from_digits(self, numbers: Array, use_cftime: bool | None) -> Array:
        whole = np.floor(numbers).astype(np.int64)
        if self.months:
            months = whole * 12 if self.months == 12 else whole // 100 * 12 + whole % 100 - 1
            return self._first_days(months, use_cftime).values
        starts = self._first_days(whole // 10_000 * 12 + whole // 100 % 100 - 1, use_cftime)
        seconds = (whole % 100 - 1) * 86_400 + np.rint(numbers % 1 * 86_400).astype(np.int64)
        dates = starts.later(seconds * 1_000_000)
        if (dates.month % 12 + 1 != whole // 100 % 100).any():
            raise ValueError("some have no such month or day")
        return dates.values

    def _from_months(self, counts: Array, use_cftime: bool | None) -> Array:
        """Calendar months, which xarray and cftime count only where all have one length."""
        year, month, day, seconds = self.origin
        first, into = np.array([12 * year + month - 1]), (day - 1) * DAY + int(seconds * 1e6)
        share = into / self._lengths(first)[0]
        halves = np.rint(2 * counts) / 2
        # Files round their fractions of a year, to as few as two places.
        if (abs(counts - halves) < 0.1).all() and len(np.unique(halves)) == len(np.unique(counts)):
            counts = halves
        elif self.months == 12:
            return calendars.from_decimal_days((first + share + counts) / 12).values
        months = first + np.floor(share + counts).astype(np.int64)
        lengths = self._lengths(months)
        same_day = np.minimum(into, lengths - DAY + into % DAY)
        part = np.rint((share + counts) % 1 * lengths / 1e6).astype(np.int64) * 1_000_000
        offsets = np.where(counts % 1 == 0, same_day, part)
        return self._first_days(months, use_cftime).later(offsets).values

    def _lengths(self, months: Array) -> Array:
        return self._first_days(months + 1).instant - self._first_days(months).instant

    def _first_days(self, months: Array, use_cftime: bool | None = None) -> Dates:
        plain = self.calendar in _REAL_WORLD and not use_cftime
        like = np.datetime64("2000") if plain else cftime.datetime(1, 1, 1, calendar=self.calendar)
        return Dates(Dates(np.array([like])).first_days(months))


def _reference_date(text: str) -> tuple[int, int, int, float]:
    local = zoned[1] if (zoned := _ZONE.fullmatch(text)) else text
    if parts := _YEAR_FIRST.fullmatch(local):
        year, month, day = (int(part or 1) for part in parts.groups()[:3])
        hour, minute, second = (float(part or 0) for part in parts.groups()[3:])
        return year, month, day, 3600 * hour + 60 * minute + second
    try:
        date = pd.Timestamp(local)
        # pandas would invent a century, or guess which of two small numbers is the month.
        year_last = re.match(r"(\d\d?)[-/.](\d\d?)[-/.]\d{4}", local)
        if not re.search(r"\d{4}", local) or (year_last and date.month != date.day <= 12):
            raise ValueError(local)
    except ValueError:
        raise ValueError(
            f"The time units count from {text!r}, which is no clear date. Correct the 'units' "
            f"attribute, as in 'days since 1850-01-31'."
        ) from None
    return date.year, date.month, date.day, (date - date.normalize()).total_seconds()
