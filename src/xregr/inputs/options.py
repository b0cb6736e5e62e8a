"""The options that verbs share, checked once."""

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

import xarray as xr

from xregr.inputs.dims import Dims
from xregr.stats.core.harmonics import MOST_HARMONICS

Data = xr.DataArray | xr.Dataset | xr.DataTree
#: An array, or the name of a variable or coordinate of y.
Predictor = xr.DataArray | xr.Dataset | str
Predictors = Predictor | Mapping[Any, xr.DataArray | str] | Sequence[xr.DataArray | str]
Weights = xr.DataArray | str | None
Lag = int | Iterable[int]
By = Hashable | xr.DataArray | Mapping[Any, Any] | Any
Seasonal = bool | Literal["auto"]
Match = Literal["auto", "labels"]
ErrorMethod = Literal["auto", "long-memory", "iid", "ar1", "hc3", "hac"]
BlockErrorMethod = Literal["auto", "long-memory", "iid"]
Noise = xr.DataArray | xr.Dataset | None
Alternative = Literal["two-sided", "less", "greater"]
Per = Literal["day", "year", "decade", "century"]

MOST_DEGREE = 30
_SWITCHES = {"centered", "intercept", "keep_mean", "median", "mode", "paired", "replicates"}


@dataclass(frozen=True)
class Options:
    dim: Dims = None
    given: Predictors | None = None
    weights: Weights = None
    min_count: float | None = None
    seasonal: Seasonal = False
    lag: Lag = 0
    by: By = None
    window: int | None = None
    match: Match = "auto"
    harmonics: int | None = None
    #: Whether each pooled series has its own level and cycle.
    within: bool = False
    noise: Noise = None
    #: Whether the predictor is time.
    trend: bool = False

    @classmethod
    def of(cls, arguments: Mapping[str, Any], **fixed: Any) -> "Options":
        """Those among a verb's ``locals()``. Any left as None go by whether it is a `trend`."""
        given = {f.name: arguments[f.name] for f in fields(cls) if f.name in arguments} | fixed
        for name in _SWITCHES.intersection(arguments):
            require_choice(name, arguments[name], (True, False))
        trend = given.get("trend", False)
        if trend and not (is_integer(lag := given.get("lag", 0)) and lag == 0):
            raise ValueError("lag shifts x, and a trend has none. Pass x, or drop lag.")
        for name, default in (("seasonal", trend and "auto"), ("within", trend)):
            if given.get(name) is None:
                given[name] = default
        return cls(**given)

    def __post_init__(self) -> None:
        require_choice("within", self.within, (True, False))
        if self.harmonics is not None:
            require_integer("harmonics", self.harmonics, least=0, most=MOST_HARMONICS)
            if not self.seasonal:
                raise ValueError("harmonics shapes the seasonal cycle. Pass seasonal=True with it.")
        require_choice("seasonal", self.seasonal, (True, False, "auto"))
        require_choice("match", self.match, ("auto", "labels"))
        if self.window is not None:
            require_integer("window", self.window, least=2)
        count = self.min_count
        fraction = isinstance(count, numbers.Real) and 0 < float(count) <= 1
        if not (count is None or fraction or (is_integer(count) and count >= 0)):
            raise ValueError(
                f"min_count must be a number of samples or a fraction up to 1, not {count!r}."
            )


def is_integer(value: Any) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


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


def require_degree(name: str, value: Any, least: int = 0) -> None:
    """Of a polynomial. For one to remove, True means a line."""
    degree = int(value) if isinstance(value, bool) and not least else value
    require_integer(name, degree, least, MOST_DEGREE)


def require_number(name: str, value: Any) -> None:
    if not (isinstance(value, numbers.Real) and math.isfinite(value)):
        raise ValueError(f"{name} must be a finite number, not {value!r}.")
