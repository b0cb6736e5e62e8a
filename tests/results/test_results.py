"""What can be asked of a result: predict, x_intercept, significant and summary."""

import numpy as np
import pytest
import scipy.stats
import statsmodels.api as sm
import xarray as xr
from numpy.testing import assert_allclose

from tests.support import assert_same, dates, each_cell, field, no_computing, red_noise, series


def noise(seed, name, steps=60):
    return series(np.random.default_rng(seed).normal(2, 1, steps), name=name, units="hPa")


A, B = noise(1, "a"), noise(2, "b")
MODELS = {
    "line": (A, {}, lambda a, b: [a]),
    "standardized": (A, {"standardize": True}, lambda a, b: [a]),
    "several": ([A, B], {}, lambda a, b: [a, b]),
    "cubic": (A, {"degree": 3}, lambda a, b: [a, a**2, a**3]),
    "several squared": ([A, B], {"degree": 2}, lambda a, b: [a, a**2, b, b**2]),
    "hc3": ([A, B], {"errors": "hc3"}, lambda a, b: [a, b]),
    "origin": (A, {"intercept": False, "degree": 2}, lambda a, b: [a, a**2]),
}


@pytest.mark.parametrize("model", MODELS)
def test_predictions_of_a_reopened_fit_equal_statsmodels(model, tmp_path):
    x, options, columns = MODELS[model]
    y = field() + A
    y.regr.fit(x, **{"errors": "iid", "level": 0.9, **options}).to_netcdf(tmp_path / "fit.nc")
    new = {"a": [-3.0, 2, 9], "b": [0.0, 1, 2]}
    with xr.open_dataset(tmp_path / "fit.nc", chunks={}) as fit, no_computing():
        line, sample = (fit.regr.predict(new, interval=i) for i in ("confidence", "prediction"))
    result = line.assign(low=sample.ci_low, high=sample.ci_high).compute()

    def design(a, b):
        return np.column_stack(
            [np.ones(len(a))] * options.get("intercept", True) + columns(np.array(a), np.array(b))
        )

    for cell, ys, a, b in each_cell(result, y, A, B):
        fitted = sm.OLS(ys, design(a, b)).fit(
            cov_type="HC3" if model == "hc3" else "nonrobust", use_t=True
        )
        expected = fitted.get_prediction(design(**new)).summary_frame(alpha=0.1)
        assert_allclose(cell.to_dataarray().T, expected.drop(columns="mean_se"), rtol=1e-8)


def test_prediction_and_residuals_add_up_to_y():
    y, x = field(), {"a": A, "f": field(seed=4).isel(lat=slice(None, None, -1))}
    predicted = y.regr.fit(x).regr.predict(x)
    assert predicted.dims == y.dims
    assert predicted.attrs == {"long_name": "predicted tas", "units": "K"}
    assert_same(y - predicted, y.regr.residuals(x))


@pytest.mark.parametrize(
    "time",
    [
        dates(60),
        dates(60, "YS", calendar="360_day"),
        dates(60, "D", calendar="noleap"),
        dates(60, "6h"),
        np.arange(1950, 2010),
        1950 + (np.arange(60) + 0.5) / 12,
        np.arange(60) * 0.25,
    ],
)
@pytest.mark.parametrize("degree", [1, 2])
def test_a_reopened_trend_gives_what_detrend_removes(time, degree, tmp_path):
    y = field(time=time, gaps=0)
    per = "year" if time[0] == 0 else "decade"
    y.regr.trend(per=per, degree=degree).to_netcdf(tmp_path / "trend.nc")
    trend = xr.load_dataset(tmp_path / "trend.nc")
    expected = y - y.regr.detrend(degree=degree)
    assert_same(trend.regr.predict(y), expected, atol=1e-8)
    assert_same(trend.regr.predict(y.time[::12]), expected[::12], atol=1e-8)


def test_a_trend_at_dates_and_years():
    trend = series(np.arange(50.0), dates(50, "YS")).regr.trend(per="century")
    for x in ("2100-03-01", 2100, np.datetime64("2100-01-01")):
        assert_allclose(trend.regr.predict(x), 100)
    assert_allclose(trend.regr.predict([2100, 2101]), [100, 101])
    assert_allclose(trend.regr.predict(dates(12, start="2100")).mean(), 100)


@pytest.mark.parametrize("offset", [-1650, "0200-01-01"])
def test_drift_is_evaluated_from_the_branch(offset):
    years = np.arange(500.0)
    control = series(1e-4 * years**2, dates(500, "YS", "0001-01-01", "noleap"))
    run = series(np.zeros(30), dates(30, "YS", "1850-01-01", "noleap"))
    drift = control.regr.trend(degree=2).regr.predict(run, offset=offset)
    assert_allclose(drift, control[199:229])
    assert drift.indexes["time"].equals(run.indexes["time"])


def test_prediction_follows_the_lag_and_the_month():
    assert_same(
        (2 * A.shift(time=3)).regr.fit(A, lag=3).regr.predict(A).drop_vars("lag"),
        2 * A.shift(time=3),
    )
    several = A.shift(time=3).regr.fit(A, lag=[1, 3]).regr.predict(A)
    assert_same(several.sel(lag=3, drop=True), A.shift(time=3))
    y = A * A.time.dt.month
    assert_same(y.regr.fit(A, by="month").regr.predict(A), y)
    y = series(np.arange(60.0)) * A.time.dt.month
    assert_same(y.regr.trend(by="month").regr.predict(y), y)


def test_a_dataset_keeps_its_names():
    fit = xr.Dataset({"tas": field(), "pr": field(seed=1)}).regr.fit(A)
    assert list(fit.regr.predict(1.5)) == ["tas", "pr"]
    assert "pr_ci_low" in fit.regr.predict(A, interval="confidence")
    assert "pr_x_intercept" in fit.regr.x_intercept()
    assert list(fit.regr.significant()) == ["tas_significant", "pr_significant"]
    assert_allclose(fit.regr.summary().loc[("pr", "slope"), "mean"], fit.pr_slope.mean())


@pytest.mark.parametrize("phi", [0, 0.6])
def test_default_intervals_cover(phi):
    y = red_noise(130, 3000, phi)
    trend = y[:100].regr.trend()
    for year in (1900, 1950, 2029):
        line = trend.regr.predict(year, interval="confidence")
        assert 0.92 < ((line.ci_low < 0) & (line.ci_high > 0)).mean() < 0.98
    sample = trend.regr.predict(2029, interval="prediction")
    assert 0.93 < ((sample.ci_low < y[-1]) & (sample.ci_high > y[-1])).mean() < 0.97


def test_gregory_regression():
    warming = series(6 * (1 - np.exp(-np.arange(150) / 40)), 1900 + np.arange(150), units="K")
    imbalance = 7.2 - 1.2 * warming + 0.3 * red_noise(150, 3000, 0.5)
    fit = imbalance.regr.fit(warming)
    crossing = fit.regr.x_intercept()
    assert crossing.x_intercept.units == "K"
    assert_allclose(crossing.x_intercept, -fit.intercept / fit.slope)
    assert 0.925 < ((crossing.ci_low < 6) & (crossing.ci_high > 6)).mean() < 0.975
    # Fieller's interval ends where the classical band touches 0.
    classical = imbalance[:, :5].regr.fit(warming, errors="iid")
    band = classical.regr.predict(classical.regr.x_intercept().ci_high, interval="confidence")
    assert_allclose(band.ci_high, 0, atol=1e-10)


def test_a_flat_line_has_no_bounds_on_its_crossing():
    crossing = B.regr.fit(A).regr.x_intercept()
    assert (crossing.ci_low, crossing.ci_high) == (-np.inf, np.inf)


def test_false_discovery_control_skips_missing_cells():
    p = xr.DataArray([0.01, np.nan, 0.04, 0.5, np.nan], dims="cell")
    marked = [int(p.regr.significant(alpha).sum()) for alpha in (0.029, 0.03, 0.059, 0.06, 0.5)]
    assert marked == [0, 1, 1, 2, 3]
    assert p.regr.significant(fdr=False).values.tolist() == [True, False, True, False, False]


def test_each_lag_and_group_is_its_own_field():
    y = field(240, (8, 9)) + 0.25 * noise(1, "a", 240)
    with no_computing():
        result = y.chunk(lat=3).regr.fit(noise(1, "a", 240), lag=[0, 1], by=y.time.dt.year // 2010)
        separate, together = result.regr.significant(), result.regr.significant(dim=...)
    p = result.pvalue.values
    assert 0 < separate.sum() < p.size
    by_field = scipy.stats.false_discovery_control(p.reshape(4, -1), axis=1).reshape(p.shape)
    assert (separate.values == (by_field <= 0.05)).all()
    assert (
        together.values.ravel() == (scipy.stats.false_discovery_control(p.ravel()) <= 0.05)
    ).all()


def test_fields_of_noise_rarely_hold_a_discovery():
    p = red_noise(100, 40_000, 0.6).regr.trend().pvalue.values.reshape(400, 100)
    found = xr.DataArray(p, dims=["trial", "cell"]).regr.significant(dim="cell").any("cell")
    assert 0.02 < found.mean() < 0.1


def test_summary_of_a_series_and_a_field():
    fit = (A + B**2).regr.fit([A, B])
    table = fit.regr.summary()
    assert table.loc["b", "estimate"] == fit.slope.sel(predictor="b")
    assert table.loc["b", "n"] == 60
    trend = field().where(lambda y: y.lat > -30).regr.trend(per="decade")
    row = trend.regr.summary().loc["slope"]
    assert (row["cells"], row["max"], row["units"]) == (8, trend.slope.max(), "K (10 year)-1")


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit: fit.regr.predict({"a": 1}), "lacks the predictors"),
        (lambda fit: fit.sel(predictor="a").regr.predict(1), "whole fit"),
        (lambda fit: fit.sel(predictor=["a"]).regr.predict(1), "whole fit"),
        (lambda fit: fit.regr.predict({"a": 1, "b": 1}, offset=3), "for trends"),
        (lambda fit: fit.regr.x_intercept(), "one straight line"),
        (lambda fit: fit[["slope"]].regr.significant(), "pvalue"),
        (
            lambda fit: fit.assign(slope=fit.slope.assign_attrs(xregr_format=99)).regr.summary(),
            "newer",
        ),
    ],
)
def test_what_a_result_cannot_answer_is_refused(ask, message):
    with pytest.raises(ValueError, match=message):
        ask(field().regr.fit([A, B]))


def test_accelerating_warming_is_significant(sample_data):
    tas = xr.load_dataset(sample_data / "a1b_air_temperature.nc").tas
    assert tas.mean(["latitude", "longitude"]).regr.trend().pvalue < 0.001
    assert tas.regr.trend().regr.significant().mean() > 0.85


def test_significant_refuses_what_is_no_pvalue():
    y = field()
    for estimate in (abs(y.regr.corr_detrended(A)), y.regr.trend().slope, y.regr.corr(A).chunk()):
        with pytest.raises(ValueError, match="needs p-values, not the"):
            estimate.regr.significant()
    for values in (y, y.chunk()):
        with pytest.raises(ValueError, match="from 0 to 1"):
            values.regr.significant().compute()


def test_the_mask_keeps_the_grid_mapping():
    result = field().assign_attrs(grid_mapping="pole").regr.trend()
    assert result.regr.significant().grid_mapping == "pole"


def test_seasons_of_ones_own_each_predict_their_line():
    y = field(gaps=0)
    trend = y.regr.trend(by=xr.groupers.SeasonGrouper(["DJFM", "JJAS"]), seasonal=False)
    summer = y[y.time.dt.month.isin([6, 7, 8, 9])].regr.trend(seasonal=False)
    assert_allclose(trend.regr.predict(y).sel(season="JJAS"), summer.regr.predict(y))


def test_a_dataset_paired_by_name_keeps_the_variables_that_it_shares():
    y = xr.Dataset({"a": A, "b": B})
    assert_same(y.regr.corr(y.assign(a=B)), xr.Dataset({"a": A.regr.corr(B), "b": 1.0}))


def test_an_offset_is_one_number_in_any_wrapping():
    trend = A.regr.trend()
    for offset in (np.array(10), xr.DataArray(10.0), [10]):
        assert_same(trend.regr.predict(A, offset=offset), trend.regr.predict(A, offset=10))
    for offset in ([10, 20], np.timedelta64(3, "D")):
        with pytest.raises(ValueError, match="one number of years"):
            trend.regr.predict(A, offset=offset)
    with pytest.raises(TypeError, match="Choose a node"):
        trend.regr.predict(xr.DataTree(A.to_dataset()))


def test_a_word_is_no_date():
    with pytest.raises(ValueError, match="at dates such as"):
        A.regr.trend().regr.predict("time")


def test_the_summary_of_a_matrix_has_a_row_for_each_pair():
    table = xr.Dataset({"a": A, "b": B}).regr.corr_matrix().regr.summary()
    assert_allclose(table.value["correlation (variable=a, other=b)"], np.corrcoef(A, B)[0, 1])
