"""How values, or a bootstrap's replicates, are distributed."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.datasets import responses
from xregr.inputs.problem import Input
from xregr.inputs.units import ratio, units_of
from xregr.plots import text
from xregr.plots.drawing import (
    DATA,
    FIT,
    MARK,
    Drawing,
    label_axes,
    legend,
    panels,
    set_title,
)
from xregr.plots.estimates import chosen
from xregr.results.reading import by_response
from xregr.stats.core.statistic import Array
from xregr.time.dims import Labelled

_MOST_MASSES = 30
_MOST_BINS = 80


def distribution(
    data: Labelled,
    statistic: str | None = None,
    *,
    variable: Hashable = None,
    discrete: bool | None = None,
    bins: Any = None,
    cumulative: bool | None = None,
    ax: Any = None,
) -> Drawing:
    """A histogram with a density curve, or a mass function, beside the cumulative curve.

    Parameters
    ----------
    data : DataArray or Dataset
        Values, which are pooled and count alike; or a result of ``bootstrap(replicates=True)``,
        whose estimate and interval are marked.
    statistic : str, optional
        Which of a result's statistics. By default the slope.
    variable : str, optional
        Which variable of a Dataset, or response of its result.
    discrete : bool, optional
        Draw the probability of each value. By default for whole numbers that span at most 30.
    bins : int or sequence of edges, optional
        By default Freedman and Diaconis's width, in whole steps of rounded data.
    cumulative : bool, optional
        Draw the cumulative curve in a second panel. By default yes, unless `ax` is a single Axes.
    ax : Axes, or two of them, optional

    Returns
    -------
    Drawing
        With the artists ``histogram density`` or ``mass``, and ``cumulative estimate interval``.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> weather.wind.regr.plot.distribution()
    <Drawing of histogram, density, cumulative on 2 axes>
    """
    picked = _picked(data, statistic, variable).compute()
    values = picked["values"].values.astype(float).ravel()
    values = values[np.isfinite(values)]
    if not len(values):
        raise ValueError("There is no valid value to draw. Check the selection.")
    levels, counts = np.unique(values, return_counts=True)
    if discrete is None:
        whole = not (levels % 1).any() and np.ptp(levels) <= _MOST_MASSES
        discrete = bins is None and (whole or len(levels) == 1)
    if cumulative is None:
        cumulative = ax is None or np.size(ax) > 1

    drawing = panels(ax, 1 + cumulative, (8.6 if cumulative else 5.2, 3.8), 1 + cumulative)
    first, units = drawing.axes[0], units_of(picked["values"].attrs)
    name = text.label(picked["values"], 46)
    if discrete:
        shares = counts / len(values)
        first.vlines(levels, 0, shares, color=DATA)
        drawing.add("mass", first.plot(levels, shares, "o", color=DATA, markersize=5))
        label_axes(first, name, "probability")
    else:
        _draw_density(drawing, first, values, levels, bins)
        label_axes(first, name, text.caption("density", ratio("1", units)))
    first.set_ylim(bottom=0)
    set_title(first, f"{len(values):,} {'replicates' if 'estimate' in picked else 'values'}")
    if cumulative:
        shares = np.append(0, counts.cumsum()) / len(values)
        steps = drawing.axes[1].step(np.append(levels[0], levels), shares, where="post", color=DATA)
        drawing.add("cumulative", steps)
        label_axes(drawing.axes[1], name, "cumulative probability")
    for panel in drawing.axes:
        panel.locator_params(axis="x", nbins=6, integer=bool(discrete))
        if "estimate" in picked:
            _mark_estimate(drawing, panel, picked)
    legend(first)
    return drawing


def _picked(data: Labelled, statistic: Any, variable: Hashable) -> xr.Dataset:
    """``values``, and for replicates the ``estimate low high`` that they belong to."""
    if isinstance(data, xr.Dataset):
        results = by_response(data)
        if None in results and "slope" not in data:
            data = chosen(responses(data), variable or statistic, "variable")
        else:
            own = chosen(results, variable, "variable")
            statistic = statistic or "slope"
            if f"{statistic}_replicates" in own:
                return _replicates(own, statistic)
            data = chosen(own.data_vars, statistic, "statistic")
    assert isinstance(data, xr.DataArray)
    item = Input.of(data.name, data, "The data")
    values = item.masked()
    values.attrs = {"long_name": text.title_of(data), "units": item.units}
    return xr.Dataset({"values": values})


def _replicates(result: xr.Dataset, statistic: str) -> xr.Dataset:
    estimate, prefix = result[statistic], "" if statistic == "slope" else f"{statistic}_"
    if estimate.size > 1:
        raise ValueError(
            f"There are replicates for each of {dict(estimate.sizes)}. Select one with .sel."
        )
    values = result[f"{statistic}_replicates"].assign_attrs(estimate.attrs)
    ends = {end: result[f"{prefix}ci_{end}"].squeeze() for end in ("low", "high")}
    return xr.Dataset({"values": values, "estimate": estimate.squeeze(), **ends})


def _draw_density(drawing: Drawing, ax: Any, values: Array, levels: Array, bins: Any) -> None:
    # Bins that hold unequal numbers of a rounded record's possible values would make a comb.
    step = float(np.median(np.diff(levels))) if 1 < len(levels) < len(values) / 2 else 0.0
    spread = np.subtract(*np.quantile(values, [0.75, 0.25])) or values.std() or 1.0
    if bins is None:
        width = max(2 * spread / len(values) ** (1 / 3), np.ptp(levels) / _MOST_BINS)
        width = np.ceil(width / step) * step if step else width
        count = int((np.ptp(levels) + step / 2) / width) + 1
        bins = levels[0] - step / 2 + width * np.arange(count + 1)
    counts, edges = np.histogram(values, bins)
    heights = counts / len(values) / np.diff(edges)
    drawing.add("histogram", ax.stairs(heights, edges, fill=True, color=DATA, alpha=0.45))
    if len(levels) > 1:
        silverman = 0.9 * min(values.std(), spread / 1.34) * len(values) ** -0.2
        curve = _density(
            values, max(silverman, step), (levels[0] - step / 2, levels[-1] + step / 2)
        )
        drawing.add("density", ax.plot(*curve, color=FIT, linewidth=1.5, label="kernel density"))


def _density(values: Array, bandwidth: float, ends: tuple[float, float]) -> tuple[Array, Array]:
    """A Gaussian kernel reflected at the ends, so that no rain falls below zero."""
    from scipy.ndimage import gaussian_filter1d

    heights, edges = np.histogram(values, 1024, ends, density=True)
    return (edges[:-1] + edges[1:]) / 2, gaussian_filter1d(heights, bandwidth / np.diff(edges)[0])


def _mark_estimate(drawing: Drawing, ax: Any, picked: xr.Dataset) -> None:
    line = ax.axvline(float(picked["estimate"]), color="black", linewidth=1, label="estimate")
    drawing.add("estimate", line)
    ends = [float(picked[end]) for end in ("low", "high") if np.isfinite(picked[end])]
    lines = [ax.axvline(end, color=MARK, linewidth=1.2, linestyle="--") for end in ends]
    if lines:
        lines[0].set_label(f"{100 * picked['low'].attrs['level']:g}% interval")
        drawing.add("interval", lines)
