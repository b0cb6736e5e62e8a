"""One sample's count, moments and extremes, and its quantiles and mode."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xregr.stats.core import moments
from xregr.stats.core.lane_layout import LANES, from_lanes, packs
from xregr.stats.core.statistic import (
    COUNT,
    DEFAULT_FILL,
    Array,
    Output,
    Reduction,
    Sweep,
    Tile,
    blanked,
    keep_summary,
)

_ALWAYS = ("mean", "variance", "std", "skewness", "kurtosis", "minimum", "maximum")


@dataclass(frozen=True)
class Powers:
    #: (power, cell): sums of the powers 0 to 4 of the deviations from `centre`.
    sums: Array
    centre: Array
    minimum: Array
    maximum: Array


@dataclass(frozen=True)
class Description:
    """What `describe` is asked for."""

    ddof: float
    min_count: int
    median: bool = False
    quantiles: tuple[float, ...] = ()
    mode: bool = False

    def reduction(self) -> Reduction:
        outputs = {"n": COUNT, **dict.fromkeys(_ALWAYS, Output())}
        asked = {
            "median": self.median and Output(),
            "quantiles": self.quantiles and Output({"quantile": len(self.quantiles)}),
            "mode": self.mode and Output(),
        }
        ordered = {name: output for name, output in asked.items() if output}
        if ordered:
            return Reduction([Sweep(self._with_order, None, keep_summary)], dict, outputs | ordered)
        sweep = Sweep(_powers, _merge, keep_summary, tile_size=moments.IN_PLACE)
        return Reduction([sweep], self._report, outputs)

    def _report(self, powers: Powers) -> dict[str, Array]:
        n, offset = powers.sums[0], powers.sums[1] / powers.sums[0]
        squares = np.maximum(_shifted(powers.sums, -offset)[2], 0)
        variance = np.where(n > self.ddof, squares / (n - self.ddof), np.nan)
        values = (powers.centre + offset, variance, np.sqrt(variance), *shape(powers.sums))
        valid = (n >= self.min_count) & np.isfinite(powers.minimum) & np.isfinite(powers.maximum)
        results = np.where(valid, [*values, powers.minimum, powers.maximum], np.nan)
        return {"n": n, **dict(zip(_ALWAYS, results, strict=True))}

    def _with_order(self, tile: Tile, _: None) -> dict[str, Array]:
        results = self._report(_powers(tile, None))
        series, last = _sorted(tile), np.maximum(results["n"] - 1, 0)
        found = _quantiles(series, last, np.array([0.5, *self.quantiles]))
        ordered = {"median": found[0], "quantiles": found[1:]}
        if self.mode:
            ordered["mode"] = _mode(series)
        return results | blanked(ordered, ~np.isnan(results["mean"]))


def shape(sums: Array) -> tuple[Array, Array]:
    """Skewness and excess kurtosis, from the sums of the powers 0 to 4 about any point."""
    _, _, second, third, fourth = _shifted(sums, -sums[1] / sums[0]) / sums[0]
    return third / second**1.5, fourth / second**2 - 3


def _shifted(sums: Array, by: Array) -> Array:
    """The sums of powers if every value were greater by `by`."""
    powers = np.cumprod([np.ones_like(by), by, by, by, by], axis=0)
    return np.array(
        [sum(math.comb(k, j) * sums[j] * powers[k - j] for j in range(k + 1)) for k in range(5)]
    )


def _powers(tile: Tile, _: None) -> Powers:
    from xregr.stats.kernels.powers import add_powers

    sources, sums = moments.Sources(tile, ["y"]), np.empty((packs(tile.shape[1]), 8, LANES))
    add_powers(sources.table[0], sources.fills[0], *tile.shape, sources.panel, sums)
    found = from_lanes(sums, tile.shape[1])
    return Powers(found[:5], *found[5:])


def _merge(parts: Sequence[Powers]) -> Powers:
    centre = np.fmax.reduce([part.centre for part in parts])
    sums = [_shifted(p.sums, np.where(p.sums[0] > 0, p.centre - centre, 0)) for p in parts]
    minimum = np.min([part.minimum for part in parts], axis=0)
    return Powers(np.sum(sums, axis=0), centre, minimum, np.max([p.maximum for p in parts], axis=0))


def _sorted(tile: Tile) -> Array:
    """(cell, sample) in rising order, with the missing samples last, as NaN."""
    y = tile.arrays["y"]
    series = y.T.astype(np.promote_types(y.dtype, np.float32), order="C")
    for fill in {DEFAULT_FILL, tile.fills.get("y", DEFAULT_FILL)}:
        series[series == fill] = np.nan
    series.sort()
    return series


def _quantiles(series: Array, last: Array, quantiles: Array) -> Array:
    """Linear between the two nearest samples, as numpy's are by default."""
    place, cells = quantiles[:, None] * last, np.arange(len(series))
    low, high = (
        series[cells, f(place).astype(np.intp)].astype(np.float64) for f in (np.floor, np.ceil)
    )
    return low + (high - low) * (place % 1)


def _mode(series: Array) -> Array:
    """The commonest value, or the smallest of those that tie."""
    places = np.arange(series.shape[1], dtype=np.int32)
    starts = np.zeros(series.shape, np.int32)
    np.multiply(series[:, 1:] != series[:, :-1], places[1:], out=starts[:, 1:])
    repeats = places - np.maximum.accumulate(starts, axis=1)
    return series[np.arange(len(series)), repeats.argmax(axis=1)]
