"""Random designs: a frequency, length, span, gaps, predictor, verb and options, and pure noise."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

import xregr
from tests.calibration.noises import arma

#: Each verb's call on y, a predictor and options, and the options that it may be given.
FIT = ("seasonal", "weights", "given", "by", "window", "pooled")
VERBS = {
    "trend": (lambda y, x, **o: xregr.trend(y, **o), FIT),
    "curve": (lambda y, x, **o: xregr.trend(y, degree=2, **o), ("seasonal", "weights")),
    "fit": (xregr.fit, FIT),
    "two predictors": (lambda y, x, **o: xregr.fit(y, {"x": x, "z": _another(x)}, **o), FIT),
    "corr_test": (xregr.corr_test, FIT),
    "long memory": (lambda y, x, **o: xregr.trend(y, errors="long-memory", **o), FIT[:4]),
    "spearman": (
        lambda y, x, **o: xregr.corr_test(y, x, method="spearman", **o),
        ("seasonal", "by"),
    ),
    "kendall": (lambda y, x, **o: xregr.corr_test(y, x, method="kendall", **o), ("seasonal",)),
    "theil-sen": (
        lambda y, x, **o: xregr.trend(y, method="theil-sen", **o),
        ("seasonal", "pooled"),
    ),
    "mean": (lambda y, x, **o: xregr.ttest(y, 0, **o), ("by", "pooled")),
    "composite": (lambda y, x, **o: xregr.ttest(y, x > x.quantile(0.7), **o), ("by", "pooled")),
    "periods": (
        lambda y, x, **o: xregr.ttest(y[: len(y) // 3], y[len(y) // 3 :], **o),
        ("pooled",),
    ),
    "anova": (lambda y, x, **o: xregr.anova(y, _thirds(x), **o), ("pooled",)),
    "logistic": (lambda y, x, **o: xregr.logistic((y > 0.5).where(y.notnull()), x, **o), ()),
    "poisson": (lambda y, x, **o: xregr.poisson(np.floor(np.exp(y)), x, **o), ("seasonal", "by")),
    "median": (lambda y, x, **o: xregr.fit(y, x, method="quantile", **o), FIT),
    "quantile": (lambda y, x, **o: xregr.trend(y, method="quantile", q=0.85, **o), FIT),
    "gev": (lambda y, x, **o: xregr.gev(y, x, **o), ("by", "window")),
    "breaks": (lambda y, x, **o: xregr.trend(y, breaks=x.time[len(x) // 3], **o), FIT[:4]),
    "step": (lambda y, x, **o: xregr.changepoint(y, **o), FIT[:4]),
    "bend": (lambda y, x, **o: xregr.changepoint(y, kind="slope", **o), FIT[:4]),
    "pettitt": (lambda y, x, **o: xregr.changepoint(y, method="pettitt", **o), ("seasonal", "by")),
    "trend difference": (
        lambda y, x, **o: xregr.trend_difference(y, y.where(y.time > x.time[len(x) // 4]) / 2, **o),
        ("seasonal", "weights", "by"),
    ),
    "deming": (lambda y, x, **o: xregr.fit(y, x, method="deming", **o), (*FIT[:2], *FIT[3:])),
    "rma": (lambda y, x, **o: xregr.fit(y, x, method="rma", **o), (*FIT[:2], *FIT[3:])),
    "bootstrap": (lambda y, x, **o: xregr.bootstrap(y, x, n_resamples=199, seed=0, **o), FIT[:2]),
    "permutation": (
        lambda y, x, **o: xregr.permutation_test(y, n_resamples=199, seed=0, **o),
        FIT[:2],
    ),
}


def _another(x):
    return x.copy(data=0.5 * x.values / x.values.std() + np.sin(np.arange(len(x)) * 0.37))


def _thirds(x):
    return x.copy(data=np.argsort(np.argsort(x.values, kind="stable")) * 3 // len(x))


def _predictor(rng, kind, steps):
    if kind == "sparse":
        width = rng.integers(1, 5)
        starts = rng.integers(0, steps, rng.integers(1, 5))
        return np.isin(np.arange(steps), starts[:, None] + np.arange(width)).astype(float)
    if kind == "step":
        return (np.arange(steps) >= rng.integers(1, steps)).astype(float)
    values = arma(rng.choice([0.5, 0.9, 0.99]) if kind == "smooth" else 0.2)(rng, steps, 1)[:, 0]
    return np.exp(1.5 * values) if kind == "skewed" else values


def _held(rng, kind, steps, cells):
    rows = np.arange(steps)[:, None]
    if kind in ("complete", "gaps"):
        return rng.random((steps, cells)) >= (kind == "gaps") * rng.uniform(0.05, 0.6)
    length = int(np.exp(rng.uniform(np.log(5), np.log(steps))))
    starts = rng.integers(0, steps - length + 1, (2, cells))
    held = [(rows >= start) & (rows < start + length) for start in starts]
    return held[0] | held[1] if kind == "two spans" else held[0]


@dataclass
class Design:
    label: str
    verb: str
    y: xr.DataArray
    x: xr.DataArray
    options: dict

    @classmethod
    def drawn(cls, seed, cells, longest=1500):
        rng, verb = np.random.default_rng(seed), list(VERBS)[seed % len(VERBS)]
        freq, phi = rng.choice(["YS", "MS", "MS", "D", "6h"]), rng.choice([0, 0.3])
        steps = int(np.exp(rng.uniform(np.log(9), np.log(150 if freq == "YS" else longest))))
        span = rng.choice(["complete", "gaps", "one span", "one span", "two spans"])
        kind = rng.choice(["white", "smooth", "sparse", "skewed", "step"])
        chosen = [name for name in VERBS[verb][1] if rng.random() < 0.3]
        time = xr.date_range(f"{rng.integers(1800, 2000)}-01-01", periods=steps, freq=str(freq))
        x = xr.DataArray(_predictor(rng, kind, steps), {"time": time})

        members = int(rng.integers(2, 7)) if "pooled" in chosen else 1
        values = (
            arma(phi)(rng, steps, cells * members)
            if phi
            else rng.normal(size=(steps, cells * members))
        )
        values[~_held(rng, span, steps, cells * members)] = np.nan
        y = xr.DataArray(
            values.reshape(steps, members, cells), {"time": time}, ["time", "member", "cell"]
        )
        y, options = (y, {"dim": ["time", "member"]}) if members > 1 else (y[:, 0], {})
        if "seasonal" in chosen:
            options["seasonal"] = True
        if "weights" in chosen:
            options["weights"] = x.copy(data=rng.lognormal(0, 0.7, steps))
            y = y / np.sqrt(options["weights"])
        if "given" in chosen:
            options["given"] = x.copy(data=arma(0.8)(rng, steps, 1)[:, 0])
        if "by" in chosen:
            options["by"] = x.copy(data=np.arange(steps) // rng.integers(1, steps // 2) % 2)
        elif "window" in chosen and members == 1:
            window = int(rng.integers(6, min(steps, 200) + 1))
            options |= {"window": window, "min_count": 0.5}
            y = y.isel(cell=slice(max(cells * window // steps, cells // 4)))
        label = f"{seed}: {verb}, {steps} {freq}, {span}, {kind} x, AR(1) {phi}, {list(options)}"
        return cls(label, verb, y, x, options)

    def run(self, y=None, **more):
        return VERBS[self.verb][0](self.y if y is None else y, self.x, **self.options, **more)

    def false_alarms(self):
        """For each p-value: the cells that have one, and the per cent under 0.05 and 1e-4."""
        result = self.run()
        names = ("pvalue", "f_pvalue", "change_pvalue")
        for pvalue in (result[name] for name in names if name in result):
            tested = int(pvalue.notnull().any([d for d in pvalue.dims if d != "cell"]).sum())
            shares = (
                100 * float((pvalue < p).sum()) / max(int(pvalue.count()), 1) for p in (0.05, 1e-4)
            )
            yield tested, *shares
