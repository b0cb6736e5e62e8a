"""A result as a table: a row for each combination of its dimensions' labels."""

import csv
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import xarray as xr

from xregr.inputs.datasets import helpers
from xregr.results.stored import role_of

#: What a spreadsheet holds below the header.
MOST_ROWS = 2**20 - 1
#: A spreadsheet runs a cell that begins with one of these, unless an apostrophe comes first.
_FORMULA_MARKS = ("=", "+", "-", "@")


def sizes(result: xr.Dataset) -> dict[Hashable, int]:
    return dict(_columns(result).sizes)


def begin(result: xr.Dataset, path: Path) -> list[tuple[Any, Any]]:
    columns = _columns(result)
    if columns.dims:
        table = columns.to_dataframe().reset_index()
    else:
        table = columns.expand_dims("row").to_dataframe()
    labels = [name for name in table if name not in columns.data_vars]
    table = table[[*labels, *columns.data_vars]].rename(columns=_as_text)
    for name in table.select_dtypes(exclude=["number", "bool", "datetime", "timedelta"]):
        table[name] = table[name].map(_as_text)
    text = table.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    # Without its mark Excel misreads UTF-8.
    path.write_bytes(text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    return []


def _columns(result: xr.Dataset) -> xr.Dataset:
    described = helpers(result)
    columns = result[[name for name in result.data_vars if name not in described]]
    # A covariance matrix serves only `predict`, and would repeat each row.
    shown = {dim for own in columns.values() if role_of(own) != "model" for dim in own.dims}
    return columns.drop_dims(set(columns.dims) - shown)


def _as_text(cell: Any) -> str:
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_MARKS) else text
