import numpy as np
import pytest
import statsmodels.api as sm
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special
from sklearn.linear_model import Lasso, Ridge

from tests.support import assert_same, dates, each_cell, field, red_noise, series


def predictors(count, shared=0.7):
    """Correlated with each other, and with gaps."""
    common = field(seed=99, gaps=0)
    return {f"x{k}": shared * common + field(seed=k + 1, gaps=0.03) for k in range(count)}


ORACLES = {"ridge": Ridge, "lasso": lambda alpha, **k: Lasso(alpha, tol=1e-13, max_iter=10**5, **k)}


@pytest.mark.parametrize(
    ("verb", "strength"), [("ridge", 0.5), ("ridge", 40), ("lasso", 0.01), ("lasso", 0.3)]
)
@pytest.mark.parametrize("intercept", [True, False])
def test_penalised_fits_equal_scikit_learn(verb, strength, intercept):
    x = predictors(4)
    y, weights = field() + x["x0"] - 0.5 * x["x1"] + 3, abs(field(seed=7, gaps=0))
    fit = getattr(y.regr, verb)(x, strength=strength, intercept=intercept, weights=weights)
    for cell, values, w, *columns in each_cell(fit, y, weights, *x.values()):
        data = np.column_stack(columns), values, w / w.mean()
        expected = ORACLES[verb](strength, fit_intercept=intercept).fit(*data)
        np.testing.assert_allclose(cell.slope, expected.coef_, atol=1e-9)
        np.testing.assert_allclose(cell.intercept, expected.intercept_, atol=1e-9)
        np.testing.assert_array_equal(cell.slope == 0, expected.coef_ == 0)
        if intercept:
            np.testing.assert_allclose(cell.r2, expected.score(*data), atol=1e-9)


@given(st.integers(0, 1000), st.sampled_from([0, 3, 1000]), st.floats(1e-4, 1))
def test_lasso_is_optimal_however_alike_the_predictors(seed, shared, strength):
    x = predictors(6, shared)
    x["copy"] = x["x0"]
    y = field(seed=seed + 100) + x["x0"] - x["x1"]
    for cell, values, *columns in each_cell(y.regr.lasso(x, strength=strength), y, *x.values()):
        design, slopes = np.array(columns), cell.slope.values
        pull = design @ (values - slopes @ design - cell.intercept.item()) / len(values)
        assert (abs(pull) <= strength + 1e-6).all()
        np.testing.assert_allclose((pull - strength * np.sign(slopes))[slopes != 0], 0, atol=1e-6)


@pytest.mark.parametrize("verb", ["ridge", "lasso"])
def test_penalised_fits_predict_and_have_no_tests(verb):
    y, x = field(), predictors(2)
    fit = getattr(y.regr, verb)(x, strength=0.02)
    line = fit.intercept + sum(
        fit.slope.sel(predictor=name, drop=True) * v for name, v in x.items()
    )
    np.testing.assert_allclose(fit.regr.predict(x).transpose(*line.dims), line)
    assert "pvalue" not in fit
    weak = getattr(y.regr, verb)(x, strength=1e-12, seasonal=True)
    assert_same(weak.intercept, y.regr.fit(x, seasonal=True).intercept, 1e-7)
    with pytest.raises(ValueError, match="strength must be greater than 0"):
        getattr(y.regr, verb)(x, strength=-1)


def events(x, seed=0):
    chance = special.expit(x - 0.5)
    return (chance > np.random.default_rng(seed).random(x.shape)).where(
        field(seed=50).notnull() & x.notnull()
    )


@pytest.mark.parametrize("count", [1, 3])
def test_logistic_equals_statsmodels(count):
    x = predictors(count)
    y = events(x["x0"])
    for cell, values, *columns in each_cell(y.regr.logistic(x, errors="iid"), y, *x.values()):
        expected = sm.Logit(values, sm.add_constant(np.column_stack(columns))).fit(disp=0)
        np.testing.assert_allclose([cell.intercept, *cell.slope], expected.params, 1e-7)
        np.testing.assert_allclose([cell.intercept_stderr, *cell.stderr], expected.bse, 1e-7)
        np.testing.assert_allclose([cell.intercept_pvalue, *cell.pvalue], expected.pvalues, 1e-6)
        np.testing.assert_allclose(cell.ci_low, expected.conf_int()[1:, 0], 1e-6)
        assert cell.n == len(values)


def test_logistic_predicts_probabilities():
    x = field(seed=1, gaps=0)[:, 0, 0]
    y = x + field(gaps=0)[:, 0, 0] > 0
    expected = sm.Logit(y.values, sm.add_constant(x.values)).fit(disp=0).get_prediction()
    predicted = y.regr.logistic(x, errors="iid").regr.predict(x, interval="confidence")
    found = predicted[["predicted", "ci_low", "ci_high"]].to_dataarray()
    np.testing.assert_allclose(found, [expected.predicted, *expected.conf_int().T], 1e-6)


def test_logistic_trend_has_a_seasonal_cycle():
    days = np.arange(3650)
    angle, years = 2 * np.pi * days / 365, days / 365
    frost = np.random.default_rng(0).random(3650) < special.expit(
        4 * np.cos(angle) - 0.1 * years - 2
    )
    fit = series(frost, dates(3650, "D", calendar="noleap")).regr.logistic(
        per="decade", errors="iid"
    )
    cycle = [f(k * angle) for k in (1, 2, 3) for f in (np.cos, np.sin)]
    expected = sm.Logit(frost, sm.add_constant(np.column_stack([years / 10, *cycle]))).fit(disp=0)
    np.testing.assert_allclose([fit.slope, fit.stderr], [expected.params[1], expected.bse[1]], 1e-6)


def test_logistic_trend_of_frost_that_most_of_the_year_lacks(sample_data):
    frost = xr.load_dataset(sample_data / "seattle_weather.nc").temp_min < -3
    years = np.arange(len(frost)) / 365.2425
    cycle = [f(2 * np.pi * k * years) for k in (1, 2, 3) for f in (np.cos, np.sin)]
    winter = frost.time.dt.month.isin([11, 12, 1, 2, 3]).values
    design = sm.add_constant(np.column_stack([years, *cycle]))
    with np.errstate(over="ignore"):
        expected = sm.Logit(frost.values[winter], design[winter]).fit(disp=0, maxiter=500)
    fit = frost.regr.logistic(errors="iid")
    np.testing.assert_allclose([fit.slope, fit.stderr], [expected.params[1], expected.bse[1]], 1e-3)


def test_logistic_leaves_out_months_that_never_vary():
    y = series(np.random.default_rng(0).random(360) < 0.4)
    summer = y.time.dt.month.isin([6, 7, 8])
    fit, expected = (y & ~summer).regr.logistic(), y.where(~summer).regr.logistic()
    assert fit.slope.notnull()
    assert_same(fit[["slope", "stderr"]], expected[["slope", "stderr"]])


def test_logistic_is_nan_exactly_where_a_plane_separates_the_events():
    rng = np.random.default_rng(0)
    x = xr.DataArray(rng.integers(-2, 3, (2, 14, 150)), dims=["term", "row", "cell"])
    y = x.sum("term") + rng.logistic(size=(14, 150)) > 1
    fit = y.regr.logistic({"a": x[0], "b": x[1]}, "row")
    for cell, values, a, b in each_cell(fit, y, *x, dim="row"):
        sides = np.column_stack([np.ones(14), a, b]) * (2 * values - 1)[:, None]
        margin = -optimize.linprog(-sides.sum(axis=0), -sides, np.zeros(14), bounds=(-1, 1)).fun
        assert cell.intercept.isnull() == (margin > 1e-6)


def test_separated_cells_are_nan_and_spare_the_others():
    x = series([0, 1, 2, 3, 4, 4, 5, 6, 7, 8.0])
    cells = {
        "complete": [0, 0, 0, 0, 1, 1, 1, 1, 1, 1],
        "quasi-complete": [0, 0, 0, 0, 0, 1, 1, 1, 1, 1],
        "never": [0] * 10,
        "empty": [np.nan] * 10,
        "infinite": [0, 1, 0, 1, np.inf, 1, 0, 0, 1, 1],
        "nearly": [0, 0, 0, 1, 0, 1, 1, 1, 1, 1],
    }
    y = xr.DataArray(list(cells.values()), {"cell": list(cells), "time": x.time})
    fit = y.regr.logistic(x)
    assert fit.slope.notnull().values.tolist() == [False] * 5 + [True]
    assert fit.n.values.tolist() == [10, 10, 10, 0, 10, 10]
    assert_same(fit.isel(cell=-1), y[-1].regr.logistic(x), 1e-6)


@pytest.mark.parametrize("phi", [0, 0.6])
@pytest.mark.parametrize("threshold", [0, 1])
@pytest.mark.parametrize("trend", [True, False])
def test_logistic_false_alarms(phi, threshold, trend):
    y = red_noise(100, 3000, phi) > threshold
    fit = y.regr.logistic(None if trend else red_noise(100, 3000, phi, 1))
    assert 0.015 <= (fit.pvalue < 0.05).mean() <= 0.08


def test_logistic_false_alarms_where_events_have_a_season():
    cycle = 4 * np.cos(2 * np.pi * np.arange(3650) / 365.25)[:, None]
    frost = red_noise(3650, 1000, 0.7).assign_coords(time=dates(3650, "D")) + cycle < -3
    fit = frost.regr.logistic()
    assert 0.01 <= (fit.pvalue < 0.05).mean() <= 0.08
    assert "intercept" not in fit


def test_logistic_refuses_other_values():
    with pytest.raises(ValueError, match="needs y to be 0 or 1"):
        field().regr.logistic()


def test_bayes_factor_is_the_ratio_of_marginal_likelihoods():
    y, x = field(), predictors(2)
    y = y + 0.3 * x["x0"]
    for cell, values, *columns in each_cell(y.regr.bayes_factor(x, errors="iid"), y, *x.values()):
        # Without its mean, y's direction is uniform under one model and angular Gaussian under
        # the other, whose covariance is I + g times the hat matrix.
        n = len(values)
        basis = np.linalg.svd(np.ones((1, n)))[2][1:]
        design, z = basis @ np.column_stack(columns), basis @ values
        covariance = np.eye(n - 1) + n * design @ np.linalg.pinv(design)
        ratio = z @ np.linalg.solve(covariance, z) / (z @ z)
        expected = np.linalg.det(covariance) ** -0.5 * ratio ** (-(n - 1) / 2)
        np.testing.assert_allclose(cell.bayes_factor, expected, 1e-8)
        np.testing.assert_allclose(cell.log10_bayes_factor, np.log10(expected), 1e-8)


def test_bayes_factor_is_not_misled_by_serial_correlation():
    y = red_noise(100, 3000, 0.6)
    factors = y.regr.bayes_factor()
    assert (y.regr.bayes_factor(errors="iid").bayes_factor > 3).mean() > 0.15
    assert (factors.bayes_factor > 3).mean() < 0.04
    assert ((y + 0.05 * y.time).regr.bayes_factor().bayes_factor > 3).mean() > 0.9
    np.testing.assert_allclose(factors.n_eff, y.regr.trend().n_eff, 1e-6)


def test_bayes_factor_of_no_slope_and_of_a_perfect_fit():
    x = xr.DataArray(np.arange(-4.0, 5), dims="row")
    assert (x**2).regr.bayes_factor(x).bayes_factor == pytest.approx(10**-0.5)
    assert (2 * x).regr.bayes_factor(x).bayes_factor == pytest.approx(10**3.5)


@pytest.mark.parametrize("verb", ["ridge", "lasso", "bayes_factor"])
def test_windows(verb):
    y, x = field(gaps=0), field(gaps=0, seed=1)
    running = getattr(y.regr, verb)(3 * x + y, window=21).isel(time=20, drop=True)
    assert_same(running, getattr(y[10:31].regr, verb)(3 * x + y), 1e-7)
