"""Which samples are paired, on time axes and grids as they are met in practice."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import xregr
from tests.core_verbs import PAIRING, eager_and_chunked
from tests.support import assert_same, dates, field, no_computing, series

N = 24
STEPS = np.arange(N)
NOISE = np.random.default_rng(0).standard_normal((2, 800))
MONTHS, YEARS, DAYS, SEASONS = (dates(N, freq) for freq in ("MS", "YS", "D", "QS-DEC"))


def numbers(values, units, **attrs):
    return xr.Variable("time", values, {"units": units, **attrs})


def after(index, days):
    return index + pd.to_timedelta(days, "D")


def jittered(index):
    return index.as_unit("us") + pd.to_timedelta(np.resize([0, -9, 4, -3, -2], N), "us")


def pentads(years=3):
    noleap = dates(73 * years, "5D", calendar="noleap")
    return pd.to_datetime([str(day) for day in noleap])


SAME_PERIODS = {
    "mid-month": (MONTHS, after(MONTHS, 14)),
    "month end": (MONTHS, dates(N, "ME")),
    "calendars": (dates(N, calendar="noleap"), dates(N, "ME", calendar="360_day")),
    "CMIP middles": (MONTHS, MONTHS + (dates(N + 1)[1:] - MONTHS) / 2),
    "spliced start, middle": (MONTHS, after(MONTHS, 15 * (STEPS > 9))),
    "spliced end, start": (MONTHS, dates(N, "ME")[:10].append(MONTHS[10:])),
    "spliced start, end": (MONTHS, MONTHS[:10].append(dates(N, "ME")[10:])),
    "months of one length": (MONTHS, after(MONTHS[0], STEPS * 30.4375)),
    "months decoded from floats": (MONTHS, jittered(MONTHS)),
    "local months": (MONTHS, MONTHS.tz_localize("Europe/Berlin")),
    "periods": (MONTHS, MONTHS.to_period("M")),
    "period ends": (MONTHS, MONTHS.to_period("M").to_timestamp(how="end")),
    "decimal starts": (MONTHS, (2000 + STEPS / 12).astype("f4")),
    "decimal, two places": (MONTHS, (2000 + STEPS / 12).round(2)),
    "decimal middles": (MONTHS, (2000 + (STEPS + 0.5) / 12).round(3)),
    "months since": (MONTHS, numbers(480.5 + STEPS, "months since 1960-01-01")),
    "Months since": (MONTHS, numbers(STEPS, "Months since 2000-01-15")),
    "days since": (MONTHS, numbers(15 + 30 * STEPS, "days since 2000-1-1", calendar="360_day")),
    "CDO months": (MONTHS, numbers(MONTHS.year * 100 + MONTHS.month + 0.5, "month as %Y%m.%f")),
    "integer years": (YEARS, 2000 + STEPS),
    "mid-year": (dates(N, "YE"), 2000.5 + STEPS),
    "spliced years": (YEARS, dates(N, "YE")[:10].append(YEARS[10:])),
    "years of 365.25 days": (YEARS, after(YEARS[0], STEPS * 365.25)),
    "Decembers": (dates(N, "YS-DEC"), after(dates(N, "YS-DEC"), 15)),
    "noon": (DAYS, after(DAYS, 0.5)),
    "days decoded from floats": (DAYS, jittered(DAYS)),
    "local days": (DAYS, DAYS.tz_localize("Asia/Tokyo")),
    "decimal days": (DAYS, (2000 + STEPS / 366).astype("f4")),
    "CDO days": (DAYS, numbers(20000101.5 + STEPS, "day as %Y%m%d.%f")),
    "local hours": (dates(N, "h").tz_localize("UTC").tz_convert("Asia/Tokyo"), dates(N, "h")),
    "season middles": (SEASONS, after(SEASONS, 45)),
    "season ends": (SEASONS, dates(N, "QE-NOV", "2000-04-01")),
    "CDO's short last season": (SEASONS, after(SEASONS, np.where(STEPS < N - 1, 45, 15))),
    "decimal quarters": (dates(N, "QS"), 2000 + STEPS / 4),
    "decimal quarters' middles": (dates(N, "QS"), 2000.125 + STEPS / 4),
    "tenths": (STEPS * 0.1, (STEPS * 0.1).astype("f4")),
}


@pytest.mark.parametrize(("mine", "theirs"), SAME_PERIODS.values(), ids=SAME_PERIODS)
def test_the_same_periods_pair_however_they_are_stamped(mine, theirs):
    y, x = series(NOISE[0, :N], mine), series(NOISE[0, :N], theirs)
    for a, b, n in ((y, x, N), (x, y, N), (y[:-3], x[2:][::-1], N - 5)):
        result = xregr.linregress(a, b)
        assert result.n == n
        assert result.rvalue == pytest.approx(1)


@pytest.mark.parametrize("verb", PAIRING.values(), ids=PAIRING)
@pytest.mark.parametrize("case", ["mid-month", "calendars", "integer years"])
def test_every_verb_pairs_by_period(verb, case):
    mine, theirs = SAME_PERIODS[case]
    y = series(NOISE[0, :N], mine)
    for a, b in eager_and_chunked(y, series(NOISE[1, :N], theirs)):
        assert_same(verb(a, b), verb(y, series(NOISE[1, :N], mine)))


def with_lost_bounds(index):
    return xr.Variable("time", index, {"bounds": "time_bnds"})


REFUSED = {
    "monthly, daily": (MONTHS, dates(730, "D"), "monthly and daily. Resample"),
    "monthly, yearly": (MONTHS, YEARS, "different frequencies"),
    "monthly, seasonal": (MONTHS, SEASONS, "different frequencies"),
    "monthly, CDO seasons": (MONTHS, SAME_PERIODS["CDO's short last season"][1], "frequencies"),
    "monthly, even years": (MONTHS, SAME_PERIODS["years of 365.25 days"][1], "frequencies"),
    "pentads, daily": (pentads(), dates(730, "D"), "5-daily and daily"),
    "dekads, daily": (MONTHS.union(after(MONTHS, 10)).union(after(MONTHS, 20)), DAYS, "frequenc"),
    "weekly, daily": (dates(N, "W"), DAYS, "different frequencies"),
    "hourly, 3-hourly": (dates(N, "h"), dates(N, "3h"), "different frequencies"),
    "winters": (dates(N, "YS-DEC"), after(YEARS, 14), "two readings"),
    "other seasons": (SEASONS, dates(N, "QS-JAN"), "two readings"),
    "winters, decimal quarters": (SEASONS, 2001 + STEPS / 4, "two readings"),
    "overlapping splice": (MONTHS.append(dates(N, "ME", "2001-09-01")), MONTHS, "records overlap"),
    "spliced calendars": (
        np.append(dates(9, "D", calendar="noleap"), dates(9, "D", "2001", calendar="360_day")),
        DAYS,
        "mixes the calendars",
    ),
    "lost months": (with_lost_bounds(dates(N + 1)[1:]), after(MONTHS, 14), "lost its time bounds"),
    "lost days": (with_lost_bounds(dates(367, "D")[1:]), DAYS, "lost its time bounds"),
    "no overlap": (MONTHS, dates(N, start="1950"), "no overlap"),
    "repeats": ([0, 1, 1, 2], [0, 1, 2, 3], "repeats the label 1"),
    "dates, numbers": (MONTHS, STEPS, "plain numbers"),
    "hours, days": (numbers(STEPS, "hours"), numbers(STEPS, "days"), "different units"),
    "YYYYMM": (MONTHS.year * 100 + MONTHS.month, MONTHS, "written as numbers"),
    "YYYYMMDDHH": (dates(48, "h").strftime("%Y%m%d%H").astype(int), DAYS, "written as numbers"),
    "NaT": (MONTHS.insert(3, pd.NaT), MONTHS, "missing labels"),
}


@pytest.mark.parametrize(("mine", "theirs", "message"), REFUSED.values(), ids=REFUSED)
def test_doubtful_pairs_are_refused_by_every_verb(mine, theirs, message):
    records = [series(NOISE[0, : len(time)], time) for time in (mine, theirs)]
    for y, x in eager_and_chunked(*records):
        for verb in PAIRING.values():
            with no_computing(), pytest.raises(ValueError, match=message):
                verb(y, x)


def test_irregular_visits_pair_with_a_daily_record():
    daily = series(NOISE[0], dates(800, "D"))
    visits = daily[np.cumsum(np.random.default_rng(0).integers(3, 40, 20))]
    assert xregr.linregress(visits, daily).n == 20


def test_pentads_and_days_pair_across_calendars():
    values = NOISE[0, :219]
    noleap = series(values, dates(219, "5D", calendar="noleap"))
    assert xregr.linregress(series(values, pentads()), noleap).n == 219
    daily = series(NOISE[0], dates(800, "D"))
    result = xregr.linregress(daily, daily.convert_calendar("noleap"))
    assert (result.n, result.rvalue) == (799, pytest.approx(1))


@pytest.mark.parametrize(("calendar", "length"), [("noleap", 365), ("360_day", 360)])
@pytest.mark.parametrize("time_of_day", [0, 0.5])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_decimal_days_of_a_model_pair_with_its_dates(calendar, length, time_of_day, dtype):
    years = (2000 + (np.arange(800) + time_of_day) / length).astype(dtype)
    y, x = series(NOISE[0], years), series(NOISE[0], dates(800, "D", calendar=calendar))
    result = xregr.linregress(y, x)
    assert (result.n, result.rvalue) == (800, pytest.approx(1))


@pytest.mark.parametrize("first", [850, 850.5])
def test_numbers_pair_with_a_part_of_them_that_reads_as_years(first):
    y = series(NOISE[0], first + np.arange(800))
    assert xregr.corr(y, y[300:]) == pytest.approx(1)
    assert xregr.corr(y[300:], y) == pytest.approx(1)
    assert xregr.corr(y.shift(time=2), y[300:], lag=2) == pytest.approx(1)


def test_match_labels_is_an_inner_join():
    y, x = series(NOISE[0, :N]), series(NOISE[1, :730], dates(730, "D"))
    assert_same(xregr.corr(y, x, match="labels"), xr.corr(y, x))


@pytest.mark.parametrize("calendar", ["standard", "noleap"])
@pytest.mark.parametrize("freq", ["MS", "D", "YS"])
def test_bounds_decide_the_period(calendar, freq):
    edges = dates(N + 1, freq, calendar=calendar)
    model = series(NOISE[0, :N], with_lost_bounds(edges[1:])).to_dataset(name="tas")
    model["time_bnds"] = ("time", "nv"), np.stack([edges[:-1], edges[1:]], axis=1)
    observed = series(NOISE[0, :N], dates(N, freq))
    for y, x in eager_and_chunked(model, observed):
        assert xregr.corr(y, x).tas.values == pytest.approx(1)
        assert xregr.corr(x, y).values == pytest.approx(1)
        assert xregr.fit(y, x).tas_n == N
        np.testing.assert_array_equal(xregr.align(y, x)[1], observed)


def test_time_pairs_under_another_name():
    y = series(NOISE[0, :N], YEARS)
    assert xregr.corr(y, y.groupby("time.year").mean()) == pytest.approx(1)


def globe(lat=None, lon=None):
    lat = np.arange(-80.0, 81, 20) if lat is None else lat
    lon = np.arange(0.0, 360, 10) if lon is None else lon
    return field(8, (len(lat), len(lon)), gaps=0).assign_coords(lat=lat, lon=lon)


def from_180(data):
    return data.assign_coords(lon=(data.lon + 180) % 360 - 180).sortby("lon")


SAME_GRID = {
    "descending": lambda g: g.isel(lat=slice(None, None, -1)),
    "transposed": lambda g: g.transpose("lon", "time", "lat"),
    "from -180": from_180,
    "integers": lambda g: from_180(g).assign_coords(lat=g.lat.astype(int)),
    "region": lambda g: g.sel(lat=slice(-20, 40), lon=slice(100, 150)),
    "across the date line": lambda g: from_180(g.sel(lon=slice(150, 220))),
    "across Greenwich": lambda g: from_180(g).sel(lon=slice(-40, 40)),
    "two regions": lambda g: g.isel(lat=[0, 1, 2, 6, 7, 8]),
    "one point": lambda g: g.isel(lat=[2], lon=[20]),
}


@pytest.mark.parametrize("change", SAME_GRID.values(), ids=SAME_GRID)
def test_one_grid_pairs_in_any_order_and_part(change):
    whole = globe()
    part = change(whole)
    for y, x in [(part, whole), *eager_and_chunked(whole, part)]:
        r = xregr.corr(y, x)
        assert r.size == part[{"time": 0}].size
        np.testing.assert_allclose(r, 1)


@pytest.mark.parametrize("verb", PAIRING.values(), ids=PAIRING)
def test_float32_coordinates_pair(verb):
    y = globe(lat=np.linspace(0, 1, 11), lon=np.array([0.0]))
    x = (y**2).assign_coords(lat=y.lat.astype("f4"))
    for a, b in eager_and_chunked(y, x):
        assert_same(verb(a, b), verb(y, y**2))


def test_a_region_near_zero_pairs_with_a_float32_globe():
    x = globe(lat=np.float32(-90) + np.float32(0.1) * np.arange(1801, dtype="f4"), lon=[0.0])
    y = x.isel(lat=slice(897, 904)).assign_coords(lat=np.arange(-3, 4) / 10)
    np.testing.assert_allclose(xregr.corr(y, x), np.ones((7, 1)))


def curvilinear(rows, columns):
    data = field(8, (rows, columns)).rename(lat="j", lon="i")
    lat = np.linspace(-80, 80, rows)[:, None] + np.linspace(0, 1, columns)
    return data.assign_coords(j=range(rows), i=range(columns), latitude=(("j", "i"), lat))


def levels(values, units):
    data = field(8, (len(values), 1)).rename(lat="plev")
    return data.assign_coords(plev=("plev", values, {"units": units}))


def stations():
    return field(8, (4, 1))[..., 0].swap_dims(lat="station")


OTHER_GRID = {
    "staggered": (globe(), globe(lon=np.arange(5.0, 360, 10)), "different grids"),
    "coarser": (globe(), globe(lon=np.arange(0.0, 360, 20)), "different grids"),
    "coarser, wrapped": (globe(), globe(lon=np.arange(-60.0, 61, 20)), "different grids"),
    "other names": (globe(), globe().rename(lat="latitude"), "rename"),
    "two ocean models": (curvilinear(6, 5), curvilinear(5, 4), "different grids"),
    "Pa, hPa": (levels([85000, 1000], "Pa"), levels([1000, 850], "hPa"), "different units"),
    "unnamed stations": (stations(), stations()[:, ::-1], "different grids"),
    "no labels": (globe(), globe()[:, 1:].drop_vars("lat"), "no labels"),
}


@pytest.mark.parametrize(("y", "x", "message"), OTHER_GRID.values(), ids=OTHER_GRID)
def test_different_grids_are_refused_by_every_verb(y, x, message):
    for verb in PAIRING.values():
        with pytest.raises(ValueError, match=message):
            verb(y, x)


def test_a_part_of_a_curvilinear_grid_pairs():
    y = curvilinear(6, 5)
    np.testing.assert_allclose(xregr.corr(y, y[:, 4:1:-1]), np.ones((3, 5)))


def test_long_station_numbers_pair_exactly():
    y = field(8, (2, 1)).rename(lat="id").assign_coords(id=[72503014732.0, 91000000000.0])
    x = y.assign_coords(id=[72503014731.0, 91000000000.0])
    assert xregr.corr(y, x).id.values.tolist() == [91000000000.0]


@pytest.mark.parametrize("drop", [True, False])
def test_align_equals_a_join_under_a_joint_mask(drop):
    y, x = field(30), field(40, seed=1)[5:, 0, 0].drop_vars(["lat", "lon"])
    joined = xr.broadcast(*xr.align(y, x))
    expected = [a.where(joined[0].notnull() & joined[1].notnull()) for a in joined]
    for records in eager_and_chunked(y, x):
        for got, wanted in zip(xregr.align(*records, drop=drop), expected, strict=True):
            assert_same(got, wanted.dropna("time", how="all") if drop else wanted)
            assert got.attrs == {"units": "K"}


def test_align_keeps_the_bounds_and_grid_mapping_of_a_dataset(sample_data):
    sst, soi = (xr.load_dataset(sample_data / name) for name in ("ostia_sst.nc", "soi_darwin.nc"))
    assert set(xregr.align(sst, soi)[0]) == set(sst)


def test_align_without_drop_is_lazy_and_keeps_every_coordinate():
    x = stations().assign_coords(station=("station", list("abcd"), {"long_name": "site"}))
    with no_computing():
        y, _ = xregr.align(series(NOISE[0, :8]).chunk(time=3), x.chunk(time=2), drop=False)
    assert y.chunks and y.station.attrs == {"long_name": "site"}
    np.testing.assert_array_equal(y.lat, x.lat)


@pytest.mark.parametrize(
    ("fine", "coarse", "call"),
    [
        ("MS", "YS", "aggregate('year')"),
        ("MS", "QS-DEC", "resample(time='QS-DEC')"),
        ("D", "MS", "aggregate('month')"),
    ],
)
def test_the_advice_on_frequencies_names_the_coarser_one(fine, coarse, call):
    x = series(np.sin(np.arange(240)), dates(240, fine))
    y = x.resample(time=coarse).mean()
    for first, second in ((y, x), (x, y)):
        with pytest.raises(ValueError, match=re.escape(call)):
            first.regr.corr(second)
