"""Weights, cycles and windows in the tests of means."""

import numpy as np
import pytest
import statsmodels.api as sm
import xarray as xr
from scipy import stats

from tests.support import assert_same, dates, each_cell, field, red_noise, series

INDEX = series(red_noise(120, 1, 0.6, seed=3).values[:, 0] + np.sin(np.arange(120) * np.pi / 6))
MASK, PHASE = INDEX > 0.5, INDEX.copy(data=np.digitize(INDEX, [-0.6, 0.6]))
MONTH = INDEX.time.dt.month
WEIGHTS = series(np.random.default_rng(1).uniform(0.2, 3, 120))
Y = field(120, (2, 2), gaps=0.08) + 288 + 5 * np.cos(MONTH * np.pi / 6)
OTHER = 2 * field(120, (2, 2), gaps=0.08, seed=1) + 288

FORMS = {
    "number": lambda y, **options: y.regr.ttest(288, **options),
    "paired": lambda y, **options: y.regr.ttest(OTHER, paired=True, **options),
    "unpaired": lambda y, **options: y.regr.ttest(OTHER.where(y.notnull()), **options),
    "mask": lambda y, **options: y.regr.ttest(MASK, **options),
    "composite": lambda y, **options: y.regr.composite(INDEX, 0.3, -0.3, **options),
    "local composite": lambda y, **options: y.regr.composite(OTHER, 288.5, 288, **options),
    "anova": lambda y, **options: y.regr.anova(PHASE, **options),
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
with_and_without_cycle = pytest.mark.parametrize("seasonal", [False, True])


def indicators(labels):
    return (labels[:, None] == np.unique(labels)).astype(float)


@with_and_without_cycle
def test_a_weighted_mean_equals_statsmodels(seasonal):
    result = Y.regr.ttest(288, weights=WEIGHTS, seasonal=seasonal, errors="iid")
    for cell, y, month, weights in each_cell(result, Y, MONTH, WEIGHTS):
        levels = indicators(month * seasonal)
        mean = np.full(levels.shape[1], 1 / levels.shape[1])
        test = sm.WLS(y - 288, levels, weights).fit().t_test(mean)
        found = [cell.difference, cell.stderr, cell.pvalue, cell.n_eff]
        np.testing.assert_allclose(found, [test.effect[0], test.sd[0, 0], test.pvalue, len(y)])


@with_and_without_cycle
def test_two_weighted_samples_get_welchs_test_of_their_means(seasonal):
    options = {"weights": WEIGHTS, "seasonal": seasonal, "errors": "iid"}
    a, b = Y[:66].regr.ttest(**options), OTHER[66:].regr.ttest(**options)
    result = Y[:66].regr.ttest(OTHER[66:], **options)
    np.testing.assert_allclose(result.difference, a.difference - b.difference)
    np.testing.assert_allclose(result.stderr, np.hypot(a.stderr, b.stderr))
    dof = result.stderr**4 / (a.stderr**4 / a.dof + b.stderr**4 / b.dof)
    np.testing.assert_allclose(result.dof, dof)
    np.testing.assert_allclose(result.pvalue, 2 * stats.t.sf(abs(result.statistic), dof))


@with_and_without_cycle
def test_weighted_anova_equals_statsmodels(seasonal):
    result = Y.regr.anova(PHASE, weights=WEIGHTS, seasonal=seasonal, errors="iid")
    for cell, y, month, phase, weights in each_cell(result, Y, MONTH, PHASE, WEIGHTS):
        cycle = indicators(month * seasonal)
        both = np.hstack([cycle, indicators(phase)[:, 1:]])
        whole, without = (sm.WLS(y, columns, weights).fit() for columns in (both, cycle))
        found = [cell.statistic, cell.pvalue, cell.dof_between, cell.dof]
        np.testing.assert_allclose(found, [*whole.compare_f_test(without), whole.df_resid])


@with_and_without_cycle
@pytest.mark.parametrize("weights", [None, WEIGHTS])
@pytest.mark.parametrize("step", ["MS", "10D"])
def test_a_mask_has_the_errors_of_its_fit_or_welchs(step, weights, seasonal):
    y, mask, weights = (
        data if data is None else data.assign_coords(time=dates(120, step))
        for data in (Y, MASK, weights)
    )
    options = {"weights": weights, "seasonal": seasonal}
    found, fit = y.regr.ttest(mask, **options), y.regr.fit(mask, **options)
    welch = y.regr.ttest(mask, errors="iid", **options)
    np.testing.assert_allclose(found.difference, fit.slope)
    np.testing.assert_allclose(found.n_eff / found.n, fit.n_eff / fit.n)
    np.testing.assert_allclose(found.stderr, np.maximum(fit.stderr, welch.stderr))
    np.testing.assert_allclose(found.dof, np.minimum(fit.dof, welch.dof))


def test_the_phases_means_hold_over_the_whole_cycle():
    y = 5 * np.cos(MONTH * np.pi / 6) + 288 + 2 * MASK
    result = y.regr.composite(INDEX, above=0.5, seasonal=True)
    np.testing.assert_allclose([result.mean_above, result.mean_below], [290, 288])


def test_groups_that_are_seasons_leave_nothing_to_test_beside_the_cycle():
    result = Y.regr.ttest(MONTH > 6, seasonal=True)
    assert result.difference.isnull().all()
    assert_same(result.n + result.n_other, Y.count("time"))
    assert Y.regr.anova("time.season", seasonal=True).pvalue.isnull().all()


@each_form
@with_and_without_cycle
def test_the_scale_of_weights_changes_nothing(form, seasonal):
    assert_same(form(Y, seasonal=seasonal, weights=0 * WEIGHTS + 1e-3), form(Y, seasonal=seasonal))


@each_form
@with_and_without_cycle
def test_the_default_is_never_bolder_than_the_classical_test(form, seasonal):
    y = Y + xr.DataArray(np.random.default_rng(0).standard_normal((50, 120)), dims=["run", "time"])
    default, classical = (form(y, seasonal=seasonal, errors=e) for e in ("auto", "iid"))
    assert (default.pvalue >= classical.pvalue * (1 - 1e-9)).all()
    assert (default.n_eff <= default.n).all()


@each_form
@pytest.mark.parametrize(("window", "seasonal"), [(31, False), (71, False), (71, True)])
def test_a_window_equals_its_stretch(form, window, seasonal):
    options = {"seasonal": seasonal, "min_count": 3, "weights": WEIGHTS}
    y = Y.where(OTHER.notnull())
    found = form(y, window=window, **options)
    for middle in (40, 61):
        stretch = y[middle - window // 2 : middle + window // 2 + 1]
        assert_same(found.isel(time=middle, drop=True), form(stretch, **options), 1e-7)


@pytest.mark.parametrize("name", ["number", "mask", "composite", "anova"])
def test_by_default_a_window_must_be_full(name):
    y = Y.fillna(288).where(INDEX.time != INDEX.time[60])
    tested = FORMS[name](y, window=41).pvalue.notnull().all(["lat", "lon"])
    assert np.flatnonzero(tested).tolist() == [*range(20, 40), *range(81, 100)]


@pytest.mark.parametrize("phi", [0, 0.6])
@pytest.mark.parametrize("name", ["number", "mask", "composite", "anova", "periods"])
def test_false_alarms_with_weights_and_a_cycle(name, phi):
    noise = red_noise(120, 2000, phi).assign_coords(time=INDEX.time) / np.sqrt(WEIGHTS)
    form = FORMS.get(name, lambda y, **options: y[:54].regr.ttest(y[54:], **options))
    result = form(noise + 288 + 5 * np.cos(MONTH * np.pi / 6), weights=WEIGHTS, seasonal=True)
    assert 0.015 <= (result.pvalue < 0.05).mean() <= 0.08


@pytest.mark.parametrize("steps", [24, 120])
def test_two_samples_have_about_the_power_of_a_fit(steps):
    late = series(np.arange(2 * steps) >= steps)
    y = red_noise(2 * steps, 3000, 0).assign_coords(time=late.time) + 4 * late / np.sqrt(steps)
    results = y[late].regr.ttest(y[~late]), y.regr.fit(late, seasonal=True)
    found, fit = ((result.pvalue < 0.05).mean() for result in results)
    assert found > fit - 0.07


def test_two_samples_record_their_periods_and_cycles():
    text = Y[:60].regr.ttest(Y[60:]).regr.methods()
    assert "from 2000-01 to 2004-12 and from 2005-01 to 2009-12" in text
    assert "as monthly means" in text
