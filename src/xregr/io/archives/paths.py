"""Finds an archive's files, and tells the format of each."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

#: A local path, or a URL.
Location = Path | str
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_ZARR_MARKS = ("zarr.json", ".zgroup")
_OPENDAP = re.compile(r"https?://.*(dods|dap|\.nc)", re.IGNORECASE)
#: For each format: what its files begin with, and their usual endings.
_FORMATS = {
    "classic": ((b"CDF\x01", b"CDF\x02", b"CDF\x05"), ()),
    "hdf5": ((b"\x89HDF",), (".nc", ".nc4", ".cdf", ".h5", ".he5", ".hdf5")),
    "grib": ((b"GRIB",), (".grib", ".grib2", ".grb", ".grb2")),
}


def is_url(text: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+]+(::[a-z0-9+]+)*://", text))


def is_zarr(path: Path) -> bool:
    return any((path / mark).exists() for mark in _ZARR_MARKS)


def format_of(location: Location) -> str:
    """A key of `_FORMATS`, "zarr", "table", or "other" for xarray to find an engine."""
    if isinstance(location, str):
        return "other" if _OPENDAP.match(location) and ".zarr" not in location else "zarr"
    if location.is_dir():
        return "zarr"
    with location.open("rb", buffering=0) as file:
        start = file.read(512)
    for name, (marks, _) in _FORMATS.items():
        if start.startswith(marks):
            return name
    for name, (_, endings) in _FORMATS.items():
        if location.suffix.lower() in endings:
            return name
    # Text has no zero bytes, unless it is UTF-16.
    return "other" if b"\0" in start and start[:2] not in (b"\xff\xfe", b"\xfe\xff") else "table"


def expand(paths: Paths) -> list[Location]:
    """Each file once. A plain folder stands for its NetCDF or GRIB files, or Zarr stores."""
    found: dict[Location, Location] = {}
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if is_url(pattern := os.path.expanduser(given)):
            found[pattern] = pattern
            continue
        matches = [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True)
        if not matches:
            raise FileNotFoundError(f"{pattern}: no such file.")
        for path in map(Path, sorted(matches)):
            files = _files_in(path) if path.is_dir() and not is_zarr(path) else [path]
            found |= {os.path.realpath(file): file for file in files}
    if not found:
        raise ValueError("paths is empty. Give a file, a glob or a folder, or a list of them.")
    return list(found.values())


def _files_in(folder: Path) -> list[Path]:
    """Of one format, as a folder may hold files beside their conversions."""
    visible = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    for endings in ((".nc", ".nc4"), _FORMATS["grib"][1], (".zarr",)):
        if files := [path for path in visible if path.suffix.lower() in endings]:
            return files
    raise FileNotFoundError(
        f"{folder}: this folder is no Zarr store and holds no .nc files. Name its files with a "
        f"glob, such as '{folder / '**' / '*.nc'}' for those in its subfolders."
    )
