"""Climate indices from text files."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from xregr.io.tables.table import Cell, Table, find_table
from xregr.io.tables.times import month_grid, time_axis, time_order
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
    column: str | None = None,
    *,
    missing: float | Sequence[float] | None = None,
) -> xr.DataArray:
    """Read a climate index from a text file.

    Parameters
    ----------
    path : str or path-like
        A UTF-8 table: either a year and twelve months a row, as NOAA PSL publishes them, or
        one time step a row, with a date, year and month (and day), year or decimal year.
    column : str, optional
        The column to read, with or without its units. Needed if several hold values.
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
    >>> open_index("sample_data/soi_darwin.txt").sizes["time"]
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


def _series(table: Table, column: str | None) -> tuple[str, np.ndarray, list[Cell], list[Cell]]:
    """Return the heading, the times, the cells that gave them, and the cells with the values."""
    if table.months and column is None:
        return "", *month_grid(table)
    time, stamps = time_axis(table)
    position = _choose(table, column)
    return table.header[position], time, stamps, table.column(position)


def _choose(table: Table, column: str | None) -> int:
    choices = {position: table.header[position] for position in table.value_columns()}
    if not choices:
        raise ValueError("no column of numbers beside the times. Check the file's separator.")
    if column is None:
        found, problem = list(choices), "several columns hold values"
    else:
        found = [i for i, text in choices.items() if column in (text, _name_and_attrs(text)[0])]
        problem = f"{len(found) or 'no'} columns of numbers are named {column!r}"
    if len(found) == 1:
        return found[0]
    if len(set(choices.values())) < len(choices) or not any(choices.values()):
        raise ValueError(f"{problem}. Give each column its own name in a header row.")
    raise ValueError(f"{problem}. Pass column= with one of {list(choices.values())}.")


def _name_and_attrs(heading: str) -> tuple[str, dict[str, str]]:
    match = re.fullmatch(r"(.+?)\s*[(\[](.+)[)\]]", heading)
    if match and match[2] in _UNITS:
        return match[1], {"units": _UNITS[match[2]]}
    return heading, {}
