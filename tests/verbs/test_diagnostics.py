import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats import diagnostic, stattools

from tests.support import assert_same, each_cell, field, no_computing, red_noise, series

# Anscombe (1973), The American Statistician 27, 17-21.
X = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]
ANSCOMBE_X = xr.DataArray([X, X, X, [8] * 7 + [19] + [8] * 3], dims=["set", "row"])
ANSCOMBE_Y = xr.DataArray(
    [
        [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68],
        [9.14, 8.14, 8.74, 8.77, 9.26, 8.10, 6.13, 3.10, 9.13, 7.26, 4.74],
        [7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73],
        [6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.50, 5.56, 7.91, 6.89],
    ],
    dims=["set", "row"],
)


def predictors(count, gaps=0.05):
    return {f"x{k}": field(seed=k + 1, gaps=gaps) for k in range(count)}


def ols(y, *columns):
    return sm.OLS(y, sm.add_constant(np.column_stack(columns))).fit()


@pytest.mark.filterwarnings("ignore:The design matrix is rank-deficient")
@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("seasonal", [False, True])
def test_influence_equals_statsmodels(count, seasonal):
    y, x = field(shape=(3, 4)), predictors(count)
    result = y.regr.influence(x, seasonal=seasonal).isel(lat=[0])
    inputs = [a.isel(lat=[0]) if a.ndim > 1 else a for a in (y, y.time.dt.month, *x.values())]
    for cell, values, month, *columns in each_cell(result, *inputs):
        if seasonal:
            columns += [month == m for m in np.unique(month)[1:]]
        expected = ols(values, *columns).get_influence()
        cell, free = cell.dropna("time", subset=["leverage"]), expected.hat_matrix_diag < 0.999
        np.testing.assert_allclose(cell.leverage, expected.hat_matrix_diag)
        with np.errstate(all="ignore"):
            studentized, cooks = expected.resid_studentized_external, expected.cooks_distance[0]
        np.testing.assert_allclose(cell.studentized[free], studentized[free])
        np.testing.assert_allclose(cell.cooks_distance[free], cooks[free])
        np.testing.assert_array_equal(cell.outlier[free], cooks[free] > 4 / len(values))


def test_weights_act_as_on_the_whitened_data():
    y, x = field(gaps=0)[:, 0, 0], field(gaps=0, seed=1)[:, 0, 0]
    roots = np.random.default_rng(0).uniform(0.5, 2, 60)
    whitened = sm.OLS(y.values * roots, sm.add_constant(x.values) * roots[:, None]).fit()
    weights = y.copy(data=roots**2)
    cooks = y.regr.influence(x, weights=weights).cooks_distance
    np.testing.assert_allclose(cooks, whitened.get_influence().cooks_distance[0])
    checks = y.regr.diagnose(x, weights=weights, errors="iid")
    np.testing.assert_allclose(checks.jarque_bera, stattools.jarque_bera(whitened.resid)[0])


@pytest.mark.parametrize("count", [1, 3])
def test_diagnose_equals_statsmodels(count):
    y, x = field(), predictors(count)
    for cell, values, *columns in each_cell(y.regr.diagnose(x, errors="iid"), y, *x.values()):
        fit = ols(values, *columns)
        reset = diagnostic.linear_reset(fit, power=3, use_f=True)
        names = ["reset", "breusch_pagan", "jarque_bera"]
        found = [cell[name + suffix] for name in names for suffix in ("", "_pvalue")]
        *normality, skewness, kurtosis = stattools.jarque_bera(fit.resid)
        spread = diagnostic.het_breuschpagan(fit.resid, fit.model.exog)[:2]
        np.testing.assert_allclose(found, [reset.fvalue, reset.pvalue, *spread, *normality], 1e-6)
        np.testing.assert_allclose([cell.skewness, cell.kurtosis], [skewness, kurtosis - 3])
        assert cell.n == len(values)


def test_serial_correlation_equals_statsmodels_on_complete_records():
    y, x = field(gaps=0), field(gaps=0, seed=1)
    for cell, values, column in each_cell(y.regr.diagnose(x), y, x):
        residuals = ols(values, column).resid
        expected = [
            stattools.durbin_watson(residuals),
            sm.tsa.acf(residuals, nlags=1)[1],
            diagnostic.acorr_ljungbox(residuals, 1).lb_pvalue.item(),
        ]
        found = [cell.durbin_watson, cell.autocorrelation, cell.autocorrelation_pvalue]
        np.testing.assert_allclose(found, expected)


def test_gaps_do_not_bias_the_serial_correlation():
    y = red_noise(400, 200, 0.6)
    checks = y.where(np.random.default_rng(1).random(y.shape) > 0.4).regr.diagnose().mean()
    assert checks.autocorrelation == pytest.approx(0.6, abs=0.03)
    assert checks.durbin_watson == pytest.approx(0.8, abs=0.05)


def test_anscombes_sets_are_told_apart():
    checks = ANSCOMBE_Y.regr.diagnose(ANSCOMBE_X, "row")
    samples = ANSCOMBE_Y.regr.influence(ANSCOMBE_X, "row")
    assert (checks.reset_pvalue < 0.01).values.tolist() == [False, True, False, False]
    assert (abs(samples.studentized) > 5).any("row").values.tolist() == [False, False, True, False]
    assert (samples.leverage > 0.99).any("row").values.tolist() == [False, False, False, True]


def test_reynolds_data_curve(reference_data):
    data = pd.read_csv(reference_data / "reynolds.txt", sep=r"\s+").to_xarray()
    assert data.v.regr.diagnose(data.dP).reset_pvalue < 0.001
    assert data.v[:8].regr.diagnose(data.dP).reset_pvalue > 0.05


def test_ames_prices(reference_data):
    data = pd.read_csv(reference_data / "ames_housing.csv").to_xarray()
    price, area = data["SalePrice"], data["Gr Liv Area"]
    outlier = price.regr.influence(area, threshold=0.05).outlier
    assert np.flatnonzero(outlier).tolist() == [1498, 1760, 1767, 2180, 2181]
    plain, logged = price.regr.diagnose(area), np.log(price).regr.diagnose(np.log(area))
    assert logged.jarque_bera < plain.jarque_bera / 3
    assert logged.breusch_pagan < plain.breusch_pagan / 3


@pytest.mark.parametrize("phi", [0, 0.6])
@pytest.mark.parametrize("trend", [True, False])
def test_false_alarms(phi, trend):
    checks = red_noise(100, 3000, phi).regr.diagnose(
        None if trend else red_noise(100, 3000, phi, 1)
    )
    for name in ["reset", "breusch_pagan", "jarque_bera"] + ["autocorrelation"] * (phi == 0):
        assert 0.015 <= (checks[f"{name}_pvalue"] < 0.05).mean() <= 0.08, name


def test_default_tests_see_what_they_test_for():
    noise, ramp = red_noise(200, 100, 0.3), np.linspace(-1, 1, 200)[:, None]
    broken = {
        "reset": noise + 3 * ramp**2,
        "breusch_pagan": noise * (1.2 + ramp),
        "jarque_bera": np.exp(noise),
        "autocorrelation": noise,
    }
    for name, y in broken.items():
        assert (y.regr.diagnose()[f"{name}_pvalue"] < 0.05).mean() > 0.8, name


@pytest.mark.parametrize("verb", ["influence", "diagnose"])
class TestBoth:
    def test_without_x_is_the_seasonal_trend(self, verb):
        y = field()
        explicit = getattr(y.regr, verb)(series(np.arange(60.0)), seasonal=True)
        assert_same(getattr(y.regr, verb)(), explicit, rtol=1e-7)

    @pytest.mark.parametrize("chunks", [{"time": 7}, {"time": 1, "lat": 2}])
    def test_lazy(self, verb, chunks, unjoined):
        y = field(30)
        with no_computing():
            lazy = getattr(y.chunk(chunks).regr, verb)()
        assert_same(lazy, getattr(y.regr, verb)(), rtol=1e-7)

    def test_cells_without_residuals(self, verb):
        y = field(seed=3)
        y[:, 0, 0], y[:, 0, 1], y[5, 0, 2], y[:, 0, 3] = np.nan, 0.1, np.inf, np.arange(60)
        result = getattr(y.regr, verb)().isel(lat=0)
        assert (
            result.drop_vars(["n", "outlier", "leverage"], errors="ignore")
            .count()
            .to_dataarray()
            .sum()
            == 0
        )

    def test_refuses_a_lag_without_x(self, verb):
        with pytest.raises(ValueError, match="lag shifts x"):
            getattr(field().regr, verb)(lag=1)


@given(st.integers(0, 1000))
def test_dropped_and_shuffled_rows_equal_missing_ones(seed):
    y = field(shape=(1, 2), seed=seed)
    rng = np.random.default_rng(seed)
    rows = rng.permutation([0, 59, *rng.choice(range(1, 59), 45, replace=False)])
    masked = y.where(y.time.isin(y.time[rows]))
    assert_same(y[rows].regr.diagnose(seasonal=False), masked.regr.diagnose(seasonal=False), 1e-7)


def test_refitting_without_outliers():
    y = series(np.arange(30.0) + np.random.default_rng(0).normal(0, 0.1, 30), 2000 + np.arange(30))
    y[-1] = 100
    assert y.where(~y.regr.influence().outlier).regr.trend().slope == pytest.approx(1, abs=0.01)
    with pytest.raises(ValueError, match="threshold must be greater than 0"):
        y.regr.influence(threshold=0)


def test_over_space_there_are_no_pvalues():
    checks = field(shape=(6, 7)).regr.diagnose(field(shape=(6, 7), seed=1), ["lat", "lon"])
    assert all(checks[name].isnull().all() for name in checks if name.endswith("pvalue"))
    assert checks.skewness.notnull().all()
