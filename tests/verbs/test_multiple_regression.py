import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import xarray as xr
from numpy.testing import assert_allclose
from statsmodels.stats.outliers_influence import variance_inflation_factor

from tests.support import assert_same, dates, each_cell, field, no_computing, red_noise, series


@pytest.fixture
def data():
    """A response, a series and a field as predictors, and weights."""
    a = series(np.random.default_rng(1).normal(3, 2, 60), name="a", units="hPa")
    b = (field(seed=2) + 0.3 * a).rename("b").assign_attrs(units="K")
    weights = series(np.random.default_rng(3).uniform(0.5, 3, 60))
    return (field() + 0.2 * a - 0.4 * b).assign_attrs(units="K"), a, b, weights


def check(cell, model, first=1):
    terms = slice(first, None)
    assert_allclose(cell.slope, model.params[terms], rtol=1e-9)
    assert_allclose(cell.stderr, model.bse[terms], rtol=1e-9)
    assert_allclose(cell.pvalue, model.pvalues[terms], rtol=1e-8)
    assert_allclose(
        np.array([cell.ci_low, cell.ci_high]).T, model.conf_int()[terms].squeeze(), rtol=1e-8
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_several_predictors_equal_statsmodels(data, weighted):
    y, a, b, w = data
    w = w if weighted else xr.ones_like(w)
    result = y.regr.fit({"a": a, "b": b}, errors="iid", weights=w if weighted else None)
    assert result.predictor.values.tolist() == ["a", "b"]
    for cell, ys, xa, xb, ws in each_cell(result, y, a, b, w):
        design = sm.add_constant(np.column_stack([xa, xb]))
        model = sm.WLS(ys, design, ws / ws.mean()).fit()
        check(cell, model)
        expected = {
            "intercept": model.params[0],
            "intercept_stderr": model.bse[0],
            "intercept_pvalue": model.pvalues[0],
            "r2": model.rsquared,
            "r2_adj": model.rsquared_adj,
            "f_statistic": model.fvalue,
            "f_pvalue": model.f_pvalue,
            "ss_model": model.ess,
            "ss_residual": model.ssr,
            "ss_total": model.centered_tss,
            "n": model.nobs,
        }
        assert_allclose([cell[name] for name in expected], list(expected.values()), rtol=1e-8)
        if not weighted:
            assert_allclose(cell.vif, [variance_inflation_factor(design, j) for j in (1, 2)])


def test_through_the_origin_equals_statsmodels(data):
    y, a, b, _ = data
    result = y.regr.fit([a, b], intercept=False, errors="iid")
    for cell, ys, xa, xb in each_cell(result, y, a, b):
        model = sm.OLS(ys, np.column_stack([xa, xb])).fit()
        check(cell, model, first=0)
        assert_allclose(
            [cell.r2, cell.r2_adj, cell.f_statistic],
            [model.rsquared, model.rsquared_adj, model.fvalue],
        )
        assert cell.intercept == 0


def test_standardized_slopes_are_those_of_z_scores(data):
    y, a, b, _ = data
    result = y.regr.fit([a, b], standardize=True, errors="iid")
    assert result.slope.units == "1"
    for cell, *samples in each_cell(result, y, a, b):
        ys, xa, xb = ((s - s.mean()) / s.std() for s in samples)
        check(cell, sm.OLS(ys, sm.add_constant(np.column_stack([xa, xb]))).fit())


@pytest.mark.parametrize("intercept", [True, False])
def test_polynomials_in_a_series_and_a_field(data, intercept):
    y, a, b, _ = data
    result = y.regr.fit([a, b], degree=2, intercept=intercept, errors="iid")
    assert result.slope.dims == ("predictor", "degree", "lat", "lon")
    for cell, ys, xa, xb in each_cell(result, y, a, b):
        design = np.column_stack([xa, xa**2, xb, xb**2])
        model = sm.OLS(ys, sm.add_constant(design) if intercept else design).fit()
        assert_allclose(cell.slope.values.ravel(), model.params[-4:], rtol=1e-8)
        assert_allclose(cell.stderr.values.ravel(), model.bse[-4:], rtol=1e-8)
        assert_allclose(cell.f_statistic, model.fvalue)
        if intercept:
            assert_allclose(
                [cell.intercept, cell.intercept_stderr], [model.params[0], model.bse[0]]
            )


@pytest.mark.parametrize("seasonal", [False, True])
@pytest.mark.parametrize("errors", ["hc3", "hac"])
def test_robust_errors_equal_statsmodels(errors, seasonal):
    y, a, b = (field(120, (2, 2), gaps=0, seed=seed, name=f"v{seed}") for seed in range(3))
    w = series(np.random.default_rng(3).uniform(0.5, 3, 120))
    lags = {"maxlags": 5} if errors == "hac" else {}
    result = y.regr.fit([a, b], errors=errors, seasonal=seasonal, weights=w, **lags)
    # With effect coding the constant is the mean of the months.
    months = np.vstack([np.eye(11), -np.ones(11)])[np.arange(120) % 12][:, : 11 * seasonal]
    for cell, ys, xa, xb, ws in each_cell(result, y, a, b, w):
        design = np.column_stack([np.ones(120), months, xa, xb])
        model = sm.WLS(ys, design, ws).fit(cov_type=errors.upper(), cov_kwds=lags, use_t=True)
        check(cell, model, first=-2)
        assert_allclose([cell.intercept, cell.intercept_stderr], [model.params[0], model.bse[0]])
        test = model.f_test(np.eye(design.shape[1])[-2:])
        assert_allclose([cell.f_statistic, cell.f_pvalue], [test.fvalue, test.pvalue])


def test_robust_errors_with_harmonics_equal_statsmodels():
    y = field(800, (1, 2), gaps=0.1, time=dates(800, "D", calendar="noleap"))
    years = y.time.copy(data=np.arange(800) / 365)
    for cell, ys, t in each_cell(y.regr.trend(errors="hc3"), y, years):
        waves = [f(2 * np.pi * k * t) for k in (1, 2, 3) for f in (np.cos, np.sin)]
        model = sm.OLS(ys, np.column_stack([np.ones_like(t), *waves, t])).fit(cov_type="HC3")
        assert_allclose([cell.intercept_stderr, cell.stderr], model.bse[[0, -1]])


def test_trend_with_a_variable_held_fixed(data):
    y, a, _, _ = data
    result = y.regr.trend(given=a, seasonal=False, errors="iid")
    for cell, ys, xa, t in each_cell(result, y, a, series(np.arange(60) / 12)):
        model = sm.OLS(ys, sm.add_constant(np.column_stack([xa, t]))).fit()
        check(cell, model, first=2)
        assert_allclose([cell.intercept, cell.intercept_stderr], [model.params[0], model.bse[0]])


def test_partial_correlation_is_that_of_the_residuals(data):
    y, a, b, _ = data
    result = y.regr.corr_test(b, given=a, errors="iid")
    for cell, ys, xa, xb in each_cell(result, y, a, b):
        left = [sm.OLS(v, sm.add_constant(xa)).fit().resid for v in (ys, xb)]
        assert_allclose(cell.rvalue, np.corrcoef(*left)[0, 1])
        model = sm.OLS(ys, sm.add_constant(np.column_stack([xa, xb]))).fit()
        assert_allclose(cell.pvalue, model.pvalues[2])


def test_residuals_of_several_predictors(data):
    y, a, b, _ = data
    for cell, ys, xa, xb in each_cell(y.regr.residuals([a, b]), y, a, b):
        model = sm.OLS(ys, sm.add_constant(np.column_stack([xa, xb]))).fit()
        assert_allclose(cell.dropna("time"), model.resid, atol=1e-12)


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("errors", ["iid", "auto"])
def test_collinear_predictors_leave_only_the_rest_determined(data, dtype, errors):
    y, a, b, _ = data
    a, b = a.astype(dtype), b.astype(dtype)
    result = y.regr.fit({"a": a, "b": b, "again": 0.3 * a + 7}, errors=errors)
    expected = y.regr.fit({"a": a, "b": b}, errors="iid")
    assert (
        result[["slope", "pvalue", "vif"]]
        .sel(predictor=["a", "again"])
        .to_dataarray()
        .isnull()
        .all()
    )
    assert result.intercept.isnull().all()
    assert result.pvalue.sel(predictor="b").notnull().all()
    assert_same(result.slope.sel(predictor="b"), expected.slope.sel(predictor="b"))
    assert_same(result.r2_adj, expected.r2_adj)


def test_a_perfect_fit_finds_no_significance_in_an_idle_predictor(data):
    _, a, b, _ = data
    result = (3 * a + 0.1 + 0 * b).regr.fit([a, b])
    assert (result.stderr == 0).all()
    assert (result.slope.sel(predictor="b") == 0).all()
    assert result.pvalue.sel(predictor="b").isnull().all()
    assert (result.f_pvalue == 0).all()


@pytest.mark.usefixtures("unjoined")
@pytest.mark.parametrize("errors", ["auto", "ar1", "hc3", "hac"])
@pytest.mark.parametrize("options", [{}, {"seasonal": True}, {"degree": 2}])
def test_chunked_and_shuffled_equals_eager(data, errors, options):
    y, a, b, w = data
    expected = y.regr.fit([a, b], weights=w, errors=errors, **options)
    shuffled = y.isel(time=np.random.default_rng(0).permutation(60))
    with no_computing():
        lazy = shuffled.chunk(time=17, lat=2).regr.fit(
            [a.chunk(time=25), b.chunk(time=9)], weights=w, errors=errors, **options
        )
    assert_same(lazy, expected, rtol=1e-8)


def test_a_dataset_names_its_predictors(data):
    y, a, b, _ = data
    result = xr.Dataset({"tas": y, "a": a, "b": b}).regr.fit(["a", "b"])
    assert not [name for name in result if not name.startswith("tas_")]
    assert_same(result.tas_slope, y.regr.fit(xr.Dataset({"a": a, "b": b})).slope)
    assert result.predictor_units.values.tolist() == ["hPa", "K"]


@pytest.mark.parametrize("phi", [0, 0.6])
def test_default_tests_stay_calibrated_with_several_predictors(phi):
    y, *predictors = (red_noise(100, 4000, phi, seed) for seed in range(5))
    result = y.regr.fit(dict(zip("abcd", predictors, strict=True)))
    assert 0.02 < (result.pvalue < 0.05).mean() < 0.07
    assert 0.02 < (result.f_pvalue < 0.05).mean() < 0.075
    assert 0.02 < (result.intercept_pvalue < 0.05).mean() < 0.075
    assert 0.02 < (y.regr.trend(given=predictors[0]).pvalue < 0.05).mean() < 0.075
    assert (
        0.03 < (y.regr.corr_test(predictors[1], given=predictors[0]).pvalue < 0.05).mean() < 0.075
    )
    assert 0.025 < (y.regr.trend(degree=2).pvalue < 0.05).mean() < 0.075
    assert 0.02 < (y.regr.fit(predictors[0], intercept=False).pvalue < 0.05).mean() < 0.075


def test_hc3_and_hac_are_calibrated_on_what_they_allow_for():
    x, noise = red_noise(300, 3000, 0, 1), red_noise(300, 3000, 0, 2)
    assert 0.035 < ((noise * abs(x)).regr.fit(x, errors="hc3").pvalue < 0.05).mean() < 0.07
    x, noise = red_noise(300, 3000, 0.3, 1), red_noise(300, 3000, 0.3, 2)
    assert 0.035 < (noise.regr.fit(x, errors="hac").pvalue < 0.05).mean() < 0.08


def test_ames(reference_data):
    houses = pd.read_csv(reference_data / "ames_housing.csv").to_xarray()
    result = houses.SalePrice.regr.fit(houses[["Gr Liv Area", "Lot Frontage"]])
    assert result.n == 2440
    assert_allclose(
        [result.intercept, *result.slope],
        [-8794.098942603741, 110.04890039, 361.61828017],
        rtol=1e-9,
    )


NIST = {
    "Norris": ({}, 10),
    "Pontius": ({"degree": 2}, 10),
    "NoInt1": ({"intercept": False}, 8),
    "NoInt2": ({"intercept": False}, 8),
    "Filip": ({"degree": 10}, 10),
    "Longley": ({}, 10),
    **{f"Wampler{k}": ({"degree": 5}, 8) for k in range(1, 6)},
}


@pytest.mark.parametrize("name", NIST)
def test_nist_certified_values(reference_data, name):
    options, digits = NIST[name]
    path = reference_data / "nist" / f"{name}.dat"
    certified = np.array(re.findall(r"(?m)^\s*B\d+\s+(\S+)\s+(\S+)", path.read_text()), float)
    y, *columns = (xr.DataArray(c, dims="row") for c in np.loadtxt(path, skiprows=60).T)
    result = y.regr.fit(dict(enumerate(columns)), **options)
    found = np.column_stack([result.slope.values.ravel(), result.stderr.values.ravel()])
    if options.get("intercept", True):
        found = np.vstack([[result.intercept, result.intercept_stderr], found])
    assert_allclose(found[:, 0], certified[:, 0], rtol=10.0**-digits)
    assert_allclose(found[:, 1], certified[:, 1], rtol=1e-6)


def test_more_slopes_than_the_blocks_can_judge_have_no_joint_test():
    """Three Januaries fill six or so blocks, and rounding would choose between F = 0 and any F."""
    rng = np.random.default_rng(0)
    time = xr.date_range("1950", periods=800)
    values = xr.DataArray(rng.normal(size=(21, 800, 8)), dims=("k", "time", "cell"))
    noise, *x = values.assign_coords(time=time).isel(time=time.month == 1)
    y, predictors = noise + 5 * x[0], {f"x{k}": own for k, own in enumerate(x)}
    many = y.regr.fit(predictors)
    assert many.f_statistic.isnull().all()
    assert many.f_pvalue.isnull().all()
    assert many.stderr.notnull().all()
    assert (y.regr.fit({"a": x[0], "b": x[1]}).f_pvalue < 0.01).all()
    assert (y.regr.fit(predictors, errors="iid").f_pvalue < 0.01).all()
