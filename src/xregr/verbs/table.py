"""The shared options' documentation and checks, written once for all verbs."""

import inspect
import re
from collections.abc import Callable
from typing import TypeVar

from xregr.inputs.options import require_choice, require_fraction
from xregr.inputs.quantities import on_plain_coordinates
from xregr.stats.core.inference import Test

_Value = TypeVar("_Value")
_Function = TypeVar("_Function", bound=Callable[..., object])

_SHARED = """
y : DataArray, Dataset or DataTree
    The response. Each numeric variable that has `dim` is one.
x : DataArray or str
    The other variable, a series or a field, or the name of one in `y`.
dim : str, list of str or ..., optional
    What to reduce. By default time, or else the only shared dimension.
given : DataArray, str, or a Dataset, dict or list of them, optional
    Variables to hold fixed, by fitting them with the rest.
weights : DataArray, str or "area", optional
    Precision weights. Their scale changes nothing, and 0 drops a sample.
min_count : int or float, optional
    The fewest valid samples a cell needs, or a fraction of the record, group or window. By
    default one more than the parameters fitted, or a full window.
seasonal : bool or "auto"
    Fit the seasonal cycle with the rest: calendar-month means, or harmonics on finer steps, for
    each time of day. "auto" does so on sub-annual data that covers two years.
harmonics : int, optional
    The number of annual harmonics in the cycle. By default three, or on monthly steps the means.
within : bool
    Give each series that `dim` pools with time its own level and cycle. A trend does so
    by default.
noise : DataArray or Dataset, optional
    Unforced records on y's grid, such as a control run or members less their mean. The errors
    are then the scatter of the same fit over its segments.
lag : int or sequence of int
    Time steps by which x leads y. A sequence adds a ``lag`` dimension.
by : "month", "season", str, DataArray or grouper, optional
    Give a result for each group. "season" uses the means of complete seasons.
window : int, optional
    Give a result for the centred window of this many steps around each sample.
errors : {"auto", "long-memory", "iid", "ar1", "hc3", "hac"}
    "auto" allows for serial correlation along time, gives NaN over latitude and longitude, and
    is "iid", the classical test, along other dimensions. "long-memory" is more cautious.
maxlags : int, optional
    The lags that ``errors="hac"`` covers. By default ``floor(4 * (n / 100) ** (2 / 9))``.
alternative : {"two-sided", "less", "greater"}
    The alternative hypothesis. A one-sided test has a one-sided interval.
level : float
    The confidence level of the intervals.
match : {"auto", "labels"}
    "auto" pairs times by period and points up to rounding. "labels" is a plain inner join.
"""


def _entries(text: str) -> dict[str, str]:
    return {entry.split(" :")[0]: entry for entry in re.findall(r"(?m)^\S.*(?:\n +.*)*", text)}


def documented(function: _Function) -> _Function:
    """Complete the docstring's Parameters section with the shared options in the signature."""
    if not function.__doc__:
        return on_plain_coordinates(function)
    heading = "Parameters\n----------\n"
    text = inspect.cleandoc(function.__doc__)
    if heading not in text:
        text = text.replace("Returns\n-------", f"{heading}\nReturns\n-------")
    before, after = text.split(heading)
    own, returns = after.split("Returns\n-------")
    entries = _entries(_SHARED) | _entries(own)
    listed = "\n".join(entries[name] for name in inspect.signature(function).parameters)
    function.__doc__ = f"{before}{heading}{listed}\n\nReturns\n-------{returns}"
    return on_plain_coordinates(function)


def checked_test(alternative: str, level: float) -> Test:
    require_choice("alternative", alternative, ("two-sided", "less", "greater"))
    require_fraction("level", level)
    return Test(alternative, float(level))


def required(x: _Value | None) -> _Value:
    if x is None:
        raise TypeError("x is needed here. To regress on time, use trend().")
    return x
