"""Names, units and numbers as a figure shows them."""

import math
import re
import textwrap
from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.units import units_of

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SPELLINGS = {
    r"\(10 year\)": "decade",
    r"\(100 year\)": "century",
    r"\bdeg(?:rees?)?_?([CF])(?![A-Za-z])": r"°\1",
    r"\bdegrees?_north": "°N",
    r"\bdegrees?_east": "°E",
}
# The digit of "CO2" is no exponent.
_EXPONENT = re.compile(
    r"(?:\^|\*\*|(?<=[a-z)])(?<!\de)|(?<=\b[A-Z])|(?<=[A-Z%])(?=-))(-?\d+)(?=$|[\s)/])"
)


def literal(text: Any) -> str:
    """Safe from being read as mathtext."""
    return str(text).replace("$", r"\$")


def readable_units(units: str) -> str:
    for pattern, spelling in _SPELLINGS.items():
        units = re.sub(pattern, spelling, units)
    return "" if units == "1" else _EXPONENT.sub(lambda m: m[1].translate(_RAISED), units)


def title_of(data: xr.DataArray, default: str = "value") -> str:
    return str(data.attrs.get("long_name") or (default if data.name is None else data.name))


def caption(title: str, units: str = "1", width: int = 60) -> str:
    """A title and its units, in lines of about equal length."""
    units = readable_units(units)
    text = f"{title} ({units.replace(' ', chr(0xA0))})" if units else title
    lines = math.ceil(len(text) / width) or 1
    even = min(width, len(text) // lines + 8)
    wrapped = textwrap.fill(text, even, break_long_words=False, break_on_hyphens=False)
    return literal(wrapped.replace(chr(0xA0), " "))


def label(data: xr.DataArray, width: int = 60) -> str:
    return caption(title_of(data), units_of(data.attrs), width)


def number(value: Any, digits: int = 3) -> str:
    value = float(value)
    text = f"{value:,.0f}" if 10**digits <= abs(value) < 1e7 else f"{value:.{digits}g}"
    return text.replace("-", "\N{MINUS SIGN}")


def coordinate_value(dim: Hashable, value: Any) -> str:
    """One label of a dimension, as a panel's title or a legend's entry."""
    value = np.asarray(value)[()]
    if isinstance(value, str):
        return literal(value)
    if isinstance(value, np.datetime64) or hasattr(value, "calendar"):
        return str(value)[:10]
    return literal(f"{dim} = {number(value, 6) if isinstance(value, np.number) else value}")
