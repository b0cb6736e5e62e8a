import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.support import assert_same, each_cell, field, no_computing, red_noise, series

ORACLES = {"spearman": stats.spearmanr, "kendall": stats.kendalltau}
each_method = pytest.mark.parametrize("method", ORACLES)


def less_fit(values, *columns):
    design = np.column_stack([np.ones(len(values)), *columns])
    return values - design @ np.linalg.lstsq(design, values)[0]


@each_method
@settings(max_examples=40)
@given(
    steps=st.sampled_from([12, 33, 45, 150]),
    decimals=st.sampled_from([0, 9]),
    scale=st.sampled_from([1, 1e-200, 1e200]),
    shared=st.booleans(),
    alternative=st.sampled_from(["two-sided", "less", "greater"]),
)
def test_equals_scipy_after_the_joint_mask(method, steps, decimals, scale, shared, alternative):
    y, x = field(steps, (2, 2)).round(decimals) * scale, field(steps, (2, 2), seed=1)
    x = (x.isel(lat=0, lon=0, drop=True) if shared else x).round(decimals)
    result = y.regr.corr_test(x, method=method, errors="iid", alternative=alternative)
    assert_same(y.regr.corr(x, method=method), result.rvalue)
    for cell, ys, xs in each_cell(result, y, x):
        expected = ORACLES[method](xs, ys, alternative=alternative)
        actual = [cell.rvalue, cell.pvalue, cell.n]
        np.testing.assert_allclose(actual, [*expected, len(ys)], rtol=1e-9, atol=1e-14)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("start", [[0, 1], [1, 0]])
def test_kendall_is_exact_for_long_ordered_series(sign, start):
    x, y = np.arange(40), sign * np.array([*start, *range(2, 40)])
    result = series(y).regr.corr_test(series(x), method="kendall", errors="iid")
    np.testing.assert_allclose([result.rvalue, result.pvalue], stats.kendalltau(x, y), rtol=1e-10)


@each_method
@pytest.mark.parametrize(("degree", "seasonal"), [(1, False), (2, False), (1, True)])
def test_trend_and_cycle_come_out_before_ranking(method, degree, seasonal):
    steps = series(np.arange(96.0))
    y, x = field(96, (2, 2)) + steps, field(96, (2, 2), seed=1) + steps / 9
    result = y.regr.corr_detrended(x, method=method, degree=degree, seasonal=seasonal)
    for cell, ys, xs, t in each_cell(result, y, x, steps):
        columns = [t**k for k in range(1, degree + 1)]
        columns += [t % 12 == month for month in range(11 * seasonal)]
        expected = ORACLES[method](less_fit(ys, *columns), less_fit(xs, *columns))
        assert cell == pytest.approx(expected.statistic)


def test_partial_spearman_is_the_partial_correlation_of_ranks():
    z = field(seed=2)
    y, x = field() + z, field(seed=1) + z**3
    for cell, *samples in each_cell(y.regr.corr(x, method="spearman", given=z), y, x, z):
        ys, xs, zs = stats.rankdata(samples, axis=1)
        assert cell == pytest.approx(stats.pearsonr(less_fit(ys, zs), less_fit(xs, zs))[0])


@each_method
def test_one_wild_outlier_barely_counts(method):
    x = red_noise(100, 1, 0)
    y = x + red_noise(100, 1, 0, seed=1)
    spoiled = y.where(y.time != 1950, -1e6)
    assert abs(spoiled.regr.corr(x) - y.regr.corr(x)) > 0.5
    assert abs(spoiled.regr.corr(x, method=method) - y.regr.corr(x, method=method)) < 0.05


@each_method
@pytest.mark.parametrize("detrend", [0, 1])
def test_unusable_cells_are_nan_with_their_count(method, detrend):
    values = np.tile([1.0, 3, 2, 5, 4], (5, 1))
    values[0], values[1, 2:], values[2, 0], values[3] = np.nan, np.nan, np.inf, 0.1
    y = xr.DataArray(values, dims=["cell", "time"])
    result = y.regr.corr_test(y[4], method=method, detrend=detrend)
    assert result.n.values.tolist() == [0, 2, 5, 5, 5]
    assert result.drop_vars("n").isel(cell=slice(4)).to_dataarray().isnull().all()
    assert result.rvalue[4] == pytest.approx(1)
    assert y[4].regr.corr(y, method=method, detrend=detrend)[:4].isnull().all()
    assert y.regr.corr(y[4], method=method, detrend=detrend, min_count=6).isnull().all()


@each_method
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_rounding_error_is_not_ranked(method, dtype):
    line = series((0.1 * np.arange(50) + 3).astype(dtype))
    assert line.regr.corr_detrended(line * 3, method=method).isnull()


@each_method
def test_lag_window_and_by_equal_the_selections(method):
    y, x = field(60, (2, 2), gaps=0), field(60, (2, 2), gaps=0, seed=1)
    ys, xs, oracle = y.values[:, 1, 1], x.values[:, 1, 1], ORACLES[method]
    for options, place, expected in [
        ({"lag": [0, 3]}, {"lag": 1}, oracle(ys[3:], xs[:-3])),
        ({"window": 21}, {"time": 30}, oracle(ys[20:41], xs[20:41])),
        ({"by": "month"}, {"month": 2}, oracle(ys[2::12], xs[2::12])),
    ]:
        cell = y.regr.corr_test(x, method=method, errors="iid", **options).isel(place, drop=True)
        np.testing.assert_allclose([cell.rvalue[1, 1], cell.pvalue[1, 1]], expected, atol=1e-12)


@each_method
def test_patterns_have_a_coefficient_but_no_default_test(method):
    y, x = field(3, (5, 6), gaps=0), field(3, (5, 6), gaps=0, seed=1)
    result = y.regr.corr_test(x, ["lat", "lon"], method=method)
    assert result.rvalue[0] == pytest.approx(
        ORACLES[method](y[0].values.flat[:], x[0].values.flat[:])[0]
    )
    assert result[["pvalue", "ci_low"]].to_dataarray().isnull().all()


@each_method
@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize("options", [{}, {"detrend": 1}, {"errors": "ar1"}])
def test_interval_agrees_with_pvalue(method, alternative, options):
    y, x = red_noise(40, 500, 0.5), red_noise(40, 500, 0.5, seed=1)
    result = y.regr.corr_test(x, method=method, alternative=alternative, level=0.8, **options)
    excludes = (result.ci_low > 0) | (result.ci_high < 0)
    np.testing.assert_array_equal(excludes, result.pvalue < 0.2)


@each_method
@pytest.mark.parametrize("chunks", [{"time": 7}, {"time": 50, "lon": 3}])
def test_lazy_on_any_chunks(method, chunks):
    y, x = field().astype("float32"), field(seed=1).isel(lat=0, drop=True)
    options = {"method": method, "detrend": 1, "seasonal": True}
    with no_computing():
        lazy = y.chunk(chunks).regr.corr_test(x.chunk(time=11), **options)
    assert_same(lazy, y.transpose(..., "time").regr.corr_test(x, **options))
    assert method.title() in lazy.rvalue.long_name


@pytest.mark.parametrize(
    ("method", "option"),
    [
        ("spearman", {"weights": "area"}),
        ("spearman", {"centered": False}),
        ("kendall", {"given": "lat"}),
    ],
)
def test_refusals_name_the_option(method, option):
    with pytest.raises(ValueError, match=f"does not combine with {next(iter(option))}"):
        field().regr.corr(field(), method=method, **option)


@pytest.mark.parametrize(("n", "pvalue", "low"), [(3, 2 / 6, -1), (4, 2 / 24, -1), (5, 2 / 120, 1)])
def test_a_few_ranks_in_order_are_no_proof(n, pvalue, low):
    x = series(np.arange(n, dtype=float))
    result = np.exp(x).regr.corr_test(x, method="spearman", errors="hc3" if n < 5 else "auto")
    np.testing.assert_allclose([result.pvalue, result.ci_low], [pvalue, low])
