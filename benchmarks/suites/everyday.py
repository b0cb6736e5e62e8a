"""Several predictors, lags and windows, on 1200 months of a 180 x 360 grid."""

import numpy as np
import statsmodels.api as sm
import xarray as xr
import xskillscore as xs

import xregr  # noqa: F401  (registers the accessor)
from benchmarks.synthetic import grid, index
from benchmarks.timing import compare, header

LAGS = range(-12, 13)


def lag_loop(y, x):
    def run():
        for lag in LAGS:
            rows = slice(max(lag, 0), len(y) + min(lag, 0))
            xs.pearson_r(y[rows], x.shift(time=lag)[rows], "time")

    return {"a loop of xskillscore `pearson_r`": run}


def main():
    y, gappy = grid(), grid(gaps=0.05)
    x = index(y)
    four = {f"x{seed}": index(y, seed) for seed in range(1, 5)}
    design = sm.add_constant(np.column_stack(list(four.values())))
    header()

    sea = y.values[:, y[0].notnull().values]
    peer = {"`numpy.linalg.lstsq` on the sea cells": lambda: np.linalg.lstsq(design, sea)}
    compare("`fit`, four predictors", lambda: y.regr.fit(four), peer)
    cells = gappy.values[:, y[0].notnull().values][:, :500].T

    def statsmodels_loop():
        return [sm.OLS(cell, design, missing="drop").fit().pvalues for cell in cells]

    peer = {"a statsmodels loop, timed on 500 cells": statsmodels_loop}
    compare("the same, 5% gaps", lambda: gappy.regr.fit(four), peer, sea.shape[1] / 500)

    compare("`corr`, 25 lags", lambda: y.regr.corr(x, lag=LAGS), lag_loop(y, x))

    part = y[:, :2].copy()
    windows = [data.rolling(time=120, center=True).construct("window") for data in (part, x)]
    peer = {"`rolling.construct`, `xr.corr`": lambda: xr.corr(*windows, "window")}
    compare("`corr`, 120-month window, 720 cells", lambda: part.regr.corr(x, window=120), peer)
