"""Correlation, trends and regression for climate data. Importing it adds ``.regr`` to xarray."""

from importlib.metadata import version

from xregr.accessor import Regr
from xregr.io.archives import open_archive
from xregr.io.tables import open_index
from xregr.verbs.align import align
from xregr.verbs.comparison import anova, ttest
from xregr.verbs.correlation import corr, corr_detrended, corr_test, cov
from xregr.verbs.description import describe
from xregr.verbs.diagnostics import diagnose, influence
from xregr.verbs.models import bayes_factor, lasso, logistic, ridge
from xregr.verbs.prediction import predict, x_intercept
from xregr.verbs.regression import fit, linregress, trend
from xregr.verbs.removal import anomalies, detrend, residuals
from xregr.verbs.resampling import bootstrap, permutation_test
from xregr.verbs.self_correlation import autocorr, corr_matrix
from xregr.verbs.significance import significant
from xregr.verbs.summary import summary

__version__ = version("xregr")

__all__ = [
    "Regr",
    "align",
    "anomalies",
    "anova",
    "autocorr",
    "bayes_factor",
    "bootstrap",
    "corr",
    "corr_detrended",
    "corr_matrix",
    "corr_test",
    "cov",
    "describe",
    "detrend",
    "diagnose",
    "fit",
    "influence",
    "lasso",
    "linregress",
    "logistic",
    "open_archive",
    "open_index",
    "permutation_test",
    "predict",
    "residuals",
    "ridge",
    "significant",
    "summary",
    "trend",
    "ttest",
    "x_intercept",
]
