"""Every file's times, decoded and end to end, and which of them stand for the same step."""

import contextlib
import functools
import math
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from xregr.io.archives.frames import ONE_KIND, mismatch
from xregr.io.archives.parts import BOUNDS, TIME, Labels, Part
from xregr.io.failures import FileError, blaming
from xregr.stats.core.statistic import Array
from xregr.time.axis import TimeAxis, time_axis
from xregr.time.calendars import Dates, holds_dates
from xregr.time.decoding import decode_variable
from xregr.time.periods import ticks_of
from xregr.time.units import TimeUnits

#: The longest first.
_PERIODS = ("year", "month", "day")


class Stamps:
    def __init__(self, parts: Sequence[Part], dim: str, attrs: Mapping[Any, Any]) -> None:
        self.parts, self._dim = parts, dim
        self.starts = np.cumsum([0, *map(len, parts)])
        #: Each stamp's part.
        self.part = np.repeat(np.arange(len(parts)), np.diff(self.starts))
        self.time = joined(parts, TIME, attrs)
        self.bounds = self._bounds()
        #: The stamps, or the middles of their bounds.
        self.middles = self.time.values
        if self.bounds is not None:
            self.middles = self.bounds[:, 0] + (self.bounds[:, 1] - self.bounds[:, 0]) / 2
        with blaming(parts[0].location):
            self._dates = Dates(self.middles) if holds_dates(self.middles) else None
            if self._dates is None and self.middles.dtype.kind not in "iuf":
                time_axis(xr.DataArray(self.middles, {dim: self.middles}), dim)
        self.instants = self._dates.instant if self._dates else self.middles

    def rows(self, part: int) -> slice:
        return slice(self.starts[part], self.starts[part + 1])

    @cached_property
    def steps(self) -> Array:
        """A number for each stamp. Two stamps may differ, and still stand for one month."""
        periods = self._periods()
        if self._dates is None or not periods or not periods <= set(_PERIODS):
            return self._unrounded()
        ticks = ticks_of(self._dates, max(periods, key=_PERIODS.index))
        merging = (np.diff(ticks) == 0) & (np.diff(self.instants) != 0) & (np.diff(self.part) == 0)
        return self._unrounded() if merging.any() else ticks

    def _unrounded(self) -> Array:
        """The instants, made equal where files in other units have rounded one differently."""
        stored = [part.labels[TIME] for part in self.parts]
        kinds: dict[Hashable, int] = {}
        kind = [kinds.setdefault((own.units, own.values.dtype), len(kinds)) for own in stored]
        if self._dates is None or len(kinds) == 1:
            return self.instants
        order = np.argsort(self.instants, kind="stable")
        ordered, part = self.instants[order], self.part[order]
        slack = np.array(list(map(_rounding, stored)))[part]
        near = (np.diff(np.array(kind)[part]) != 0) * (slack[1:] + slack[:-1])
        first, steps = np.r_[True, np.diff(ordered) > near], np.empty_like(ordered)
        steps[order] = ordered[first][np.cumsum(first) - 1]
        return steps

    def _periods(self) -> set[str]:
        """Refuses files whose steps are of different kinds. One is read for each spacing."""
        samples: dict[Hashable, Array] = {}
        singles: dict[Hashable, list[int]] = {}
        for i, part in enumerate(self.parts):
            kind, gaps = (part.member, *part.fields), np.diff(self.instants[self.rows(i)])
            if not len(gaps) or not (gap := abs(float(gaps[len(gaps) // 2]))):
                singles.setdefault(kind, []).append(self.starts[i])
            elif len(part) > len(samples.get(key := (kind, round(math.log2(gap))), ())):
                samples[key] = np.arange(self.starts[i], self.starts[i + 1])
        longer = {kind for kind, _ in samples}  # type: ignore[misc, has-type]
        samples |= {kind: np.array(rows) for kind, rows in singles.items() if kind not in longer}
        periods, expected = set(), None
        for rows in (rows for rows in samples.values() if len(rows) > 1):
            part, axis = self.parts[self.part[rows[0]]], self._axis(rows)
            periods.add(axis.period)
            if len(axis) > 5 and axis.regular and axis.dated:
                first, period = expected = expected or (part, axis.period)
                if axis.period != period:
                    cause = f"its time step is {_step(axis.period)}, not {_step(period)}"
                    advice = "" if part.fields.keys() & first.fields.keys() else ONE_KIND
                    raise mismatch(part.location, first.location, cause, advice)
        return periods

    def _axis(self, rows: Array) -> TimeAxis:
        rows = rows[np.unique(self.instants[rows], return_index=True)[1]]
        attrs = {name: value for name, value in self.time.attrs.items() if name != "bounds"}
        labels = xr.DataArray(
            rows, {self._dim: (self._dim, self.middles[rows], attrs, self.time.encoding)}
        )
        with blaming(self.parts[self.part[rows[0]]].location):
            return time_axis(labels, self._dim)

    def _bounds(self) -> Array | None:
        """They count only if every file has them, and means stamped at their ends need them."""
        bare = next((part for part in self.parts if BOUNDS not in part.labels), None)
        if bare is None:
            use_cftime = self.time.dtype == object or None
            bounds = joined(self.parts, BOUNDS, {}, use_cftime).values
            return bounds if holds_dates(bounds) == holds_dates(self.time.values) else None
        for part in (part for part in self.parts if BOUNDS in part.labels):
            (start, end), stamp = part.labels[BOUNDS].values[0], part.labels[TIME].values[0]
            if start < end == stamp:
                raise FileError(
                    f"{bare.location} has no time bounds, but {part.location} stamps each step at "
                    f"the end of its bounds. Give every file bounds, or move the stamps to the "
                    f"middle."
                )
        return None


def joined(
    parts: Sequence[Part], name: str, attrs: Mapping[Any, Any], use_cftime: bool | None = None
) -> xr.Variable:
    """One of the parts' labels, end to end. Those in the same units are decoded together."""
    alike: dict[Any, list[int]] = {}
    labels = _from_one_origin([part.labels[name] for part in parts])
    for i, held in enumerate(labels):
        alike.setdefault((held.units, held.values.dtype.kind in "iuf"), []).append(i)
    groups = [[parts[i] for i in members] for members in alike.values()]
    decoded = []
    for group, members in zip(groups, alike.values(), strict=True):
        try:
            decoded.append(_decoded(group[0], [labels[i] for i in members], attrs, use_cftime))
        except FileError:
            for part in group:
                _decoded(part, [part.labels[name]], attrs, use_cftime)  # Finds the one at fault.
            raise
    if not use_cftime and {"M", "O"} <= {variable.dtype.kind for variable in decoded}:
        return joined(parts, name, attrs, use_cftime=True)
    for group, variable in zip(groups, decoded, strict=True):
        if (own := _calendar(variable)) != (expected := _calendar(decoded[0])):
            cause = f"its calendar is {own}, not {expected}"
            raise mismatch(group[0].location, parts[0].location, cause)
    order = np.repeat(np.concatenate(list(alike.values())), [len(p) for g in groups for p in g])
    types = {variable.dtype for variable in decoded}
    # numpy would take nanoseconds, in which a distant date wraps round.
    common = "datetime64[us]" if len(types) > 1 and {t.kind for t in types} == {"M"} else None
    values = np.concatenate([variable.values for variable in decoded], dtype=common)
    first = decoded[0]
    return xr.Variable(
        first.dims, values[np.argsort(order, kind="stable")], first.attrs, first.encoding
    )


def _from_one_origin(labels: Sequence[Labels]) -> list[Labels]:
    """In the first's units, where that is exact. Daily files often count from their own date."""
    first, parsed = labels[0].units, functools.cache(lambda units: TimeUnits.of(dict(units)))

    def recounted(own: Labels) -> Labels:
        if own.units != first and own.values.dtype.kind in "iuf":
            with contextlib.suppress(ValueError):  # Decoding names the file with such units.
                units, origin = parsed(own.units), parsed(first)
                if units and origin and (values := units.recounted(own.values, origin)) is not None:
                    return Labels(values, first)
        return own

    return list(map(recounted, labels))


def _decoded(
    first: Part, labels: Sequence[Labels], attrs: Mapping[Any, Any], use_cftime: bool | None
) -> xr.Variable:
    values = np.concatenate([own.values for own in labels])
    attrs = {key: value for key, value in attrs.items() if key not in ("units", "calendar")}
    attrs |= labels[0].units
    with blaming(first.location):
        stored = xr.Variable(("step", "end")[: values.ndim], values, attrs)
        return decode_variable(stored, use_cftime=use_cftime)


def _rounding(labels: Labels) -> float:
    units = TimeUnits.of(dict(labels.units))
    return units.rounding(labels.values) if units else 0


def _calendar(times: xr.Variable) -> str:
    if holds_dates(times.values):
        return Dates(times.values.ravel()).calendar
    return f"none (in {times.attrs['units']})" if "units" in times.attrs else "none"


def _step(period: str) -> str:
    return "sub-daily" if period == "instant" else f"a {period}"
