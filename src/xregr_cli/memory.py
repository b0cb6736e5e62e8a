"""Chunks in which a job stays under 1 GB. The reader's own suit a trend."""

import math
from dataclasses import replace
from typing import Any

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
    for name in archive.files:
        field = archive.data[name]
        first = field.data.blocks[(0,) * field.ndim]
        if first.nbytes > size or first.size // field.chunksizes[archive.dim][0] > cells:
            cells, size = min(cells, request.most_cells), min(size, request.most_bytes)
            return replace(request, most_cells=cells, most_bytes=size)
    return None
