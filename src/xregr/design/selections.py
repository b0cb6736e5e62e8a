"""The problems that lags, groups and windows select from the inputs, and their results as one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from xregr.design import groups
from xregr.design.clock import with_time_in_years
from xregr.inputs.checks import is_integer, listed_steps, require_integer
from xregr.inputs.containers import Result, stacked
from xregr.inputs.options import Options
from xregr.inputs.preparation import Inputs, Preparer
from xregr.inputs.problem import Problem

#: The attribute that marks the coordinate of a result's groups.
GROUPING = "grouping"
MOST_LAGS_BY_GROUPS = 50_000
MOST_WINDOWS = 1_000
#: A window runs over every step, so a record may have this many, or this many for each sample.
MOST_STEPS, MOST_STEPS_A_SAMPLE = 1_000_000, 50
#: What is enough to solve at once in memory.
_MOST_BYTES, _MOST_PROBLEMS = 2**26, 24

_LAG = {"long_name": "steps by which x leads y", "units": "1"}
_WINDOW = {"long_name": "steps in the window", "units": "1"}


def over_selections(
    solve: Callable[[Sequence[Problem]], list[Result]], inputs: Inputs, options: Options
) -> Result:
    preparer, labels = Preparer(with_time_in_years(inputs), options), []
    lags = xr.Variable("lag", np.array(preparer.lags), _LAG)
    many_lags = not (is_integer(options.lag) or isinstance(options.lag, Mapping))
    if options.lags_together and many_lags and (one := preparer.at_all_lags()):
        return solve([one])[0].assign_coords(lag=lags).transpose("lag", ...)
    windows = _windows(options)
    count = len(lags) * (1 if windows is None else len(windows))

    def problems() -> Iterator[Problem]:
        for lag in preparer.lags:
            for problem in _at_each_window(preparer.at(lag), windows):
                own, parts = _groups(problem, count)
                yield from map(_with_room_for_window, parts)
            labels.append(own)

    batches = [list(problems())] if inputs.lazy else _few_at_a_time(problems())
    results = iter([result for batch in batches for result in solve(batch)])

    def gathered(along: xr.DataArray | None, *within: xr.DataArray | None) -> Result:
        count = 1 if along is None else len(along)
        parts = [gathered(*within) if within else next(results) for _ in range(count)]
        return parts[0] if along is None else stacked(parts, along)

    by_lag = [gathered(windows, own) for own in labels]
    if many_lags:
        return stacked(by_lag, xr.DataArray(lags, name="lag"))
    return _with_lags(by_lag[0], preparer.lags_at(preparer.lags[0]))


def _few_at_a_time(problems: Iterable[Problem]) -> Iterator[list[Problem]]:
    """In memory there are no readings to share, only threads, and each problem may hold copies."""
    batch, size = [], 0
    for problem in problems:
        batch.append(problem)
        size += _held(problem)
        if size >= _MOST_BYTES or len(batch) == _MOST_PROBLEMS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _held(problem: Problem) -> int:
    """About the most bytes of copies and columns that it needs. y is seldom copied."""
    others = [*problem.predictors, *problem.given, *filter(None, [problem.weights])]
    values = sum(item.values.size for item in others) * problem.options.degree
    return problem.y.values.size + 16 * values + 128 * problem.samples


def _with_lags(result: Result, lags: list[int]) -> Result:
    """With the lag that the predictors share as a coordinate, or else each one's."""
    if not any(lags):
        return result
    each = xr.Variable("predictor", lags, _LAG)
    if len(set(lags)) == 1:
        return result.assign_coords(lag=each[0])
    return result.assign_coords(lag=each) if "predictor" in result.dims else result


def _windows(options: Options) -> xr.DataArray | None:
    """The labels of the "window" dimension, if there is one."""
    if options.window is None:
        return None
    lengths = listed_steps("window", options.window, MOST_WINDOWS)
    require_integer("window", min(lengths), least=2)
    if is_integer(options.window):
        return None
    return xr.DataArray(lengths, dims="window", name="window", attrs=_WINDOW)


def _at_each_window(problem: Problem, windows: xr.DataArray | None) -> list[Problem]:
    if windows is None:
        return [problem]
    listed = replace(problem.options, windows=tuple(windows.values.tolist()))
    return [replace(problem, options=replace(listed, window=n)) for n in listed.windows]


def _groups(problem: Problem, lags: int) -> tuple[xr.DataArray | None, list[Problem]]:
    by = problem.options.by
    labels, parts = (None, [problem]) if by is None else groups.split(problem, by)
    if lags * len(parts) > MOST_LAGS_BY_GROUPS:
        raise ValueError(
            f"{lags:,} lags and windows in each of {len(parts):,} groups are past the limit of "
            f"{MOST_LAGS_BY_GROUPS:,} fits in one call. Take fewer lags at a time."
        )
    return None if labels is None else labels.assign_attrs({GROUPING: "by"}), parts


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
