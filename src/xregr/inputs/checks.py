"""Checks of the value of one option."""

import math
import numbers
from collections.abc import Collection, Hashable, Iterable
from itertools import islice
from typing import Any

import numpy as np
import xarray as xr


def is_integer(value: Any) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def one_or_several(name: str, value: Any, most: int) -> list[Any]:
    """A value or a flat collection of them as a list, which is never built past `most`."""
    value = value.values if isinstance(value, xr.DataArray) else value
    items = list(islice(value if _is_several(value) else np.ravel(value), most + 1))
    if any(map(_is_several, items)) or not 0 < len(items) <= most:
        raise ValueError(f"{name} must be one value for all cells, or a list of 1 to {most:,}.")
    return [item.values[()] if isinstance(item, xr.DataArray) else item for item in items]


def _is_several(value: Any) -> bool:
    return isinstance(value, Collection) and getattr(value, "ndim", not isinstance(value, str)) > 0


def listed_steps(name: str, value: Any, most: int) -> list[int]:
    """One whole number, or several distinct ones."""
    steps = [value] if is_integer(value) else getattr(value, "values", value)
    if (
        isinstance(steps, str)
        or not hasattr(steps, "__iter__")
        or not (steps := list(islice(steps, most + 1)))
    ):
        steps = [None]
    if len(steps) > most:
        raise ValueError(
            f"{name} lists more than the limit of {most:,} {name}s. Take fewer, as with a step in "
            f"range(), or make longer steps with .regr.aggregate('month')."
        )
    if not all(map(is_integer, steps)) or len(set(steps)) < len(steps):
        raise ValueError(
            f"{name} must be a whole number of steps, or several distinct ones, not {value!r}."
        )
    return [int(count) for count in steps]


def require_choice(name: str, value: Any, choices: Iterable[Any]) -> None:
    if not (isinstance(value, Hashable) and value in (choices := list(choices))):
        raise ValueError(f"{name} must be one of {list(choices)}, not {value!r}.")


def require_integer(name: str, value: Any, least: int, most: float = math.inf) -> None:
    if not is_integer(value) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if value > most:
        raise ValueError(f"{name}={value:,} is past the limit of {most:,}. Pass a smaller one.")


def require_fraction(name: str, value: Any) -> None:
    if not (isinstance(value, numbers.Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must lie between 0 and 1, not {value!r}.")


def require_number(name: str, value: Any) -> None:
    if not (isinstance(value, numbers.Real) and math.isfinite(value)):
        raise ValueError(f"{name} must be a finite number, not {value!r}.")
