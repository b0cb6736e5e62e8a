"""A fit's lines and bands, over its samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import xarray as xr

from xregr.plots.drawing import Drawing, fit_style
from xregr.plots.line import Line
from xregr.stats.core.statistic import Array
from xregr.verbs.prediction import predict

Interval = Literal["confidence", "prediction"] | None
WITHOUT_CYCLE = " less its seasonal cycle"
_POINTS_ON_LINE = 200
#: For quantiles, from the highest down.
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)))


def ends_of(extend: Any) -> Array:
    ends = np.ravel([] if extend is None else extend)
    if ends.dtype.kind not in "iuf" or not np.isfinite(ends).all():
        raise ValueError(f"extend must be a number, such as a year, or two of them: {extend!r}.")
    return ends.astype(float)


@dataclass(frozen=True)
class Overlay:
    #: The samples' x, and further values to which the line is continued.
    x: Array
    reach: Array
    interval: Interval
    #: From the fit's x and y to places on the axes.
    to_x: Callable[[Array], Array]
    to_y: Callable[[Array], Array] = np.asarray

    def draw(
        self,
        drawing: Drawing,
        ax: Any,
        line: Line,
        colour: Any,
        names: Sequence[str],
        replicates: Callable[[Array], Array] | None,
    ) -> None:
        ends = np.nanmin(self.x), np.nanmax(self.x)
        outer = min([ends[0], *self.reach]), max([ends[1], *self.reach])
        style = fit_style(colour)

        def curve(start: float, stop: float, fit: xr.Dataset) -> tuple[Array, Array]:
            x = _between(start, stop, line.bends)
            return self.to_x(x), self.to_y(line.at(x, fit))

        for index, (fit, name) in enumerate(zip(line.fits[::-1], names[::-1], strict=True)):
            dashes = _DASHES[index % len(_DASHES)]
            drawing.add("line", ax.plot(*curve(*ends, fit), linestyle=dashes, label=name, **style))
            for start, stop in zip(ends, outer, strict=True):
                if start != stop:
                    drawing.add("extension", ax.plot(*curve(start, stop, fit), "--", **style))
        for fit in line.fits:
            if self.interval and "y_mean_stderr" in fit:
                self._draw_band(drawing, ax, fit, _between(*outer, line.bends), colour)
        if replicates:
            tips = self.to_y(replicates(np.array(outer)))
            faint = {"linewidth": 0.5, "alpha": min(0.5, 1.6 / tips.shape[1] ** 0.5)}
            lines = ax.plot(self.to_x(np.array(outer)), tips, color="0.25", zorder=2.2, **faint)
            lines[0].set_label("bootstrap lines")
            drawing.add("replicates", lines)

    def _draw_band(self, drawing: Drawing, ax: Any, fit: xr.Dataset, x: Array, colour: Any) -> None:
        band = predict(fit, xr.DataArray(x, dims="point"), interval=self.interval)
        low, high = self.to_y(band.ci_low.values), self.to_y(band.ci_high.values)
        if np.isfinite(low).any():
            name = f"{100 * band.attrs['level']:g}% {self.interval} band"
            name = "_" * (name in ax.get_legend_handles_labels()[1]) + name
            shade = {"color": colour, "alpha": 0.2, "linewidth": 0, "zorder": 2.4}
            drawing.add("band", ax.fill_between(self.to_x(x), low, high, label=name, **shade))


def _between(start: float, stop: float, bends: Array) -> Array:
    """In that order, with the bends on the way."""
    passed = bends[(bends - start) * (bends - stop) < 0]
    x = np.sort(np.append(np.linspace(start, stop, _POINTS_ON_LINE), passed))
    return x if start < stop else x[::-1]
