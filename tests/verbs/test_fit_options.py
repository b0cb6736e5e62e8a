"""Time as a predictor, lags by name, windows, per cent, fields as null and trees of predictors."""

import numpy as np
import pytest
import statsmodels.api as sm
import xarray as xr
from numpy.testing import assert_allclose
from scipy import stats

from tests.support import assert_same, dates, each_cell, field, no_computing, series

RNG = np.random.default_rng(14)
LONGER = dates(80, start="1999-01-01")
ENSO = series(RNG.standard_normal(80), LONGER, "enso", units="K")
AOD = series(RNG.standard_normal(80), LONGER, "aod", units="m")
Y = (field(shape=(2, 2)) + 10).assign_attrs(units="K")
YEARS = series(np.arange(60) / 12)
LAGS = {"enso": 4, "aod": 7}


def shifted(x, lag):
    return x.shift(time=lag).sel(time=Y.time)


def ols(y, *columns):
    return sm.OLS(y, sm.add_constant(np.column_stack(columns))).fit()


def reopened(result, folder):
    result.to_netcdf(folder / "result.nc")
    return xr.load_dataset(folder / "result.nc")


def test_time_and_lags_by_name_equal_statsmodels(tmp_path):
    fit = reopened(Y.regr.fit(["time", ENSO, AOD], lag=LAGS, errors="iid"), tmp_path)
    assert fit.lag.values.tolist() == [0, 4, 7]
    assert fit.predictor_units.values.tolist() == ["year", "K", "m"]
    columns = (YEARS, shifted(ENSO, 4), shifted(AOD, 7))
    x = xr.Dataset({"enso": ENSO, "aod": AOD})
    found = fit.regr.predict(x, interval="confidence").sel(time=Y.time)
    parts = fit.regr.contributions({"enso": ENSO, "aod": AOD}).sel(time=Y.time)
    assert parts.units == "K"
    for cell, y, *own in each_cell(fit.assign(found).assign(parts=parts), Y, *columns):
        expected = ols(y, *own)
        assert_allclose([cell.intercept, *cell.slope], expected.params)
        assert_allclose(cell.pvalue, expected.pvalues[1:])
        line = expected.get_prediction(sm.add_constant(np.column_stack(columns)))
        assert_allclose(cell.predicted, line.predicted_mean)
        assert_allclose(cell.ci_low, line.conf_int()[:, 0])
        away = np.column_stack(columns) - np.mean(own, axis=1)
        assert_allclose(cell.parts.T, away * expected.params[1:], atol=1e-12)


@pytest.mark.parametrize(
    "time",
    [
        dates(60),
        dates(60, calendar="360_day"),
        dates(60, "D"),
        1950 + np.arange(60),
        xr.Variable(
            "time", 30.0 * np.arange(60), {"units": "days since 2000-1-1", "calendar": "360_day"}
        ),
    ],
)
def test_time_as_a_predictor_is_the_trend(time):
    y, x = Y.assign_coords(time=time), ENSO[:60].assign_coords(time=time)
    trend = y.regr.trend(given=x, seasonal=False, errors="iid")
    fit = y.regr.fit({"drift": "time", "enso": x}, errors="iid")
    assert_allclose(fit.slope.sel(predictor="drift"), trend.slope)
    assert_allclose(
        fit.regr.predict({"enso": x}),
        (y - y.regr.residuals(["time", x])).fillna(fit.regr.predict(x)),
    )
    alone = y.regr.fit("time")
    assert alone.slope.units == "K year-1"
    assert_allclose(alone.regr.predict(y.time), y.regr.trend(seasonal=False).regr.predict(y))
    assert_allclose(y.regr.fit(x, given="time").slope, fit.slope.sel(predictor="enso"))


def test_time_names_a_records_years_and_is_never_lagged():
    y, x = (a.assign_coords(time=1950 + np.arange(60)).rename(time="year") for a in (Y, ENSO[:60]))
    fit = y.regr.fit(["time", x], lag=2)
    assert_same(fit, y.regr.fit(["time", x], lag={"enso": 2}))
    assert fit.predictor.values.tolist() == ["time", "enso"]
    at = fit.regr.predict({"time": [2020, 2030], "enso": [0, 0]})
    assert_allclose(at[1] - at[0], 10 * fit.slope[0])


@pytest.mark.parametrize(
    ("freq", "years"), [("YS", 2000 + np.arange(60)), ("MS", 2000 + np.arange(0.5, 60) / 12)]
)
def test_a_fit_on_plain_years_takes_predictors_with_dates(freq, years):
    y = Y[:60, 0, 0].fillna(10).assign_coords(time=years)
    x = ENSO[:60].assign_coords(time=xr.date_range("2000", periods=60, freq=freq))
    fit = y.regr.fit(["time", x])
    assert_allclose(fit.regr.predict(x), y - y.regr.residuals(["time", x]))
    assert_allclose(fit.regr.contributions(x)[0], fit.slope[0].item() * (years - years.mean()))


@pytest.mark.parametrize("seasonal", [False, True])
def test_residuals_leave_in_what_is_given(seasonal):
    y = Y + Y.time.copy(data=0.1 * np.arange(Y.time.size))
    options = {"lag": {"enso": 2}, "seasonal": seasonal}
    parts = y.regr.fit(["time", ENSO], **options).regr.contributions(ENSO)
    adjusted = y.regr.residuals(ENSO, given="time", **options)
    part = parts.sel(predictor="enso").where(y.notnull())
    assert_allclose(adjusted, y - part + part.mean("time"))


def test_dates_may_be_listed_beside_other_predictors():
    fit = Y.regr.fit(["time", ENSO])
    at = fit.regr.predict({"time": ["2000-01", "2010-01"], "enso": [0, 0]})
    assert_allclose(at, [fit.intercept, fit.intercept + 10 * fit.slope[0]])


def test_each_window_is_that_window_alone():
    result = Y.regr.trend(window=[15, 30], min_count=10)
    for window in (15, 30):
        alone = Y.regr.trend(window=window, min_count=10)
        assert_same(result.sel(window=window, drop=True)[list(alone)], alone)
    both = Y.regr.corr(ENSO, window=[3, 4], lag=[0, 1], by="month")
    own = both.sel(window=4, lag=1, month=2, drop=True)
    assert_same(
        own, Y.regr.corr(ENSO, window=4, lag=[0, 1], by="month").sel(lag=1, month=2, drop=True)
    )


@pytest.mark.parametrize("method", ["ols", "theil-sen"])
@pytest.mark.parametrize("sign", [1, -1])
def test_relative_slopes_are_in_per_cent_of_the_mean(method, sign, tmp_path):
    y = sign * Y
    plain = y.regr.fit(ENSO, method=method)
    fit = reopened(y.regr.fit(ENSO, method=method, relative=True), tmp_path)
    for name in {"slope", "stderr", "ci_low", "ci_high"} & set(plain):
        assert_allclose(fit[name], 100 * plain[name] / Y.mean("time"))
        assert fit[name].units == "% K-1"
    assert_allclose(fit.pvalue, plain.pvalue)
    assert_same(fit.regr.predict(ENSO), plain.regr.predict(ENSO))


def test_anomalies_have_no_relative_slope():
    assert (Y - Y.mean("time")).regr.trend(relative=True).slope.isnull().all()


@pytest.mark.parametrize("alternative", ["two-sided", "less"])
def test_a_field_as_null(alternative):
    null = (0.1 * Y.lat / 30 + Y.lon / 900).drop_attrs()
    fit = Y.regr.fit(ENSO, null=null[::-1].T, errors="iid", alternative=alternative)
    for cell, y, x in each_cell(fit.assign(null=null), Y, shifted(ENSO, 0)):
        expected = stats.linregress(x, y - cell.null.item() * x, alternative=alternative)
        assert_allclose(cell.pvalue, expected.pvalue)
        assert_allclose(cell.slope, expected.slope + cell.null)
    both = xr.Dataset({"a": Y, "b": 2 * Y})
    assert_allclose(both.regr.trend(null=both.regr.trend()).b_pvalue, 1)


def test_trees_pair_by_path():
    other = field(48, (3, 2), seed=1, time=dates(48, calendar="noleap"))
    ys = {"a": Y, "group/b": other}
    xs = {"a": ENSO, "group/b": series(RNG.standard_normal(48), other.time, "enso")}
    noises = {path: field(200, y.shape[1:], gaps=0, seed=2) for path, y in ys.items()}
    y, x, noise = (
        xr.DataTree.from_dict({path: a.to_dataset() for path, a in own.items()})
        for own in (ys, xs, noises)
    )
    y["areas"] = xr.Dataset({"area": Y.isel(time=0, drop=True)})
    fit, trend = y.regr.fit(x), y.regr.trend(noise=noise)
    mixed, line = y.regr.fit({"time": "time", "enso": x}), fit.regr.predict(x)
    for path, own in ys.items():
        alone = own.regr.fit([xs[path]])
        assert_allclose(fit[path].tas_slope, alone.slope)
        assert_allclose(line[path].tas, alone.regr.predict(xs[path]))
        assert_allclose(y.regr.corr(x)[path].tas, own.regr.corr(xs[path]))
        assert_allclose(mixed[path].tas_slope, own.regr.fit(["time", xs[path]]).slope)
        assert_allclose(trend[path].tas_stderr, own.regr.trend(noise=noises[path]).stderr)
    with pytest.raises(ValueError, match="Node '/a': x has no data at this node"):
        y.regr.fit(x.drop_nodes("a"))


@pytest.mark.parametrize(
    "call",
    [
        lambda y: y.regr.fit(["time", ENSO, AOD], lag=LAGS).regr.contributions(
            {"enso": ENSO, "aod": AOD}
        ),
        lambda y: y.regr.trend(window=[20, 30], min_count=10, relative=True),
        lambda y: y.regr.trend(method="theil-sen", relative=True),
        lambda y: y.regr.trend(null=(2 * y).regr.trend().slope.drop_attrs()),
    ],
)
def test_lazy_equals_eager(call):
    with no_computing():
        lazy = call(Y.chunk(time=25))
    assert_same(lazy, call(Y), rtol=1e-7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Y.regr.fit([ENSO], lag={"nao": 1}), "can lag are \\['enso'\\]"),
        (lambda: Y.regr.fit([ENSO], lag={"enso": [1, 2]}), "one whole number"),
        (lambda: Y.regr.fit("time", lag=1), "not time"),
        (lambda: Y.regr.trend(window=[10, 1]), "at least 2"),
        (lambda: Y.regr.trend(window=range(2, 10**9)), "limit of 1,000"),
        (lambda: Y.regr.fit(ENSO, relative=True, standardize=True), "Drop one"),
        (lambda: Y.regr.trend(null=Y), "varies along \\['time'\\]"),
        (lambda: Y.regr.trend(null=Y.regr.trend(per="decade").slope), "takes 'null' in 'K year-1'"),
        (lambda: Y.regr.trend(null=Y[0], method="theil-sen"), "against one slope"),
        (lambda: Y.regr.bootstrap(null=Y[0]), "finite number"),
        (lambda: Y.regr.fit(AOD).regr.predict(AOD.assign_attrs(units="mm")), "in 'm', not in 'mm'"),
        (lambda: Y.regr.fit([AOD]).regr.predict(AOD.assign_attrs(units="mm")), "not in 'mm'"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def undecoded(data):
    variable = xr.coders.CFDatetimeCoder().encode(data.time.variable.to_base_variable())
    return data.assign_coords(time=variable)


def stacked(data):
    table = xr.DataArray(
        data.values.reshape(5, 12), {"year": range(2000, 2005), "month": range(1, 13)}
    )
    return table.stack(time=["year", "month"])


@pytest.mark.parametrize("relabel", [undecoded, stacked])
@pytest.mark.parametrize("by", ["month", "season"])
def test_a_fit_by_month_finds_each_dates_month(relabel, by):
    y, x = Y.fillna(10), shifted(ENSO, 0)
    for fit in (y.regr.fit(x, by=by, lag=1), y.regr.trend(by=by)):
        found, expected = (fit.regr.predict(at, interval="confidence") for at in (relabel(x), x))
        assert found.predicted.dims == expected.predicted.dims
        assert_allclose(found.ci_low, expected.ci_low)


def test_each_run_of_a_tree_branches_at_its_own_time():
    control = series(np.arange(400.0), dates(400, "YS", "0001-01-01", "noleap"), "tas")
    run = series(np.zeros(5), dates(5, "YS", "1850-01-01", "noleap"), "tas").to_dataset()
    run.attrs["parent_time_units"] = "days since 0001-01-01"
    years = {"a": 0, "b": 200}
    runs = {path: run.assign_attrs(branch_time_in_parent=365 * n) for path, n in years.items()}
    drift = xr.DataTree.from_dict(dict.fromkeys(years, control.to_dataset())).regr.trend()
    found = drift.regr.predict(xr.DataTree.from_dict(runs), offset="branch")
    for path, first in years.items():
        assert_allclose(found[path].tas, first + np.arange(5), atol=1e-9)


def test_x_intercept_at_a_value():
    assert_same(*(Y.regr.fit(x).regr.x_intercept(y=1) for x in (ENSO, [ENSO])))
    found = Y.regr.fit(ENSO, errors="iid").regr.x_intercept(y=9.5)
    assert_same(found, (Y - 9.5).regr.fit(ENSO, errors="iid").regr.x_intercept())
    for cell, y, x in each_cell(found, Y, shifted(ENSO, 0)):
        assert_allclose(ols(y, x).predict([1, cell.x_intercept]), 9.5)


def test_x_intercept_at_each_cells_own_value():
    limit = Y.mean("time", keep_attrs=True) + 0.1
    expected = (Y - limit).regr.fit(ENSO).regr.x_intercept()
    assert_same(Y.regr.fit(ENSO).regr.x_intercept(y=limit[::-1]), expected)
    found = Y.to_dataset().regr.fit(ENSO).regr.x_intercept(y=limit.to_dataset())
    assert_allclose(found.tas_x_intercept, expected.x_intercept)
    with pytest.raises(ValueError, match="in 'K', not in 'degC'"):
        Y.regr.fit(ENSO).regr.x_intercept(y=limit.assign_attrs(units="degC"))


@pytest.mark.parametrize(
    ("time", "years"),
    [
        (1950 + np.arange(60), 1950 + np.arange(60)),
        (dates(60, "YE", "1950-01-01", "360_day"), 1950 + np.arange(60)),
        (dates(60), 2000 + (np.arange(60) + 0.5) / 12),
    ],
)
def test_the_year_in_which_a_trend_reaches_a_value(time, years):
    y = series(np.arange(60) + np.random.default_rng(0).standard_normal(60), time)
    found = y.regr.trend(per="decade", seasonal=False).regr.x_intercept(y=100)
    assert_allclose(ols(y.values, years).predict([1, found.when]), 100)
    assert_allclose(found.when_high - found.when_low, 10 * (found.ci_high - found.ci_low))


@pytest.mark.parametrize("values", [2.0, [1.0, 2.0]])
def test_a_bare_quantity_must_be_in_the_fits_units(values):
    quantity, fit = pytest.importorskip("pint").Quantity, Y.regr.fit(ENSO)
    assert_same(fit.regr.predict(quantity(values, "K")), fit.regr.predict(values))
    with pytest.raises(ValueError, match="in 'K', not in 'degree_Celsius'"):
        fit.regr.predict(quantity(values, "degC"))
