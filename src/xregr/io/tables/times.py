"""Turn a table's time columns into an axis."""

import calendar
import re

import numpy as np
import pandas as pd

from xregr.io.tables.headings import (
    MONTHS,
    SEASON_MIDDLES,
    clock_columns,
    month_columns,
    time_columns,
    word,
)
from xregr.io.tables.table import Cell, TextTable
from xregr.io.tables.years import calendar_years, first_year, names_two_years

_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})(.*)")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)?")
_YEAR = re.compile(r"\d{1,4}([.,]\d*)?|\d\.\d+e\+0?[0-3]", re.IGNORECASE)
_DATE = re.compile(
    r"\d{4}[-/]\d.*|\d{4}\.\d+\.\d.*|\d\d?[-/.]\d{4}|(?=.*[a-z]{3}).*(\b|(?<=[a-z]{3}))\d{4}\b.*",
    re.IGNORECASE,
)
_DAY_OF_YEAR = re.compile("doy|dayofyear|dayno|daynum(ber)?|[jy]day|julian(day)?")
_MONTH_OF = MONTHS | SEASON_MIDDLES
#: The unit and the greatest count. Some tables number a day's hours from 1.
_CLOCK = {"hour": ("h", 24), "minute": ("m", 59)}
_WRITE_ISO = "Write dates as YYYY-MM-DD."


def time_parts(table: TextTable) -> dict[str, int]:
    """The columns that together give each row's time, and what each holds."""
    parts = _date_parts(table)
    daily = not parts.keys().isdisjoint(("date", "day", "day of the year"))
    # With one row a day, an hour is something observed, such as that of the highest tide.
    clock = clock_columns(table.header) if daily and table.repeats(*parts.values()) else {}
    return parts | clock


def _date_parts(table: TextTable) -> dict[str, int]:
    named = time_columns(table.header)
    if "year" not in named:
        return dict([next(iter(named.items()), ("time", table.key))])
    parts, first = {"year": named["year"]}, table.rows[0].texts
    # Beside a year, "Date" may be a spreadsheet's serial number, or the day of the month.
    date = first[named["date"]] if "date" in named else ""
    counted = bool(re.fullmatch(r"\d{1,5}(\.0*)?|\d{5}\.\d+", date))
    if "month" in named and "day" in named:
        return parts | {"month": named["month"], "day": named["day"]}
    if date and not counted and not ("month" in named and _YEAR.fullmatch(date)):
        return {"date": named["date"]}
    if "month" in named:
        parts["month"] = named["month"]
        daily = counted and table.repeats(*parts.values())
        return parts | {"day": named["date"]} if daily else parts
    # With one row a year, a day or a season is something observed, such as the last frost.
    several = table.repeats(parts["year"]) or len(table.rows) == 1
    for position, heading in enumerate(table.header):
        if first[position].lower() in SEASON_MIDDLES and (
            several or word(heading).startswith("seas")
        ):
            return parts | {"month": position}
        if several and word(heading) in ("quarter", "qtr"):
            return parts | {"quarter": position}
        if several and (position == named.get("day") or _DAY_OF_YEAR.fullmatch(word(heading))):
            return parts | {"day of the year": position}
    return parts


def row_times(table: TextTable, parts: dict[str, int]) -> tuple[np.ndarray, list[Cell]]:
    """Return each row's time, and the text that it came from."""
    dated = {kind: position for kind, position in parts.items() if kind not in _CLOCK}
    time, stamps = _date_axis(table, dated)
    for kind in parts.keys() - dated.keys():
        unit, most = _CLOCK[kind]
        counts = [_count(cell, kind, range(most + 1)) for cell in table.column(parts[kind])]
        time = time + np.array(counts, f"timedelta64[{unit}]")
    return time, stamps


def _count(cell: Cell, kind: str, allowed: range) -> int:
    text = re.sub(r"^[Qq]|\.0$|:00$", "", cell.text)
    if not (text.isdecimal() and int(text) in allowed):
        raise cell.error(f"is no {kind} from {allowed[0]} to {allowed[-1]}. Correct the row.")
    return int(text)


def _date_axis(table: TextTable, parts: dict[str, int]) -> tuple[np.ndarray, list[Cell]]:
    columns = [table.column(position) for position in parts.values()]
    stamps = columns[0]
    if "year" in parts and word(table.header[parts["year"]]) == "yy" and len(stamps[0].text) < 3:
        raise stamps[0].error("is a year without its century. Write all four digits.")
    if len(parts) > 1:
        if "quarter" in parts:
            middles = [3 * _count(cell, "quarter", range(1, 5)) - 2 for cell in columns[1]]
            columns[1] = [
                Cell(c.line, list(SEASON_MIDDLES)[m]) for c, m in zip(stamps, middles, strict=True)
            ]
        if "day of the year" not in parts:
            months = [_month_number(cell) for cell in columns[1]]
            columns[0] = calendar_years(stamps, months, table.header[parts["year"]])
        if "day" not in parts and _are_quarters(columns[1]):
            # On the first of its middle month, a season would pass for the quarter from then on.
            columns.append([Cell(cell.line, "15") for cell in stamps])
        join = _join_day_of_year if "day of the year" in parts else _join
        stamps = [join(*cells) for cells in zip(*columns, strict=True)]
        return _dates(stamps), stamps
    if len(stamps) > 1 and all(map(names_two_years, stamps)):
        return np.array([int(cell.text[:4]) + 1 for cell in stamps]), stamps
    # Only its heading tells an early year from a row number.
    first = stamps[0].text
    if _YEAR.fullmatch(first) and ("year" in parts or float(first.replace(",", ".")) >= 1000):
        return _years(stamps), stamps
    return _dates(stamps), stamps


def month_grid(table: TextTable) -> tuple[np.ndarray, list[Cell], list[Cell]]:
    """Unroll a year-by-month table into times, their text, and the cells with the values."""
    positions = month_columns(table.header)
    order = sorted(range(1, 13), key=lambda month: positions[month - 1])
    first = order[0] if order == [*range(order[0], 13), *range(1, order[0])] else 1
    starts = [first_year(cell, table.header[table.key], first) for cell in table.column(table.key)]
    stamps = [
        _join(
            year._replace(text=str(int(year.text) + (month < first))), Cell(year.line, str(month))
        )
        for month in range(1, 13)
        for year in starts
    ]
    return _dates(stamps), stamps, [cell for own in positions for cell in table.column(own)]


def _month_number(cell: Cell) -> int:
    """0 if it is none."""
    text = cell.text.lower().removesuffix(".0")
    return int(text) if text.isdecimal() else _MONTH_OF.get(text, 0)


def _are_quarters(cells: list[Cell]) -> bool:
    middles = {SEASON_MIDDLES.get(cell.text.lower(), 0) for cell in cells}
    return 0 not in middles and len(middles) > 1 and len({month % 3 for month in middles}) == 1


def time_order(time: np.ndarray, stamps: list[Cell]) -> np.ndarray:
    """Return the indices that sort the times, which must all differ."""
    order = np.argsort(time, kind="stable")
    repeats = np.flatnonzero(time[order][1:] == time[order][:-1])
    if repeats.size:
        first, second = (stamps[i] for i in order[repeats[0] :][:2])
        raise second.error(
            f"repeats the time on line {first.line}. Keep one table in the file, with one row "
            "for each time, and head the columns that give it Date, or Year, Month, Day and Hour."
        )
    return order


def _join(year: Cell, month: Cell, day: Cell | None = None) -> Cell:
    """Write a date that is spread over columns in ISO form."""
    number = str(_MONTH_OF.get(month.text.lower(), month.text))
    y, m, d = (text.removesuffix(".0") for text in (year.text, number, day.text if day else "1"))
    if not (y + m + d).isdecimal() or not all((y, m, d)) or not 1 <= int(m) <= 12:
        parts = " ".join(cell.text for cell in (year, month, day) if cell)
        raise Cell(year.line, parts).error(
            "is not a year and month (and day). Correct the row, or start it with # to skip it."
        )
    return Cell(year.line, f"{y:0>4}-{m:0>2}-{d:0>2}")


def _join_day_of_year(year: Cell, day: Cell) -> Cell:
    y, d = (cell.text.removesuffix(".0") for cell in (year, day))
    if not (y.isdecimal() and d.isdecimal() and 1 <= int(d) <= 365 + calendar.isleap(int(y))):
        raise Cell(year.line, f"{year.text} {day.text}").error(
            "is not a year and a day of it, from 1. Correct the row, or start it with # to skip it."
        )
    return Cell(year.line, str(np.datetime64(f"{y:0>4}-01-01") + np.timedelta64(int(d) - 1, "D")))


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
