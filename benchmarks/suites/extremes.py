"""Quantile and Poisson fits on 1200 months of a 60 x 120 grid with 5% gaps; GEV on 100 years."""

import numpy as np
import statsmodels.api as sm
from scipy import stats

import xregr  # noqa: F401  (registers the accessor)
from benchmarks.synthetic import grid, index
from benchmarks.timing import compare, header

#: The sea cells that a loop is timed on.
LOOPED = 50


def main(steps=1200, lat=60, lon=120):
    y = grid(steps, lat, lon, gaps=0.05)
    x, sea = index(y), y.notnull().any("time").values
    line = sm.add_constant(x.values.astype(np.float64))
    header()

    def against_loop(name, data, job, peer, each):
        cells = data.values[:, sea][:, :LOOPED].T.astype(np.float64)

        def loop():
            return [
                each(cell[kept], kept) for cell, kept in zip(cells, ~np.isnan(cells), strict=True)
            ]

        peers = {f"a loop of {peer}, timed on {len(cells)} cells": loop}
        compare(name, lambda: job(data.regr), peers, sea.sum() / len(cells))

    for name, data in {"": y, ", rain that is 70% zeros": (y - 288.5).clip(min=0) ** 2}.items():
        against_loop(
            f'`method="quantile"`, q = 0.9{name}',
            data,
            lambda regr: regr.fit(x, method="quantile", q=0.9),
            "statsmodels",
            lambda values, kept: sm.QuantReg(values, line[kept]).fit(0.9).pvalues,
        )
    against_loop(
        "`poisson`",
        np.floor(np.exp(1 + (y - 288) / 2 + x / 5)),
        lambda regr: regr.poisson(x),
        "statsmodels",
        lambda values, kept: sm.GLM(values, line[kept], sm.families.Poisson()).fit().pvalues,
    )
    maxima = (y - 288).coarsen(time=12).max()
    for name, covariate in {"fixed": False, "with a trend": None}.items():
        against_loop(
            f"`gev`, {name}",
            maxima,
            lambda regr, covariate=covariate: regr.gev(covariate),
            "scipy's fixed `genextreme.fit`",
            lambda values, _: stats.genextreme.fit(values),
        )
