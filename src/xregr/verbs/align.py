"""Records on common labels, under one mask."""

import functools
import operator

import xarray as xr

from xregr.inputs import alignment
from xregr.inputs.datasets import responses, with_helpers
from xregr.inputs.dims import Dims, reduced_dims
from xregr.inputs.grids import require_same_places
from xregr.inputs.options import Match
from xregr.inputs.problem import Input
from xregr.inputs.values import without_storage
from xregr.time.axis import time_axis
from xregr.time.bounds import MIDPOINT
from xregr.time.dims import Labelled, time_dim
from xregr.verbs.table import Method, verb

__all__ = ["align"]


@verb
def align(
    y: Labelled, *others: Labelled, dim: Dims = None, drop: bool = True, match: Match = "auto"
) -> tuple[Labelled, ...]:
    """Put records on y's labels where they overlap, each NaN wherever any of them is.

    The other verbs do this for themselves. It is for handing records to other tools.

    Parameters
    ----------
    y : DataArray or Dataset
        The record whose labels the results take.
    others : DataArray or Dataset
        The records to pair with it.
    dim : str or list of str, optional
        Where to drop steps. By default time, or else the only shared dimension.
    drop : bool
        Drop the steps with no valid cell. This reads lazy data once, to find them.

    Returns
    -------
    tuple
        y and the others. The joint mask broadcasts them against each other.

    Examples
    --------
    >>> soi = xr.load_dataset("sample_data/soi_darwin.nc").soi
    >>> weather = xr.load_dataset("sample_data/seattle_weather.nc")
    >>> rain, index = weather.precipitation.resample(time="MS").sum().regr.align(soi)
    >>> rain.sizes == index.sizes
    True
    """
    records = [y, *others]
    if not all(isinstance(record, xr.DataArray | xr.Dataset) for record in records):
        raise TypeError(
            f"align takes DataArrays and Datasets, not {[type(r).__name__ for r in records]}."
        )
    renamed = [alignment.with_time_named_as(y, other) for other in others]
    dims = reduced_dims(dim, y, renamed)
    members = [responses(record, dims) for record in (y, *renamed)]
    arrays = [array for member in members for array in member.values()]

    # Pair everything with a frame that has the labels of all dimensions, y's where it has them.
    frame = arrays[0]
    for array in arrays[1:]:
        if match != "labels":
            require_same_places(frame, array)
        frame = _widened(frame, array)
    along = time_dim(frame, dims)
    time = None if along is None else time_axis(frame, along)
    pairings = [alignment.Pairer(frame, time, array, match).at() for array in arrays]
    kept = alignment.overlap(pairings)
    values = [
        alignment.take(Input.of(array.name, array, "each record").masked(), pairing, kept)
        for array, pairing in zip(arrays, pairings, strict=True)
    ]
    present = functools.reduce(operator.and_, (value.notnull() for value in values))
    # Named apart from their dimensions, or each would be read on its own to become an index.
    steps = {(d,): present.any([o for o in present.dims if o != d]) for d in dims if drop}
    valid = {
        s.dims[0]: alignment.as_slice(s.values.nonzero()[0])
        for s in xr.Dataset(steps).compute().variables.values()
    }
    coords = (
        frame.coords.to_dataset()
        .drop_vars(MIDPOINT, errors="ignore")
        .isel(kept, missing_dims="ignore")
    )

    aligned = iter(
        _relabelled(array, value.where(present), coords).isel(valid)
        for array, value in zip(arrays, values, strict=True)
    )
    results: list[Labelled] = []
    for record, member in zip(records, members, strict=True):
        variables = {name: next(aligned) for name in member}
        if isinstance(record, xr.DataArray):
            results.append(variables[record.name])
        else:
            # The labels are y's, and so must their bounds be.
            own = record if record is y else record.drop_dims(dims, errors="ignore")
            result = with_helpers(xr.Dataset(variables, attrs=record.attrs), own)
            results.append(with_helpers(result, y) if isinstance(y, xr.Dataset) else result)
    return tuple(results)


def _widened(frame: xr.DataArray, array: xr.DataArray) -> xr.DataArray:
    """The frame with the dimensions that only the array has, and their coordinates."""
    own = {dim: size for dim, size in array.sizes.items() if dim not in frame.dims}
    coords = {n: c for n, c in array.coords.variables.items() if c.dims and own.keys() >= {*c.dims}}
    return frame.drop_vars([*own, *coords], errors="ignore").expand_dims(own).assign_coords(coords)


def _relabelled(array: xr.DataArray, values: xr.Variable, coords: xr.Dataset) -> xr.DataArray:
    """Keeps the array's own scalar coordinates, and its attributes but for spent packing."""
    values.attrs = without_storage(Input.of(array.name, array, "each record").attrs)
    scalars = {
        n: c for n, c in array.coords.variables.items() if not c.ndim and n not in values.dims
    }
    shared = coords.drop_vars([name for name, c in coords.variables.items() if not c.ndim])
    return xr.DataArray(values, shared.assign_coords(scalars).coords, name=array.name)


class Methods:
    align = Method(align)
