"""One file of an archive, and whether it fits with the others."""

import itertools
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from xregr.labels.datasets import helpers, responses
from xregr.labels.units import units_of
from xregr.time.axis import TimeAxis, time_axis
from xregr.time.bounds import with_bounds
from xregr.time.dims import time_dim
from xregr_cli import classic
from xregr_cli.failures import Failure, blaming
from xregr_cli.paths import is_zarr

DAMAGED = "The file may be truncated or damaged."


@dataclass(frozen=True)
class Part:
    path: Path
    #: The fields are unread and undecoded, since the kernels skip fill values at far less cost.
    data: xr.Dataset
    fields: Sequence[Hashable]
    time: TimeAxis


def open_part(path: Path, fields: Sequence[Hashable]) -> Part:
    """With the named fields, or else all."""
    with _open_raw(path) as raw, blaming(path):
        dim = time_dim(raw)
        if dim is None and "time" in raw.variables and not raw["time"].ndim:
            raise ValueError("its time is a scalar. Make it a dimension: .expand_dims('time')")
        if dim is None or dim not in raw.coords or not raw.sizes[dim]:
            raise ValueError(f"none of its dimensions {dict(raw.sizes)} is a time axis with steps")
        described = helpers(raw)
        stored = [n for n, v in raw.data_vars.items() if dim in v.dims and n not in described]
        # Months and years have no fixed length to decode by. The verbs count them as they are.
        counted = re.match(r"\s*(month|year)s? since", str(raw[dim].attrs.get("units")))
        dates = False if counted else xr.coders.CFDatetimeCoder(use_cftime=True)
        data = xr.decode_cf(
            raw,
            mask_and_scale=dict.fromkeys(stored, False),  # type: ignore[arg-type]
            decode_times={str(n): n not in stored and dates for n in raw.variables},
            decode_timedelta=False,
        )
        available = responses(data, [dim])
        if absent := [name for name in fields if name not in available]:
            raise ValueError(f"it has no variable {absent[0]!r} along time, only {list(available)}")
        fields = fields or [n for n, v in available.items() if v.ndim > 1] or list(available)
        kept = {*fields, *helpers(data), *(n for n, c in data.coords.items() if c.dims == (dim,))}
        data = data.drop_vars(
            [n for n, v in data.variables.items() if dim in v.dims and n not in kept]
            + [n for n, v in data.data_vars.items() if dim not in v.dims and n not in kept]
        )
        for name, variable in data.variables.items():
            if name not in fields:
                variable.load()
        return Part(path, data, fields, time_axis(with_bounds(data)[dim], dim))


def _open_raw(path: Path) -> xr.Dataset:
    if is_zarr(path):
        with blaming(path, "Zarr stores need zarr: pip install zarr"):
            import zarr  # noqa: F401
        with blaming(path, DAMAGED):
            return xr.open_zarr(path.resolve(), chunks=None, decode_cf=False, consolidated=False)
    with blaming(path):
        classic.require_complete(path)
    with blaming(path, DAMAGED):
        return xr.open_dataset(path.resolve(), engine="netcdf4", decode_cf=False, cache=False)


def in_time_order(parts: Sequence[Part]) -> list[Part]:
    """Refuses files that differ in more than their times and packing, or that overlap."""
    first = parts[0]
    for part in parts[1:]:
        if difference := _difference(part, first):
            raise Failure(f"{part.path} does not match {first.path}: {difference}.")
    _require_bounds_if_needed(parts)
    ordered = sorted(parts, key=lambda part: part.time.labels.min())
    for earlier, later in itertools.pairwise(ordered):
        a, b = earlier.time, later.time
        # Two stamps may differ, and still stand for one month.
        same_period = a.period == b.period and a.ticks.max() >= b.ticks.min()
        if same_period or a.labels.max() >= b.labels.min():
            raise Failure(
                f"{later.path} overlaps {earlier.path} in time: it starts at {b.labels.min()}, "
                f"and the other ends at {a.labels.max()}."
            )
    return ordered


def _require_bounds_if_needed(parts: Sequence[Part]) -> None:
    """Bounds count only if every file has them, and means stamped at their ends depend on them."""
    bare = next((part for part in parts if _time_bounds(part) is None), None)
    if bare is None:
        return
    for part in parts:
        bounds, stamps = _time_bounds(part), part.data.variables[part.time.dim].values
        if bounds is not None and bounds[0, 0] < bounds[0, 1] == stamps[0]:
            raise Failure(
                f"{bare.path} has no time bounds, but {part.path} stamps each step at the end of "
                f"its bounds. Give every file bounds, or move the stamps to the middle."
            )


def _time_bounds(part: Part) -> np.ndarray | None:
    dim = part.time.dim
    bounds = part.data.variables.get(part.data.variables[dim].attrs.get("bounds"))
    if bounds is None or bounds.dims[:1] != (dim,) or bounds.shape[1:] != (2,):
        return None
    return bounds.values


def _difference(part: Part, first: Part) -> str | None:
    own, theirs = _traits(part), _traits(first)
    for trait, value in own.items():
        if value != theirs.get(trait, value):
            return f"its {trait} is {value}, not {theirs[trait]}"
    for name, expected in first.data.coords.variables.items():
        found = part.data.variables.get(name)
        if first.time.dim in expected.dims or (found is None and not expected.ndim):
            continue
        if found is None or not _same_values(found.values, expected.values):
            return f"its grid differs in {name!r}"
    return None


def _traits(part: Part) -> dict[str, object]:
    time = part.time
    traits: dict[str, object] = {"time dimension": time.dim}
    for name in part.fields:
        field = part.data.variables[name]
        sizes = [str(dim) if dim == time.dim else f"{dim}={n}" for dim, n in field.sizes.items()]
        traits[f"grid of {name!r}"] = f"({', '.join(sizes)})"
        traits[f"unit of {name!r}"] = repr(units_of(field.attrs))
    stamps = part.data.variables[time.dim]
    traits["calendar"] = getattr(stamps.values[0], "calendar", stamps.attrs.get("units"))
    if len(time) > 5 and time.regular and time.period != "number":
        traits["time step"] = "sub-daily" if time.period == "instant" else f"a {time.period}"
    return traits


def _same_values(a: np.ndarray, b: np.ndarray) -> bool:
    if a.shape != b.shape or "f" not in (a.dtype.kind, b.dtype.kind):
        return np.array_equal(a, b)
    return np.allclose(a, b, rtol=np.finfo(np.float32).eps, atol=0, equal_nan=True)
