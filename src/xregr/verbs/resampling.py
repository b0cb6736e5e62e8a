"""Intervals and p-values by resampling."""

import numbers
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import xarray as xr

from xregr.design.clock import against_time
from xregr.design.plan import Plan
from xregr.inputs.checks import is_integer
from xregr.inputs.dims import Dims
from xregr.inputs.options import (
    Alternative,
    By,
    Data,
    Lag,
    Match,
    Per,
    Predictors,
    Seasonal,
    Table,
    Weights,
)
from xregr.results.labelling import Job, regression_job
from xregr.results.schema import Meaning, interval_of
from xregr.stats.core.statistic import Array
from xregr.stats.errors.method import Untestable
from xregr.stats.errors.time_blocks import TimeBlocks
from xregr.stats.hypotheses.bootstrap import FEWEST_SPARE, Bootstrap
from xregr.stats.hypotheses.permutation import PermutationTest
from xregr.stats.hypotheses.resampling import Draws
from xregr.verbs.analysis import analyse
from xregr.verbs.regression import regression
from xregr.verbs.table import Method, tabular

__all__ = ["bootstrap", "permutation_test"]

_MEANINGS = {
    "predicted": Meaning("measure", "fitted {y}", "y"),
    **interval_of("intercept_", "intercept", "y"),
    **interval_of("rvalue_", "correlation", "1"),
    **interval_of("predicted_", "fitted {y}", "y"),
    "slope_replicates": Meaning("replicates", "studentised replicates of the slope", "estimate"),
    "intercept_replicates": Meaning("replicates", "studentised replicates of the intercept", "y"),
    "rvalue_replicates": Meaning("replicates", "studentised replicates of the correlation"),
}


@tabular
def bootstrap(
    y: Data,
    x: Predictors | None = None,
    dim: Dims = None,
    *,
    n_resamples: int = 2000,
    block: int | Literal["auto"] = "auto",
    seed: int | np.random.Generator | None = None,
    at: Any = None,
    replicates: bool = False,
    null: float = 0,
    per: Per = "year",
    origin: Any = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal | None = None,
    harmonics: int | None = None,
    within: bool | None = None,
    lag: Lag = 0,
    by: By = None,
    window: int | None = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Table:
    """A fit or trend with intervals and p-values from the studentised block bootstrap.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them, optional
        The predictors, as in `fit`. Omitted, the result is the trend.
    at : number, date, 1-D array of them, or a dict with one for each predictor, optional
        Where to predict. A list adds the dimension ``at``; a DataArray keeps its own.
    replicates : bool
        Also return the studentised replicates, whose quantiles are the intervals.

    Returns
    -------
    Dataset
        As `fit`, with ``intercept_ci_low intercept_ci_high`` and, for one predictor,
        ``rvalue_ci_low rvalue_ci_high``. `at` adds ``predicted predicted_ci_low
        predicted_ci_high``, and `replicates` adds ``slope_replicates intercept_replicates
        rvalue_replicates`` along ``resample``.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> bool(tas.regr.bootstrap(seed=0).ci_low > 0)
    True
    """
    seed = _entropy(seed)

    def job(plan: Plan) -> Job:
        draws = _draws(plan, n_resamples, seed, block, FEWEST_SPARE)
        points, labels = (None, xr.DataArray(0)) if at is None else _points(at, plan)
        statistic = Bootstrap(regression(plan, null), draws, points, dict(labels.sizes), replicates)  # type: ignore[arg-type]
        coords = {name: c.variable for name, c in labels.coords.items() if c.dims}
        attrs = _attrs(plan, "studentised bootstrap", draws, null, block)
        return regression_job(
            plan, statistic.reduction(), meanings=_MEANINGS, attrs=attrs, coords=coords
        )

    return analyse(job, locals(), several=True, errors="auto" if block == "auto" else "iid")


@tabular
def permutation_test(
    y: Data,
    x: Predictors | None = None,
    dim: Dims = None,
    *,
    n_resamples: int = 2000,
    block: int | Literal["auto"] = "auto",
    seed: int | np.random.Generator | None = None,
    null: float = 0,
    per: Per = "year",
    origin: Any = None,
    weights: Weights = None,
    min_count: float | None = None,
    seasonal: Seasonal | None = None,
    harmonics: int | None = None,
    within: bool | None = None,
    lag: Lag = 0,
    by: By = None,
    window: int | None = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    match: Match = "auto",
) -> Table:
    """A fit or trend with each slope tested by shuffling blocks of samples.

    With one predictor, the test of a slope of 0 is also the test of r.

    Parameters
    ----------
    x : DataArray, str, or a Dataset, dict or list of them, optional
        The predictors, as in `fit`. Omitted, the result is the trend.

    Returns
    -------
    Dataset
        As `fit`. ``pvalue`` is never 0, and ``ci_low`` to ``ci_high`` are the slopes that the
        test does not reject.

    Examples
    --------
    >>> tas = xr.load_dataset("sample_data/a1b_air_temperature.nc").tas[:, 18, 24]
    >>> bool(tas.regr.permutation_test(seed=0).pvalue < 0.05)
    True
    """
    seed = _entropy(seed)

    def job(plan: Plan) -> Job:
        draws = _draws(plan, n_resamples, seed, block, spare=1)
        statistic = PermutationTest(regression(plan, null), draws).reduction()
        return regression_job(
            plan, statistic, attrs=_attrs(plan, "permutation", draws, null, block)
        )

    return analyse(job, locals(), several=True, errors="auto" if block == "auto" else "iid")


def _entropy(seed: int | np.random.Generator | None) -> int:
    """One number that fixes the draws now, so that every task of a lazy result makes the same."""
    fixed = isinstance(seed, numbers.Integral)
    return int(seed if fixed else np.random.default_rng(seed).integers(2**63))  # type: ignore[arg-type]


def _draws(plan: Plan, count: int, seed: Any, block: Any, spare: int) -> Draws:
    """A chosen block must leave `spare` of them beyond the parameters."""
    problem, automatic = plan.problem, block == "auto"
    if isinstance(plan.errors, TimeBlocks):
        return Draws(int(count), seed, open_ended=True)
    steps = int(problem.frame.steps.max()) + 1 if problem.time else problem.samples
    length = 1 if automatic else int(block)
    draws = Draws(int(count), seed, length, -(-steps // length), automatic)
    if length > 1 and len(problem.dims) > 1:
        problem.require_time(f"With several dimensions, block={length}")
    if length > 1 and draws.blocks < (needed := len(problem.predictors) + 1 + spare):
        raise ValueError(
            f"block={length} cuts {steps} steps into {draws.blocks}, and this fit needs "
            f'{needed} blocks. Pass a shorter block, or "auto".'
        )
    return draws


def _attrs(plan: Plan, method: str, draws: Draws, null: float, block: Any) -> dict[str, Any]:
    errors, options = plan.errors, plan.problem.options
    length = 2**errors.axis_layout.shift if isinstance(errors, TimeBlocks) else draws.length
    # Lags and groups can differ in length, and then in their automatic block.
    alike = options.by is None and is_integer(options.lag)
    attrs = {"null": null, "n_resamples": draws.count, "block": length if alike else block}
    kind = "allowing for serial correlation" if errors.cautious else "independent"
    return (
        attrs
        if isinstance(errors, Untestable)
        else attrs | {"errors": f"{method} (blocks, {kind})"}
    )


def _points(at: Any, plan: Plan) -> tuple[Array, xr.DataArray]:
    """`at` as (point, predictor), and an array with the points' labels."""
    names = [item.name for item in plan.problem.predictors]
    if not isinstance(at, Mapping) and len(names) == 1:
        at = {names[0]: at}
    if not isinstance(at, Mapping) or set(names) - set(at):
        raise ValueError(f"at must be a dict with values for each of {names}.")
    columns = [_along_points(at[name]) for name in names]
    longest = max(columns, key=lambda column: (column.ndim, column.size))
    if (
        longest.ndim > 1
        or not longest.size
        or any(c.shape not in ((), longest.shape) for c in columns)
    ):
        raise ValueError(
            "at must hold one value, or a 1-D list of the same length for each predictor. For "
            "fields, call predict on the result."
        )
    if plan.clock:
        return np.array([[_elapsed(plan, label)] for label in longest.values.ravel()]), longest
    if any(column.dtype.kind not in "biuf" for column in columns):
        raise TypeError(f"at must hold numbers: values of {names}.")
    points = np.column_stack(np.broadcast_arrays(*(column.values.ravel() for column in columns)))
    return points.astype(np.float64), longest if len(names) == 1 else longest.drop_vars(
        "at", errors="ignore"
    )


def _along_points(values: Any) -> xr.DataArray:
    if isinstance(values, xr.DataArray):
        return values
    values = np.asarray(values)
    return xr.DataArray(values, {"at": values}) if values.ndim == 1 else xr.DataArray(values)


def _elapsed(plan: Plan, label: Any) -> float:
    """The value that a trend's predictor has at a label."""
    from_label, _ = against_time(plan.problem, label)
    return float(plan.problem.x.values.values[0] - from_label.x.values.values[0])


class Methods:
    bootstrap = Method(bootstrap)
    permutation_test = Method(permutation_test)
