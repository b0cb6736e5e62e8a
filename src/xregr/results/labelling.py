"""Results as labelled arrays, each with its own name and units."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.datasets import FLAGS
from xregr.inputs.problem import Problem
from xregr.inputs.storage import STORAGE_ATTRS
from xregr.inputs.weights import AREAS

#: Attributes that would mislabel, mask or corrupt values that have changed.
_NOT_INHERITED = {"standard_name", "actual_range", "unpacked_valid_range", *STORAGE_ATTRS, *FLAGS}

#: ``(long_name, units)``, and perhaps more attributes.
Description = tuple[str, str] | tuple[str, str, Mapping[str, Any]]


def float_dtype(problem: Problem) -> np.dtype[Any]:
    """For a result in y's place."""
    dtype = problem.y.values.dtype
    return np.dtype(np.float32 if dtype.kind == "f" and dtype.itemsize <= 4 else np.float64)


def as_dataset(
    problem: Problem,
    results: Mapping[str, xr.Variable],
    descriptions: Mapping[str, Description],
    attrs: Mapping[str, Any] | None = None,
    coords: Mapping[Hashable, Any] | None = None,
) -> xr.Dataset:
    """The results on the problem's coordinates, and any `coords` for their own dimensions."""
    for name, variable in results.items():
        variable.attrs = _attrs(problem, descriptions[name])
    dims = {dim for variable in results.values() for dim in variable.dims}
    shared = _coordinates(problem, dims, [*results, *(coords or {})])
    return xr.Dataset(results, shared.assign(coords) if coords else shared, attrs)


def as_array(problem: Problem, result: xr.Variable, description: Description) -> xr.DataArray:
    result.attrs = _attrs(problem, description)
    return xr.DataArray(result, _coordinates(problem, set(result.dims), []), name=problem.name)


def in_place_of_y(
    problem: Problem, result: xr.Variable, long_name: str, on_scale: bool = False
) -> xr.DataArray:
    """A changed y, with those of its attributes that still hold.

    It is a difference, unless it keeps its mean and so stays `on_scale`.
    """
    kept: dict[Any, Any] = {
        name: value for name, value in problem.y.attrs.items() if name not in _NOT_INHERITED
    }
    kept |= {"long_name": long_name, "units": problem.y.units}
    if "units_metadata" in kept and not on_scale:
        kept["units_metadata"] = re.sub(
            r"(temperature:\s*)\w+", r"\1difference", str(kept["units_metadata"])
        )
    return as_array(problem, result, (long_name, problem.y.units, kept))


def _attrs(problem: Problem, description: Description) -> dict[Any, Any]:
    attrs = {"long_name": description[0], "units": description[1]}
    if "grid_mapping" in problem.y.attrs:
        attrs["grid_mapping"] = problem.y.attrs["grid_mapping"]
    return attrs | dict(*description[2:])


def _coordinates(problem: Problem, dims: set[Hashable], taken: list[Any]) -> xr.Coordinates:
    coords, taken = problem.coords, [*taken, AREAS]
    gone = [n for n, c in coords.variables.items() if n in taken or not dims.issuperset(c.dims)]
    return (coords.drop_vars(gone) if gone else coords).coords
