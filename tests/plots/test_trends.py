from functools import partial

import numpy as np
import pytest
import scipy.stats
import statsmodels.api as sm
import xarray as xr

from tests.plotting import plt, rendered  # noqa: F401
from tests.support import counting_reads, dates, series
from xregr.plots import text

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

YEARS = np.arange(1940, 2020)
ELAPSED = YEARS - 1940.0


def yearly(values, name="y", units="mm"):
    return xr.DataArray(values, {"year": YEARS}, name=name, attrs={"units": units})


@pytest.fixture
def index():
    return yearly(5 + np.random.default_rng(1).standard_normal(80), "index", "K")


@pytest.fixture
def y(index):
    noise = np.random.default_rng(0).standard_normal(80)
    return yearly(0.1 * ELAPSED + 2 * index.values + noise)


def title(drawing):
    return drawing.axes[0].get_title("left")


def entries(drawing):
    return [entry.get_text() for entry in drawing.axes[0].get_legend().get_texts()]


def test_a_curves_title_tests_its_acceleration_and_not_the_whole_fit(y):
    oracle = sm.OLS(y.values, np.vander(ELAPSED, 3)).fit()
    assert oracle.f_pvalue < 0.001 < 0.05 < oracle.pvalues[0]
    shown = title(y.regr.plot.trend(degree=2, errors="iid"))
    assert shown.startswith(f"Acceleration {text.number(2 * oracle.params[0])} mm year⁻²")
    assert f"p = {oracle.pvalues[0]:.2g}" in shown and "p < " not in shown


def test_a_broken_line_bends_at_its_break_and_tests_the_change(y):
    def design(years):
        return np.c_[np.ones(len(years)), years, np.maximum(years - 1975, 0)]

    oracle = sm.OLS(y.values, design(YEARS)).fit()
    drawing = y.regr.plot.trend(breaks=[1975], errors="iid", extend=2030)
    for role in ("line", "extension"):
        years, line = drawing.artists[role][0].get_data()
        np.testing.assert_allclose(line, oracle.predict(design(years)))
    assert abs(drawing.artists["line"][0].get_xdata() - 1975).min() < 1e-6
    change = f"at 1975: {text.number(oracle.params[2])} mm year⁻¹, p = {oracle.pvalues[2]:.2g}"
    assert change in title(drawing)


def test_what_is_given_is_taken_out_of_the_series(y, index):
    oracle = sm.OLS(y.values, sm.add_constant(np.c_[ELAPSED, index])).fit()
    lazy, reads = counting_reads(y, {"year": 40})
    drawing = xr.Dataset({"y": lazy, "index": index}).regr.plot.trend(given="index")
    adjusted = y - oracle.params[2] * (index - index.mean())
    np.testing.assert_allclose(drawing.artists["series"][0].get_ydata(), adjusted)
    line = np.polyfit(*drawing.artists["line"][0].get_data(), 1)
    assert line[0] == pytest.approx(oracle.params[1]) and len(reads) == 2


def test_each_quantile_has_its_line(y):
    drawing = y.regr.plot.trend(method="quantile", q=[0.1, 0.9, 0.5])
    lines = zip(drawing.artists["line"], entries(drawing), [0.9, 0.5, 0.1], strict=False)
    for line, entry, q in lines:
        oracle = sm.QuantReg(y.values, sm.add_constant(ELAPSED)).fit(q)
        np.testing.assert_allclose(line.get_ydata()[[0, -1]], oracle.fittedvalues[[0, -1]], 1e-3)
        assert entry.startswith(f"{q} quantile: trend {text.number(oracle.params[1])}")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"relative": True, "per": "decade"},
        {"errors": "long-memory", "origin": "2005"},
        {"null": 0.2, "alternative": "less", "min_count": 10},
        {"method": "theil-sen"},
        {"method": "quantile", "q": 0.8},
    ],
)
def test_the_title_gives_the_verbs_own_numbers(options):
    steps = np.arange(120)
    y = series(9 + np.random.default_rng(2).standard_normal(120) + (steps / 150) ** 3 + steps % 12)
    drawing, trend = y.expand_dims(lat=[5]).regr.plot.trend(**options), y.regr.trend(**options)
    assert title(drawing).startswith(f"Trend {text.number(trend.slope)} ")
    assert ("p < 0.001" if trend.pvalue < 0.001 else f"p = {trend.pvalue.item():.2g}") in title(
        drawing
    )
    ends = drawing.artists["line"][0].get_ydata()[[0, -1]]
    np.testing.assert_allclose(ends, trend.regr.predict(y)[[0, -1]])


@pytest.mark.parametrize("calendars", [("standard", "360_day"), ("360_day", "standard")])
def test_records_share_an_axes_whatever_their_calendars(y, calendars):
    one, other = (series(y.values, time=dates(80, calendar=c), name=c) for c in calendars)
    first = one.regr.plot.trend(seasonal=False)
    second = (-other).regr.plot.trend(seasonal=False, label="$5", ax=first.axes[0])
    a, b = (drawing.artists["line"][0] for drawing in (first, second))
    assert abs(a.get_xdata() - b.get_xdata()).max() < 0.01 * np.ptp(a.get_xdata())
    assert a.get_color() != b.get_color() == second.artists["series"][0].get_color()
    names = [entry.partition(": trend ")[0] for entry in entries(second)]
    assert names == [calendars[0], r"\$5", "95% confidence band"] and not title(second)


def test_color_and_label(y):
    drawing = y.regr.plot.trend(color="green", label="gauge")
    assert drawing.artists["line"][0].get_color() == "green" and entries(drawing)[0] == "gauge"


def test_the_triangle_holds_each_window_at_its_start(y):
    y = y.drop_sel(year=[1952, 1953])
    drawing = y.regr.trend(window=[30, 11, 20], min_count=8, errors="iid").regr.plot.triangle()
    cells = drawing.artists["field"][0]
    starts = cells.get_coordinates()[0, 1:, 0] - 0.5
    dots = drawing.artists["stipples"][0].get_offsets().tolist()
    for row, length in enumerate([11, 20, 30]):
        for start in (1940, 1953, 2020 - length):
            part = y.sel(year=slice(start, start + length - 1))
            oracle = scipy.stats.linregress(part.year, part)
            assert cells.get_array()[row, starts == start].item() == pytest.approx(oracle.slope)
            assert ([start, length] in dots) == (oracle.pvalue <= 0.05)
        assert cells.get_array()[row, starts > 2020 - length].mask.all()


def test_contributions_and_residuals_add_up_on_one_scale(y, index):
    oracle = sm.OLS(y.values[10:], sm.add_constant(np.c_[ELAPSED, index][10:])).fit()
    fit = y[10:].regr.fit(["year", index])
    drawing = fit.regr.plot.contributions({"index": index}, observed=y[10:])
    (fitted,), (seen,), (_, part), (left,) = (
        [line.get_ydata() for line in drawing.artists[role]]
        for role in ("line", "series", "contributions", "residuals")
    )
    np.testing.assert_allclose([fitted, left, seen], [oracle.fittedvalues, oracle.resid, y[10:]])
    np.testing.assert_allclose(part, oracle.params[2] * (index[10:] - index[10:].mean()))
    assert np.ptp([np.ptp(ax.get_ylim()) for ax in drawing.axes]) < 1e-9
    assert drawing.axes[2].get_title("left").startswith(f"index: {oracle.params[2]:.2f} mm K⁻¹")


def test_one_response_of_a_datasets_result(y, index):
    both = xr.Dataset({"y": y, "twice": 2 * y})
    fit, gev = both.regr.fit(index), both.regr.gev(False)
    for draw in (partial(fit.regr.plot.contributions, index), gev.regr.plot.return_levels):
        one, two = (draw(variable=name).artists["line"][0].get_ydata() for name in both)
        np.testing.assert_allclose(2 * one, two, rtol=1e-6)


@pytest.fixture
def maxima():
    return yearly(scipy.stats.genextreme.rvs(-0.1, 30 + 0.1 * ELAPSED, 2, random_state=0))


def test_return_levels_of_a_fixed_distribution(maxima):
    drawing = maxima.regr.gev(False).regr.plot.return_levels(observed=maxima)
    periods, levels = drawing.artists["line"][0].get_data()
    oracle = scipy.stats.genextreme(*scipy.stats.genextreme.fit(maxima, 0, loc=33, scale=3))
    np.testing.assert_allclose(levels, oracle.isf(1 / periods), rtol=1e-3)
    periods, levels = np.asarray(drawing.artists["points"][0].get_offsets()).T
    np.testing.assert_allclose(levels, np.sort(maxima))
    positions = scipy.stats.mstats.plotting_positions(levels, 0.44, 0.44)
    np.testing.assert_allclose(1 - 1 / periods, positions)


def test_maxima_move_with_a_changing_distribution(maxima):
    fit = maxima.regr.gev()
    drawing = fit.regr.plot.return_levels([1950, 2010], observed=maxima)
    assert entries(drawing) == ["1950", "2010"]
    for year, points in zip([1950, 2010], drawing.artists["points"], strict=True):
        moved = maxima.values + fit.slope.item() * (year - YEARS)
        np.testing.assert_allclose(points.get_offsets()[:, 1], np.sort(moved))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda y, x: y.regr.plot.trend(window=10), "does not take"),
        (lambda y, x: y.regr.plot.trend(given=x, n_resamples=9), "straight"),
        (lambda y, x: y.regr.trend(window=10).regr.plot.triangle(), "several windows"),
        (lambda y, x: y.regr.plot.contributions(x), "not on data"),
        (lambda y, x: y.regr.fit(x, lag=[0, 1]).regr.plot.contributions(x), "one for each of"),
        (lambda y, x: y.regr.fit(x).regr.plot.contributions(x, observed=x), "not in 'K'"),
        (lambda y, x: y.regr.trend().regr.plot.return_levels(2000), "result of gev"),
        (lambda y, x: y.regr.gev().regr.plot.return_levels(), "say where"),
        (lambda y, x: y.regr.gev(x).regr.plot.return_levels(5, observed=y), "observed_x"),
    ],
)
def test_refusals(y, index, draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw(y, index)


def test_a_dataset_is_weighted_by_its_own_cell_areas_as_in_the_verb():
    rising = np.arange(20.0)[:, None] * [1, 5] + np.sin(np.arange(40)).reshape(20, 2)
    data = xr.Dataset(
        {"y": (("year", "lat"), rising, {"cell_measures": "area: a"}), "a": ("lat", [9.0, 1.0])},
        {"year": np.arange(2000, 2020), "lat": [-10.0, 10.0]},
    )
    asked = {"dim": ["year", "lat"], "weights": "area"}
    (line,) = data.regr.plot.trend(**asked).artists["line"]
    slope = np.polyfit(*line.get_data(), 1)[0]
    assert slope == pytest.approx(data.regr.trend(**asked).y_slope.item())
