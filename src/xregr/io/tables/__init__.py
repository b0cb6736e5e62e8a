"""Climate indices from text files."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from xregr.io.tables.headings import month_columns, names_a_station, time_kind
from xregr.io.tables.table import Cell, TextTable, find_table
from xregr.io.tables.times import month_grid, row_times, time_order, time_parts
from xregr.io.tables.values import read_values

__all__ = ["open_index"]

# Brackets also hold base periods and regions, so only these count, in their UDUNITS spelling.
_UNITS = {
    **{unit: unit for unit in ("mm", "cm", "m", "km", "K", "Pa", "hPa", "%", "ppm", "ppb")},
    **dict.fromkeys(("°C", "degC", "deg C"), "degC"),
    **dict.fromkeys(("°F", "degF", "deg F"), "degF"),
    **dict.fromkeys(("m/s", "m s-1"), "m s-1"),
    **dict.fromkeys(("mm/day", "mm day-1"), "mm day-1"),
    **dict.fromkeys(("W/m2", "W/m^2", "W/m²", "W m-2"), "W m-2"),
    **dict.fromkeys(("mb", "mbar"), "hPa"),
}


def open_index(
    path: str | os.PathLike[str],
    column: str | int | None = None,
    *,
    missing: float | Sequence[float] | None = None,
) -> xr.DataArray:
    """Read a climate index from a text file.

    Parameters
    ----------
    path : str or path-like
        A UTF-8 table: either a year and twelve months a row, as NOAA PSL publishes them, or
        one time step a row, with a date, year and month (and day), year or decimal year.
    column : str or int, optional
        The column to read: its name, with or without its units, or its position, counted from 0
        with the time columns included. Needed if several hold values.
    missing : float or sequence of float, optional
        The numbers that mark missing values; ``[]`` for none. By default they are the code in
        a PSL footer, and codes such as -99.99 that lie far outside the record.

    Returns
    -------
    xarray.DataArray
        float64 on a sorted dimension ``time``, named after the column or else the file. Times
        are ``datetime64[s]`` for dates and months, integers for years and floats for decimal
        years.

    Raises
    ------
    ValueError
        If the file is malformed or has two readings. The message gives the line and the fix.

    Examples
    --------
    >>> xregr.open_index("sample_data/soi_darwin.txt").sizes["time"]
    1776
    """
    path = Path(path).expanduser()
    try:
        table = find_table(path.read_text(encoding="utf-8-sig"))
        heading, time, stamps, cells = _series(table, column)
        order = time_order(time, stamps)
        values = read_values(cells, missing, table.missing_code)
    except UnicodeDecodeError:
        raise ValueError(f"{path}: not UTF-8 text. Save it as UTF-8 (or 'CSV UTF-8').") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    name, attrs = _name_and_attrs(heading or path.stem)
    return xr.DataArray(values[order], {"time": time[order]}, "time", name, attrs)


def _series(
    table: TextTable, column: str | int | None
) -> tuple[str, np.ndarray, list[Cell], list[Cell]]:
    """Return the heading, the times, the cells that gave them, and the cells with the values."""
    if month_columns(table.header) and column is None:
        return "", *month_grid(table)
    parts = time_parts(table)
    time, stamps = row_times(table, parts)
    time_order(time, stamps)  # No choice of a column would mend the times.
    position = _choose(table, column, list(parts.values()))
    if position in (months := month_columns(table.header)):
        # October of the water year 2001 is in 2000.
        dates = month_grid(table)[0].reshape(12, -1)[months.index(position)]
        time = dates.astype("datetime64[Y]").astype(np.int64) + 1970
    return table.header[position], time, stamps, table.column(position)


def _choose(table: TextTable, column: str | int | None, times: list[int]) -> int:
    header = table.header
    numeric = [i for i in range(len(header)) if i not in times and table.holds_numbers(i)]
    if not numeric:
        raise ValueError("no column of numbers beside the times. Check the file's separator.")
    if column is None:
        found = [i for i in numeric if not _only_describes(table, i, min(times))]
        problem = "several columns hold values" if found else "no column is plainly the values"
    else:
        found = [i for i in numeric if column in (header[i], _name_and_attrs(header[i])[0])]
        found = found or [i for i in numeric if str(column) == str(i)]
        problem = f"{len(found) or 'no'} columns of numbers are named {column!r}"
        if not isinstance(column, str):
            problem = f"no column of values has the position {column!r}"
    if len(found) == 1:
        return found[0]
    listed = ", ".join(_described(table, position) for position in numeric)
    unnamed_months = len(numeric) >= 12 and not month_columns(header)
    advice = " If twelve of them are months, head them Jan to Dec." if unnamed_months else ""
    raise ValueError(f"{problem}. Pass column= with a position or a name: {listed}.{advice}")


def _only_describes(table: TextTable, position: int, first_time: int) -> bool:
    """Other forms of the time, the row numbers that pandas and R write, and a station's number."""
    heading, constant = table.header[position], len({c.text for c in table.column(position)}) == 1
    in_front = len(table.rows) > 1 and position < first_time
    station = constant and (in_front or names_a_station(heading))
    return bool(time_kind(heading)) or (position == 0 and not heading) or station


def _described(table: TextTable, position: int) -> str:
    name = f" {table.header[position]!r}" if table.header[position] else ""
    first = next(cell.text for cell in table.column(position) if cell.text)
    return f"{position}{name} (first value {first})"


def _name_and_attrs(heading: str) -> tuple[str, dict[str, str]]:
    match = re.fullmatch(r"(.+?)\s*[(\[](.+)[)\]]", heading)
    if match and match[2] in _UNITS:
        return match[1], {"units": _UNITS[match[2]]}
    return heading, {}
