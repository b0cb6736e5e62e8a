"""A fit on one predictor, as flat arrays to draw."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.checks import require_integer
from xregr.plots.points import worst
from xregr.plots.samples import Samples
from xregr.stats.core.statistic import Array
from xregr.verbs.diagnostics import influence
from xregr.verbs.prediction import predict
from xregr.verbs.removal import anomalies, residuals
from xregr.verbs.resampling import bootstrap
from xregr.verbs.table import VERBS

_OF_THE_MEAN = ("per", "origin", "degree", "breaks", "within", "intercept")


class Line:
    """`result` is what the `verb`, `fit` or `trend`, finds in the samples with these `options`."""

    def __init__(self, samples: Samples, verb: str, options: dict[str, Any]) -> None:
        self.samples, self.x, self.verb = samples, samples.flat(samples.x), verb
        self.method, self._options = options.get("method", "ols"), options
        self._shape = {name: options[name] for name in ("degree", "intercept") if name in options}
        inputs = [samples.y] if verb == "trend" else [samples.y, samples.x]
        self.result = VERBS[verb].function(*inputs, **samples.shared, **options)
        if self.result["slope"].isnull().all():
            raise ValueError(
                f"No line fits: {samples.x.name!r} is constant, or "
                f"{int(self.result['n'].max())} samples are too few for this model."
            )
        self.straight = not {"degree", "segment"} & set(self.result.dims)
        self.takes_cycle_from_x = samples.seasonal and self.straight

    @property
    def fits(self) -> list[xr.Dataset]:
        """One for each quantile, or else the only one. They take time in the units of `x`."""
        result = self.result.drop_vars("origin", errors="ignore")
        if "quantile" not in result.dims:
            return [result]
        return [result.sel(quantile=q) for q in np.sort(result["quantile"].values)]

    @property
    def bends(self) -> Array:
        """The values of x at which a broken line breaks."""
        return self.result["segment_start"].values[1:] if "break" in self.result else np.zeros(0)

    def at(self, x: Array, fit: xr.Dataset | None = None) -> Array:
        """By default the middle one of the `fits`."""
        fit = self.fits[len(self.fits) // 2] if fit is None else fit
        return np.asarray(predict(fit, xr.DataArray(x, dims="point")))

    @cached_property
    def adjusted(self) -> Array:
        """y less the seasonal cycle and the part of what is given."""
        samples, y = self.samples, self.samples.flat(self.samples.y)
        if not (samples.seasonal or samples.given):
            return y
        if self.method == "quantile":
            # Each quantile has a cycle of its own, so the samples lose that of the mean.
            options = {k: v for k, v in self._options.items() if k in _OF_THE_MEAN}
            return Line(samples, self.verb, options).adjusted
        line = self.at(self.x)
        level = 0 if self.method == "ols" else np.nanmean(y - line)
        return line + level + self._unexplained(y - line)

    def x_without_cycle(self) -> Array:
        """Against this the points have the fit's slope and correlation."""
        if not self.takes_cycle_from_x:
            return self.x
        return self._unexplained(self.x) + np.nanmean(self.x)

    def _unexplained(self, values: Array) -> Array:
        """By the cycle and by what is given."""
        y, shared = self.samples.y, self.samples.shared
        record = y.copy(data=values.reshape(y.shape))
        if given := shared.pop("given", None):
            within = self._options.get("within", True)
            return self.samples.flat(residuals(record, given, within=within, **shared))
        del shared["seasonal"]
        return self.samples.flat(anomalies(record, **shared))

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
        plain = self.method == "ols" and self.straight and not self.samples.given
        if not (plain and self._shape.get("intercept", True)):
            raise ValueError(
                "Bootstrap lines are straight least-squares lines with an intercept. Drop "
                "n_resamples, or else method, degree, breaks, given and intercept."
            )
        # Slope and intercept are studentised apart, so they pair up only about the mean.
        independent = self._options.get("errors") in ("iid", "hc3")
        samples, centre = self.samples, float(self.result["x_mean"])
        drawn = bootstrap(
            samples.y, samples.x - centre, n_resamples=count, seed=seed, replicates=True,
            block=1 if independent else "auto", **samples.shared,
        )  # fmt: skip
        slopes, levels = drawn["slope_replicates"].values, drawn["intercept_replicates"].values
        return lambda x: levels + np.outer(x - centre, slopes)
