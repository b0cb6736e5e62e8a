"""A valid range, and whether the values bear it out.

Arithmetic outdates a range, and the attribute is often saved with the result.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from xregr.stats.core.statistic import Array

Ends = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)
_SAMPLED = 4096
_DELETE = "from the variable's attrs, or from the file with ncatted"


@dataclass(frozen=True)
class Range:
    #: The least and the greatest valid value, once unpacked.
    ends: Ends
    #: The attributes that give it, for messages.
    name: str
    #: So many distinct values beyond it may all be codes.
    codes: int
    #: The ends if the attribute is in packed units after all, where it may be.
    packed_ends: Ends | None = None


@dataclass
class Tally:
    """Masks pieces of one variable, and keeps enough of them to judge its range by."""

    _samples: list[Array] = field(default_factory=list)
    _exceeded: Range | None = None
    _disputed: Range | None = None

    def mask(self, floats: Array, valid: Range) -> None:
        self._samples.append(sample_of(floats))
        outside = _beyond(floats, valid.ends)
        if valid.packed_ends and (outside != _beyond(floats, valid.packed_ends)).any():
            self._disputed = valid
        if outside.any():
            self._exceeded = valid
            np.copyto(floats, np.nan, where=outside)

    def check(self) -> None:
        """Raises unless what was masked can be taken for codes and outliers."""
        if not (self._exceeded or self._disputed):
            return
        sample = np.concatenate(self._samples)
        if (valid := self._disputed) and valid.packed_ends:
            inside, outside = _distinct(sample, valid.packed_ends)
            if inside > 4 * outside:
                raise ValueError(
                    f"{valid.name} is given in floats on packed integers, so the valid values may "
                    f"be {_text(valid.ends)} or {_text(valid.packed_ends)}, and some lie in only "
                    f"one of those. Give it as integers in packed units, or delete it {_DELETE}."
                )
        if valid := self._exceeded:
            inside, outside = _distinct(sample, valid.ends)
            if outside > max(valid.codes, inside / 4):
                raise ValueError(
                    f"{outside / (inside + outside):.0%} of the distinct values lie outside "
                    f"{valid.name} ({_text(valid.ends)}), too many for codes and outliers. If "
                    f"arithmetic has outdated it, delete it {_DELETE}. If it holds, mask them "
                    f"first, with where."
                )


def excludes_nearly_all(valid: Range, sample: Array) -> bool:
    """By a sample of a whole variable. No file means that, so its units have changed."""
    inside, outside = _distinct(sample, valid.ends)
    return not valid.packed_ends and outside > max(valid.codes, 10 * inside)


def sample_of(floats: Array) -> Array:
    return floats.flat[:: floats.size // _SAMPLED | 1]


def _beyond(floats: Array, ends: Ends) -> Array:
    return (floats < ends[0]) | (floats > ends[1])


def _distinct(sample: Array, ends: Ends) -> tuple[int, int]:
    """How many lie inside, and outside."""
    values = np.unique(sample[~np.isnan(sample)])
    outside = int(np.count_nonzero(_beyond(values, ends)))
    return len(values) - outside, outside


def _text(ends: Ends) -> str:
    return f"{ends[0]:g} to {ends[1]:g}"
