"""Every command runs, and writes the same whether it holds its result or streams it."""

import numpy as np
import pytest
import xarray as xr

from tests.archives import run
from tests.support import assert_same, field, series
from xregr_cli import job, table

pytestmark = pytest.mark.filterwarnings("ignore:.*Zarr")

ON, DRAWS = "y.nc --on x.nc", "--n-resamples 19 --seed 0"
ALONE = "anomalies area-mean autocorr changepoint describe detrend trend"
WITH_X = "bayes-factor corr-detrended corr-test cov diagnose fit gev influence linregress poisson"
RESULTS = {
    "fit.nc": f"fit {ON}",
    "gev.nc": f"gev {ON}",
    "lags.nc": f"fit {ON} --lag 0:2",
    "trend.nc": "trend y.nc",
}
ARGUMENTS = {
    **dict.fromkeys(ALONE.split(), "y.nc"),
    **dict.fromkeys([*WITH_X.split(), "residuals"], ON),
    **dict.fromkeys(["bootstrap", "permutation-test"], f"{ON} {DRAWS}"),
    **dict.fromkeys(["lasso", "ridge"], f"{ON} --strength 0.01"),
    **dict.fromkeys(["trend-difference", "ttest"], "y.nc --other other.nc"),
    **dict.fromkeys(["contributions", "predict"], "fit.nc --at x.nc"),
    "aggregate": "y.nc --over year --coverage 0.7",
    "agreement": "fit.nc --dim lon",
    "anova": "y.nc --groups time.season",
    "best-lag": "lags.nc",
    "composite": "y.nc --index x.nc --above 0.7",
    "corr-matrix": "both.nc",
    "emergence": "trend.nc --at x.nc --reference 2000 2001 --snr 0.001",
    "logistic": "events.nc --on x.nc",
    "return-level": "gev.nc --period 20 --at x.nc",
    "return-period": "gev.nc --value 8 --at x.nc",
    "significant": "fit.nc",
    "x-intercept": "trend.nc",
}
CALLS = [f"{verb} {words}" for verb, words in ARGUMENTS.items()]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    x = series(np.random.default_rng(0).random(96) + 0.2, name="x")
    y = (field(96, (2, 2), gaps=0.05) + 6 + x).rename("tas").assign_attrs(units="K")
    files = {
        "x": x,
        "y": y,
        "other": y * 1.1,
        "events": (y / 6.7) // 1,
        "both": xr.Dataset({"a": y, "b": y**2}),
    }
    for name, data in files.items():
        data.to_netcdf(folder / f"{name}.nc")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name, call in RESULTS.items():
            assert run(*call.split(), "-o", name).exit_code == 0
    return folder


def test_every_command_that_writes_has_a_call():
    commands = {name.replace("_", "-") for name in table.VERBS}
    assert commands - set(ARGUMENTS) <= {"corr", "methods", "summary"}


@pytest.mark.parametrize("call", [*CALLS, "trend x.nc", "changepoint x.nc"])
def test_held_or_streamed(call, inputs, tmp_path, monkeypatch):
    def written(name):
        outcome = run(*call.split(), "-o", tmp_path / name)
        assert outcome.exit_code == 0, outcome.stderr
        return xr.load_dataset(tmp_path / name, engine="zarr" if "zarr" in name else None)

    monkeypatch.chdir(inputs)
    held = written("held.nc").squeeze(drop=True)
    assert any(values.notnull().any() for values in held.values())
    monkeypatch.setattr(job, "_MOST_HELD_BYTES", 0)
    for name in ("streamed.nc", "streamed.zarr"):
        assert_same(written(name).squeeze(drop=True), held)
