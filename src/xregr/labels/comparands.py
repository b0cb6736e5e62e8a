"""What a sample is compared with: a field of numbers, another record, or its own groups."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from xregr.labels.datasets import helpers, responses
from xregr.labels.dims import Dims, reduced_dims
from xregr.stats.block_errors import BLOCKS, block_codes
from xregr.stats.statistic import Array
from xregr.time.axis import TimeAxis, numbered, time_axis
from xregr.time.bounds import with_bounds
from xregr.time.dims import Labelled, time_dim


def sample_dims(y: Labelled, dim: Dims) -> tuple[Hashable, ...]:
    return reduced_dims(dim, y.drop_vars(helpers(y)) if isinstance(y, xr.Dataset) else y)


def holds_booleans(data: Labelled) -> list[bool]:
    """For each variable."""
    arrays = responses(data).values() if isinstance(data, xr.Dataset) else [data]
    return [array.dtype == bool for array in arrays]


def refuse_numbered_mask(y: Labelled, other: Labelled) -> None:
    """`where` turns booleans into floats, which would then pass for a second sample."""
    if not (isinstance(other, xr.DataArray) and other.ndim == 1) or other.chunks:
        return
    series = responses(y).values() if isinstance(y, xr.Dataset) else [y]
    alike = all(s.ndim == 1 and (s.chunks or _values_in(s) <= {0, 1}) for s in series)
    if _values_in(other) == {0, 1} and not alike:
        raise ValueError(
            "other is a series of 0 and 1, which would be taken for a second sample. For a "
            "composite, make it booleans: y.where(other.notnull()).regr.ttest(other == 1)."
        )


def _values_in(series: xr.DataArray) -> set[float]:
    return set(series.values[pd.notna(series.values)])


def require_same_units(mine: str, theirs: str) -> None:
    """A sample without units may be in any."""
    if "1" not in (mine, theirs) and _spelling(mine) != _spelling(theirs):
        raise ValueError(
            f"y is in {mine!r} and other in {theirs!r}, so their means cannot be compared. Convert "
            f"other if need be, then label it: other.assign_attrs(units={mine!r})."
        )


def _spelling(units: str) -> str:
    """The same for the usual ways to write a temperature or a ratio."""
    units = re.sub(r"/\s*([A-Za-z]+)\^?(\d?)", lambda m: f" {m[1]}-{m[2] or 1}", units)
    units = re.sub(r"(?i)deg(rees?)?|[°\s_^*.]", "", units)
    return {"kelvin": "K", "celsius": "C", "fahrenheit": "F"}.get(units.lower(), units)


def repeated_along(field: Labelled, y: Labelled, dims: Sequence[Hashable]) -> Labelled:
    """A number for each cell, as a view with a value for each sample."""
    if isinstance(field, xr.Dataset):
        field = field.drop_vars(helpers(field))
    if extra := set(field.dims) - set(y.dims):
        raise ValueError(
            f"other does not vary along {list(dims)}, but along {list(extra)}, which y lacks. "
            f"Rename its dimension to match."
        )
    y = with_bounds(y) if isinstance(y, xr.Dataset) else y
    dim = dims[0]
    coords = {name: c.variable for name, c in y.coords.items() if c.dims == (dim,)}
    field = field.drop_vars([dim, *coords], errors="ignore")
    return field.expand_dims({dim: y.sizes[dim]}).assign_coords(coords)


@dataclass(frozen=True)
class SharedBlocks:
    """Time blocks over two records that overlap or interleave, so that neighbours stay together."""

    period: str
    ticks: Array
    codes: Array

    @classmethod
    def of(cls, y: Labelled, other: Labelled, dims: Sequence[Hashable]) -> "SharedBlocks | None":
        """None for records that lie apart."""
        dim = time_dim(y, dims)
        if dim is None or not (y.sizes[dim] and other.sizes.get(dim)):
            return None
        a, b = (
            time_axis((with_bounds(data) if isinstance(data, xr.Dataset) else data)[dim], dim)
            for data in (y, other)
        )
        if a.period != b.period or a.ticks.max() < b.ticks.min() or b.ticks.max() < a.ticks.min():
            return None
        ticks = np.union1d(a.ticks, b.ticks)
        return cls(a.period, ticks, block_codes(numbered(dim, ticks).steps))

    def along(self, time: TimeAxis) -> Array:
        if time.period != self.period:
            return block_codes(time.steps)
        return self.codes[np.searchsorted(self.ticks[:-1], time.ticks)]


def group_codes(labels: xr.DataArray) -> tuple[xr.DataArray, int]:
    """Labels of any type as numbers from 0, with NaN for none, and how many there are."""
    labels = xr.decode_cf(labels.to_dataset(name="labels"), decode_times=False)["labels"]
    codes, distinct = pd.factorize(labels.values.ravel())
    if len(distinct) < 2:
        raise ValueError(
            f"groups must hold at least two different labels, not {distinct.tolist()}."
        )
    if 2 * len(distinct) > (codes >= 0).sum() and labels.dtype.kind == "f":
        raise ValueError(
            f"groups has {len(distinct)} different values, so it looks like a measurement. Put it "
            f"in classes first, as with xr.where(x > 0, 'high', 'low'), or use fit()."
        )
    numbers = np.where(codes < 0, np.float32(np.nan), codes.astype(np.float32))
    return xr.DataArray(numbers.reshape(labels.shape), labels.coords, labels.dims, "groups"), len(
        distinct
    )


def blocks_for_groups(time: TimeAxis, codes: xr.Variable) -> Array:
    """The usual time blocks, or shorter ones if the groups are too brief to cover half as many."""
    steps = time.steps - time.steps.min()
    length = int(steps.max()) + 1
    if codes.dims != (time.dim,) or np.isnan(codes.values).all():
        return block_codes(steps)
    held = pd.Series(steps).groupby(codes.values)
    span = (held.max() - held.min() + 1).median()
    count = min(length, max(BLOCKS, int(BLOCKS / 2 * length / span)))
    return steps * count // length
