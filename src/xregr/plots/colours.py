"""The colour scale that suits a statistic."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from xregr.inputs.checks import is_integer, require_integer
from xregr.plots import text
from xregr.plots.drawing import pyplot
from xregr.plots.estimates import Panel
from xregr.plots.grids import edges_around
from xregr.results.schema import ROLE
from xregr.stats.core.statistic import Array

#: The share of the cells that a scale covers, and that makes a statistic one-signed.
_COVERED = 0.98
_P_LEVELS = (0, 0.001, 0.01, 0.05, 0.1, 1)
_MOST_CLASSES = 25
_MOST_LEVELS = 250
#: Positive values that differ by more than this factor, as return periods do, get a log scale.
_WIDEST_LINEAR = 1000


@dataclass(frozen=True)
class Scale:
    norm: Any
    cmap: Any
    #: Which of its ends some cells lie beyond, in matplotlib's words.
    extend: str
    #: Where the bar is marked, and with what. Empty leaves it to matplotlib.
    ticks: dict[float, str]

    def finite(self, values: Array) -> Array:
        """An infinite value lies beyond the scale, but matplotlib would take it for missing."""
        low, high = self.norm.vmin, self.norm.vmax
        return np.nan_to_num(values, nan=np.nan, neginf=2 * low - high, posinf=2 * high - low)


@dataclass(frozen=True)
class Colours:
    """What the user asked for."""

    vmin: float | None = None
    vmax: float | None = None
    levels: Any = None
    cmap: Any = None

    def __post_init__(self) -> None:
        if is_integer(self.levels):
            require_integer("levels", self.levels, least=2)
        if self.levels is None or (is_integer(self.levels) and self.levels <= _MOST_LEVELS):
            return
        edges = np.asarray(self.levels)
        listed = edges.ndim == 1 and edges.dtype.kind in "iuf" and 2 <= len(edges) <= _MOST_LEVELS
        if not (listed and np.isfinite(edges).all() and (edges[1:] > edges[:-1]).all()):
            raise ValueError(
                f"levels must be a number of colours up to {_MOST_LEVELS}, or their rising edges, "
                f"such as [-1, 0, 1, 2]."
            )
        if (self.vmin, self.vmax) != (None, None):
            raise ValueError("The edges in levels set the scale's ends. Drop vmin and vmax.")

    def scale(self, estimate: Panel) -> Scale:
        from matplotlib import colors

        every = estimate.data["value"].values
        values = every[np.isfinite(every)] if np.isfinite(every).any() else np.zeros(1)
        edges, ticks = self._steps(estimate, values)
        low, high = self._ends(estimate, values) if edges is None else edges[[0, -1]]
        under, over = int((every < low).any()), int((every > high).any())
        extend = ["neither", "min", "max", "both"][under + 2 * over]
        cmap, centred = self._palette(estimate)
        if edges is not None:
            # The colours beyond the ends are steps too.
            middles = [*[low or -1] * under, *(edges[1:] + edges[:-1]), *[high or 1] * over]
            sides = np.sign(middles)
            shades = cmap(_about_zero(sides) if centred else np.linspace(0, 1, len(sides)))
            cmap, norm = colors.from_levels_and_colors(edges, shades, extend)  # type: ignore[arg-type]
            return Scale(norm, cmap.with_extremes(over=shades[-1]), extend, ticks)
        if centred and low != -high:
            places = 0.5 + 0.5 * np.linspace(low, high, 256) / max(-low, high)
            # The few cells of the other sign get a tint of it.
            other = {"under": cmap(0.38)} if low == 0 else {"over": cmap(0.62)} if high == 0 else {}
            cmap = colors.ListedColormap(cmap(places)).with_extremes(**other)
        ranging = not estimate.signed and self.vmin is None and 0 < _WIDEST_LINEAR * low < high
        return Scale((colors.LogNorm if ranging else colors.Normalize)(low, high), cmap, extend, {})

    def _palette(self, estimate: Panel) -> tuple[Any, bool]:
        """The colour map, and whether its middle is to stay at zero."""
        pvalues = estimate.data["value"].attrs[ROLE] == "pvalue"
        default = "RdBu_r" if estimate.signed else "YlGnBu_r" if pvalues else "YlGnBu"
        cmap = pyplot().get_cmap(default if self.cmap is None else self.cmap)
        first, middle, last = lightness(cmap([0.0, 0.5, 1.0]))
        diverges = (middle - first) * (middle - last) > 0
        laid_out = np.ndim(self.levels) or None not in (self.vmin, self.vmax)
        return cmap, estimate.signed and diverges and (self.cmap is None or not laid_out)

    def _steps(self, estimate: Panel, values: Array) -> tuple[Array | None, dict[float, str]]:
        """The edges between the colours, unless they blend, and the bar's ticks."""
        from matplotlib.ticker import MaxNLocator

        edges, role = self.levels, estimate.data["value"].attrs[ROLE]
        if is_integer(edges):
            locator = MaxNLocator(edges, steps=[1, 2, 2.5, 5, 10])
            edges = locator.tick_values(*self._ends(estimate, values))
        elif edges is None and (self.vmin, self.vmax) == (None, None):
            if role == "pvalue":
                edges = _P_LEVELS
            elif classes := _classes(estimate, values):
                return edges_around(np.array(list(classes))), _thinned(classes)
        if edges is None:
            return None, {}
        return np.array(edges, float), _thinned({edge: text.label_number(edge) for edge in edges})

    def _ends(self, estimate: Panel, values: Array) -> tuple[float, float]:
        vmin, vmax = self.vmin, self.vmax
        if estimate.signed:
            given = vmin if vmax is None else vmax
            reach = (
                abs(given or 0)
                or np.quantile(abs(values), _COVERED, method="higher")
                or abs(values).max()
                or 1
            )
            low, high = -reach, reach
            if given is None and values.any():
                rising = np.mean(values[values != 0] > 0)
                low, high = low * (rising < _COVERED), high * (1 - rising < _COVERED)
        else:
            low, high = np.quantile(
                values, [(1 - _COVERED) / 2, (1 + _COVERED) / 2], method="nearest"
            )
            low, high = (low, high) if low < high else (values.min(), max(values.max(), low + 1))
        low, high = low if vmin is None else vmin, high if vmax is None else vmax
        if not low < high:
            raise ValueError(
                f"vmin must lie below vmax, but the scale would run from {low} to {high}."
            )
        return low + 0.0, high + 0.0


def lightness(rgba: Array) -> Array:
    return rgba[..., :3] @ [0.3, 0.59, 0.11]


def _classes(estimate: Panel, values: Array) -> dict[float, str]:
    """If there are few values that it could take, each of them, and its name."""
    attrs = estimate.data["value"].attrs
    if estimate.boolean:
        return {0: "no", 1: "yes"}
    possible = np.unique(attrs.get("searched", []))
    if not np.isin(values, possible).all():
        if attrs[ROLE] == "estimate" or (values % 1).any() or np.ptp(values) >= _MOST_CLASSES:
            return {}
        possible = np.arange(values.min(), values.max() + 1)
    return {v: text.label_number(v) for v in possible} if len(possible) <= _MOST_CLASSES else {}


def _thinned(ticks: dict[float, str]) -> dict[float, str]:
    """As many as a bar has room for, zero among them."""
    places = list(ticks)
    every = len(places) * (max(map(len, ticks.values())) + 1) // 56 + 1
    first = int(np.argmin(np.abs(places))) % every
    return {place: ticks[place] for place in places[first::every]}


def _about_zero(sides: Array) -> Array:
    """Places on a diverging map for steps of these signs, in even strides from its middle."""
    strides: Array = np.cumsum(sides > 0) - np.cumsum(sides[::-1] < 0)[::-1]
    strides = strides - 0.4 * sides * (0 not in sides)
    return 0.5 + 0.47 * strides / (abs(strides).max() or 1)
