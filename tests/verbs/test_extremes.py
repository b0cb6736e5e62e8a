import tracemalloc

import dask
import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr
from scipy import optimize, special
from scipy.stats import genextreme
from statsmodels.tools.numdiff import approx_hess

from tests.support import (
    assert_same,
    counting_reads,
    dates,
    each_cell,
    field,
    no_computing,
    red_noise,
)
from xregr.plots.estimates import estimates


def maxima(years, cells, shape, phi=0.0):
    noise = red_noise(years, cells, phi) * np.sqrt(1 - phi**2)
    return noise.copy(data=genextreme.ppf(special.ndtr(noise.values), -shape))


X = red_noise(60, 1, 0.5, seed=3)[:, 0].rename("index") + 2
Y = (300 + 2 * maxima(60, 3, 0.1) + X).where(red_noise(60, 3, 0, seed=4) < 1.5)
Y = Y.assign_attrs(units="K")


@pytest.mark.parametrize("shape", [-0.3, 0, 0.3])
def test_a_fixed_distribution_equals_scipys(shape):
    y = maxima(60, 3, shape)
    for cell, values in each_cell(y.regr.gev(False), y):
        own, theirs = [-cell["shape"], cell.location, cell.scale], genextreme.fit(values)
        np.testing.assert_allclose(own, theirs, atol=2e-4)
        assert genextreme.nnlf(np.array(own), values) <= genextreme.nnlf(theirs, values)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_covariate_gives_an_optimisers_maximum_and_curvature(scale, weighted):
    weights = (1 + X**2) ** weighted
    fit = Y.regr.gev(X, scale=scale, errors="iid", weights=weights if weighted else None)
    cell, y, x, w = next(each_cell(fit, Y - 300, X, weights))
    w = w / w.mean()

    def cost(p):
        return -w @ genextreme.logpdf(y, -p[2], p[0] + p[3] * x, np.exp(p[1] + p[-1] * x * scale))

    best = optimize.minimize(cost, [0, 1, 0.01, 1, 0][: 4 + scale], method="SLSQP", tol=1e-13).x
    own = [cell.location - 300, np.log(cell.scale), cell["shape"], cell.slope]
    errors = [cell.location_stderr, cell.scale_stderr / cell.scale, cell.shape_stderr, cell.stderr]
    if scale:
        own, errors = [*own, cell.log_scale_slope], [*errors, cell.log_scale_slope_stderr]
    np.testing.assert_allclose(own, best, atol=1e-5)
    variances = np.diag(np.linalg.inv(approx_hess(best, cost))) * (w @ w) / (len(y) - len(best))
    np.testing.assert_allclose(errors, np.sqrt(variances), 1e-3)


def test_levels_and_periods_equal_scipys_and_invert_each_other():
    fit = Y.regr.gev({"a": X, "b": np.sin(X.time)}, scale=True)
    at, periods = {"a": 3.0, "b": 0.5}, [1.5, 10, 100]
    point = xr.DataArray([3.0, 0.5], dims="predictor")
    law = genextreme(
        -fit["shape"], fit.regr.predict(at), fit.scale * np.exp(xr.dot(fit.log_scale_slope, point))
    )
    levels = fit.regr.return_level(periods, at, interval="confidence")
    np.testing.assert_allclose(levels.return_level, law.isf(1 / np.array(periods)[:, None]))
    assert levels.return_level.units == "K"
    for level, end in [
        ("return_level", "return_period"),
        ("ci_high", "ci_low"),
        ("ci_low", "ci_high"),
    ]:
        back = fit.regr.return_period(levels[level], at, interval="confidence")[end]
        np.testing.assert_allclose(back, back.period.broadcast_like(back), 1e-5)


def test_values_beyond_the_ends():
    bounded, heavy = (maxima(200, 1, shape)[:, 0].regr.gev(False) for shape in (-0.3, 0.3))
    top = (bounded.location - bounded.scale / bounded["shape"]).item()
    found = bounded.regr.return_period([top - 0.01, top + 0.01, 99, np.nan], interval="confidence")
    assert np.isinf(found.return_period).values.tolist() == [False, True, True, False]
    assert np.isinf(found.ci_low).values.tolist() == [False, False, True, False]
    assert found.isel(value=-1).to_dataarray().isnull().all()
    assert heavy.regr.return_period(-99) == 1


def test_cells_that_cannot_be_fitted_are_nan():
    y = maxima(40, 7, 0)
    y[:, 0], y[:, 1], y[3, 2], y[12:, 3], y[:, 4] = np.nan, 5, np.inf, np.nan, np.arange(40)
    # The likelihood of values that crowd against a ceiling has no maximum.
    y[:, 5] = -np.exp(2 * y[:, 5])
    fit = y.regr.gev()
    for values in (
        fit.slope,
        fit["shape"],
        fit.regr.return_period(1, 2000, interval="confidence").ci_low,
    ):
        assert values.notnull().values.tolist() == [False] * 6 + [True]
    assert fit.n.values.tolist() == [0, 40, 40, 12, 40, 40, 40]


@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_units_change_no_test(unit):
    names = ["pvalue", "shape", "log_scale_slope_pvalue", "dof", "n_eff"]
    assert_same(*((k * Y).regr.gev(k * X, scale=True)[names] for k in (unit, 1)), 1e-6)


@pytest.mark.parametrize("shape", [-0.4, -0.2, 0, 0.4])
@pytest.mark.parametrize("x", [False, None])
def test_convergence_and_coverage_in_fifty_years(shape, x):
    y = maxima(50, 2000, shape)
    fit = y.regr.gev(x)
    assert fit["shape"].notnull().mean() >= 0.99
    year = None if x is False else y.time[-1].item()
    levels = fit.regr.return_level([2, 20, 100], year, interval="confidence")
    true = levels.period.copy(data=genextreme.isf(1 / levels.period, -shape))
    covered = ((levels.ci_low < true) & (true < levels.ci_high)).mean("cell")
    assert ((covered >= 0.9) & (covered <= 0.99)).all()


@pytest.mark.parametrize("phi", [0, 0.5])
@pytest.mark.parametrize("shape", [-0.3, 0.3])
def test_false_alarms(phi, shape):
    y = maxima(100, 1500, shape, phi)
    for x in (None, red_noise(100, 1500, phi, 1)):
        both = y.regr.gev(x, scale=True)
        for pvalue in (y.regr.gev(x).pvalue, both.pvalue, both.log_scale_slope_pvalue):
            assert 0.01 <= (pvalue < 0.05).mean() <= 0.075


@pytest.mark.parametrize("shape", [-0.4, 0, 0.4])
@pytest.mark.parametrize("years", [30, 50])
def test_false_alarms_in_short_persistent_records(years, shape):
    pvalue = maxima(years, 2000, shape, 0.5).regr.gev().pvalue
    assert 0.02 <= (pvalue < 0.05).sum() / pvalue.count() <= 0.075


def test_a_pulse_says_little_of_the_scale():
    y = maxima(200, 1000, -0.2)
    fit = y.regr.gev(1.0 * (abs(y.time - 1950) < 2), scale=True)
    assert (fit.pvalue < 0.05).mean() <= 0.075
    assert (fit.log_scale_slope_pvalue < 0.05).mean() <= 0.075


@pytest.mark.parametrize("x", [X, False])
def test_chunks_and_datasets(x):
    at = None if x is False else X
    with no_computing():
        fit = Y.to_dataset(name="tas").chunk(time=25, cell=2).regr.gev(x)
        levels = fit.regr.return_level(50, at, interval="confidence")
    expected = Y.regr.gev(x).regr.return_level(50, at, interval="confidence")
    assert_same(levels.tas_ci_high, expected.ci_high, 1e-7)


iterating = pytest.mark.parametrize(
    "call",
    [
        lambda y, **o: y.regr.gev(scale=True, **o),
        lambda y, **o: np.exp(y).regr.poisson(**o),
        lambda y, **o: y.regr.trend(method="quantile", q=0.8, **o),
        lambda y, **o: y.regr.trend(method="quantile", q=[0.2, 0.8], **o),
    ],
)


@iterating
def test_a_group_equals_its_samples_alone(call):
    y = maxima(120, 3, 0)
    late = (y.time >= 1960).rename("late")
    names = ["slope", "stderr", "pvalue", "n"]
    grouped = call(y, by=late).sel(late=True, drop=True)
    assert_same(*(fit[names].drop_vars("origin") for fit in (grouped, call(y[60:]))), 1e-6)


@iterating
def test_each_chunk_is_read_once(call):
    lazy, reads = counting_reads(Y - 300, {"time": 20})
    assert_same(call(lazy).slope, call(Y - 300).slope, 1e-6)
    assert len(reads) == 3


@iterating
def test_memory_does_not_grow_with_the_grid(call):
    y, peaks = maxima(400, 5200, 0).astype("float32"), []
    call(y[:, :2])
    for data in (y, xr.concat([y] * 3, "cell")):
        with dask.config.set(num_workers=1):
            tracemalloc.start()
            call(data)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0] < 200e6


@iterating
def test_results_work_after_saving(call, tmp_path):
    fit = call(field(time=np.arange(1950, 2010)))
    fit.to_netcdf(tmp_path / "fit.nc")
    saved = xr.load_dataset(tmp_path / "fit.nc")
    predicted = saved.regr.predict(2020, interval="confidence")
    assert predicted.ci_low.notnull().all()
    assert_same(predicted, fit.regr.predict(2020, interval="confidence"))
    assert_same(saved.regr.significant(), fit.regr.significant())
    assert saved.regr.summary().equals(fit.regr.summary())
    if "shape" in fit:
        assert_same(saved.regr.return_level(20, [2020]), fit.regr.return_level(20, [2020]))
    matplotlib.use("Agg")
    saved.regr.plot.map()
    plt.close("all")


def test_maps_of_the_other_parameters():
    y = field(time=np.arange(1950, 2010), gaps=0)
    fit = (y * np.exp((y.time - 1950) / 20)).regr.gev(scale=True)
    (panel,) = estimates(fit, "log_scale_slope", None, 0.05, True)
    assert panel.data["significant"].any()
    y.regr.gev(False).regr.plot.map()
    plt.close("all")


@pytest.mark.parametrize(
    ("freq", "by", "block"), [("YS", None, "year"), ("MS", None, "month"), ("MS", "month", "year")]
)
def test_titles_name_the_maxima_and_their_block(freq, by, block, tmp_path):
    y = maxima(360, 1, 0).assign_coords(time=dates(360, freq, calendar="noleap"))
    xr.Dataset({"heat": y, "rain": y}).regr.gev(by=by).to_netcdf(tmp_path / "fit.nc")
    saved = xr.load_dataset(tmp_path / "fit.nc")
    assert "maxima" not in saved.attrs
    fit = saved.regr
    assert fit.predict(2000).rain.long_name == "predicted location of rain"
    assert fit.return_level(50, 2000).rain.long_name == f"50-{block} return level of rain"
    period = fit.return_period(3, 2000).heat
    assert (period.long_name, period.units) == ("return period of heat above 3", block)


def test_the_summary_has_each_parameter():
    fit = Y[:, 0].regr.gev(X, scale=True)
    table, names = fit.regr.summary(), ["slope", "location", "scale", "shape", "log_scale_slope"]
    assert table["estimate"].to_dict() == {name: fit[name] for name in names}
    assert table.loc["log_scale_slope", "pvalue"] == fit.log_scale_slope_pvalue


@pytest.mark.parametrize(
    ("call", "phrase"),
    [
        (lambda: Y.regr.gev(scale=True), "acted on the location and the log scale."),
        (lambda: Y.regr.gev(False), "(Coles 2001). No seasonal cycle was fitted. Errors"),
        (lambda: Y.regr.trend(method="quantile", q=[0.2, 0.8]), "quantile was 0.2 and 0.8."),
        (lambda: Y.regr.trend(method="quantile", q=0.8), "0.8 quantile"),
        (lambda: Y.regr.poisson(Y[0], "cell"), "independent samples, and allow for overdispersion"),
    ],
)
def test_methods(call, phrase):
    assert phrase in call().regr.methods()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Y.regr.gev(False, scale=True), "need a covariate"),
        (lambda: Y.regr.gev().regr.return_level(100), "say where"),
        (lambda: Y.regr.gev(False).regr.return_level(100, 2000), "leave x out"),
        (lambda: Y.regr.gev().regr.return_level(0.01, 2000), "above 1"),
        (lambda: Y.regr.gev().regr.return_level("100", 2000), "must be a number"),
        (lambda: Y.regr.gev().regr.return_level(range(2, 10**9), 2000), "a list of 1 to"),
        (lambda: field().regr.gev(by="season"), "lose a maximum"),
        (lambda: Y.regr.trend().regr.return_level(100, 2000), "result of gev"),
        (lambda: Y.regr.gev(X).regr.return_period(Y.assign_attrs(units="degC"), 1), "Convert"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
