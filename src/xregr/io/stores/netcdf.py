"""What the readers and the writer of NetCDF files share."""

import contextlib
import mmap
import os
from collections.abc import Iterator
from dataclasses import dataclass
from io import RawIOBase
from pathlib import Path
from typing import Any

from xregr.internals.of_xarray import NETCDF_LOCK
from xregr.io.failures import FileError


@dataclass(frozen=True, slots=True)
class Address:
    """A variable in a file, as it was when the archive was opened."""

    path: str
    version: tuple[int, int]
    #: With its groups, as in "/model/tas".
    name: str
    shape: tuple[int, ...]
    #: What netCDF takes for a value that was never written.
    fill: Any

    @contextlib.contextmanager
    def open(self) -> Iterator[RawIOBase]:
        with open(self.path, "rb", buffering=0) as file:
            if version_of(file.fileno()) != self.version:
                raise FileError(f"{self.path}: it has changed since it was opened. Open it again.")
            yield file


def version_of(file: int | Path) -> tuple[int, int]:
    status = os.stat(file)
    return status.st_size, status.st_mtime_ns


@contextlib.contextmanager
def dataset(path: str | Path, mode: Any = "r") -> Iterator[Any]:
    """A file whose values pass undecoded, with the lock held until it is closed."""
    import netCDF4

    with NETCDF_LOCK, contextlib.ExitStack() as stack:
        file = stack.enter_context(netCDF4.Dataset(path, mode))
        if mode == "r" and any(variable.dtype is str for variable in file.variables.values()):
            # HDF5 crashes after strings are read through a handle that it shares with another
            # opening of the file, such as xarray's. It shares none with a file in memory.
            with open(path, "rb") as stored:
                image = mmap.mmap(stored.fileno(), 0, access=mmap.ACCESS_READ)
            file = stack.enter_context(netCDF4.Dataset(path, memory=image))
        file.set_auto_maskandscale(False)
        file.set_auto_chartostring(False)
        yield file
