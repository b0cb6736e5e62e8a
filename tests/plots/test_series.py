import numpy as np
import pytest
import scipy.stats
import statsmodels.api as sm
import xarray as xr

from tests.plotting import plt, rendered  # noqa: F401
from tests.support import counting_reads, dates, field, series
from xregr.plots.checks import smooth

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def pair():
    rng = np.random.default_rng(0)
    x = 280 + rng.standard_normal(72)
    y = 2 * x + rng.standard_normal(72)
    y[10] += 8
    return series(y, name="y", units="mm"), series(x, name="x", units="K")


def points(drawing, role="points", panel=0):
    return np.asarray(drawing.artists[role][panel].get_offsets()).T


def test_scatter_agrees_with_statsmodels(pair):
    y, x = pair
    drawing = y.regr.plot.scatter(x, errors="iid", interval="prediction")
    oracle = sm.OLS(y.values, sm.add_constant(x.values)).fit()
    np.testing.assert_allclose(points(drawing), [x, y])
    np.testing.assert_allclose(points(drawing, "residuals")[1], oracle.resid, atol=1e-9)
    across, line = drawing.artists["line"][0].get_data()
    np.testing.assert_allclose(line, oracle.predict(sm.add_constant(across)))
    edge = drawing.artists["band"][0].get_paths()[0].vertices
    ends = oracle.get_prediction(sm.add_constant(edge[:, 0])).conf_int(obs=True)
    assert abs(ends - edge[:, 1:]).min(axis=1).max() < 1e-6
    flagged = oracle.get_influence().cooks_distance[0] > 4 / 72
    np.testing.assert_allclose(points(drawing, "outliers")[0], x[flagged])
    assert (drawing.axes[1].get_xlabel(), drawing.axes[0].get_ylabel()) == ("x (K)", "y (mm)")
    assert f"Slope {oracle.params[1]:.3g} mm K⁻¹" in drawing.axes[0].get_title("left")


def test_in_standard_units_the_slope_is_r(pair):
    y, x = pair
    drawing = y.regr.plot.scatter(x, standardize=True)
    np.testing.assert_allclose(points(drawing)[1], scipy.stats.zscore(y.values, ddof=1))
    line = np.polyfit(*drawing.artists["line"][0].get_data(), 1)
    np.testing.assert_allclose(line, [np.corrcoef(x, y)[0, 1], 0], atol=1e-9)


def test_seasonal_points_have_the_fits_slope_and_correlation(pair):
    y, x = (data + 5 * np.sin(np.arange(72) * np.pi / 6) for data in pair)
    fit, drawing = y.regr.fit(x, seasonal=True), y.regr.plot.scatter(x, seasonal=True)
    seen = scipy.stats.linregress(*points(drawing))
    np.testing.assert_allclose([seen.slope, seen.rvalue], [fit.slope, fit.rvalue])


def test_scatter_pairs_lags_and_weighs_as_fit_does(pair):
    y, x = pair
    x = x.assign_coords(time=dates(72, calendar="360_day"))
    weights = y.copy(data=np.arange(72.0) % 5)
    fit = y.regr.fit(x, lag=2, weights=weights)
    drawing = y.regr.plot.scatter(x, lag=2, weights=weights, ax=plt.gca())
    assert points(drawing).shape[1] == fit.n and "residuals" not in drawing.artists
    line = np.polyfit(*drawing.artists["line"][0].get_data(), 1)
    np.testing.assert_allclose(line, [fit.slope, fit.intercept])


def test_extension_and_bootstrap_lines(pair):
    y, x = pair
    drawing = y.regr.plot.scatter(x, extend=290, n_resamples=200, seed=0, errors="iid")
    fit = y.regr.fit(x, errors="iid")
    across, line = drawing.artists["extension"][0].get_data()
    np.testing.assert_allclose([across[0], line[-1]], [x.max(), fit.regr.predict(290)])
    tips = np.array([one.get_ydata()[-1] for one in drawing.artists["replicates"]])
    assert len(tips) == 200
    assert 0.5 < tips.std() / (fit.stderr * (290 - x.mean())) < 2


def test_a_crowd_keeps_every_point_and_rings_few():
    x, noise = np.random.default_rng(0).standard_normal((2, 20_000))
    data = xr.Dataset({"y": ("row", x + noise), "x": ("row", x)})
    drawing = data.regr.plot.scatter("x")
    assert points(drawing).shape[1] == 20_000 and drawing.artists["points"][0].get_rasterized()
    assert points(drawing, "outliers").shape[1] == 15


@pytest.mark.parametrize("plot", ["scatter", "trend", "diagnostics", "distribution"])
def test_lazy_data_is_read_once(pair, plot):
    lazy, reads = counting_reads(pair[0], {"time": 24})
    getattr(lazy.regr.plot, plot)(*([(lazy**2).rename("x")] if plot == "scatter" else []))
    assert len(reads) == 3


@pytest.mark.parametrize("calendar", ["standard", "360_day", "noleap"])
@pytest.mark.parametrize("method", ["ols", "theil-sen"])
def test_trend_draws_the_line_that_trend_finds(pair, calendar, method):
    y = pair[0].assign_coords(time=dates(72, calendar=calendar))
    y = y.copy(data=y.values + np.arange(72) % 12)
    drawing = y.regr.plot.trend(per="decade", method=method, extend=2010)
    trend = y.regr.trend(per="decade", method=method)
    line = drawing.artists["line"][0].get_ydata()
    np.testing.assert_allclose(line[[0, -1]], trend.regr.predict(y)[[0, -1]])
    assert f"{abs(trend.slope.item()):.3g} mm decade⁻¹" in drawing.axes[0].get_title("left")
    assert "seasonal cycle" in drawing.axes[0].get_ylabel()
    end = drawing.artists["extension"][0].get_xdata()[-1]
    assert end == pytest.approx(14610 if calendar == "standard" else 2010)


def test_trend_breaks_the_series_at_dropped_rows():
    y = series(np.arange(20.0) ** 2, time=1990 + np.arange(20)).drop_isel(time=range(5, 10))
    years, values = y.regr.plot.trend().artists["series"][0].get_data()
    assert np.isnan(values[5]) and years[0] == 1990
    np.testing.assert_allclose(np.delete(values, 5), y, atol=1e-9)


def test_members_can_be_pooled():
    data = field(shape=(2, 2), gaps=0)
    drawing = data.regr.plot.trend(..., seasonal=False)
    np.testing.assert_allclose(points(drawing, "series")[1], data.values.ravel())


def test_diagnostics_agree_with_statsmodels(pair):
    y, x = pair
    other = series(np.cos(np.arange(72.0)), name="other")
    drawing = y.regr.plot.diagnostics([x, other])
    oracle = sm.OLS(y.values, sm.add_constant(np.c_[x, other])).fit()
    leverage = oracle.get_influence().hat_matrix_diag
    studentized = oracle.get_influence().resid_studentized_external
    np.testing.assert_allclose(points(drawing), [oracle.fittedvalues, oracle.resid], atol=1e-8)
    np.testing.assert_allclose(points(drawing, panel=3), [leverage, studentized], atol=1e-8)
    scores, ordered = points(drawing, panel=2)
    assert scipy.stats.spearmanr(scores, ordered)[0] == pytest.approx(1)
    assert len(drawing.artists["smoother"]) == 2


def test_the_smoother_is_lowess():
    x, noise = np.random.default_rng(0).standard_normal((2, 200))
    places, heights = smooth(x, x**2 + noise)
    oracle = sm.nonparametric.lowess(x**2 + noise, x, frac=0.4, it=0, xvals=places)
    np.testing.assert_allclose(heights, oracle, atol=1e-6)


def test_distribution_of_continuous_values():
    values = np.random.default_rng(0).standard_normal(2000)
    drawing = xr.DataArray(np.append(values, np.nan), attrs={"units": "K"}).regr.plot.distribution()
    heights, edges, _ = drawing.artists["histogram"][0].get_data()
    assert heights @ np.diff(edges) == pytest.approx(1)
    across, density = drawing.artists["density"][0].get_data()
    oracle = scipy.stats.gaussian_kde(values, 0.9 * 2000**-0.2)
    np.testing.assert_allclose(density, oracle(across), atol=0.005)
    across, shares = drawing.artists["cumulative"][0].get_data()
    np.testing.assert_allclose(shares[1:], scipy.stats.ecdf(values).cdf.evaluate(across[1:]))
    assert drawing.axes[0].get_ylabel() == "density (K⁻¹)"


def test_counts_get_a_mass_function():
    drawing = xr.DataArray([0, 0, 1, 3]).regr.plot.distribution(ax=plt.gca())
    np.testing.assert_array_equal(
        drawing.artists["mass"][0].get_data(), [[0, 1, 3], [0.5, 0.25, 0.25]]
    )


def test_distribution_of_replicates_marks_the_interval(pair):
    y, x = pair
    result = y.regr.bootstrap(x, n_resamples=300, seed=0, replicates=True)
    drawing = result.regr.plot.distribution()
    ends = [line.get_xdata()[0] for line in drawing.artists["interval"][:2]]
    assert ends == [result.ci_low, result.ci_high]
    assert drawing.axes[0].get_xlabel() == "slope of y on x (mm K⁻¹)"


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda y, x: field().regr.plot.trend(), "one for each of"),
        (lambda y, x: y.regr.plot.scatter(x, lag=[0, 1]), "one lag"),
        (lambda y, x: y.regr.plot.scatter(x, by="season"), "does not take"),
        (lambda y, x: y.regr.plot.scatter(x * 0), "is constant"),
        (lambda y, x: y.regr.plot.scatter(x, degree=2, n_resamples=9), "straight"),
        (lambda y, x: y.regr.plot.trend(extend="2050"), "must be a number"),
        (lambda y, x: (y * np.nan).regr.plot.trend(), "only 0"),
        (lambda y, x: (y * np.nan).regr.plot.distribution(), "no valid value"),
        (lambda y, x: xr.merge([y, x]).regr.plot.trend(), "variable= from"),
    ],
)
def test_refusals(pair, draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw(*pair)
