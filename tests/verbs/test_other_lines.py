"""``trend(breaks=)``, and lines for an x that has errors."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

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

YEARS = 1940 + np.arange(70)


def hinges(t, *knots):
    return np.column_stack([np.ones(len(t)), t, *(np.maximum(t - knot, 0) for knot in knots)])


@pytest.mark.parametrize("errors", ["iid", "hc3"])
def test_breaks_equal_statsmodels_on_the_hinge_design(errors):
    y = field(70, time=YEARS)
    weights = series(np.random.default_rng(1).uniform(0.5, 2, 70), YEARS)
    result = y.regr.trend(breaks=[1990, 1970], weights=weights, errors=errors, per="decade")
    assert result["break"].values.tolist() == [1970, 1990]
    for own, values, t, w in each_cell(result, y, (y.time - 1940) / 10, weights):
        kind = {"iid": "nonrobust", "hc3": "HC3"}[errors]
        peer = sm.WLS(values, hinges(t, 3, 5), w).fit(cov_type=kind, use_t=True)
        slopes = peer.t_test(np.tril(np.ones((4, 4)))[1:] * [0, 1, 1, 1])
        expected = {
            "slope": slopes.effect,
            "stderr": slopes.sd,
            "pvalue": slopes.pvalue,
            "ci_low": slopes.conf_int()[:, 0],
            "change": peer.params[2:],
            "change_stderr": peer.bse[2:],
            "change_pvalue": peer.pvalues[2:],
            "intercept": peer.params[0],
            "dof": peer.df_resid,
        }
        for name, value in expected.items():
            np.testing.assert_allclose(own[name], value, rtol=1e-8, err_msg=name)


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
@pytest.mark.parametrize("when", [2004, [2004], "2004-01-01", np.datetime64("2004-01-01")])
def test_a_break_is_a_year_or_a_date_beside_the_cycle(calendar, when, tmp_path):
    t = np.arange(120) / 12
    line = t + 2 * np.maximum(t - 4, 0)
    y = series(line + 5 * np.sin(2 * np.pi * t), dates(120, calendar=calendar))
    result = reopened(y.regr.trend(breaks=when), tmp_path)
    np.testing.assert_allclose(result.slope, [1, 3])
    np.testing.assert_allclose(result.regr.predict(y), line, atol=1e-9)


def test_a_saved_broken_line_predicts_as_statsmodels(tmp_path):
    y = field(70, time=YEARS)
    result = reopened(y.regr.trend(breaks=[1970], origin=2000, errors="iid"), tmp_path)
    new = np.array([1930, 1970, 1985, 2030])
    line = result.regr.predict(new, interval="prediction")
    for own, values, t in each_cell(line, y, y.time):
        peer = sm.OLS(values, hinges(t, 1970)).fit().get_prediction(hinges(new, 1970))
        np.testing.assert_allclose(own.predicted, peer.predicted_mean, atol=1e-8)
        np.testing.assert_allclose(own.ci_high, peer.conf_int(obs=True)[:, 1], atol=1e-8)
    assert result.regr.significant().dims == ("segment", "lat", "lon")
    assert "change (break=1970)" in result.regr.summary().index
    with pytest.raises(ValueError, match="whole fit"):
        result.isel(segment=0).regr.predict(2000)


def test_a_segment_without_samples_has_no_slope_and_no_line():
    y = field(70, time=YEARS, gaps=0).where(lambda y: y.time >= 1970)
    result, plain = y.regr.trend(breaks=[1970]), y.regr.trend()
    assert result.slope[0].isnull().all()
    assert result.change.isnull().all()
    np.testing.assert_allclose(result.slope[1], plain.slope)
    assert result.regr.predict(1950).isnull().all()
    np.testing.assert_allclose(result.regr.predict(1990), plain.regr.predict(1990))


def test_a_straight_line_has_no_change():
    result = series(0.1 * YEARS, YEARS).regr.trend(breaks=[1963, 1981])
    assert (result.change == 0).all()
    assert not (result.change_pvalue < 0.05).any()


def test_relative_changes_are_those_of_the_relative_slopes():
    result = (field(70, time=YEARS) + 9).regr.trend(breaks=[1970], relative=True)
    np.testing.assert_allclose(result.change, result.slope.diff("segment"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"breaks": [1940]}, "inside the record"),
        ({"breaks": [2050]}, "inside the record"),
        ({"breaks": []}, "of 1 to 30"),
        ({"breaks": range(10**9)}, "of 1 to 30"),
        ({"breaks": [1970, [1980]]}, "for all cells"),
        ({"breaks": [1970, 1970]}, "same time step"),
        ({"breaks": [np.nan]}, "finite"),
        ({"breaks": ["soon"]}, "not a date"),
        ({"breaks": [1970], "degree": 2}, "degree"),
        ({"breaks": [1970], "window": 30}, "window"),
        ({"breaks": [1970], "method": "theil-sen"}, "does not combine"),
    ],
)
def test_bad_breaks_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        field(70, time=YEARS).regr.trend(**options)


def test_breaks_may_be_labelled():
    y = field(70, time=YEARS)
    expected = y.regr.trend(breaks=YEARS[20:41:20])
    for breaks in (y.time[[20, 40]], [y.time[20], y.time[40]]):
        assert y.regr.trend(breaks=breaks).identical(expected)


def noisy_pair(slope=2.0):
    true = field(seed=1, gaps=0)
    return slope * true + field(seed=2), true + 0.5 * field(seed=3)


@pytest.mark.parametrize("slope", [2, -0.7])
@pytest.mark.parametrize("ratio", [0.25, 1, 4])
def test_deming_is_the_principal_axis(slope, ratio):
    y, x = noisy_pair(slope)
    result = y.regr.fit(x, method="deming", error_ratio=ratio, errors="iid")
    for own, b, a in each_cell(result, y, x):
        run, rise = np.linalg.eigh(np.cov(a, b / ratio**0.5))[1][:, -1]
        assert own.slope == pytest.approx(rise / run * ratio**0.5)
        assert own.intercept == pytest.approx(b.mean() - float(own.slope) * a.mean())
        assert own.pvalue == pytest.approx(stats.pearsonr(a, b).pvalue)
        assert own.n_eff == pytest.approx(len(a))
        for end in (float(own.ci_low), float(own.ci_high)):
            across, along = b - end * a, ratio * a + end * b
            assert np.isinf(end) or stats.pearsonr(across, along).pvalue == pytest.approx(0.05)


@pytest.mark.parametrize("slope", [2, -2])
def test_the_reduced_major_axis_has_its_closed_forms(slope):
    y, x = noisy_pair(slope)
    result = y.regr.fit(x, method="rma", null=slope, errors="iid")
    for own, b, a in each_cell(result, y, x):
        line, size = stats.linregress(a, b), b.std() / a.std()
        assert own.slope == pytest.approx(np.sign(slope) * size)
        assert own.stderr == pytest.approx(line.stderr)
        assert own.pvalue == pytest.approx(stats.pearsonr(b - slope * a, b + slope * a).pvalue)
        spread = stats.f.ppf(0.95, 1, len(a) - 2) * (1 - line.rvalue**2) / (len(a) - 2)
        ends = float(own.slope) * (np.sqrt(spread + 1) + np.array([-1, 1]) * np.sqrt(spread))
        np.testing.assert_allclose([own.ci_low, own.ci_high], np.sort(ends))


@pytest.mark.parametrize("method", ["deming", "rma"])
def test_swapping_x_and_y_inverts_the_slope(method, tmp_path):
    y, x = noisy_pair()
    result, swapped = y.regr.fit(x, method=method), x.regr.fit(y, method=method)
    np.testing.assert_allclose(result.slope * swapped.slope, 1)
    np.testing.assert_allclose(result.pvalue, y.regr.corr_test(x).pvalue)
    line = reopened(result, tmp_path).regr.predict(3, interval="confidence")
    np.testing.assert_allclose(line.predicted, result.intercept + 3 * result.slope)
    assert (line.ci_low < line.predicted).all()


@pytest.mark.parametrize("method", ["deming", "rma"])
def test_a_line_through_the_origin_has_errors(method):
    y, x = noisy_pair()
    own, iid = (y.regr.fit(x, method=method, intercept=False, errors=e) for e in ("auto", "iid"))
    assert ((own.stderr >= iid.stderr * (1 - 1e-9)) == own.slope.notnull()).all()


@pytest.mark.parametrize("method", ["deming", "rma"])
def test_unrelated_series_have_intervals_about_zero(method):
    result = red_noise(50, 300, 0).regr.fit(red_noise(50, 300, 0, seed=1), "time", method=method)
    covered = (result.ci_low < 0) & (result.ci_high > 0)
    np.testing.assert_array_equal(covered, result.pvalue > 0.05)


@pytest.mark.parametrize("method", ["deming", "rma"])
def test_a_perfect_line_and_cells_without_one(method):
    x = field(gaps=0)
    result = (1 - 3 * x).regr.fit(x, method=method)
    np.testing.assert_allclose(result[["slope", "ci_low", "ci_high"]].to_dataarray(), -3)
    assert x.regr.fit(0 * x, method=method).slope.isnull().all()
    assert x.where(False).regr.fit(x, method=method).ci_low.isnull().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"error_ratio": 2}, "belongs to"),
        ({"method": "rma", "error_ratio": 2}, "belongs to"),
        ({"method": "deming", "error_ratio": 0}, "greater than 0"),
        ({"method": "deming", "degree": 2}, "does not combine"),
    ],
)
def test_bad_options_for_errors_in_x_are_refused(options, message):
    y, x = noisy_pair()
    with pytest.raises(ValueError, match=message):
        y.regr.fit(x, **options)


@pytest.mark.parametrize(
    "call",
    [
        lambda y, x: y.regr.trend(breaks=[2002]),
        lambda y, x: y.to_dataset().regr.trend(breaks=["2002-06-01"], by="month"),
        lambda y, x: y.regr.fit(x, method="deming", seasonal=True, lag=[0, 1]),
        lambda y, x: y.regr.fit(x, method="rma", window=30, min_count=10),
    ],
)
def test_chunks_change_nothing(call):
    y, x = noisy_pair()
    with no_computing():
        lazy = call(y.rename("tas").chunk(time=17, lat=2), x)
    assert_same(lazy, call(y.rename("tas"), x), rtol=1e-6)
