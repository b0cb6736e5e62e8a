"""The arrays that a statistic or its errors may ask for by name, besides the model's."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping

import numpy as np
import xarray as xr

from xregr.design.plan import Arrays, Plan
from xregr.inputs.options import MOST_MAXLAGS
from xregr.stats.core.statistic import Array, Tile
from xregr.stats.errors.complete import LESS_CYCLE, less_cycle
from xregr.stats.errors.time_blocks import TimeBlocks
from xregr.time.calendars import DAY

#: With fewer cells in memory, a second look at them is quicker than preparing to do without.
_MANY_CELLS = 256


def _numbered(sizes: Mapping[Hashable, int]) -> xr.Variable:
    shape = tuple(sizes.values())
    return xr.Variable(tuple(sizes), np.arange(math.prod(shape)).reshape(shape))


def _first_group(plan: Plan) -> xr.Variable | None:
    """Of each pooled series, if they have groups of their own."""
    if plan.model.groups == plan.cycle.groups:
        return None
    return _numbered(plan.problem.pooled) * max(plan.cycle.groups, 1)


def _place(plan: Plan) -> xr.Variable | Array:
    """Each sample's time step, which pooled series share, or else its position."""
    problem = plan.problem
    return (
        problem.frame.steps
        if problem.time
        else _numbered({d: problem.sizes[d] for d in problem.dims})
    )


def _step(plan: Plan) -> xr.Variable | Array | None:
    """Places along one dimension, by which pooled series lie too far apart to be neighbours."""
    problem = plan.problem
    if len(problem.dims) == 1 or problem.time is None:
        return _place(plan) if len(problem.dims) == 1 else None
    apart = problem.time.steps.max() + MOST_MAXLAGS + 1
    return xr.Variable([problem.time.dim], problem.time.steps) + _numbered(problem.pooled) * apart


def _season(plan: Plan) -> Array | None:
    """Codes for the step of the year, or for the month if few samples would share a step."""
    if not plan.cycle:
        return None
    time = plan.problem.frame
    if time.period != "month" and time.regular:
        day = DAY if time.period == "instant" else 1
        elapsed = time.ticks - time.ticks.min()
        days, hours = np.divmod(elapsed, day) if day % time.stride == 0 else (elapsed / day, 0)
        step, year = max(time.stride / day, 1), (time.per_year or np.nan) / day
        season = ((days + step / 2) / year % 1 * round(year / step)).astype(np.int64)
        distinct, codes = np.unique(season * day + hours, return_inverse=True)
        if len(codes) / len(distinct) - 1 >= (time.years_covered - 1) / 4:
            return codes
    return time.months % 12


#: Each gives None where the problem has no such thing.
_COLUMNS: dict[str, Callable[[Plan], xr.Variable | Array | None]] = {
    "calendar step": lambda plan: plan.problem.calendar_steps,
    "first group": _first_group,
    "month": lambda plan: plan.problem.frame.months % 12,
    "phase": lambda plan: plan.cycle.codes,
    "place": _place,
    "season": _season,
    "series": lambda plan: _numbered(plan.problem.pooled) if plan.problem.pooled else None,
    "step": _step,
    "time": lambda plan: plan.clock.span(plan.problem.frame) if plan.clock else None,
}


def columns(plan: Plan, names: Iterable[str]) -> Arrays:
    """The plan's arrays, the codes of its model's groups, and those named."""
    wanted = dict.fromkeys(("phase", "first group", *names))
    made = {name: _COLUMNS[name](plan) for name in wanted if name != LESS_CYCLE}
    arrays = {**plan.arrays, **{name: array for name, array in made.items() if array is not None}}
    return arrays | (_less_cycle(plan, arrays) if LESS_CYCLE in wanted else {})


def _less_cycle(plan: Plan, arrays: Arrays) -> dict[str, Array]:
    """Where that can spare a second reading of y, on inputs that all cells share."""
    problem, model = plan.problem, plan.model
    if not (model.has_cycle and isinstance(plan.errors, TimeBlocks)):
        return {}
    dim, y = problem.axis.dim, problem.y.values
    costly = len(y.chunksizes.get(dim, ())) > 1 or y.size > _MANY_CELLS * problem.samples
    if not costly or problem.pooled or problem.options.window:
        return {}
    names = [name for name in (*model.variables[:-1], "weights", "phase") if name in arrays]
    shared = [arrays[name] for name in names]
    if any(isinstance(a, xr.Variable) and (a.dims != (dim,) or a.chunks) for a in shared):
        return {}
    held = {name: np.asarray(array)[:, None] for name, array in zip(names, shared, strict=True)}
    return less_cycle(model, Tile(held, (len(problem.axis), 1), plan.fills, slice(None)))
