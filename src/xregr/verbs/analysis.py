"""The path of every call: select the problems, plan each, execute them together, and label."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import xarray as xr

from xregr.design.execution import execute
from xregr.design.plan import Plan
from xregr.design.selections import over_selections
from xregr.inputs.containers import Result, over_responses
from xregr.inputs.options import Options
from xregr.inputs.preparation import Inputs
from xregr.inputs.problem import Problem
from xregr.results.averaging import mark
from xregr.results.labelling import Job, labelled
from xregr.results.nulls import against_field, is_field


def analyse(job: Callable[[Plan], Job], arguments: Mapping[str, Any], **fixed: Any) -> Any:
    """`arguments` are a verb's ``locals()``, and `fixed` any `Options` that it sets itself."""
    arguments = {**arguments, **fixed}

    def solve(inputs: Inputs, options: Options) -> Result:
        result = over_selections(partial(_solve, job), inputs, options)
        if isinstance(result, xr.DataArray):
            return result
        if is_field(options.null):
            result = against_field(result, options.null, inputs.y.name)
        return mark(result)

    return over_responses(solve, arguments["y"], arguments.get("x"), Options.of(arguments))


def _solve(job: Callable[[Plan], Job], problems: Sequence[Problem]) -> list[Result]:
    plans = list(map(Plan.of, problems))
    jobs = list(map(job, plans))
    results = execute(plans, [own.statistic for own in jobs])
    return list(map(labelled, plans, jobs, results, strict=True))
