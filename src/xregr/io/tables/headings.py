"""What a table's headings say of its columns."""

import re

MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    spelling: number
    for number, name in enumerate(MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
#: Three months' initials, and the middle one.
SEASONS = {"djfmamjjasondj"[start : start + 3]: start + 1 for start in range(12)}
# In the order in which a column is preferred as the time axis.
_TIME_HEADINGS = {
    "date": "date|datetime|timestamp",
    "year": "years?|yr|yyyy",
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


def time_columns(header: list[str]) -> dict[str, int]:
    kinds = [time_kind(heading) for heading in header]
    return {kind: kinds.index(kind) for kind in _TIME_HEADINGS if kind in kinds}


def month_columns(header: list[str]) -> list[int]:
    """The positions of January to December, or of the twelve seasons around them."""
    for names in (MONTHS, SEASONS):
        numbers = [names.get(heading.lower()) for heading in header]
        if set(range(1, 13)) <= set(numbers):
            return [numbers.index(month) for month in range(1, 13)]
    return []


def shows_format(header: list[str]) -> bool:
    """Whether what seems to name times, as "YYYY" and "mm" do, may as well be a row of units."""
    named = [word(heading) for heading in header if time_kind(heading)]
    return not month_columns(header) and all(re.fullmatch("[ymd]{2,}", own) for own in named)
