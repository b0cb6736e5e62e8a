"""Options that the checks, the comparisons and the models beyond least squares have in common."""

from typing import Any, get_args

from xregr.design.clock import against_time
from xregr.inputs.options import BlockErrorMethod, require_choice, require_number
from xregr.inputs.problem import Problem
from xregr.results.labelling import Description

COUNTS: dict[str, Description] = {
    "n": ("number of valid samples", "1"),
    "n_eff": ("effective number of independent samples", "1"),
}


def require_block_errors(errors: str) -> None:
    require_choice("errors", errors, get_args(BlockErrorMethod))


def require_positive(name: str, value: Any) -> None:
    require_number(name, value)
    if value <= 0:
        raise ValueError(f"{name} must be greater than 0, not {value!r}.")


def refuse_trend_options(x: Any, per: str, origin: Any = None) -> None:
    if x is not None and (per != "year" or origin is not None):
        option = "origin" if per == "year" else "per"
        raise ValueError(f"{option} belongs to a trend. Drop it, or leave x out.")


def refuse_season_means(problem: Problem, name: str) -> None:
    """The mean of a season's labels, or of its yes and no, is neither."""
    by, record = problem.options.by, problem.record
    finer = record and record.sub_annual and (record.period, record.stride) != ("month", 3)
    if isinstance(by, str) and by == "season" and record and finer:
        raise ValueError(
            f'by="season" takes the mean of each season, and {name} has none. Aggregate the '
            f'records first, as in .resample({record.dim}="QS-DEC").mean(), and work {name} '
            f'out from those. Or pass by="{record.dim}.season" to use each step as it is.'
        )


def or_time(problem: Problem) -> Problem:
    """With time as the predictor, if there is none."""
    return problem if problem.predictors else against_time(problem)[0]
