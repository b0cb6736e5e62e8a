"""The table of coefficients, and the paragraph of methods."""

import numpy as np
import pytest
import statsmodels.api as sm
import xarray as xr
from numpy.testing import assert_allclose

import xregr
from tests.support import dates, field, no_computing, series

Y = field(shape=(3, 2), gaps=0) + 5
X = series(np.random.default_rng(1).standard_normal(60), name="enso", units="m")


def test_coefficients_of_a_few_stations_equal_statsmodels():
    y = Y.isel(lon=0, drop=True).rename(lat="station").assign_coords(station=["a", "b", "c"])
    table = y.assign_attrs(units="K").regr.fit(["time", X], errors="iid").regr.summary()
    design = np.column_stack([np.arange(60) / 12, X, np.ones(60)])
    expected, own = sm.OLS(y.sel(station="b").values, design).fit(), table.loc["b"]
    assert own["units"].to_dict() == {"time": "K year-1", "enso": "K m-1", "intercept": "K"}
    assert_allclose(
        own[["estimate", "stderr", "pvalue"]].T, [expected.params, expected.bse, expected.pvalues]
    )
    assert_allclose(own[["ci_low", "ci_high"]], expected.conf_int())
    assert_allclose(own["statistic"], expected.tvalues)
    assert list(y[:, 0].regr.trend(degree=2).regr.summary().index) == [
        "slope",
        "slope^2",
        "intercept",
    ]


def test_the_intercepts_interval_is_that_of_the_line_at_zero():
    fit = Y[:, 0, 0].regr.fit(X, degree=2)
    row, line = fit.regr.summary().loc["intercept"], fit.regr.predict(0, interval="confidence")
    assert_allclose([row["ci_low"], row["ci_high"]], [line.ci_low, line.ci_high])
    assert np.isnan(fit.sel(degree=1).regr.summary().loc["intercept", "ci_low"])


def test_a_distributions_parameters_have_rows():
    fit = series(np.random.default_rng(0).gumbel(size=60), 1950 + np.arange(60)).regr.gev()
    row = fit.regr.summary().loc["shape"]
    assert (row["estimate"], row["stderr"]) == (fit["shape"], fit.shape_stderr)


def test_a_broken_line_lists_its_change():
    fit = Y[:, 0, 0].regr.trend(breaks=[2002])
    table = fit.regr.summary()
    assert list(table.index) == ["slope 0", "slope 1", "change at 2002", "intercept"]
    assert table.loc["change at 2002", "pvalue"] == fit.change_pvalue
    assert "breaks fixed at 2002" in fit.regr.methods()


@pytest.mark.parametrize(
    ("call", "phrases"),
    [
        (lambda y: y.regr.trend(), ["2000-01 to 2004-12 by least squares", "as monthly means"]),
        (
            lambda y: y.regr.fit(["time", X], lag={"enso": 2}),
            ["time and enso", "2 for enso", "2000-03"],
        ),
        (lambda y: y.regr.fit(X, errors="hac", maxlags=4), ["lag 4 (Newey", "No seasonal cycle"]),
        (
            lambda y: y.regr.trend(given=X, by="month", null=1),
            ["enso fixed", "Each month", "against 1"],
        ),
        (lambda y: y.regr.trend(method="theil-sen", seasonal=False), ["Sen 1968"]),
        (
            lambda y: y.regr.corr_test(X, lag=range(9)).regr.best_lag(),
            ["9 values from 0 to 8", "Davies"],
        ),
        (lambda y: y.regr.trend(window=[30, 40]), ["windows of 30 and 40 steps"]),
        (lambda y: y.regr.trend(window=[30, 40]).isel(window=1), ["windows of 40 steps"]),
        (lambda y: y.regr.trend().regr.agreement("lon"), ["2004-12 by least squares", "Each lon"]),
        (lambda y: y.regr.corr(X, detrend=1).to_dataset(), ["degree 1 in time"]),
        (lambda y: y.to_dataset().regr.trend(level=0.9), ["trend of tas", "90%"]),
        (lambda y: y.assign_coords(time=dates(60, "D")).regr.trend(), ["2000-01-01 to 2000-02-29"]),
    ],
)
def test_methods_of_a_reopened_result(call, phrases, tmp_path):
    call(Y).to_netcdf(tmp_path / "result.nc")
    with xr.open_dataset(tmp_path / "result.nc", chunks={}) as result, no_computing():
        text = result.regr.methods()
    for phrase in (*phrases, f"xregr {xregr.__version__}."):
        assert phrase in text


def test_methods_of_a_tree_joins_the_nodes_that_are_alike():
    nodes = {"a": Y, "b": 2 * Y, "c": Y[:36]}
    tree = xr.DataTree.from_dict({path: y.to_dataset() for path, y in nodes.items()})
    first, second = tree.regr.trend().regr.methods().split("\n\n")
    assert first.startswith("/a, /b: ")
    assert "to 2002-12" in second
