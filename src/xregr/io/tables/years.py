"""Years that cross New Year, such as water years."""

import re
from itertools import groupby, pairwise

from xregr.io.tables.headings import WATER_YEAR, crosses_new_year, word
from xregr.io.tables.table import Cell

_TWO_YEARS = re.compile(r"(\d{4}) ?[-/\u2013] ?(\d\d|\d{4})")


def names_two_years(cell: Cell) -> bool:
    """As in "1999-00" or "1999/2000"."""
    both = _TWO_YEARS.fullmatch(cell.text)
    return bool(both and str(int(both[1]) + 1).endswith(both[2]))


def first_year(cell: Cell, heading: str, first_month: int) -> Cell:
    """The calendar year in which a year of twelve months begins. Month 0 is unknown."""
    if first_month > 1 and names_two_years(cell):
        return cell._replace(text=cell.text[:4])
    if not (year := cell.text.removesuffix(".0")).isdecimal():
        raise cell.error("is not a year. Correct the row, or start it with # to skip it.")
    water = WATER_YEAR.fullmatch(word(heading))
    # Water years that begin in autumn are named for their end. Others differ by country.
    if (word(heading) == "endyear" and first_month > 1) or (water and first_month >= 9):
        return cell._replace(text=str(int(year) - 1))
    if (word(heading) == "startyear" and first_month) or (first_month == 1 and not water):
        return cell._replace(text=year)
    raise cell.error(
        "may be the year in which its twelve months start or end. Put the months in their order "
        "in time, and head the years 'Start year' or 'End year'."
    )


def calendar_years(labels: list[Cell], months: list[int], heading: str) -> list[Cell]:
    """Each row's own year, where the months under one label may run on past December."""
    order = -1 if labels[0].text > labels[-1].text else 1
    first = _first_month(labels[::order], months[::order])
    if not (all(months) and (first or crosses_new_year(heading))):
        return labels
    starts = (first_year(label, heading, first) for label in labels)
    return [
        start._replace(text=str(int(start.text) + (month < first)))
        for start, month in zip(starts, months, strict=True)
    ]


def _first_month(labels: list[Cell], months: list[int]) -> int:
    """Of the labelled years, if the rows are in order and pass New Year within one. Else 0."""
    firsts, seen = [], set()
    for label, rows in groupby(zip(labels, months, strict=True), lambda row: row[0].text):
        own = [month for month, _ in groupby(month for _, month in rows)]
        steps = [(later - earlier) % 12 for earlier, later in pairwise(own)]
        if sum(steps) > 11 or label in seen:
            return 0
        seen.add(label)
        # A step back, as from March to February, is no step across New Year.
        firsts += own[:1] if own[-1] < own[0] and min(steps) < 6 else []
    return min(firsts, default=0)
