"""Chunks in which a job stays under 1 GB. The reader's own suit a trend."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import xarray as xr

from xregr.engine.needs import Needs
from xregr.io.archives import chunks
from xregr.io.archives.assembly import MEMBER, Archive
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
    cut = {dim: len(sizes) for dim, sizes in field.chunksizes.items() if len(sizes) > 1}
    cut = {dim: count for dim, count in cut.items() if dim not in (archive.dim, MEMBER)}
    if (parts := min(round(archive.stored_cells / _cells(archive)), math.prod(cut.values()))) > 3:
        yield (
            f"  Decompressed {parts} times to save memory. With more memory, "
            f"--chunks {','.join(f'{dim}=-1' for dim in cut)} is quicker."
        )


def _fields(archive: Archive) -> list[xr.DataArray]:
    return [archive.data[name] for name in archive.files]


def _cells(archive: Archive) -> int:
    """The most in a chunk."""
    return max(
        math.prod(field.data.chunksize) // max(field.chunksizes[archive.dim])
        for field in _fields(archive)
    )
