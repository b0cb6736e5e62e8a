import numpy as np
import pytest
import statsmodels.api as sm
import xarray as xr
from statsmodels.stats.weightstats import ttest_ind

from tests.support import assert_same, dates, each_cell, field, no_computing, reopened, series

YEARS = 1940 + np.arange(70)
TESTS = ["stderr", "statistic", "pvalue", "ci_low", "ci_high", "dof", "n_eff"]


def line(values, t):
    return sm.OLS(values, sm.add_constant(t)).fit()


def test_two_records_equal_statsmodels_on_their_difference():
    y = field(70, time=YEARS)
    other = y + field(70, gaps=0, seed=1, time=YEARS)
    result = y.regr.trend_difference(other, errors="iid")
    for own, a, b, t in each_cell(result, y, other, y.time):
        peer = line(a - b, t)
        np.testing.assert_allclose(
            own[["difference", "stderr", "pvalue", "ci_low", "dof", "n_eff"]].to_dataarray(),
            [
                peer.params[1],
                peer.bse[1],
                peer.pvalues[1],
                peer.conf_int()[1, 0],
                len(t) - 2,
                len(t),
            ],
        )
        np.testing.assert_allclose(
            [own.slope, own.slope_other], [line(a, t).params[1], line(b, t).params[1]]
        )


@pytest.mark.parametrize(
    "options",
    [{}, {"errors": "hac"}, {"by": "season"}, {"per": "decade", "alternative": "less"}],
)
def test_on_the_same_samples_it_is_the_trend_of_the_difference(options):
    y, other = field(240, gaps=0), field(240, gaps=0, seed=1)[:, 0, 0].reset_coords(drop=True)
    options = options | {"weights": series(np.linspace(1, 3, 240))}
    result, plain = y.regr.trend_difference(other, **options), (y - other).regr.trend(**options)
    np.testing.assert_allclose(result.difference, plain.slope)
    for name in TESTS[:-1]:
        np.testing.assert_allclose(result[name], plain[name], rtol=1e-6, err_msg=name)


def test_two_periods_equal_statsmodels_with_an_interaction():
    y = field(70, gaps=0, time=YEARS)
    result = y[35:].regr.trend_difference(y[:35], errors="iid")
    for own, values, t in each_cell(result, y, y.time - 1975):
        peer = sm.OLS(values, np.column_stack([t < 0, t >= 0, t, t * (t >= 0)])).fit()
        np.testing.assert_allclose([own.difference, own.stderr], [peer.params[3], peer.bse[3]])
        welch = ttest_ind(*(line(values[s], t[s]).resid for s in (t < 0, t >= 0)), usevar="unequal")
        assert own.dof == pytest.approx(welch[2] * 33 / 34)


@pytest.mark.parametrize("periods", [(slice(40, 70), slice(70)), (slice(60), slice(10, 70))])
def test_overlapping_periods_have_the_variance_of_their_weights(periods):
    y, weights = field(70, (40, 50), gaps=0, time=YEARS), np.zeros((2, 70))
    for row, period in zip(weights, periods, strict=True):
        row[period] = np.linalg.pinv(sm.add_constant(YEARS[period]))[1]
    result = y[periods[0]].regr.trend_difference(y[periods[1]], errors="iid")
    expected = ((weights[0] - weights[1]) ** 2).sum()
    assert (result.stderr**2).mean() == pytest.approx(expected, rel=0.02)


def test_records_pair_across_calendars_and_names():
    y, other = field(120, gaps=0), field(120, gaps=0, seed=1)
    model = other.assign_coords(time=dates(120, calendar="360_day")).rename(time="t")
    assert_same(
        y[:100].regr.trend_difference(model[10:]), y[:100].regr.trend_difference(other[10:])
    )


def test_an_overlap_that_lacks_some_months_keeps_them_all():
    y = field(240, gaps=0)
    result = y[:124].regr.trend_difference(y[120:], by="month")
    assert result.sizes["month"] == 12
    assert result.pvalue.notnull().all()


def test_cells_without_both_trends_are_missing():
    y, other = field(70, time=YEARS), field(70, seed=1, time=YEARS)
    y[:, 0, 0], other[1:, 0, 1], y[30:, 0, 2], other[:30, 0, 2] = [np.nan] * 4
    result = y.regr.trend_difference(other)
    for name in ("difference", *TESTS):
        assert result[name][0].isnull().values.tolist() == [True, True, False, False], name


def test_a_record_does_not_differ_from_itself():
    y = field(70, time=YEARS)
    for other in (y, y + 273.15):
        assert not y.regr.trend_difference(other).regr.significant(fdr=False).any()


def test_datasets_pair_by_name_and_chunks_change_nothing():
    y = xr.Dataset({"a": field(120), "b": field(120, seed=1)})
    other = xr.Dataset({"b": field(120, seed=2), "a": field(120, seed=3)}).isel(
        time=slice(20, None)
    )
    with no_computing():
        lazy = y.chunk(time=50).regr.trend_difference(other.chunk(time=33, lat=2))
    for name in ("difference", *TESTS):
        assert_same(lazy[f"b_{name}"], y.b.regr.trend_difference(other.b)[name], rtol=1e-7)


def test_a_saved_result_predicts_the_gap_and_tells_how_it_was_made(tmp_path):
    y, other = field(240)[24:], field(240, seed=1)[:180]
    result = reopened(y.regr.trend_difference(other, per="decade"), tmp_path)
    mine, theirs = (own.regr.trend().regr.predict([1995, 2030]) for own in (y, other))
    assert_same(result.regr.predict([1995, 2030]), mine - theirs)
    text = result.regr.methods()
    assert all(words in text for words in ("2002-01 to 2019-12", "2000-01 to 2014-12", "monthly"))
    assert "fixed" not in text


def test_a_saved_result_maps_its_difference(tmp_path):
    plt = pytest.importorskip("matplotlib.pyplot")
    y = field(70, time=YEARS)
    other = field(70, seed=1, time=YEARS) - 0.1 * y.time
    result = reopened(y.regr.trend_difference(other), tmp_path)
    assert result.difference.units == result.slope_other.units == y.regr.trend().slope.units
    assert result.regr.summary().loc["significant", "mean"] == 1
    (drawn,) = result.regr.plot.map().artists["field"]
    assert drawn.get_array().max() == result.difference.max()
    plt.close("all")


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        (field().assign_attrs(units="degF"), {}, "cannot be compared"),
        (field(time=dates(60, "D")), {}, "daily"),
        (field()[0], {"dim": "time"}, "time"),
        (field(), {"dim": ["time", "lat"]}, "one dimension"),
    ],
)
def test_records_that_cannot_be_compared_are_refused(other, options, message):
    with pytest.raises(ValueError, match=message):
        field().regr.trend_difference(other, **options)
