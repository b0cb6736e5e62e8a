"""The bootstrap and the permutation test: oracles, options and chunks."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import xregr
from tests.support import assert_same, dates, field, no_computing, red_noise, series

both = pytest.mark.parametrize("verb", [xregr.bootstrap, xregr.permutation_test])
QUICK = {"n_resamples": 199, "seed": 0}
Y = field(120, gaps=0.1)
X = series(np.random.default_rng(1).standard_normal(120), name="x", units="m")
Z = field(120, seed=2, name="z")


def sample(values):
    return xr.DataArray(np.asarray(values, float), dims="sample")


def test_ames_prediction_agrees_with_scipy(reference_data):
    table = pd.read_csv(reference_data / "ames_housing.csv")
    area, price = table["Gr Liv Area"].values, np.log(table["SalePrice"].values)
    expected = stats.bootstrap(
        (area, price), lambda x, y: np.polyval(np.polyfit(x, y, 1), 2300), paired=True,
        vectorized=False, n_resamples=5000, rng=0,
    ).confidence_interval  # fmt: skip
    result = xregr.bootstrap(sample(price), sample(area), n_resamples=5000, seed=0, at=2300)
    ends = [result.predicted_ci_low, result.predicted_ci_high]
    np.testing.assert_allclose(ends, expected, atol=0.1 * np.ptp(expected))


@pytest.mark.parametrize("name", ["slope", "intercept", "rvalue"])
def test_pairs_agree_with_scipy_under_unequal_variance(name):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 500)
    y = x + x * rng.standard_normal(500)
    expected = stats.bootstrap(
        (x, y), lambda x, y: getattr(stats.linregress(x, y), name), paired=True, n_resamples=5000,
        rng=0,
    ).confidence_interval  # fmt: skip
    result = xregr.bootstrap(series(y), series(x), block=1, n_resamples=5000, seed=0)
    prefix = "" if name == "slope" else f"{name}_"
    ends = [result[f"{prefix}ci_low"], result[f"{prefix}ci_high"]]
    np.testing.assert_allclose(ends, expected, atol=0.08 * np.ptp(expected))


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_permutation_agrees_with_scipys_exact_test(alternative):
    x, y = np.random.default_rng(3).exponential(size=(2, 7))
    expected = stats.permutation_test(
        (y,), lambda y, axis: (x * y).sum(axis), permutation_type="pairings",
        alternative=alternative,
    ).pvalue  # fmt: skip
    result = xregr.permutation_test(
        sample(y), sample(x), n_resamples=50_000, seed=0, alternative=alternative
    )
    assert float(result.pvalue) == pytest.approx(expected, abs=0.012)


@both
def test_pvalue_is_never_zero(verb):
    assert verb(X + 0.01 * Y, X, block=1, **QUICK).pvalue.min() == 2 / 200
    assert 0 < verb(X + 1e-5 * Y, X, **QUICK).pvalue.min() < 1e-20


@both
def test_a_few_strong_trends_pass_among_many_cells(verb):
    y = red_noise(60, 1000, 0)
    found = verb(y + 0.1 * (y.cell < 15) * y.time, seed=0).regr.significant()
    assert found[:15].all()
    assert found[15:].sum() <= 2


@both
@given(
    seed=st.integers(0, 99),
    level=st.sampled_from([0.5, 0.8, 0.95]),
    null=st.floats(-0.2, 0.2),
    block=st.sampled_from(["auto", 1, 7]),
    alternative=st.sampled_from(["two-sided", "less", "greater"]),
)
def test_interval_and_pvalue_agree(verb, level, null, **options):
    result = verb(Y, X, n_resamples=199, level=level, null=null, **options)
    outside = (result.ci_low > null) | (result.ci_high < null)
    assert (outside == (result.pvalue <= 1 - level + 1e-12)).all()


CASES = {
    "trend": (None, {"per": "decade"}),
    "series": (X, {}),
    "field": (Z, {"seasonal": True}),
    "several": ({"x": X, "z": Z}, {}),
    "weights": (X, {"weights": abs(Z).fillna(0)}),
    "members": (X, {"dim": ["time", "lon"]}),
    "lags": (X, {"lag": [-2, 0, 3]}),
    "months": (X, {"by": "month"}),
    "seasons": (None, {"by": "season"}),
}


@both
@pytest.mark.parametrize("case", CASES)
def test_options_match_the_fit_under_any_chunks(verb, case, unjoined):
    x, options = CASES[case]
    result = verb(Y, x, **options, **QUICK)
    fit = xregr.trend(Y, **options) if x is None else xregr.fit(Y, x, **options)
    assert_same(result[["slope", "intercept", "r2", "n"]], fit[["slope", "intercept", "r2", "n"]])
    assert 0.7 < ((result.ci_high - result.ci_low) / (fit.ci_high - fit.ci_low)).median() < 1.6
    assert (result.pvalue.notnull() == (result.n >= 5)).all()
    assert all({"long_name", "units"} <= set(v.attrs) for v in result.values())
    with no_computing():
        lazy = verb(Y.chunk(time=50, lat=2), x, **options, **QUICK)
    assert_same(lazy, result, rtol=1e-7)


@both
def test_cells_share_the_draws_across_tiles(verb):
    y = red_noise(60, 1, 0.5)
    result = verb(y.isel(cell=[0] * 300), n_resamples=4000, seed=0)
    np.testing.assert_allclose(result.ci_low, verb(y, n_resamples=4000, seed=0).ci_low[0])


@both
def test_unseeded_draws_are_fixed_when_the_result_is_built(verb):
    lazy = verb(Y.chunk(lat=1), X, n_resamples=99)
    xr.testing.assert_identical(lazy.compute(), lazy.compute())
    assert not lazy.ci_low.equals(verb(Y, X, n_resamples=99).ci_low)


@both
def test_dropped_and_shuffled_rows_equal_missing_ones(verb):
    kept = np.random.default_rng(0).permutation(np.r_[0:30, 47:120])
    masked = Y.where(Y.time.isin(Y.time[kept]))
    assert_same(verb(Y[kept], X, **QUICK), verb(masked, X, **QUICK), rtol=1e-7)


@both
@pytest.mark.parametrize("block", ["auto", 1, 5])
def test_degenerate_cells(verb, block):
    columns = [X * np.nan, X * 0 + 3, 2 * X + 1, X.where(X.min() < X, np.inf)]
    result = verb(xr.concat(columns, "cell"), X, block=block, **QUICK)
    for name in ("ci_low", "ci_high"):
        np.testing.assert_allclose(result[name], [np.nan, 0, 2, np.nan], atol=1e-12)
    np.testing.assert_allclose(result.pvalue, [np.nan, np.nan, 0.01, np.nan])


@both
def test_a_repeated_predictor_leaves_the_others_testable(verb):
    result = verb(Y, {"x": X, "again": 2 * X, "z": Z}, block=1, **QUICK)
    assert result.pvalue.sel(predictor=["x", "again"]).isnull().all()
    alone = verb(Y, {"x": X, "z": Z}, block=1, **QUICK)
    assert_same(result.ci_low.sel(predictor="z"), alone.ci_low.sel(predictor="z"), rtol=1e-6)


@both
def test_space_alone_is_not_tested_by_default(verb):
    result = verb(Y, Z, ["lat", "lon"], **QUICK)
    assert result.slope.notnull().all()
    assert result[["pvalue", "ci_low", "ci_high"]].to_dataarray().isnull().all()


def test_replicates_give_the_intervals():
    result = xregr.bootstrap(Y, X, replicates=True, **QUICK)
    for name, prefix in [("slope", ""), ("intercept", "intercept_"), ("rvalue", "rvalue_")]:
        ordered = np.sort(result[f"{name}_replicates"].transpose("resample", ...), axis=0)
        np.testing.assert_allclose(ordered[4], result[f"{prefix}ci_low"])
        np.testing.assert_allclose(ordered[-5], result[f"{prefix}ci_high"])
    assert result.slope_replicates.units == result.slope.units


@pytest.mark.parametrize(
    ("x", "at"),
    [
        (X, 2),
        (X, [0, 1.5]),
        (X, xr.DataArray([1, 2], {"case": ["a", "b"]})),
        ({"x": X, "z": Z}, {"x": [1, 2], "z": 3}),
        (None, "2015-06-01"),
        (None, dates(3, start="2012-01-01")),
    ],
)
def test_predictions_are_those_of_predict(x, at):
    result = xregr.bootstrap(Y, x, at=at, **QUICK)
    expected = result.regr.predict(at).transpose("lat", "lon", ...)
    np.testing.assert_allclose(result.predicted.transpose("lat", "lon", ...), expected)
    assert (result.predicted_ci_low < result.predicted).all()
    assert (result.predicted < result.predicted_ci_high).all()


def test_a_dataset_result_survives_a_file(tmp_path):
    data = xr.Dataset({"a": Y, "b": Z, "x": X})
    result = data.regr.bootstrap("x", at=[1, 2], replicates=True, **QUICK)
    result.to_netcdf(tmp_path / "result.nc")
    assert_same(xr.load_dataset(tmp_path / "result.nc"), result)
    assert_same(result.a_ci_low, Y.regr.bootstrap(X, **QUICK).ci_low)


@both
@pytest.mark.parametrize(("steps", "cells", "count"), [(20_000, 1, 1000), (40, 100, 50_000)])
def test_memory_is_bounded(verb, steps, cells, count):
    y = red_noise(steps, cells, 0).assign_coords(time=dates(steps, "D"))
    verb(y[:40], **QUICK)
    tracemalloc.start()
    verb(y, block=1, n_resamples=count)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150e6


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (X, {"block": 0}, "block must be"),
        (X, {"block": 60}, "shorter block"),
        (X, {"n_resamples": 0}, "n_resamples"),
        (X, {"seed": -1}, "seed"),
        (X, {"per": "decade"}, "belongs to a trend"),
        (None, {"lag": 1}, "a trend has none"),
        (X, {"at": "high"}, "must hold numbers"),
        (X, {"at": [[1, 2]]}, "1-D"),
        ({"x": X, "z": Z}, {"at": {"x": 1}}, "each of"),
    ],
)
def test_refusals(x, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        xregr.bootstrap(Y, x, **options)
