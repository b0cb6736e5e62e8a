"""The options that shape a problem, and the checks of single values."""

import math
import numbers
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any, Literal, TypeVar

import numpy as np
import xarray as xr

from xregr.inputs.dims import Dims

Data = xr.DataArray | xr.Dataset | xr.DataTree
#: What a verb with several outputs gives, and what one with a single output takes and gives.
Table = xr.Dataset | xr.DataTree
Alike = TypeVar("Alike", xr.DataArray, xr.Dataset, xr.DataTree)
#: An array, or the name of a variable or coordinate of y.
Predictor = Data | str
Predictors = Predictor | Mapping[Any, Predictor] | Sequence[Predictor]
Weights = xr.DataArray | str | None
Lag = int | Iterable[int] | Mapping[Any, int]
Window = int | Iterable[int] | None
By = Hashable | xr.DataArray | Mapping[Any, Any] | Any
Seasonal = bool | Literal["auto"]
Match = Literal["auto", "labels"]
ErrorMethod = Literal["auto", "long-memory", "iid", "ar1", "hc3", "hac"]
BlockErrorMethod = Literal["auto", "long-memory", "iid"]
Noise = Data | None
Null = float | Data
Alternative = Literal["two-sided", "less", "greater"]
Per = Literal["day", "year", "decade", "century"]

MOST_MAXLAGS = 100_000


@dataclass(frozen=True)
class Options:
    dim: Dims = None
    match: Match = "auto"
    weights: Weights = None
    min_count: float | None = None
    reference: Any = None

    lag: Lag = 0
    by: By = None
    #: A verb may be given several, but each problem has one.
    window: Any = None

    given: Predictors | None = None
    degree: int = 1
    detrend: int = 0
    intercept: bool = True
    seasonal: Seasonal = False
    harmonics: int | None = None
    within: bool = False
    standardize: bool | str = False
    relative: bool = False
    keep_mean: bool = False
    per: Per = "year"
    origin: Any = None
    breaks: Any = None

    #: These two are None for a verb that has no errors, or no interval.
    errors: ErrorMethod | None = None
    alternative: Alternative | None = None
    level: float = 0.95
    maxlags: int | None = None
    noise: Noise = None
    null: Null = 0
    #: The list that `window` is one of.
    windows: tuple[int, ...] = ()

    #: The verb sets the rest. Whether the predictor is time; whether x may be a collection;
    #: whether the result has all of y's labels; whether one sweep of moments is all that it
    #: needs, which lags can then share; and what in it, if anything, has no mean over a season.
    trend: bool = False
    several: bool = False
    keep_shape: bool = False
    lags_together: bool = False
    discrete: str = ""

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> "Options":
        """Those among a verb's arguments. It is a trend if its x is None."""
        given = {name: arguments[name] for name in _NAMES if name in arguments}
        trend = given.setdefault("trend", arguments.get("x", ...) is None)
        for name, default in (("seasonal", trend and "auto"), ("within", trend)):
            if given.get(name) is None:
                given[name] = default
        return cls(**given)

    def __post_init__(self) -> None:
        if self.trend and not (is_integer(self.lag) and self.lag == 0):
            raise ValueError("lag shifts x, and a trend has none. Pass x, or drop lag.")
        if self.harmonics is not None and not self.seasonal:
            raise ValueError("harmonics shapes the seasonal cycle. Pass seasonal=True with it.")
        if self.window is not None and self.degree > 1:
            raise ValueError("window fits straight lines only. Drop either window or degree.")


_NAMES = [field.name for field in fields(Options)]


def is_integer(value: Any) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def one_or_several(name: str, value: Any, most: int) -> list[Any]:
    """A value or a flat collection of them as a list, which is never built past `most`."""
    value = value.values if isinstance(value, xr.DataArray) else value
    items = list(islice(value if _is_several(value) else np.ravel(value), most + 1))
    if any(map(_is_several, items)) or not 0 < len(items) <= most:
        raise ValueError(f"{name} must be one value for all cells, or a list of 1 to {most:,}.")
    return items


def _is_several(value: Any) -> bool:
    return isinstance(value, Collection) and getattr(value, "ndim", not isinstance(value, str)) > 0


def listed_steps(name: str, value: Any, most: int) -> list[int]:
    """One whole number, or several distinct ones."""
    steps = [value] if is_integer(value) else getattr(value, "values", value)
    if (
        isinstance(steps, str)
        or not hasattr(steps, "__iter__")
        or not (steps := list(islice(steps, most + 1)))
    ):
        steps = [None]
    if len(steps) > most:
        raise ValueError(
            f"{name} lists more than the limit of {most:,} {name}s. Take fewer, as with a step in "
            f"range(), or make longer steps with .regr.aggregate('month')."
        )
    if not all(map(is_integer, steps)) or len(set(steps)) < len(steps):
        raise ValueError(
            f"{name} must be a whole number of steps, or several distinct ones, not {value!r}."
        )
    return [int(count) for count in steps]


def require_choice(name: str, value: Any, choices: Iterable[Any]) -> None:
    if not (isinstance(value, Hashable) and value in (choices := list(choices))):
        raise ValueError(f"{name} must be one of {list(choices)}, not {value!r}.")


def require_integer(name: str, value: Any, least: int, most: float = math.inf) -> None:
    if not is_integer(value) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if value > most:
        raise ValueError(f"{name}={value:,} is past the limit of {most:,}. Pass a smaller one.")


def require_fraction(name: str, value: Any) -> None:
    if not (isinstance(value, numbers.Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must lie between 0 and 1, not {value!r}.")


def require_number(name: str, value: Any) -> None:
    if not (isinstance(value, numbers.Real) and math.isfinite(value)):
        raise ValueError(f"{name} must be a finite number, not {value!r}.")
