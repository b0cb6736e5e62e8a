"""The core verbs on published records."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.api as sm
import xarray as xr

import xregr
from tests.support import assert_same, each_cell


def about(value, rel=1e-9):
    return pytest.approx(float(value), rel=rel)


def test_anscombes_quartet():
    x = [[10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]] * 3 + [[8] * 7 + [19] + [8] * 3]
    y = [
        [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68],
        [9.14, 8.14, 8.74, 8.77, 9.26, 8.10, 6.13, 3.10, 9.13, 7.26, 4.74],
        [7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73],
        [6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.50, 5.56, 7.91, 6.89],
    ]
    result = xregr.fit(*(xr.DataArray(v, dims=["set", "point"]) for v in (y, x)), "point")
    for name, value in {"slope": 0.5, "rvalue": 0.816, "stderr": 0.118, "r2": 0.667}.items():
        np.testing.assert_allclose(result[name], value, atol=1e-3)
    np.testing.assert_allclose(result.intercept, 3, atol=3e-3)


@pytest.mark.parametrize("chunks", [None, {"time": 10_000}])
def test_central_park(reference_data, chunks):
    park = xr.open_dataset(reference_data / "central_park_daily.nc")
    park = park.chunk(chunks) if chunks else park
    high, low = (park[name].where(park[name] != 0) for name in ("temp_max", "temp_min"))
    line = high.regr.linregress(low).compute()
    assert line.n == 56492
    assert line.rvalue == about(0.9537516161955892)
    assert line.slope == about(1.0507954534477792)
    assert line.intercept == about(12.3432829941136)
    assert line.stderr == about(0.0013934136677593609)
    assert float(high.regr.cov(low)) == about(302.7983002665607)
    assert float(high.regr.corr_detrended(low)) == about(0.95352666, rel=1e-7)
    snow = park.snow_fall.where(park.snow_fall > 0)
    assert float(snow.regr.corr(park.precip)) == about(0.5519984425689056)


def test_hadex2(reference_data):
    hadex = xr.load_dataset(reference_data / "hadex2_growing_season.nc")
    slope = hadex.regr.trend().GSL_slope.where(hadex.trend.notnull())
    assert slope.count() == 1373
    np.testing.assert_allclose(slope, hadex.trend, atol=1e-5)


def test_ahccd(reference_data):
    tasmax = xr.load_dataset(reference_data / "ahccd_stations_noleap.nc").tasmax
    years = xr.DataArray(np.arange(tasmax.time.size) / 365, dims="time")
    for got, y, t in each_cell(tasmax.regr.trend(errors="iid"), tasmax.astype(float), years):
        angles = 2 * np.pi * t[:, None] * [1, 2, 3]
        model = sm.OLS(y, np.column_stack([t, t**0, np.sin(angles), np.cos(angles)])).fit()
        assert (got.slope, got.stderr, got.n) == (
            about(model.params[0]),
            about(model.bse[0]),
            len(y),
        )
    assert_same(tasmax.chunk(time=5000).regr.trend(), tasmax.regr.trend())


def gistemp(reference_data):
    return pd.read_csv(reference_data / "gistemp_global_annual.csv", index_col=0).Mean.to_xarray()


def test_gistemp(reference_data):
    y = gistemp(reference_data)
    result, line = y.regr.trend(per="century"), scipy.stats.linregress(y.Year, y)
    assert result.slope == about(100 * line.slope)
    assert result.stderr > 2 * 100 * line.stderr


@pytest.mark.filterwarnings("ignore:Degrees of freedom:RuntimeWarning")  # From xr.corr.
def test_fosi_on_gistemp(reference_data):
    sst = xr.load_dataset(reference_data / "fosi_sst_curvilinear.nc").SST
    x = gistemp(reference_data)
    expected = xr.corr(sst.astype(float), x.rename(Year="time"), "time")
    assert_same(sst.regr.corr(x), expected)
    first, last, space = sst[0], sst[-1], ["nlat", "nlon"]
    r = xr.corr(first.astype(float), last.astype(float), weights=sst.TAREA)
    assert first.regr.corr(last, space, weights="TAREA") == about(r)
    assert first.regr.corr(last, space, weights="area") == about(r, rel=1e-4)


def test_sea_level(reference_data):
    table = pd.read_csv(reference_data / "sea_level_monthly.csv", index_col=0)
    level, error = (table[name].to_xarray() for name in table)
    result = level.regr.trend(weights=error**-2, seasonal=False, errors="iid")
    years = sm.add_constant(np.arange(level.size) / 12)
    model = sm.WLS(level.values, years, error.values**-2).fit()
    assert (result.slope, result.stderr) == (about(model.params[1]), about(model.bse[1]))


def test_kaplan_in_time_chunks_on_nino34(reference_data, unjoined):
    sst = xr.open_dataset(reference_data / "kaplan_sst_anomaly.nc").sst_anom.chunk(time=120)
    nino = xregr.open_index(reference_data / "nino34_anomaly.txt")
    result = sst.regr.fit(nino).compute()
    y = sst.sel(time=slice("1870", None)).astype(float).compute()
    x = xr.DataArray(nino.values[: y.time.size].astype(float), dims="time")
    for got, b, a in each_cell(result, y, x):
        assert got.n == len(a)
        if len(a):
            line = scipy.stats.linregress(a, b)
            assert (got.slope, got.rvalue) == (about(line.slope), about(line.rvalue))
    box = {"lat": slice(-5, 5), "lon": slice(-170, -120)}
    assert float(sst.sel(box).mean(["lat", "lon"]).regr.corr(nino)) == about(0.949, rel=1e-3)
    assert (result.pvalue.sel(box) < 1e-6).all()
