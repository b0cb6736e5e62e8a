"""Short records of many cells, groups, a reanalysis-sized grid, and single series."""

import numpy as np
import xarray as xr

import xregr  # noqa: F401  (registers the accessor)
from benchmarks.suites.core import correlations, polyfit, tested_slope
from benchmarks.suites.everyday import LAGS, lag_loop
from benchmarks.synthetic import grid, index
from benchmarks.timing import best_time, compare, header, seconds


def by_month(y):
    return y.groupby("time.month").map(lambda part: part.polyfit("time", 1))


def series(steps, freq):
    time = xr.date_range("1900", periods=steps, freq=freq)
    return xr.DataArray(np.random.default_rng(0).standard_normal(steps), {"time": time})


def main():
    header()
    for years in (40, 52, 70):
        y = grid(years, 720, 1440)
        y["time"] = xr.date_range("1950", periods=years, freq="YS")
        compare(f"`trend`, {years} years x 720 x 1440", y.regr.trend, polyfit(y))
    compare('the same, `errors="iid"`', lambda: y.regr.trend(errors="iid"), polyfit(y))

    y = grid(600)
    peer = {"`groupby.map(polyfit)`": lambda: by_month(y)}
    compare('`trend(by="month")`, 600 months', lambda: y.regr.trend(by="month"), peer)
    peer = {
        "`resample`, `groupby.map(polyfit)`": lambda: by_month(y.resample(time="QS-DEC").mean())
    }
    compare('`trend(by="season")`, 600 months', lambda: y.regr.trend(by="season"), peer)

    y = grid(1032, 145, 384)
    x, size = index(y), "1032 x 145 x 384"
    one_corr = compare(f"`corr`, {size}", lambda: y.regr.corr(x), correlations(y, x))
    compare(f"`fit`, {size}", lambda: y.regr.fit(x), tested_slope(y, x))
    compare(f"`trend(seasonal=False)`, {size}", lambda: y.regr.trend(seasonal=False), polyfit(y))
    compare(f"`corr`, 25 lags, {size}", lambda: y.regr.corr(x, lag=LAGS), lag_loop(y, x))

    hours, months = series(10**6, "h"), series(540, "MS")
    name = "`trend(seasonal=False)`, a million hours"
    compare(name, lambda: hours.regr.trend(seasonal=False), polyfit(hours))
    compare("`trend`, a million hours", hours.regr.trend, polyfit(hours))
    compare("`trend`, 540 months", months.regr.trend, polyfit(months))

    took = best_time(lambda: y.regr.corr_test(x, seasonal=True, lag=LAGS))
    print(
        f"\n- `corr_test(seasonal=True)` with 25 lags, {size}: {seconds(took)}, or "
        f"{took / one_corr:.0f} plain `corr`"
    )
