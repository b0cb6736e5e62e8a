"""Breaks, differences of trends, and lines for an x that has errors."""

from functools import partial

import numpy as np
import pyhomogeneity
import statsmodels.api as sm

from benchmarks.suites.ranks import ocean, scipy_loop
from benchmarks.synthetic import index
from benchmarks.timing import best_time, compare, header, seconds

#: The peers are timed on this many cells.
SAMPLED = 30


def tested_slopes(design):
    def run(values):
        fit = sm.OLS(values, design).fit()
        return fit.params, fit.bse, fit.pvalues, fit.conf_int()

    return run


def rows(y, other):
    """Each job's name, call, peer's name, and peer on one series."""
    steps = np.arange(len(y))
    middle, line = y.time.values[len(y) // 2], sm.add_constant(steps)
    hinge = np.column_stack([line, np.maximum(steps - len(y) // 2, 0)])
    yield (
        "`trend(breaks=)`",
        partial(y.regr.trend, breaks=[middle]),
        "statsmodels",
        [tested_slopes(hinge)],
    )
    three = [tested_slopes(line)] * 3  # Each record's trend, and that of their difference.
    yield "`trend_difference`", partial(y.regr.trend_difference, other), "statsmodels", three
    for method in ("pettitt", "snht"):
        peer = partial(getattr(pyhomogeneity, f"{method}_test"), sim=None)
        call = partial(y.regr.changepoint, method=method)
        yield f"`changepoint`, {method}", call, "pyhomogeneity, no p-value", [peer]


def main(cells=20_000):
    header()
    for steps, count in ((100, cells), (1200, cells // 5)):
        y, other = ocean(steps, count), ocean(steps, count, seed=1)
        for name, call, label, functions in rows(y, other):
            # The peers fit no seasonal cycle.
            job, loop = partial(call, seasonal=False), scipy_loop(y, SAMPLED, *functions)
            compare(f"{name}, {steps} x {count:,}", job, {label: loop}, count / SAMPLED)

    print()
    x = index(y)
    plain = best_time(partial(y.regr.fit, x))
    for method in ("deming", "rma"):
        took = best_time(partial(y.regr.fit, x, method=method))
        print(
            f'- `fit(method="{method}")`, {steps} x {count:,}: {seconds(took)}, or '
            f"{took / plain:.2f} times least squares"
        )
