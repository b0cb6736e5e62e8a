"""Which stored values are missing, and what the others stand for, by the CF conventions."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from xregr.inputs.ranges import UNBOUNDED, Ends, Range, Tally
from xregr.stats.core.statistic import DEFAULT_FILL, Array

PACKING = ("scale_factor", "add_offset")
FILLS = ("_FillValue", "missing_value")
RANGES = ("valid_range", "valid_min", "valid_max")
#: The attributes that say how values are stored, and are false of decoded ones.
STORAGE_ATTRS = (*PACKING, *FILLS, *RANGES, "_Unsigned")

#: What netCDF leaves where nothing was written. Its conventions give bytes no such value.
_DEFAULT_FILLS = {
    "i2": -32767,
    "u2": 65535,
    "i4": -2147483647,
    "u4": 4294967295,
    "i8": -(2**63) + 2,
    "u8": 2**64 - 2,
    "f4": DEFAULT_FILL,
    "f8": DEFAULT_FILL,
}

Attrs = Mapping[Any, Any]


@dataclass(frozen=True)
class Storage:
    """The rule that turns one variable's stored values into floats, with NaN for the missing."""

    #: What the stored bits mean, which ``_Unsigned`` changes.
    stored: np.dtype[Any]
    #: Of the decoded values.
    dtype: np.dtype[Any]
    #: The stored values that mean missing.
    fills: tuple[Any, ...] = ()
    scale: Any = None
    offset: Any = None
    valid: Range | None = None

    @classmethod
    def of(cls, dtype: DTypeLike, attrs: Attrs, decoded: DTypeLike | None = None) -> Storage:
        """From a variable's type and attributes in its file, and perhaps the type to decode to."""
        written = np.dtype(dtype).newbyteorder("=")
        stored = _meant_type(written, attrs)
        scale, offset = (next(iter(_numbers(attrs, name)), None) for name in PACKING)
        if decoded is None:
            decoded = np.result_type(np.float32, stored, *(n for n in (scale, offset) if n))
        rule = cls(stored, np.dtype(decoded), (), scale, offset)
        fills = [fill for name in FILLS for n in _numbers(attrs, name) for fill in rule._codes(n)]
        fills += [c for n in _numbers(attrs, "missing_value") for c in rule._packed_code(n)]
        default = _DEFAULT_FILLS.get(written.str[1:])
        if stored == np.int64:
            fills += [-(2**63)]  # NaT, which xarray writes without a fill value.
        if stored.kind == "f":
            fills += [default] if default else []
        elif default and attrs.get("_FillValue") is None and not rule._spans_default(fills):
            fills += rule._codes(int(default)) if written.kind <= stored.kind else []
        return replace(rule, fills=tuple(sorted(set(fills))), valid=rule._valid_range(attrs))

    @property
    def packed(self) -> bool:
        return self.scale is not None or self.offset is not None

    @property
    def fitted(self) -> bool:
        """Whether the scale was computed from the data's range, and is no chosen round number."""
        scale = abs(float(self.scale or 1))
        short = (math.isclose(n, float(f"{n:.3g}"), rel_tol=2e-7) for n in (scale, 1 / scale))
        return self.stored.kind != "f" and math.frexp(scale)[0] != 0.5 and not any(short)

    def decode(self, values: Array, out: Array | None = None, tally: Tally | None = None) -> Array:
        """Floats, with NaN for the missing. `out` may be the values' own memory.

        Raises if the values belie the valid range, unless the caller checks a `tally` of pieces.
        """
        values = np.asarray(values)
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        if values.dtype.kind != self.stored.kind:
            values = values.view(self.stored)
        fills = self.fills
        if len(fills) > 1 and fills[0] > 0 and values.size and values.max() < fills[0]:
            fills = ()  # The usual codes are huge, and one pass rules them all out.
        missing = [found for fill in fills if (found := values == fill).any()]
        floats = self.unpack(values, out if out is not None and out.dtype == self.dtype else None)
        for found in missing:
            np.copyto(floats, np.nan, where=found)
        if self.valid:
            own = tally or Tally()
            own.mask(floats, self.valid)
            if tally is None:
                own.check()
        if out is not None:
            out[...] = floats
        return floats

    def unpack(self, values: Any, out: Array | None = None) -> Array:
        """In xarray's order of operations, so that the two agree to the last bit."""
        with np.errstate(over="ignore"):
            floats = np.empty_like(values, self.dtype) if out is None else out
            floats[...] = values
            if self.scale is not None:
                floats *= self.scale
            if self.offset is not None:
                floats += self.offset
        return floats

    def after_unpacking(self) -> Storage:
        """The rule for values that have been unpacked, but not masked."""
        fills = self.unpack(np.array(self.fills, self.stored)).tolist()
        return Storage(self.dtype, self.dtype, tuple(fills), valid=self.valid)

    def _codes(self, number: Any) -> list[Any]:
        """The stored values that an attribute's number may stand for, whatever its own type."""
        if self.stored.kind == "f":
            # The float 1e20 and the double 1e20 differ, and writers mistake one for the other.
            with np.errstate(over="ignore"):
                nearest = np.array([number, float(str(number))]).astype(self.stored)
            return nearest[np.isfinite(nearest) | np.isinf(number)].tolist()
        if self.stored.kind == "b" or not float(number).is_integer():
            return []
        code, limits = int(number), np.iinfo(self.stored)
        if self.stored.kind == "u" and -(2 ** (limits.bits - 1)) <= code < 0:
            code += 2**limits.bits
        return [code] if limits.min <= code <= limits.max else []

    def _packed_code(self, number: Any) -> list[Any]:
        """The stored integer of a float that may have been packed along with the data."""
        if not self.packed or self.stored.kind == "f" or number.dtype.kind != "f":
            return []
        if self._codes(number) and not re.fullmatch("-?99+", f"{number:.0f}"):
            return []
        steps = (float(number) - float(self.offset or 0)) / float(self.scale or 1)
        return self._codes(np.rint(steps))

    def _spans_default(self, fills: list[Any]) -> bool:
        """Whether the packing spreads the data over all integers, the default fill included."""
        least = np.iinfo(self.stored).min
        if not self.scale or any(fill != least for fill in fills):
            return False
        steps_from_zero = (least + 1) + float(self.offset or 0) / float(self.scale)
        return self.fitted or (least < 0 and -0.5 < steps_from_zero < 1.5)

    def _valid_range(self, attrs: Attrs) -> Range | None:
        both = _numbers(attrs, "valid_range")
        ends = [both[:1], both[1:]] if len(both) == 2 else [_numbers(attrs, n) for n in RANGES[1:]]
        if not any(ends):
            return None
        name = RANGES[0] if len(both) == 2 else " and ".join(n for n in RANGES[1:] if n in attrs)
        # Products with flags among their values store them in small integers.
        codes = 4 if self.stored.kind == "f" else 16 if self.stored.itemsize == 1 else 8
        as_stored = self._stored_ends(ends, len(both) == 2)
        if not self.packed or self.stored.kind == "f" or (ends[0] + ends[1])[0].dtype.kind != "f":
            return Range(as_stored, name, codes) if as_stored else None
        # A range in the type of the unpacked values is in their units, as in NCEP's files.
        slack = abs(float(self.scale or 1)) / 2
        low, high = (float((e or [far])[0]) for e, far in zip(ends, UNBOUNDED, strict=True))
        other = None if self.fitted else as_stored
        return Range((low - slack, high + slack), name, codes, other) if low <= high else None

    def _stored_ends(self, ends: list[list[Any]], both_needed: bool) -> Ends | None:
        """A range in packed units, unpacked."""
        codes = [self._codes(end[0]) if end else [] for end in ends]
        if not (all(codes) if both_needed else any(codes)):
            return None
        low, high = min(codes[0], default=-math.inf), max(codes[1], default=math.inf)
        if low > high:
            return None
        low, high = sorted(self.unpack([low, high]).tolist())
        return low, high


def _meant_type(written: np.dtype[Any], attrs: Attrs) -> np.dtype[Any]:
    kind = {"true": "u", "false": "i"}.get(str(attrs.get("_Unsigned")).lower())
    return np.dtype(f"{kind}{written.itemsize}") if kind and written.kind in "iu" else written


def _numbers(attrs: Attrs, name: str) -> list[Any]:
    """An attribute's numbers, each in its own type. Some writers give them as text."""
    if attrs.get(name) is None:
        return []
    numbers = np.ravel(attrs[name])
    if numbers.dtype.kind not in "iuf":
        words = " ".join(numbers.astype(str)).replace(",", " ").split()
        try:
            # CDL's suffix for the type, as in "-999.f".
            numbers = np.array([re.sub(r"(?<=[\d.])[fs]$", "", word) for word in words], np.float64)
        except ValueError:
            return []
    return [number for number in numbers if number == number]
