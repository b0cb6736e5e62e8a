import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.support import assert_same, each_cell, field, no_computing, series

NAMES = ["n", "minimum", "maximum", "mean", "variance", "skewness", "kurtosis"]


@given(st.integers(0, 1000), st.sampled_from(["f4", "f8", ">f4"]), st.booleans())
def test_equals_scipy(seed, dtype, time_last):
    y = (101325 + np.exp(field(shape=(1, 19), seed=seed))).astype(dtype)
    y = y.transpose(..., "time").copy(deep=True) if time_last else y
    result = y.regr.describe()[NAMES].to_dataarray()
    for cell, values in each_cell(result, y):
        n, extremes, *moments = stats.describe(values.astype(float))
        np.testing.assert_allclose(cell, [n, *extremes, *moments], 1e-7)


def test_quantiles_and_mode():
    y = (3 * field()).round()
    result = y.regr.describe(median=True, quantiles=[0, 0.13, 1], mode=True, ddof=0)
    for cell, values in each_cell(result, y):
        np.testing.assert_allclose(cell["quantiles"], np.quantile(values, [0, 0.13, 1]))
        expected = [np.median(values), stats.mode(values).mode, values.std()]
        np.testing.assert_allclose([cell["median"], cell["mode"], cell["std"]], expected)


@pytest.mark.parametrize("options", [{}, {"quantiles": 0.9, "mode": True}])
def test_lazy(options, unjoined):
    y = field() + 1e6
    y[:30, 0] = np.nan
    with no_computing():
        lazy = y.chunk(time=7, lon=3).regr.describe(**options)
    assert_same(lazy, y.regr.describe(**options))


@pytest.mark.parametrize(
    ("values", "n", "defined"),
    [
        ([np.nan] * 3, 0, set()),
        ([1, np.inf, 2], 3, set()),
        ([np.nan, 2, np.nan], 1, {"mean", "minimum", "maximum", "median"}),
        ([0.1] * 3, 3, {"mean", "minimum", "maximum", "median", "variance", "std"}),
    ],
)
def test_degenerate_cells(values, n, defined):
    result = series(values).regr.describe(median=True)
    assert result.n == n
    assert {name for name in result if result[name].notnull()} == {"n", *defined}


def test_fill_values_and_min_count():
    y = series(np.array([1, -99, 5, 3], "i2"), _FillValue=-99)
    result = y.regr.describe(median=True)
    assert [result[name] for name in ("n", "minimum", "mean", "median")] == [3, 1, 3, 3]
    assert y.regr.describe(min_count=0.9)["mean"].isnull()


def test_groups_windows_and_units():
    y = field(gaps=0)
    assert_same(y.regr.describe(by="month")["mean"], y.groupby("time.month").mean())
    assert_same(y.regr.describe(window=5).maximum, y.rolling(time=5, center=True).max())
    assert y.regr.describe().variance.units == "K2"


@pytest.mark.parametrize("quantiles", [90, [], "median", np.nan])
def test_refuses_bad_quantiles(quantiles):
    with pytest.raises(ValueError, match="fractions from 0 to 1"):
        field().regr.describe(quantiles=quantiles)


@pytest.mark.parametrize("option", ["median", "mode"])
def test_switches_are_true_or_false(option):
    with pytest.raises(ValueError, match=option):
        field().regr.describe(**{option: "no"})
