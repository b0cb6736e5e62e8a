"""False alarms and coverage of the rank methods' default tests, on synthetic noise."""

import numpy as np
import pytest

from tests.support import dates, red_noise

CELLS = 6000


def gappy(y, rng):
    return y.where(rng.random(y.shape) > 0.2)


def cyclic(y, rng):
    y = y.assign_coords(time=dates(len(y)))
    return y + 5 * np.sin(y.time.dt.month)


def daily(y, rng):
    return y.assign_coords(time=dates(len(y), "D"))


def dry(y, rng):
    return np.maximum(y - 0.3, 0)


def dry_season(y, rng):
    return np.maximum(cyclic(5 * y, rng), 0)


#: Steps, lag-1 autocorrelation, what happens to the noise, and whether it has seasons.
RECORDS = {
    "white": (100, 0, None, False),
    "red": (100, 0.6, None, False),
    "red, gaps": (100, 0.6, gappy, False),
    "white, ties": (100, 0, lambda y, rng: y.round(), False),
    "red, ties": (100, 0.6, lambda y, rng: y.round(), False),
    "red, mostly zeros": (100, 0.6, dry, False),
    "red, heavy tails": (100, 0.6, lambda y, rng: np.sinh(2 * y), False),
    "white, short": (15, 0, None, False),
    "red, short": (40, 0.6, None, False),
    "white, seasonal": (100, 0, cyclic, True),
    "red, seasonal": (100, 0.6, cyclic, True),
    "white, three years": (36, 0, cyclic, True),
    "red, daily": (1100, 0.6, daily, True),
}


def noise(steps, phi, change, seed):
    y = red_noise(steps, CELLS, phi, seed)
    return change(y, np.random.default_rng(seed)) if change else y


def alarms(result):
    assert result.pvalue.notnull().all()
    return float((result.pvalue < 0.05).mean())


@pytest.mark.parametrize("record", RECORDS)
def test_mann_kendall_false_alarms(record):
    assert 0.015 <= alarms(noise(*RECORDS[record][:3], 0).regr.trend(method="theil-sen")) <= 0.08


@pytest.mark.parametrize("record", RECORDS)
@pytest.mark.parametrize("method", ["spearman", "kendall", "theil-sen"])
def test_false_alarms_between_series(method, record):
    *kind, seasonal = RECORDS[record]
    y, x = noise(*kind, 1), noise(*kind, 2)
    verb = y.regr.fit if method == "theil-sen" else y.regr.corr_test
    assert 0.015 <= alarms(verb(x, method=method, seasonal=seasonal)) <= 0.08


@pytest.mark.parametrize("method", ["spearman", "kendall"])
@pytest.mark.parametrize(
    ("change", "option", "fewest"),
    [(None, {"detrend": 1}, 0.03), (dry, {"detrend": 1}, 0), (dry_season, {"seasonal": True}, 0)],
)
def test_removal_raises_no_false_alarms(method, change, option, fewest):
    y, x = noise(100, 0.6, change, 1), noise(100, 0.6, change, 2)
    assert fewest <= alarms(y.regr.corr_test(x, method=method, **option)) <= 0.08


@pytest.mark.parametrize("phi", [0, 0.6])
def test_slope_intervals_cover_a_real_trend(phi):
    y = noise(100, phi, None, 3)
    result = (y + 0.05 * y.time).regr.trend(method="theil-sen")
    assert 0.92 <= ((result.ci_low < 0.05) & (result.ci_high > 0.05)).mean() <= 0.98


@pytest.mark.parametrize("phi", [0, 0.6])
@pytest.mark.parametrize(
    ("method", "truth"),
    [("spearman", 6 / np.pi * np.arcsin(0.3)), ("kendall", 2 / np.pi * np.arcsin(0.6))],
)
def test_correlation_intervals_cover(method, truth, phi):
    x = noise(100, phi, None, 4)
    result = (0.6 * x + 0.8 * noise(100, phi, None, 5)).regr.corr_test(x, method=method)
    assert 0.92 <= ((result.ci_low < truth) & (result.ci_high > truth)).mean() <= 0.98


def test_default_keeps_most_of_the_classical_power():
    y = noise(100, 0, None, 6)
    y = y + 0.01 * y.time
    default, classical = (y.regr.trend(method="theil-sen", errors=e) for e in ("auto", "iid"))
    assert alarms(default) > 0.8 * alarms(classical)
