"""The period that a record covers, and its gaps, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from xregr.time.axis import TimeAxis

_MOST_GAPS = 3
#: The letters of an ISO date that name each period.
_LETTERS = {"year": 4, "month": 7, "day": 10}


def lines(
    time: TimeAxis, held: Mapping[Any, np.ndarray], period: tuple[str, str] | None
) -> Iterator[str]:
    """One line, or one for each set of members that hold other steps."""
    asked = f" (--period {' '.join(period)})" if period else ""
    members: dict[str, list[Any]] = {}
    for member, steps in held.items():
        members.setdefault(_covered(time, np.flatnonzero(steps), asked), []).append(member)
    for covered, own in members.items():
        which = f"{', '.join(map(str, own))}: " if len(members) > 1 else ""
        yield f"{which}{covered}"


def _covered(time: TimeAxis, rows: np.ndarray, asked: str) -> str:
    if not len(rows):
        return "no step"
    span = f"{_label(time, rows[0])} to {_label(time, rows[-1])}{asked}"
    if time.rhythm is None:
        return f"{span}, at irregular times"
    lacking = np.diff(time.steps[rows]) - 1
    gaps = [
        f"{lacking[i]} between {_label(time, rows[i])} and {_label(time, rows[i + 1])}"
        for i in np.flatnonzero(lacking > 0)[:_MOST_GAPS]
    ]
    if more := int((lacking > 0).sum()) - len(gaps):
        gaps.append(f"more in {more} later gap{'s' * (more > 1)}")
    return f"{span}; steps missing: {', '.join(gaps)}" if gaps else span


def _label(time: TimeAxis, row: int) -> str:
    if time.dates is None:
        return f"{time.labels[row]:.8g}"
    return str(time.dates.values[row]).replace("T", " ")[: _LETTERS.get(time.period, 16)]
