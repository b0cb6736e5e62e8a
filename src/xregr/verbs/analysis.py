"""The path of every call: select the problems, plan each, execute them together, and label."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from xregr.design.execution import execute
from xregr.design.plan import Plan
from xregr.design.selections import over_selections
from xregr.inputs.containers import Result, over_responses
from xregr.inputs.options import Options
from xregr.inputs.problem import Problem
from xregr.results.labelling import Job, labelled


def analyse(job: Callable[[Plan], Job], arguments: Mapping[str, Any], **fixed: Any) -> Any:
    """`arguments` are a verb's ``locals()``, and `fixed` any `Options` that it sets itself."""
    arguments = {**arguments, **fixed}
    solve = partial(over_selections, partial(_solve, job))
    return over_responses(solve, arguments["y"], arguments.get("x"), Options.of(arguments))


def _solve(job: Callable[[Plan], Job], problems: Sequence[Problem]) -> list[Result]:
    plans = list(map(Plan.of, problems))
    jobs = list(map(job, plans))
    return list(map(labelled, plans, jobs, execute(plans, [own.statistic for own in jobs])))
