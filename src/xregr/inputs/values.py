"""An input's values, checked, and what marks the missing ones.

`storage` holds the rules. This finds how much of them xarray or the user has applied already.
"""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.storage import FILLS, PACKING, RANGES, STORAGE_ATTRS, UNBOUNDED, Storage
from xregr.stats.core.statistic import DEFAULT_FILL

#: How dask names the steps that change units.
_ARITHMETIC = ("add-", "sub-", "mul-", "truediv-", "pow-")


def is_numeric(values: xr.DataArray | xr.Variable) -> bool:
    return values.dtype.kind in "biufm"


def require_numeric(data: xr.DataArray, role: str) -> None:
    if is_numeric(data):
        return
    kind = "M" if data.name in data.dims and data.dtype == object else data.dtype.kind
    advice = {
        "M": "Use trend() to regress on time.",
        "c": "Use its real part or its magnitude.",
    }.get(kind, "Convert it with .astype(float).")
    name = role if data.name is None else f"{role} ({data.name!r})"
    raise TypeError(f"{name} must hold real numbers, not {data.dtype}. {advice}")


def decoded(values: xr.Variable) -> tuple[xr.Variable, float]:
    """The values unpacked, and the one fill value left in them besides netCDF's float default.

    The kernels skip that value as they go, which costs far less than masking it first.
    """
    if _ordinary_floats(values):
        return values, DEFAULT_FILL
    rule = _left_to_do(values)
    if rule.valid != UNBOUNDED and not _range_applies(values, rule):
        rule = replace(rule, valid=UNBOUNDED)
    fills = [float(fill) for fill in rule.fills if fill != DEFAULT_FILL]
    as_they_are = not rule.packed and rule.stored.kind == values.dtype.kind
    if as_they_are and rule.valid == UNBOUNDED and len(fills) <= 1:
        return values, fills[0] if fills else DEFAULT_FILL
    if values.chunks is None:
        floats = rule.decode(values.values)
    else:
        floats = values.data.map_blocks(rule.decode, meta=np.empty((0,) * values.ndim, rule.dtype))
    return xr.Variable(values.dims, floats, without_storage(values.attrs)), DEFAULT_FILL


def masked(values: xr.Variable, fill: float) -> xr.Variable:
    """Floats, with NaN for the fill values."""
    if values.dtype.kind == "f" and values.dtype.itemsize == 2:
        values = values.astype(np.float32)  # Too narrow to compare with the default fill.
    present = values != fill
    if fill != DEFAULT_FILL and values.dtype.kind == "f":
        present &= values != DEFAULT_FILL
    return values.where(present)


def without_storage(attrs: Any) -> dict[Hashable, Any]:
    """The attributes that still hold once values are decoded."""
    return {name: value for name, value in attrs.items() if name not in STORAGE_ATTRS}


def _ordinary_floats(values: xr.Variable) -> bool:
    """The commonest case, with nothing to decode."""
    encoding = values.encoding
    return (
        values.dtype.kind == "f"
        and values.dtype == encoding.get("dtype", values.dtype)
        and values.attrs.keys().isdisjoint(STORAGE_ATTRS)
        and encoding.keys().isdisjoint((*PACKING, "missing_value"))
    )


def _left_to_do(values: xr.Variable) -> Storage:
    """xarray moves each attribute that it applies to the encoding, which arithmetic then drops."""
    attrs, encoding, dtype = values.attrs, values.encoding, values.dtype
    written = np.dtype(encoding.get("dtype", dtype))
    if "dtype" not in encoding or written.kind not in "iuf":
        written, attrs = dtype, {name: attrs[name] for name in attrs if name not in RANGES}
    applied = {n: encoding[n] for n in STORAGE_ATTRS if encoding.get(n) is not None}
    if dtype.kind != "f":
        if "_Unsigned" in applied and written.kind in "iu":
            return Storage.of(written, applied | attrs)
        return Storage.of(dtype, attrs)
    if not attrs.keys().isdisjoint(PACKING):
        if "dtype" in encoding and written.kind == "f":
            return Storage.of(dtype, attrs)
        # Floats that no file holds were unpacked by hand, and their fill values with them.
        written = next((np.asarray(attrs[n]).dtype for n in FILLS if n in attrs), written)
        written = written if written.kind in "iu" else dtype
        return Storage.of(written, attrs, dtype).after_unpacking()
    rule = Storage.of(written, applied | attrs, np.promote_types(dtype, np.float32))
    # xarray compares in the attribute's own type, and so misses the fills that differ in that.
    gone = {fill for name in FILLS if name not in attrs for fill in _listed(applied.get(name))}
    # Each of the files that xarray has joined may have had a packing, and so a range, of its own.
    valid = UNBOUNDED if rule.valid != UNBOUNDED and rule.fitted and _joined(values) else rule.valid
    fills = tuple(fill for fill in rule.fills if fill not in gone)
    return replace(rule, fills=fills, valid=valid).after_unpacking()


def _joined(values: xr.Variable) -> bool:
    in_one_file = np.prod(values.encoding.get("original_shape", values.shape))
    return values.size > in_one_file or _went_through(values, ("concatenate-",))


def _went_through(values: xr.Variable, steps: tuple[str, ...]) -> bool:
    return bool(values.chunks) and any(str(n).startswith(steps) for n in values.data.dask.layers)


def _listed(attribute: Any) -> list[Any]:
    return np.ravel(attribute).tolist()


def _range_applies(values: xr.Variable, rule: Storage) -> bool:
    """False if no value lies outside it, or if arithmetic in place (``-=``) has outdated it."""
    if values.chunks is not None:
        return not _went_through(values, _ARITHMETIC)
    if rule.packed or values.dtype.kind != "f" or not values.size:
        return True
    numbers, (low, high) = values.values, rule.valid
    if not (np.fmin.reduce(numbers, None) < low or np.fmax.reduce(numbers, None) > high):
        return False
    # A file holds a few codes or outliers beyond its range, and never nearly all of its data.
    distinct = np.unique(numbers.flat[:: numbers.size // 4096 | 1])
    outside = np.count_nonzero((distinct < low) | (distinct > high))
    inside = np.count_nonzero((distinct >= low) & (distinct <= high))
    return bool(outside <= 10 * (inside or 1))
