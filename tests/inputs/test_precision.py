"""Inputs at the edge of floating point give the fit or NaN, and never a confident wrong one."""

import numpy as np
import pytest
import scipy.stats
import statsmodels.api as sm

import xregr
from tests.core_verbs import eager_and_chunked
from tests.support import assert_same, field, series

pytestmark = pytest.mark.usefixtures("unjoined")
YEARS = np.arange(1900, 2000)


@pytest.mark.parametrize(("dtype", "level", "rise"), [("f2", 288, 0.005), ("f4", 1e8, 0.2)])
def test_a_trend_of_a_few_roundings_is_fitted(dtype, level, rise):
    values = (level + rise * np.arange(100)).astype(dtype)
    expected = scipy.stats.linregress(YEARS, values.astype("f8"))
    for (y,) in eager_and_chunked(series(values, YEARS)):
        result = xregr.trend(y, errors="iid").compute()
        assert result.slope == pytest.approx(expected.slope)
        assert result.stderr == pytest.approx(expected.stderr)
        assert xregr.trend(y).stderr > 0


@pytest.mark.parametrize("apart", [1e-2, 1e-4, 1e-5, 1e-6, 3e-7])
@pytest.mark.parametrize("noise", [1, 0.05, 1e-3])
def test_nearly_collinear_predictors_never_pass_for_a_perfect_fit(apart, noise):
    a, difference, error = np.random.default_rng(0).standard_normal((3, 100))
    b, y = a + apart * difference, difference + noise * error
    expected = sm.OLS(y, sm.add_constant(np.c_[a, b])).fit()
    for records in eager_and_chunked(*(series(v, YEARS) for v in (y, a, b))):
        result = xregr.fit(records[0], dict(zip("ab", records[1:], strict=True)), errors="iid")
        result = result.compute()
        assert result.n == 100
        if apart < 1e-2 and result.slope.isnull().all():
            assert result.pvalue.isnull().all() and result.r2.isnull()
        else:
            np.testing.assert_allclose(result.slope, expected.params[1:], rtol=1e-3)
            np.testing.assert_allclose(result.stderr, expected.bse[1:], rtol=1e-2)


@pytest.mark.parametrize(("wild", "weight"), [(1e8, 1e-16), (1e9, 1e-30), (1e20, 1e-60)])
@pytest.mark.parametrize("count", [3, 60])
def test_wild_first_samples_of_no_weight_leave_the_fit_of_the_rest(wild, weight, count):
    y, x = field(180, (5, 8)), field(180, (5, 8), seed=1)
    y[:count] = wild
    weights = series(np.where(np.arange(180) < count, weight, 1))
    for records in eager_and_chunked(y, x, weights):
        for seasonal in (False, True):
            options = {"seasonal": seasonal, "weights": records[2]}
            rest = xregr.trend(y[count:], seasonal=seasonal, origin="2000").slope
            assert_same(xregr.trend(records[0], **options).slope, rest, atol=1e-6)
            rest = xregr.fit(y[count:], x, seasonal=seasonal).slope
            assert_same(xregr.fit(*records[:2], **options).slope, rest, atol=1e-6)
