"""Figures of records and results. matplotlib is imported when the first one is drawn."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from xregr.inputs.options import Data
from xregr.inputs.quantities import on_plain_coordinates
from xregr.plots import checks, curves, distributions, fits, maps
from xregr.plots.drawing import Drawing

__all__ = ["Drawing", "Plots"]

_Arguments = ParamSpec("_Arguments")


def _method(
    plot: Callable[Concatenate[Any, _Arguments], Drawing],
) -> Callable[Concatenate["Plots", _Arguments], Drawing]:
    @wraps(plot)
    def method(self: "Plots", /, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Drawing:
        return on_plain_coordinates(plot)(self._data, *args, **kwargs)

    return method


class Plots:
    """The figures of ``.regr.plot``. Each returns a `Drawing`."""

    def __init__(self, data: Data) -> None:
        self._data = data

    map = _method(maps.map)
    lags = _method(curves.lags)
    scatter = _method(fits.scatter)
    trend = _method(fits.trend)
    diagnostics = _method(checks.diagnostics)
    distribution = _method(distributions.distribution)
