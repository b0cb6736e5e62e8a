"""The one call that takes labelled arrays to the engine, and its results back."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from xregr import engine
from xregr.engine.slab import Slab
from xregr.stats.core.statistic import Array, Statistic, Transform


class Call(NamedTuple):
    """A statistic to run along `dims`."""

    statistic: Statistic
    arrays: Mapping[str, xr.Variable]
    dims: Sequence[Hashable]
    fills: Mapping[str, float]

    @property
    def order(self) -> list[Hashable]:
        return list(dict.fromkeys(dim for array in self.arrays.values() for dim in array.dims))

    @property
    def cells(self) -> list[Hashable]:
        return [dim for dim in self.order if dim not in self.dims]


def apply(*call: Any) -> dict[str, xr.Variable]:
    return apply_all([Call(*call)])[0]


def apply_all(calls: Sequence[Call]) -> list[dict[str, xr.Variable]]:
    """Each call's results, with their own axes first and then y's dimensions."""
    layouts = [[*call.cells, *call.dims] for call in calls]
    inputs = [array for call in calls for array in call.arrays.values()]
    input_dims, output_dims = [], []
    for call, layout in zip(calls, layouts, strict=True):
        input_dims += [[dim for dim in layout if dim in a.dims] for a in call.arrays.values()]
        kept = layout if isinstance(call.statistic, Transform) else call.cells
        for output in call.statistic.outputs.values():
            if taken := set(layout).intersection(output.axes):
                raise ValueError(
                    f"The result needs the dimension {taken.pop()!r}. Rename it in the input."
                )
            output_dims.append([*output.axes, *kept])

    def run(*data: Any) -> Any:
        each = zip(data, input_dims, strict=True)
        slabs = [
            Slab(
                {name: _expanded(*next(each), layout) for name in call.arrays},
                len(call.dims),
                call.fills,
            )
            for call, layout in zip(calls, layouts, strict=True)
        ]
        try:
            found = engine.run([call.statistic for call in calls], slabs)
        except engine.TooManyReadings as refusal:
            readings, sizes = refusal.args
            raise ValueError(
                f"This statistic needs whole series, and gathering them from these chunks would "
                f"read the data {readings} times. Open it in spatial chunks: "
                f"chunks={dict(zip(calls[0].cells, sizes, strict=True))}."
            ) from None
        results = tuple(result for own in found for result in own.values())
        return results if len(results) > 1 else results[0]

    # The calls may differ in any dimension's length, so none is left to broadcast.
    results = xr.apply_ufunc(
        run, *inputs, input_core_dims=input_dims, output_core_dims=output_dims,
        exclude_dims=set().union(*layouts), dask="allowed", keep_attrs=False,
    )  # fmt: skip
    found = iter(results if len(output_dims) > 1 else [results])
    return [
        {name: _in_order(next(found), call) for name in call.statistic.outputs} for call in calls
    ]


def _expanded(array: Any, dims: Sequence[Hashable], layout: Sequence[Hashable]) -> Any:
    array = array if hasattr(array, "dask") else np.asarray(array)
    return (
        array
        if dims == layout
        else array[tuple(slice(None) if d in dims else None for d in layout)]
    )


def _in_order(result: xr.Variable, call: Call) -> xr.Variable:
    return result.transpose(..., *call.order) if isinstance(call.statistic, Transform) else result


def elementwise(function: Callable[..., Array], *arrays: xr.DataArray) -> xr.DataArray:
    """A function of aligned arrays' elements, lazily if they are lazy."""
    return xr.apply_ufunc(function, *arrays, dask="parallelized", output_dtypes=[np.float64])
