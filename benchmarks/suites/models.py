"""Diagnostics, other models and tests of means, on 1200 months of a 180 x 360 grid, 5% gaps."""

import numpy as np
import statsmodels.api as sm
from scipy import stats
from sklearn.linear_model import Lasso, Ridge
from statsmodels.stats import diagnostic, stattools

import xregr  # noqa: F401  (registers the accessor)
from benchmarks.synthetic import grid, index
from benchmarks.timing import compare, header

#: The sea cells that a loop is timed on.
LOOPED = 200


def main(**size):
    y = grid(gaps=0.05, **size)
    x, four = index(y), {f"x{seed}": index(y, seed) for seed in range(1, 5)}
    line, design = sm.add_constant(x.values), np.column_stack(list(four.values()))
    sea = y.notnull().any("time").values
    header()

    def against_loop(name, job, peer, each, data=y):
        cells = data.values[:, sea][:, :LOOPED].T.astype(np.float64)

        def loop():
            return [
                each(cell[kept], kept) for cell, kept in zip(cells, ~np.isnan(cells), strict=True)
            ]

        peers = {f"a loop of {peer}, timed on {len(cells)} cells": loop}
        compare(name, job, peers, sea.sum() / len(cells))

    def influence(values, kept):
        # statsmodels would refit once for each sample to studentize externally, so spare it that.
        found = sm.OLS(values, line[kept]).fit().get_influence()
        return found.hat_matrix_diag, found.resid_studentized_internal, found.cooks_distance

    def diagnose(values, kept):
        fit = sm.OLS(values, line[kept]).fit()
        return (
            diagnostic.linear_reset(fit, test_type="exog", use_f=True),
            diagnostic.het_breuschpagan(fit.resid, line[kept]),
            stattools.jarque_bera(fit.resid),
            stattools.durbin_watson(fit.resid),
        )

    against_loop("`influence`", lambda: y.regr.influence(x), "statsmodels", influence)
    against_loop("`diagnose`", lambda: y.regr.diagnose(x), "statsmodels", diagnose)
    against_loop(
        "`ridge`, four predictors",
        lambda: y.regr.ridge(four),
        "scikit-learn",
        lambda values, kept: Ridge().fit(design[kept], values),
    )
    against_loop(
        "`lasso`, four predictors",
        lambda: y.regr.lasso(four, strength=0.01),
        "scikit-learn",
        lambda values, kept: Lasso(0.01).fit(design[kept], values),
    )
    frost = (y + x / 2 < 287.5).astype("float32").where(y.notnull())
    against_loop(
        "`logistic`",
        lambda: frost.regr.logistic(x),
        "statsmodels",
        lambda values, kept: sm.Logit(values, line[kept]).fit(disp=0).pvalues,
        frost,
    )
    against_loop(
        "`bayes_factor`",
        lambda: y.regr.bayes_factor(x),
        "statsmodels",
        lambda values, kept: sm.OLS(values, line[kept]).fit().rsquared,
    )
    against_scipy(y, x)


def against_scipy(y, x):
    """scipy is given the sea cells alone, and its one way to skip gaps."""
    half, omit = len(y) // 2, {"nan_policy": "omit"}
    early, late, warm = y[:half], y[half:], x > 0.5
    relabelled, phase = (
        late.assign_coords(time=early.time),
        x.copy(data=np.digitize(x, [-0.5, 0.5])),
    )
    cells = y.values[:, y.notnull().any("time").values]
    a, b = cells[:half], cells[half:]
    jobs = {
        "`describe`": (y.regr.describe, "describe", lambda: stats.describe(cells, **omit)),
        "`ttest`, against a number": (
            lambda: y.regr.ttest(288),
            "ttest_1samp",
            lambda: stats.ttest_1samp(cells, 288, **omit),
        ),
        "`ttest`, two periods": (
            lambda: early.regr.ttest(late),
            "ttest_ind",
            lambda: stats.ttest_ind(a, b, equal_var=False, **omit),
        ),
        "`ttest`, paired": (
            lambda: early.regr.ttest(relabelled, paired=True),
            "ttest_rel",
            lambda: stats.ttest_rel(a, b, **omit),
        ),
        "`ttest`, composite": (
            lambda: y.regr.ttest(warm),
            "ttest_ind",
            lambda: stats.ttest_ind(cells[warm], cells[~warm], equal_var=False, **omit),
        ),
        "`anova`, three groups": (
            lambda: y.regr.anova(phase),
            "f_oneway",
            lambda: stats.f_oneway(*(cells[phase == k] for k in range(3)), **omit),
        ),
    }
    for name, (job, function, peer) in jobs.items():
        compare(name, job, {f"`scipy.stats.{function}`": peer})
