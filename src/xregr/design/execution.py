"""The one call that takes labelled arrays to the engine, and its results back."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from xregr import engine
from xregr.stats.core.statistic import Array, Statistic, Transform


def apply(
    statistic: Statistic,
    arrays: Mapping[str, xr.Variable],
    dims: Sequence[Hashable],
    fills: Mapping[str, float],
) -> dict[str, xr.Variable]:
    """Run a statistic along `dims`. Results have their own axes first, then y's dimensions."""
    order = list(dict.fromkeys(dim for array in arrays.values() for dim in array.dims))
    cells = [dim for dim in order if dim not in dims]
    own_dims = [[dim for dim in dims if dim in array.dims] for array in arrays.values()]
    kept = list(dims) if isinstance(statistic, Transform) else []
    axes = [list(output.axes) for output in statistic.outputs.values()]
    if taken := set(order).intersection(axis for names in axes for axis in names):
        raise ValueError(f"The result needs the dimension {taken.pop()!r}. Rename it in the input.")

    def run(*data: Any) -> Any:
        expanded = {}
        for name, array, own in zip(arrays, data, own_dims, strict=True):
            missing = len(cells) + len(own) - array.ndim
            index = (*[None] * missing, ..., *(slice(None) if d in own else None for d in dims))
            array = array if hasattr(array, "dask") else np.asarray(array)
            expanded[name] = array[index] if None in index else array
        try:
            results = engine.run(statistic, expanded, len(dims), fills)
        except engine.TooManyReadings as refusal:
            readings, sizes = refusal.args
            chunks = dict(zip(cells, sizes, strict=True))
            raise ValueError(
                f"This statistic needs whole series, and gathering them from these chunks would "
                f"read the data {readings} times. Open it in spatial chunks: chunks={chunks}."
            ) from None
        moved = tuple(
            np.moveaxis(results[name], range(len(own)), range(-len(own), 0))
            if own
            else results[name]
            for name, own in zip(statistic.outputs, axes, strict=True)
        )
        return moved if len(moved) > 1 else moved[0]

    results = xr.apply_ufunc(
        run,
        *arrays.values(),
        input_core_dims=own_dims,
        output_core_dims=[kept + own for own in axes],
        dask="allowed",
        keep_attrs=False,
    )
    wanted = order if kept else cells
    return {
        name: result if result.dims == (*own, *wanted) else result.transpose(*own, *wanted)
        for name, result, own in zip(
            statistic.outputs, results if len(axes) > 1 else [results], axes, strict=True
        )
    }


def elementwise(function: Callable[..., Array], *arrays: xr.DataArray) -> xr.DataArray:
    """A function of aligned arrays' elements, lazily if they are lazy."""
    return xr.apply_ufunc(function, *arrays, dask="parallelized", output_dtypes=[np.float64])
