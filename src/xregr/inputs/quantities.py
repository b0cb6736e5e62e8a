"""Values that carry their own units: pint's quantities, and durations."""

import functools
import operator
import sys
from collections.abc import Callable
from typing import Any, cast

import numpy as np
import xarray as xr

from xregr.inputs.units import power, product
from xregr.internals.of_xarray import unread

#: numpy's names for the units in which files give durations.
_DURATIONS = {"days": "D", "hours": "h", "minutes": "m", "seconds": "s", "milliseconds": "ms"}


def plain_numbers(values: xr.Variable) -> xr.Variable:
    """A pint quantity or a duration as bare numbers, with its units as an attribute."""
    if _is_quantity(values):
        quantity = numbers = values.data
        if hasattr(quantity, "unit_items"):
            numbers = quantity.magnitude
        else:  # A dask array of quantities, which is what chunking one gives.
            quantity = _a_chunk(values)
            numbers = numbers.map_blocks(operator.attrgetter("magnitude"), meta=quantity.magnitude)
        factors = (power(name.removeprefix("delta_"), n) for name, n in quantity.unit_items())
        units = product(*factors)
    elif values.dtype.kind == "m":
        units = values.encoding.get("units", "days")
        units = units if units in _DURATIONS else "days"
        numbers = values.data / np.timedelta64(1, _DURATIONS[units])  # type: ignore[call-overload]
    else:
        return values
    return xr.Variable(values.dims, numbers, values.attrs | {"units": units}, values.encoding)


def plain_coordinates(data: Any) -> Any:
    """Any argument, with bare numbers for the coordinates that pint-xarray has given units."""
    if type(data) in (list, tuple):
        return type(data)(map(plain_coordinates, data))
    if type(data) is dict:
        return {name: plain_coordinates(item) for name, item in data.items()}
    if not isinstance(data, xr.DataArray | xr.Dataset):
        return data
    # Chunking leaves such an index on a coordinate that is no quantity any more.
    indexed = [name for name, index in data.xindexes.items() if type(index).__name__ == "PintIndex"]
    plain = {
        name: plain_numbers(coordinate.to_base_variable())
        for name, coordinate in data.coords.variables.items()
        if name in indexed or _is_quantity(coordinate)
    }
    return data.drop_vars(list(plain)).assign_coords(plain) if plain else data


def on_plain_coordinates[Function: Callable[..., Any]](verb: Function) -> Function:
    """pint-xarray's indexes are not pandas's, so no label could be looked up in them."""

    @functools.wraps(verb)
    def call(*arguments: Any, **options: Any) -> Any:
        if "pint" not in sys.modules:
            return verb(*arguments, **options)
        return verb(*plain_coordinates(arguments), **plain_coordinates(options))

    return cast(Function, call)


def _is_quantity(values: xr.Variable) -> bool:
    return hasattr(unread(values), "unit_items") or hasattr(_a_chunk(values), "unit_items")


def _a_chunk(values: xr.Variable) -> Any:
    if not hasattr(data := unread(values), "dask"):
        return None
    from xregr.internals.of_dask import empty_chunk

    return empty_chunk(data)
