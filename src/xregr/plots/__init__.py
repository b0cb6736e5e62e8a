"""Figures of records and results. matplotlib is imported when the first one is drawn."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

import xarray as xr

from xregr.inputs.options import Data
from xregr.inputs.quantities import on_plain_coordinates
from xregr.plots import (
    checks,
    contributions,
    curves,
    distributions,
    extremes,
    fits,
    maps,
    trends,
    triangles,
)
from xregr.plots.drawing import Drawing, pyplot

__all__ = ["Drawing", "Plots"]


def _method[**Arguments](
    plot: Callable[Concatenate[Any, Arguments], Drawing],
) -> Callable[Concatenate[Plots, Arguments], Drawing]:
    @wraps(plot)
    def method(self: Plots, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Drawing:
        pyplot()
        if isinstance(self._data, xr.DataTree):
            raise TypeError(
                "A plot shows one node of a DataTree. Select it: tree[path].to_dataset()."
            )
        return on_plain_coordinates(plot)(self._data, *args, **kwargs)

    return method


class Plots:
    """The figures of ``.regr.plot``. Each returns a `Drawing`."""

    def __init__(self, data: Data) -> None:
        self._data = data

    map = _method(maps.map)
    lags = _method(curves.lags)
    scatter = _method(fits.scatter)
    trend = _method(trends.trend)
    triangle = _method(triangles.triangle)
    contributions = _method(contributions.contributions)
    return_levels = _method(extremes.return_levels)
    diagnostics = _method(checks.diagnostics)
    distribution = _method(distributions.distribution)
