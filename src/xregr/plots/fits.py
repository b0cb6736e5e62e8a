"""Samples with the line through them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from xregr.inputs.dims import Dims
from xregr.inputs.options import Data, Predictor, require_choice
from xregr.inputs.units import units_of
from xregr.plots import text
from xregr.plots.drawing import (
    DATA,
    FIT,
    Drawing,
    fit_style,
    label_axes,
    legend,
    panels,
    pyplot,
    set_title,
    zero_line,
)
from xregr.plots.line import Line
from xregr.plots.points import CROWDED, draw_points, ring
from xregr.plots.samples import check_options, gather
from xregr.stats.core.statistic import Array
from xregr.verbs.prediction import predict
from xregr.verbs.table import VERBS

Interval = Literal["confidence", "prediction"] | None
_OF_ANY_FIT = ("method", "degree", "weights", "seasonal", "errors", "maxlags", "level", "match")
_POINTS_ON_LINE = 200
_CYCLE = " less its seasonal cycle"


def scatter(
    y: Data,
    x: Predictor,
    dim: Dims = None,
    *,
    variable: Hashable = None,
    interval: Interval = "confidence",
    residuals: bool | None = None,
    outliers: bool = True,
    threshold: float | None = None,
    standardize: bool = False,
    extend: float | tuple[float, float] | None = None,
    n_resamples: int = 0,
    seed: int | None = None,
    ax: Any = None,
    **options: Any,
) -> Drawing:
    """y against x, with the line that `fit` finds, its band, and the residuals beneath.

    Parameters
    ----------
    x : DataArray or str
        One predictor.
    dim : str, list of str or ..., optional
        As in `fit`. It must leave one fit.
    variable : str, optional
        Which variable of a Dataset is y.
    interval : {"confidence", "prediction"} or None
        The band. Theil-Sen has none.
    residuals : bool, optional
        Draw them in a second panel. By default yes, unless `ax` is a single Axes.
    outliers : bool
        Ring the samples that `influence` flags in a least-squares fit, at most 15.
    threshold : float, optional
        As in `influence`.
    standardize : bool
        Show both variables in standard deviations from their means.
    extend : number or (low, high), optional
        Continue the line, dashed, to these values of x, in x's own units.
    n_resamples : int
        Draw the lines of so many `bootstrap` replicates.
    seed : int, optional
        Fixes those replicates.
    ax : Axes, or two of them, optional
    **options
        For `fit`: ``method degree intercept weights seasonal lag errors maxlags level match``.

    Returns
    -------
    Drawing
        With the artists ``points line band extension replicates outliers residuals``.
    """
    pyplot()
    check_options("scatter", options, (*_OF_ANY_FIT, "intercept", "lag"))
    require_choice("interval", interval, ("confidence", "prediction", None))
    VERBS["fit"].check({"x": x})
    lag = options.get("lag", 0)
    line = Line(gather(y, x, dim, variable, options), options)
    samples, reach = line.samples, _reach(extend)
    replicates = line.replicates(n_resamples, seed)
    across = line.x_without_cycle()
    shown = line.at(across) + line.residuals
    weights = None if samples.weights is None else samples.flat(samples.weights)
    x_scale = _Scale.standard(across, weights) if standardize else _Scale()
    y_scale = _Scale.standard(shown, weights) if standardize else _Scale()
    flagged = line.outliers(threshold) if outliers and not line.robust else (np.zeros(0, int), "")

    if residuals is None:
        residuals = ax is None or np.size(ax) > 1
    grid: dict[str, Any] = {"sharex": True, "height_ratios": [3, 1]} if residuals else {}
    drawing = panels(ax, 1 + residuals, (6.2, 5.9 if residuals else 4.8), **grid)
    main, last = drawing.axes[0], drawing.axes[-1]
    draw_points(drawing, main, x_scale(across), y_scale(shown))
    _draw_line(drawing, main, line, across, reach, interval, x_scale, y_scale, replicates)
    rows, note = flagged
    ring(drawing, main, x_scale(across[rows]), y_scale(shown[rows]), note)

    x_units, y_units = (
        "standard units" if standardize else units_of(v.attrs) for v in (samples.x, samples.y)
    )
    x_title = text.title_of(samples.x) + _CYCLE * line.takes_cycle_from_x
    x_title += f", at lag {lag}" if lag else ""
    y_title = text.title_of(samples.y) + _CYCLE * samples.seasonal
    label_axes(main, "", text.caption(y_title, y_units, 44))
    if residuals:
        left = line.residuals / y_scale.unit
        draw_points(drawing, last, x_scale(across), left, "residuals")
        ring(drawing, last, x_scale(across[rows]), left[rows])
        zero_line(last)
        label_axes(last, "", text.caption("residual", y_units, 16))
    last.set_xlabel(text.caption(x_title, x_units, 70))
    set_title(main, line.summary("slope", x_scale.unit / y_scale.unit if standardize else None))
    legend(last, source=main)
    return drawing


def trend(
    y: Data,
    dim: Dims = None,
    *,
    variable: Hashable = None,
    interval: Interval = "confidence",
    extend: float | tuple[float, float] | None = None,
    n_resamples: int = 0,
    seed: int | None = None,
    ax: Any = None,
    **options: Any,
) -> Drawing:
    """A series with the line that `trend` finds, and its band.

    Where a seasonal cycle is fitted, the series is shown without it.

    Parameters
    ----------
    dim, variable, interval, n_resamples, seed
        As in `scatter`.
    extend : number or (first, last), optional
        Continue the line, dashed, to these years, or values of a numeric axis.
    ax : Axes, optional
    **options
        For `trend`: ``per method degree weights seasonal errors maxlags level match``.

    Returns
    -------
    Drawing
        With the artists ``series line band extension replicates``.
    """
    pyplot()
    check_options("trend", options, ("per", *_OF_ANY_FIT))
    require_choice("interval", interval, ("confidence", "prediction", None))
    line = Line(gather(y, None, dim, variable, options), options)
    samples, order = line.samples, line.samples.order
    replicates = line.replicates(n_resamples, seed)
    elapsed, valid = line.x, ~np.isnan(line.x)
    to_axis = np.polynomial.Polynomial.fit(elapsed[valid], order.values[valid], 1)
    reach = np.array([(to_axis - end).roots()[0] for end in order.of_years(_reach(extend))])
    shown = line.at(elapsed) + line.residuals

    drawing = panels(ax, 1, (7.2, 4.0))
    (main,) = drawing.axes
    if valid.sum() > CROWDED or len(np.unique(order.values)) < len(shown):
        draw_points(drawing, main, order.values, shown, "series")
    else:
        drawing.add("series", _draw_series(main, order.values, shown))
    _draw_line(drawing, main, line, elapsed, reach, interval, to_axis, _Scale(), replicates)
    title = text.title_of(samples.y) + _CYCLE * samples.seasonal
    label_axes(main, "", text.caption(title, units_of(samples.y.attrs), 38))
    order.mark(main.xaxis)
    main.margins(x=0.01)
    set_title(main, line.summary("trend"))
    legend(main)
    return drawing


@dataclass(frozen=True)
class _Scale:
    centre: float = 0
    unit: float = 1

    @classmethod
    def standard(cls, values: Array, weights: Array | None) -> "_Scale":
        valid = ~np.isnan(values)
        values, weights = values[valid], None if weights is None else weights[valid]
        spread = np.sqrt(np.cov(values, aweights=weights))
        return cls(float(np.average(values, weights=weights)), float(spread) or 1)

    def __call__(self, values: Array) -> Array:
        return (values - self.centre) / self.unit


def _reach(extend: Any) -> Array:
    ends = np.ravel([] if extend is None else extend)
    if ends.dtype.kind not in "iuf" or not np.isfinite(ends).all():
        raise ValueError(f"extend must be a number, such as a year, or two of them: {extend!r}.")
    return ends.astype(float)


def _draw_series(ax: Any, x: Array, y: Array) -> list[Any]:
    """Broken at gaps, with a marker where that would leave a sample unseen."""
    rows = np.argsort(x)
    x, y = x[rows], y[rows]
    gaps = np.flatnonzero(np.diff(x) > 2.5 * np.median(np.diff(x))) + 1
    x, y = np.insert(x, gaps, x[gaps]), np.insert(y, gaps, np.nan)
    missing = np.isnan(np.pad(y, 1, constant_values=np.nan))
    marked = (missing[:-2] & missing[2:]) | (len(x) <= 60)
    width = 1.1 if len(x) < 400 else 0.6
    return ax.plot(x, y, color=DATA, linewidth=width, marker="o", markersize=3, markevery=marked)


def _draw_line(
    drawing: Drawing,
    ax: Any,
    line: Line,
    x: Array,
    reach: Array,
    interval: Interval,
    to_x: Callable[[Array], Array],
    to_y: _Scale,
    replicates: Callable[[Array], Array] | None,
) -> None:
    ends = np.nanmin(x), np.nanmax(x)
    outer = min([ends[0], *reach]), max([ends[1], *reach])
    inside, whole = (np.linspace(*span, _POINTS_ON_LINE) for span in (ends, outer))
    style = fit_style()
    name = "Theil-Sen line" if line.robust else "least squares"
    drawing.add("line", ax.plot(to_x(inside), to_y(line.at(inside)), label=name, **style))
    for start, stop in zip(ends, outer, strict=True):
        if start != stop:
            beyond = np.linspace(start, stop, _POINTS_ON_LINE)
            drawing.add("extension", ax.plot(to_x(beyond), to_y(line.at(beyond)), "--", **style))
    if interval and not line.robust:
        band = predict(line.result, whole, interval=interval)
        name = f"{100 * band.attrs['level']:g}% {interval} band"
        low, high = to_y(band.ci_low.values), to_y(band.ci_high.values)
        if np.isfinite(low).any():
            shade = {"color": FIT, "alpha": 0.2, "linewidth": 0, "zorder": 2.4}
            drawing.add("band", ax.fill_between(to_x(whole), low, high, label=name, **shade))
    if replicates:
        tips = to_y(replicates(np.array(outer)))
        faint = {"color": "0.25", "linewidth": 0.5, "alpha": min(0.5, 1.6 / tips.shape[1] ** 0.5)}
        lines = ax.plot(to_x(np.array(outer)), tips, zorder=2.2, **faint)
        lines[0].set_label("bootstrap lines")
        drawing.add("replicates", lines)
