"""Return levels against their periods."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.checks import require_number
from xregr.inputs.units import units_of
from xregr.plots import text
from xregr.plots.drawing import PALETTE, Drawing, label_axes, legend, panels, set_title
from xregr.plots.estimates import one_fit
from xregr.results.new_predictors import as_floats
from xregr.results.reading import require
from xregr.results.stored import StoredModel
from xregr.stats.core.statistic import Array
from xregr.time.dims import Labelled
from xregr.verbs.extremes import return_level, return_period

_SHORTEST = 1.02


def return_levels(
    result: Labelled,
    x: Any = None,
    *,
    observed: xr.DataArray | None = None,
    observed_x: Any = None,
    longest: float = 200,
    variable: Hashable = None,
    ax: Any = None,
) -> Drawing:
    """The return level against its period, with its confidence band.

    Parameters
    ----------
    result : Dataset
        What `gev` returned for one series.
    x : number, date or list, or a dict of them, optional
        The years, or values of the covariates, at which to draw a curve each. Leave it out for a
        fixed distribution.
    observed : DataArray, optional
        The maxima, to draw at Gringorten's plotting positions. Under a changing distribution each
        is moved to the value that is as rare at x.
    observed_x : DataArray, or a Dataset or dict of them, optional
        The covariates of those maxima. A trend needs none.
    longest : float
        The period at which the curves end, unless the maxima reach further.
    variable : str, optional
        One response of a Dataset's result.
    ax : Axes, optional

    Returns
    -------
    Drawing
        With the artists ``line band points``.

    Examples
    --------
    >>> park = xr.load_dataset("sample_data/central_park_daily.nc")
    >>> hottest = park.temp_max.regr.aggregate("year", how="max")
    >>> hottest.regr.gev().regr.plot.return_levels([1900, 2020], observed=hottest)
    <Drawing of line, band, points on 1 axes>
    """
    require_number("longest", longest)
    if longest < 2:
        raise ValueError(f"longest must be a period of 2 or more, not {longest}.")
    fit = one_fit(result, variable, "return_levels", within=("predictor",))
    require(fit, ["shape"], "plot.return_levels", "gev")
    if fit["shape"].isnull():
        raise ValueError("There is no distribution to draw: the fit gave NaN. Fit a longer record.")
    places = _places(x)
    rarity = np.zeros(0) if observed is None else _rarity(fit, observed, observed_x)
    empirical = (len(rarity) + 0.12) / (np.arange(len(rarity), 0, -1) - 0.44)
    periods = np.geomspace(_SHORTEST, empirical.max(initial=longest), 120)
    curves: list[Any] = [return_level(fit, periods, at, interval="confidence") for at in places]

    drawing = panels(ax, 1, (6.2, 4.6))
    (main,) = drawing.axes
    for at, curve, colour in zip(places, curves, PALETTE, strict=False):
        ends, name = (curve["ci_low"], curve["ci_high"]), _name(fit, at)
        drawing.add("line", main.plot(periods, curve["return_level"], color=colour, label=name))
        drawing.add("band", main.fill_between(periods, *ends, color=colour, alpha=0.17, lw=0))
        if len(rarity):
            levels = np.asarray(return_level(fit, rarity, at))
            drawing.add("points", main.scatter(empirical, levels, 11, color=colour, linewidths=0))
    height = text.caption("return level", units_of(fit["location"].attrs))
    made = fit["parameter_cov"].attrs
    label_axes(main, f"return period ({made['maxima_per']}s)", height)
    _mark_periods(main)
    heading = f"Return levels of {made['maxima']}, with {100 * made['level']:g}% confidence"
    set_title(main, text.caption(text.uncapitalised(heading), width=70))
    legend(main)
    return drawing


def _places(x: Any) -> list[Any]:
    """An x for each curve."""
    if isinstance(x, Mapping):
        columns = np.broadcast_arrays(*(np.ravel(values) for values in x.values()))
        places = [dict(zip(x, row, strict=True)) for row in zip(*columns, strict=True)]
    else:
        places = list(np.ravel(x))
    if not 0 < len(places) <= len(PALETTE):
        raise ValueError(f"x must hold from 1 to {len(PALETTE)} values, one for each curve.")
    return places


def _name(fit: xr.Dataset, at: Any) -> str | None:
    if at is None:
        return None
    if isinstance(at, Mapping):
        return ", ".join(text.coordinate_value(name, value) for name, value in at.items())
    return text.coordinate_value(
        None if "origin" in fit.coords else StoredModel.of(fit).predictor, at
    )


def _rarity(fit: xr.Dataset, observed: Any, x: Any) -> Array:
    """Each maximum's fitted period where it occurred, in rising order."""
    if not (isinstance(observed, xr.DataArray) and observed.ndim == 1):
        raise TypeError("observed must be the one series of maxima that was fitted.")
    if x is None and "slope" in fit:
        if "origin" not in fit.coords or "predictor" in fit.dims:
            raise ValueError("observed needs its covariates too. Pass them as observed_x.")
        x = observed
    periods = np.asarray(return_period(fit, as_floats(observed), x))
    return np.sort(periods[np.isfinite(periods) & (periods > 1)])


def _mark_periods(ax: Any) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    ax.set_xscale("log")
    ax.margins(x=0.02)
    few = np.ptp(np.log10(ax.get_xlim())) < 3.5
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if few else (1,)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.grid(color="0.9", linewidth=0.6)
    ax.set_axisbelow(True)
