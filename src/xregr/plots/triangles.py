"""A running result for every start and length."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from xregr.plots.colours import Colours
from xregr.plots.drawing import Drawing
from xregr.plots.estimates import Panel, estimates
from xregr.plots.grids import Grid, in_order
from xregr.plots.maps import Style, draw_fields
from xregr.plots.positions import Positions
from xregr.time.axis import time_axis
from xregr.time.dims import Labelled, time_dim


def triangle(
    result: Labelled,
    statistic: str | None = None,
    *,
    variable: Hashable = None,
    alpha: float | None = 0.05,
    hatch: bool = False,
    vmin: float | None = None,
    vmax: float | None = None,
    levels: int | Sequence[float] | None = None,
    cmap: Any = None,
    ax: Any = None,
) -> Drawing:
    """The trend, or another statistic, against the start and the length of its window.

    Parameters
    ----------
    result : Dataset or DataArray
        What a verb returned for one series and several windows: ``trend(window=range(10, 80))``.
    alpha : float or None
        Stipples mark the windows whose own p-value is at most this.
    hatch : bool
        Hatch the other windows instead.
    statistic, variable, vmin, vmax, levels, cmap, ax
        As in `map`.

    Returns
    -------
    Drawing
        With the artists ``field stipples hatching colorbar``.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> tas.regr.trend(window=range(20, 100, 10)).regr.plot.triangle()
    <Drawing of field, stipples, colorbar on 1 axes>
    """
    style = Style(Colours(vmin, vmax, levels, cmap), hatch)
    if "window" not in result.dims or (dim := time_dim(result)) is None:
        raise ValueError(
            "triangle needs a result for several windows: y.regr.trend(window=range(10, 80))."
        )
    found = estimates(result, statistic, variable, alpha, fdr=False)
    drawing = draw_fields([_by_start(estimate, dim) for estimate in found], style, ax)
    for panel in drawing.axes:
        panel.set_facecolor("none")
        panel.spines[["top", "right"]].set_visible(False)
    return drawing


def _by_start(estimate: Panel, dim: Hashable) -> tuple[Panel, Grid]:
    """A result holds each window at its middle step."""
    data, axis = estimate.data, time_axis(estimate.data["value"], dim)
    lengths, rows = data["window"].values, np.argsort(axis.steps)
    count = axis.steps.max() + 1
    starts = np.arange(max(count + 1 - lengths.min(), 1))
    # Windows that overhang the record are shorter than they say, so they get an empty step.
    middles = np.where(starts + lengths[:, None] <= count, starts + lengths[:, None] // 2, count)
    stepped = data.drop_vars([n for n, c in data.coords.items() if dim in c.dims])
    stepped = stepped.assign_coords({dim: axis.steps}).reindex(
        {dim: np.arange(count + 1)}, fill_value={"significant": False}
    )
    moved = stepped.drop_vars([dim]).isel({dim: xr.Variable(("window", dim), middles)})

    times = Positions.of(xr.DataArray(axis.labels, attrs=data[dim].attrs, name=dim))
    places = np.interp(starts, axis.steps[rows], times.values[rows])
    x = replace(times, values=places, label="start of the window")
    years = axis.per_year and lengths * axis.stride / axis.per_year
    in_years = axis.per_year and np.max(years) >= 2  # type: ignore[arg-type]
    unit, y = ("years", np.asarray(years)) if in_years else ("steps", lengths)
    up = Positions(y, f"length of the window ({unit})")
    return replace(estimate, data=moved), in_order(dim, x.values, "window", y, (x, up))
