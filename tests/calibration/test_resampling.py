"""False alarms and coverage of the resampling defaults, on synthetic noise."""

import numpy as np
import pytest
import xarray as xr

import xregr
from tests.support import dates, red_noise

both = pytest.mark.parametrize("verb", [xregr.bootstrap, xregr.permutation_test])
DRAWS = {"n_resamples": 399, "seed": 0}
CELLS = 2000


def missed(result, name, truth):
    return 1 - ((result[f"{name}_ci_low"] <= truth) & (truth <= result[f"{name}_ci_high"])).mean()


@both
@pytest.mark.parametrize("pair", [False, True])
@pytest.mark.parametrize(
    ("steps", "phi", "gaps", "least", "most"),
    [
        (100, 0, 0, 1.5, 6),
        (100, 0.6, 0, 3, 8),
        (100, 0.6, 0.2, 3, 8),
        (100, 0.8, 0, 3, 8),
        (480, 0.9, 0, 2.5, 8),
        (40, 0.6, 0, 3, 8),
        (15, 0, 0, 1, 6),
        (8, 0, 0, 1.5, 8),
    ],
)
def test_false_alarms(verb, pair, steps, phi, gaps, least, most):
    y = red_noise(steps, CELLS, phi, seed=1)
    y = y.where(np.random.default_rng(3).random(y.shape) >= gaps)
    result = verb(y, red_noise(steps, CELLS, phi, seed=2) if pair else None, **DRAWS)
    assert least <= 100 * (result.pvalue <= 0.05).mean() <= most


@pytest.mark.parametrize("phi", [0, 0.6])
@pytest.mark.parametrize("pair", [False, True])
def test_every_interval_covers(phi, pair):
    noise = red_noise(100, CELLS, phi, seed=1)
    x = red_noise(100, CELLS, phi, seed=2) if pair else (noise.time - 1900) / 30
    at, truth = (2, 5) if pair else (1990, 6)
    result = xregr.bootstrap(3 + x + noise, x if pair else None, at=at, **DRAWS)
    assert 0.02 < missed(result, "intercept", 3) < 0.1
    assert 0.02 < missed(result, "predicted", truth) < 0.1
    rvalue = np.sqrt(0.5 if pair else x.var() / (x.var() + noise.var()))
    assert missed(result, "rvalue", rvalue) < 0.1


@both
@pytest.mark.parametrize("kept", [40, 80, 160])
def test_a_short_station_in_a_long_network(verb, kept):
    y, x = (red_noise(480, CELLS, 0.3, seed) for seed in (1, 2))
    result = verb(y.where(y.time < 1900 + kept), x, **DRAWS)
    assert np.isfinite(result.ci_low).all()
    assert 0.03 <= (result.pvalue <= 0.05).mean() <= 0.08


@both
@pytest.mark.parametrize("case", ["seasonal", "members", "several", "weights", "unordered"])
def test_false_alarms_with_options(verb, case):
    y, x, z = (red_noise(120, CELLS, 0.6, seed).assign_coords(time=dates(120)) for seed in range(3))
    weights = y.copy(data=np.random.default_rng(0).uniform(0.2, 3, y.shape))
    if case == "members":
        result = verb(xr.concat([y, y + z], "member"), x, ["time", "member"], **DRAWS)
    elif case == "unordered":
        y, x = (red_noise(60, CELLS, 0, s).drop_vars("time").rename(time="site") for s in (1, 2))
        result = verb(y, x, "site", **DRAWS)
    elif case == "several":
        result = verb(y + z, {"x": x + z, "z": z}, **DRAWS).sel(predictor="x")
    else:
        options = {"weights": weights} if case == "weights" else {"seasonal": True}
        result = verb(y / np.sqrt(options.get("weights", 1)), x, **options, **DRAWS)
    assert 0.02 <= (result.pvalue <= 0.05).mean() <= 0.08


@both
def test_power_is_near_that_of_the_default_errors(verb):
    y = red_noise(100, CELLS, 0)
    y = y + 0.01 * y.time
    assert (verb(y, **DRAWS).pvalue <= 0.05).mean() > 0.9 * (y.regr.trend().pvalue <= 0.05).mean()
