"""Each kind of verb on about two million values, in many shapes and through each interface."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

import xregr
from benchmarks.synthetic import grid, index
from benchmarks.timing import best_time, seconds

#: By a command's words. Those that end in one of these are given a predictor.
TAKING_X = ("--on", "--index")
VERBS = {
    "corr --on": xregr.corr,
    "corr-test --on": xregr.corr_test,
    "fit --on": xregr.fit,
    "trend": xregr.trend,
    "trend --errors hac": partial(xregr.trend, errors="hac"),
    "trend --method theil-sen": partial(xregr.trend, method="theil-sen"),
    "trend --method quantile": partial(xregr.trend, method="quantile"),
    "corr --method spearman --on": partial(xregr.corr, method="spearman"),
    "detrend": xregr.detrend,
    "anomalies": xregr.anomalies,
    "autocorr": xregr.autocorr,
    "aggregate --over year": partial(xregr.aggregate, period="year"),
    "describe": xregr.describe,
    "composite --above 0.5 --index": partial(xregr.composite, above=0.5),
    "diagnose --on": xregr.diagnose,
    "influence --on": xregr.influence,
    "ridge --on": xregr.ridge,
    "poisson": xregr.poisson,
    "gev": xregr.gev,
    "changepoint": xregr.changepoint,
    "bootstrap --n-resamples 99": partial(xregr.bootstrap, n_resamples=99),
    "permutation-test --n-resamples 99": partial(xregr.permutation_test, n_resamples=99),
}


def inputs():
    y = grid(480, 45, 90, gaps=0.05)
    yield "480 x 45 x 90", y
    yield "ten times the cells", grid(480, 450, 90, gaps=0.05)
    yield "ten times the steps", grid(4800, 45, 90, gaps=0.05, calendar="noleap")
    last = (y.fillna(288) * 100).transpose(..., "time")
    yield "int16, time last", last.copy(data=np.ascontiguousarray(last, "int16"))
    yield "dask, a chunk a year", y.chunk(time=12)
    yield "20 variables", xr.Dataset({f"v{k}": grid(480, 9, 22, 0.05, k) for k in range(20)})
    yield "30 x 180 x 360", grid(30, gaps=0.05)
    hours = xr.date_range("1800", periods=2 * 10**6, freq="h")
    yield (
        "one series",
        xr.DataArray(np.random.default_rng(0).normal(288, 1, len(hours)), {"time": hours}),
    )
    yield "100 months", y[:100].mean(["lat", "lon"])


def from_python(words, y):
    x = [index(xr.zeros_like(y.time, dtype=float))] * words.endswith(TAKING_X)
    job = partial(VERBS[words], y, *x)
    return best_time(lambda: job().compute(), 0.3)


def from_the_command(words, folder):
    x = [folder / "x.nc"] * words.endswith(TAKING_X)
    own = [*words.split(), *x, folder / "y.nc", "-o", folder / "out.nc", "--overwrite", "-q"]
    return best_time(
        partial(subprocess.run, [sys.executable, "-m", "xregr_cli", *own], check=True), 1
    )


def main(verbs=tuple(VERBS)):
    records = dict(inputs())
    print(f"| Verb | {' | '.join(records)} | the command |\n{'|---' * (len(records) + 2)}|")
    with tempfile.TemporaryDirectory() as scratch:
        first = next(iter(records.values()))
        first.to_netcdf(Path(scratch, "y.nc"))
        index(first).to_netcdf(Path(scratch, "x.nc"))
        for words in verbs:
            times = [from_python(words, y) for y in records.values()]
            times.append(from_the_command(words, Path(scratch)))
            name = words.rpartition(" ")[0] if words.endswith(TAKING_X) else words
            print(f"| `{name}` | {' | '.join(map(seconds, times))} |", flush=True)
