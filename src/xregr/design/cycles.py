"""The columns and groups that stand for a problem's seasonal and diurnal cycle."""

from dataclasses import dataclass, field

import numpy as np

from xregr.inputs.problem import Problem
from xregr.stats.core import harmonics
from xregr.stats.core.statistic import Array
from xregr.time.axis import TimeAxis
from xregr.time.calendars import DAY

#: The most times of day that get a cycle of their own.
_MOST_TIMES_OF_DAY = 96
#: The days that a record needs for each harmonic that is fitted at every time of day.
_DAYS_A_HARMONIC = 30


@dataclass(frozen=True)
class CycleTerms:
    #: How many months or times of day have a level each, and each step's along the frame.
    groups: int = 0
    codes: Array | None = None
    #: Along the whole time axis, with their frequencies in turns a step.
    harmonics: list[Array] = field(default_factory=list)
    waves: tuple[float, ...] = ()
    phases: tuple[tuple[float, ...], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.groups or self.harmonics)


def cycle_terms(problem: Problem) -> CycleTerms:
    seasonal, count, time = problem.options.seasonal, problem.options.harmonics, problem.time
    frame = time and problem.frame
    if seasonal == "auto":
        seasonal = bool(frame and frame.repeats_seasons)
    if not seasonal:
        return CycleTerms()
    if time is None or frame is None or not time.dated or time.per_year is None:
        raise ValueError(
            f"The seasonal cycle needs a time dimension with dates, and "
            f"{list(problem.dims)} has none. Give it dates, or pass seasonal=False."
        )
    if not time.sub_annual:
        return CycleTerms()
    if time.period == "month" and count is None:
        return CycleTerms(12, (frame.ticks % 12).astype(np.int8))

    count = harmonics.HARMONICS if count is None else count
    a_year = time.per_year / _step_length(time)
    if problem.options.harmonics and 2 * count >= a_year:
        raise ValueError(
            f"harmonics={count} needs more than {2 * count} steps a year, and the record is "
            f"{time.frequency}. Pass fewer, or drop harmonics."
        )
    groups, codes = _times_of_day(frame)
    most = int(frame.years_covered * 366) // _DAYS_A_HARMONIC if groups else 2 * count
    if not (count and most):
        return CycleTerms(groups, codes)
    columns, phases = (
        rows[:most] for rows in harmonics.harmonics(time.ticks / time.per_year, count)
    )
    waves = tuple((k // 2 + 1) / a_year for k in range(len(columns)))
    return CycleTerms(groups, codes, list(columns), waves, tuple(map(tuple, phases.T.tolist())))


def _step_length(time: TimeAxis) -> float:
    """In ticks, for an irregular axis too."""
    return (
        time.stride
        if time.regular
        else float(np.ptp(time.ticks) / max(np.ptp(time.calendar_steps), 1))
    )


def _times_of_day(time: TimeAxis) -> tuple[int, Array | None]:
    if time.period != "instant" or _step_length(time) > 0.7 * DAY:
        return 0, None
    count = min(round(DAY / _step_length(time)), _MOST_TIMES_OF_DAY)
    if DAY % time.stride or not time.regular:
        count = max(count, 24)
    return count, ((time.ticks - time.ticks // DAY * DAY) * count // DAY).astype(np.int8)
