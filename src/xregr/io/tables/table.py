"""Find the table among a file's titles, comments and footers."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xregr.io.tables.headings import (
    MONTH_NAMES,
    MONTHS,
    month_columns,
    shows_format,
    time_columns,
)

#: A date that could be nothing else, wherever its column is.
_FULL_DATE = re.compile(
    r"(\d{4}[-/]\d\d?([-/]\d\d?)?|\d{4}\.\d\d?\.\d\d?|\d\d?[-/.]\w+[-/.]\d{4})([ T]\d.*)?"
    r"|(1[6-9]|20)\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])"
    rf"|(\d\d? )?({'|'.join(MONTHS)})( \d\d?,?)? \d{{4}}",
    re.IGNORECASE,
)
_CODE = re.compile(r"-\d+\.?\d*|9{2,}\.?[90]*")
_NUMERAL = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
#: A number with the mark of a footnote.
_FLAGGED = re.compile(r"^([-+]?[\d.,]*\d)\s?[*#†‡]+$")
#: A footnote's mark before the time of a row of numbers.
_LEADING_MARK = re.compile(r'^(\s*"?)[*†‡]+ ?(?=\d{4}[-/.\d]*"?[\s,;|]+"?[-+.]?\d)')
#: A time with something before it, as in "c.2000" or "(2003)".
_PREFIXED = re.compile(r"(?=\D)\W*[a-z]{0,2}\W*\d{4}[-/.\d]*\W*", re.IGNORECASE)
#: A word or a mark that is neither a value nor a missing one.
_NOTE = re.compile(r"(?!(nan?|n/a|null|none|missing|m)$)[(\[]?[^\W\d]\D*|\*|", re.IGNORECASE)
_STAMP = re.compile(rf"(\d|[-+/.,: TZ]|e\+|{'|'.join(MONTHS)})+", re.IGNORECASE)


class Cell(NamedTuple):
    line: int
    text: str

    def error(self, problem: str) -> ValueError:
        return ValueError(f"line {self.line}: {self.text!r} {problem}")


class Row(NamedTuple):
    line: int
    texts: list[str]


@dataclass
class TextTable:
    header: list[str]
    rows: list[Row]
    missing_code: float | None
    #: The column that holds the times, unless headings say otherwise.
    key: int

    def column(self, position: int) -> list[Cell]:
        return [Cell(row.line, row.texts[position]) for row in self.rows]

    def holds_numbers(self, position: int) -> bool:
        """However badly written."""
        return any(_NUMERAL.search(row.texts[position][:3]) for row in self.rows)

    def repeats(self, *positions: int) -> bool:
        return _repeats(self.rows, positions)


def find_table(text: str) -> TextTable:
    lines = text.replace("\N{MINUS SIGN}", "-").split("\n")
    separator = _separator(lines)
    rows, comments = _split([_LEADING_MARK.sub(r"\1", line) for line in lines], separator)
    every_row = rows
    header, rows = _named_header(rows, separator) or _other_header(rows, comments)
    rows, missing_code = _cut_psl_footer(rows)
    key = next(iter(time_columns(header).values()), None)
    key = _dated_column(rows) if key is None else key
    records = [i for i, row in enumerate(rows) if _is_record(row, key)]
    if not records:
        raise ValueError(
            "no table found. Each row needs a date or year and a value, with the time in the "
            "first column or under a heading such as 'date' or 'year'."
        )
    _require_no_lost_row(every_row, rows[0], rows[records[-1]], key)
    # GISS repeats its header every twenty years.
    rows = [row for row in rows[: records[-1] + 1] if row.texts != header]
    needed = max((i for i, heading in enumerate(header, 1) if heading), default=0)
    if not header:
        header = [""] * len(rows[0].texts) if key else _implied_header(rows)
        needed = len(_without_note(rows[0].texts)) if separator is None else 0
        needed = 13 if month_columns(header) else needed
    return TextTable(header, _fitted(rows, header, needed), missing_code, key)


def _require_no_lost_row(rows: list[Row], first: Row, last: Row, key: int) -> None:
    """A first or last row whose time is unreadable would pass for a title or a footer."""
    above, below = rows[: rows.index(first)][-1:], rows[rows.index(last) + 1 :][:1]
    for row in (row for row in above + below if len(row.texts) == len(first.texts) > key):
        numbers = any(map(_NUMERAL.fullmatch, row.texts))
        time = row.texts[key]
        if numbers and (_PREFIXED.fullmatch(time) or _mistyped(time, first.texts[key])):
            raise Cell(row.line, time).error(
                "is not a year or a date. Correct the row, or start it with # to skip it."
            )


def _mistyped(text: str, time: str) -> bool:
    """Whether it has a time's form but for one character, as "1979.O4" has."""
    own, usual = (re.sub(r"\d", "0", each) for each in (text, time))
    return (
        abs(len(own) - len(usual)) <= 1 < own.count("0")
        and sum(map(str.__ne__, own, usual, strict=False)) == 1
    )


def _separator(lines: list[str]) -> str | None:
    """Judge by the most numeric lines, since prose has commas too. None means spaces."""
    data = [line for line in lines if re.search(r"\d", line) and not _is_comment(line)]
    data.sort(key=lambda line: sum(map(str.isalpha, line)) / len(line))
    sample = data[: len(data) // 2 + 1]
    # Commas come last because they may be decimal marks.
    return next((s for s in ";\t|," if 2 * sum(s in line for line in sample) > len(sample)), None)


def _split(lines: list[str], separator: str | None) -> tuple[list[Row], list[Row]]:
    """Split the lines that hold anything into cells, as ordinary rows and comments."""
    rows: list[Row] = []
    comments: list[Row] = []
    for number, line in enumerate(lines, 1):
        texts = _cells(line.lstrip(" #%") if _is_comment(line) else line, separator)
        if any(texts):
            (comments if _is_comment(line) else rows).append(Row(number, texts))
    return rows, comments


def _is_comment(line: str) -> bool:
    """A spreadsheet error such as #REF! starts a damaged row, not a comment."""
    return bool(re.match(r"\s*(%|#(?!N/A|[A-Z/0]+[!?]))", line))


def _cells(line: str, separator: str | None) -> list[str]:
    if separator:
        texts = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    else:
        # Wide values touch in fixed-width files: "2018-999.9-999.9". Units stay with their heading.
        line = re.sub(r"(\.\d+[*#]*(?=-\d)|^\s*\d{4}\**(?=-\d+\.\d)|\d(?=-999))", r"\1 ", line)
        texts = [text.strip('"') for text in re.findall(r'"[^"]*"|\S+(?: [(\[].*?[)\]])?', line)]
    return [_FLAGGED.sub(r"\1", text.strip()) for text in texts]


def _named_header(rows: list[Row], separator: str | None) -> tuple[list[str], list[Row]] | None:
    """Find a row that names the time columns; return it and the rows from the first record on."""
    for i, row in enumerate(rows):
        if not _names_time(row):
            continue
        body = rows[i + 1 : i + 3]
        header = _with_year(row.texts, len(body[0].texts) if body else 0)
        key = next(iter(time_columns(header).values()), 0)
        # Units, or an underline.
        skip = bool(body) and not _is_record(body[0], key) and shows_format(body[0].texts)
        first = body[skip].texts if len(body) > skip else []
        # Split at spaces, a title such as "Time series of ..." differs only by its width.
        if _has_stamp(first) and (separator or _as_wide(header, first)):
            return header, rows[i + 1 + skip :]
    return None


def _other_header(rows: list[Row], comments: list[Row]) -> tuple[list[str], list[Row]]:
    """Start at the first row with a time, and look above it for column names."""
    if key := _dated_column(rows):
        # A title may hold a date too.
        dated = [_is_record(row, key) and len(row.texts) > 2 for row in rows] + [True]
        start = next(i for i in range(len(dated)) if all(dated[i : i + 2]))
    else:
        start = next((i for i, row in enumerate(rows) if _starts_table(row)), len(rows))
    body = rows[start:]
    if len(body) > 1 and len(body[0].texts) == 2 and len(body[1].texts) == 13:
        return [], body[1:]  # PSL's header: the first and last year
    if body:
        # A comment may be a title, so it has to name a time column to pass for the header.
        named = [row for row in comments if row.line < body[0].line and time_columns(row.texts)]
        named += [row for row in comments if row.line < body[0].line and month_columns(row.texts)]
        # NDBC follows the names with their units: "#YY MM DD", then "#yr mo dy".
        kinds = {row.line: (time_columns(row.texts), len(row.texts)) for row in named}
        named = [
            row
            for row in named
            if len(kinds[row.line][0]) < 2 or kinds.get(row.line - 1) != kinds[row.line]
        ]
        for row in sorted(rows[:start][-1:] + named, reverse=True):
            if _heads(row.texts, body[0].texts):
                return row.texts, body
    return [], body


def _heads(header: list[str], first: list[str]) -> bool:
    """Prose has words such as "Mon" and "year" too, but not over a column of years or dates."""
    if not (_as_wide(header, first) and all(header[1:])) or any(t.endswith(":") for t in header):
        return False
    key = next(iter(time_columns(header).values()), None)
    return key is None or (key == 0 and "year" in time_columns(header)) or _has_year(first[key])


def _as_wide(header: list[str], first: list[str]) -> bool:
    return len(_without_note(first)) <= len(header) <= len(first)


def _dated_column(rows: list[Row]) -> int:
    """The first, unless that names or numbers a station and another holds dates."""
    if not rows:
        return 0
    sample = rows[len(rows) // 2 :][:2]
    first = sample[0].texts
    constant = len(rows) > 1 and len({row.texts[0] for row in rows[len(rows) // 2 - 1 :][:3]}) == 1
    if _starts_table(sample[0]) and _has_year(first[0]) and not constant:
        return 0
    dated = [i for i, text in enumerate(first) if _FULL_DATE.fullmatch(text)]
    return dated[0] if dated and len(first) > 2 else 0


def _has_year(text: str) -> bool:
    return bool(re.search(r"(?<![\d.,])[0-2]\d{3}|\.[12]\d{3}$|e\+0?3", text))


def _cut_psl_footer(rows: list[Row]) -> tuple[list[Row], float | None]:
    """PSL ends a table with its missing code, and what follows is free text."""
    for i, row in enumerate(rows):
        text = " ".join(row.texts).strip()
        if _CODE.fullmatch(text) and not any(map(_is_numeric, rows[i + 1 :])):
            return rows[:i], float(text)
    return rows, None


def _is_numeric(row: Row) -> bool:
    return _starts_table(row) and bool(_NUMERAL.fullmatch(row.texts[1]))


def _is_record(row: Row, key: int) -> bool:
    """A time such as "2024p" counts, so that it is reported and not taken for a footer."""
    texts = row.texts[key : key + 1]
    return _has_stamp(texts) or any(re.fullmatch(r"\d{4}\S*( \(.*\))?", text) for text in texts)


def _names_time(row: Row) -> bool:
    return bool(time_columns(row.texts) or month_columns(row.texts)) and not _has_stamp(row.texts)


def _has_stamp(texts: list[str]) -> bool:
    return any(_STAMP.fullmatch(text) and re.search(r"\d", text) for text in texts)


def _starts_table(row: Row) -> bool:
    return _has_stamp(row.texts[:1]) and len(row.texts) > 1


def _with_year(header: list[str], width: int) -> list[str]:
    """CPC leaves the year column without a heading. Split at spaces, "Water Year" is two."""
    if re.fullmatch("(water|hydro.*|start|end) year", " ".join(header[:2]), re.IGNORECASE):
        return [" ".join(header[:2]), *header[2:]]
    unnamed = 0 in month_columns(header) and len(header) != width
    return ["year", *header] if unnamed else header


def _implied_header(rows: list[Row]) -> list[str]:
    """Name the columns of a bare table, where its shape leaves one reading."""
    width = len(rows[0].texts)
    # A time that repeats continues in the next column. So does one before "01".
    names = ["time"]
    for longer, most in ((["year", "month"], 12), (["year", "month", "day"], 31)):
        following = ["".join(row.texts[len(names) :][:1]).removesuffix(".0") for row in rows]
        counts = all(t.lower() in MONTHS or (t.isdecimal() and int(t) <= most) for t in following)
        padded = len(names) == 1 and any(re.fullmatch("0[1-9]", text) for text in following)
        padded = padded and len(set(following)) >= min(len(rows), 2)
        if width <= len(longer) or not (counts and (padded or _repeats(rows, range(len(names))))):
            break
        names = longer
    if names == ["year", "month"]:
        _require_months(rows)
    if names == ["time"] and len(_without_note(rows[0].texts)) <= 13 == min(width, 13):
        return ["year", *MONTH_NAMES.split()]
    return names + [""] * (width - len(names))


def _require_months(rows: list[Row]) -> None:
    counts = {"".join(row.texts[1:2]).removesuffix(".0") for row in rows}
    most, years = len(counts), {row.texts[0] for row in rows}
    if counts == set("123456"[:most]) and most in (2, 3, 4, 6) and len(years) > 1:
        raise ValueError(
            f"the second column counts from 1 to {most}, and may be months or longer parts of the "
            "year. Head the columns, as in 'Year Month Value' or 'Year Quarter Value'."
        )


def _repeats(rows: list[Row], positions: Sequence[int]) -> bool:
    times = {tuple("".join(row.texts[i : i + 1]) for i in positions) for row in rows}
    return len(times) < len(rows)


def _without_note(texts: list[str]) -> list[str]:
    """Without the words that end a row, such as "Provisional"."""
    while texts and _NOTE.fullmatch(texts[-1]):
        texts = texts[:-1]
    return texts


def _fitted(rows: list[Row], header: list[str], needed: int) -> list[Row]:
    """Give the rows the header's width, unless that might put a value in the wrong column."""
    width = len(header)
    # After a column of words, more words may be what a stray separator has pushed out of it.
    worded = any(
        len(r.texts) == width and r.texts[-1] and _NOTE.fullmatch(r.texts[-1]) for r in rows
    )
    for row in rows:
        extra = row.texts[width:] if worded else _without_note(row.texts[width:])
        unfinished_year = row is rows[-1] and width == 13 and month_columns(header)
        if any(extra) or (len(row.texts) < needed and not unfinished_year):
            raise Cell(row.line, " ".join(row.texts)).error(
                f"has {len(row.texts)} fields, but the table has {width}. Write missing values as "
                "NaN, keep the separator out of numbers and names, and start notes with #."
            )
    return [Row(row.line, (row.texts + [""] * width)[:width]) for row in rows]
