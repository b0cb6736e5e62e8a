"""Years that cross New Year, steps that restart, and records that have lost their bounds."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import xregr
from tests.core_verbs import PAIRING, eager_and_chunked
from tests.support import dates, field, series

N = 20
NOISE = np.random.default_rng(0).standard_normal(1000)


def yearly(stamp, bounds=None, name="y"):
    """N years from the one that begins with these dates."""

    def each_year(first):
        return pd.to_datetime([f"{int(first[:4]) + year}{first[4:]}" for year in range(N)])

    time = stamp + np.arange(N) if isinstance(stamp, int) else each_year(stamp)
    data = series(NOISE[:N], time, name)
    return data if bounds is None else bounded(data, *map(each_year, bounds))


def bounded(data, starts, ends):
    data = data.to_dataset().assign(time_bnds=(("time", "nv"), np.stack([starts, ends], axis=1)))
    return data.assign_coords(time=data.time.assign_attrs(bounds="time_bnds"))


def assert_paired(a, b, count, **options):
    for records in eager_and_chunked(a, b):
        for y, x in (records, records[::-1]):
            r = xregr.corr_test(y, x, **options)
            prefix = "y_" if isinstance(y, xr.Dataset) else ""
            assert_allclose(r[f"{prefix}rvalue"], 1)
            assert (r[f"{prefix}n"] == count).all()


WINTER, WATER_YEAR = ("2000-11-01", "2001-04-01"), ("2000-10-01", "2001-10-01")
SAME_YEARS = {
    "winter, mid-January": (yearly("2000-11-01", WINTER), yearly("2001-01-15")),
    "winter, its year": (yearly("2000-11-01", WINTER), yearly(2001)),
    "winter, its start": (yearly("2001-01-15", WINTER), yearly("2000-11-01")),
    "winter, its end": (yearly("2000-11-01", WINTER), yearly("2001-03-31")),
    "October to March": (yearly("2000-10-01", ("2000-10-01", "2001-04-01")), yearly("2001-01-15")),
    "early winter": (yearly("2000-11-01", ("2000-11-01", "2001-02-01")), yearly(2001)),
    "water year": (yearly("2000-10-01", WATER_YEAR), yearly("2001-01-01")),
    "water year, its start": (yearly("2001-04-01", WATER_YEAR), yearly("2000-10-01")),
    "water year, its end": (yearly("2000-10-01", WATER_YEAR), yearly("2001-09-30")),
    "July to June": (yearly("2000-12-31", ("2000-07-01", "2001-07-01")), yearly("2000-07-01")),
    "both bounded": (yearly("2000-10-01", WATER_YEAR), yearly("2000-11-01", WINTER)),
    "September, bounded": (yearly("2000-09-01", ("2000-09-01", "2000-10-01")), yearly(2000)),
    "the same starts": (yearly("2000-10-01"), yearly("2000-10-16")),
    "summer, September": (yearly("2000-06-01"), yearly("2000-09-01")),
    "mid-September, its year": (yearly("2000-09-15"), yearly(2000)),
    "mid-year, its start": (yearly("2000-07-01"), yearly("2000-01-01")),
}


@pytest.mark.parametrize(("y", "x"), SAME_YEARS.values(), ids=SAME_YEARS)
def test_years_pair_by_their_bounds_or_by_clear_stamps(y, x):
    assert_paired(y, x, N)
    assert_paired(y.isel(time=slice(3, None)), x.isel(time=slice(-2)), N - 5)


@pytest.mark.parametrize(
    "stamps",
    [
        ("2000-11-01", "2001-01-15"),
        ("2000-11-16", "2001-01-15"),
        ("2000-11-01", "2001-03-31"),
        *(("2000-10-01", other) for other in (2001, "2001-01-01", "2001-04-01", "2001-07-02")),
        *(("2000-10-01", other) for other in ("2001-09-30", "2001-12-31")),
        ("2000-07-01", "2001-06-30"),
        ("2000-04-01", "2001-03-31"),
    ],
    ids=str,
)
def test_years_with_two_readings_are_refused_and_the_advice_works(stamps):
    y, x = map(yearly, stamps)
    for verb in PAIRING.values():
        for pair in ((y, x), (x, y)):
            with pytest.raises(ValueError, match="two readings"):
                verb(*pair)
    x = x if isinstance(stamps[1], int) else x.assign_coords(time=x["time"].dt.year)
    assert_paired(y.assign_coords(time=y["time"].dt.year + 1), x, N)


def stamped_at_ends(freq, steps, calendar="noleap"):
    edges = dates(steps + 1, freq, calendar=calendar)
    uniform = series(NOISE[:steps], edges[1:], "y") + 0 * field(gaps=0)[0].drop_vars("time")
    return bounded(uniform.rename("y"), edges[:-1], edges[1:])


@pytest.mark.parametrize("freq", ["MS", "D", "YS", "6h"])
@pytest.mark.parametrize("rows", [slice(None), slice(24), slice(11, 35)], ids=str)
@pytest.mark.parametrize("opening", [{}, {"decode_coords": "all"}, {"decode_times": False}])
def test_a_dataset_pairs_with_a_cut_mean_of_its_own(freq, rows, opening, tmp_path):
    encoding = {"time": {"units": "hours since 1990-01-01"}}
    stamped_at_ends(freq, 48).to_netcdf(tmp_path / "run.nc", encoding=encoding)
    model = xr.load_dataset(tmp_path / "run.nc", **opening)
    mean = model.y.mean(["lat", "lon"])
    for y in (model, model.y):
        assert_paired(y, mean[rows], mean[rows].size)
    assert_paired(model.isel(time=rows), mean, mean[rows].size)
    assert_allclose(model.regr.corr(mean.shift(time=-2)[rows], lag=2).y, 1)


def test_a_mean_without_attributes_is_known_by_its_file(tmp_path):
    encoding = {"time": {"units": "days since 1990-01-01"}}
    stamped_at_ends("MS", 48).to_netcdf(tmp_path / "run.nc", encoding=encoding)
    model = xr.load_dataset(tmp_path / "run.nc")
    mean = model.y.weighted(np.cos(np.deg2rad(model.lat))).mean(["lat", "lon"])[:24]
    for x in (mean, mean.drop_attrs()):
        assert_paired(model, x, 24)


def test_the_advice_on_composites_works():
    y, x = series(NOISE[:72], DEKADS[:72]), series(NOISE[:730], dates(730, "D"))
    with pytest.raises(ValueError, match=r"Resample both .*aggregate\('month'"):
        xregr.corr(y, x)
    assert xregr.corr_test(*(data.resample(time="MS").mean() for data in (y, x))).n == 24


def test_equal_stamps_of_another_record_without_its_bounds_are_refused():
    model = stamped_at_ends("MS", 48)
    other = model.y[5:30, 0, 0].assign_coords(time=model.time[5:30].assign_attrs(bounds="tb"))
    with pytest.raises(ValueError, match="two readings"):
        model.regr.corr(other)
    assert_allclose(model.regr.corr(other, match="labels").y, 1)


def means_of(months, count, stamp):
    edges = dates(count + 1, f"{months}MS")
    time = {"start": edges[:-1], "middle": edges[:-1] + (edges[1:] - edges[:-1]) / 2}[stamp]
    data = series(NOISE[:count], time, "y")
    return data, bounded(data, edges[:-1], edges[1:])


@pytest.mark.parametrize("stamp", ["start", "middle"])
@pytest.mark.parametrize("months", [2, 4, 6])
def test_means_of_several_months_pair_with_their_like_alone(months, stamp):
    monthly = series(NOISE[:200])
    for y in (*means_of(months, 24, stamp), means_of(months, 3, stamp)[1]):
        with pytest.raises(ValueError, match=f"frequencies.*time='{months}MS'"):
            xregr.corr(y, monthly)
        like = means_of(months, 30, stamp if isinstance(y, xr.DataArray) else "start")[0]
        assert_paired(y, like, y.sizes["time"])


@pytest.mark.parametrize("freq", ["D", "YS", "h"])
def test_the_advice_on_double_steps_works(freq):
    fine = series(NOISE[:40], dates(40, freq))
    coarse = fine.resample(time=f"2{freq}").mean()
    with pytest.raises(ValueError, match=f"frequencies.*time='2{freq}'"):
        xregr.corr(fine, coarse)


def restarting(days, first=0, count=None):
    return pd.to_datetime(
        [
            pd.Timestamp(year, 1, 1) + pd.Timedelta(days=day)
            for year in range(1999, 2006)
            for day in range(first, 365, days)[:count]
        ]
    )


def in_each_month(*days):
    return pd.to_datetime(sorted(m + pd.Timedelta(days=d - 1) for m in dates(84) for d in days))


DEKADS = in_each_month(1, 11, 21)
COMPOSITES = {
    "dekads": DEKADS,
    "dekads' middles": DEKADS[:-1] + (DEKADS[1:] - DEKADS[:-1]) / 2,
    "dekads' ends": DEKADS[1:] - pd.Timedelta(days=1),
    "half months": in_each_month(1, 16),
    "six a month": in_each_month(1, 6, 11, 16, 21, 26),
    "pentads": pd.to_datetime([str(day) for day in dates(500, "5D", calendar="noleap")]),
    "4 days": restarting(4),
    "52 weeks": restarting(7, count=52),
    "8 days": restarting(8),
    "10 days": restarting(10),
    "16 days": restarting(16),
    "16 days from the ninth": restarting(16, 8),
}


@pytest.mark.parametrize("time", COMPOSITES.values(), ids=COMPOSITES)
def test_lags_count_steps_that_restart(time):
    x = series(NOISE[: len(time)], time)
    y = x.shift(time=3)
    gappy = np.delete(np.arange(len(time)), [7, 8, 40, 45, 46, 90])
    for a, b in eager_and_chunked(y, x):
        result = xregr.corr_test(a, b, lag=[0, 3]).sel(lag=3)
        assert (result.n, result.rvalue.values) == (len(time) - 3, pytest.approx(1))
        assert_allclose(xregr.corr(a[gappy], b[5:][::-1], lag=3), 1)
        assert_allclose(xregr.corr(a, b[4:14], lag=3), 1)
        assert_allclose(xregr.corr(a[4:14], b, lag=3), 1)


@pytest.mark.parametrize("time", COMPOSITES.values(), ids=COMPOSITES)
def test_steps_that_restart_have_windows_seasons_and_true_dates(time):
    x = series(NOISE[: len(time)], time)
    rolling = x.rolling(time=9, center=True).mean()
    assert_allclose(x.regr.describe(window=9)["mean"], rolling)
    days = x.copy(data=(time.normalize() - time[0]).days / 365.2425)
    for method in ("ols", "theil-sen"):
        assert_allclose(days.regr.trend(method=method).slope, 1)
    summers = x.sel(time=x.time.dt.season == "JJA").groupby("time.year").mean()
    found = x.regr.describe(by="season")["mean"].sel(season="JJA")
    assert_allclose(found, summers.mean())


def test_dekads_pair_however_they_are_stamped():
    y, x = (series(NOISE[:250], COMPOSITES[name][:250]) for name in ("dekads", "dekads' ends"))
    assert_paired(y, x, 250)


@pytest.mark.parametrize("other", ["16 days from the ninth", "half months", "8 days"])
def test_other_composites_are_refused(other):
    y, x = (series(NOISE[:150], COMPOSITES[name][:150]) for name in ("16 days", other))
    with pytest.raises(ValueError, match=r"aggregate\('month', coverage=0\)"):
        xregr.corr(y, x)
    assert xregr.corr(*(own.regr.aggregate("month", coverage=0) for own in (y, x))).notnull()


def test_a_daily_record_with_few_rows_is_still_daily():
    x = series(NOISE[:800], dates(800, "D"))
    rows = np.sort(np.random.default_rng(1).choice(800, 150, replace=False))
    assert_allclose(xregr.corr(x[rows], x.shift(time=-1), lag=1), 1)
