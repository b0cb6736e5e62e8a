"""The problems that lags, groups and windows select from the inputs, and their results as one."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import xarray as xr

from xregr.design import groups
from xregr.inputs.containers import Result, stacked
from xregr.inputs.options import Options, is_integer
from xregr.inputs.preparation import Inputs, Preparer
from xregr.inputs.problem import Problem

#: The attribute that marks the coordinate of a result's groups.
GROUPING = "grouping"
MOST_LAGS_BY_GROUPS = 50_000
#: A window runs over every step, so a record may have this many, or this many for each sample.
MOST_STEPS, MOST_STEPS_A_SAMPLE = 1_000_000, 50

_LAG = {"long_name": "steps by which x leads y", "units": "1"}


def over_selections(
    solve: Callable[[Sequence[Problem]], list[Result]], inputs: Inputs, options: Options
) -> Result:
    preparer, labels = Preparer(inputs, options), []
    lags = xr.Variable("lag", np.array(preparer.lags), _LAG)
    if options.lags_together and not is_integer(options.lag) and (one := preparer.at_all_lags()):
        return solve([one])[0].assign_coords(lag=lags).transpose("lag", ...)

    def problems() -> Iterator[Problem]:
        for lag in preparer.lags:
            own, parts = _groups(preparer.at(lag), len(lags))
            labels.append(own)
            yield from map(_with_room_for_window, parts)

    # In memory there are no readings to share, and one at a time holds the fewest copies.
    batches = [list(problems())] if inputs.lazy else ([problem] for problem in problems())
    results = iter([result for batch in batches for result in solve(batch)])
    by_lag = [
        next(results) if own is None else stacked([next(results) for _ in range(len(own))], own)
        for own in labels
    ]
    if not is_integer(options.lag):
        return stacked(by_lag, xr.DataArray(lags, name="lag"))
    return by_lag[0].assign_coords(lag=lags[0]) if options.lag else by_lag[0]


def _groups(problem: Problem, lags: int) -> tuple[xr.DataArray | None, list[Problem]]:
    if problem.options.by is None:
        return None, [problem]
    labels, parts = groups.split(problem, problem.options.by)
    if lags * len(parts) > MOST_LAGS_BY_GROUPS:
        raise ValueError(
            f"{lags:,} lags in each of {len(parts):,} groups are past the limit of "
            f"{MOST_LAGS_BY_GROUPS:,} fits in one call. Take fewer lags at a time."
        )
    return labels.assign_attrs({GROUPING: "by"}), parts


def _with_room_for_window(problem: Problem) -> Problem:
    if not (window := problem.options.window):
        return problem
    time = problem.require_time("window")
    time.require_regular("window")
    if len(problem.dims) > 1:
        raise ValueError(
            f"window runs along time alone, not {list(problem.dims)}. Pass dim={time.dim!r}."
        )
    if window > (steps := time.steps.max() + 1):
        raise ValueError(
            f"window={window} is longer than the record's {steps} {time.frequency} steps."
        )
    if steps > (most := max(MOST_STEPS, MOST_STEPS_A_SAMPLE * len(time))):
        raise ValueError(
            f"window would run over {steps:,} steps for {len(time):,} samples, past the limit of "
            f"{most:,}. Look for a wrong stamp, such as {time.labels[time.ticks.argmax()]} or "
            f"{time.first_label}, or select each stretch of the record on its own."
        )
    return problem
