"""An input's values, checked, and what marks the missing ones.

`storage` holds the rules. This finds how much of them xarray or the user has applied already.
"""

import warnings
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.ranges import Range, excludes_nearly_all, sample_of
from xregr.inputs.storage import FILLS, PACKING, RANGES, STORAGE_ATTRS, Storage
from xregr.stats.core.statistic import DEFAULT_FILL, Array
from xregr.time.sources import look_up

#: How dask names the steps that change units.
_ARITHMETIC = ("add-", "sub-", "mul-", "truediv-", "pow-")
#: Lazy arrays up to this size are decoded in one piece, since a few values say little.
_SMALL = 2**16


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


def decoded(values: xr.Variable, origin: xr.DataArray | None = None) -> tuple[xr.Variable, float]:
    """The values unpacked, and the one fill value left in them besides netCDF's float default.

    The kernels skip that value as they go, which costs far less than masking it first. `origin`
    is the array that they are from, whose file may tell what their encoding no longer does.
    """
    derived = None if "dtype" in values.encoding else origin
    if not values.attrs.keys().isdisjoint(PACKING):
        if values.dtype.kind == "f" and (stored := _in_file(derived, _stored_sample)):
            return _by_blocks(values, partial(_unpacked_once, *stored), stored[0]), DEFAULT_FILL
        missed = None
    else:
        missed = _in_file(derived, _missed_fills)
    if not missed and _ordinary_floats(values):
        return values, DEFAULT_FILL
    rule = _left_to_do(values)
    if rule.valid and not _range_applies(values, rule):
        rule = replace(rule, valid=None)
    if missed:
        rule = _with_fills(rule, missed)
    fills = [float(fill) for fill in rule.fills if fill != DEFAULT_FILL]
    as_they_are = not rule.packed and rule.stored.kind == values.dtype.kind
    if as_they_are and not rule.valid and len(fills) <= 1:
        return values, fills[0] if fills else DEFAULT_FILL
    return _by_blocks(values, partial(_decode, rule), rule), DEFAULT_FILL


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
    masked_by = [applied[name] for name in FILLS if name in applied and name not in attrs]
    gone = {fill for attribute in masked_by for fill in np.ravel(attribute).tolist()}
    # Each of the files that xarray has joined may have had a packing, and so a range, of its own.
    valid = None if rule.valid and rule.fitted and _joined(values) else rule.valid
    fills = tuple(fill for fill in rule.fills if fill not in gone)
    return replace(rule, fills=fills, valid=valid).after_unpacking()


def _joined(values: xr.Variable) -> bool:
    in_one_file = np.prod(values.encoding.get("original_shape", values.shape))
    return values.size > in_one_file or _went_through(values, ("concatenate-",))


def _went_through(values: xr.Variable, steps: tuple[str, ...]) -> bool:
    return bool(values.chunks) and any(str(n).startswith(steps) for n in values.data.dask.layers)


def _range_applies(values: xr.Variable, rule: Storage) -> bool:
    """False if no value lies outside it, or if arithmetic in place (``-=``) has outdated it."""
    if values.chunks is not None:
        return not _went_through(values, _ARITHMETIC)
    valid = rule.valid
    if not valid or valid.packed_ends or rule.packed or values.dtype.kind != "f" or not values.size:
        return True
    numbers, (low, high) = values.values, valid.ends
    return bool(np.fmin.reduce(numbers, None) < low or np.fmax.reduce(numbers, None) > high)


def _by_blocks(values: xr.Variable, decode: Callable[..., Array], rule: Storage) -> xr.Variable:
    """`decode` is told whether it sees all the values."""
    if values.chunks is None:
        floats = decode(values.values, whole=True)
    else:
        data = values.data.rechunk(-1) if values.size <= _SMALL else values.data
        meta = np.empty((0,) * values.ndim, rule.dtype)
        floats = data.map_blocks(decode, whole=data.npartitions == 1, meta=meta)
        floats = floats.rechunk(values.chunks)
    return xr.Variable(values.dims, floats, without_storage(values.attrs))


def _decode(rule: Storage, values: Array, whole: bool) -> Array:
    if whole and rule.valid:
        unmasked = replace(rule, valid=None)
        if excludes_nearly_all(rule.valid, unmasked.decode(sample_of(values))):
            rule = unmasked
    return rule.decode(values)


def _in_file(data: xr.DataArray | None, read: Callable[[xr.Dataset, Any], Any]) -> Any:
    """Coordinates keep the name of their file through arithmetic, `where` and `astype`."""
    if data is None or data.name is None:
        return None
    named = (own for own in data.coords.variables.values() if "source" in own.encoding)
    return None if (first := next(named, None)) is None else look_up(first, read, data.name)


def _missed_fills(file: xr.Dataset, name: Hashable) -> tuple[float, ...]:
    """The fill values that xarray leaves among a variable's decoded values."""
    stored = file.variables.get(name)
    if stored is None or stored.dtype.kind not in "iuf":
        return ()
    attrs = {key: value for key, value in stored.attrs.items() if key in STORAGE_ATTRS}
    rule = Storage.of(stored.dtype, attrs)
    codes = np.array(rule.fills, rule.stored).view(stored.dtype.newbyteorder("="))
    with warnings.catch_warnings(action="ignore"):
        left = xr.decode_cf(xr.Dataset({"fills": ("fill", codes, attrs)}))["fills"].values
    return tuple(float(fill) for fill in left if fill == fill and fill != DEFAULT_FILL)


def _with_fills(rule: Storage, fills: tuple[float, ...]) -> Storage:
    least = min((abs(fill) for fill in fills if abs(fill) > 1e19), default=None)
    if least and rule.stored.kind == "f":
        # A change of units leaves such a fill far beyond any data.
        name = "what its file's missing_value allows"
        rule = replace(rule, valid=Range((-least / 1e6, least / 1e6), name, codes=8))
    return replace(rule, fills=tuple({*rule.fills, *fills}))


def _stored_sample(file: xr.Dataset, name: Hashable) -> tuple[Storage, Array] | None:
    """The rule for a variable of packed integers, and some of its values once unpacked."""
    stored = file.variables.get(name)
    if stored is None or stored.dtype.kind not in "iu" or stored.attrs.keys().isdisjoint(PACKING):
        return None
    rule = replace(Storage.of(stored.dtype, stored.attrs), valid=None)
    most = int(_SMALL ** (1 / max(stored.ndim, 1)))
    some = rule.decode(stored[tuple(slice(None, None, n // most + 1) for n in stored.shape)].values)
    return rule, np.unique(some[~np.isnan(some)])


def _unpacked_once(rule: Storage, in_file: Array, values: Array, whole: bool) -> Array:
    """Floats with the attributes of packing were either unpacked by hand, or only converted."""
    stored_fills = np.isin(values, rule.fills)
    by_hand = np.isin(values, rule.after_unpacking().fills)
    floats = np.where(by_hand, np.nan, values).astype(rule.dtype)
    present = values[~(stored_fills | by_hand | np.isnan(values))]
    if not (present.any() and len(in_file)) or (present % 1).any():
        return floats
    low, high = present.min(), present.max()
    within = in_file[0] - 0.5 <= low and high <= in_file[-1] + 0.5
    if within and (low == high or np.allclose(in_file, in_file.round(), rtol=0, atol=1e-3)):
        return floats
    if not whole:
        raise ValueError(
            "The values are whole numbers with a scale_factor or add_offset, so they may still be "
            "packed. Open the file with mask_and_scale=True, or delete those attributes."
        )
    return rule.unpack(np.where(stored_fills, np.nan, values))
