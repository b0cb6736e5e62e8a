import numpy as np
import pytest

from tests.plotting import plt, rendered  # noqa: F401
from tests.support import field, series

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def trend():
    return field(shape=(10, 10), gaps=0).regr.trend()


def cells(result, *statistic, **options):
    return result.regr.plot.map(*statistic, **options).artists["field"][0]


def warmth(painted, value):
    red, _, blue, _ = painted.to_rgba(np.array([value]))[0]
    return red - blue


@pytest.mark.parametrize("sign", [1, -1])
def test_one_sign_gets_the_whole_bar_and_keeps_its_colours(trend, sign):
    trend.slope[:] = sign * np.append(-0.5, np.linspace(1, 2, 99)).reshape(10, 10)
    for cmap in (None, "BrBG"):
        painted = cells(trend, cmap=cmap)
        assert sorted(sign * np.array(painted.get_clim())) == pytest.approx([0, 2], abs=0.02)
        centred = cells(trend, cmap=cmap, vmax=np.ptp(painted.get_clim()))
        values = sign * np.array([0.1, 1, 1.9])
        np.testing.assert_allclose(painted.to_rgba(values), centred.to_rgba(values), atol=0.03)
    assert sign * warmth(cells(trend), -0.5 * sign) < -0.05
    trend.slope[0] *= -1
    assert sum(cells(trend).get_clim()) == 0


def test_uneven_levels_change_hue_at_zero(trend):
    painted = cells(trend, levels=[-1, 0, 0.1, 0.2, 5])
    assert warmth(painted, -0.01) < 0 < warmth(painted, 0.01)
    shades = painted.to_rgba(np.array([-0.5, 0.01, 0.09, 0.15, 3]))
    assert len(np.unique(shades, axis=0)) == 4 and (shades[1] == shades[2]).all()


def test_a_number_of_levels_gives_round_edges_about_zero(trend):
    trend.slope[:] = np.linspace(-0.7, 0.95, 100).reshape(10, 10)
    np.testing.assert_allclose(cells(trend, levels=8).norm.boundaries, np.arange(-4, 5) / 4)


def test_pvalues_change_colour_at_the_usual_levels(trend):
    assert list(cells(trend, "pvalue").norm.boundaries) == [0, 0.001, 0.01, 0.05, 0.1, 1]


def test_counts_get_a_colour_each(trend):
    trend.n[0] = 57
    assert list(cells(trend, "n").norm.boundaries) == [56.5, 57.5, 58.5, 59.5, 60.5]


def test_the_best_lag_has_a_colour_for_each_lag_searched_and_the_searchs_test():
    index = series(np.random.default_rng(1).standard_normal(60), name="index")
    data = field(shape=(3, 3), gaps=0) + 5 * index.shift(time=3)
    best = data.regr.corr_test(index, lag=[-6, -3, 0, 3, 6]).regr.best_lag()
    drawing = best.regr.plot.map("best_lag")
    assert list(drawing.artists["colorbar"][0].get_ticks()) == [-6, -3, 0, 3, 6]
    assert len(drawing.artists["stipples"][0].get_offsets()) == 9


def test_return_periods_get_a_log_scale_and_infinite_ones_its_end(trend):
    periods = trend.r2.copy(data=np.append(np.geomspace(1, 1e6, 99), np.inf).reshape(10, 10))
    painted = cells(periods)
    assert painted.norm(1e3) == pytest.approx(0.5, abs=0.02)
    assert tuple(painted.to_rgba(painted.get_array())[-1, -1]) == tuple(painted.cmap.get_over())


def test_dates_are_mapped_as_years():
    data = field(shape=(2, 2), gaps=0)
    data[24:, 0], data[48:, 1] = data[24:, 0] + 20, data[48:, 1] + 20
    found = data.regr.changepoint(seasonal=False)
    np.testing.assert_allclose(cells(found, "when").get_array(), found.when.dt.year, atol=0.05)
    assert (found.when.dt.year.diff("lat") == 2).all()


def test_every_variable_of_a_result_can_be_mapped(trend):
    for name, values in trend.data_vars.items():
        np.testing.assert_allclose(cells(trend, name).get_array(), values)
        plt.close("all")


def test_an_agreement_is_mapped_by_its_mean():
    agreed = field(shape=(4, 4)).expand_dims(run=3).regr.trend().regr.agreement("run")
    np.testing.assert_array_equal(cells(agreed).get_array(), agreed["mean"])
