"""Results along one dimension, with their intervals."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from xregr.plots import text
from xregr.plots.drawing import (
    DATA,
    GUIDE,
    Drawing,
    label_axes,
    legend,
    panels,
    pyplot,
    set_title,
    zero_line,
)
from xregr.plots.estimates import Panel, estimates
from xregr.plots.positions import Positions
from xregr.time.dims import Labelled

_MOST_CURVES = 20
_MOST_MARKERS = 80


def lags(
    result: Labelled,
    statistic: str | None = None,
    *,
    variable: Hashable = None,
    alpha: float | None = 0.05,
    ax: Any = None,
) -> Drawing:
    """A result against its lag, with its interval and its strongest value.

    Parameters
    ----------
    result : Dataset or DataArray
        What a verb returned for several lags. Further dimensions give a curve each.
    statistic : str, optional
        What to draw. By default the slope, or else the correlation.
    variable : str, optional
        One response of a Dataset's result. By default each has a panel.
    alpha : float or None
        Markers are filled where the p-value at that lag is at most this.
    ax : Axes, or one for each panel, optional

    Returns
    -------
    Drawing
        With the artists ``line band significant peak``.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> weather.wind.regr.corr_test(weather.precipitation, lag=range(-5, 6)).regr.plot.lags()
    <Drawing of band, line, significant, peak on 1 axes>
    """
    if "lag" not in result.dims:
        raise ValueError(
            "lags needs a result with several, such as y.regr.corr_test(x, lag=range(-12, 13))."
        )
    found = estimates(result, statistic, variable, alpha, fdr=False)
    return draw_curves(found, ["lag"] * len(found), ax)


def draw_curves(found: Sequence[Panel], along: Sequence[Hashable], ax: Any) -> Drawing:
    """A panel for each estimate, along its dimension. None stands for a single value."""
    for estimate, dim in zip(found, along, strict=True):
        others = {d: size for d, size in estimate.data.sizes.items() if d != dim}
        if math.prod(others.values()) > _MOST_CURVES:
            raise ValueError(
                f"{others} would make over {_MOST_CURVES} curves. Select or average some, or "
                f"draw a field with plot.map()."
            )
    width, most = (6.4, 1 if len(found) < 3 else 2) if any(along) else (2.9, 4)
    columns = min(len(found), most)
    size = (width * columns, 3.9 * math.ceil(len(found) / columns))
    drawing = panels(ax, len(found), size, columns)
    for panel, estimate, dim in zip(drawing.axes, found, along, strict=True):
        label_axes(panel, "", text.caption(estimate.title, estimate.units, 38))
        if estimate.signed:
            zero_line(panel)
        if dim is None:
            _draw_single(drawing, panel, estimate)
        else:
            _draw_along(drawing, panel, estimate, dim)
    return drawing


def _draw_single(drawing: Drawing, ax: Any, estimate: Panel) -> None:
    data = estimate.data
    _draw_curve(drawing, ax, data.expand_dims("one"), np.zeros(1), DATA, joined=False)
    words = [text.number(data["value"])]
    if "ci_low" in data:
        ends = f"{text.number(data['ci_low'])} to {text.number(data['ci_high'])}"
        words.append(f"{100 * estimate.level:g}% interval:\n{ends}")
    ax.set(xticks=[], xlabel="\n".join(words))


def _draw_along(drawing: Drawing, ax: Any, estimate: Panel, dim: Hashable) -> None:
    positions = Positions.of(estimate.data[dim])
    order = np.argsort(positions.values)
    parts = list(estimate.parts([d for d in estimate.data["value"].dims if d != dim]))
    joined = positions.names is None
    palette = pyplot().get_cmap("tab10" if len(parts) <= 10 else "tab20")
    for index, (name, part) in enumerate(parts):
        colour = DATA if len(parts) == 1 else palette(index)
        aside = 0 if joined else 0.6 * ((index + 0.5) / len(parts) - 0.5)
        x, part = positions.values[order] + aside, part.isel({dim: order})
        _draw_curve(drawing, ax, part, x, colour, joined).set_label(name)
    positions.mark(ax.xaxis)
    if not joined:
        ax.set_xlim(-0.5, len(order) - 0.5)
    notes = []
    if dim == "lag":
        ax.axvline(0, color=GUIDE, linewidth=0.7, zorder=1.5)
        if len(parts) == 1 and estimate.signed and part["value"].notnull().any():
            notes.append(_mark_peak(drawing, ax, x, part["value"].values))
    if "ci_low" in estimate.data:
        notes.append(f"{100 * estimate.level:g}% interval")
    if "significant" in drawing.artists:
        notes.append(f"filled: {estimate.data['significant'].attrs['long_name']}")
    set_title(ax, text.caption(text.sentence("; ".join(notes)), width=70))
    legend(ax)


def _draw_curve(
    drawing: Drawing, ax: Any, data: xr.Dataset, x: Any, colour: Any, joined: bool
) -> Any:
    values, marked = data["value"].values, len(x) <= _MOST_MARKERS or not joined
    if "ci_low" in data:
        ends = data["ci_low"].values, data["ci_high"].values
        if joined:
            drawing.add("band", ax.fill_between(x, *ends, color=colour, alpha=0.18, linewidth=0))
        else:
            drawing.add("band", ax.vlines(x, *ends, color=colour))
    tested = "significant" in data
    style = {"color": colour, "markersize": 4.5 if joined else 6}
    (line,) = ax.plot(
        x, values, "-" if joined else " ", marker="o" if marked else "",
        markerfacecolor="white" if tested else colour, **style,
    )  # fmt: skip
    drawing.add("line", line)
    if tested and marked:
        passed = data["significant"].values
        drawing.add("significant", ax.plot(x[passed], values[passed], "o", **style))
    return line


def _mark_peak(drawing: Drawing, ax: Any, x: Any, values: Any) -> str:
    peak = np.nanargmax(np.abs(values))
    ring = ax.plot(x[peak], values[peak], "o", color="black", fillstyle="none", markersize=10)
    drawing.add("peak", ring)
    return f"strongest at lag {text.label_number(x[peak])}: {text.number(values[peak])}"
