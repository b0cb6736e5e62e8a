"""False alarms and power of the default errors, and of the two options for long memory."""

import numpy as np
import pytest
import xarray as xr

from tests.calibration import noises
from tests.calibration.designs import VERBS, Design
from tests.calibration.noises import NOISES, Noise, false_alarms, percent
from tests.support import dates, red_noise


@pytest.mark.parametrize("noise", NOISES, ids=lambda noise: f"{noise.name}, n={noise.steps}")
def test_false_alarms_and_missed_slopes_stay_in_range(noise):
    y, x = noise.pair(int(np.clip(1_000_000 // noise.steps, 1500, 10_000)))
    for verb in noise.verbs:
        assert noise.least <= false_alarms(noise, verb, y, x) <= noise.most, verb
    for verb in {"trend", "fit"}.intersection(noise.verbs):
        assert noises.interval_misses(noise, verb, y, x) <= noise.most, verb


@pytest.mark.parametrize("seed", range(6 * len(VERBS)))
def test_no_random_design_fools_the_default(seed):
    design = Design.drawn(seed, cells=2000, longest=400)
    for tested, at_five, far_out in design.false_alarms():
        if tested >= 500:
            assert at_five <= 10, design.label
            assert far_out <= 0.5, design.label


@pytest.mark.parametrize("steps", [30, 100, 480])
@pytest.mark.parametrize(("verb", "least"), [("trend", 80), ("fit", 88), ("corr_test", 88)])
def test_white_noise_keeps_most_of_the_classical_power(steps, verb, least):
    assert noises.relative_power(steps, verb, 4000) >= least


@pytest.mark.parametrize("verb", noises.VERBS)
def test_classical_errors_are_right_on_white_noise_only(verb):
    white, red = Noise("white", 100, noises.WHITE, 6), Noise("red", 100, noises.arma(0.8), 7.5)
    assert 4 < false_alarms(white, verb, *white.pair(10_000), "iid") < 6
    assert false_alarms(red, verb, *red.pair(1000), "iid") > 25


@pytest.mark.parametrize(("size", "least"), [(2, 85), (5, 95), (10, 95)])
def test_a_late_rise_is_signal(size, least):
    assert noises.late_rise(size, 2000) >= least


@pytest.mark.parametrize(("end", "least"), [("2059", 0.95), ("2099", 1)])
def test_the_warming_sample_is_significant(sample_data, end, least):
    tas = xr.load_dataset(sample_data / "a1b_air_temperature.nc").tas.sel(time=slice(None, end))
    assert tas.regr.trend().regr.significant().mean() >= least


@pytest.mark.parametrize("verb", ["fit", "corr_test"])
def test_years_as_a_predictor_find_the_warming_too(sample_data, verb):
    tas = xr.load_dataset(sample_data / "a1b_air_temperature.nc").tas.sel(time=slice(None, "2059"))
    assert (getattr(tas.regr, verb)(tas.time.dt.year).pvalue < 0.05).mean() >= 0.95


def test_two_pooled_series_that_rise_unequally():
    y = red_noise(50, 2, 0)
    y = y + y.time * xr.DataArray([0.1, 0.3], dims="cell")
    assert y.regr.trend(["time", "cell"]).pvalue < 1e-6


@pytest.mark.parametrize("steps", [40, 200])
def test_uneven_weights_that_are_not_precisions(steps):
    y, x = Noise("white", steps, noises.WHITE, 10).pair(2000)
    weights = y.time.copy(data=np.random.default_rng(0).lognormal(0, 1, steps))
    for result in (y.regr.trend(weights=weights), y.regr.fit(x, weights=weights)):
        assert percent(result.pvalue < 0.05, result) <= 10


def test_the_bootstrap_of_a_pulse():
    y, x = Noise("white", 200, noises.WHITE, 7, make_x=noises.pulse).pair(1000)
    result = y.regr.bootstrap(x, n_resamples=199, seed=0)
    assert percent(result.pvalue < 0.05, result) <= 7


def test_two_clusters_of_days_have_a_slope_but_no_test():
    days = dates(30, "D", "1990-06-01").append(dates(30, "D", "2020-06-01"))
    result = red_noise(60, 5, 0).assign_coords(time=days).regr.trend()
    assert result.slope.notnull().all()
    assert result.pvalue.isnull().all()


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_composites_of_a_few_events_on_skewed_data(alternative):
    years = np.exp(1.5 * red_noise(45, 3000, 0))
    index = red_noise(480, 1, 0.9)[:, 0]
    arid = np.maximum(red_noise(480, 3000, 0) - 1, 0) ** 2
    for y, mask in [(years, years.time % 11 == 3), (arid, index > 2 * index.std())]:
        result = y.regr.ttest(mask, alternative=alternative)
        assert percent(result.pvalue < 0.05, result) <= 10


@pytest.mark.parametrize("groups", [12, 60])
def test_anova_with_many_groups_in_turn_or_in_a_row(groups):
    y = red_noise(240, 1000, 0.3)
    for labels in (y.time % groups, y.time // (240 // groups)):
        assert 0.005 <= (y.regr.anova(labels).pvalue < 0.05).mean() <= 0.08


@pytest.mark.parametrize("form", ["mean", "composite", "two samples"])
def test_means_of_pooled_members_that_differ(form):
    noise = Noise("white", 40, noises.WHITE, 8, members=10, offsets=True)
    y, x = noise.pair(2000)
    other = {"mean": 0, "composite": x > 0, "two samples": x.isel(member=slice(8)).rename("z")}
    result = y.regr.ttest(other[form], ["time", "member"])
    assert percent(result.pvalue < 0.05, result) <= 9


@pytest.mark.parametrize("d", [0, 0.2, 0.4])
def test_long_memory_errors_on_fractional_noise(d):
    noise = Noise("fractional", 100, noises.fractional(d), 7)
    y, x = noise.pair(3000)
    for verb in noises.VERBS:
        assert 0.5 <= false_alarms(noise, verb, y, x, "long-memory") <= 7, verb


def test_long_memory_errors_keep_some_power():
    assert noises.relative_power(100, "trend", 2000, "long-memory") >= 60


@pytest.mark.parametrize("members", [0, 12])
def test_noise_calibrates_any_memory(members):
    steps = 40 if members else 400
    values = noises.fractional(0.45)(np.random.default_rng(0), steps, 2000 * (2 + members))
    runs = xr.DataArray(
        values.reshape(steps, -1, 2000), {"year": 1 + np.arange(steps)}, ["year", "member", "cell"]
    )
    y, others = runs[:40, 0], runs[:, 1:]
    result = y.regr.trend(noise=others - others.mean("member") if members else others[:, 0])
    assert 2.5 <= percent(result.pvalue < 0.05, result) <= 7


def test_real_control_runs(reference_data):
    runs = xr.load_dataset(reference_data / "control_runs.nc").tas
    segments, runs = noises.control_segments(runs, 70)
    for options, most in [({}, 17), ({"errors": "long-memory"}, 9), ({"noise": runs}, 9)]:
        result = segments.regr.trend("year", **options)
        assert result.pvalue.count() > 800
        assert percent(result.pvalue < 0.05, result) <= most
