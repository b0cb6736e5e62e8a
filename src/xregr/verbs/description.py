"""A sample in a few numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr

from xregr.design.plan import Plan
from xregr.inputs.containers import solve_each
from xregr.inputs.dims import Dims
from xregr.inputs.options import By, Data, Options, require_integer
from xregr.inputs.problem import Problem
from xregr.inputs.units import power
from xregr.results.labelling import Description, as_dataset
from xregr.stats.models.description import Summary
from xregr.verbs.model_options import COUNTS
from xregr.verbs.table import documented


@documented
def describe(
    y: Data,
    dim: Dims = None,
    *,
    ddof: int = 1,
    median: bool = False,
    quantiles: float | Iterable[float] | None = None,
    mode: bool = False,
    min_count: float | None = None,
    by: By = None,
    window: int | None = None,
) -> Any:
    """Each cell's count, moments and extremes, in one pass, as ``scipy.stats.describe`` has them.

    Parameters
    ----------
    ddof : int
        The variance divides by ``n - ddof``.
    median : bool
        Add ``median``. Like the next two, it needs each cell's whole series at once.
    quantiles : float or sequence of float, optional
        Add ``quantiles`` at these fractions, along a ``quantile`` dimension.
    mode : bool
        Add ``mode``: the commonest value, or the smallest of those that tie.
    min_count : int or float, optional
        The fewest valid samples a cell needs, or a fraction of the record, group or window. By
        default 1, or a full window.

    Returns
    -------
    Dataset
        ``n mean variance std skewness kurtosis minimum maximum``. The kurtosis is the excess over
        a normal distribution's.
    """
    require_integer("ddof", ddof, least=0)
    fractions = () if quantiles is None else _fractions(quantiles)
    labels = ("quantile", list(fractions), {"long_name": "fraction of samples below", "units": "1"})

    def solve(problem: Problem) -> xr.Dataset:
        summary = Summary(ddof, problem.min_count or 1, median, fractions, mode)
        title, units = problem.y.title, problem.y.units
        in_place = ("mean", "minimum", "maximum", "median", "quantiles", "mode")
        descriptions: dict[str, Description] = {
            **{name: (f"{name} of {title}", units) for name in in_place},
            "variance": (f"variance of {title}", power(units, 2)),
            "std": (f"standard deviation of {title}", units),
            "skewness": (f"skewness of {title}", "1"),
            "kurtosis": (f"excess kurtosis of {title}", "1"),
            **COUNTS,
        }
        results = Plan(problem).run(summary.reduction())
        return as_dataset(
            problem, results, descriptions, coords={"quantile": labels} if fractions else None
        )

    return solve_each(solve, y, None, Options.of(locals()))


def _fractions(quantiles: Any) -> tuple[float, ...]:
    values = np.ravel(quantiles)
    if (
        values.dtype.kind not in "iuf"
        or not len(values)
        or not ((values >= 0) & (values <= 1)).all()
    ):
        raise ValueError(
            f"quantiles must be fractions from 0 to 1, such as 0.9, not {quantiles!r}."
        )
    return tuple(map(float, values))
