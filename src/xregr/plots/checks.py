"""The panels by which to judge a least-squares fit."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy import special

from xregr.inputs.dims import Dims
from xregr.inputs.options import Predictors
from xregr.inputs.units import units_of
from xregr.plots import text
from xregr.plots.drawing import (
    GUIDE,
    Drawing,
    fit_style,
    label_axes,
    panels,
    set_title,
    zero_line,
)
from xregr.plots.points import draw_points, ring, worst
from xregr.plots.samples import check_options, samples_of
from xregr.stats.core.statistic import Array
from xregr.time.dims import Labelled
from xregr.verbs.diagnostics import influence
from xregr.verbs.removal import residuals


def diagnostics(
    y: Labelled,
    x: Predictors | None = None,
    dim: Dims = None,
    *,
    variable: Hashable = None,
    threshold: float | None = None,
    ax: Any = None,
    **options: Any,
) -> Drawing:
    """Residuals against the fit and in order, each with a smoother; their quantiles; leverage.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them, optional
        The predictors, as in `fit`. By default time, as in `trend`.
    dim, variable, threshold
        As in `scatter`.
    ax : four Axes, optional
    **options
        For the fit: ``degree intercept weights seasonal lag match``.

    Returns
    -------
    Drawing
        With the artists ``points smoother outliers``.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> weather.temp_max.regr.plot.diagnostics(weather.temp_min)
    <Drawing of points, outliers, smoother on 4 axes>
    """
    allowed = ("degree", "intercept", "weights", "seasonal", "lag", "match")
    check_options("diagnostics", options, allowed)
    samples = samples_of(y, x, dim, variable, options, several=True)
    model = {"x": samples.predictors, **samples.shared, **options}
    left = samples.flat(residuals(samples.y, **model))
    found = influence(samples.y, threshold=threshold, **model)
    if np.isnan(left).all():
        raise ValueError("No line fits: a predictor is constant, or the samples are too few.")
    studentized, leverage, distance, outlier = (
        samples.flat(found[name])
        for name in ("studentized", "leverage", "cooks_distance", "outlier")
    )
    rows, note = worst(distance, outlier)
    units = units_of(samples.y.attrs)
    fitted = text.caption(text.uncapitalised(f"fitted {text.title_of(samples.y)}"), units, 44)
    raw = left, text.caption("residual", units)
    scaled = studentized, "studentized residual"
    views = [
        ("Linearity and spread", (samples.flat(samples.y) - left, fitted), raw),
        ("Independence", (samples.order.values, ""), raw),
        ("Normality", (_normal_scores(studentized), "normal quantile"), scaled),
        ("Influence", (leverage, "leverage"), scaled),
    ]

    drawing = panels(ax, 4, (8.4, 6.6), columns=2)
    for panel, (title, (across, x_label), (up, y_label)) in zip(drawing.axes, views, strict=True):
        draw_points(drawing, panel, across, up)
        ring(drawing, panel, across[rows], up[rows])
        label_axes(panel, x_label, y_label)
        panel.locator_params(axis="x", nbins=5)
        set_title(panel, title)
        if up is left:
            drawing.add("smoother", panel.plot(*smooth(across, up), **fit_style()))
        if title == "Normality":
            panel.axline((0, 0), slope=1, color=GUIDE, linewidth=0.9)
        else:
            zero_line(panel)
    samples.order.mark(drawing.axes[1].xaxis)
    if len(rows):
        drawing.axes[3].set_title(f"rings: {note}", loc="right", fontsize="x-small")
    return drawing


def _normal_scores(values: Array) -> Array:
    """At Blom's plotting positions."""
    ranks = np.argsort(np.argsort(values)) + 1
    scores = special.ndtri((ranks - 0.375) / (np.count_nonzero(~np.isnan(values)) + 0.25))
    return np.where(np.isnan(values), np.nan, scores)


def smooth(x: Array, y: Array, share: float = 0.4) -> tuple[Array, Array]:
    """Lowess without its robust passes: tricube-weighted lines through the nearest samples."""
    valid = np.isfinite(x) & np.isfinite(y)
    x, y = x[valid], y[valid]
    nearest = min(max(int(share * len(x)), 6), len(x)) - 1
    places = np.unique(np.quantile(x, np.linspace(0, 1, 80), method="nearest"))
    heights = []
    for place in places:
        away = x - place
        radius = np.partition(abs(away), nearest)[nearest]
        near = abs(away) < radius if radius else away == 0
        away = away[near] / (radius or 1)
        root = (1 - abs(away) ** 3) ** 1.5
        design = np.column_stack([root, root * away])
        heights.append(np.linalg.lstsq(design, root * y[near])[0][0])
    return places, np.array(heights)
