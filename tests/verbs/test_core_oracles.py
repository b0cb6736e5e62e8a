"""The core verbs against scipy, statsmodels and numpy, cell by cell, on noise with gaps."""

import numpy as np
import pytest
import scipy.stats
import statsmodels.api as sm
import xarray as xr

import xregr
from tests.core_verbs import VERBS, each_verb
from tests.support import assert_same, dates, each_cell, field, red_noise, series

ALTERNATIVES = ["two-sided", "less", "greater"]
X = field(shape=(2, 2), seed=1, name="x")
Y = (field(shape=(2, 2)) + 0.3 * X.fillna(0)).rename("tas")
INDEX = X.isel(lat=0, lon=0, drop=True)
WEIGHTS = np.abs(field(shape=(2, 2), seed=2, gaps=0.05)) + 0.1
STEP = series(np.arange(60.0))


def check(result, **expected):
    for name, value in expected.items():
        np.testing.assert_allclose(result[name], value, rtol=1e-9, atol=1e-12, err_msg=name)


def close(actual, expected):
    values = np.asarray(actual)
    np.testing.assert_allclose(values[~np.isnan(values)], expected, rtol=1e-9, atol=1e-10)


def less(values, design, weights=1):
    return sm.WLS(values, design, weights).fit().resid


def months(step):
    return (step[:, None] % 12 == np.unique(step % 12)).astype(float)


def waves(day):
    angles = 2 * np.pi * day[:, None] / 365.2425 * np.arange(1, 4)
    return np.column_stack([np.ones(len(day)), np.cos(angles), np.sin(angles)])


@pytest.mark.parametrize("x", [X, INDEX], ids=["field", "index"])
@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_scipy(x, alternative):
    for got, b, a in each_cell(xregr.linregress(Y, x, alternative=alternative), Y, x):
        line = scipy.stats.linregress(a, b, alternative=alternative)
        check(got, **line._asdict(), n=len(a))
    result = xregr.corr_test(Y, x, errors="iid", alternative=alternative, level=0.9)
    for got, b, a in each_cell(result.assign(r=xregr.corr(Y, x)), Y, x):
        test = scipy.stats.pearsonr(a, b, alternative=alternative)
        low, high = test.confidence_interval(0.9)
        check(got, r=test[0], rvalue=test[0], pvalue=test[1], ci_low=low, ci_high=high)
        check(got, n=len(a), n_eff=len(a))


@pytest.mark.parametrize("weights", [None, WEIGHTS, WEIGHTS[:, 1, 1].drop_vars(["lat", "lon"])])
@pytest.mark.parametrize("x", [X, INDEX], ids=["field", "index"])
def test_numpy(x, weights):
    result = xr.Dataset({f"cov{d}": xregr.cov(Y, x, ddof=d, weights=weights) for d in (0, 1)})
    result["r"] = xregr.corr(Y, x, weights=weights)
    result["r1"] = xregr.corr_detrended(Y, x, weights=weights)
    result["r2"] = xregr.corr_detrended(Y, x, degree=2, weights=weights)
    result["e"] = xregr.residuals(Y, x, weights=weights)
    weights = STEP**0 if weights is None else weights
    # A sample without a weight has no part in the fit, but it has a residual.
    result["e"] = result.e.where(weights.notnull())
    for got, b, a, t, w in each_cell(result, Y, x, STEP, weights):
        check(got, **{f"cov{d}": np.cov(a, b, ddof=d, aweights=w)[0, 1] for d in (0, 1)})
        for degree, name in enumerate(["r", "r1", "r2"]):
            c = np.cov([less(v, np.vander(t, degree + 1), w) for v in (a, b)], aweights=w)
            close(got[name], c[0, 1] / np.sqrt(c[0, 0] * c[1, 1]))
        close(got.e, less(b, sm.add_constant(a), w))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("verb", ["fit", "trend"])
def test_statsmodels(verb, weighted):
    options = {"weights": WEIGHTS if weighted else None, "seasonal": False, "errors": "iid"}
    result = VERBS[verb](Y, X, level=0.8, null=0.1, **options)
    x = X if verb == "fit" else STEP / 12
    for got, b, a, w in each_cell(result, Y, x, WEIGHTS if weighted else STEP**0):
        model = sm.WLS(b, sm.add_constant(a), w).fit()
        test, (low, high) = model.t_test("x1 = 0.1"), model.conf_int(0.2)[1]
        check(got, slope=model.params[1], stderr=model.bse[1], ci_low=low, ci_high=high)
        check(got, statistic=test.tvalue.item(), pvalue=test.pvalue, dof=model.df_resid, n=len(a))
        check(got, intercept=model.params[0], intercept_stderr=model.bse[0], r2=model.rsquared)
        check(got, intercept_pvalue=model.pvalues[0], rmse=np.sqrt(model.ssr / w.sum()))
        if verb == "trend":
            check(got, span=np.ptp(a))


def test_through_the_origin():
    result = xregr.fit(Y, X, intercept=False, errors="iid")
    for got, b, a in each_cell(result.assign(r=xregr.corr(Y, X, centered=False)), Y, X):
        model = sm.OLS(b, a).fit()
        check(got, slope=model.params[0], stderr=model.bse[0], r2=model.rsquared, intercept=0)
        check(got, r=a @ b / np.sqrt((a @ a) * (b @ b)))


def cycle_case(kind):
    if kind == "months":
        return Y, X, STEP, 12, months
    time = dates(1461, "D")
    y, x = (field(1461, (1, 2), seed=seed, time=time) for seed in (0, 1))
    records = y, x, series(np.arange(1461.0), time)
    summer = time.month.isin([6, 7, 8])
    return *(r[summer] if kind == "summers" else r for r in records), 365.2425, waves


@pytest.mark.parametrize("kind", ["months", "days", "summers"])
def test_the_cycle_is_fitted_with_the_rest(kind):
    y, x, step, per_year, cycle = cycle_case(kind)
    for result, predictor in (
        (xregr.fit(y, x, seasonal=True, errors="iid"), x),
        (xregr.trend(y, errors="iid"), step / per_year),
    ):
        for got, b, a, t in each_cell(result, y, predictor, step):
            model = sm.OLS(b, np.column_stack([cycle(t), a])).fit()
            r = np.corrcoef(less(a, cycle(t)), less(b, cycle(t)))[0, 1]
            check(got, slope=model.params[-1], stderr=model.bse[-1], pvalue=model.pvalues[-1])
            check(got, rvalue=r, r2=r**2, dof=model.df_resid)
            if kind != "summers":
                check(got, intercept=model.params[: 12 if kind == "months" else 1].mean())
    result = xr.Dataset({"plain": xregr.anomalies(y), "flat": xregr.anomalies(y, detrend=1)})
    for got, b, t in each_cell(result, y, step):
        close(got.plain, less(b, cycle(t)))
        close(got.flat, less(b, np.column_stack([cycle(t), t / per_year])))
    result = xr.Dataset({"e": xregr.residuals(y, x, seasonal=True)})
    result["r"], result["cov"] = (f(y, x, seasonal=True) for f in (xregr.corr, xregr.cov))
    for got, b, a, t in each_cell(result, y, x, step):
        close(got.e, less(b, np.column_stack([cycle(t), a])))
        left = np.array([less(v, cycle(t)) for v in (a, b)])
        close(got.r, np.corrcoef(left)[0, 1])
        close(got["cov"], left[0] @ left[1] / (len(t) - cycle(t).shape[1]))


def test_a_cell_with_only_summers_equals_a_record_of_only_summers():
    y = cycle_case("days")[0]
    summer = y.time.dt.month.isin([6, 7, 8])
    masked, dropped = y.where(summer), y[summer]
    names = ["slope", "stderr", "n", "dof"]
    expected = xregr.trend(dropped, errors="iid")[names].drop_vars("origin")
    got = xregr.trend(masked, errors="iid")[names].drop_vars("origin")
    assert_same(got, expected, rtol=1e-6)
    assert_same(xregr.anomalies(masked)[summer], xregr.anomalies(dropped), atol=1e-5)


@pytest.mark.parametrize("months", [[7], [6, 7, 8], [5, 6, 7, 8, 9, 10]])
def test_a_cell_that_sees_one_season_keeps_its_own_level(months):
    y = 10 + cycle_case("days")[0]
    y = y.where(y.time.dt.month.isin(months))
    np.testing.assert_allclose(xregr.detrend(y).mean("time"), 0, atol=1e-6)
    np.testing.assert_allclose(xregr.trend(y).intercept, 10, atol=0.6)


@pytest.mark.parametrize("seasonal", [False, True])
def test_detrend_removes_the_line_that_trend_finds(seasonal):
    line = xregr.trend(Y, seasonal=seasonal).drop_vars("origin")
    expected = Y - line.intercept - line.slope * STEP / 12
    assert_same(xregr.detrend(Y, seasonal=seasonal), expected)
    kept = xregr.detrend(Y, seasonal=seasonal, keep_mean=True)
    assert_same(kept, expected - expected.mean("time") + Y.mean("time"))


def test_detrend_removes_a_polynomial():
    for got, b, t in each_cell(xregr.detrend(Y, degree=3, seasonal=False), Y, STEP):
        close(got, b - np.polyval(np.polyfit(t, b, 3), t))


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
@pytest.mark.parametrize(
    "period", [slice("2001", "2003"), (2001, 2003), ("2001-01", "2003-12-31"), ("2001", "2003-12")]
)
def test_anomalies_from_a_reference_period(period, calendar):
    y = Y.assign_coords(time=dates(60, calendar=calendar))
    expected = y.groupby("time.month") - y[12:48].groupby("time.month").mean()
    assert_same(xregr.anomalies(y, reference=period), expected.drop_vars("month"))


def lag_one(values, steps):
    """Products of neighbours, as many as a record without gaps would have, over the squares."""
    paired = np.diff(steps) == 1
    return (values[1:] * values[:-1])[paired].mean() * (len(values) - 1) / (values @ values)


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_ar1_follows_santer_and_bretherton(gaps):
    y, x = red_noise(120, 4, 0.6), red_noise(120, 4, 0.7, seed=1)
    y = y.where(np.random.default_rng(0).random(y.shape) >= gaps)
    for result, predictor in (
        (xregr.trend(y, errors="ar1"), y.time),
        (xregr.fit(y, x, errors="ar1"), x),
    ):
        for got, b, a, t in each_cell(result, y, predictor, y.time):
            e = less(b, sm.add_constant(a - a.mean()))
            n_eff = len(a) * (1 - lag_one(e, t)) / (1 + lag_one(e, t))
            stderr = np.sqrt(e @ e / (n_eff - 2) / (len(a) * a.var()))
            pvalue = 2 * scipy.stats.t.sf(abs(np.polyfit(a, b, 1)[0]) / stderr, n_eff - 2)
            check(got, n_eff=n_eff, stderr=stderr, pvalue=pvalue)
    for got, b, a, t in each_cell(xregr.corr_test(y, x, errors="ar1"), y, x, y.time):
        memory = lag_one(a - a.mean(), t) * lag_one(b - b.mean(), t)
        n_eff, r = len(a) * (1 - memory) / (1 + memory), np.corrcoef(a, b)[0, 1]
        statistic = r * np.sqrt((n_eff - 2) / (1 - r**2))
        check(got, n_eff=n_eff, pvalue=2 * scipy.stats.t.sf(abs(statistic), n_eff - 2))


@pytest.mark.parametrize("errors", ["auto", "iid", "ar1"])
@pytest.mark.parametrize("alternative", ALTERNATIVES)
def test_errors_p_values_and_intervals_agree(errors, alternative):
    y, x = red_noise(60, 300, 0.5), red_noise(60, 300, 0.5, seed=1)
    options = {"errors": errors, "alternative": alternative, "level": 0.7}
    for result in (xregr.trend(y, **options), xregr.fit(y, x, **options)):
        t = scipy.stats.t(result.dof.values)
        below, above = (tail((result.slope / result.stderr).values) for tail in (t.cdf, t.sf))
        tails = {"less": below, "greater": above, "two-sided": 2 * np.minimum(below, above)}
        check(result, pvalue=tails[alternative])
        assert ((result.pvalue < 0.3) == ((result.ci_low > 0) | (result.ci_high < 0))).all()
        assert result.pvalue.errors.startswith(errors)


@pytest.mark.parametrize("dim", [["lat", "lon"], ("time", "lon"), ...])
def test_several_dimensions_are_pooled(dim):
    y, x = field(6), field(6, seed=1)
    dims = list(y.dims if dim is ... else dim)
    flat = [r.stack(sample=dims, create_index=False) for r in (y, x)]
    result = xregr.linregress(y, x, dim).assign(r=xregr.corr(y, x, dim))
    for got, b, a in each_cell(result, *flat, dim="sample"):
        line = scipy.stats.linregress(a, b)
        check(got, **line._asdict(), r=line.rvalue)


def test_default_errors_depend_on_what_is_reduced():
    y, x = field(6), field(6, seed=1)
    pattern = xregr.corr_test(y, x, ["lat", "lon"])
    assert pattern.pvalue.isnull().all() and pattern.rvalue.notnull().all()
    y, x = (r.drop_vars("time").rename(time="member") for r in (Y, X))
    assert_same(xregr.fit(y, x, "member").pvalue, xregr.linregress(Y, X).pvalue)


def test_area_weights_are_the_cosine_of_latitude():
    y, x = field(3, (5, 6)), field(3, (5, 6), seed=1)
    expected = xr.corr(y, x, ["lat", "lon"], weights=np.cos(np.deg2rad(y.lat)))
    assert_same(xregr.corr(y, x, ["lat", "lon"], weights="area"), expected)


@each_verb
def test_weights_have_no_scale_and_zero_drops_a_sample(verb):
    kept = WEIGHTS > 0.3
    kept[[0, -1]] = True
    got = verb(Y, X, weights=(1e6 * WEIGHTS).where(kept, 0))
    expected = verb(Y.where(kept), X, weights=WEIGHTS)
    if "time" in got.dims:
        got, expected = (r.where(kept & WEIGHTS.notnull()) for r in (got, expected))
    assert_same(got, expected)


@each_verb
@pytest.mark.parametrize(("min_count", "needed"), [(45, 45), (0.75, 45), (52, 52), (1.0, 60)])
def test_min_count(verb, min_count, needed):
    y, x = field(), INDEX.fillna(0)
    got, everywhere = verb(y, x, min_count=min_count), verb(y, x)
    expected = everywhere.where(y.count("time") >= needed)
    if isinstance(got, xr.Dataset):
        expected["n"] = y.count("time")
    assert_same(got, expected)


def test_a_dataset_names_its_predictor_and_weights():
    result = xr.Dataset({"tas": Y, "x": X, "w": WEIGHTS}).regr.corr("x", weights="w")
    assert list(result) == ["tas"]
    assert_same(result.tas, xregr.corr(Y, X, weights=WEIGHTS))
