"""Steps of several days that start afresh each year or month, such as pentads and dekads."""

from dataclasses import dataclass

import numpy as np

from xregr.stats.core.statistic import Array
from xregr.time.calendars import DAY, Dates
from xregr.time.periods import distinct


@dataclass(frozen=True)
class Composites:
    """A division of the year into steps of `days`. The last before each restart has the rest."""

    days: int
    per_year: int
    #: Whether they restart each month.
    monthly: bool = False
    #: Whether 29 February lengthens its own step, so that the later ones keep their dates.
    skips_leap_day: bool = False
    #: The days from a step's start to its stamp, where other days would mean other steps.
    phase: int | None = None

    def numbers(self, dates: Dates) -> Array:
        """Each date's step, counted from the calendar's origin."""
        if self.monthly:
            count = self.per_year // 12
            return dates.month * count + np.minimum(dates.day_of_month // self.days, count - 1)
        step = _day_of_year(dates, self.skips_leap_day) // self.days
        return dates.month // 12 * self.per_year + np.minimum(step, self.per_year - 1)

    def fit(self, dates: Dates) -> bool:
        """Whether each date is alone in its step, and all lie at the same place in theirs."""
        numbers = self.numbers(dates)
        if not distinct(numbers):
            return False
        if self.monthly:
            count, day = self.per_year // 12, dates.day_of_month
        else:
            count, day = self.per_year, _day_of_year(dates, self.skips_leap_day)
        # The middle and the end of a last step lie elsewhere, since it has another length.
        phases = day[numbers % count < count - 1] % self.days
        return len(np.unique(phases)) == 1 and self.phase in (None, phases[0])


def find_composites(dates: Dates) -> Composites | None:
    """For dates that lie on no grid of equal steps."""
    if len(dates.values) < 5 or np.ptp(dates.instant) < 2.5 * DAY * len(dates.values):
        return None
    days = round(float(np.median(np.diff(np.sort(dates.instant)))) / DAY)
    if not 3 <= days <= 20:
        return None
    candidates = [
        Composites(length, 360 // length, monthly=True)
        for length in (5, 10, 15)
        if abs(length - days) <= 1
    ]
    for skips in (True, False):
        day = _day_of_year(dates, skips)
        whole, rest = divmod(365, days)
        # The days left over make a step of their own, or lengthen the last.
        own_step = 2 * rest > days or (rest > 0 and day.max() // days == whole)
        # Terra's and Aqua's 16-day steps lie 8 days apart, but everyone's pentads are the same.
        phase = None if days == 5 else int(np.median(day % days))
        candidates.append(Composites(days, whole + int(own_step), False, skips, phase))
    return next((candidate for candidate in candidates if candidate.fit(dates)), None)


def _day_of_year(dates: Dates, skips_leap_day: bool) -> Array:
    """Counted from 0."""
    january = dates.month // 12 * 12
    start = dates.month_start(january)
    day = dates.day - start
    if not skips_leap_day:
        return day
    return day - ((dates.month_start(january + 12) - start == 366) & (day >= 59))
