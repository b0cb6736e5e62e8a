"""Layouts that agencies publish, with made-up numbers. A "/" between spaces ends a line."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import xregr
from tests.support import dates, series

NAMES = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
TWELVE = " ".join(map(str, range(12)))
OVERLAPPING = "DJF JFM FMA MAM AMJ MJJ JJA JAS ASO SON OND NDJ"


@pytest.fixture(params=["\n", "\r\n"], ids=["unix", "windows"])
def read(tmp_path, request):
    def read(text, column=None):
        path = tmp_path / "index.txt"
        path.write_bytes(text.replace(" / ", request.param).encode("utf-8-sig"))
        return xregr.open_index(path, column)

    return read


def months_from(first):
    return " ".join(NAMES[first - 1 :] + NAMES[: first - 1])


@pytest.mark.parametrize("separator", [",", " ", "\t"])
@pytest.mark.parametrize(
    ("heading", "months", "year", "start"),
    [
        ("Water_Year", months_from(10), "2001", "2000-10"),
        ("WY", months_from(10), "2001", "2000-10"),
        ("Hydrological_year", months_from(11), "2001", "2000-11"),
        ("Season", months_from(7), "1999-00", "1999-07"),
        ("Year", months_from(7), "2000/2001", "2000-07"),
        ("Start_year", months_from(4), "2001", "2001-04"),
        ("End_year", months_from(4), "2001", "2000-04"),
        ("Year", OVERLAPPING, "2001", "2001-01"),
    ],
)
def test_twelve_months_from_any_month(read, separator, heading, months, year, start):
    rows = (f"{heading} {months}", f"{year} {TWELVE}")
    index = read(" / ".join(row.replace(" ", separator).replace("_", " ") for row in rows))
    assert_array_equal(index.time, dates(12, start=start))
    assert_array_equal(index, range(12))


@pytest.mark.parametrize(("heading", "first"), [("Year", 10), ("WY", 4), ("WY", 1), ("", 7)])
def test_a_year_that_may_be_the_start_or_the_end_is_refused(read, heading, first):
    with pytest.raises(ValueError, match="'Start year' or 'End year'"):
        read(f"{heading} {months_from(first)} / 2001 {TWELVE}")


def test_a_last_column_named_year_is_the_years_or_their_mean(read):
    for row in (f"{TWELVE} 2001", f"2001 {TWELVE} 5.5"):
        assert_array_equal(read(f"{months_from(1)} Year / {row}").time, dates(12, start="2001"))


def test_months_in_alphabetical_order_are_a_calendar_year(read):
    index = read(f"Year {' '.join(sorted(NAMES))} / 2001 {TWELVE}")
    assert index.sel(time="2001-04-01") == 0


JANUARY, DAYS = ["1950-01", "1950-02"], ["1950-01-31", "1950-02-01"]
LAYOUTS = {
    "seasons": ("SEAS YR TOTAL ANOM / DJF 1950 25.0 1.5 / JFM 1950 25.4 -2", "ANOM", JANUARY),
    "seasons last": ("Year,Season,x / 1949,NDJ,1.5 / 1950,DJF,-2", None, ["1949-12", "1950-01"]),
    "repeated names": ("YR MON A ANOM B ANOM / 1950 1 9 8 7 1.5 / 1950 2 9 8 7 -2", 5, JANUARY),
    "no header": ("1950;01;1950.042;1.5;-1 / 1950;02;1950.123;-2;-1", np.int64(3), JANUARY),
    "bare, over New Year": ("1949;12;0;1.5 / 1950;01;0;-2", "3", ["1949-12", "1950-01"]),
    "bare, 13 wide": (f"1950 1 1.5{' 0' * 10} / 1950 2 -2{' 0' * 10}", 2, JANUARY),
    "annual mean": (f"1950 {TWELVE} 1.5 / 1951 {TWELVE} -2", 13, [1950, 1951]),
    "flags": ("year x / 1950** 1.5* / 1951 -2#", None, [1950, 1951]),
    "flags in csv": ("year,month,x / 1950*,1,1.5 * / 1950,2,-2†", None, JANUARY),
    "notes": (
        "yyyy mm t rain / degC mm / 1950 1 1.5 3 Provisional / 1950 2 -2 --- Not yet checked",
        "t",
        JANUARY,
    ),
    "bare notes": ("1950 01 1.5 / 1950 02 -2 *", None, JANUARY),
    "formats": (
        "Year, Month, Day, Extent / YYYY, MM, DD, 10^6 sq km / 1950, 1, 31, 1.5 / 1950, 2, 1, -2",
        "Extent",
        DAYS,
    ),
    "millimetres": ("date,rain / ,mm / 1950-01-31,1.5 / 1950-02-01,-2", "rain", DAYS),
    "dated comment": (
        "# File Creation: Mon Feb 5 08:55:26 2018 / 1950 1 0 1.5 0 0 0 / 1950 2 0 -2 0 0 0",
        3,
        JANUARY,
    ),
    "prose comment": ("# Updated each year / 1950 1 1.5 / 1950 2 -2", None, JANUARY),
    "day of the year": ("Year #day Vol / 1950 31 1.5 / 1950 32 -2", None, DAYS),
    "DOY": ("YEAR,DOY,x / 1950,31,1.5 / 1950,32,-2", None, DAYS),
    "an observed day": ("Year,DOY,x / 1950,1.5,7 / 1951,-2,8", "DOY", [1950, 1951]),
    "dates anywhere": (
        "Code;Station;Zeitstempel;Wert / T2M;2564;1950-01-31;1.5 / T2M;2564;1950-02-01;-2",
        None,
        DAYS,
    ),
    "month names": ("Code,Tag,x / A,31 Jan 1950,1.5 / A,1 Feb 1950,-2", None, DAYS),
    "station first": ("ID;DATUM;TMK;eor / 1048;19500131;1.5;eor / 1048;19500201;-2;eor", 2, DAYS),
    "bare, dates second": ("Stand;1.3.2024 / A;31.01.1950;1,5 / A;01.02.1950;-2", None, DAYS),
    "serial date": ("Year,Month,Date,CO2 / 1950,1,18278,1.5 / 1950,2,18309,-2", None, JANUARY),
    "date of the month": ("Year,Month,Date,x / 1950,1,30,1.5 / 1950,1,31,-2", None, [
        "1950-01-30", "1950-01-31"
    ]),
}  # fmt: skip


@pytest.mark.parametrize(("text", "column", "times"), LAYOUTS.values(), ids=LAYOUTS)
def test_layouts(read, text, column, times):
    index = read(text, column)
    assert_array_equal(index, [1.5, -2])
    assert_array_equal(index.time, np.array(times, "M8[s]" if isinstance(times[0], str) else int))


@pytest.mark.parametrize("code", ["-999.9", "-9999"])
def test_a_year_that_touches_its_values(read, code):
    index = read(f"2017 {TWELVE} / 2018{code * 12}")
    assert_array_equal(index, [*range(12), *[np.nan] * 12])


def test_four_seasons_pair_with_the_same_seasons(read):
    rows = [f"{year},{season}" for year in (2000, 2001) for season in ("DJF", "MAM", "JJA", "SON")]
    index = read(" / ".join(["year,season,x", *(f"{row},{i**2}" for i, row in enumerate(rows))]))
    resampled = series(np.arange(8) ** 2, dates(8, "QS-DEC", "1999-12-01"))
    assert xregr.linregress(index, resampled).slope == pytest.approx(1)


@pytest.mark.parametrize("column", [None, "ANOM", 0, 6, -1, True, 2.5])
def test_the_error_lists_each_position_name_and_first_value(read, column):
    with pytest.raises(ValueError, match="column=") as raised:
        read("YR MON A ANOM B ANOM / 1950 1 9.1 8.1 7.1 6.1", column)
    assert (
        "2 'A' (first value 9.1), 3 'ANOM' (first value 8.1), 4 'B' (first value 7.1), "
        "5 'ANOM' (first value 6.1)"
    ) in str(raised.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"1950 {TWELVE} 5.5", r"13 \(first value 5.5\). If twelve of them are months"),
        ("Year #day Vol / 1979 365 1 / 1979 366 2", "not a year and a day of it"),
        ("year,x,flag / 1950,1,ok / 1951,1,5,ok", "has 4 fields"),
        ("year,x,y / 1950,1,2 / 1951,1,5,NaN", "has 4 fields"),
        ("1950 1.5 2.5 3.5 / 1951 2.5 3.5 / 1952 1 2 3", "has 3 fields"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize("separator", [",", " ", ";"])
@pytest.mark.parametrize("marked", range(3))
@pytest.mark.parametrize("header", ["Year Val / ", ""])
def test_a_mark_before_a_year_loses_no_row(read, header, marked, separator):
    def table(mark):
        rows = (f"{mark * (i == marked)}{2000 + i} {i}.5" for i in range(3))
        lines = f"{header}{' / '.join(rows)}".split(" / ")
        return " / ".join(line.replace(" ", separator) for line in lines)

    assert_array_equal(read(table("*") + " / * 2002 is provisional"), [0.5, 1.5, 2.5])
    for mark in ("~", "c."):
        with pytest.raises(ValueError, match=f"line {marked + 1 + bool(header)}"):
            read(table(mark))


def long_form(heading, label, times, month="{0.month}"):
    rows = [f"{label(time)},{month.format(time)},{time.month}" for time in times]
    return " / ".join([f"{heading},Month,Flow", *rows])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("month", ["{0.month}", "{0:%b}"])
@pytest.mark.parametrize(
    ("heading", "label"),
    [
        ("Water Year", lambda t: t.year + (t.month > 9)),
        ("WY", lambda t: t.year + (t.month > 9)),
        ("Start year", lambda t: t.year - (t.month < 7)),
        ("Year", lambda t: f"{t.year - (t.month < 7)}-{(t.year + (t.month >= 7)) % 100:02}"),
        ("Year", lambda t: t.year),
    ],
)
def test_months_in_rows_under_years_that_cross_new_year(read, heading, label, month, order):
    times = dates(26, start="2000-11")
    index = read(long_form(heading, label, times[::order], month))
    assert_array_equal(index.time, times)
    assert_array_equal(index, times.month)


@pytest.mark.parametrize(
    "text",
    [
        "Year,Month,Flow / 2001,Nov,1 / 2001,Dec,2 / 2001,Jan,3",
        "2001 11 1.5 / 2001 12 2.5 / 2001 1 3.5",
        "Year,Season,v / 2000,MAM,1 / 2000,JJA,2 / 2000,SON,3 / 2000,DJF,4",
        "WY,Month,Flow / 2001,1,1 / 2001,2,2 / 2001,10,3",
        "Start year,Month,Flow / 2001,1,1 / 2002,1,2 / 2001,10,3 / 2002,10,4",
    ],
)
def test_months_that_wrap_under_a_doubtful_year_are_refused(read, text):
    with pytest.raises(ValueError, match="'Start year' or 'End year'"):
        read(text)


@pytest.mark.parametrize("years", [2, 3])
def test_quarters_need_a_heading(read, years):
    rows = " / ".join(f"{1979 + i // 4} {i % 4 + 1} {i}.5" for i in range(4 * years))
    with pytest.raises(ValueError, match="Year Quarter Value"):
        read(rows)
    index = read(f"Year Quarter Value / {rows}")
    assert xregr.corr(index, series(index.values, dates(4 * years, "QS", start="1979"))) > 0.999
    assert_array_equal(index.time.dt.month, [2, 5, 8, 11] * years)
    assert_array_equal(read(f"Year Month Value / {rows}").time.dt.month, [1, 2, 3, 4] * years)


@pytest.mark.parametrize(
    ("text", "column", "minute"),
    [
        ("Year,Month,Day,Hour,T / 2020,1,1,0,3.2 / 2020,1,1,1,3.4", None, 0),
        ("Date,Hour,T / 2020-01-01,0,3.2 / 2020-01-01,1,3.4", None, 0),
        (
            "#YY  MM DD hh mm WSPD GST / #yr  mo dy hr mn m/s m/s / "
            "2020 01 01 00 50 3.2 MM / 2020 01 01 01 50 3.4 5.0",
            "WSPD",
            50,
        ),
    ],
)
def test_hours_and_minutes_in_columns(read, text, column, minute):
    index = read(text, column)
    assert_array_equal(index.time, dates(2, "h", start=f"2020-01-01 00:{minute:02}"))
    assert_array_equal(index, [3.2, 3.4])


def test_a_year_without_its_century_is_refused(read):
    with pytest.raises(ValueError, match="century"):
        read("YY MM DD hh WSPD / 98 01 01 00 3.2 / 98 01 01 01 3.4")


@pytest.mark.parametrize("letters", [1, 3])
def test_two_months_stand_at_the_later_one(read, letters):
    pairs = (NAMES[i - 1][:letters] + NAMES[i][:letters] for i in range(12))
    index = read(f"YEAR {' '.join(pairs).upper()} / 1979 {TWELVE}")
    assert_array_equal(index.time, dates(12, start="1979"))
    assert_array_equal(index, range(12))


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("Season,Snow / 2000-01,4 / 2001-02,5", [2001, 2002]),
        ("Winter Snow / 1998/99 4 / 1999/2000 5", [1999, 2000]),
        ("Flow,Water Year / 4,2001 / 5,2002", [2001, 2002]),
        ("Flow,Month,Water Year / 4,Oct,2001 / 5,Jan,2001", ["2000-10", "2001-01"]),
        ("Month,WY / 2000-01,4 / 2000-02,5", ["2000-01", "2000-02"]),
        ("Wert;Tag;Station / 4;2022-12-30;25 / 5;2022-12-31;25", ["2022-12-30", "2022-12-31"]),
        ("Code;Station;Zeitstempel;Wert / T2M;2564;2022-12-30;4", ["2022-12-30"]),
        ("Week SST / 03JAN1990 4 / 10JAN1990 5", ["1990-01-03", "1990-01-10"]),
    ],
)
def test_other_forms_of_the_time(read, text, times):
    index = read(text)
    assert_array_equal(index.time, np.array(times, "M8[s]" if isinstance(times[0], str) else int))
    assert_array_equal(index, [4, 5][: len(times)])


@pytest.mark.parametrize(("column", "year", "value"), [("Oct", 2000, 0), ("Jan", 2001, 3)])
def test_one_month_of_a_water_year_is_in_its_calendar_year(read, column, year, value):
    index = read(f"WY {months_from(10)} / 2001 {TWELVE}", column)
    assert (index.time.item(), index.item()) == (year, value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Jahr;Monat;Wert / 2001;1;1.5 / 2001;2;2.5", "head the columns .* Year, Month"),
        ("WY,Month,Flow / 2001,Okt,1 / 2001,Jan,2", "line 2: '2001 Okt' is not a year and month"),
        (f"Year 1 2 3 4 5 6 7 8 9 10 11 12 / 2001 {TWELVE}", "head them Jan to Dec"),
    ],
)
def test_unknown_words_get_the_fix_that_works(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("years", "months"), [([2000], [1, 2]), ([2000, 2001], [1, 12])])
def test_a_few_months_of_calendar_years_cross_nothing(read, years, months, order):
    rows = [f"{y},{m},{d},{m}" for y in years for m in months for d in (1, 2)]
    index = read(" / ".join(["Year,Month,Day,v", *rows[::order]]))
    assert_array_equal(index.time.dt.year, np.repeat(years, 4))
    assert_array_equal(index.time.dt.month, index)


@pytest.mark.parametrize(("row", "time"), [(0, "1979.O4"), (0, "l979.04"), (3, "l979.29")])
def test_a_mistyped_time_at_either_end_is_no_title_or_footer(row, time, tmp_path):
    times = ["1979.04", "1979.12", "1979.21", "1979.29"]
    times[row] = time
    (tmp_path / "index.txt").write_text("".join(f"{own} 0.5\n" for own in times))
    with pytest.raises(ValueError, match=f"line {row + 1}: '{time}'"):
        xregr.open_index(tmp_path / "index.txt")
