"""Agreement, emergence, and results that were averaged. The ensembles are synthetic."""

import numpy as np
import pytest
import statsmodels.api as sm
import xarray as xr
from numpy.testing import assert_allclose

from tests.support import assert_same, dates, field, no_computing, series

YEARS = 1950 + np.arange(100)
WARMING = series((np.arange(100) / 50) ** 2, YEARS, "gmst", units="K")
PATTERN = xr.DataArray([0.05, 2, -3], {"lat": [-30.0, 0, 30]})
NOISE = xr.concat([field(100, (3, 2), 0, seed, YEARS) for seed in range(5)], "member")
RUNS = (NOISE + PATTERN * WARMING).rename("tas").assign_attrs(units="K")
RUNS[:, :, 0, 0] = RUNS[0, :, 1, 1] = np.nan


def reopened(result, folder, **options):
    result.to_netcdf(folder / "result.nc")
    return xr.open_dataset(folder / "result.nc", **options)


def test_agreement_equals_statsmodels(tmp_path):
    found = reopened(RUNS.regr.trend(errors="iid"), tmp_path).regr.agreement("member")
    assert found["mean"].units == found.spread.units == "K year-1"
    assert found.drop_vars("n").isel(lat=0, lon=0).to_dataarray().isnull().all()
    for cell in ({"lat": 0, "lon": 1}, {"lat": 1, "lon": 1}, {"lat": 2, "lon": 0}):
        runs = RUNS.isel(cell).dropna("member").values
        fits = [sm.OLS(run, sm.add_constant(YEARS)).fit() for run in runs]
        slopes, pvalues = np.array([(fit.params[1], fit.pvalues[1]) for fit in fits]).T
        alike = np.mean(np.sign(slopes) == np.sign(slopes.mean()))
        expected = [slopes.mean(), slopes.std(ddof=1), alike, np.mean(pvalues < 0.05), len(runs)]
        assert_allclose(found.isel(cell).to_dataarray(), expected)


def test_agreement_over_the_nodes_of_a_tree():
    def tree(*runs):
        return xr.DataTree.from_dict({f"m{i}": run.to_dataset() for i, run in enumerate(runs)})

    found = tree(*RUNS).regr.trend().regr.agreement("node")
    for name, expected in RUNS.regr.trend().regr.agreement("member").items():
        assert_allclose(found[f"tas_{name}"], expected)
    assert "period" not in tree(RUNS[0], RUNS[1, 50:]).regr.trend().regr.agreement("node").attrs
    for other, cause in ((RUNS[1, :, 1:], "one grid"), (RUNS[1].assign_attrs(units="m"), "units")):
        with pytest.raises(ValueError, match=cause):
            tree(RUNS[0], other).regr.trend().regr.agreement("node")


def test_a_tree_of_series_has_results_to_work_on():
    y = RUNS[1, :, 1, 1].reset_coords(drop=True)
    fit, own = xr.DataTree.from_dict({"a": y.to_dataset()}).regr.trend(), y.regr.trend()
    assert fit.regr.significant()["a"].tas_significant == own.regr.significant()
    assert fit.regr.x_intercept(y=3)["a"].tas_when == own.regr.x_intercept(y=3).when
    assert fit.regr.predict(2000)["a"].tas == own.regr.predict(2000)


def test_agreement_of_each_variables_correlation():
    r = xr.Dataset({"a": RUNS, "b": -RUNS}).regr.corr(WARMING)
    found = r.regr.agreement("member")
    assert_allclose(found.b_mean, r.b.mean("member"))
    assert_allclose(found.a_spread, r.a.regr.agreement("member").spread)


def test_emergence_equals_statsmodels(tmp_path):
    run = RUNS[1]
    found = reopened(run.regr.fit(WARMING), tmp_path).regr.emergence(WARMING, (1950, 1969), 1.5)
    assert found.units == "year"
    assert found[0].isnull().all()
    for lat in (1, 2):
        fit = sm.OLS(run[:, lat, 0].values, sm.add_constant(WARMING.values)).fit()
        away = abs(fit.fittedvalues - fit.fittedvalues[:20].mean())
        assert found[lat, 0] == YEARS[np.flatnonzero(away <= 1.5 * fit.scale**0.5)[-1] + 1]


def test_a_signal_that_returns_has_not_emerged():
    fit = RUNS[1, :, 2, 0].regr.fit(WARMING)
    x = series([0.0, 0, 5, 0, -5, 5, np.nan, 5], 2000 + np.arange(8))
    assert fit.regr.emergence(x, (2000, 2001)) == fit.regr.emergence(x[::-1], (2000, 2001)) == 2005
    assert fit.regr.emergence(x[:4], (2000, 2001)).isnull()


def test_emergence_on_months():
    y = series(np.arange(240) / 24 + np.tile([1, 0, 0, -1, 0], 48), dates(240, calendar="noleap"))
    fit = y.regr.trend(seasonal=False)
    months = np.floor(5.5 + 2 * fit.residual_std / (fit.slope / 12)) + 1
    assert_allclose(fit.regr.emergence(y, ("2000", "2000")), 2000 + (months + 0.5) / 12)
    assert y.regr.trend(by="month").regr.emergence(y, ("2000", "2000")).dims == ("month",)


@pytest.mark.parametrize(
    "call",
    [
        lambda y: y.regr.trend().regr.agreement("member"),
        lambda y: y.regr.trend(degree=2).regr.emergence(y, (1950, 1969)),
        lambda y: y.regr.fit(WARMING, dim=["member", "time"]).regr.emergence(WARMING, (1950, 1969)),
        lambda y: y.regr.fit(WARMING, lag=range(3)).regr.best_lag(),
    ],
)
def test_lazy_datasets_and_trees(call):
    expected = call(RUNS)
    with no_computing():
        lazy = call(RUNS.chunk(time=40, member=2))
    assert_same(lazy, expected, rtol=1e-7)
    node = call(xr.DataTree.from_dict({"model": RUNS.to_dataset()}))["model"]
    if isinstance(expected, xr.DataArray):
        assert_allclose(node.tas, expected)
    else:
        for name in expected:
            assert_allclose(node[f"tas_{name}"], expected[name])


TESTS = {
    "trend": lambda y: y.regr.trend(),
    "less": lambda y: y.regr.trend(alternative="less"),
    "corr": lambda y: y.regr.corr_test(WARMING),
    "ttest": lambda y: y.regr.ttest(WARMING > 1),
    "ranks": lambda y: y.regr.corr_test(WARMING, method="kendall"),
    "sen": lambda y: y.regr.trend(method="theil-sen"),
    "resampled": lambda y: y.regr.permutation_test(WARMING, n_resamples=99),
    "line": lambda y: y.regr.linregress(WARMING),
    "search": lambda y: y.regr.fit(WARMING, lag=[0, 1]).regr.best_lag(),
}


@pytest.mark.parametrize("name", TESTS)
def test_averaged_pvalues_are_refused_and_selected_ones_are_not(name, tmp_path):
    result = TESTS[name](RUNS)
    expected = result.regr.significant(fdr=False)
    for own in (result, reopened(result, tmp_path, chunks={})):
        alone = own.pvalue.mean("member", keep_attrs=True)
        for mean in (own.mean("member"), alone, own.median("lat")):
            with pytest.raises(ValueError, match="averaged"):
                mean.regr.significant().compute()
        for part in (own.isel(member=1), own.pvalue[1]):
            assert_same(part.regr.significant(fdr=False), expected[1])
        masked = own.where(own.lat < 99)
        assert_same(masked.isel(lat=1).regr.significant(fdr=False), expected.isel(lat=1))
        assert_same(masked.isel(member=1).regr.significant(fdr=False), expected[1])


@pytest.mark.parametrize("name", TESTS)
@pytest.mark.parametrize("keep_attrs", [True, False])
def test_results_that_were_joined_and_then_averaged_are_refused(name, keep_attrs, tmp_path):
    mean = xr.concat(list(map(TESTS[name], RUNS)), "run").mean("run", keep_attrs=keep_attrs)
    for own in (mean, reopened(mean, tmp_path, chunks={})):
        with pytest.raises(ValueError, match="averaged"):
            own.regr.significant().compute()


@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall"])
@pytest.mark.parametrize("title", ["rain", "Kendall's correlation of rain"])
def test_titles_do_not_decide_what_a_result_is(method, title):
    y, x = RUNS.assign_attrs(long_name=title), RUNS.isel(member=0, drop=True) ** 2
    assert ("pvalue_root" in y.regr.corr_test(x, method=method)) == (method != "pearson")
    retitled = y.regr.corr(x, method=method, lag=range(2)).assign_attrs(long_name="r")
    assert "rvalue" in retitled.regr.best_lag()
    assert "rvalue" not in y.regr.cov(x, lag=range(2)).regr.best_lag()


def test_a_map_of_averaged_results_has_no_stipples():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    result = RUNS.regr.trend()
    assert "stipples" in result.isel(member=1).regr.plot.map().artists
    mean = result.mean("member", keep_attrs=True)
    assert "stipples" not in mean.regr.plot.map().artists
    assert "significant" not in mean.regr.summary().index
    pyplot.close("all")
