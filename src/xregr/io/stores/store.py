"""What every store offers, and how any selection is read from one."""

import itertools
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from xregr.inputs.alignment import as_slice
from xregr.stats.core.statistic import Array

Slices = tuple[slice, ...]
#: Positions along one axis.
Rows = range | Array


class Store(Protocol):
    #: The shape of the pieces that are best fetched one at a time.
    @property
    def pieces(self) -> Sequence[int]: ...

    def fetch(self, index: tuple[int, ...], box: Slices) -> Array:
        """A box within one piece, as it is stored. The caller may overwrite it."""


#: Opens a store for as long as one task reads it. It can be pickled.
Opener = Callable[[], AbstractContextManager[Store]]


def read_into(
    out: Array, store: Store, wanted: Sequence[Rows], decode: Callable[[Array], Array]
) -> None:
    """Fetch each piece once, and decode it while it is in the processor's cache."""
    for parts in itertools.product(*map(_by_piece, wanted, store.pieces)):
        index, box, taken, places = zip(*parts, strict=True) if parts else [()] * 4
        values = store.fetch(index, box)
        out[_outer(places, out.shape)] = decode(values[_outer(taken, values.shape)])


def in_whole(index: Sequence[int], pieces: Sequence[int], box: Slices) -> Slices:
    """A box within a piece, as a box within the whole variable."""
    return tuple(
        slice(i * size + part.start, i * size + part.stop)
        for i, size, part in zip(index, pieces, box, strict=True)
    )


def grown(units: Sequence[int], shape: Sequence[int], limit: int) -> list[int]:
    """An even piece of whole units, with up to `limit` values, the last axes filled first."""
    piece = [max(min(unit, size), 1) for unit, size in zip(units, shape, strict=True)]
    for axis in reversed(range(len(piece))):
        count = max(-(-shape[axis] // piece[axis]), 1)
        pieces = -(-count // max(limit // math.prod(piece), 1))
        piece[axis] = min(-(-count // pieces) * piece[axis], max(shape[axis], 1))
    return piece


def _by_piece(rows: Rows, size: int) -> list[tuple[int, slice, Any, Any]]:
    """Each piece that holds some rows: its index, their span in it, and where they are and go."""
    found: list[tuple[int, slice, Any, Any]] = []
    if isinstance(rows, range):
        for i in range(rows.start // size, -(-rows.stop // size)):
            start, stop = max(rows.start, i * size), min(rows.stop, (i + 1) * size)
            span = slice(start - i * size, stop - i * size)
            found.append((i, span, slice(None), slice(start - rows.start, stop - rows.start)))
        return found
    order = np.argsort(rows // size, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(rows[order] // size)) + 1):
        within = rows[places] % size
        span = slice(int(within.min()), int(within.max()) + 1)
        index = int(rows[places[0]]) // size
        found.append((index, span, as_slice(within - span.start), as_slice(places)))
    return found


def _outer(key: tuple[Any, ...], shape: Sequence[int]) -> Any:
    """A key whose arrays each select along their own axis."""
    if sum(isinstance(part, np.ndarray) for part in key) < 2:
        return key
    return np.ix_(*(np.arange(size)[part] for part, size in zip(key, shape, strict=True)))
