"""Writes the results beside it, from synthetic data. Run it with xregr at commit 284dc06:

    git worktree add ../old 284dc06
    PYTHONPATH=../old/src python tests/results/saved/make.py

Each file holds a result as a user would have saved it. `answers.json` holds what that version
went on to predict from each, and the cells that it found significant.
"""

import json
from pathlib import Path

import numpy as np
import xarray as xr

import xregr

FOLDER = Path(__file__).parent
_TIME = {"time": xr.date_range("2000-01-01", periods=72, freq="MS")}
_GRID = {"lat": [10.0, 20.0], "lon": [0.0, 10.0, 20.0]}
_NOISE = np.random.default_rng(0).standard_normal((72, 8))

NINO = xr.DataArray(_NOISE[:, 6], _TIME, name="nino", attrs={"units": "K"})
WIND = xr.DataArray(_NOISE[:, 7], _TIME, name="wind", attrs={"units": "m s-1"})
_SIGNAL = (NINO + np.arange(72) / 24) * xr.DataArray([0, 0.3, 1], {"lon": _GRID["lon"]})
RAIN = xr.DataArray(_NOISE[:, :6].reshape(72, 2, 3), _TIME | _GRID) + _SIGNAL + 8
RAIN = RAIN.rename("pr").assign_attrs(units="mm", long_name="rain at the surface")
BOTH = xr.Dataset({"nino": NINO, "wind": WIND})

#: Each result's call, and if it predicts, from what.
RESULTS = {
    "trend": (lambda: RAIN.regr.trend(per="decade"), RAIN.time[-2:]),
    "cubic_trend": (lambda: RAIN.regr.trend(degree=3), RAIN.time[-2:]),
    "theil_sen": (lambda: RAIN.regr.trend(method="theil-sen"), RAIN.time[-2:]),
    "dataset": (lambda: RAIN.to_dataset().regr.fit(NINO), NINO[:2]),
    "multiple": (lambda: RAIN.regr.fit(BOTH), BOTH.isel(time=[0, 1])),
    "standardized": (lambda: RAIN.regr.fit(NINO, standardize=True), NINO[:2]),
    "through_origin": (lambda: RAIN.regr.fit(NINO, intercept=False), NINO[:2]),
    "logistic": (lambda: RAIN.copy(data=RAIN.values > 9).regr.logistic(NINO), NINO[:2]),
    "bootstrap": (lambda: RAIN.regr.bootstrap(NINO, n_resamples=99, seed=0), NINO[:2]),
    "lags": (lambda: RAIN.regr.corr_test(NINO, lag=range(3)), None),
    "ttest": (lambda: RAIN.regr.ttest(NINO > 0), None),
}


def answers(result, x):
    """The values of the verbs on a result, as lists."""
    found = {"significant": xregr.significant(result)}
    if x is not None:
        found["predicted"] = xregr.predict(result, x)
    if x is not None and {"y_mean_stderr", "pr_y_mean_stderr"} & set(result):
        found["interval"] = xregr.predict(result, x, interval="confidence")
    return {name: _listed(values) for name, values in found.items()}


def _listed(values):
    if isinstance(values, xr.Dataset):
        values = values[sorted(values)].to_dataarray()
    return values.transpose(*sorted(values.dims)).values.ravel().tolist()


if __name__ == "__main__":
    lines = []
    for name, (call, x) in RESULTS.items():
        call().to_netcdf(FOLDER / f"{name}.nc")
        saved = xr.load_dataset(FOLDER / f"{name}.nc")
        lines.append(f"{json.dumps(name)}: {json.dumps(answers(saved, x))}")
    (FOLDER / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
