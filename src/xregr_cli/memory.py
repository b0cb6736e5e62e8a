"""Chunks in which a job stays under 1 GB. The reader's own suit a trend."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import xarray as xr

from xregr.engine.needs import Needs
from xregr.io.archives import chunks
from xregr.io.archives.assembly import Archive
from xregr.io.archives.request import Request

#: The most numbers in the summary of a cell's trend.
_TREND = 450
#: Narrower chunks would take far longer to read and to write.
_MOST_PARTS = 32


def smaller(request: Request, archive: Archive, answer: Any, aggregated: bool) -> Request | None:
    """None if the archive's chunks will do for this lazy answer."""
    needs = Needs.of(answer)
    cells = math.ceil(chunks.MOST_CELLS / min(max(needs.numbers / _TREND, 1), _MOST_PARTS))
    size = chunks.CHUNK_BYTES // (1 if aggregated else needs.copies)
    if request.chunks or (cells >= request.most_cells and size >= request.most_bytes):
        return None
    largest = max(math.prod(f.data.chunksize) * f.dtype.itemsize for f in _fields(archive))
    if largest <= size and _cells(archive) <= cells:
        return None
    cells, size = min(cells, request.most_cells), min(size, request.most_bytes)
    return replace(request, most_cells=cells, most_bytes=size)


def advice(archive: Archive) -> Iterator[str]:
    """For the summary, where saving memory cost much time."""
    field = max(_fields(archive), key=lambda own: own.size)
    whole = {
        dim: min(size, field.sizes[dim])
        for dim, size in archive.stored[str(field.name)].items()
        if dim in field.dims
    }
    cut = {dim: math.ceil(size / max(field.chunksizes[dim])) for dim, size in whole.items()}
    if (parts := math.prod(cut.values())) > 3:
        sizes = ",".join(f"{dim}={whole[dim]}" for dim in cut if cut[dim] > 1)
        yield (
            f"  Read each stored chunk {parts} times to save memory. With more memory, "
            f"--chunks {sizes} is quicker."
        )


def _fields(archive: Archive) -> list[xr.DataArray]:
    return [archive.data[name] for name in archive.files]


def _cells(archive: Archive) -> int:
    """The most in a chunk."""
    return max(
        math.prod(field.data.chunksize) // max(field.chunksizes[archive.dim])
        for field in _fields(archive)
    )
