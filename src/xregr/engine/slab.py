"""N-dimensional slabs of data, and the two-dimensional tiles that statistics see of them."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from xregr.stats.core.statistic import Array, Tile

Region = tuple[slice, ...]

#: The most samples in a tile, which bounds the kernels' index arrays.
_MOST_SAMPLES = 2**19


def extent(region: Region) -> tuple[int, ...]:
    return tuple(part.stop - part.start for part in region)


def slices(edges: Sequence[int]) -> list[slice]:
    return [slice(start, stop) for start, stop in itertools.pairwise(edges) if stop > start]


def cuts(shape: Sequence[int], limit: int) -> list[list[slice]]:
    """Cut each axis evenly so that a region holds at most `limit` values, last axes kept whole."""
    parts = []
    for size in reversed(shape):
        count = -(-size // max(limit, 1))
        edges = [size * i // count for i in range(count + 1)] if size else []
        parts.append(slices(edges))
        limit //= max(size, 1)
    return parts[::-1]


def split(shape: Sequence[int], limit: int) -> list[Region]:
    return list(itertools.product(*cuts(shape, limit)))


def restrict(region: Region, shape: Sequence[int]) -> Region:
    """The region within an array that may broadcast."""
    return tuple(slice(0, 1) if size == 1 else s for s, size in zip(region, shape, strict=True))


@dataclass(frozen=True)
class Slab:
    """Named arrays whose axes are the cells', then the `reduced` ones."""

    arrays: Mapping[str, Any]
    reduced: int
    fills: Mapping[str, float]
    #: How many rows at either end of the first reduced axis are only a halo.
    margins: tuple[int, int] = (0, 0)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return np.broadcast_shapes(*{array.shape for array in self.arrays.values()})

    @property
    def cell_shape(self) -> tuple[int, ...]:
        return self.shape[: -self.reduced]

    @property
    def sample_shape(self) -> tuple[int, ...]:
        """Without the margins."""
        rows, *others = self.shape[-self.reduced :]
        return (rows - sum(self.margins), *others)

    def widen(self, samples: Region, halo: tuple[int, int]) -> tuple[Region, tuple[int, int]]:
        """Own samples with as much of a halo as there is, and the margins that this makes."""
        start, stop = (edge + self.margins[0] for edge in (samples[0].start, samples[0].stop))
        before, after = min(halo[0], start), min(halo[1], self.shape[-self.reduced] - stop)
        return (slice(start - before, stop + after), *samples[1:]), (before, after)

    def tiles(
        self, cells: Region, size: int | None, halo: tuple[int, int], whole: bool = False
    ) -> Iterator[tuple[Region, Tile]]:
        """These cells' samples in tiles of about `size` values, or in one.

        The slab is `whole` if it is no piece of longer series.
        """
        width, (length, *across) = math.prod(extent(cells)), self.sample_shape
        limit = length * math.prod(across)
        if size is not None:
            limit = max(min(size // width, _MOST_SAMPLES), 2 * sum(halo) * math.prod(across))
        regions = split(self.sample_shape, limit)
        for samples in regions:
            widened, (before, after) = self.widen(samples, halo)
            rows, *others = extent(widened)
            row = math.prod(others)
            arrays = {name: self.flatten(name, cells + widened) for name in self.arrays}
            own = slice(before * row, (rows - after) * row)
            yield (
                samples,
                Tile(arrays, (rows * row, width), self.fills, own, whole and len(regions) == 1),
            )

    def flatten(self, name: str, region: Region) -> Array:
        """(sample, cell): a view where the strides allow."""
        array = self.arrays[name]
        part, full = array[restrict(region, array.shape)], extent(region)
        cells, samples = (
            full[axes] if math.prod(part.shape[axes]) > 1 else part.shape[axes]
            for axes in (slice(-self.reduced), slice(-self.reduced, None))
        )
        if part.shape != cells + samples:
            part = np.broadcast_to(part, cells + samples)
        if 0 < abs(part.strides[-1]) <= part.itemsize:
            return part.reshape(math.prod(cells), -1).T
        # If this copies, let it keep the cells adjacent.
        samples_first = [*range(len(cells), part.ndim), *range(len(cells))]
        return part.transpose(samples_first).reshape(-1, math.prod(cells))
