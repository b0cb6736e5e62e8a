"""Which year of one yearly record goes with which of another, where they may cross New Year."""

from dataclasses import dataclass

import numpy as np

from xregr.time.axis import TimeAxis

#: In months, a little over the difference between calendars' ideas of a date.
_NEAR = 0.15


@dataclass(frozen=True)
class _Stamp:
    """The usual stamp of a yearly record."""

    #: In months since New Year.
    place: float
    #: Whether it is the "start" or the "end" of a month, the "middle" of bounds, a year's mere
    #: "number", or "other".
    kind: str
    #: The months from the middle to either bound.
    reach: float = 0

    @classmethod
    def of(cls, axis: TimeAxis) -> _Stamp:
        if axis.dates is None:
            return cls(6, "number")
        dates = axis.dates
        starts = dates.month_start(dates.month)
        day, length = dates.day - starts, dates.month_start(dates.month + 1) - starts
        places = dates.month % 12 + day / length
        usual = np.argsort(places)[len(places) // 2]
        if axis.span:
            return cls(places[usual], "middle", axis.span / axis.year_length * 6)
        kind = "start" if day[usual] == 0 else "end" if day[usual] + 1 == length[usual] else "other"
        return cls(places[usual], kind)

    @property
    def crosses_new_year(self) -> bool:
        return self.reach > min(self.place, 12 - self.place) + _NEAR

    @property
    def names_its_year(self) -> bool:
        """Whether it is how a calendar year is stamped: at its start, its middle or its end."""
        if self.kind == "middle":
            return self.reach > 5.5 and not self.crosses_new_year
        edge = self.kind != "other" and not _NEAR < self.place < 12 - _NEAR
        return edge or (self.kind != "end" and 6 <= self.place < 6 + _NEAR)


def years_ahead(y: TimeAxis, x: TimeAxis) -> int:
    """What to add to the years of x's stamps to get those of y's stamps for the same periods."""
    a, b = _Stamp.of(y), _Stamp.of(x)
    for sign, first, second in ((1, a, b), (-1, b, a)):
        if (years := _within_bounds(first, second)) is not None:
            return sign * years
    if _doubtful(a, b) or _doubtful(b, a):
        raise ValueError(
            f"The yearly stamps along {y.dim!r} ({y.first_label} and {x.first_label}) have two "
            f"readings, since a winter or a water year runs into the next year. Give them time "
            f"bounds, or label both by the year you mean, as in "
            f".assign_coords({y.dim}=data[{y.dim!r}].dt.year + 1) for the year after the stamp's."
        )
    return 0


def _within_bounds(bounded: _Stamp, other: _Stamp) -> int | None:
    """The years to add to the other's stamp to put it between bounds that cross New Year."""
    if not bounded.crosses_new_year:
        return None
    on_a_bound = abs(abs(bounded.place - other.place) - bounded.reach) < _NEAR
    dated_there = on_a_bound and other.kind in ("start", "end")
    if other.names_its_year and other.kind != "middle" and not dated_there:
        # A winter around New Year belongs to the year that it ends in.
        return -1 if bounded.place > 11 and other.place < 11 else 0
    # A stamp on the bound between two steps starts the later one, unless it is a month's last day.
    place = other.place + {"start": _NEAR, "end": -_NEAR}.get(other.kind, 0)
    years = round((place - bounded.place) / 12)
    return years if abs(place - 12 * years - bounded.place) <= bounded.reach + 2 * _NEAR else None


def _doubtful(stamp: _Stamp, other: _Stamp) -> bool:
    """Whether the stamp may belong to a period that the other record stamps in another year."""
    apart = stamp.place - other.place
    if stamp.kind == "middle" or stamp.names_its_year:
        return False
    if other.kind != "number" and int(stamp.place) == int(other.place):
        return False
    if stamp.kind == "start" and stamp.place >= 7:
        earlier_end = other.kind == "end" and apart > 0
        return stamp.place >= 11 or other.names_its_year or earlier_end or apart >= 5
    if stamp.kind == "end":
        # The last day of one water year, against the first of the next.
        adjacent = other.kind == "start" and -_NEAR < apart < 0
        return adjacent or (stamp.place < 5 and (other.names_its_year or apart <= -5))
    return not other.names_its_year and apart > 6 + _NEAR
