"""The common jobs on 1200 months of a 180 x 360 grid, and on one long station."""

import os
import subprocess
import sys
import tempfile
import tracemalloc

import numpy as np
import xarray as xr
import xskillscore as xs

import xregr
from benchmarks.synthetic import grid, index, station
from benchmarks.timing import compare, header, seconds

FIRST_CALL = """
import time, xarray as xr, xregr
months = xr.date_range("2000", periods=60, freq="MS")
y = xr.DataArray([float(i % 7) for i in range(60)], {"time": months})
start = time.perf_counter()
y.regr.trend()
print(time.perf_counter() - start)
"""


def detrended(y):
    return y - xr.polyval(y.time, y.polyfit("time", 1).polyfit_coefficients)


def correlations(y, x, dim="time", skipna=False):
    return {
        "xskillscore `pearson_r`": lambda: xs.pearson_r(y, x, dim, skipna=skipna),
        "`xr.corr`": lambda: xr.corr(y, x, dim),
    }


def tested_slope(y, x):
    def run():
        return xs.linslope(x, y, "time"), xs.pearson_r_eff_p_value(x, y, "time")

    return {"xskillscore `linslope` + `pearson_r_eff_p_value`": run}


def polyfit(y):
    return {"`polyfit`": lambda: y.polyfit("time", 1)}


def main():
    y, gappy = grid(), grid(gaps=0.05)
    x = index(y)
    header()
    compare("`corr`", lambda: y.regr.corr(x), correlations(y, x))
    compare("`corr`", lambda: y.regr.corr(x), {"one numpy `sum`": lambda: y.values.sum(0)})
    compare("`corr`, 5% gaps", lambda: gappy.regr.corr(x), correlations(gappy, x, skipna=True))
    compare("`fit`", lambda: y.regr.fit(x), tested_slope(y, x))
    for note, data in {"": y, ", 5% gaps": gappy}.items():
        compare(
            f"`trend(seasonal=False)`{note}",
            lambda d=data: d.regr.trend(seasonal=False),
            polyfit(data),
        )
        compare(f"`trend`{note}", data.regr.trend, polyfit(data))
    peer = {"`polyfit`, `polyval`, `xr.corr`": lambda: xr.corr(detrended(y), detrended(x), "time")}
    compare("`corr_detrended`", lambda: y.regr.corr_detrended(x), peer)
    compare("`detrend`", y.regr.detrend, {"`polyfit`, `polyval`": lambda: detrended(y)})

    other = grid(seed=1)
    compare("`corr`, field against field", lambda: y.regr.corr(other), correlations(y, other))
    space, pattern = ["lat", "lon"], other.isel(time=0, drop=True)
    peers = correlations(y, pattern, space, skipna=True)
    compare("pattern correlation", lambda: y.regr.corr(pattern, space), peers)
    time_last = y.transpose(..., "time")
    variants = {
        "time last": time_last.copy(data=np.ascontiguousarray(time_last.values)),
        "float64": y.astype("float64"),
        "cftime": grid(calendar="noleap"),
    }
    for note, data in variants.items():
        own = index(data)
        compare(f"`corr`, {note}", lambda d=data, i=own: d.regr.corr(i), correlations(data, own))
        compare(f"`trend`, {note}", data.regr.trend, polyfit(data))

    long, also = station(), station(seed=1)
    compare(
        "station `corr`",
        lambda: long.regr.corr(also),
        {"`xr.corr`": lambda: xr.corr(long, also)},
    )
    compare(
        "station `trend(seasonal=False)`", lambda: long.regr.trend(seasonal=False), polyfit(long)
    )

    print()
    for steps in (1200, 12_000):
        data = grid(steps, 90, 180, calendar="noleap")
        tracemalloc.start()
        xregr.trend(data)
        peak = tracemalloc.get_traced_memory()[1]
        print(f"- Extra memory of `trend` on {data.nbytes / 1e6:.0f} MB: {peak / 1e6:.0f} MB")
        tracemalloc.stop()
    with tempfile.TemporaryDirectory() as cache:
        for when in ("First call ever", "First call of a later process"):
            environment = {**os.environ, "NUMBA_CACHE_DIR": cache}
            took = subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=environment)
            print(f"- {when}: {seconds(float(took))}")
