import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from xarray.groupers import BinGrouper, SeasonGrouper

from tests.support import (
    assert_same,
    counting_reads,
    dates,
    each_cell,
    field,
    no_computing,
    red_noise,
    series,
)
from xregr.stats.core import sliding_moments


def noise(steps, seed=1, time=None):
    return series(np.random.default_rng(seed).standard_normal(steps), time, name="index")


@pytest.mark.parametrize("chunked", [False, True])
def test_lags_go_by_labels_when_rows_are_dropped(chunked):
    x = noise(100)
    y = x.shift(time=3).drop_isel(time=range(0, 100, 5))
    x = x.drop_isel(time=range(0, 100, 5))
    r = (y.chunk(time=13) if chunked else y).regr.corr(x, lag=range(-4, 5)).compute()
    assert r.idxmax() == 3
    assert_allclose(r.sel(lag=3), 1)


@pytest.mark.parametrize(
    ("freq", "calendars"),
    [
        ("MS", ("standard", "360_day")),
        ("D", ("noleap", "noleap")),
        ("D", ("noleap", "standard")),
        ("6h", ("standard",) * 2),
        ("YS", ("standard", "noleap")),
    ],
)
def test_lags_reach_outside_the_period_of_y(freq, calendars):
    x = noise(50, time=dates(50, freq, calendar=calendars[0]))
    y = series(x.values[8:28], dates(50, freq, calendar=calendars[1])[10:30])
    result = y.regr.fit(x, lag=[2, -10])
    assert result.n.values.tolist() == [20, 20]
    assert_allclose(result.slope.sel(lag=2), 1)


@pytest.mark.usefixtures("unjoined")
@pytest.mark.parametrize("verb", ["corr", "cov", "corr_detrended", "fit", "corr_test"])
@pytest.mark.parametrize(
    "options", [{}, {"seasonal": True}, {"weights": abs(noise(90, 5))}, {"min_count": 0.8}]
)
def test_each_of_several_lags_equals_the_shifted_series(verb, options):
    y, x = field(90), noise(90).where(np.arange(90) != 40)
    lags = list(range(-5, 7))
    result = getattr(y.regr, verb)(x, lag=lags, **options)
    with no_computing():
        lazy = getattr(y.chunk(time=31).regr, verb)(x, lag=lags, **options)
    assert_same(lazy, result)
    for lag in (-5, 0, 6):
        shifted = x.shift(time=lag)[max(lag, 0) : 90 + min(lag, 0)]
        assert_same(result.sel(lag=lag, drop=True), getattr(y.regr, verb)(shifted, **options))


@pytest.mark.parametrize(
    "options", [{"lag": range(-3, 4)}, {"by": "month"}, {"by": "season"}, {"window": 24}]
)
def test_the_data_is_read_once(options):
    y, reads = counting_reads(field(120), {"time": 30})
    y.regr.fit(noise(120), **options).compute()
    assert len(reads) == 4


def test_a_lag_shifts_time_in_a_pattern_correlation():
    x = field(20, gaps=0)
    assert_allclose(x.shift(time=2).regr.corr(x, ["lat", "lon"], lag=2), np.ones(18))


def test_autocorr_equals_pandas():
    y = field(80)
    result = y.to_dataset().regr.autocorr([0, 1, 5]).tas
    expected = [y[:, 1, 2].to_series().autocorr(lag) for lag in (0, 1, 5)]
    assert_allclose(result[:, 1, 2], expected)


def test_corr_matrix_equals_pandas():
    data = xr.Dataset({name: field(seed=seed) for seed, name in enumerate("abc")}).assign(
        d=noise(60)
    )
    with no_computing():
        result = data.chunk(time=20).regr.corr_matrix()
    assert result.dims == ("variable", "other", "lat", "lon")
    assert_allclose(result[..., 0, 1], data.isel(lat=0, lon=1, drop=True).to_pandas().corr())


@pytest.mark.parametrize("centered", [True, False])
def test_pattern_correlation_weighs_by_area(centered):
    y, x = field(3, (7, 5), gaps=0) + 2, field(1, (7, 5), seed=1)[0] + 1
    result = y.regr.corr_test(x, ["lat", "lon"], weights="area", centered=centered)
    w = np.repeat(np.cos(np.deg2rad(y.lat.values)), 5)
    a, b = (
        v - centered * np.average(v, weights=w) for v in (y[1].values.ravel(), x.values.ravel())
    )
    assert_allclose(
        result.rvalue[1], (w * a * b).sum() / np.sqrt((w * a * a).sum() * (w * b * b).sum())
    )
    assert result.pvalue.isnull().all()


def test_by_month_equals_each_month_on_its_own():
    y = field(240)
    result = y.regr.trend(by="month")
    assert result.month.values.tolist() == list(range(1, 13))
    names = ["slope", "stderr", "pvalue", "n", "span"]
    july = y[6::12].regr.trend()
    assert_same(
        result[names].sel(month=7).reset_coords(drop=True), july[names].reset_coords(drop=True)
    )


@pytest.mark.parametrize("chunks", [None, 7])
@pytest.mark.parametrize(("freq", "steps"), [("MS", 150), ("D", 2000)])
def test_seasons_are_covered_and_december_joins_the_next_january(freq, steps, chunks):
    y = field(steps, (2, 2), gaps=0.002, time=dates(steps, freq))
    with no_computing():
        result = (y.chunk(time=chunks * steps // 150) if chunks else y).regr.trend(
            by="season", errors="iid"
        )
    assert result.season.values.tolist() == ["DJF", "MAM", "JJA", "SON"]
    seasons = y.resample(time="QS-DEC")
    means = seasons.mean().where(y.notnull().resample(time="QS-DEC").mean() >= 0.9)[1:-1]
    winters = means[means.time.dt.month == 12]
    for cell, values, years in each_cell(
        result.sel(season="DJF").compute(), winters, winters.time.dt.year
    ):
        assert cell.n == len(values)
        if len(values) > 2:
            assert_allclose(cell.slope, np.polyfit(years, values, 1)[0])


def test_a_lag_shifts_x_before_seasons_are_formed():
    x = noise(240)
    assert_allclose(x.shift(time=1).regr.corr(x, lag=1, by="season"), np.ones(4))


def test_seasons_follow_time_bounds():
    y = field(120, gaps=0)
    ends = dates(121)
    stamped = y.assign_coords(time=ends[1:]).to_dataset()
    stamped["time_bnds"] = (("time", "bnds"), np.column_stack([ends[:-1], ends[1:]]))
    stamped.time.attrs["bounds"] = "time_bnds"
    assert_allclose(stamped.regr.trend(by="season").tas_slope, y.regr.trend(by="season").slope)
    with pytest.raises(ValueError, match="lost its time bounds"):
        stamped.tas.regr.trend(by="month")


def test_by_a_coordinate_an_array_or_a_grouper():
    y, x = field(120), noise(120)
    phase = xr.where(noise(120, 2) > 0, "warm", "cold").rename("phase")
    expected = y.where(phase == "warm").regr.corr(x)
    for result in (
        y.regr.corr(x, by=phase),
        y.regr.corr(x, by=phase.assign_coords(time=phase.time + np.timedelta64(14, "D"))),
        y.assign_coords(phase=phase).regr.corr(x, by="phase"),
        xr.Dataset({"tas": y, "phase": phase}).regr.corr(x, by="phase").tas,
    ):
        assert_same(result.sel(phase="warm", drop=True), expected)
    wet = y.regr.corr(x, by=SeasonGrouper(["NDJF", "JJAS"])).sel(season="JJAS", drop=True)
    assert_same(wet, y.where(y.time.dt.month.isin([6, 7, 8, 9])).regr.corr(x))
    assert_same(
        y.regr.corr(x, by="time.year").sel(year=2003, drop=True), y.sel(time="2003").regr.corr(x)
    )
    bands = y.regr.corr(field(120, seed=3), ["lat", "lon"], by={"lat": BinGrouper([-90, -1, 90])})
    assert bands.sizes == {"lat_bins": 2, "time": 120}


@pytest.mark.parametrize("by", ["month", "season"])
def test_the_default_test_stays_calibrated_in_groups(by):
    y = red_noise(600, 500, 0.9).assign_coords(time=dates(600))
    x = red_noise(600, 500, 0.9, seed=1).assign_coords(time=dates(600))
    assert 0.03 < (y.regr.trend(by=by).pvalue < 0.05).mean() < 0.075
    assert 0.03 < (y.regr.fit(x, by=by).pvalue < 0.05).mean() < 0.075


@pytest.mark.parametrize("window", [10, 11, 200])
def test_running_correlation_equals_pandas(window):
    y, x = field(500, (2, 2), gaps=0.02), noise(500)
    for min_count in (None, 8):
        result = y.regr.corr(x, window=window, min_count=min_count)
        assert result.dims == y.dims
        rolling = y[:, 1, 0].to_series().rolling(window, min_count, center=True)
        assert_allclose(result[:, 1, 0], rolling.corr(x.to_series()), atol=1e-10)


@pytest.mark.usefixtures("unjoined")
@pytest.mark.parametrize("short", [0, sliding_moments.SHORT], ids=["merged", "direct"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"seasonal": False},
        {"errors": "iid"},
        {"errors": "ar1"},
        {"weights": abs(noise(150, 5))},
    ],
)
def test_a_running_trend_equals_the_trend_of_each_window(options, short, monkeypatch):
    monkeypatch.setattr(sliding_moments, "SHORT", short)
    y = field(150, (2, 2), gaps=0.05) + 1e6
    result = y.regr.trend(window=50, min_count=0.8, **options)
    for middle in (25, 64, 125):
        expected = y[middle - 25 : middle + 25].regr.trend(origin=y.time[0], **options)
        assert_same(result.isel(time=middle, drop=True), expected, rtol=1e-7, atol=1e-9)
    with no_computing():
        lazy = y.chunk(time=17, lat=1).regr.trend(window=50, min_count=0.8, **options)
    assert_same(lazy, result, rtol=1e-7, atol=1e-9)


def test_running_daily_trend_fits_harmonics_in_each_window():
    y = noise(1500, time=dates(1500, "D", calendar="noleap"))
    result = y.regr.trend(window=800).isel(time=700, drop=True)
    assert_same(result, y[300:1100].regr.trend(origin=y.time[0]), rtol=1e-8)


@pytest.mark.parametrize("window", [20, 300])
@pytest.mark.parametrize("wild", [1e30, np.inf])
def test_a_wild_value_spoils_only_its_own_windows(window, wild):
    y, x = noise(1000), noise(1000, 2)
    spoiled = y.where(np.arange(1000) != 300, wild).regr.corr(x, window=window)
    untouched = abs(np.arange(1000) - 300) > window // 2
    assert_same(spoiled[untouched], y.regr.corr(x, window=window)[untouched])


def test_windows_go_by_labels():
    y, x = noise(100), noise(100, 2)
    rows = np.random.default_rng(0).permutation([0, *range(3, 50), *range(53, 100)])
    expected = y.where(np.isin(np.arange(100), rows)).regr.corr(x, window=12, min_count=5)
    assert_same(y[rows].regr.corr(x, window=12, min_count=5), expected[rows])


def test_a_window_by_season_counts_years():
    y = noise(480)
    result = y.regr.trend(by="season", window=11)
    summers = y.resample(time="QS-DEC").mean()[2::4]
    assert_allclose(
        result.slope.sel(season="JJA", time=2010), np.polyfit(range(11), summers[5:16], 1)[0]
    )


def test_a_tree_maps_over_the_nodes_that_hold_data():
    y, x = field(), noise(60)
    static = xr.Dataset({"orography": y[0].drop_vars("time")})
    tree = xr.DataTree.from_dict(
        {"runs/a": y.to_dataset(), "runs/b": (2 * y).to_dataset(), "fx": static}
    )
    result = tree.regr.fit(x)
    assert_same(result["runs/b"].tas_slope, 2 * y.regr.fit(x).slope)
    assert not result["fx"].data_vars
    assert_same(result.regr.predict(x)["runs/a"].tas, y.regr.fit(x).regr.predict(x))
    assert result.regr.significant()["runs/a"].tas_significant.dtype == bool
    assert isinstance(result.regr.summary(), pd.DataFrame)
    assert_same(tree.regr.detrend()["runs/a"].tas, y.regr.detrend())
    assert_same(tree.regr.detrend()["fx"].orography, static.orography)
    assert_same(tree.regr.autocorr()["runs/a"].tas, y.regr.autocorr())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lag": 1.5}, "whole number"),
        ({"lag": []}, "whole number"),
        ({"lag": 100}, "no overlap.*at lag 100"),
        ({"window": 61}, "longer than the record"),
        ({"window": 1}, "at least 2"),
        ({"window": 5, "dim": ["time", "lat"]}, "along time alone"),
        ({"window": 5, "degree": 2}, "straight lines"),
        ({"by": "decade"}, "a grouper"),
        ({"by": "lat"}, "reduced dimension"),
        ({"intercept": False, "seasonal": True}, "through the origin"),
        ({"maxlags": 3}, "belongs to"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        field().regr.fit(noise(60), **options)


def test_lags_in_windows_need_no_time_labels():
    y, x = xr.DataArray(np.random.default_rng(0).normal(size=(2, 40)), dims=("k", "time"))
    result = y.regr.corr(x, lag=[-2, 0, 1], window=11)
    for lag in (-2, 0, 1):
        expected = y.to_series().rolling(11, center=True).corr(x.to_series().shift(lag))
        np.testing.assert_allclose(result.sel(lag=lag), expected)
