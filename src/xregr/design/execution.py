"""Runs statistics on their plans' arrays, and in windows or at shared lags if asked."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from xregr.design.apply import Call, apply_all
from xregr.design.columns import columns
from xregr.design.noise import noise_arrays
from xregr.design.plan import Plan
from xregr.inputs import alignment
from xregr.stats.core.lags import at_each_lag
from xregr.stats.core.running import running
from xregr.stats.core.statistic import Array, Reduction, Statistic
from xregr.stats.errors.time_blocks import TimeBlocks
from xregr.time.pairing import positions

#: With fewer cells than this, lags fill the kernels' lanes better than cells do.
_MANY_CELLS = 64


def execute(plans: Sequence[Plan], statistics: Sequence[Statistic]) -> list[dict[str, xr.Variable]]:
    """In one call of the engine, so that they share their readings."""
    calls, orders = zip(*map(_call, plans, statistics, strict=True), strict=True)
    found = apply_all(calls)
    for plan, results, back in zip(plans, found, orders, strict=True):
        if back is not None:
            place = {plan.problem.axis.dim: alignment.as_slice(back)}
            results |= {name: result.isel(place) for name, result in results.items()}
    return found


def _call(plan: Plan, statistic: Statistic) -> tuple[Call, Array | None]:
    """And if its results have other rows than y, where y's are among them."""
    problem, time, dims = plan.problem, plan.problem.time, plan.problem.dims
    made = columns(plan, (*plan.errors.reads, *statistic.reads))
    arrays = {name: array for name, array in made.items() if isinstance(array, xr.Variable)}
    framed = {name: array for name, array in made.items() if not isinstance(array, xr.Variable)}
    if (window := problem.options.window) and time and isinstance(statistic, Reduction):
        steps = np.arange(time.steps.max() + 1)
        arrays = _on_rows(arrays, time.dim, positions(steps, time.steps))
        period = 2**plan.errors.axis_layout.shift if isinstance(plan.errors, TimeBlocks) else 1
        if period > 1:
            arrays["row step"] = xr.Variable([time.dim], time.calendar_steps.min() + steps)
        layout = {name: array[:, None] for name, array in framed.items()}
        return Call(
            running(statistic, window, layout, period), arrays, dims, plan.fills
        ), time.steps

    arrays |= {name: xr.Variable([problem.axis.dim], array) for name, array in framed.items()}
    if problem.options.noise is not None:
        arrays |= noise_arrays(problem, plan.model, arrays, plan.fills)
    many_cells = problem.y.values.size >= _MANY_CELLS * problem.samples
    if problem.lagged and isinstance(statistic, Reduction) and many_cells:
        statistic = at_each_lag(statistic, plan.model, arrays.pop("x0").values)
        arrays["row"] = xr.Variable([problem.axis.dim], np.arange(len(problem.axis)))
    back = None
    if time and any(sweep.halo for sweep in statistic.sweeps):
        # Neighbours in time must be neighbouring rows.
        dims = (time.dim, *problem.pooled)
        if time.order is not None:
            arrays = _on_rows(arrays, time.dim, time.order)
            back = None if isinstance(statistic, Reduction) else np.argsort(time.order)
    return Call(statistic, arrays, dims, plan.fills), back


def _on_rows(arrays: dict[str, xr.Variable], dim: object, rows: Array) -> dict[str, xr.Variable]:
    return {name: alignment.take(array, {dim: rows}, {}) for name, array in arrays.items()}
