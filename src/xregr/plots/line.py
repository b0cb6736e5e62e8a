"""A fit on one predictor, as flat arrays to draw."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.options import require_integer
from xregr.plots import text
from xregr.plots.points import worst
from xregr.plots.samples import Samples
from xregr.stats.core.statistic import Array
from xregr.verbs.diagnostics import influence
from xregr.verbs.prediction import predict
from xregr.verbs.regression import fit
from xregr.verbs.removal import anomalies
from xregr.verbs.resampling import bootstrap


class Line:
    """`result` is the fit of the samples with these `options`."""

    def __init__(self, samples: Samples, options: dict[str, Any]) -> None:
        self.samples, self.x = samples, samples.flat(samples.x)
        self.robust = options.get("method") == "theil-sen"
        self._independent = options.get("errors") in ("iid", "hc3")
        self._shape = {name: options[name] for name in ("degree", "intercept") if name in options}
        self.result = fit(samples.y, samples.x, **samples.shared, **options)
        if self.result["slope"].isnull().any():
            raise ValueError(
                f"No line fits: {samples.x.name!r} is constant, or "
                f"{int(self.result['n'])} samples are too few for this model."
            )
        self.straight = "degree" not in self.result.dims
        self.takes_cycle_from_x = samples.seasonal and self.straight

    def at(self, x: Array) -> Array:
        return np.asarray(predict(self.result, xr.DataArray(x, dims="point")))

    @cached_property
    def residuals(self) -> Array:
        left = self.samples.flat(self.samples.y) - self.at(self.x)
        if not self.samples.seasonal:
            return left
        return self._without_cycle(left) + (np.nanmean(left) if self.robust else 0)

    def x_without_cycle(self) -> Array:
        """Against this the points have the fit's slope and correlation."""
        if not self.takes_cycle_from_x:
            return self.x
        return self._without_cycle(self.x) + np.nanmean(self.x)

    def _without_cycle(self, values: Array) -> Array:
        y, weights = self.samples.y, self.samples.weights
        record = y.copy(data=values.reshape(y.shape))
        return self.samples.flat(anomalies(record, y.dims, weights=weights))

    def outliers(self, threshold: float | None) -> tuple[Array, str]:
        samples = self.samples
        found = influence(
            samples.y, samples.x, threshold=threshold, **samples.shared, **self._shape
        )
        return worst(samples.flat(found["cooks_distance"]), samples.flat(found["outlier"]))

    def replicates(self, count: int, seed: int | None) -> Callable[[Array], Array] | None:
        """A function from x to the bootstrap's lines, as (x, replicate)."""
        require_integer("n_resamples", count, least=0)
        if not count:
            return None
        if self.robust or not self.straight or not self._shape.get("intercept", True):
            raise ValueError(
                "Bootstrap lines are straight least-squares lines with an intercept. Drop "
                "n_resamples, or else method, degree and intercept."
            )
        # Slope and intercept are studentised apart, so they pair up only about the mean.
        samples, centre = self.samples, float(self.result["x_mean"])
        drawn = bootstrap(
            samples.y, samples.x - centre, n_resamples=count, seed=seed, replicates=True,
            block=1 if self._independent else "auto", **samples.shared,
        )  # fmt: skip
        slopes, levels = drawn["slope_replicates"].values, drawn["intercept_replicates"].values
        return lambda x: levels + np.outer(x - centre, slopes)

    def summary(self, word: str, gain: float | None = None) -> str:
        """The fit in numbers. A `gain` turns the slope into standard units."""
        result = self.result
        facts = [
            f"{symbol} = {float(result[name]):z.2f}".replace("-", "\N{MINUS SIGN}")
            for name, symbol in (("r2", "R²"), ("tau", "τ"))
            if name in result and result[name].notnull()
        ]
        pvalue = float(result["pvalue" if self.straight else "f_pvalue"])
        if not np.isnan(pvalue):
            facts.append("p < 0.001" if pvalue < 0.001 else f"p = {pvalue:.2g}")
        facts.append(f"n = {int(result['n']):,}")
        if not self.straight:
            return f"polynomial of degree {result.sizes['degree']}\n{', '.join(facts)}"
        slope, low, high = (result[name] * (gain or 1) for name in ("slope", "ci_low", "ci_high"))
        units = "" if gain else text.literal(text.readable_units(result["slope"].attrs["units"]))
        head = f"{word} {text.number(slope)} {units}".strip()
        if not np.isnan(low):
            level = 100 * result["ci_low"].attrs["level"]
            head += f" ({level:g}%: {text.number(low)} to {text.number(high)})"
        return f"{head}\n{', '.join(facts)}"
