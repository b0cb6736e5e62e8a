"""One series with its predictors, read once, as a fit sees them."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from xregr.design.plan import Plan
from xregr.design.selections import over_selections
from xregr.inputs.checks import is_integer
from xregr.inputs.containers import inputs_of, names_in
from xregr.inputs.datasets import responses
from xregr.inputs.dims import Dims
from xregr.inputs.options import Options
from xregr.inputs.problem import Input, Problem
from xregr.plots.estimates import chosen
from xregr.plots.positions import Positions
from xregr.stats.core.statistic import Array
from xregr.time.bounds import with_bounds
from xregr.time.dims import Labelled
from xregr.verbs.table import VERBS

_OF_THE_SAMPLES = ("weights", "given", "lag", "seasonal", "harmonics", "match")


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


def samples_of(
    data: Labelled,
    x: Any,
    dim: Dims,
    variable: Hashable,
    options: dict[str, Any],
    several: bool = False,
) -> Samples:
    """Takes out of `options` those that decide which samples there are. No x means time."""
    lag = options.get("lag", 0)
    if not is_integer(lag):
        raise ValueError("This plot shows one lag. For several, call plot.lags() on a result.")
    asked = {name: options.pop(name) for name in _OF_THE_SAMPLES if name in options}
    asked |= {name: options[name] for name in ("per", "origin") if name in options}
    VERBS["trend"].check(asked)
    shaping, source = (
        Options.of(asked | {"dim": dim, "x": x, "several": several}),
        with_bounds(data),
    )
    y = source
    if isinstance(data, xr.Dataset):
        used = names_in([x, shaping.given, shaping.weights], data)
        y = chosen(responses(source, excluded=used), variable, "variable")
    found = []

    def solve(problems: Sequence[Problem]) -> list[Any]:
        _require_one_series(problems[0])
        found.append(_read(Plan.of(problems[0])))
        return [found[0].y]

    over_selections(solve, inputs_of(source, y, x, shaping), shaping)
    return found[0]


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
        coords[time.dim] = xr.Variable([time.dim], time.labels, template[time.dim].attrs)
        coords[time.dim].attrs.pop("bounds", None)

    def labelled(item: Input, values: Array) -> xr.DataArray:
        attrs = {"long_name": item.title, "units": item.units}
        values = np.where(counts, values, np.nan)
        whole = xr.DataArray(values, coords, template.dims, item.name, attrs)
        return whole.squeeze([dim for dim in whole.dims if dim not in problem.dims])

    y, *others = map(labelled, problem.inputs, arrays, strict=True)
    weights = others.pop() if problem.weights else None
    count = len(problem.predictors)
    predictors, given = ({x.name: x for x in some} for some in (others[:count], others[count:]))
    order, harmonics = _order(problem, y), problem.options.harmonics
    return Samples(y, predictors, weights, bool(plan.cycle), order, given, harmonics)


def _order(problem: Problem, y: xr.DataArray) -> Positions:
    time = problem.time
    along = y[time.dim if time else problem.dims[0]]
    positions = Positions.of(along)
    if positions.names is not None or not (time or len(problem.dims) == 1):
        return Positions(np.arange(y.size, dtype=float), "sample")
    spread = xr.Variable(along.dims, positions.values).set_dims(dict(y.sizes))
    return replace(positions, values=spread.values.ravel())
