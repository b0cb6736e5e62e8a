"""A statistic's outputs as labelled arrays, each with its own role, title and units."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr

from xregr.design.plan import Plan
from xregr.inputs.datasets import FLAGS
from xregr.inputs.problem import Problem
from xregr.inputs.storage import STORAGE_ATTRS
from xregr.inputs.weights import AREAS
from xregr.results.schema import ROLE, SCHEMA, SEVERAL, UNITS, Meaning, Role, Units
from xregr.results.stored import StoredModel
from xregr.results.wording import record
from xregr.stats.core.statistic import Statistic

#: Attributes that would mislabel, mask or corrupt values that have changed.
_NOT_INHERITED = {
    "standard_name",
    "actual_range",
    "unpacked_valid_range",
    ROLE,
    *STORAGE_ATTRS,
    *FLAGS,
}


@dataclass(frozen=True)
class Job:
    """A statistic, and how to speak of its outputs. One alone becomes a DataArray.

    The first output is the `subject`, with these `units`. One named "y" is y, changed.
    """

    statistic: Statistic
    subject: str = ""
    units: str = "1"
    #: Outputs that the schema lacks, or that mean something else here.
    meanings: Mapping[str, Meaning] = field(default_factory=dict)
    #: What the result records of its method, besides the errors and the test.
    attrs: Mapping[str, Any] = field(default_factory=dict)
    #: For the outputs' own axes.
    coords: Mapping[Hashable, Any] = field(default_factory=dict)
    #: If the slopes predict a function of y: its name, and what it makes of {y}.
    link: tuple[str, str] = ("identity", "{y}")
    #: Takes the place of what the plan would record, such as the period.
    record: Mapping[str, Any] = field(default_factory=dict)
    #: What `predict` gives, before any link.
    predicts: str = "{y}"
    #: The outputs that stand for a slope and an intercept there, if the first is no slope.
    predicts_by: tuple[str, str] | None = None
    #: For a job that only combines earlier results: the plan that made those.
    source: Plan | None = None


def regression_job(plan: Plan, statistic: Statistic, **more: Any) -> Job:
    """For a statistic whose first output is the slope."""
    subject = "trend of {y}" if plan.clock else "slope of {y} on {x}"
    subject, units = {
        False: (subject, "y/x"),
        True: (f"standardized {subject}", "1"),
        "x": (f"{subject} per standard deviation", "y"),
    }[plan.problem.options.standardize]
    if plan.problem.options.relative:
        subject, units = f"relative {subject}", "%/x"
    return Job(statistic, subject, units, **more)


def labelled(plan: Plan, job: Job, results: Mapping[str, xr.Variable]) -> xr.DataArray | xr.Dataset:
    problem, options, first = plan.problem, plan.problem.options, next(iter(results))
    source = job.source or plan
    words, units = _words(source, job), _units(source, job)
    method = source.errors.attrs if options.errors else {}
    if options.alternative:
        method = method | {"alternative": plan.test.alternative, "level": plan.test.level}
    method = method | dict(job.attrs)
    own = {first: Meaning("estimate", "{subject}", job.units)} if job.subject else {}
    meanings = SCHEMA | own | dict(job.meanings)
    mapping = {name: problem.y.attrs[name] for name in ["grid_mapping"] if name in problem.y.attrs}
    for name, variable in results.items():
        role, title, rule, tested = meanings[name]
        variable.attrs = {
            "long_name": title.format_map(words),
            "units": UNITS[job.units if rule == "estimate" else rule](units),
            ROLE: role,
            **mapping,
            **(method if tested else {}),
        }
        if variable.dtype.kind in "mM":
            del variable.attrs["units"]  # Dates get theirs when they are written.

    coords = dict(job.coords)
    if first == "y":
        results["y"].attrs = _inherited(problem, results["y"].attrs)
    else:
        # On the estimate too, which may be selected or merged with others.
        results[first].attrs |= (made := record(source) | dict(job.record))
        method = method | made
    if carrier := "slope" if first == "slope" else job.predicts_by and job.predicts_by[0]:
        coords |= _model_coordinates(source)
        results[carrier].attrs |= _stored(source.problem, job).attrs
    shared = _coordinates(problem, results, coords)
    if len(results) == 1:
        return xr.DataArray(results[first], shared, name=problem.name)
    return xr.Dataset(results, shared, method)


def described[Values: (xr.DataArray, xr.Variable)](
    values: Values, title: str, units: str, role: Role | None = None
) -> Values:
    """For values that were worked out from a result."""
    values = values.copy(deep=False)
    values.attrs = {"long_name": title, "units": units} | ({ROLE: role} if role else {})
    return values


def _stored(problem: Problem, job: Job) -> StoredModel:
    options, time = problem.options, problem.time_predictor
    return StoredModel(
        response_title=job.predicts.format(y=problem.y.title),
        has_intercept=bool(options.intercept),
        link=job.link[0],
        standardized=bool(options.standardize),
        predictor=None if problem.several else str(problem.x.name),
        predictor_units=None if problem.several else problem.x.units,
        relative=options.relative,
        time_predictor=None if time is None else str(time),
        response_units=problem.y.units,
        intercept_name=job.predicts_by and job.predicts_by[1],
    )


def _words(plan: Plan, job: Job) -> dict[str, str]:
    problem = plan.problem
    words = {
        "y": job.link[1].format(y=problem.y.title),
        "x": SEVERAL if problem.several else problem.x.title if problem.predictors else "",
        "zero": "the origin" if plan.clock else "x = 0",
        "interval": f"the {100 * plan.test.level:g}% interval",
    }
    return words | {"subject": job.subject.format_map(words)}


def _units(plan: Plan, job: Job) -> Units:
    problem = plan.problem
    # One variable has one unit, so slopes that differ in theirs are "per unit of the predictor".
    alike = problem.options.degree == 1 and len({item.units for item in problem.predictors}) == 1
    y = problem.y.units if job.link[0] == "identity" else "1"
    return Units(y, problem.x.units if alike else "1", plan.clock.span_units if plan.clock else "1")


def _model_coordinates(plan: Plan) -> dict[Hashable, Any]:
    problem, coords = plan.problem, dict[Hashable, Any]()
    if problem.several:
        coords["predictor"] = [item.name for item in problem.predictors]
        coords["predictor_units"] = ("predictor", [item.units for item in problem.predictors])
    if problem.options.degree > 1:
        coords["degree"] = np.arange(1, problem.options.degree + 1)
    origin = plan.clock.origin if plan.clock else problem.origin
    return coords | ({} if origin is None else {"origin": origin})


def _inherited(problem: Problem, own: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
    """Those of y's attributes that still hold. Unless it keeps its mean, it is a difference."""
    kept = {k: v for k, v in {**problem.y.attrs, **own}.items() if k not in _NOT_INHERITED}
    if "units_metadata" in kept and not problem.options.keep_mean:
        marks = str(kept["units_metadata"])
        kept["units_metadata"] = re.sub(r"(temperature:\s*)\w+", r"\1difference", marks)
    return kept


def _coordinates(
    problem: Problem, results: Mapping[str, xr.Variable], own: Mapping[Hashable, Any]
) -> xr.Coordinates:
    coords, taken = problem.coords, {*(results if len(results) > 1 else ()), *own, AREAS}
    dims = {dim for variable in results.values() for dim in variable.dims}
    gone = [n for n, c in coords.variables.items() if n in taken or not dims.issuperset(c.dims)]
    kept = (coords.drop_vars(gone) if gone else coords).coords
    if own and all(isinstance(value, xr.Variable) and not value.ndim for value in own.values()):
        return xr.Coordinates({**kept.variables, **own}, kept.xindexes)  # Spares an alignment.
    return kept.assign(own) if own else kept
