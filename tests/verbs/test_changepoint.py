import tracemalloc

import dask
import numpy as np
import pyhomogeneity
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import (
    assert_same,
    dates,
    each_cell,
    field,
    no_computing,
    red_noise,
    reopened,
    series,
)

YEARS = 1950 + np.arange(40)
FORMS = [{}, {"kind": "slope"}, {"method": "pettitt"}, {"method": "snht"}]


def exhaustive(y, t, fixed, kind, weights=None):
    """The place, change and t of the best of all the fits with a break."""
    root = np.ones(len(y)) if weights is None else np.sqrt(weights)
    fits = []
    for k in range(1, len(y) - (kind == "slope")):
        added = [t >= t[k]] if kind == "mean" else [t, np.maximum(t - t[k], 0)]
        design = np.column_stack([fixed, *added]) * root[:, None]
        inverse = np.linalg.pinv(design)
        slopes, rank = inverse @ (y * root), np.linalg.matrix_rank(design)
        rss = ((y * root - design @ slopes) ** 2).sum()
        stderr = np.sqrt(rss / (len(y) - rank) * (inverse[-1] ** 2).sum())
        fits.append((rss, k, slopes[-1], slopes[-1] / stderr))
    return min(fits)[1:]


@pytest.mark.parametrize("kind", ["mean", "slope"])
@settings(max_examples=8, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), steps=st.integers(14, 40))
def test_least_squares_is_an_exhaustive_search(kind, seed, steps):
    y = field(steps, (2, 2), seed=seed, time=YEARS[:steps])
    weights = np.exp(field(steps, (2, 2), 0, seed + 1, YEARS[:steps]))
    shuffled = y[np.random.default_rng(seed).permutation(steps)]
    result = shuffled.regr.changepoint(kind=kind, weights=weights, errors="iid")
    for own, values, t, w in each_cell(result, y, y.time, weights):
        k, change, statistic = exhaustive(values, t, np.ones(len(t)), kind, w)
        assert own.when == t[k]
        np.testing.assert_allclose([own.change, own.statistic], [change, statistic])


@pytest.mark.parametrize("kind", ["mean", "slope"])
@pytest.mark.parametrize("harmonics", [None, 2])
def test_the_search_fits_the_cycle_and_given_variables_at_every_place(kind, harmonics):
    y, other = field(60) + 4 * series(np.sin(np.arange(60) * np.pi / 6)), field(60, seed=1)
    result = y.regr.changepoint(kind=kind, given=other, harmonics=harmonics, errors="iid")
    for own, values, step, x in each_cell(result, y, series(np.arange(60)), other):
        angles = np.outer(step, [1, 2]) * np.pi / 6
        waves = [np.ones(len(step)), np.sin(angles), np.cos(angles)]
        cycle = waves if harmonics else [step[:, None] % 12 == np.arange(12)]
        k, change, statistic = exhaustive(values, step / 12, np.column_stack([*cycle, x]), kind)
        assert own.when == y.time[step[k]]
        np.testing.assert_allclose([own.change, own.statistic], [change, statistic])


@pytest.mark.parametrize("method", ["pettitt", "snht"])
@pytest.mark.parametrize("digits", [0, 9])
def test_place_and_statistic_are_those_of_pyhomogeneity(method, digits):
    peer = getattr(pyhomogeneity, f"{method}_test")
    y = field(40, (6, 8), time=YEARS).round(digits + (method == "snht"))
    result = y.regr.changepoint(method=method, errors="iid")
    for own, values, t in each_cell(result, y, y.time):
        _, last, _, statistic, means = peer(values, sim=None)
        assert own.when == t[last]
        np.testing.assert_allclose(
            [own.statistic, own.change], [statistic, means.mu2 - means.mu1], atol=1e-12
        )


def test_pettitts_classical_pvalue():
    result = (red_noise(50, 20, 0) + (np.arange(50) > 20)[:, None]).regr.changepoint(
        method="pettitt", errors="iid"
    )
    expected = 2 * np.exp(-6 * result.statistic**2 / (50**3 + 50**2))
    np.testing.assert_allclose(result.pvalue, np.minimum(expected, 1))


@pytest.mark.parametrize("row", [2, 9000, 29_997])
def test_a_bend_near_the_end_of_a_long_record_is_found(row):
    steps = np.arange(30_000)
    values = 280 + 1e-4 * np.random.default_rng(0).normal(size=len(steps))
    y = series(values + np.maximum((steps - row) * (1 if row > 9000 else -1), 0), steps)
    assert y.regr.changepoint(kind="slope").when == row


@pytest.mark.parametrize("row", [30, 90])
def test_a_bend_is_that_of_the_trend_with_its_break(row, tmp_path):
    y = field(120)[:, 0, 0] + np.abs(np.arange(120) - row)
    found = reopened(y.regr.changepoint(kind="slope", per="decade"), tmp_path)
    fit = y.regr.trend(breaks=found.when, per="decade")
    np.testing.assert_allclose([found.before, found.after], fit.slope)
    assert found.change.item() == pytest.approx(fit.change.item())
    assert found.change.units == fit.change.units
    assert_same(found.regr.predict([1990, 2005, 2030]), fit.regr.predict([1990, 2005, 2030]))


@pytest.mark.parametrize("options", FORMS)
def test_cells_without_a_break_to_find_are_missing(options):
    y = field(40, (1, 5), gaps=0, time=YEARS)[:, 0]
    y[:, 0], y[:, 1], y[2:, 2], y[5, 3] = np.nan, 0.1, np.nan, np.inf
    result = y.regr.changepoint(**options)
    for name in ("when", "change", "statistic", "pvalue", "dof", "n_eff"):
        assert result[name].isnull().values.tolist() == [True] * 4 + [False], name
    assert result.n.values.tolist() == [0, 40, 2, 40, 40]


def test_a_step_without_noise_is_certain():
    result = series(2.5 * (YEARS >= 1963), YEARS).regr.changepoint()
    assert (result.when, result.pvalue) == (1963, 0)
    assert result.change == pytest.approx(2.5)


@pytest.mark.parametrize("options", FORMS)
def test_the_default_is_never_bolder_than_the_classical_test(options):
    y = red_noise(60, 500, -0.3)
    default, classical = (y.regr.changepoint(errors=e, **options) for e in ("auto", "iid"))
    assert (default.pvalue >= classical.pvalue - 1e-12).all()
    assert (default.n_eff <= default.n).all()
    assert_same(default[["when", "change"]], classical[["when", "change"]])


@pytest.mark.parametrize("options", FORMS)
@pytest.mark.parametrize("by", [None, "month"])
def test_chunks_change_nothing(options, by):
    y = field(144).to_dataset()
    with no_computing():
        lazy = y.chunk(time=50, lat=2).regr.changepoint(by=by, **options)
    assert_same(lazy, y.regr.changepoint(by=by, **options), rtol=1e-7)


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
def test_a_saved_map_of_dates_with_empty_cells(calendar, tmp_path):
    plt = pytest.importorskip("matplotlib.pyplot")
    y = field(120, gaps=0, time=dates(120, calendar=calendar))
    y[63:] += 20
    y[:, 0, 0] = np.nan
    result = reopened(y.regr.changepoint(), tmp_path)
    assert result.when[0, 0].isnull()
    assert (result.when[1] == np.datetime64("2005-04-01")).all()
    assert result.regr.significant().sum() == 11
    assert result.regr.summary().loc["when", "median"] == pytest.approx(2005.25, abs=0.01)
    for statistic, value in ((None, result.change.max()), ("when", 2005.25)):
        (drawn,) = result.regr.plot.map(statistic).artists["field"]
        assert drawn.get_array().max() == pytest.approx(float(value), abs=0.01)
    plt.close("all")


@pytest.mark.parametrize("start", ["0001-01-01", "2261-11-01"])
@pytest.mark.parametrize("freq", ["YS", "MS", "D"])
def test_dates_that_numpy_cannot_hold_are_years(start, freq, tmp_path):
    y = field(90, (2, 2), gaps=0, time=dates(90, freq, start, "noleap"))
    y += 50 * series(np.maximum(np.arange(90) - 40, 0), y.time)
    y[:, 0, 0] = np.nan
    result = reopened(y.regr.changepoint(kind="slope"), tmp_path)
    assert result.when[0, 0].isnull()
    assert (result.when[1] // 1 == y.time[40].dt.year).all()
    fit = y[:, 1, 1].regr.trend(breaks=result.when[1, 1])
    assert fit.change.item() == pytest.approx(result.change[1, 1].item())


@pytest.mark.parametrize("options", [*FORMS[:3], {"harmonics": 10}])
def test_whole_series_come_in_bounded_tiles(options):
    y = field(2000, (40, 100), gaps=0, time=dates(2000, "D"))
    y[:, :1, :2].regr.changepoint(**options)
    with dask.config.set(num_workers=1):
        tracemalloc.start()
        y.regr.changepoint(**options)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 48e6 < y.nbytes


def test_the_means_on_either_side_are_predicted(tmp_path):
    y = field(40, time=YEARS)
    result = reopened(y.regr.changepoint(), tmp_path)
    line = result.regr.predict(y)
    for own, values, t, predicted in each_cell(result, y, y.time, line):
        late = t >= own.when.item()
        means = values[~late].mean(), values[late].mean()
        np.testing.assert_allclose([own.before, own.after], means)
        np.testing.assert_allclose(predicted, np.where(late, *means[::-1]))


def test_a_new_level_holds_before_the_middle_of_its_month():
    result = series(5.0 * (np.arange(30) >= 14)).regr.changepoint(seasonal=False)
    line = result.regr.predict(series(np.zeros(4), dates(4, "6D", "2001-02-20")))
    np.testing.assert_allclose(line, [0, 0, 5, 5], atol=1e-12)


def test_time_as_a_given_variable_leaves_a_bend_without_its_slopes():
    y = field(40, time=YEARS)
    result, plain = (y.regr.changepoint(kind="slope", given=own) for own in ("time", None))
    assert_same(result[["change", "when"]], plain[["change", "when"]])
    assert result.before.isnull().all()


@pytest.mark.parametrize("steps", [15, 30, 100])
def test_pettitts_test_finds_a_plain_step(steps):
    y = red_noise(steps, 500, 0) + 5 * (np.arange(steps) >= steps // 2)[:, None]
    assert (y.regr.changepoint(method="pettitt").pvalue < 0.05).mean() >= 0.75


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "slope", "method": "snht"}, "shift in the mean"),
        ({"kind": "variance"}, "must be one of"),
        ({"method": "pettitt", "weights": "area"}, "weights"),
        ({"per": "decade"}, "belongs to a slope"),
        ({"dim": ["time", "lat"]}, "one dimension"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        field().regr.changepoint(**options)
