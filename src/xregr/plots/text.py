"""Names, units and numbers as a figure shows them."""

import calendar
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
    r"\(([a-z]+[CF]?|K)(\d)\)-1": r"\1-\2",
    r"\bdeg(?:rees?)?_?([CF])(?![A-Za-z])": r"°\1",
    r"\bdegrees?_north": "°N",
    r"\bdegrees?_east": "°E",
}
# The digit of "CO2" is no exponent.
_EXPONENT = re.compile(
    r"(?:\^|\*\*|(?<=[a-z)])(?<!\de)|(?<=\b[A-Z])|(?<=[A-Z%])(?=-))(-?\d+)(?=$|[\s)/])"
)


#: Words of variables' names that are no proper nouns, whatever their case.
_COMMON = frozenset(
    """air albedo amount annual anomalies anomaly area at atmosphere atmospheric average carbon
    change cloud column concentration content convective cover daily days density depth dew
    dioxide downward downwelling dry eastward evaporation extent flux fraction geopotential global
    growing heat height highest hourly humidity ice incident land latent length level longwave
    lowest mass max maximum mean meridional min minimum modeled modelled moisture monthly near net
    northward number observed ocean of outgoing ozone percentage point potential precipitation
    pressure radiation rain rainfall rate relative runoff salinity sea season seasonal sensible
    shortwave simulated snow snowfall soil solar specific speed stress summer surface synthetic
    temperature thickness total upward upwelling vapor vapour velocity volume water wet wind
    winter yearly zonal""".split()  # noqa: SIM905
)
#: Capitalised words that follow one in lower case.
_CAPITALISED = re.compile(r"(?<=[a-z] )(?:[A-Z][a-z]+\b[ -]?)+")


def literal(text: Any) -> str:
    """Safe from being read as mathtext."""
    return str(text).replace("$", r"\$")


def readable_units(units: str) -> str:
    for pattern, spelling in _SPELLINGS.items():
        units = re.sub(pattern, spelling, units)
    return "" if units == "1" else _EXPONENT.sub(lambda m: m[1].translate(_RAISED), units)


def units_alone(units: str) -> str:
    return literal(readable_units(units))


def title_of(data: xr.DataArray, default: str = "value") -> str:
    return str(data.attrs.get("long_name") or (default if data.name is None else data.name))


def uncapitalised(title: str) -> str:
    """Without the capitals that a variable's name brought into it, unless they may be a name's."""

    def lowered(words: re.Match[str]) -> str:
        lower = words[0].lower()
        return lower if _COMMON.issuperset(re.findall("[a-z]+", lower)) else words[0]

    return _CAPITALISED.sub(lowered, title)


def sentence(title: str) -> str:
    """With a capital, unless it starts with a symbol, or is a variable's bare name."""
    return re.sub("^[a-z](?=[a-z]+ )", lambda letter: letter[0].upper(), uncapitalised(title))


def short_period(recorded: str) -> str:
    """Several years need no months or days."""
    years = re.fullmatch(r"(\d{4})\b.* to (\d{4})\b.*", recorded)
    long = years and int(years[2]) - int(years[1]) > 3
    return f"{years[1]}\N{EN DASH}{years[2]}" if years and long else recorded


def caption(title: str, units: str = "1", width: int = 60) -> str:
    """A title and its units, in lines of about equal length."""
    units = readable_units(units)
    text = f"{title} ({units.replace(' ', chr(0xA0))})" if units and units != title else title
    lines = math.ceil(len(text) / width) or 1
    even = min(width, len(text) // lines + 8)
    wrapped = textwrap.fill(text, even, break_long_words=False, break_on_hyphens=False)
    return literal(wrapped.replace(chr(0xA0), " "))


def label(data: xr.DataArray, width: int = 60) -> str:
    return caption(uncapitalised(title_of(data)), units_of(data.attrs), width)


def number(value: Any) -> str:
    """To three digits."""
    value = float(value)
    text = f"{value:,.0f}" if 100 <= abs(value) < 1e7 or not value else f"{value:#.3g}".rstrip(".")
    return text.replace("-", "\N{MINUS SIGN}")


def label_number(value: Any) -> str:
    """As short as it can be, and without a comma in a year."""
    return f"{value:z.8g}".replace("-", "\N{MINUS SIGN}")


def coordinate_value(dim: Hashable, value: Any) -> str:
    """One label of a dimension, as a panel's title or a legend's entry. None leaves it bare."""
    value = np.asarray(value)[()]
    if isinstance(value, str):
        return literal(value)
    if isinstance(value, np.datetime64) or hasattr(value, "calendar"):
        return str(value)[:10]
    if dim == "month" and value in range(1, 13):
        return calendar.month_name[int(value)]
    shown = label_number(value) if np.asarray(value).dtype.kind in "iuf" else value
    return literal(shown if dim is None else f"{dim} = {shown}")
