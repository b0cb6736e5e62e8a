"""The options that shape a problem."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar

import xarray as xr

from xregr.inputs.checks import is_integer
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
    def of(cls, arguments: Mapping[str, Any]) -> Options:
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
