"""Advice on how to make a finer record's periods those of a coarser one."""

import numpy as np
import pandas as pd
from pandas.tseries.frequencies import to_offset

from xregr.time.axis import TimeAxis
from xregr.time.calendars import DAY, Dates

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WHOLE_PERIODS = {"day": "D", "month": "MS", "year": "YS"}


def how_to_resample(y: TimeAxis, x: TimeAxis) -> str:
    finer, coarser = sorted((y, x), key=lambda axis: (axis.rhythm or 0) / (axis.per_year or 1))
    if coarser.composites or not coarser.regular:
        period = "month" if coarser.composites or coarser.period != "instant" else "day"
        return f"Resample both first, as in .regr.aggregate({period!r}, coverage=0)"
    if coarser.period in ("year", "month"):
        calls = _to_months(finer, coarser)
    elif coarser.period == "day":
        calls = _to_days(finer, coarser)
    else:
        step, offset = (_rule(n) for n in (coarser.stride, coarser.ticks[0] % coarser.stride))
        shifted = coarser.ticks[0] % coarser.stride and not DAY % coarser.stride
        calls = _call(coarser, step, f", offset={offset!r}" if shifted else "")
    # Unlike resample, aggregate goes by the bounds, and leaves out incomplete periods.
    if calls == _call(coarser, _WHOLE_PERIODS.get(coarser.period, "")):
        calls = f".regr.aggregate({coarser.period!r}{'' if finer.rhythm else ', coverage=0'})"
    elif finer.span is not None:
        calls += ", once each of its stamps lies in the middle of its bounds"
    if coarser.period == "year":
        calls += ". For a season or a water year, use .regr.aggregate('DJF') with its months"
    return f"Resample the finer one first, as in {calls}"


def _to_months(finer: TimeAxis, coarser: TimeAxis) -> str:
    length = int(coarser.stride) * (12 if coarser.period == "year" else 1)
    first = _first_month(coarser, length)
    month = _MONTHS[first % 12]
    if length == 1:
        return _call(coarser, "MS")
    if length == 3:
        return _call(coarser, f"QS-{month}")
    if length == 12:
        # A record stamped at its years' ends pairs without doubt only with one stamped alike.
        at_ends = coarser.dates and not coarser.span and coarser.usual_day > 26
        call = _call(coarser, f"YE-{_MONTHS[first % 12 - 1]}" if at_ends else f"YS-{month}")
        if month == "JUL" and not (coarser.span or at_ends):
            call += f" if 1 July starts the other's years, or {_call(coarser, 'YS')} if it is "
            call += "their middle"
        return call if month != "JAN" else _call(coarser, "YS")
    # Other periods are counted from the first sample on.
    start = int(finer.months.min())
    year, number = divmod(start + (first - start) % length, 12)
    rule = f"{length}MS" if length % 12 else f"{length // 12}YS-{month}".removesuffix("-JAN")
    return _from(coarser, f"{year:04}-{number + 1:02}") + _call(coarser, rule)


def _first_month(axis: TimeAxis, length: int) -> int:
    """Of one of the periods, as twelve times its year plus its month from 0."""
    month = int(np.sort(axis.months)[len(axis) // 2])
    if axis.period == "year" and axis.dates is None:
        return month
    day = axis.usual_day
    if axis.span or 3 <= day <= 26:
        if axis.period == "year" and not (axis.span and axis.span > 350):
            return month - month % 12
        return round(month + day / 30 - length / 2 + 0.01)
    return month if day < 3 else month + 1 - length


def _to_days(finer: TimeAxis, coarser: TimeAxis) -> str:
    length = int(coarser.stride)
    if length == 1 or not (finer.dates and coarser.dates):
        return _call(coarser, "D" if length == 1 else f"{length}D")
    first = Dates(finer.dates.values[[finer.dates.instant.argmin()]])
    # The middle of bounds lies half a period after its start.
    back = length // 2 if coarser.span else 0
    ahead = int(coarser.ticks[0] - back - first.day[0]) % length
    start = str(first.later(ahead * DAY).values[0])[:10]
    call = _from(coarser, start) + _call(coarser, f"{length}D")
    if coarser.span:
        return f"{call}, with its stamps then moved {back} days on"
    if length == 7 and first.values.dtype != object:
        closing = _call(coarser, f"W-{pd.Timestamp(start).day_name()[:3].upper()}")
    else:
        closing = f'.rolling({coarser.dim}={length}).mean() with match="labels"'
    return f"{call} if the other's stamps start its periods, or {closing} if they end them"


def _from(axis: TimeAxis, start: str) -> str:
    return f".sel({axis.dim}=slice({start!r}, None))"


def _call(axis: TimeAxis, rule: str, options: str = "") -> str:
    return f".resample({axis.dim}={rule!r}{options}).mean()"


def _rule(microseconds: int) -> str:
    return str(to_offset(pd.Timedelta(microseconds=microseconds)).freqstr)
