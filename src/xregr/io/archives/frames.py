"""What does not change in time, which every file must agree on."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.units import units_of
from xregr.inputs.values import without_storage
from xregr.io.archives.contents import Contents, Entries
from xregr.io.archives.headers import Entry
from xregr.io.archives.parts import unpacked
from xregr.io.archives.paths import Location
from xregr.io.failures import FileError
from xregr.stats.core.statistic import Array

ONE_KIND = "Open one kind at a time, with variables=."


def mismatch(location: Location, other: Location, cause: str, advice: str = "") -> FileError:
    return FileError(f"{location} does not match {other}: {cause}. {advice}".strip())


class Frame:
    """From the first of one member's files that hold the same variables."""

    def __init__(self, location: Location, entries: Entries, contents: Contents, member: Any):
        self.location, self.contents, self.member = location, contents, member
        self.traits = _traits(entries, contents)
        along = [*contents.fields, *contents.labels, contents.time]
        self.attrs = {name: _described(entries[name].attrs) for name in along if name in entries}
        bounds = entries.get(str(self.attrs.get(contents.time, {}).get("bounds")).strip())
        self.bounds_dims = [dim for dim in bounds.dims if dim != contents.dim] if bounds else []
        self.variables: dict[str, xr.Variable] = {}
        for name in (*contents.grid, *contents.constants):
            entry = entries[name]
            if (values := _constant(entry, contents.dim)) is not None:
                attrs = _described(entry.attrs) if values.dtype != entry.dtype else entry.attrs
                dims = [dim for dim in entry.dims if dim != contents.dim]
                self.variables[name] = xr.Variable(dims, values, attrs)
        edges = {str(v.attrs.get("bounds")) for v in self.variables.values()}
        self._compared = [name for name in self.variables if name not in edges]

    def require_same(self, location: Location, entries: Entries) -> None:
        """Of another of these files. What is neither constant nor the grid is left out."""
        _require_same_traits(location, _traits(entries, self.contents), self)
        for name in filter(self.variables.__contains__, self._compared):
            values = _constant(entries[name], self.contents.dim)
            if values is None or not _same(values, self.variables[name].values):
                if name in self.contents.grid:
                    raise mismatch(location, self.location, f"its grid differs in {name!r}")
                del self.variables[name]

    def matches(self, later: Frame) -> bool:
        """Whether its files passed the very checks that `require_same` would make here."""
        held = filter(self.variables.__contains__, self._compared)
        return later.traits == self.traits and all(
            name in later._compared
            and name in later.variables
            and later.variables[name].equals(self.variables[name])
            for name in held
        )

    def decoded(self) -> xr.Dataset:
        data = xr.decode_cf(xr.Dataset(self.variables), decode_times=False, decode_timedelta=False)
        for name, variable in data.variables.items():
            variable.encoding.pop("coordinates", None)
            if variable.dtype.kind == "S" and variable.ndim:
                text = np.char.strip(np.char.decode(variable.values, errors="replace"))
                data = data.assign({name: (variable.dims, text, variable.attrs)})
        return data.set_coords([name for name in self.contents.grid if name in data]).load()


def merged(frames: Sequence[Frame]) -> xr.Dataset:
    """The grid and the constants of all. One that they differ on, such as a height, is left out."""
    decoded, disputed = [frame.decoded() for frame in frames], set()
    for (earlier, first), (later, own) in itertools.combinations(
        zip(frames, decoded, strict=True), 2
    ):
        _require_same_traits(later.location, later.traits, earlier)
        alike = bool(set(later.contents.fields) & set(earlier.contents.fields))
        for name, expected in first.variables.items():
            found = own.variables.get(name)
            if found is not None and _same(found.values, expected.values):
                continue
            spliced = alike and later.member == earlier.member
            if found is None:
                fatal = alike and name in first.dims
            else:
                fatal = spliced or bool(expected.ndim)
                disputed.add(name)
            if fatal and name in first.coords:
                cause = f"its grid differs in {name!r}"
                raise mismatch(later.location, earlier.location, cause, "" if alike else ONE_KIND)
    kept = [data.drop_vars(disputed, errors="ignore") for data in decoded]
    return xr.merge(kept, compat="override", join="override") if kept[1:] else kept[0]


def _traits(entries: Entries, contents: Contents) -> dict[str, str]:
    traits = {"time dimension": repr(contents.dim)}
    for name in contents.fields:
        entry = entries[name]
        sizes = dict(zip(entry.dims, entry.shape, strict=True))
        dims = entry.dims if contents.dim in sizes else (contents.dim, *entry.dims)
        listed = (dim if dim == contents.dim else f"{dim}: {sizes[dim]}" for dim in dims)
        traits[f"grid of {name!r}"] = f"({', '.join(listed)})"
        traits[f"unit of {name!r}"] = repr(units_of(entry.attrs))
        traits |= {f"size of {d!r}": str(n) for d, n in sizes.items() if d != contents.dim}
    return traits


def _require_same_traits(location: Location, traits: Mapping[str, str], frame: Frame) -> None:
    for trait, value in traits.items():
        if value != (expected := frame.traits.get(trait, value)):
            advice = ONE_KIND if traits.keys() - frame.traits.keys() else ""
            cause = f"its {trait} is {value}, not {expected}"
            raise mismatch(location, frame.location, cause, advice)


def _described(attrs: Mapping[str, Any]) -> dict[Any, Any]:
    """xarray marks booleans by "dtype", and would read saved anomalies of them as booleans too."""
    return {k: v for k, v in without_storage(attrs).items() if k not in ("coordinates", "dtype")}


def _constant(entry: Entry, dim: str) -> Array | None:
    """WRF repeats its grid at every step. None if it moves."""
    if dim not in entry.dims:
        return unpacked(entry)
    first, last = (
        unpacked(entry, tuple(step if own == dim else slice(None) for own in entry.dims))
        for step in (0, -1)
    )
    return first if _same(first, last) else None


def _same(a: Array, b: Array) -> bool:
    if np.array_equal(a, b):
        return True
    kinds = {a.dtype.kind, b.dtype.kind}
    if a.shape != b.shape or "f" not in kinds or not kinds <= set("iuf"):
        return False
    return np.allclose(a, b, rtol=np.finfo(np.float32).eps, atol=0, equal_nan=True)
