"""The rank methods of the correlation and regression verbs."""

from typing import Any

import numpy as np
import xarray as xr

from xregr.design.clock import Clock
from xregr.design.plan import Plan
from xregr.results.schema import test_attrs
from xregr.stats.core.inference import Test
from xregr.stats.core.statistic import Array
from xregr.stats.errors.method import Errors
from xregr.stats.models.rank_correlation import RankCorrelation
from xregr.stats.models.theil_sen import TheilSen
from xregr.time.axis import TimeAxis
from xregr.time.calendars import DAY
from xregr.verbs.fit_results import labelled_fit

#: The options that a method has no meaning for, and the method that has.
_REFUSED = {
    "spearman": (("weights", "centered"), "pearson"),
    "kendall": (("weights", "centered", "given"), "pearson"),
    "theil-sen": (("weights", "given", "degree", "intercept", "standardize"), "ols"),
}
_DEFAULTS = {"centered": True, "degree": 1, "intercept": True, "standardize": False}


def refuse_unsupported(method: str, **options: Any) -> None:
    names, other = _REFUSED.get(method, ((), method))
    for name, value in options.items():
        changed = value != _DEFAULTS[name] if name in _DEFAULTS else value is not None
        if name in names and changed:
            option = f"{name}={value!r}" if name in _DEFAULTS else name
            raise ValueError(
                f"method={method!r} does not combine with {option}. Drop it, or use "
                f"method={other!r}."
            )


def rank_correlation(plan: Plan, method: str) -> RankCorrelation:
    return RankCorrelation(method, plan.model, len(plan.problem.given))


def theil_sen(
    plan: Plan, errors: Errors, test: Test, null: float, clock: Clock | None = None
) -> xr.Dataset:
    """The labelled fit. A `clock` marks a trend."""
    problem = plan.problem
    if problem.options.noise is not None:
        raise ValueError("method='theil-sen' does not combine with noise. Use method='ols'.")
    if problem.several:
        raise ValueError(
            "method='theil-sen' takes one predictor, not a collection. Pass x as a DataArray or "
            "a name, or use method='ols'."
        )
    if seasonal := bool(plan.cycle.groups or plan.cycle.harmonics):
        plan.add_layout("season", np.unique(_seasons(plan.frame), return_inverse=True)[1])
        for name in plan.model.harmonics:
            del plan.arrays[name]
    results = plan.run(TheilSen(plan.model, errors, test, null, clock is not None).reduction())
    method = "seasonal theil-sen" if seasonal else "theil-sen"
    attrs = test_attrs(errors, test) | {"null": null, "method": method}
    tau = (f"Mann-Kendall tau of {problem.y.title} with {problem.x.title}", "1")
    return labelled_fit(problem, results, attrs, clock=clock, extra={"tau": tau})


def _seasons(time: TimeAxis) -> Array:
    """Codes for the step of the year, or for the month if few samples would share a step."""
    if time.period != "month" and time.regular:
        codes = _step_of_year(time)
        partners = len(codes) / len(np.unique(codes)) - 1
        if partners >= (time.years_covered - 1) / 4:
            return codes
    return time.months % 12


def _step_of_year(time: TimeAxis) -> Array:
    day = DAY if time.period == "instant" else 1
    elapsed = time.ticks - time.ticks.min()
    days, hours = np.divmod(elapsed, day) if day % time.stride == 0 else (elapsed / day, 0)
    step, year = max(time.stride / day, 1), (time.per_year or np.nan) / day
    season = ((days + step / 2) / year % 1 * round(year / step)).astype(np.int64)
    return season * day + hours
