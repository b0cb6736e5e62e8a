import numpy as np
import pytest
import xarray as xr
from scipy import stats

from tests.support import assert_same, each_cell, field, red_noise, series

INDEX = series(np.random.default_rng(3).standard_normal(60).round(1), name="nino")
GAPPY = INDEX.where(np.arange(60) % 9 > 0)


@pytest.mark.parametrize("index", [GAPPY, field(seed=4).round(1)], ids=["series", "field"])
@pytest.mark.parametrize(("above", "below"), [(0.4, -0.3), (0.4, None), (None, -0.3), (0, 0)])
def test_equals_welchs_test_of_the_phases(index, above, below):
    y = field() + 288
    result = y.regr.composite(index, above, below, errors="iid")
    for cell, values, x in each_cell(result, y, index):
        high = values[x >= below if above is None else x > above]
        low = values[x <= above if below is None else x < below]
        assert (cell.n_above, cell.n_below, cell.n) == (len(high), len(low), len(high) + len(low))
        np.testing.assert_allclose([cell.mean_above, cell.mean_below], [high.mean(), low.mean()])
        expected = stats.ttest_ind(high, low, equal_var=False)
        np.testing.assert_allclose([cell.statistic, cell.pvalue], expected)


def test_its_default_test_is_that_of_ttest():
    y, names = field(), ["difference", "stderr", "pvalue", "dof"]
    expected = y.regr.ttest(GAPPY[abs(GAPPY) > 0.4] > 0)
    assert_same(y.regr.composite(GAPPY, 0.4, -0.4)[names], expected[names])


def test_a_single_precision_value_at_the_threshold_is_not_beyond_it():
    y = field()
    assert_same(y.regr.composite(INDEX.astype("f4"), 0.4, -0.3), y.regr.composite(INDEX, 0.4, -0.3))


def test_by_season_takes_the_thresholds_to_seasonal_means():
    y, index = field(360, gaps=0), field(360, gaps=0, seed=1).isel(lat=0, lon=0, drop=True)
    winters = y.regr.aggregate("DJF").regr.composite(index.regr.aggregate("DJF"), 0.2, -0.2)
    found = y.regr.composite(index, 0.2, -0.2, by="season").sel(season="DJF", drop=True)
    assert_same(found, winters)


def test_a_phase_that_never_comes_leaves_the_other_its_mean():
    y = field()
    result = y.regr.composite(INDEX, above=INDEX.max())
    assert result.difference.isnull().all()
    assert result.mean_above.isnull().all()
    np.testing.assert_allclose(result.mean_below, y.mean("time"))


def test_the_verbs_on_results_read_it():
    data = xr.Dataset({"tas": field() + 3 * (INDEX > 0), "nino": INDEX})
    result = data.regr.composite("nino", 0.4, -0.3)
    assert result.regr.significant().tas_significant.all()
    assert result.regr.summary().loc[("tas", "mean_above"), "cells"] == 12
    assert "with nino above 0.4 less that with it below -0.3" in result.regr.methods()


@pytest.mark.parametrize("events", [2, 3, 5, 10])
@pytest.mark.parametrize("phi", [0, 0.5])
def test_false_alarms_with_few_events_on_skewed_data(events, phi):
    y, index = np.exp(red_noise(60, 3000, phi)), red_noise(60, 3000, phi, seed=1)
    ranks = index.copy(data=index.values.argsort(axis=0).argsort(axis=0))
    for below in (None, events):
        assert (y.regr.composite(ranks, 59 - events, below).pvalue < 0.05).mean() <= 0.1


@pytest.mark.parametrize(
    ("thresholds", "message"),
    [({}, "needs a threshold"), ({"above": -1, "below": 1}, "Swap"), ({"above": "1"}, "number")],
)
def test_refusals(thresholds, message):
    with pytest.raises(ValueError, match=message):
        field().regr.composite(INDEX, **thresholds)
