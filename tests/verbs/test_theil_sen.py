import tracemalloc

import numpy as np
import pandas as pd
import pymannkendall
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.support import assert_same, dates, each_cell, field, no_computing, red_noise, series

SEN = {"method": "theil-sen"}
CLASSICAL = {"method": "theil-sen", "errors": "iid"}

SHAPES = {
    "normal": lambda rng, n: rng.standard_normal(n),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "few levels": lambda rng, n: rng.integers(0, 4, n) * 1.0,
    "mostly dry": lambda rng, n: np.maximum(rng.standard_normal(n) - 0.3, 0),
    "staircase": lambda rng, n: np.arange(n) // 3 + rng.integers(0, 2, n) * 1.0,
    "line": lambda rng, n: 0.1 * np.arange(n),
    "line with strays": lambda rng, n: np.where(rng.random(n) < 0.2, 7.0, np.arange(n)),
    "far from zero": lambda rng, n: 1e12 + rng.integers(0, 500, n),
    "equal outliers": lambda rng, n: np.where(rng.random(n) < 0.3, 1e20, rng.random(n)),
    "every size": lambda rng, n: 10.0 ** rng.uniform(-30, 30, n),
}


def yearly(values):
    return series(values, 1900 + np.arange(len(values)))


def assert_as_scipy(result, y, x, level=0.95):
    expected = stats.theilslopes(y, x, level)
    np.testing.assert_allclose(result.slope, expected.slope, rtol=1e-12)
    np.testing.assert_allclose(result.intercept, expected.intercept, atol=1e-12 * np.abs(y).max())
    if not np.isnan(expected.low_slope):
        np.testing.assert_allclose([result.ci_low, result.ci_high], expected[2:], rtol=1e-12)


@pytest.mark.filterwarnings("ignore:invalid value encountered in sqrt")
@settings(max_examples=300)
@given(
    y_shape=st.sampled_from(list(SHAPES)),
    x_shape=st.sampled_from(["normal", "few levels", "line", "staircase", "far from zero"]),
    n=st.sampled_from([3, 4, 9, 32, 33, 70, 129, 400]),
    scale=st.sampled_from([1, -1, 1e-30, 1e30]),
    level=st.sampled_from([0.6, 0.95, 0.999]),
    seed=st.integers(0, 999),
)
def test_fit_equals_scipy_on_any_ties_and_scale(y_shape, x_shape, n, scale, level, seed):
    rng = np.random.default_rng(seed)
    y, x = scale * SHAPES[y_shape](rng, n), SHAPES[x_shape](rng, n)
    x[-1] += np.ptp(x) == 0
    result = xr.DataArray(y).regr.fit(xr.DataArray(x), level=level, **CLASSICAL)
    assert_as_scipy(result, y, x, level)


@pytest.mark.parametrize("decimals", [0, 8])
def test_trend_equals_scipy_and_pymannkendall_with_gaps(decimals):
    y = field(70, time=dates(70, "YS")).round(decimals)
    years = y.time.dt.year - 2000.0
    for cell, values, elapsed in each_cell(y.regr.trend(**CLASSICAL), y, years):
        assert_as_scipy(cell, values, elapsed)
        expected = pymannkendall.original_test(values)
        actual = [cell.tau, cell.statistic, cell.pvalue, cell.n, cell.span]
        np.testing.assert_allclose(actual, [expected.Tau, expected.z, expected.p, len(values), 69])


@pytest.mark.parametrize("decimals", [0, 8])
def test_seasonal_form_equals_pymannkendall(decimals):
    y = field(125, (2, 2))
    y = (y + y.time.dt.month + 0.1 * y.time.dt.year).round(decimals)
    result = y.regr.trend(**CLASSICAL).stack(cell=["lat", "lon"])
    for i, values in enumerate(y.values.reshape(125, -1).T):
        cell, expected = result.isel(cell=i), pymannkendall.seasonal_test(values)
        np.testing.assert_allclose(
            [cell.slope, cell.intercept, cell.tau, cell.statistic],
            [expected.slope, expected.intercept, expected.Tau, expected.z],
        )


@pytest.mark.parametrize("freq", ["MS", "QS", "7D", "D", "6h", "irregular"])
@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_a_seasonal_cycle_is_no_trend(freq, calendar):
    step = "D" if freq == "irregular" else freq
    time = xr.date_range("2000-01-01", "2009-12-30", freq=step, calendar=calendar)
    if freq == "irregular":
        time = time[np.cumsum(np.random.default_rng(0).integers(5, 20, 280))]
    y = series(np.zeros(len(time)), time)
    phase = (
        y.time.dt.month / 12
        if freq in ("MS", "QS")
        else y.time.dt.dayofyear / y.time.dt.days_in_year
    )
    y = y + 10 * np.sin(2 * np.pi * phase) + y.time.dt.hour + 0.5 * (y.time.dt.year + phase)
    assert y.regr.trend(**SEN).slope == pytest.approx(
        0.5, abs=0.05 if freq == "irregular" else 0.01
    )


def test_sparse_daily_samples_are_compared_by_month():
    rng = np.random.default_rng(0)
    days = np.unique([0, 1, *rng.integers(0, 3650, 120)])
    y = series(rng.standard_normal(len(days)), dates(3650, "D")[days])
    earlier, later = np.triu_indices(len(days), 1)
    alike = y.time.dt.month.values[earlier] == y.time.dt.month.values[later]
    slopes = (y.values[later] - y.values[earlier]) / (days[later] - days[earlier])
    assert y.regr.trend(per="day", **SEN).slope == pytest.approx(np.median(slopes[alike]))


def test_members_are_pooled():
    y = field(30, (3, 1), gaps=0, time=dates(30, "YS")).isel(lon=0, drop=True).rename(lat="member")
    result = y.regr.trend(["time", "member"], within=False, **CLASSICAL)
    assert_as_scipy(result, y.values.ravel(), np.repeat(np.arange(30), 3))


def test_predicts_the_line():
    y = yearly([1.0, 3, 5, 70, 9])
    assert_same(y.regr.trend(**SEN).regr.predict(y.time).variable, yearly([1, 3, 5, 7, 9]).variable)


def test_real_spacing_in_any_row_order():
    y = series([0, 1, 2, 10, 11, 12], [2000, 2001, 2002, 2010, 2011, 2012])
    result = y[[3, 0, 5, 1, 4, 2]].regr.trend(per="decade", origin=2010, **SEN)
    assert (result.slope, result.intercept, result.tau) == pytest.approx((10, 10, 1))
    assert result.pvalue < 0.01


def test_dropped_rows_are_gaps():
    y = red_noise(80, 3, 0.6)
    kept = np.arange(80) % 7 != 3
    assert_same(y[kept][::-1].regr.trend(**SEN), y.where(y.time.copy(data=kept)).regr.trend(**SEN))


def test_unusable_cells_are_nan_with_their_count():
    values = np.tile([1.0, 3, 2, 5, 4], (6, 1))
    values[0], values[1, 1:], values[2, 2:], values[3, 0], values[4] = *[np.nan] * 3, np.inf, 7
    values[5, 0] = 9.969209968386869e36
    y = xr.DataArray(values, dims=["cell", "time"])
    result = y.regr.trend(**SEN)
    assert result.n.values.tolist() == [0, 1, 2, 5, 5, 4]
    assert result.drop_vars("n").isel(cell=slice(4)).to_dataarray().isnull().all()
    assert result.slope[4] == result.ci_low[4] == result.ci_high[4] == 0
    assert result.slope[5] == stats.theilslopes([3, 2, 5, 4]).slope
    assert y.regr.trend(min_count=2, **SEN).slope[2] == 2
    assert y.regr.trend(min_count=5, **SEN).slope[5].isnull()
    assert y[5].regr.fit(y[4], **SEN).slope.isnull()


def test_null_is_a_shift():
    y = red_noise(60, 20, 0.3)
    tilted = (y + 0.25 * (y.time - 1900)).regr.trend(null=0.25, **SEN)
    plain = y.regr.trend(**SEN)
    np.testing.assert_allclose(tilted.pvalue, plain.pvalue, rtol=1e-9)
    np.testing.assert_allclose(tilted.ci_low - 0.25, plain.ci_low, atol=1e-12)


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize("errors", ["auto", "ar1", "hac"])
@pytest.mark.parametrize("steps", [5, 12, 100])
def test_interval_agrees_with_pvalue(alternative, errors, steps):
    y = red_noise(steps, 500, 0.5)
    result = y.regr.trend(errors=errors, alternative=alternative, level=0.8, **SEN)
    excludes = (result.ci_low > 0) | (result.ci_high < 0)
    assert excludes.any()
    np.testing.assert_array_equal(excludes, result.pvalue < 0.2)


def test_window_by_and_lag_equal_the_selections():
    y = field(72, (2, 2), gaps=0)
    x = y.isel(lat=0, lon=0, drop=True) ** 2
    running = y.regr.trend(window=37, **SEN).isel(time=30, drop=True)
    names = ["slope", "pvalue", "ci_low", "span"]
    direct = y[12:49].regr.trend(**SEN)
    assert_same(running[names].drop_vars("origin"), direct[names].drop_vars("origin"))
    march = y.regr.trend(by="month", **SEN).sel(month=3)
    np.testing.assert_allclose(march.pvalue, y[2::12].regr.trend(**SEN).pvalue)
    lagged = y.regr.fit(x, lag=[0, 2], **CLASSICAL).sel(lag=2)
    assert_as_scipy(lagged.isel(lat=1, lon=1), y.values[2:, 1, 1], x.values[:-2])


@pytest.mark.parametrize("chunks", [{"time": 7}, {"lat": 1}, {"time": 50, "lon": 3}])
def test_lazy_on_any_chunks(chunks):
    y = field().astype("float32")
    with no_computing():
        lazy = y.chunk(chunks).regr.trend(**SEN)
    assert_same(lazy, y.transpose(..., "time").regr.trend(**SEN))


def test_labels():
    result = field().to_dataset().regr.trend(per="decade", **SEN)
    assert result.tas_slope.units == result.tas_ci_low.units == "K (10 year)-1"
    assert all({"long_name", "units"} <= set(v.attrs) for v in result.values())
    assert result.tas_pvalue.method == "seasonal theil-sen"


@pytest.mark.parametrize(
    "option",
    [{"degree": 2}, {"intercept": False}, {"standardize": True}, {"weights": "x"}, {"given": "x"}],
)
def test_refusals_name_the_option(option):
    data = xr.Dataset({"y": yearly([1.0, 3, 2, 4]), "x": yearly([1.0, 2, 3, 5])})
    with pytest.raises(ValueError, match=f"does not combine with {next(iter(option))}"):
        data.regr.fit("x", **option, **SEN)


def test_several_predictors_are_refused():
    y = yearly([1.0, 3, 2, 4])
    with pytest.raises(ValueError, match="one predictor"):
        y.regr.fit({"a": y, "b": y**2}, **SEN)


def test_long_station_in_little_memory():
    values = np.random.default_rng(0).standard_normal(56_520).round(1) + np.arange(56_520) / 1e4
    y = series(values, pd.date_range("1869", periods=len(values)))
    y[:99].regr.trend(**SEN)
    tracemalloc.start()
    slope = y.regr.trend(seasonal=False, per="day", **SEN).slope.item()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
    days = np.arange(len(values))
    below, above = (stats.kendalltau(days, values - slope * k * days)[0] for k in (0.9999, 1.0001))
    assert below > 0 > above


def test_station_record_equals_scipy(reference_data):
    with xr.open_dataset(reference_data / "central_park_daily.nc") as data:
        y = data.temp_max[:1500].load()
    result = y.regr.trend(seasonal=False, per="day", **CLASSICAL)
    ((cell, values, days),) = each_cell(result, y.astype(float), y.copy(data=np.arange(1500)))
    assert_as_scipy(cell, values, days)
