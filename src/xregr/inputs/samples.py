"""What a sample is compared with: a field of numbers, another record, or its own groups."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from xregr.inputs.datasets import responses, without_helpers
from xregr.inputs.problem import Input
from xregr.stats.core.statistic import Array
from xregr.stats.errors.layout import MOST_BLOCKS
from xregr.time.axis import TimeAxis, time_axis
from xregr.time.bounds import with_bounds
from xregr.time.dims import Labelled, time_dim

MOST_ANOVA_GROUPS = 10_000
_ZEROS, _ONES, _OTHERS = 1, 2, 4


def holds_booleans(data: Labelled) -> list[bool]:
    """For each variable."""
    return [array.dtype == bool for array in responses(data).values()]


def refusing_numbered_mask(y: Labelled, other: Labelled) -> Callable[[Any], Any]:
    """`where` turns booleans into floats, which would then pass for a second sample.

    Raises now if it can, and else returns what makes a lazy result raise when it is computed.
    """
    if (theirs := _kinds_in(other)).chunks is None and theirs != _ZEROS | _ONES:
        return lambda result: result
    mine = _kinds_in(y)
    if theirs.chunks is None and (mine.chunks is None or len(other.dims) < len(y.dims)):
        _unless_numbered_mask(None, _OTHERS if mine.chunks else mine.data, theirs.data)

    def checked(result: Labelled) -> Labelled:
        if isinstance(result, xr.Dataset):
            return result.assign({name: checked(own) for name, own in responses(result).items()})
        return xr.apply_ufunc(
            _unless_numbered_mask, result, mine, theirs,
            dask="parallelized", output_dtypes=[result.dtype], keep_attrs=True,
        )  # fmt: skip

    return checked


def _unless_numbered_mask(result: Any, mine: Any, theirs: Any) -> Any:
    if theirs == _ZEROS | _ONES and mine & _OTHERS:
        raise ValueError(
            "other holds only 0 and 1, or signs, which would be taken for a second sample. "
            "For a composite, use y.regr.composite(other, above=0.5), with below=-0.5 for -1."
        )
    return result


def _kinds_in(data: Labelled) -> xr.Variable:
    """Which of zeros (or -1), ones and other values it holds, as bits. Lazy if the data is."""
    found: Any = 0
    for array in responses(data).values():
        values = Input.of(array.name, array, "each sample").values.data
        if not hasattr(values, "dask"):
            found = found | _kinds(values).item()
            continue
        each = values.map_blocks(_kinds, chunks=(1,) * values.ndim, dtype=int)
        found = found | sum((each & bit).max() for bit in (_ZEROS, _ONES, _OTHERS))
    return xr.Variable((), found)


def _kinds(values: Array) -> Array:
    # A few values rule out nearly every sample.
    for part in (values.flat[:: max(values.size // 997, 1)], values):
        if ((part != 0) & (abs(part) != 1) & (part == part)).any():
            return np.full((1,) * values.ndim, _OTHERS)
    return np.full((1,) * values.ndim, _ZEROS * (values <= 0).any() | _ONES * (values == 1).any())


def repeated_along(field: Labelled, y: Labelled, dims: Sequence[Hashable]) -> Labelled:
    """A number for each cell, as a view with a value for each sample."""
    field = without_helpers(field)
    if extra := set(field.dims) - set(y.dims):
        raise ValueError(
            f"other does not vary along {list(dims)}, but along {list(extra)}, which y lacks. "
            f"Rename its dimension to match."
        )
    dim = dims[0]
    coords = {name: c.variable for name, c in with_bounds(y).coords.items() if c.dims == (dim,)}
    field = field.drop_vars([dim, *coords], errors="ignore")
    return field.expand_dims({dim: y.sizes[dim]}).assign_coords(coords)


def in_step(y: Labelled, other: Labelled, dims: Sequence[Hashable]) -> bool:
    """Whether two records count their steps alike, so that they may share time blocks."""
    dim = time_dim(y, dims)
    if dim is None or not (y.sizes[dim] and other.sizes.get(dim)):
        return False
    a, b = (time_axis(with_bounds(data)[dim], dim) for data in (y, other))
    return (a.period, a.stride) == (b.period, b.stride)


def group_codes(labels: xr.DataArray) -> tuple[xr.DataArray, int]:
    """Labels of any type as numbers from 0, with NaN for none, and how many there are."""
    numeric = labels.dtype.kind in "iuf"
    values = Input.of("groups", labels, "groups").masked() if numeric else labels
    codes, distinct = pd.factorize(values.values.ravel())
    if len(distinct) < 2:
        raise ValueError(
            f"groups must hold at least two different labels, not {distinct.tolist()}."
        )
    if 2 * len(distinct) > (codes >= 0).sum() and labels.dtype.kind == "f":
        raise ValueError(
            f"groups has {len(distinct)} different values, so it looks like a measurement. Put it "
            f"in classes first, as with xr.where(x > 0, 'high', 'low'), or use fit()."
        )
    if len(distinct) > MOST_ANOVA_GROUPS:
        raise ValueError(
            f"groups has {len(distinct):,} labels, past the limit of {MOST_ANOVA_GROUPS:,}. Put "
            f"them in fewer classes."
        )
    numbers = np.where(codes < 0, np.float32(np.nan), codes.astype(np.float32))
    numbered = xr.DataArray(numbers.reshape(labels.shape), labels.coords, labels.dims, "groups")
    return numbered, len(distinct)


def blocks_for_groups(time: TimeAxis, codes: xr.Variable, groups: int) -> int:
    """The usual number of time blocks, or more if the groups are too brief to cover several."""
    if codes.dims != (time.dim,) or np.isnan(codes.values).all():
        return MOST_BLOCKS
    held = pd.Series(time.steps).groupby(codes.values)
    briefness = (held.max().max() - held.min().min() + 1) / (held.max() - held.min() + 1).median()
    return max(MOST_BLOCKS, 2 ** int(np.log2(min(16 * briefness, 2**18 / groups))))
