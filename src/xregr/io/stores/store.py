"""What every store offers, and how any selection is read from one."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

import numpy as np

from xregr.inputs.alignment import as_slice
from xregr.stats.core.statistic import Array

Slices = tuple[slice, ...]
#: Positions along one axis.
Rows = range | Array


#: Values fetched at once. They outweigh the cost of a call, and stay in cache until decoded.
PIECE_VALUES = 2**19


class Store(Protocol):
    @property
    def dtype(self) -> np.dtype[Any]: ...

    #: The shape of the pieces that are best fetched one at a time.
    @property
    def pieces(self) -> Sequence[int]: ...

    def fetch(self, box: Slices, out: Array) -> None:
        """Fill a C-ordered array with a box that lies within one piece, as it is stored."""


#: Opens a store for as long as one task reads it. It can be pickled.
Opener = Callable[[], AbstractContextManager[Store]]


class Foreseeing(ABC):
    """An opener with work to do that holds the GIL, and that can be done in another process."""

    @abstractmethod
    def __call__(self) -> AbstractContextManager[Store]: ...

    @abstractmethod
    def ahead(self) -> Opener: ...


def read_into(
    out: Array, store: Store, wanted: Sequence[Rows], decode: Callable[[Array, Array], object]
) -> None:
    """Fetch each piece once, if possible straight to its place, and ``decode(piece, place)``."""
    for parts in itertools.product(*map(_by_piece, wanted, store.pieces, strict=True)):
        box, taken, places = zip(*parts, strict=True) if parts else [()] * 3
        shape = tuple(part.stop - part.start for part in box)
        target = out[(*_outer(places, out.shape), ...)]
        fits = (target.shape, target.dtype) == (shape, store.dtype) and target.flags.c_contiguous
        stored = target if fits else np.empty(shape, store.dtype)
        store.fetch(box, stored)
        decode(stored[(*_outer(taken, shape), ...)], target)
        out[_outer(places, out.shape)] = target  # It costs nothing if that was a view.


def grown(units: Sequence[int], shape: Sequence[int], limit: int) -> list[int]:
    """An even piece of whole units, with up to `limit` values, the last axes filled first."""
    piece = [max(min(unit, size), 1) for unit, size in zip(units, shape, strict=True)]
    for axis in reversed(range(len(piece))):
        count = max(-(-shape[axis] // piece[axis]), 1)
        pieces = -(-count // max(limit // math.prod(piece), 1))
        piece[axis] = min(-(-count // pieces) * piece[axis], max(shape[axis], 1))
    return piece


def _by_piece(rows: Rows, size: int) -> list[tuple[slice, Any, Any]]:
    """For each piece that holds some rows: their span, where they are in it, and where they go."""
    found: list[tuple[slice, Any, Any]] = []
    if isinstance(rows, range):
        for i in range(rows.start // size, -(-rows.stop // size)):
            start, stop = max(rows.start, i * size), min(rows.stop, (i + 1) * size)
            found.append(
                (slice(start, stop), slice(None), slice(start - rows.start, stop - rows.start))
            )
        return found
    order = np.argsort(rows // size, kind="stable")
    for places in np.split(order, np.flatnonzero(np.diff(rows[order] // size)) + 1):
        span = slice(int(rows[places].min()), int(rows[places].max()) + 1)
        found.append((span, as_slice(rows[places] - span.start), as_slice(places)))
    return found


def _outer(key: tuple[Any, ...], shape: Sequence[int]) -> Any:
    """A key whose arrays each select along their own axis."""
    if sum(isinstance(part, np.ndarray) for part in key) < 2:
        return key
    return np.ix_(*(np.arange(size)[part] for part, size in zip(key, shape, strict=True)))
