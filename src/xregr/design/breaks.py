"""The terms of a continuous broken line: the time that has passed within each segment."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from xregr.inputs.checks import one_or_several, require_number
from xregr.inputs.problem import Problem
from xregr.stats.core.statistic import Array

MOST_BREAKS = 30


@dataclass(frozen=True)
class Breaks:
    """In time order."""

    #: Years and numbers as they were given, or else dates like the record's.
    labels: Array
    ticks: Array

    @classmethod
    def of(cls, problem: Problem) -> Breaks:
        axis = problem.record or problem.axis
        given = one_or_several("breaks", problem.options.breaks, MOST_BREAKS)
        for value in filter(_is_number, given):
            require_number("Each break", value)
        labels = [
            value if isinstance(value, np.timedelta64) else axis.label_of(value) for value in given
        ]
        ticks = np.array([axis.tick_of(label) for label in labels])
        first, last = axis.ticks.argmin(), axis.ticks.argmax()
        for value, tick in zip(given, ticks, strict=True):
            if not axis.ticks[first] < tick < axis.ticks[last]:
                raise ValueError(
                    f"The break {value} must lie inside the record, after {axis.labels[first]} "
                    f"and before {axis.labels[last]}."
                )
        ticks, order = np.unique(ticks, return_index=True)
        if len(ticks) < len(given):
            raise ValueError("Two breaks fall in the same time step. Drop one of them.")
        return cls(np.array(given if all(map(_is_number, given)) else labels)[order], ticks)


def within_segments(elapsed: Any, knots: Array) -> list[Any]:
    """How much of the time since the origin lies in each segment. They add up to all of it."""
    ends = zip([-np.inf, *knots], [*knots, np.inf], strict=True)
    return [elapsed.clip(start, stop) - np.clip(0, start, stop) for start, stop in ends]


def _is_number(value: Any) -> bool:
    return np.asarray(value).dtype.kind in "iuf"
