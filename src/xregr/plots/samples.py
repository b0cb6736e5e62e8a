"""One series with its predictors, read once, as a fit sees them."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from xregr.design.plan import Plan
from xregr.design.selections import over_selections
from xregr.inputs.containers import over_responses
from xregr.inputs.datasets import named_variable, responses
from xregr.inputs.dims import Dims
from xregr.inputs.options import Data, Options, is_integer
from xregr.inputs.problem import Input, Problem
from xregr.plots.estimates import chosen, require_plain
from xregr.plots.positions import Positions
from xregr.stats.core.statistic import Array
from xregr.verbs.table import VERBS


@dataclass(frozen=True)
class Samples:
    """In memory, on y's labels, and NaN wherever a sample does not count."""

    y: xr.DataArray
    #: For a trend, the time since its origin.
    predictors: dict[Hashable, xr.DataArray]
    weights: xr.DataArray | None
    #: Whether a seasonal cycle is fitted.
    seasonal: bool
    #: Each sample's time, or else its place in the record.
    order: Positions
    #: What the fit holds fixed.
    given: dict[Hashable, xr.DataArray]
    harmonics: int | None

    @property
    def x(self) -> xr.DataArray:
        return next(iter(self.predictors.values()))

    @property
    def shared(self) -> dict[str, Any]:
        """The arguments that give any verb these samples."""
        more = {"harmonics": self.harmonics, "given": self.given}
        shared = {"dim": self.y.dims, "weights": self.weights, "seasonal": self.seasonal}
        return shared | {name: value for name, value in more.items() if value}

    def flat(self, values: xr.DataArray) -> Array:
        return values.transpose(*self.y.dims).values.ravel()


def check_options(plot: str, options: Mapping[str, Any], allowed: Collection[str]) -> None:
    if unknown := [name for name in options if name not in allowed]:
        raise TypeError(
            f"plot.{plot} does not take {unknown}. Of the fit it takes {list(allowed)}."
        )


def gather(
    data: Data,
    x: Any,
    dim: Dims,
    variable: Hashable,
    options: dict[str, Any],
    several: bool = False,
) -> Samples:
    """Takes out of `options` those that decide which samples there are. No x means time."""
    data = require_plain(data)
    weights, given = options.pop("weights", None), options.pop("given", None)
    lag = options.pop("lag", 0)
    if not is_integer(lag):
        raise ValueError("This plot shows one lag. For several, call plot.lags() on a result.")
    asked: dict[str, Any] = {
        name: options.pop(name) for name in ("seasonal", "harmonics", "match") if name in options
    }
    asked |= {name: options[name] for name in ("per", "origin") if name in options}
    VERBS["trend"].check(asked)
    asked |= {"dim": dim, "x": x, "weights": _looked_up(weights, data), "lag": lag}
    posed = Options.of(asked | {"several": several, "given": _looked_up(given, data)})
    if isinstance(data, xr.Dataset):
        names = [item for item in (*_listed(x), *_listed(given), weights) if isinstance(item, str)]
        y = chosen(responses(data, excluded=names), variable, "variable")
    else:
        y = data
    found = []

    def solve(problems: Sequence[Problem]) -> list[Any]:
        _require_one_series(problems[0])
        found.append(_read(Plan.of(problems[0])))
        return [found[0].y]

    over_responses(partial(over_selections, solve), y, _looked_up(x, data), posed)
    return found[0]


def _listed(x: Any) -> list[Any]:
    return (
        list(x.values() if isinstance(x, dict) else x)
        if isinstance(x, dict | list | tuple)
        else [x]
    )


def _looked_up(value: Any, data: xr.DataArray | xr.Dataset) -> Any:
    """With the names of a Dataset's variables replaced by them, since y will leave it behind."""
    if isinstance(value, dict):
        return {name: _looked_up(item, data) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_looked_up(item, data) for item in value]
    if isinstance(value, str) and value != "area":
        return named_variable(data, value, "name")
    return value


def _require_one_series(problem: Problem) -> None:
    if left := {d: n for d, n in problem.sizes.items() if d not in problem.dims and n > 1}:
        raise ValueError(
            f"This plot shows one fit, but there is one for each of {left}. Select or average "
            f"along them, pool them with dim=..., or call plot.map() on a result."
        )


def _read(plan: Plan) -> Samples:
    problem, template = plan.problem, plan.problem.template
    loaded = xr.Dataset({i: item.masked() for i, item in enumerate(problem.inputs)}).compute()
    arrays = [v.set_dims(problem.sizes).values.astype(float) for v in loaded.variables.values()]
    counts = ~np.isnan(arrays).any(axis=0) & (arrays[-1] != 0 if problem.weights else True)
    if np.isinf(np.array(arrays)[:, counts]).any():
        raise ValueError("The data hold infinite values. Mask them: y.where(np.isfinite(y)).")
    if counts.sum() < 3:
        raise ValueError(f"A fit needs 3 samples, but only {counts.sum()} are valid.")
    coords = {dim: template[dim].variable for dim in problem.dims if dim in template.coords}
    if time := problem.time:
        # The middles of the bounds, where there were any.
        coords[time.dim] = xr.Variable(time.dim, time.labels, template[time.dim].attrs)
        coords[time.dim].attrs.pop("bounds", None)

    def labelled(item: Input, values: Array) -> xr.DataArray:
        attrs = {"long_name": item.title, "units": item.units}
        values = np.where(counts, values, np.nan)
        whole = xr.DataArray(values, coords, template.dims, item.name, attrs)
        return whole.squeeze([dim for dim in whole.dims if dim not in problem.dims])

    y, *others = map(labelled, problem.inputs, arrays)
    weights = others.pop() if problem.weights else None
    count = len(problem.predictors)
    predictors, given = ({x.name: x for x in some} for some in (others[:count], others[count:]))
    order, harmonics = _order(problem, y), problem.options.harmonics
    return Samples(y, predictors, weights, bool(plan.cycle), order, given, harmonics)


def _order(problem: Problem, y: xr.DataArray) -> Positions:
    time = problem.time
    along = y[time.dim if time else problem.dims[0]]
    if time and time.labels.dtype.kind in "MO" and along.dtype.kind in "iuf":
        along = xr.DataArray(time.labels, dims=[time.dim], name=time.dim)
    positions = Positions.of(along)
    if positions.names is not None or not (time or len(problem.dims) == 1):
        return Positions(np.arange(y.size, dtype=float), "sample")
    spread = xr.Variable(along.dims, positions.values).set_dims(dict(y.sizes))
    return Positions(spread.values.ravel(), positions.label, positions.dates)
