"""Find the table among a file's titles, comments and footers."""

import csv
import re
from dataclasses import dataclass
from typing import NamedTuple

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
# In the order in which a column is preferred as the time axis.
_TIME_HEADINGS = {
    "date": "date|datetime|timestamp",
    "year": "years?|yr|yyyy",
    "time": "time|dec(imal)?(year|date)|year(frac|month)|yyyymm(dd)?",
    "month": "month|mon|mo|mm",
    "day": "day|dy|dd",
}
_CODE = re.compile(r"-\d+\.?\d*|9{2,}\.?[90]*")
_NUMERAL = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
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
class Table:
    header: list[str]
    rows: list[Row]
    missing_code: float | None

    @property
    def months(self) -> list[int]:
        """The positions of January to December, if this is a year-by-month table."""
        return _month_columns(self.header)

    @property
    def times(self) -> dict[str, int]:
        """The position of each kind of time column; the first column if none is named."""
        return _time_columns(self.header) or {"time": 0}

    def column(self, position: int) -> list[Cell]:
        return [Cell(row.line, row.texts[position]) for row in self.rows]

    def value_columns(self) -> list[int]:
        """The positions of the columns with numbers, however badly written, that are not times."""
        skipped = {i for i, heading in enumerate(self.header) if _time_kind(heading)}
        skipped.update(self.times.values())
        if not self.header[0]:  # the row numbers that pandas and R write
            skipped.add(0)
        return [
            i
            for i in range(len(self.header))
            if i not in skipped and any(_NUMERAL.search(row.texts[i][:3]) for row in self.rows)
        ]


def find_table(text: str) -> Table:
    lines = text.replace("\N{MINUS SIGN}", "-").split("\n")
    separator = _separator(lines)
    rows, comments = _split(lines, separator)
    header, rows = _named_header(rows, separator) or _other_header(rows, comments)
    rows, missing_code = _cut_psl_footer(rows)
    key = next(iter(_time_columns(header).values()), 0)
    records = [i for i, row in enumerate(rows) if _is_record(row, key)]
    if not records:
        raise ValueError(
            "no table found. Each row needs a date or year and a value, with the time in the "
            "first column or under a heading such as 'date' or 'year'."
        )
    # GISS repeats its header every twenty years.
    rows = [row for row in rows[: records[-1] + 1] if row.texts != header]
    header = header or _implied_header(rows)
    return Table(header, [_fit(row, header, row is rows[-1]) for row in rows], missing_code)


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
        return [text.strip() for text in texts]
    # Wide values touch in fixed-width files: "1.2-999.9". Units stay with their heading.
    line = re.sub(r"(\.\d+)(?=-\d)", r"\1 ", line)
    return [text.strip('"') for text in re.findall(r'"[^"]*"|\S+(?: [(\[].*?[)\]])?', line)]


def _named_header(rows: list[Row], separator: str | None) -> tuple[list[str], list[Row]] | None:
    """Find a row that names the time columns; return it and the rows from the first record on."""
    for i, row in enumerate(rows):
        if not _names_time(row):
            continue
        header, body = _with_year(row.texts), rows[i + 1 :]
        if body and not _has_stamp(body[0].texts) and not _names_time(body[0]):
            body = body[1:]  # units, or an underline
        # Split at spaces, a title such as "Time series of ..." differs only by its width.
        if body and _has_stamp(body[0].texts) and (separator or len(header) == len(body[0].texts)):
            return header, body
    return None


def _other_header(rows: list[Row], comments: list[Row]) -> tuple[list[str], list[Row]]:
    """Start at the first row that begins with a time, and look above it for column names."""
    start = next((i for i, row in enumerate(rows) if _starts_table(row)), len(rows))
    body = rows[start:]
    if len(body) > 1 and len(body[0].texts) == 2 and len(body[1].texts) == 13:
        return [], body[1:]  # PSL's header: the first and last year
    if body:
        # A comment may be a title, so it has to name a time column to pass for the header.
        named = [row for row in comments if row.line < body[0].line and _time_columns(row.texts)]
        for row in sorted(rows[:start][-1:] + named, reverse=True):
            if len(row.texts) == len(body[0].texts) and all(row.texts[1:]):
                return row.texts, body
    return [], body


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
    """A flagged time such as "2024*" counts, so that it is reported and not taken for a footer."""
    texts = row.texts[key : key + 1]
    return _has_stamp(texts) or any(re.fullmatch(r"\d{4}\S*( \(.*\))?", text) for text in texts)


def _names_time(row: Row) -> bool:
    return bool(_time_columns(row.texts) or _month_columns(row.texts)) and not _has_stamp(row.texts)


def _has_stamp(texts: list[str]) -> bool:
    return any(_STAMP.fullmatch(text) and re.search(r"\d", text) for text in texts)


def _starts_table(row: Row) -> bool:
    return _has_stamp(row.texts[:1]) and len(row.texts) > 1


def _time_kind(heading: str) -> str | None:
    word = re.sub(r"[(\[].*|[\W_]", "", heading.lower())
    return next((kind for kind, form in _TIME_HEADINGS.items() if re.fullmatch(form, word)), None)


def _time_columns(header: list[str]) -> dict[str, int]:
    kinds = [_time_kind(heading) for heading in header]
    return {kind: kinds.index(kind) for kind in _TIME_HEADINGS if kind in kinds}


def _month_columns(header: list[str]) -> list[int]:
    numbers = [MONTHS.get(heading.lower()) for heading in header]
    months = range(1, 13)
    return [numbers.index(m) for m in months] if set(months) <= set(numbers) else []


def _with_year(header: list[str]) -> list[str]:
    """CPC leaves the year column without a heading."""
    return ["year", *header] if _month_columns(header)[:1] == [0] else header


def _implied_header(rows: list[Row]) -> list[str]:
    """Name the columns of a bare table, where its shape leaves one reading."""
    width = len(rows[0].texts)
    if width == 13:
        return ["year", *_MONTH_NAMES.split()]
    # A time that repeats on most rows continues in the next column.
    names = ["time"]
    for longer in (["year", "month"], ["year", "month", "day"]):
        distinct = {tuple(row.texts[: len(names)]) for row in rows}
        if width > len(longer) and 2 * len(distinct) <= len(rows):
            names = longer
    return names + [""] * (width - len(names))


def _fit(row: Row, header: list[str], is_last: bool) -> Row:
    """Give a row the header's width, unless that might put a value in the wrong column."""
    width = len(header)
    needed = max((i for i, heading in enumerate(header, 1) if heading), default=0)
    unfinished_year = is_last and width == 13 and _month_columns(header)
    if any(row.texts[width:]) or (len(row.texts) < needed and not unfinished_year):
        raise Cell(row.line, " ".join(row.texts)).error(
            f"has {len(row.texts)} fields, but the table has {width}. Write missing values as "
            "NaN, keep the separator out of numbers and names, and start notes with #."
        )
    return Row(row.line, (row.texts + [""] * width)[:width])
