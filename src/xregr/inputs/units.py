"""Units: compared, combined, and written so that UDUNITS reads them."""

import re
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any

#: For each ``per=``: its length in years (a day's depends on the calendar), and its units.
PER = {
    "day": (None, "day"),
    "year": (1, "year"),
    "decade": (10, "10 year"),
    "century": (100, "100 year"),
}
#: Common spellings that UDUNITS rejects or misreads: to it "degrees C" are degrees times coulombs.
_SPELLINGS = {
    re.compile(rf"(?<!\w)({spelling})(?![A-Za-z_])", re.IGNORECASE): name
    for spelling, name in {
        "yrs": "year",
        "mons?|mths?": "month",
        "hrs": "hour",
        "mins": "minute",
        "deg(rees?)?[ .]+(C|Celsius)": "degC",
        "deg(rees?)?[ .]+(F|Fahrenheit)": "degF",
        "deg(rees?)?[ .]+(K|Kelvin)": "K",
    }.items()
}
#: After a space, UDUNITS takes the start of such a name for an operator: "per cent".
_LIKE_AN_OPERATOR = re.compile("per|ref|from|after|since", re.IGNORECASE)


@lru_cache(maxsize=256)
def _respelled(units: str) -> str:
    units = re.split(r"(?i)\s(?:since|after)\s", units)[0].strip()
    for spelling, name in _SPELLINGS.items():
        units = spelling.sub(name, units)
    return "1" if units.lower() in ("", "-", "none", "unitless", "dimensionless") else units


def units_of(attrs: Mapping[Hashable, Any]) -> str:
    """Data without units counts as a pure number."""
    return _respelled(str(attrs.get("units", "")))


def power(units: str, exponent: int) -> str:
    if units == "1" or exponent == 1:
        return units
    bare = re.fullmatch(r"[A-Za-z_]+", units) and not _LIKE_AN_OPERATOR.match(units)
    return f"{units}{exponent:g}" if bare else f"({units}){exponent:g}"


def product(*factors: str) -> str:
    first, *rest = [factor for factor in factors if factor != "1"] or ["1"]
    return " ".join([first, *(f"({f})" if _needs_brackets(f) else f for f in rest)])


def _needs_brackets(factor: str) -> bool:
    return factor[0] != "(" and bool(
        re.match(r"[\d.]|.*/", factor) or _LIKE_AN_OPERATOR.match(factor)
    )


def ratio(numerator: str, denominator: str) -> str:
    return product(numerator, power(denominator, -1))


def require_same_units(mine: str, theirs: str, role: str = "other") -> None:
    """A sample without units may be in any."""
    if "1" not in (mine, theirs) and _spelling(mine) != _spelling(theirs):
        raise ValueError(
            f"y is in {mine!r} and {role} in {theirs!r}, so they cannot be compared. Convert "
            f"{role} if need be, then label it: {role}.assign_attrs(units={mine!r})."
        )


def _spelling(units: str) -> str:
    """The same for the usual ways to write a temperature or a ratio."""
    units = re.sub(r"/\s*([A-Za-z]+)\^?(\d?)", lambda m: f" {m[1]}-{m[2] or 1}", units)
    units = re.sub(r"(?i)deg(rees?)?|[°\s_^*.]", "", units)
    return {"kelvin": "K", "celsius": "C", "fahrenheit": "F"}.get(units.lower(), units)
