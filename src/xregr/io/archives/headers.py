"""What a file of any format holds, undecoded and as yet unread."""

import contextlib
import importlib.util
import uuid
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from xregr.internals.of_netcdf import whole
from xregr.io.archives.paths import Location, format_of
from xregr.io.failures import DAMAGED, FileError, blaming
from xregr.io.stores import classic, engines, netcdf
from xregr.io.stores.store import Opener
from xregr.stats.core.statistic import Array

#: `open_groups` takes ``decode_cf=False``, but heeds only these.
_DECODERS = (
    "mask_and_scale", "decode_times", "decode_timedelta", "concat_characters", "decode_coords",
)  # fmt: skip
#: The package that xarray needs for a format, and how to open it.
_ENGINES: dict[str, tuple[str, dict[str, Any]]] = {
    "zarr": ("zarr", {"engine": "zarr", **dict.fromkeys(_DECODERS, False)}),
    "grib": ("cfgrib", {"engine": "cfgrib", "indexpath": ""}),
    "other": ("xarray", {}),
}


class Entry:
    """A variable of an open file."""

    dims: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    attrs: dict[Any, Any]
    chunks: tuple[int, ...]
    #: Reads some of it at once.
    read: Callable[[Any], Array]
    #: Reads it after the file is closed.
    opener: Opener


@dataclass(frozen=True)
class Header:
    location: Location
    attrs: Mapping[str, Any]
    #: Each group's own variables, under its path. The root's is "/".
    groups: Mapping[str, Mapping[str, Entry]]
    #: What tells this state of the file from others.
    version: object


@contextlib.contextmanager
def opened(location: Location, open_table: Callable[[Path], xr.Dataset]) -> Iterator[Header]:
    with contextlib.ExitStack() as stack:
        with blaming(location):
            kind = format_of(location)
            layouts = classic.layouts(Path(location)) if kind == "classic" else None
        if kind == "table":
            header = _from_xarray(location, {"/": open_table(Path(location))})
        elif kind in _ENGINES:
            groups = _open_groups(location, kind)
            for group in groups.values():
                stack.callback(group.close)
            header = _from_xarray(location, groups)
        else:
            path = Path(location).absolute()
            with blaming(location, DAMAGED):
                file = stack.enter_context(netcdf.dataset(path))
                hdf5 = file.disk_format == "HDF5"
                known = _File(str(path), netcdf.version_of(path), hdf5, layouts)
                header = _from_netcdf(location, file, known)
        yield header


@dataclass(frozen=True)
class _File:
    path: str
    version: tuple[int, int]
    hdf5: bool
    layouts: Mapping[str, classic.Placement] | None


class _NetCDFEntry(Entry):
    """Asks the file only for what is needed, as an archive may have thousands."""

    def __init__(self, variable: Any, group: str, file: _File) -> None:
        self._variable, self._group, self._file = variable, group, file
        self.dims = variable.dimensions
        plain = isinstance(variable.datatype, np.dtype)
        self.dtype = variable.datatype if plain else np.dtype(object)

    @cached_property
    def shape(self) -> tuple[int, ...]:  # type: ignore[override]
        return self._variable.shape

    @cached_property
    def attrs(self) -> dict[Any, Any]:  # type: ignore[override]
        return self._variable.__dict__

    @property
    def chunks(self) -> tuple[int, ...]:  # type: ignore[override]
        chunks = engines.stored_chunks(self._variable.chunking(), self.shape)
        if (
            len(chunks) > 2
            and chunks[0] == 1
            and not any((self._variable.filters() or {}).values())
        ):
            # Some of an uncompressed step's rows can be read alone.
            return (*(1 for _ in chunks[1:]), chunks[-1])
        return chunks

    def read(self, key: Any) -> Array:  # type: ignore[override]
        with blaming(self._file.path, DAMAGED):
            plain = key is ... and self.dtype.kind in "iuf"
            values = np.asarray(whole(self._variable) if plain else self._variable[key])
        return values.astype(values.dtype.newbyteorder("="), copy=False)

    @property
    def opener(self) -> Opener:  # type: ignore[override]
        from netCDF4 import default_fillvals

        file, name = self._file, self._variable.name
        fill = np.ravel(self.attrs.get("_FillValue", default_fillvals[self.dtype.str[1:]]))[0]
        path = f"{self._group.rstrip('/')}/{name}"
        address = netcdf.Address(file.path, file.version, path, self.shape, fill)
        if not self.shape or not (file.hdf5 or file.layouts):
            return partial(engines.through_netcdf, address)
        if file.layouts is not None:
            return partial(classic.opened, address, self.dtype, file.layouts[name])
        from xregr.io.stores import hdf5

        return hdf5.Variable(address)


def _from_netcdf(location: Location, root: Any, file: _File) -> Header:
    groups, waiting = {}, [root]
    for group in waiting:
        waiting += group.groups.values()
        groups[group.path] = {
            name: _NetCDFEntry(variable, group.path, file)
            for name, variable in group.variables.items()
        }
    return Header(location, root.__dict__, groups, file.version)


class _XarrayEntry(Entry):
    def __init__(self, variable: xr.Variable) -> None:
        self.dims = tuple(map(str, variable.dims))
        self.shape, self.dtype, self.attrs = variable.shape, variable.dtype, dict(variable.attrs)
        preferred = variable.encoding.get("preferred_chunks", {})
        self.chunks = tuple(int(np.max(preferred.get(dim, 1))) for dim in variable.dims)
        self.read = lambda key: variable[key].values
        self.opener = partial(engines.through_xarray, variable, self.chunks)


def _from_xarray(location: Location, groups: Mapping[str, xr.Dataset]) -> Header:
    entries = {
        path: {str(name): _XarrayEntry(v) for name, v in group.variables.items()}
        for path, group in groups.items()
    }
    # A store's chunks change without a trace in its own path, so no two openings count as one.
    return Header(location, groups["/"].attrs, entries, uuid.uuid4())


def _open_groups(location: Location, kind: str) -> dict[str, xr.Dataset]:
    package, options = _ENGINES[kind]
    if importlib.util.find_spec(package) is None:
        raise FileError(f"{location}: reading it needs {package}: pip install {package}")
    local = isinstance(location, Path)
    path = str(Path(location).absolute()) if local else location
    options = options | {"decode_cf": False, "cache": False}
    with blaming(location, DAMAGED if local and kind != "other" else ""), warnings.catch_warnings():
        if kind != "zarr":
            return {"/": xr.open_dataset(path, **options)}
        warnings.filterwarnings("ignore", "Failed to open Zarr store with consolidated")
        # A summary of the metadata may be out of date, but a web server cannot do without it.
        return xr.open_groups(path, consolidated=False if local else None, **options)
