"""What a table's headings say of its columns."""

import re
from itertools import pairwise

MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    spelling: number
    for number, name in enumerate(MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
#: Three months' initials, and the middle one.
SEASON_MIDDLES = {"djfmamjjasondj"[start : start + 3]: start + 1 for start in range(12)}
#: Two months, as in "DJ" or "DECJAN", and the later one, under which NOAA files them.
_PAIRS = {
    before[:letters] + name[:letters]: MONTHS[name]
    for before, name in pairwise(["december", *MONTH_NAMES.split()])
    for letters in (1, 3)
}
WATER_YEAR = re.compile(r"(water|hydro\w*)(year|yr)|wy(ear)?")
# In the order in which a column is preferred as the time axis.
_TIME_HEADINGS = {
    "date": "date|datetime|timestamp",
    "year": "years?|yr|yy|yyyy",
    "time": "time|dec(imal)?(year|date)|year(frac|month)|yyyymm(dd)?",
    "month": "month|mon|mo|mn|mm",
    "day": "day|dy|dd",
}


def word(heading: str) -> str:
    """Without case, units or punctuation."""
    return re.sub(r"[(\[].*|[\W_]", "", heading.lower())


def time_kind(heading: str) -> str | None:
    own = word(heading)
    return next((kind for kind, form in _TIME_HEADINGS.items() if re.fullmatch(form, own)), None)


def crosses_new_year(heading: str) -> bool:
    return bool(WATER_YEAR.fullmatch(word(heading))) or word(heading) in ("startyear", "endyear")


def names_a_station(heading: str) -> bool:
    return bool(re.fullmatch("(stations?|sta|stn|site)(id|code|no)?|id|code", word(heading)))


def clock_columns(header: list[str]) -> dict[str, int]:
    """The hour, and the minute if it comes next: elsewhere "min" and "mm" mean other things."""
    words = [*map(word, header), ""]
    hour = next((i for i, own in enumerate(words) if own in ("hour", "hr", "hh")), None)
    if hour is None:
        return {}
    timed = words[hour + 1] in ("minute", "min", "mn", "mm")
    return {"hour": hour, "minute": hour + 1} if timed else {"hour": hour}


def time_columns(header: list[str]) -> dict[str, int]:
    kinds = [time_kind(heading) for heading in header]
    if {"date", "year", "time"}.isdisjoint(kinds):
        # Anywhere but in front, "WY" may be Wyoming.
        named = (i for i, own in enumerate(header) if crosses_new_year(own))
        if (year := next((i for i in named if not i or word(header[i]) != "wy"), None)) is not None:
            kinds[year] = "year"
    return {kind: kinds.index(kind) for kind in _TIME_HEADINGS if kind in kinds}


def month_columns(header: list[str]) -> list[int]:
    """The positions of January to December, or of the twelve seasons around them."""
    for names in (MONTHS, SEASON_MIDDLES, _PAIRS):
        numbers = [names.get(heading.lower()) for heading in header]
        if set(range(1, 13)) <= set(numbers):
            return [numbers.index(month) for month in range(1, 13)]
    return []


def shows_format(header: list[str]) -> bool:
    """Whether what seems to name times, as "YYYY" and "mm" do, may as well be a row of units."""
    named = [word(heading) for heading in header if time_kind(heading)]
    return not month_columns(header) and all(re.fullmatch("[ymd]{2,}", own) for own in named)
