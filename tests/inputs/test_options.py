"""Options that were once misread, and requests past the stated limits."""

import time
import tracemalloc

import numpy as np
import pytest
import xarray as xr

import xregr
from tests.support import assert_same, dates, field, no_computing, red_noise, series

Y, X = field(), field(seed=1)
STRAY = series(np.arange(61.0), dates(60, "min").append(dates(1, start="2200-01-01")))
GLOBE = xr.DataArray(
    np.broadcast_to(np.float32(0), (24, 700, 1400)), {"time": dates(24)}, ["time", "lat", "lon"]
)
TOO_MUCH = {
    "window": lambda: STRAY.regr.trend(window=10),
    "degree": lambda: Y.regr.fit(X, degree=500),
    "detrend": lambda: Y.regr.corr(X, detrend=500),
    "harmonics": lambda: Y.regr.anomalies(harmonics=10**9),
    "maxlags": lambda: Y.regr.trend(errors="hac", maxlags=10**9),
    "bootstrap": lambda: Y.regr.bootstrap(n_resamples=10**9),
    "permutation": lambda: Y.regr.permutation_test(n_resamples=10**9),
    "terms": lambda: Y.regr.fit(dict.fromkeys("abcdefghijk", X), degree=30),
    "groups": lambda: series(np.zeros(10**5), np.arange(10**5)).regr.anova("time"),
    "pooled series": lambda: GLOBE.regr.trend(...),
}


@pytest.mark.parametrize("call", TOO_MUCH.values(), ids=TOO_MUCH)
def test_requests_past_a_limit_are_refused_at_once(call):
    start = time.process_time()
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"limit of [\d,]+"):
            call()
        assert tracemalloc.get_traced_memory()[1] < 5e7
    finally:
        tracemalloc.stop()
    assert time.process_time() - start < 10


def test_standardize_x_gives_slopes_per_standard_deviation():
    y, x = field(gaps=0), 3 * field(gaps=0, seed=1)
    plain, result = y.regr.fit(x), y.regr.fit(x, standardize="x")
    for name in ("slope", "stderr", "ci_low"):
        assert_same(result[name], plain[name] * x.std("time", ddof=1))
    assert result.slope.units == "K"
    assert_same(result.regr.predict(2.0), plain.regr.predict(2.0))
    with pytest.raises(ValueError, match="standardize must be one of"):
        y.regr.fit(x, standardize="y")


@pytest.mark.parametrize("name", ["intercept", "centered", "keep_mean"])
def test_a_word_is_no_switch(name):
    verb = {"intercept": xregr.fit, "centered": xregr.corr, "keep_mean": xregr.detrend}[name]
    with pytest.raises(ValueError, match=f"{name} must be one of"):
        verb(*[Y, X][: 1 + (name != "keep_mean")], **{name: "no"})


def test_logistic_gives_nan_where_a_whole_chunk_has_no_event():
    events = red_noise(50, 4, 0) > xr.DataArray([9, 9, 0, 0], dims="cell")
    result = events.chunk(cell=2).regr.logistic()
    assert result.slope.notnull().values.tolist() == [False, False, True, True]


@pytest.mark.parametrize(
    "index", [X[:, 0, 0].drop_vars(["lat", "lon"]), X], ids=["series", "field"]
)
@pytest.mark.parametrize("lazy", [(), ("y",), ("other",), ("y", "other")])
@pytest.mark.parametrize("container", [xr.DataArray.copy, xr.DataArray.to_dataset])
def test_zeros_and_ones_are_no_second_sample(index, lazy, container):
    inputs = {"y": container(Y), "other": container((index > 0).where(index.notnull()))}
    inputs = {name: data.chunk(time=20) if name in lazy else data for name, data in inputs.items()}
    with pytest.raises(ValueError, match="For a composite, use"):
        xregr.ttest(**inputs).compute()


@pytest.mark.parametrize("phase", [np.sign(X), np.sign(X.fillna(0).round()).astype(int)])
def test_signs_are_no_second_sample(phase):
    with pytest.raises(ValueError, match=r"below=-0\.5"):
        Y.regr.ttest(phase)
    expected = Y.where(phase == 1).mean("time") - Y.where(phase == -1).mean("time")
    np.testing.assert_allclose(Y.regr.composite(phase, above=0.5, below=-0.5).difference, expected)


def test_the_advice_for_a_composite_works_on_the_sample_data(sample_data):
    y = xr.load_dataset(sample_data / "ostia_sst.nc").sst.isel(
        latitude=9, longitude=slice(200, 203)
    )
    soi = xr.load_dataset(sample_data / "soi_darwin.nc").soi
    other = (soi < 0).where(abs(soi) > 0.3)
    result = y.regr.composite(other, above=0.5)
    y, other = xregr.align(y, other)
    expected = y.where(other == 1).mean("time") - y.where(other == 0).mean("time")
    np.testing.assert_allclose(result.difference, expected, atol=1e-4)


def test_a_composite_by_season_needs_seasonal_records():
    with no_computing(), pytest.raises(ValueError, match="aggregate"):
        Y.chunk().regr.ttest(X > 0.5, by="season")
    with pytest.raises(ValueError, match="aggregate"):
        Y.regr.anova(X > 0.5, by="season")
    with pytest.raises(ValueError, match="aggregate"):
        (Y > 0).regr.logistic(by="season")
    y, x = (data.resample(time="QS-DEC").mean() for data in (field(120), field(120, seed=1)))
    assert y.regr.ttest(x > 0, by="season").difference.notnull().any()
