"""The cells that some labels ask for."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from xregr.stats.core.statistic import Array

#: Models write levels such as 92500.00000001.
_LABEL_TOLERANCE = 1e-6
_MOST_LISTED = 20


def selectable(data: xr.Dataset, sizes: Mapping[str, int]) -> dict[Hashable, xr.Variable]:
    """The labels along one dimension, under each name that `sel` may use. Else, the positions."""
    positions = {dim: xr.Variable(dim, np.arange(size)) for dim, size in sizes.items()}
    return positions | {name: v for name, v in data.variables.items() if v.ndim <= 1}  # type: ignore[operator]


def labelled_rows(name: Hashable, labels: Array, wanted: Any) -> Array:
    """The position of one label, as a scalar. Else those of a list, or between a slice's ends."""
    if isinstance(wanted, slice):
        ends = [_as_label(end, labels) for end in (wanted.start, wanted.stop)]
        low, high = ends if None in ends else sorted(ends)
        inside = np.ones(len(labels), bool)
        if low is not None:
            inside &= (labels >= low) | _matches(labels, low)
        if high is not None:
            inside &= (labels <= high) | _matches(labels, high)
        found = [np.flatnonzero(inside)[:: wanted.step]]
    else:
        asked = dict.fromkeys(np.ravel(wanted).tolist())
        found = [np.flatnonzero(_matches(labels, _as_label(label, labels))) for label in asked]
    if not found or not all(map(len, found)):
        some = ", ".join(map(str, labels[:_MOST_LISTED])) + ", ..." * (len(labels) > _MOST_LISTED)
        raise ValueError(f"sel= asks for {wanted!r} of {name!r}, whose labels are {some}.")
    rows = np.concatenate(found)
    single = not isinstance(wanted, slice) and not np.ndim(wanted) and len(rows) == 1
    return rows[0] if single else rows


def _as_label(given: Any, labels: Array) -> Any:
    """Text stands for a number where the labels are numbers."""
    if given is None or labels.dtype.kind not in "iuf":
        return given if given is None or labels.dtype.kind not in "UT" else str(given)
    try:
        return float(given)
    except TypeError, ValueError:
        return np.nan


def _matches(labels: Array, label: Any) -> Array:
    exact = np.asarray(labels == label)
    if exact.any() or labels.dtype.kind != "f":
        return exact
    return np.isclose(labels, label, rtol=_LABEL_TOLERANCE, atol=0)
