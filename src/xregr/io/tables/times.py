"""Turn a table's time columns into an axis."""

import re

import numpy as np
import pandas as pd

from xregr.io.tables.table import MONTHS, Cell, Table

_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(.*)")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)?")
_YEAR = re.compile(r"\d{1,4}([.,]\d*)?|\d\.\d+e\+0?[0-3]", re.IGNORECASE)
_DATE = re.compile(
    r"\d{4}[-/]\d.*|\d{4}\.\d+\.\d.*|\d\d?[-/.]\d{4}|(?=.*[a-z]{3}).*\b\d{4}\b.*", re.IGNORECASE
)
_WRITE_ISO = "Write dates as YYYY-MM-DD."


def time_axis(table: Table) -> tuple[np.ndarray, list[Cell]]:
    """Return each row's time, and the text that it came from."""
    times = table.times
    if "year" in times and "month" in times and ("day" in times or "date" not in times):
        parts = [table.column(times[kind]) for kind in ("year", "month", "day") if kind in times]
        stamps = [_join(*cells) for cells in zip(*parts, strict=True)]
        return _dates(stamps), stamps
    kind, position = next(iter(times.items()))
    stamps = table.column(position)
    # Only its heading tells an early year from a row number.
    first = stamps[0].text
    if _YEAR.fullmatch(first) and (kind == "year" or float(first.replace(",", ".")) >= 1000):
        return _years(stamps), stamps
    return _dates(stamps), stamps


def month_grid(table: Table) -> tuple[np.ndarray, list[Cell], list[Cell]]:
    """Unroll a year-by-month table into times, their text, and the cells with the values."""
    years = table.column(next(iter(table.times.values())))
    stamps = [_join(year, Cell(year.line, str(month))) for month in range(1, 13) for year in years]
    cells = [cell for position in table.months for cell in table.column(position)]
    return _dates(stamps), stamps, cells


def time_order(time: np.ndarray, stamps: list[Cell]) -> np.ndarray:
    """Return the indices that sort the times, which must all differ."""
    order = np.argsort(time, kind="stable")
    repeats = np.flatnonzero(time[order][1:] == time[order][:-1])
    if repeats.size:
        first, second = (stamps[i] for i in order[repeats[0] :][:2])
        raise second.error(
            f"repeats the time on line {first.line}. Keep one table in the file, with one row "
            "for each time."
        )
    return order


def _join(year: Cell, month: Cell, day: Cell | None = None) -> Cell:
    """Write a date that is spread over columns in ISO form."""
    number = str(MONTHS.get(month.text.lower(), month.text))
    y, m, d = (text.removesuffix(".0") for text in (year.text, number, day.text if day else "1"))
    if not (y + m + d).isdecimal() or not all((y, m, d)) or not 1 <= int(m) <= 12:
        parts = " ".join(cell.text for cell in (year, month, day) if cell)
        raise Cell(year.line, parts).error(
            "is not a year and month (and day). Correct the row, or start it with # to skip it."
        )
    return Cell(year.line, f"{y:0>4}-{m:0>2}-{d:0>2}")


def _years(stamps: list[Cell]) -> np.ndarray:
    for cell in stamps:
        if not _YEAR.fullmatch(cell.text):
            raise cell.error("is not a year. Correct the row, or start it with # to skip it.")
    if all(re.fullmatch(r"\d+[.,](0[1-9]|1[0-2]?)", cell.text) for cell in stamps):
        raise stamps[0].error(f"may be a decimal year, or a year and month. {_WRITE_ISO}")
    years = np.array([float(cell.text.replace(",", ".")) for cell in stamps])
    return years if (years % 1).any() else years.astype(np.int64)


def _dates(stamps: list[Cell]) -> np.ndarray:
    template = r"\3-\2-\1\4" if _is_day_first(stamps) else r"\3-\1-\2\4"
    return np.array([_date(cell, template) for cell in stamps], dtype="datetime64[s]")


def _is_day_first(stamps: list[Cell]) -> bool:
    """Settle the order of day and month for the whole column: a parser would guess by row."""
    dates = [(cell, match) for cell in stamps if (match := _YEAR_LAST.fullmatch(cell.text))]
    for _, match in dates:
        if max(int(match[1]), int(match[2])) > 12:
            return int(match[1]) > 12
    for cell, match in dates:
        if int(match[1]) != int(match[2]):
            raise cell.error(f"may have the day or the month first. {_WRITE_ISO}")
    return False


def _date(cell: Cell, template: str) -> np.datetime64:
    text = _YEAR_LAST.sub(template, cell.text)
    if compact := _COMPACT.fullmatch(text):
        text = "-".join(compact.groups("01"))
    # The parser would invent a century, swap month and day, or take a bare year for January.
    if not _DATE.fullmatch(text):
        raise cell.error(f"is not a date with a four-digit year. {_WRITE_ISO}")
    if (month := re.match(r"\d{4}[-/.](\d+)", text)) and int(month[1]) > 12:
        raise cell.error(f"has no month {month[1]}. {_WRITE_ISO}")
    try:
        # Keep the local clock: in UTC, midnight may fall in the month before.
        return pd.Timestamp(text).tz_localize(None).as_unit("s").to_datetime64()
    except ValueError:
        raise cell.error(f"is not a date in the standard calendar. {_WRITE_ISO}") from None
