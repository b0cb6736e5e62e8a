import numpy as np
import pytest
import statsmodels.api as sm
import xarray as xr
from numpy.testing import assert_allclose

from tests.support import red_noise


@pytest.mark.parametrize("steps", [60, 240])
@pytest.mark.parametrize("smooth", [0, 0.95])
@pytest.mark.parametrize("phi", [0, 0.8])
def test_false_alarms(steps, smooth, phi):
    y, x = red_noise(steps, 1000, phi, seed=1), red_noise(steps, 1000, smooth, seed=2)
    best = y.regr.corr_test(x, lag=range(-12, 13)).regr.best_lag()
    assert best.pvalue.notnull().all()
    assert (best.pvalue < 0.05).mean() <= 0.075


def test_the_lags_of_a_smooth_predictor_count_for_less_than_independent_ones():
    x = red_noise(240, 300, 0.95, seed=2)
    tests = (red_noise(240, 300, 0.5) + 0.15 * x).regr.corr_test(x, lag=range(-12, 13))
    bonferroni = (tests.pvalue.min("lag") < 0.05 / 25).mean()
    assert (tests.regr.best_lag().pvalue < 0.05).mean() > bonferroni + 0.05


def test_each_cell_gets_the_fit_at_its_own_lag(tmp_path):
    x = red_noise(120, 1, 0.3)[:, 0].rename("x")
    lags = [2, -3, 0]
    y = xr.concat([x.shift(time=2), -x.shift(time=-3), x * np.nan], "cell")
    y = y + 0.3 * red_noise(120, 3, 0, seed=3)
    y.regr.fit(x, lag=[5, *range(-4, 5)], errors="iid").to_netcdf(tmp_path / "fit.nc")
    xr.load_dataset(tmp_path / "fit.nc").regr.best_lag().to_netcdf(tmp_path / "best.nc")
    best = xr.load_dataset(tmp_path / "best.nc")
    assert_allclose(best.best_lag, [2, -3, np.nan])
    assert best.drop_vars("n").isel(cell=2).to_dataarray().isnull().all()
    line = best.regr.predict(x)
    for cell in (0, 1):
        shifted = x.shift(time=lags[cell]).values
        fit = sm.OLS(y[cell].values, sm.add_constant(shifted), missing="drop").fit()
        assert_allclose([best.slope[cell], best.stderr[cell]], [fit.params[1], fit.bse[1]])
        assert fit.pvalues[1] < best.pvalue[cell] <= 10.001 * fit.pvalues[1]
        assert_allclose(line.isel(cell=cell).dropna("time"), fit.fittedvalues)
    assert_allclose(y.regr.corr(x, lag=range(-4, 5)).regr.best_lag().best_lag, best.best_lag)
    assert (
        y.regr.corr_test(x, lag=range(-4, 5), alternative="greater").regr.best_lag().rvalue[1] > 0
    )
    assert_allclose(
        y.regr.fit(["time", x], lag=range(-4, 5)).regr.best_lag().best_lag, best.best_lag
    )


def test_each_variable_of_a_dataset_has_its_own_lag():
    x = red_noise(60, 1, 0)[:, 0]
    best = xr.Dataset({"a": x.shift(time=1), "b": x.shift(time=2)}).regr.corr(x, lag=range(4))
    assert_allclose(best.regr.best_lag().to_dataarray(), [1, 1, 1, 2])


def test_one_lag_is_refused():
    y = red_noise(30, 2, 0)
    with pytest.raises(ValueError, match="several lags"):
        y.regr.corr_test(y[:, 0], lag=1).regr.best_lag()
