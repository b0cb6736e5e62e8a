"""What each predictor adds to a fit."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.units import units_of
from xregr.plots import text
from xregr.plots.drawing import (
    DATA,
    FIT,
    GUIDE,
    Drawing,
    label_axes,
    panels,
    set_title,
    zero_line,
)
from xregr.plots.estimates import one_fit
from xregr.plots.overlay import WITHOUT_CYCLE
from xregr.plots.points import draw_series
from xregr.plots.positions import Positions
from xregr.plots.summaries import term_names
from xregr.results.new_predictors import as_floats, on_labels_of, require_units
from xregr.results.stored import StoredModel
from xregr.time.dims import Labelled
from xregr.verbs import prediction
from xregr.verbs.removal import anomalies


def contributions(
    result: Labelled,
    x: Any,
    *,
    observed: xr.DataArray | None = None,
    variable: Hashable = None,
    ax: Any = None,
) -> Drawing:
    """A fit through time, and beneath it each predictor's part, all on one scale.

    Parameters
    ----------
    result : Dataset
        What `fit` returned for one series.
    x : DataArray, or a Dataset or dict of them
        The predictors' records, as in `contributions`.
    observed : DataArray, optional
        The response, to draw behind the fit, less any fitted seasonal cycle. It adds a last
        panel of residuals, and limits the figure to its period.
    variable : str, optional
        One response of a Dataset's result.
    ax : Axes, one for each panel, optional

    Returns
    -------
    Drawing
        With the artists ``line series contributions residuals``.

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> x = weather[["wind", "temp_min"]]
    >>> weather.temp_max.regr.fit(x).regr.plot.contributions(x, observed=weather.temp_max)
    <Drawing of series, line, contributions, residuals on 4 axes>
    """
    fit = one_fit(result, variable, "contributions", within=("predictor", "degree", "segment"))
    parts = prediction.contributions(fit, x).compute()
    assert isinstance(parts, xr.DataArray)
    model, units = StoredModel.of(fit), units_of(parts.attrs)
    if parts.ndim != 2 or model.link != "identity":
        raise ValueError(
            f"plot.contributions needs a linear fit, and predictors along one dimension such as "
            f"time. These have {list(parts.dims[1:])}, and the link is {model.link}."
        )
    total = fit["y_mean"].item() + parts.sum("predictor", skipna=False)
    seasonal = fit["slope"].attrs.get("seasonal_cycle", "none") != "none"
    left = None if observed is None else _residuals(total, observed, units, seasonal)
    span = _span(total.values if left is None else left)
    parts, total = parts[:, span], total[span]
    order, title = Positions.of(total[total.dims[0]]), model.response_title
    rows = [("contributions", *row) for row in zip(_names(fit, x), parts.values, strict=True)]
    if left is not None:
        rows.append(("residuals", "Residual", left[span]))

    count = len(rows) + 1
    drawing = panels(ax, count, (7.2, 0.6 + 1.4 * count), sharex=True)
    top, *others = drawing.axes
    if left is None:
        title = text.uncapitalised(f"Fitted {title}")
    else:
        shown = total.values + left[span]
        drawing.add("series", draw_series(top, order.values, shown, GUIDE, alpha=0.7))
        title += f"{WITHOUT_CYCLE * seasonal} (grey), and its fit"
    drawing.add("line", draw_series(top, order.values, total.values, FIT))
    set_title(top, text.caption(title, width=90))
    for panel, (role, name, values) in zip(others, rows, strict=True):
        colour = GUIDE if role == "residuals" else DATA
        drawing.add(role, draw_series(panel, order.values, values, colour))
        set_title(panel, name)
        zero_line(panel)
    height = max(np.ptp(panel.get_ylim()) for panel in drawing.axes)
    for panel in drawing.axes:
        panel.set_ylim(np.mean(panel.get_ylim()) + height * np.array([-0.5, 0.5]))
        panel.margins(x=0.01)
        order.mark(panel.xaxis)
        label = order.label if panel is others[-1] else ""
        label_axes(panel, label, text.units_alone(units))
    return drawing


def _names(fit: xr.Dataset, x: Any) -> list[str]:
    """Each predictor's title, and its slope if it has but one."""
    names = np.ravel(fit.coords.get("predictor", StoredModel.of(fit).predictor)).tolist()
    records = x if isinstance(x, Mapping) else {}
    titles = [text.literal(getattr(records.get(n), "attrs", {}).get("long_name", n)) for n in names]
    if {"degree", "segment"} & set(fit.dims):
        return titles
    return [f"{title}: {term}" for title, term in zip(titles, term_names(fit), strict=True)]


def _span(values: Any) -> slice:
    """From the first valid value to the last."""
    if len(rows := np.flatnonzero(~np.isnan(values))) < 2:
        raise ValueError("There is nothing to draw: the fit is NaN, or the records share no times.")
    return slice(rows[0], rows[-1] + 1)


def _residuals(total: xr.DataArray, observed: Any, units: str, seasonal: bool) -> Any:
    if not (isinstance(observed, xr.DataArray) and observed.ndim == 1):
        raise TypeError("observed must be the one series that was fitted, as a DataArray.")
    values = as_floats(observed)
    require_units("observed", units, values.attrs["units"])
    left = (on_labels_of(total, values) - total).compute()
    return (anomalies(left) if seasonal else left).values
