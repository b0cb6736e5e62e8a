"""Opens what --on and --given name."""

import glob
import os
from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import xarray as xr

from xregr.inputs.datasets import responses
from xregr.io.archives.assembly import MEMBER, Archive, read_archive
from xregr.io.archives.paths import Location, expand, format_of, is_url
from xregr.io.archives.request import Request
from xregr.io.failures import FileError, blaming
from xregr.io.tables import open_index

#: The files and the name in ``FILE[:NAME]``.
Source = tuple[list[Location], str | None]


def source_of(text: str) -> Source:
    pattern, colon, name = text.rpartition(":")
    in_address = is_url(text) and "/" not in pattern.partition("://")[2]
    if not colon or in_address or os.path.exists(text) or glob.glob(text):
        return expand(text), None
    return expand(pattern), name


def without_bookkeeping(archive: Archive) -> xr.Dataset:
    """Where there are fields, the series beside them are a model's dates and counters."""
    series = [n for n in archive.held if set(archive.data[n].dims) <= {archive.dim, MEMBER}]
    return archive.data.drop_vars(series if len(series) < len(archive.held) else [])


def opened(
    sources: Sequence[Source], request: Request
) -> xr.DataArray | dict[Hashable, xr.DataArray]:
    """The period does not cut them, so that lags can reach outside it."""
    found: dict[Hashable, xr.DataArray] = {}
    for files, name in sources:
        x = _one(files, name, replace(request, period=None, lenient=True))
        label = f"{Path(files[0]).stem}_{x.name}" if x.name in found else x.name
        if label in found:
            raise FileError(f"{files[0]}: {x.name!r} is named more than once.")
        found[label] = x
    return found if len(found) > 1 else x


def _one(files: list[Location], name: str | None, request: Request) -> xr.DataArray:
    with blaming(files[0]):
        table = len(files) == 1 and format_of(files[0]) == "table"
    if table:
        return open_index(files[0], name, missing=request.missing)
    archive = read_archive(files, replace(request, variables=[name] if name else []))
    x, *others = (fields := responses(without_bookkeeping(archive), [archive.dim])).values()
    if others:
        raise FileError(f"{files[0]}: choose one of {list(fields)}, as FILE:NAME.")
    # An area mean from CDO keeps a latitude and a longitude of length 1.
    x = x.squeeze(drop=True)
    return x.compute(scheduler="synchronous") if x.ndim == 1 else x
