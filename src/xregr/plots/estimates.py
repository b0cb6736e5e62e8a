"""Finds in a result what there is to draw."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.datasets import helpers
from xregr.inputs.problem import Input
from xregr.inputs.units import power, ratio, units_of
from xregr.inputs.values import without_storage
from xregr.plots import text
from xregr.results.averaging import with_credible_tests
from xregr.results.new_predictors import as_floats, on_labels_of
from xregr.results.reading import by_response, dates_as_years
from xregr.results.schema import ROLE, SEVERAL
from xregr.results.stored import StoredModel, role_of
from xregr.time.dims import Labelled
from xregr.verbs.significance import significant

#: What a result's p-value and interval are about: the first of these that it has.
_TESTED = (
    "difference", "slope", "change", "rvalue", "x_intercept", "predicted", "return_level",
    "return_period", "statistic",
)  # fmt: skip
#: Those that its p-value speaks for as well, unless each predictor has its own.
_ALSO_TESTED = ("rvalue", "tau", "when", "best_lag")
MOST_PANELS = 36


@dataclass(frozen=True)
class Panel:
    """Values in one unit, which can share a scale."""

    #: ``value``, and where known ``ci_low ci_high significant hatched``.
    data: xr.Dataset
    title: str
    units: str

    @property
    def signed(self) -> bool:
        """Whether zero is the natural centre of the values."""
        values = self.data["value"]
        return values.attrs[ROLE] == "estimate" or bool((values < 0).any() and (values > 0).any())

    @property
    def boolean(self) -> bool:
        return bool(self.data.attrs["boolean"])

    @property
    def heading(self) -> str:
        """The title as a sentence, with the period if all of the values share one."""
        attrs = self.data.attrs | self.data["value"].attrs
        own_periods = {"window_steps", "segment", "lag", "searched"} & {*attrs, *self.data.coords}
        if own_periods or "period" not in attrs:
            return text.sentence(self.title)
        return text.sentence(f"{self.title}, {text.short_period(attrs['period'])}")

    @property
    def level(self) -> float:
        return float(self.data["ci_low"].attrs.get("level", self.data.attrs.get("level", 0.95)))

    def parts(self, dims: Sequence[Hashable]) -> Iterator[tuple[str, xr.Dataset]]:
        """The data at each combination of the dimensions' labels, and its name."""
        for index in np.ndindex(*(self.data.sizes[dim] for dim in dims)):
            where = dict(zip(dims, index, strict=True))
            names = [text.coordinate_value(d, self.data[d].values[i]) for d, i in where.items()]
            yield ", ".join(names), self.data.isel(where)


def chosen(options: Mapping[Any, Any], name: Hashable, argument: str) -> Any:
    """The named one of some variables, or the only one."""
    if name is None and len(options) == 1:
        return next(iter(options.values()))
    if name not in options:
        wrong = "" if name is None else f", not {name!r}"
        raise ValueError(f"Choose {argument}= from {list(options)}{wrong}.")
    return options[name]


def _results_in(result: Labelled, variable: Hashable) -> list[xr.Dataset]:
    """The statistics of each response, or of the one named `variable`."""
    if isinstance(result, xr.DataArray):
        name = "value" if result.name is None else result.name
        found = {result.name: result.to_dataset(name=name)}
    else:
        found = by_response(result)
        if None in found and not {*_TESTED, "pvalue", "n"} & set(result.data_vars):
            found = {n: result[[n]] for n in result.data_vars if n not in helpers(result)}
    return [chosen(found, variable, "variable")] if variable or not found else list(found.values())


def one_fit(result: Labelled, variable: Hashable, plot: str, within: Sequence[str]) -> xr.Dataset:
    """The result for one series, in memory. It may have the dimensions `within` one model."""
    if not isinstance(result, xr.Dataset) or (
        None in (fits := by_response(result)) and "n" not in result
    ):
        raise TypeError(f"plot.{plot} is called on the whole result of a fit, and not on data.")
    fit = chosen(fits, variable, "variable")
    cells = fit["slope" if "slope" in fit else "n"].sizes
    if left := {dim: size for dim, size in cells.items() if dim not in within and size > 1}:
        raise ValueError(
            f"plot.{plot} shows one fit, but there is one for each of {left}. Select one with .sel."
        )
    fit = fit.squeeze([dim for dim in cells if dim not in within]).compute().copy()
    for values in fit.data_vars.values():
        values.attrs.pop("response", None)  # Verbs would name their answers after it.
    return fit


def estimates(
    result: Labelled,
    statistic: str | None,
    variable: Hashable,
    alpha: float | None,
    fdr: bool,
    mask: xr.DataArray | None = None,
) -> list[Panel]:
    """One for each response, predictor and degree. Lazy results are computed together."""
    import dask

    results = _results_in(result, variable)
    if statistic is not None:
        results = [own for own in results if statistic in own] or results
    picked = dask.compute(*(_picked(own, statistic, mask) for own in results))
    found: list[Panel] = []
    for data in picked:
        if "pvalue" in data and alpha is not None and data["pvalue"].notnull().any():
            data["significant"] = significant(data["pvalue"].drop_attrs(deep=False), alpha, fdr=fdr)
        found += _by_unit(data)
    return found


def _picked(own: xr.Dataset, statistic: str | None, mask: xr.DataArray | None) -> xr.Dataset:
    others = [name for name, values in own.data_vars.items() if role_of(values) == "estimate"]
    tested = next((name for name in (*_TESTED, *others) if name in own), None)
    values = dates_as_years(chosen(own.data_vars, statistic or tested, "statistic"))
    item = Input.of(values.name, values, "The result")
    if not values.size:
        raise ValueError(f"The result is empty: {dict(values.sizes)}. Check the selection.")
    own = with_credible_tests(own)
    companions = ["pvalue", "ci_low", "ci_high"] if values.name == tested else []
    if values.name in _ALSO_TESTED and not companions and "predictor" not in own.dims:
        companions = ["pvalue"]
    kept = {name: own[name] for name in companions if name in own and own[name].dims == values.dims}
    if (test := f"{values.name}_pvalue") in own and values.name in others:
        kept = {"pvalue": own[test]}
    if mask is not None:
        kept["hatched"] = _on_cells(mask, values)
    value = values.copy(data=item.masked().astype(float).data)
    value.attrs = without_storage(item.attrs) | {
        "long_name": text.uncapitalised(text.title_of(values)),
        ROLE: role_of(values),
    }
    response_units = units_of(own["intercept"].attrs) if "intercept" in own else None
    per_term = values.name in ("slope", "stderr", "ci_low", "ci_high")
    raw = per_term and "slope" in own and not StoredModel.of(own).standardized
    if raw and StoredModel.of(own).relative:
        response_units = "%"
    attrs = {"response_units": response_units if raw else None, "boolean": values.dtype == bool}
    data = xr.Dataset({"value": value, **kept}, attrs=own.attrs | attrs)
    if "segment" in data.dims and own.sizes.get("break") == data.sizes["segment"] - 1:
        data = data.assign_coords(segment=segment_names(own))
    return data


def break_names(result: xr.Dataset) -> list[str]:
    return [text.coordinate_value(None, at) for at in result["break"].values]


def segment_names(result: xr.Dataset) -> list[str]:
    at = break_names(result)
    return [f"before {at[0]}", *(f"{a} to {b}" for a, b in pairwise(at)), f"from {at[-1]}"]


def _on_cells(mask: xr.DataArray, values: xr.DataArray) -> xr.DataArray:
    """False where the mask does not reach."""
    if extra := [dim for dim in mask.dims if dim not in values.dims]:
        raise ValueError(f"hatch varies along {extra}, and the map does not. Select along them.")
    paired = on_labels_of(values, as_floats(mask)).variable == 1
    return xr.DataArray(paired.set_dims(dict(values.sizes)))


def _by_unit(data: xr.Dataset) -> Iterator[Panel]:
    """A slope for each predictor and degree has units of its own."""
    attrs = data["value"].attrs
    whole = Panel(data, attrs["long_name"], units_of(attrs))
    for _, part in whole.parts([dim for dim in ("predictor", "degree") if dim in data.dims]):
        title, units = whole.title, whole.units
        degree = int(part["degree"]) if "degree" in part.coords else 1
        if "predictor" in part.coords:
            name = str(part["predictor"].item())
            title = title.replace(SEVERAL, name) if SEVERAL in title else f"{title}: {name}"
        if "degree" in part.coords:
            title = f"{title}, degree {degree}"
        per = part["predictor_units"].item() if "predictor_units" in part.coords else None
        if (per := per or attrs.get("predictor_units")) and data.attrs["response_units"]:
            units = ratio(data.attrs["response_units"], power(per, degree))
        yield Panel(part, title, units)
