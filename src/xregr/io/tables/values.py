"""Turn a column of text into numbers, with NaN for what is missing."""

import re
from collections.abc import Sequence

import numpy as np

from xregr.io.tables.table import Cell

_BLANK = re.compile(r"|nan?|#?n/a|null|none|missing|mm?|\.|\?|\*+|[-\u2013\u2014]+", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_NINES = re.compile(r"-?9{2,}(\.9+)?|-9\.9+")
_FILL_VALUE = 1e20  # CMIP's, and the smallest that binary formats use


def read_values(
    cells: list[Cell], missing: float | Sequence[float] | None, declared: float | None
) -> np.ndarray:
    """Parse the cells, masking the caller's codes, or else the file's and the customary ones."""
    mark = _decimal_mark(cells)
    values = np.array([_number(cell, mark) for cell in cells])
    if missing is None:
        values[(values == declared) | (abs(values) >= _FILL_VALUE)] = np.nan
        missing = _customary_codes(values, cells)
    return np.where(np.isin(values, missing), np.nan, values)


def _decimal_mark(cells: list[Cell]) -> str:
    commas = [cell for cell in cells if "," in cell.text]
    if commas and all(_THOUSANDS.fullmatch(cell.text) for cell in commas):
        raise commas[0].error(
            "may have a decimal comma or a thousands separator. Write numbers like 1234.5."
        )
    return "," if commas else "."


def _number(cell: Cell, mark: str) -> float:
    if _BLANK.fullmatch(cell.text):
        return np.nan
    if mark == "," and "." in cell.text:
        raise cell.error("has a point, in a column with commas. Write numbers like 1234.5.")
    text = cell.text.replace(mark, ".")
    if not _NUMBER.fullmatch(text):
        raise cell.error("is not a number. Write numbers like 1234.5, and missing values as NaN.")
    return float(text)


def _customary_codes(values: np.ndarray, cells: list[Cell]) -> list[float]:
    """Find the runs of nines that cannot be data: -99.9 is also a sea level in millimetres."""
    nines = [value for value in np.unique(values) if _NINES.fullmatch(f"{value:.12g}")]
    others = values[~np.isin(values, nines) & ~np.isnan(values)]
    largest = abs(others).max(initial=0)
    codes = []
    for value in nines:
        wrong_sign = value < 0 and (others >= 0).all()
        # Records such as rainfall have long upper tails, so a positive code must be further out.
        if abs(value) > (2 if value < 0 else 10) * largest or (wrong_sign and value <= -99):
            codes.append(value)
        elif abs(value) > 1.25 * largest or wrong_sign:
            raise cells[np.argmax(values == value)].error(
                f"may be a value or a missing code. Pass missing={value:.12g} if it is a code, "
                "or else missing= with the file's codes ([] for none)."
            )
    return codes
