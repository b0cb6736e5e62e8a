"""Options that the checks, the comparisons and the models beyond least squares have in common."""

from typing import Any, Literal

from xregr.labels.elapsed import against_time
from xregr.labels.metadata import Description
from xregr.labels.options import Lag, Seasonal, require_choice, require_number
from xregr.labels.posing import listed_lags
from xregr.labels.problem import Problem
from xregr.labels.uncertainty import test_attrs
from xregr.stats.fitting import Errors
from xregr.stats.inference import Test

AutoOrIid = Literal["auto", "iid"]

COUNTS: dict[str, Description] = {
    "n": ("number of valid samples", "1"),
    "n_eff": ("effective number of independent samples", "1"),
}


def require_auto_or_iid(errors: str) -> None:
    require_choice("errors", errors, ("auto", "iid"))


def require_positive(name: str, value: Any) -> None:
    require_number(name, value)
    if value <= 0:
        raise ValueError(f"{name} must be greater than 0, not {value!r}.")


def seasonal_default(seasonal: Seasonal | None, x: Any, lag: Lag) -> Seasonal:
    """As `fit` has it, or as `trend` does where x is omitted."""
    if x is None and any(listed_lags(lag)):
        raise ValueError("lag shifts x, and a trend has none. Pass x, or drop lag.")
    if seasonal is None:
        return "auto" if x is None else False
    return seasonal


def refuse_trend_options(x: Any, per: str, origin: Any = None) -> None:
    if x is not None and (per != "year" or origin is not None):
        option = "origin" if per == "year" else "per"
        raise ValueError(f"{option} belongs to a trend. Drop it, or leave x out.")


def or_time(problem: Problem) -> Problem:
    """With time as the predictor, if there is none."""
    return problem if problem.predictors else against_time(problem)[0]


def errors_attrs(errors: Errors) -> dict[str, Any]:
    """For a result that has no alternative or level to name."""
    return {
        k: v for k, v in test_attrs(errors, Test()).items() if k not in ("alternative", "level")
    }
