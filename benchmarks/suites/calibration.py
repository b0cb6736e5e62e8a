"""How often tests at the 5% level cry wolf on pure noise. A simulation: nothing is timed."""

import os
from pathlib import Path

import numpy as np
import xarray as xr
from scipy import stats

import xregr
from tests.calibration import designs, noises
from tests.calibration.noises import VERBS, Noise, false_alarms, percent


def table(title, columns, rows):
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def alarms(noise):
    y, x = noise.pair(min(20_000, 20_000_000 // noise.steps))
    rates = {
        v: [false_alarms(noise, v, y, x, e) for e in ("auto", "iid", "ar1")] for v in noise.verbs
    }
    shown = ("{:.1f} ({:.0f}, {:.0f})".format(*rates[v]) if v in rates else "" for v in VERBS)
    return noise.name, noise.steps, *shown


def _halves(y):
    return y[: len(y) // 2], y[len(y) // 2 :]


def _as(distribution, y):
    """Gaussian noise, mapped to another distribution by its quantiles."""
    return y.copy(data=distribution.ppf(stats.norm.cdf(y)))


def _kink(y):
    result = y.regr.trend(breaks=[y.time.values[len(y) // 2]])
    return result.assign(pvalue=result.change_pvalue)


DRAWS = {"n_resamples": 399, "seed": 0}
OTHERS = {
    "Mann-Kendall": lambda y, x: y.regr.trend(method="theil-sen"),
    "Spearman": lambda y, x: y.regr.corr_test(x, method="spearman"),
    "Kendall": lambda y, x: y.regr.corr_test(x, method="kendall"),
    "`bootstrap`, trend": lambda y, x: y.regr.bootstrap(**DRAWS),
    "`bootstrap`, pair": lambda y, x: y.regr.bootstrap(x, **DRAWS),
    "`permutation_test`, pair": lambda y, x: y.regr.permutation_test(x, **DRAWS),
    "`best_lag` of 11": lambda y, x: y.regr.corr_test(x, lag=range(-5, 6)).regr.best_lag(),
    "`ttest`, two halves": lambda y, x: xregr.ttest(*_halves(y)),
    "`composite` beyond 0.5": lambda y, x: y.regr.composite(x, 0.5, -0.5),
    "`composite` beyond 1.5, lognormal y": lambda y, x: np.exp(1.5 * y).regr.composite(x, 1.5),
    "`anova`, 10 periods": lambda y, x: y.regr.anova(
        y.time.copy(data=np.arange(len(y)) * 10 // len(y))
    ),
    "`breaks`, the change": lambda y, x: _kink(y),
    "`changepoint`, mean": lambda y, x: y.regr.changepoint(),
    "`changepoint`, slope": lambda y, x: y.regr.changepoint(kind="slope"),
    "`changepoint`, Pettitt": lambda y, x: y.regr.changepoint(method="pettitt"),
    "`trend_difference`, two records": lambda y, x: y.regr.trend_difference(x),
    "`trend_difference`, two halves": lambda y, x: xregr.trend_difference(*_halves(y)),
    "quantile trend, 0.5": lambda y, x: y.regr.trend(method="quantile", q=0.5),
    "quantile trend, 0.9": lambda y, x: y.regr.trend(method="quantile", q=0.9),
    "`logistic`, pair": lambda y, x: (y > 0).regr.logistic(x),
    "`poisson`, overdispersed trend": lambda y, x: _as(stats.geom(0.3, -1), y).regr.poisson(),
    "`gev`, trend": lambda y, x: _as(stats.genextreme(0.1), y).regr.gev(),
}
SETTINGS = [(0, 30), (0, 100), (0.5, 30), (0.5, 100), (0.8, 40), (0.8, 100)]


def other_verbs():
    pairs = [Noise("", steps, noises.arma(phi), 100).pair(4000) for phi, steps in SETTINGS]
    for name, run in OTHERS.items():
        results = (run(*pair) for pair in pairs)
        yield name, *(f"{percent(r.pvalue < 0.05, r):.1f}" for r in results)


def long_memory():
    methods = ("iid", "auto", "long-memory")
    for d in (0, 0.2, 0.4):
        values = noises.fractional(d)(np.random.default_rng(0), 1100, 10_000)
        record = xr.DataArray(values, {"year": np.arange(1100)}, ["year", "cell"])
        yield f"fractional noise, d = {d}", *_rates(record[:100], record[100:], methods)
    if folder := os.environ.get("XREGR_REFERENCE_DATA"):
        runs = xr.load_dataset(Path(folder) / "control_runs.nc").tas
        for length in (30, 70, 150):
            yield (
                f"control runs, {length} years",
                *_rates(*noises.control_segments(runs, length), methods),
            )


def _rates(y, run, methods):
    options = [*({"errors": method} for method in methods), {"noise": run}]
    results = (y.regr.trend("year", **own) for own in options)
    return (f"{percent(result.pvalue < 0.05, result):.1f}" for result in results)


def random_designs(each=150):
    found = {verb: [] for verb in designs.VERBS}
    for seed in range(each * len(designs.VERBS)):
        design = designs.Design.drawn(seed, cells=2000, longest=600)
        found[design.verb] += [rates for tested, *rates in design.false_alarms() if tested >= 1000]
    for verb, rates in found.items():
        (median, _), (worst, far_out) = np.median(rates, axis=0), np.max(rates, axis=0)
        yield verb, len(rates), f"{median:.1f}", f"{worst:.1f}", f"{far_out:.2f}"


def main():
    title = "False alarms at the 5% level, in per cent: auto (iid, ar1)."
    table(title, ["Noise", "n", *VERBS], map(alarms, noises.NOISES))
    settings = [f"{f'AR(1) {phi}' if phi else 'white'}, {steps}" for phi, steps in SETTINGS]
    table("False alarms of the other tests.", ["Test", *settings], other_verbs())
    tests = [*((verb, "auto") for verb in VERBS), ("trend", "long-memory")]
    table(
        "Power on white noise, in per cent of the classical test's.",
        ["n", *VERBS, "trend, long-memory"],
        (
            (n, *(f"{noises.relative_power(n, v, 20_000, e):.0f}" for v, e in tests))
            for n in (30, 100, 480)
        ),
    )
    rises = (f"{noises.late_rise(size, 10_000):.0f}" for size in (2, 5, 10))
    table("Late rises that are found, in per cent.", ["2 sd", "5 sd", "10 sd"], [rises])
    table(
        "False alarms of trends.", ["Noise", "iid", "auto", "long-memory", "noise="], long_memory()
    )
    columns = ["Verb", "Designs", "Median", "Worst", "Worst at 0.01%"]
    table("False alarms on random designs.", columns, random_designs())
