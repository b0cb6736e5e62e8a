"""Many files as one lazy Dataset."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import xarray as xr

from xregr.io.archives.paths import Paths, expand

__all__ = ["open_archive"]


def open_archive(
    paths: Paths,
    variables: str | Sequence[str] | None = None,
    *,
    period: slice | tuple[Any, Any] | None = None,
    lat: tuple[float, float] | None = None,
    lon: tuple[float, float] | None = None,
    sel: Mapping[str, Any] | None = None,
    time: str | None = None,
    members: str | None = None,
    duplicates: Literal["error", "first", "last"] = "error",
    chunks: Mapping[str, int] | Literal["series"] | None = None,
    missing: float | Sequence[float] | None = None,
) -> xr.Dataset:
    """Open files as one lazy Dataset, joined in time and checked against each other.

    Parameters
    ----------
    paths : str, path-like, or a list of them
        Files, globs or folders, in any order: NetCDF, Zarr (also by URL), GRIB, or text tables.
    variables : str or list of str, optional
        By default all. One in a group may be given by its path, as in ``"model/tas"``.
    period : slice or (start, end), optional
        Years, months or days, ends included, as in ``("1981", "2010-06")``.
    lat : (south, north), optional
    lon : (west, east), optional
        It runs eastwards, and may cross the grid's seam.
    sel : dict, optional
        For other dimensions: a label, a list of them or a slice, as in ``{"plev": 50000}``.
    time : str, optional
        The variable that holds the times, if it is not found or there are several.
    members : str, optional
        The global attribute that tells members apart, such as ``"variant_label"``. Adds the
        dimension ``member``.
    duplicates : {"error", "first", "last"}
        For a step that is held twice: refuse, or take it from the file that starts first or last.
    chunks : dict or "series", optional
        Sizes along some dimensions, in place of those chosen for the files. ``"series"`` suits
        the verbs that need whole series, such as ranks and resampling.
    missing : float or sequence of float, optional
        For text tables, as in `open_index`.

    Returns
    -------
    xarray.Dataset
        The fields are dask arrays of floats: unpacked, and NaN where a value is missing or no
        file holds a step.

    Raises
    ------
    ValueError
        If a file is damaged or does not fit with the others. The message names it.

    Examples
    --------
    >>> future = xregr.open_archive("sample_data/a1b_air_temperature.nc", period=(2000, 2099))
    >>> future.sizes["time"]
    100
    """
    # These import dask, which `import xregr` should not wait for.
    from xregr.inputs.regions import Box
    from xregr.io.archives.assembly import read_archive
    from xregr.io.archives.request import Request

    names = [variables] if isinstance(variables, str | int) else list(variables or ())
    request = Request(
        names, period, Box(lat, lon), sel or {}, time, members, duplicates, chunks, missing
    )
    return read_archive(expand(paths), request).data
