"""Levels and cycles: of pooled series, of each time of day, and in what a fit predicts."""

import numpy as np
import pytest
import statsmodels.api as sm
import xarray as xr
from statsmodels.stats.diagnostic import het_breuschpagan

import xregr
from tests.support import assert_same, dates, no_computing, red_noise, series


def waves(time, count=3):
    years = (time - time[0]).values / np.timedelta64(1, "D") / 365.2425
    turns = 2 * np.pi * years[:, None] * np.arange(1, count + 1)
    return np.column_stack([np.ones(len(years)), np.cos(turns), np.sin(turns)])


def each_own(columns, codes):
    return np.hstack([columns * (codes == code)[:, None] for code in np.unique(codes)])


def network(freq, steps, noise):
    """Stations that never change, of which the warmer ones start later."""
    time, rng = dates(steps, freq), np.random.default_rng(0)
    cycle = np.eye(12)[time.month - 1] if freq == "MS" else waves(time)
    cycle = np.ones((steps, 1)) if freq == "YS" else cycle
    values = cycle @ rng.normal(0, 5, (cycle.shape[1], 4)) + 10 * np.arange(4)
    values += noise * rng.standard_normal(values.shape)
    values[np.arange(steps)[:, None] < np.arange(4) * steps // 8] = np.nan
    return xr.DataArray(values, {"time": time}, ["time", "station"]), cycle


networks = pytest.mark.parametrize(("freq", "steps"), [("YS", 40), ("MS", 96), ("D", 1500)])


@networks
@pytest.mark.parametrize("errors", ["iid", "hc3"])
def test_a_pooled_trend_gives_each_series_its_own_level_and_cycle(freq, steps, errors, unjoined):
    y, cycle = network(freq, steps, noise=1)
    rows, stations = np.nonzero(y.notnull().values)
    per_year = {"YS": 1, "MS": 12, "D": 365.2425}[freq]
    design = np.column_stack([rows / per_year, each_own(cycle[rows], stations)])
    expected = sm.OLS(y.values[rows, stations], design).fit(
        cov_type={"iid": "nonrobust", "hc3": "HC3"}[errors], use_t=True
    )
    result = y.regr.trend(["time", "station"], errors=errors)
    found = [result.slope, result.stderr, result.pvalue, result.dof]
    np.testing.assert_allclose(
        found,
        [expected.params[0], expected.bse[0], expected.pvalues[0], expected.df_resid],
        rtol=1e-6,
    )
    lazy = y.chunk(time=steps // 3, station=3)
    assert_same(lazy.regr.trend(..., errors=errors), result, 1e-7)
    assert_same(lazy.regr.trend(...), y.regr.trend(...), 1e-7)


@networks
def test_a_ragged_network_that_never_changes_has_no_trend(freq, steps):
    y, _ = network(freq, steps, noise=1e-3)
    for result in (y.regr.trend(...), y.regr.bootstrap(dim=..., n_resamples=99)):
        assert abs(result.slope) < 1e-3
    assert abs(y.regr.trend(..., method="theil-sen").slope) < 0.01
    assert abs(y.regr.detrend(..., keep_mean=True) - y).max() < 0.01
    assert y.regr.trend(..., within=False).slope > 0.1


def test_fits_and_correlations_keep_one_mean_unless_within():
    y, x = (red_noise(30, 5, 0, seed) + 5 * np.arange(5) for seed in (0, 1))
    np.testing.assert_allclose(y.regr.corr(x, ...), xr.corr(y, x))
    own = [data - data.mean("time") for data in (y, x)]
    for method in ("pearson", "spearman"):
        expected = own[0].regr.corr(own[1], ..., method=method)
        np.testing.assert_allclose(y.regr.corr(x, ..., within=True, method=method), expected)
    within = y.regr.fit(x, ..., within=True, errors="iid")
    np.testing.assert_allclose([within.slope, within.dof], [xregr.fit(*own, ...).slope, 144])


class TestDiurnal:
    def record(self, days, seed=0, freq="h"):
        time = dates(days * (24 if freq == "h" else 4), freq)
        hour, year = 2 * np.pi * time.hour.values / 24, 2 * np.pi * time.day_of_year.values / 365.25
        cycle = 5 * np.cos(hour) * (1 + 0.5 * np.cos(year)) + 2 * np.sin(3 * hour) + np.sin(year)
        noise = np.random.default_rng(seed).standard_normal(len(time))
        return series(cycle + noise, time), noise

    @pytest.mark.parametrize("days", [10, 90, 800])
    def test_anomalies_lose_it_and_keep_the_noise(self, days):
        (y, noise), (x, _) = self.record(days), self.record(days, seed=1)
        assert np.corrcoef(y.regr.anomalies(), noise)[0, 1] > 0.9
        assert abs(y.regr.corr(x, seasonal=True)) < 0.15
        assert_same(y.chunk(time=len(y) // 3).regr.anomalies(), y.regr.anomalies(), atol=1e-8)

    def test_each_hour_has_its_own_harmonics(self):
        y, _ = self.record(800, freq="6h")
        design = each_own(waves(y.time, 2), y.time.dt.hour.values)
        expected = sm.OLS(y.values, design).fit().resid
        np.testing.assert_allclose(y.regr.anomalies(harmonics=2), expected, atol=1e-8)


@pytest.mark.parametrize("count", [0, 1, 6])
def test_harmonics_counts_the_waves(count):
    y = red_noise(900, 1, 0.5)[:, 0].assign_coords(time=dates(900, "D"))
    design = np.column_stack([np.arange(900) / 365.2425, waves(y.time, count)])
    expected, result = sm.OLS(y.values, design).fit(), y.regr.trend(harmonics=count, errors="iid")
    np.testing.assert_allclose([result.slope, result.stderr], [expected.params[0], expected.bse[0]])


def test_harmonics_may_replace_the_monthly_means():
    y = red_noise(60, 1, 0)[:, 0].assign_coords(time=dates(60))
    assert y.regr.trend(harmonics=2, errors="iid").dof == 60 - 6
    with pytest.raises(ValueError, match="more than 12 steps a year"):
        y.regr.trend(harmonics=6)
    with pytest.raises(ValueError, match="seasonal=True"):
        y.regr.corr(y, harmonics=2)


SHAPES = {"sine": np.sin, "monsoon": lambda turn: np.exp(3 * np.cos(turn)) / 10}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("size", [0, 1, 4, 20])
@pytest.mark.parametrize(("freq", "a_year"), [("MS", 12), ("5D", 73.05)])
def test_a_prediction_interval_holds_its_share_of_the_samples(shape, size, freq, a_year):
    if size == 20 and freq == "5D" and shape is not np.sin:
        size = 8  # Beyond that, three harmonics no longer fit it.
    y = red_noise(480, 60, 0.3).assign_coords(time=dates(480, freq))
    y = y + y.time.copy(data=size * shape(2 * np.pi * np.arange(480) / a_year))
    band = y.regr.trend().regr.predict(y.time, interval="prediction")
    assert 0.93 <= ((band.ci_low < y) & (y < band.ci_high)).mean() <= 0.98


def test_predictions_hold_given_variables_at_their_means():
    noise, sun = (red_noise(300, 40, 0, seed) for seed in (0, 1))
    y = 288 + noise + 2 * sun
    band = y.regr.trend(given=1361 + sun).regr.predict(y.time, interval="prediction")
    np.testing.assert_allclose(band.predicted.mean("time"), y.mean("time"))
    assert 0.94 <= ((band.ci_low < y) & (y < band.ci_high)).mean() <= 0.96


@pytest.mark.parametrize("interval", [None, "prediction"])
@pytest.mark.parametrize("lazy_fit", [False, True])
def test_predictions_for_a_lazy_record_have_its_chunks(interval, lazy_fit):
    y, x = (red_noise(60, 6, 0, seed).assign_coords(time=dates(60)) for seed in (0, 1))
    chunks = {"time": 25, "cell": 4}
    fitted = y.chunk(cell=3) if lazy_fit else y
    for fit, record in [(fitted.regr.trend(degree=2), y), (fitted.regr.fit(x), x)]:
        with no_computing():
            lazy = fit.regr.predict(record.chunk(chunks), interval=interval)
        assert lazy.chunksizes == record.chunk(chunks).chunksizes
        assert_same(lazy, fit.compute().regr.predict(record, interval=interval))


def test_breusch_pagan_sees_a_variance_that_follows_the_seasons():
    y, x = (red_noise(360, 1, 0, seed)[:, 0].assign_coords(time=dates(360)) for seed in (0, 1))
    y = y * (1 + 0.7 * np.cos(y.time.dt.month * np.pi / 6))
    design = np.column_stack([np.ones(360), x, np.eye(12)[y.time.dt.month - 1][:, 1:]])
    expected = het_breuschpagan(sm.OLS(y.values, design).fit().resid, design)
    result = y.regr.diagnose(x, seasonal=True, errors="iid")
    np.testing.assert_allclose([result.breusch_pagan, result.breusch_pagan_pvalue], expected[:2])
    assert expected[1] <= y.regr.diagnose(x, seasonal=True).breusch_pagan_pvalue < 1e-3
