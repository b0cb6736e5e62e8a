import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from xregr.io.tables import open_index

SAMPLES = Path(__file__).parents[2] / "sample_data"
MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"
FULL = "1999 " + " ".join(f"{month}.5" for month in range(12))
PARTIAL = "2000 12.5 13.5"
GRID = f"{FULL}\n{PARTIAL}{' -99.99' * 10}\n"


@pytest.fixture
def read(tmp_path):
    def read(text, *args, encoding="utf-8", **kwargs):
        path = tmp_path / "index.txt"
        path.write_bytes(text.encode(encoding))
        return open_index(path, *args, **kwargs)

    return read


@pytest.fixture
def reference():
    if "XREGR_REFERENCE_DATA" not in os.environ:
        pytest.skip("XREGR_REFERENCE_DATA does not name a folder of reference records")
    return Path(os.environ["XREGR_REFERENCE_DATA"])


def yearly(*values):
    return "year;x\n" + "".join(f"{2000 + i};{value}\n" for i, value in enumerate(values))


@pytest.mark.parametrize(
    "text",
    [
        GRID,
        f" 1999 2000\n{GRID} -99.99\n 5N-5S, 170W-120W\n 1981-2010 base\n",
        f"1999 2000\n{FULL}\n{PARTIAL}{' -8' * 10}\n-8\n",
        f"Time series of an index, 1999 on\n\nYEAR {MONTHS.upper()}\n{GRID}",
        f"{MONTHS}\n{FULL}\n{PARTIAL}\n",
        f"{FULL}\n{PARTIAL}{'-999.9' * 10}\n",
        f"Title\nYear {MONTHS} J-D\n{FULL} 6\n{PARTIAL}{' ***' * 11}\n".replace(" ", ","),
        f"Year {MONTHS} Year\n{FULL} 1999\n\nYear {MONTHS} Year\n{PARTIAL}{' ***' * 10} 2000\n",
    ],
    ids=["bare", "psl", "own code", "title", "cpc", "touching", "giss csv", "giss text"],
)
def test_year_by_month_tables(read, text):
    time = np.arange("1999-01", "2001-01", dtype="datetime64[M]").astype("datetime64[s]")
    values = np.r_[np.arange(14) + 0.5, [np.nan] * 10]
    xr.testing.assert_identical(read(text), xr.DataArray(values, {"time": time}, name="index"))


def test_annual_column_of_a_year_by_month_table(read):
    index = read(f"Year {MONTHS} J-D\n{FULL} 6\n", "J-D")
    assert index.to_series().to_dict() == {1999: 6}


@pytest.mark.parametrize(
    "text",
    [
        "date,x\n2000-01-01,1.5\n2000-02-01,-2\n",
        "\ufeffDate;x\r\n2000-02;\u22122\r\n;\r\n2000-01;1,5\r\n",
        "A title,\nMade,2024-05-06\ntime,x\n200001,1.5\n200002,-2\nSource: us,\n",
        "# notes, more\n# year month x\n2000 1 1.5\n2000 2 -2\n",
        "x\tyr\tmon\tday\n1.5\t2000\tJan\t1\n-2\t2000\tFebruary\t1\n",
        ',station,date,x\n0,"Here, NY",Jan 2000,1.5\n1,"Here, NY",Feb 2000,-2\n',
        "time,x\nUTC,m\n2000-01-01T00:00:00+10:00,1.5\n2000-02-01T00:00:00+10:00,-2\n",
        "year,month,decimal date,x\n2000,1,2000.04,1.5\n2000,2,2000.12,-2\n",
        "when,x\n20000101,1.5\n20000201,-2\n",
    ],
)
def test_one_month_a_row(read, text):
    index = read(text)
    assert (index.name, index.dtype, index.time.dtype) == ("x", "float64", "datetime64[s]")
    assert_array_equal(index, [1.5, -2])
    assert_array_equal(index.time, np.array(["2000-01", "2000-02"], "datetime64[s]"))


@pytest.mark.parametrize(
    ("text", "times", "dtype"),
    [
        ("year,x\n850,1\n851,2", [850, 851], "int64"),
        ("1.9905e+03 1e+00\n1.9915e+03 2e+00", [1990.5, 1991.5], "float64"),
        ("1990.0 1\n1991.0 2", [1990, 1991], "int64"),
        ("Time,x\n1990.0417,1\n1990.125,2", [1990.0417, 1990.125], "float64"),
        ("date,x\n0850-01-16,1\n2500-01-16,2", ["0850-01-16", "2500-01-16"], "M8[s]"),
        ("date,x\n01/02/2024,1\n13/02/2024,2", ["2024-02-01", "2024-02-13"], "M8[s]"),
        ("date,x\n01/02/2024,1\n02/13/2024,2", ["2024-01-02", "2024-02-13"], "M8[s]"),
        ("2000 1 1.5\n2000 2 2.5", ["2000-01", "2000-02"], "M8[s]"),
        ("2000 3 1 1.5\n2000 3 2 2.5", ["2000-03-01", "2000-03-02"], "M8[s]"),
    ],
)
def test_time_axes(read, text, times, dtype):
    assert_array_equal(read(text).time.values, np.array(times, dtype), strict=True)


@pytest.mark.parametrize("code", ["", "NaN", "NA", "***", "-99.99", "-9.90", "9999", "1e20"])
def test_missing_values(read, code):
    assert_array_equal(read(yearly(-1, code, 2)), [-1, np.nan, 2])


@pytest.mark.parametrize("values", [(-183, -99.9, 70), (990, 999, 1020), (60, 99.9, 95)])
def test_nines_among_the_data_are_data(read, values):
    assert_array_equal(read(yearly(*values)), values)


def test_negative_code_in_a_positive_record(read):
    assert_array_equal(read(yearly(0, -99.9, 500)), [0, np.nan, 500])


def test_missing_settles_a_doubtful_code(read):
    text = yearly(-60, -99.9, 30)
    with pytest.raises(ValueError, match=r"line 3: '-99.9' .* missing=-99.9"):
        read(text)
    assert_array_equal(read(text, missing=-99.9), [-60, np.nan, 30])
    assert_array_equal(read(text, missing=[]), [-60, -99.9, 30])


@pytest.mark.parametrize(
    ("heading", "name", "attrs"),
    [
        ("GMSL (mm)", "GMSL", {"units": "mm"}),
        ("T [°C]", "T", {"units": "degC"}),
        ("SST (1981-2010)", "SST (1981-2010)", {}),
    ],
)
@pytest.mark.parametrize("separator", [",", " "])
def test_names_and_units(read, heading, name, attrs, separator):
    for column in (heading, name):
        index = read(f"year|other|{heading}\n2000|1|2\n".replace("|", separator), column)
        assert (index.name, index.attrs, index.item()) == (name, attrs, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no table found"),
        ("year,a,b\n2000,1,2", r"several columns .* column= .*1 'a' \(first value 1\), 2 'b'"),
        ("2000 1 2\n2001 3 4", r"1 \(first value 1\), 2 \(first value 2\)"),
        ("year,x\n2000,1\n2001,2\n2000,3", "line 4: '2000' repeats the time on line 2"),
        (GRID + GRID, "line 3: '1999-01-01' repeats the time on line 1"),
        (f"{FULL}\n-99.99\n{FULL}", "line 2: '-99.99' has 1 fields"),
        (f"{FULL}\n{PARTIAL}\n{FULL}", "line 2: .* has 3 fields"),
        ("date,x\n01/02/2024,1\n01/03/2024,2", "line 2: '01/02/2024' may have the day .* YYYY"),
        ("date,x\n13/02/2024,1\n02/14/2024,2", "line 3: '02/14/2024' has no month 14"),
        ("date,x\n1/13/24,1", "line 2: '1/13/24' is not a date with a four-digit year"),
        ("time;x\n1.880,0417;1", "line 2: '1.880,0417' is not a date"),
        ("year,x\n2000,1\n#REF!,2\n2002,3", "line 3: '#REF!' is not a year"),
        ("date,x\n45292,1", "line 2: '45292' is not a date"),
        ("date,x\n2001-02-30,1", "line 2: '2001-02-30' is not a date"),
        ("time,x\n2000.01,1\n2000.02,2", "line 2: '2000.01' may be a decimal year"),
        ("year,month,x\n2000,13,1", "line 2: '2000 13' is not a year and month"),
        ("year,x\n2000,1\n2001p,2", "line 3: '2001p' is not a year"),
        ("year,x\n2000,1,5", "line 2: .* has 3 fields"),
        (yearly("1,234", 5), "line 2: '1,234' may have a decimal comma or a thousands"),
        (yearly("1,5", "1.234"), "line 3: '1.234' has a point"),
        (yearly(1, "2 mm"), "line 3: '2 mm' is not a number"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read, text, message):
    with pytest.raises(ValueError, match=rf"index\.txt: .*{message}"):
        read(text)


def test_unknown_column_lists_the_choices(read):
    with pytest.raises(ValueError, match=r"named 'y'.*1 'x'"):
        read(yearly(1), "y")


def test_other_encodings_are_refused(read):
    with pytest.raises(ValueError, match="Save it as UTF-8"):
        read(yearly(1), encoding="utf-16")


def test_sample_table_equals_its_netcdf():
    index = open_index(SAMPLES / "soi_darwin.txt")
    expected = xr.load_dataset(SAMPLES / "soi_darwin.nc").soi
    assert_array_equal(index.time, expected.time)
    assert_allclose(index, expected, atol=0.00501)


def test_reference_psl_table(reference):
    path = reference / "nino34_anomaly.txt"
    expected = np.loadtxt(path)[:, 1:].ravel()
    assert_array_equal(open_index(path), np.where(expected == -99.99, np.nan, expected))


@pytest.mark.parametrize(
    ("file", "column"),
    [
        ("enso_indices.csv", "Nino34anom"),
        ("gistemp_global_annual.csv", "Mean"),
        ("sea_level_monthly.csv", "GMSL (mm)"),
    ],
)
def test_reference_tables_equal_pandas(reference, file, column):
    index = open_index(reference / file, column)
    expected = pd.read_csv(reference / file, index_col=0)[column]
    assert_array_equal(index, expected)
    assert_array_equal(index.time, expected.index.to_numpy().astype(index.time.dtype))
