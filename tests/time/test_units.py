"""Numbers that count from a date mean the same to the library and to a file's reader."""

import cftime
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import xregr
from tests.core_verbs import PAIRING, eager_and_chunked
from tests.support import assert_same, dates, series
from tests.time.support import decode_time
from xregr.time.decoding import time_variable

N = 36
STEPS = np.arange(N)
MONTHS = dates(N, start="1980")
DAYS = (MONTHS - MONTHS[0]).days.to_numpy()
PLAIN = series(np.random.default_rng(0).standard_normal(N), MONTHS)

FROM_JANUARY_1980 = {
    "months since 1979-12-31": STEPS + 0.5,
    "months since 1979-12-31 00:00:00": STEPS + 1,
    "MONTHS SINCE 1980-1-15": STEPS,
    "months since jan 1899": STEPS + 81 * 12,
    "mon since 1980-01": STEPS.astype("f4"),
    "calendar_months since 1980": STEPS,
    "yr since 1980-01-01": (STEPS / 12).round(2),
    "years since 0000-01-01": 1980 + (STEPS + 0.5) / 12,
    "common_years since 1979-01-01": 1 + STEPS / 12,
    "days after 1980-01-01": DAYS,
    "DAYS SINCE 1980-01-01 00:00:00": DAYS,
    "d since 1980/1/1": DAYS,
    "days_since_1980-01-01": DAYS,
    "days since 19800101": DAYS,
    "days since 01-JAN-1980 00:00:00": DAYS,
    "weeks since 1980-01-01": (DAYS + 10) / 7,
    "hrs from 1980-01-01T00:00:00Z": DAYS * 24,
    "days since 1980-01-01 00:00:00+01:00": DAYS,
    "hours since 1980-01-01 00:00 +5:30": DAYS * 24,
    "hours since 1979-12-31 18:00:00 -6:00": DAYS * 24,
    "day as %Y%m%d.%f": MONTHS.year * 10_000 + MONTHS.month * 100 + 1.5,
    "month as %Y%m.%f": MONTHS.year * 100 + MONTHS.month,
}


def counted(numbers, units, **attrs):
    time = xr.Variable("time", numbers, {"units": units, **attrs})
    return series(PLAIN.values[: len(numbers)], time, "y")


@pytest.mark.parametrize(("units", "numbers"), FROM_JANUARY_1980.items())
def test_every_spelling_starts_in_january_1980(units, numbers, tmp_path):
    raw = counted(numbers, units)
    decode_time(raw.to_dataset()).to_netcdf(tmp_path / "decoded.nc")
    records = [decode_time(raw.to_dataset(), use_cftime=choice).y for choice in (None, True)]
    for y in (raw, *records, xr.load_dataarray(tmp_path / "decoded.nc")):
        fit = xregr.linregress(y, PLAIN)
        assert (fit.n, fit.slope) == (N, pytest.approx(1))
        assert_array_equal(y.regr.describe(by="month").maximum, PLAIN.groupby("time.month").max())


@pytest.mark.parametrize("verb", PAIRING.values(), ids=PAIRING)
def test_a_zone_that_xarray_has_decoded_keeps_its_months(verb):
    y = xr.decode_cf(counted(DAYS, "days since 1980-01-01 00:00:00+01:00").to_dataset()).y
    assert y.time.dt.year[0] == 1979
    for a, b in eager_and_chunked(PLAIN**2, y):
        assert_same(verb(a, b), verb(PLAIN**2, PLAIN.rename("y")))
    unmarked = y[3:].assign_coords(time=y.time.values[3:])
    assert xregr.corr(y, unmarked) == pytest.approx(1)


def test_hours_in_a_zone_pair_in_utc():
    y = counted(STEPS, "hours since 1980-01-01 02:00:00+02:00")
    assert xregr.corr(y, series(PLAIN.values, dates(N, "h", "1980"))) == pytest.approx(1)


@pytest.mark.parametrize(
    ("units", "calendar"),
    [
        ("months since 1979-12-16", "360_day"),
        ("common_years since 0001-01-01", "noleap"),
        ("hours since 1-1-1 00:00:0.0", "standard"),
        ("days since 0000-01-01", "365_day"),
        ("days since -4712-01-01 12:00:00", "360_day"),
    ],
)
def test_dates_equal_those_of_cftime(units, calendar):
    found = decode_time(counted(STEPS, units, calendar=calendar).to_dataset(), use_cftime=True)
    assert_array_equal(found.time, cftime.num2date(STEPS, units, calendar))


def test_bounds_are_decoded_in_the_units_of_their_times():
    raw = counted(STEPS + 1, "months since 1980-01-01", bounds="edges").to_dataset()
    raw["edges"] = ("time", "ends"), np.c_[STEPS, STEPS + 1]
    assert_array_equal(decode_time(raw).edges[:, 0], MONTHS)
    for y in (raw, decode_time(raw)):
        assert xregr.corr(y, PLAIN).y == pytest.approx(1)


def test_a_scalar_time_is_decoded():
    raw = counted(DAYS, "days after 1980-01-01").to_dataset().isel(time=1)
    assert time_variable(raw) == "time"
    assert decode_time(raw).time == MONTHS[1]


def test_a_trend_by_month_predicts_at_counted_months():
    y = counted(STEPS, "months since 1980-01-01").copy(data=2.0 * STEPS)
    np.testing.assert_allclose(y.regr.trend(seasonal=False).regr.predict(y), y, atol=1e-9)


def test_geological_years_stay_numbers():
    y = counted(-1e6 + 1000 * STEPS, "years since 1950-01-01").copy(data=1.0 * STEPS)
    assert decode_time(y.to_dataset()).identical(y.to_dataset())
    assert y.regr.trend().slope == pytest.approx(0.001)


@pytest.mark.parametrize(
    ("units", "numbers", "message"),
    [
        ("days since 01-02-1980", STEPS, "no clear date"),
        ("days since 1980-13-01", STEPS, "are not dates"),
        ("days since 1980-01-01", np.r_[0, 1, 9.97e36], "never written"),
        ("day as %Y%m%d.%f", np.r_[19800101, 19800230], "no such month or day"),
    ],
)
def test_units_that_give_no_dates_are_refused(units, numbers, message):
    with pytest.raises(ValueError, match=message):
        counted(numbers, units).regr.trend()


def decoded(numbers, units):
    return decode_time(xr.Dataset(coords={"time": ("time", numbers, {"units": units})})).time.values


def test_fractions_of_days_centuries_from_their_origin():
    days = np.arange(12 * 320) * 30.436875 + 15.2184
    expected = np.datetime64("1700-01-01") + np.rint(days * 86_400e6).astype("timedelta64[us]")
    assert abs(decoded(days, "days since 1700-01-01") - expected).max() <= np.timedelta64(1, "us")


def test_an_origin_at_the_end_of_a_day():
    found = decoded([0, 6], "hours since 1999-12-31 24:00:00")
    assert_array_equal(found, np.array(["2000-01-01T00", "2000-01-01T06"], "datetime64[us]"))
