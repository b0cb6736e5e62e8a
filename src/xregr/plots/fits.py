"""Samples with the line through them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from xregr.inputs.checks import require_choice
from xregr.inputs.dims import Dims
from xregr.inputs.options import Predictor
from xregr.inputs.units import units_of
from xregr.plots import text
from xregr.plots.drawing import (
    FIT,
    Drawing,
    label_axes,
    legend,
    panels,
    set_title,
    zero_line,
)
from xregr.plots.line import Line
from xregr.plots.overlay import WITHOUT_CYCLE, Interval, Overlay, ends_of
from xregr.plots.points import draw_points, ring
from xregr.plots.samples import check_options, samples_of
from xregr.plots.summaries import fit_title, line_names
from xregr.stats.core.statistic import Array
from xregr.time.dims import Labelled
from xregr.verbs.table import VERBS

_OPTIONS = (
    "method", "q", "error_ratio", "degree", "intercept", "weights", "seasonal", "harmonics", "lag",
    "errors", "maxlags", "level", "match",
)  # fmt: skip


def scatter(
    y: Labelled,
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
        For `fit`: ``method q error_ratio degree intercept weights seasonal harmonics lag errors
        maxlags level match``.

    Returns
    -------
    Drawing
        With the artists ``points line band extension replicates outliers residuals``.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> weather.regr.plot.scatter("temp_min", variable="temp_max", outliers=False)
    <Drawing of points, line, band, residuals on 2 axes>
    """
    check_options("scatter", options, _OPTIONS)
    require_choice("interval", interval, ("confidence", "prediction", None))
    VERBS["fit"].check({"x": x})
    lag = options.get("lag", 0)
    line = Line(samples_of(y, x, dim, variable, options), "fit", options)
    samples, reach = line.samples, ends_of(extend)
    replicates = line.replicates(n_resamples, seed)
    across = line.x_without_cycle()
    left = line.adjusted - line.at(line.x)
    shown = line.at(across) + left
    weights = None if samples.weights is None else samples.flat(samples.weights)
    x_scale = _Standardiser.standard(across, weights) if standardize else _Standardiser()
    y_scale = _Standardiser.standard(shown, weights) if standardize else _Standardiser()
    ringed = outliers and line.method == "ols"
    rows, note = line.outliers(threshold) if ringed else (np.zeros(0, int), "")

    if residuals is None:
        residuals = ax is None or np.size(ax) > 1
    grid: dict[str, Any] = {"sharex": True, "height_ratios": [3, 1]} if residuals else {}
    drawing = panels(ax, 1 + residuals, (6.2, 5.9 if residuals else 4.8), **grid)
    main, last = drawing.axes[0], drawing.axes[-1]
    draw_points(drawing, main, x_scale(across), y_scale(shown))
    overlay = Overlay(across, reach, interval, x_scale, y_scale)
    overlay.draw(drawing, main, line, FIT, line_names(line), replicates)
    ring(drawing, main, x_scale(across[rows]), y_scale(shown[rows]), note)

    x_units, y_units = (
        "standard units" if standardize else units_of(v.attrs) for v in (samples.x, samples.y)
    )
    x_title = text.title_of(samples.x) + WITHOUT_CYCLE * line.takes_cycle_from_x
    x_title += f", at lag {lag}" if lag else ""
    y_title = text.title_of(samples.y) + WITHOUT_CYCLE * samples.seasonal
    label_axes(main, "", text.caption(y_title, y_units, 44))
    if residuals:
        left = left / y_scale.unit
        draw_points(drawing, last, x_scale(across), left, "residuals")
        ring(drawing, last, x_scale(across[rows]), left[rows])
        zero_line(last)
        label_axes(last, "", text.caption("residual", y_units, 16))
    last.set_xlabel(text.caption(x_title, x_units, 70))
    set_title(main, fit_title(line, x_scale.unit / y_scale.unit if standardize else None))
    legend(last, source=main)
    return drawing


@dataclass(frozen=True)
class _Standardiser:
    centre: float = 0
    unit: float = 1

    @classmethod
    def standard(cls, values: Array, weights: Array | None) -> _Standardiser:
        valid = ~np.isnan(values)
        values, weights = values[valid], None if weights is None else weights[valid]
        spread = np.sqrt(np.cov(values, aweights=weights))
        return cls(float(np.average(values, weights=weights)), float(spread) or 1)

    def __call__(self, values: Array) -> Array:
        return (values - self.centre) / self.unit
