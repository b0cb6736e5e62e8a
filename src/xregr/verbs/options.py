"""The options that verbs share: what each means, what it may be, and what it excludes."""

import numbers
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.checks import is_integer, require_fraction, require_integer, require_number
from xregr.inputs.options import MOST_MAXLAGS
from xregr.stats.core.harmonics import MOST_HARMONICS
from xregr.verbs.quantiles import require_quantiles

MOST_DEGREE, MOST_RESAMPLES = 30, 1_000_000

#: As in a docstring. A verb's own entry takes the place of the one here.
MEANINGS = """
y : DataArray, Dataset or DataTree
    The response. Each numeric variable that has `dim` is one.
x : DataArray, str or DataTree
    The other variable, a series or a field, or the name of one in `y`. A tree gives each node of
    `y` its own.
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
    each time of day. "auto" does so on sub-annual data that covers two years, and is a trend's
    default.
harmonics : int, optional
    The number of annual harmonics in the cycle. By default three, or on monthly steps the means.
within : bool
    Give each series that `dim` pools with time its own level and cycle. A trend does so
    by default.
noise : DataArray, Dataset or DataTree, optional
    Unforced records on y's grid, such as a control run or members less their mean. The errors
    are then the scatter of the same fit over its segments.
degree : int
    Of the polynomial in each predictor. Above 1, slopes have a ``degree`` dimension.
intercept : bool
    False fits through the origin.
null : float
    The slope to test against.
q : float or sequence of float
    The quantile that ``method="quantile"`` fits. A sequence adds a ``quantile`` dimension.
relative : bool
    Give slopes, with their errors and intervals, in per cent of the size of the cell's mean.
per : {"day", "year", "decade", "century"}
    A trend's unit of time. Along plain numbers the slope is per unit of them.
origin : date, str or number, optional
    Where a trend's intercept holds. By default the first step.
n_resamples : int
    The draws resolve two-sided p-values down to ``2 / (n_resamples + 1)``. Below that they
    follow the tail of Student's t, unless `block` is a number.
block : int or "auto"
    The steps in a block. "auto" chooses a length along time and allows for the memory that
    outlasts it. A number takes blocks of that length to be independent: 1 resamples pairs.
seed : int or numpy.random.Generator, optional
    Fixes the draws, which all cells share, whatever the chunks.
lag : int, sequence of int, or dict
    Time steps by which x leads y. A sequence adds a ``lag`` dimension, and a dict gives each
    predictor that it names its own.
by : "month", "season", str, DataArray or grouper, optional
    Give a result for each group. "season" first averages each, as `aggregate` does.
window : int or sequence of int, optional
    Give a result for the centred window of this many steps around each sample. A sequence adds a
    ``window`` dimension.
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


def _positive(name: str, value: Any) -> None:
    require_number(name, value)
    if value <= 0:
        raise ValueError(f"{name} must be greater than 0, not {value!r}.")


def _count_or_share(name: str, count: Any) -> None:
    share = isinstance(count, numbers.Real) and 0 < float(count) <= 1
    if not (share or (is_integer(count) and count >= 0)):
        raise ValueError(
            f"{name} must be a number of samples or a fraction up to 1, not {count!r}."
        )


def _block(name: str, block: Any) -> None:
    if not (block >= 1 if is_integer(block) else isinstance(block, str) and block == "auto"):
        raise ValueError(f'{name} must be "auto" or a whole number of steps, not {block!r}.')


def _degree_to_remove(name: str, degree: Any) -> None:
    """True means a line."""
    require_integer(name, int(degree) if isinstance(degree, bool) else degree, 0, MOST_DEGREE)


def _number_or_field(name: str, value: Any) -> None:
    if not isinstance(value, xr.DataArray | xr.Dataset | xr.DataTree):
        require_number(name, value)


def _seed(name: str, seed: Any) -> None:
    if not isinstance(seed, np.random.Generator):
        require_integer(name, seed, least=0)


#: For an option that is not left at its default. Its type checks one that is a choice.
CHECKS: dict[str, Callable[[str, Any], None]] = {
    "alpha": require_fraction,
    "block": _block,
    "ddof": partial(require_integer, least=0),
    "degree": partial(require_integer, least=1, most=MOST_DEGREE),
    "detrend": _degree_to_remove,
    "error_ratio": _positive,
    "harmonics": partial(require_integer, least=0, most=MOST_HARMONICS),
    "level": require_fraction,
    "maxlags": partial(require_integer, least=0, most=MOST_MAXLAGS),
    "min_count": _count_or_share,
    "n_resamples": partial(require_integer, least=1, most=MOST_RESAMPLES),
    "null": _number_or_field,
    "q": require_quantiles,
    "seed": _seed,
    "sigma": _positive,
    "snr": _positive,
    "strength": _positive,
    "threshold": _positive,
}

#: The options that a method has no meaning for.
LACKS = {
    "spearman": ("weights", "centered"),
    "kendall": ("weights", "centered", "given"),
    "quantile": ("standardize", "relative", "noise", "breaks"),
    "theil-sen": ("weights", "given", "degree", "intercept", "standardize", "noise", "breaks"),
    "deming": ("given", "degree", "standardize", "noise"),
    "rma": ("given", "degree", "standardize", "noise"),
}
#: The options that only one method has.
_OF_ONE_METHOD = {"error_ratio": "deming", "q": "quantile"}
#: Options of which at most one may leave its default, and why.
EXCLUSIONS = {
    ("standardize", "degree"): "standardize is for straight lines. Drop either it or degree.",
    ("standardize", "relative"): "Slopes are standardized or relative. Drop one of the two.",
    ("breaks", "degree"): "breaks joins straight lines. Drop either it or degree.",
    ("breaks", "window"): "breaks does not combine with window. Drop one of the two.",
    ("noise", "errors"): "noise gives the errors. Drop either it or errors.",
    ("noise", "window"): "noise does not combine with window. Select each period on its own.",
    ("x", "per"): "per belongs to a trend. Drop it, or leave x out.",
    ("x", "origin"): "origin belongs to a trend. Drop it, or leave x out.",
}


def refuse_conflicts(changed: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    """`changed` holds the options that are not at their defaults."""
    for (first, second), reason in EXCLUSIONS.items():
        if first in changed and second in changed:
            raise ValueError(reason)
    for name in changed.keys() & set(LACKS.get(changed.get("method", ""), ())):
        option = name if defaults[name] is None else f"{name}={changed[name]!r}"
        raise ValueError(
            f"method={changed['method']!r} does not combine with {option}. Drop it, or use "
            f"method={defaults['method']!r}."
        )
    for name, method in _OF_ONE_METHOD.items():
        if name in changed and changed.get("method") != method:
            raise ValueError(f'{name} belongs to method="{method}". Pass that too, or drop it.')
    if "maxlags" in changed and (errors := changed.get("errors", "auto")) != "hac":
        raise ValueError(f'maxlags belongs to errors="hac", not to errors={errors!r}.')
