"""The variables of a Dataset: which are data, and which only describe the grid."""

import re
from collections.abc import Collection, Hashable, Sequence
from typing import Any

import xarray as xr

from xregr.inputs.dims import Dims, horizontal, reduced_dims
from xregr.inputs.values import is_numeric
from xregr.inputs.weights import with_areas
from xregr.time.bounds import with_bounds
from xregr.time.dims import Labelled

_REFERENCES = ("bounds", "climatology", "grid_mapping", "cell_measures")
#: The attributes of a variable that holds codes, and no quantity.
FLAGS = ("flag_values", "flag_masks", "flag_meanings")


class NothingToReduce(ValueError):
    """A Dataset has no variable for a verb to work on."""


def _references(variable: xr.Variable, attributes: Sequence[str] = _REFERENCES) -> list[str]:
    found = {**variable.encoding, **variable.attrs}
    # In "area: areacella" the first word is no variable's name, but in "crs: x y" it is.
    found["cell_measures"] = re.sub(r"\w+\s*:", " ", str(found.get("cell_measures", "")))
    return [
        word for name in attributes for word in re.findall(r"[^\s:]+", str(found.get(name, "")))
    ]


def helpers(dataset: xr.Dataset) -> set[Hashable]:
    """Bounds, grid mappings and cell areas."""
    named = {name for variable in dataset.variables.values() for name in _references(variable)}
    return {name for name in dataset.data_vars if name in named or _is_bounds(name, dataset)}


def without_helpers(data: Labelled) -> Labelled:
    return data.drop_vars(helpers(data)) if isinstance(data, xr.Dataset) else data


def _is_bounds(name: Hashable, dataset: xr.Dataset) -> bool:
    """By name and shape, where nothing refers to it. An "upper_bound" along time is data."""
    stem, _, ending = str(name).rpartition("_")
    return ending in ("bnds", "bounds", "bound") and (
        stem in dataset.coords or not {2, 4}.isdisjoint(dataset.variables[name].shape)
    )


def sample_dims(dim: Dims, y: Labelled, others: Sequence[Labelled] = ()) -> tuple[Hashable, ...]:
    """The dimensions to reduce, which are not those that only bounds have."""
    try:
        return reduced_dims(dim, without_helpers(y), others)
    except ValueError as error:
        raise NothingToReduce(*error.args) from None


def responses(
    dataset: Labelled, dims: Sequence[Hashable] | None = None, excluded: Collection[Hashable] = ()
) -> dict[Hashable, xr.DataArray]:
    """The numeric variables, carrying what the time bounds say. An array is its own.

    Those to be reduced along `dims` must have them, and are flags only if nothing else is there.
    """
    if isinstance(dataset, xr.DataArray):
        return {dataset.name: dataset}
    skipped = {*helpers(dataset), *excluded}
    needed = [dim for dim in dims or () if dim in dataset.dims]
    names = [
        name
        for name in dataset.data_vars
        if name not in skipped
        and is_numeric(variable := dataset.variables[name])
        and variable.ndim
        and set(needed) <= set(variable.dims)
    ]
    if not names:
        raise NothingToReduce(
            f"No numeric variable{f' with {needed}' if needed else ''} is left to work on among "
            f"{list(dataset.data_vars)}. Bounds and predictors do not count."
        )
    if dims is not None:
        names = [n for n in names if dataset.variables[n].attrs.keys().isdisjoint(FLAGS)] or names
    dataset = with_bounds(dataset)
    return {name: dataset[name] for name in names}


def named_variable(source: xr.DataArray | xr.Dataset, name: str, role: str) -> xr.DataArray:
    available = source.variables if isinstance(source, xr.Dataset) else source.coords
    if name not in available and name not in source.dims:
        raise ValueError(
            f"{role}={name!r} is not a variable or coordinate: choose from {list(available)}."
        )
    return source[name]


def with_cell_measure(y: xr.DataArray, source: xr.DataArray | xr.Dataset) -> xr.DataArray:
    """y with the cell areas that it names, or that the bounds give, if the Dataset holds them."""
    if isinstance(source, xr.DataArray):
        return y
    names = [
        name for name in _references(y.variable, ["cell_measures"]) if name in source.data_vars
    ]
    return with_areas(y.assign_coords({name: source.variables[name] for name in names}), source)


def with_helpers(result: xr.Dataset, source: xr.Dataset) -> xr.Dataset:
    """A result with the bounds and grid mappings that it still refers to."""
    kept = {}
    for variable in result.variables.values():
        for name in _references(variable):
            helper = source.variables.get(name)
            if helper is None or name in result.variables:
                continue
            rows = {dim: _rows(result, source, dim) for dim in helper.dims if dim in result.dims}
            if all(found is not None for found in rows.values()):
                kept[name] = helper.isel(rows)
    return result.assign(kept).set_coords([name for name in kept if name in source.coords])


def with_fixed_grid(dataset: xr.Dataset, dim: Hashable) -> xr.Dataset:
    """Without the copy of the grid that WRF, or joining files, gives each step along `dim`."""
    if not dataset.sizes.get(dim):
        return dataset
    places = [*horizontal(dataset, "latitude"), *horizontal(dataset, "longitude")]
    grid: set[Hashable] = {name for name in places if dataset.variables[name].ndim > 2}
    for name, variable in dataset.variables.items():
        if variable.dims != (dim,) or name in dataset.data_vars:
            grid.update(_references(variable))
    fixed = {
        name: v.isel({dim: 0})
        for name, v in dataset.variables.items()
        if name in grid and dim in v.dims
    }
    return dataset.assign(fixed).set_coords(fixed.keys() & dataset.coords.keys())


def _rows(part: xr.Dataset, whole: xr.Dataset, dim: Hashable) -> Any:
    """Where the part's labels lie in the whole, or None if it has others."""
    wanted, labels = part.get_index(dim), whole.get_index(dim)
    if wanted.equals(labels):
        return slice(None)
    if dim not in whole.coords or wanted.dtype != labels.dtype or not labels.is_unique:
        return None
    rows = labels.get_indexer(wanted)
    return rows if (rows >= 0).all() else None
