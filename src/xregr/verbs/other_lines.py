"""The jobs behind ``trend(breaks=)``, and ``fit`` for an x that has errors."""

from xregr.design.breaks import Breaks
from xregr.design.plan import Plan
from xregr.design.selections import GROUPING
from xregr.results.labelling import Job, regression_job
from xregr.results.nulls import is_field
from xregr.results.schema import Meaning
from xregr.stats.models.broken_line import BrokenLine
from xregr.stats.models.errors_in_x import ErrorsInX
from xregr.stats.models.regression import Regression

_CHANGE = "change in the {subject}"
_OF_BREAKS = {
    "change": Meaning("estimate", _CHANGE, "estimate"),
    "change_stderr": Meaning("error", f"standard error of the {_CHANGE}", "estimate", True),
    "change_pvalue": Meaning("pvalue", f"p-value of the {_CHANGE}", tested=True),
}


def broken_line_job(plan: Plan, regression: Regression) -> Job:
    assert plan.clock
    breaks = Breaks.of(plan.problem)
    # `predict` reads where the segments start.
    starts = [-float("inf"), *plan.clock.elapsed(breaks.ticks)]
    since = {"long_name": "start of the segment, from the origin", "units": plan.problem.x.units}
    coords: dict = {
        "segment": ("segment", range(len(starts)), {"long_name": "segment", GROUPING: "breaks"}),
        "segment_start": ("segment", starts, since),
        "break": ("break", breaks.labels, {"long_name": "break", GROUPING: "breaks"}),
    }
    statistic, attrs = BrokenLine(regression).reduction(), {"null": regression.null}
    return regression_job(plan, statistic, meanings=_OF_BREAKS, coords=coords, attrs=attrs)


def errors_in_x_job(plan: Plan, regression: Regression, method: str, error_ratio: float) -> Job:
    if plan.problem.several:
        raise ValueError(
            f"method={method!r} takes one predictor, not a collection. Pass x as a DataArray or "
            f"a name, or use method='ols'."
        )
    if is_field(plan.problem.options.null):
        raise ValueError(
            f"method={method!r} tests against one slope. Pass a number as null, or see whether "
            f"yours lies between ci_low and ci_high."
        )
    ratio = {"error_ratio": float(error_ratio)} if method == "deming" else {}
    statistic = ErrorsInX(regression, ratio.get("error_ratio")).reduction()
    return regression_job(
        plan, statistic, attrs={"null": regression.null, "method": method, **ratio}
    )
