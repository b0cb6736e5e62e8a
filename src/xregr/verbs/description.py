"""A sample in a few numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from xregr.design.plan import Plan
from xregr.inputs.dims import Dims
from xregr.inputs.options import By, Data, Table
from xregr.results.labelling import Job
from xregr.results.schema import Meaning
from xregr.stats.models.description import Description
from xregr.verbs.analysis import analyse
from xregr.verbs.table import Method, tabular

__all__ = ["describe"]

_MEANINGS = {
    **{
        name: Meaning("measure", f"{name} of {{y}}", "y")
        for name in ("mean", "minimum", "maximum", "median", "quantiles", "mode")
    },
    "variance": Meaning("measure", "variance of {y}", "y2"),
    "std": Meaning("measure", "standard deviation of {y}", "y"),
    "skewness": Meaning("measure", "skewness of {y}"),
    "kurtosis": Meaning("measure", "excess kurtosis of {y}"),
}


@tabular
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
) -> Table:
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

    Examples
    --------
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> weather.temp_max.regr.describe().n.item()
    1461
    """
    fractions = () if quantiles is None else _fractions(quantiles)
    labels = ("quantile", list(fractions), {"long_name": "fraction of samples below", "units": "1"})

    def job(plan: Plan) -> Job:
        asked = Description(ddof, plan.problem.min_count or 1, median, fractions, mode)
        coords: Any = {"quantile": labels} if fractions else {}
        return Job(asked.reduction(), meanings=_MEANINGS, coords=coords)

    return analyse(job, locals())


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


class Methods:
    describe = Method(describe)
