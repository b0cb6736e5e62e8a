"""A statistic described as data, for the engine to run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]

#: What netCDF leaves in a float variable that was never written.
DEFAULT_FILL = 9.969209968386869e36
#: Up to this many samples, a second look at them may be quicker than a large summary.
SHORT = 1500


@dataclass(frozen=True)
class Tile:
    """Some samples of some cells. Arrays are (sample, cell), with length 1 where they broadcast.

    They keep the input's dtype, strides and fill values, and must not be written to.
    """

    arrays: Mapping[str, Array]
    shape: tuple[int, int]
    fills: Mapping[str, float]
    #: The samples that are not just a halo.
    own: slice
    #: Whether it has all of its cells' samples, and its summary will be finished straight away.
    whole: bool = False

    def column(self, name: str) -> Array:
        """An array that all cells share, as one value a sample."""
        values = self.arrays[name][:, 0]
        return values if len(values) == self.shape[0] else np.broadcast_to(values, self.shape[0])

    def floats(self, name: str) -> Array:
        """A float64 copy of an array, with NaN for every missing value."""
        values = self.arrays[name].astype(np.float64)
        values[(values == DEFAULT_FILL) | (values == self.fills.get(name, DEFAULT_FILL))] = np.nan
        return values

    def of_cells(self, cells: Array | slice) -> Tile:
        """A copy, unless the cells are a slice."""
        arrays = {name: a if a.shape[1] == 1 else a[:, cells] for name, a in self.arrays.items()}
        width = len(np.arange(self.shape[1])[cells])
        return replace(self, arrays=arrays, shape=(self.shape[0], width))

    def of_rows(self, rows: Array | slice) -> Tile:
        """A copy, unless the rows are a slice. None of them is a halo."""
        arrays = {name: a if len(a) == 1 else a[rows] for name, a in self.arrays.items()}
        length = len(range(self.shape[0])[rows] if isinstance(rows, slice) else rows)
        return replace(self, arrays=arrays, shape=(length, self.shape[1]), own=slice(0, length))

    def replacing(self, arrays: Mapping[str, Array]) -> Tile:
        """With other arrays or further ones, in which only NaN is missing."""
        fills = {name: fill for name, fill in self.fills.items() if name not in arrays}
        return replace(self, arrays={**self.arrays, **arrays}, fills=fills)

    def precision(self, name: str) -> float:
        """The relative rounding error that an array's dtype implies."""
        dtype = self.arrays[name].dtype
        return float(np.finfo(dtype if dtype.kind == "f" else np.float64).eps)


@dataclass(frozen=True)
class Sweep:
    """One pass over the samples, taken in parts of any size.

    The state is whatever the previous sweep finished with for the same cells, at first None.
    """

    #: ``(tile, state) -> summary``
    summarise: Callable[[Tile, Any], Any]
    #: ``summaries -> summary``. None if the sweep needs each cell's whole series in one tile.
    merge: Callable[[Sequence[Any]], Any] | None
    #: ``(summary, state) -> state``
    finish: Callable[[Any, Any], Any]
    #: About how many numbers a cell's summary holds.
    size: int = 16
    #: How many earlier rows along the first reduced axis a tile also needs.
    halo: int = 0
    #: The most values in a tile. Small for sweeps that make tile-sized temporaries.
    tile_size: int = 2**18
    #: ``state -> bool``, for a sweep that some cells can do without. Their summary is None.
    needed: Callable[[Any], bool] | None = None
    #: In place of `size` for `whole` tiles of `SHORT` series, if it then keeps less.
    short_size: int | None = None

    def skips(self, state: Any) -> bool:
        return self.needed is not None and not self.needed(state)


@dataclass(frozen=True)
class Output:
    """One result: the sizes of its own leading axes, by name, and its dtype."""

    axes: Mapping[str, int] = field(default_factory=dict)
    dtype: DTypeLike = np.float64


@dataclass(frozen=True)
class Reduction:
    """A statistic with one result a cell."""

    sweeps: Sequence[Sweep]
    #: ``state -> {name: (*axes, cell)}``
    report: Callable[[Any], Mapping[str, Array]]
    outputs: Mapping[str, Output]
    #: The most cells in a tile, unless their series are very short and its sweeps merge.
    tile_cells: int = 4096
    #: The tile arrays that it needs besides its model's and its errors', such as "time".
    reads: tuple[str, ...] = ()


@dataclass(frozen=True)
class Transform:
    """A statistic with one result a sample, found after the sweeps."""

    sweeps: Sequence[Sweep]
    #: ``(tile, state, {name: (*axes, own sample, cell)})``, which fills the arrays in.
    write: Callable[[Tile, Any, Mapping[str, Array]], None]
    outputs: Mapping[str, Output]
    tile_cells: int = 4096
    tile_size: int = 2**18
    #: How many rows on either side along the first reduced axis `write` also needs.
    halo: int = 0
    reads: tuple[str, ...] = ()


Statistic = Reduction | Transform

#: The output for a number of samples.
COUNT = Output(dtype=np.int64)


def swept(sweeps: Sequence[Sweep], tile: Tile) -> Any:
    """The state that sweeps end in, on a tile of whole series."""
    state = None
    for sweep in sweeps:
        summary = None if sweep.skips(state) else sweep.summarise(tile, state)
        state = sweep.finish(summary, state)
    return state


def blanked(results: Mapping[str, Array], valid: Array) -> dict[str, Array]:
    """With NaN in the cells that are not valid."""
    blank = np.where(valid, 0, np.nan)
    return {name: values + blank for name, values in results.items()}


def add_up(summaries: Sequence[Sequence[Array]]) -> tuple[Array, ...]:
    """Merge summaries that are tuples of plain sums."""
    return tuple(sum(parts[1:], parts[0]) for parts in zip(*summaries, strict=True))


def keep_summary(summary: Any, state: Any) -> Any:
    """Finish a sweep whose summary is already the state."""
    return summary
