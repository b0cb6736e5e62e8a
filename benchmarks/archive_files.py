"""Writes synthetic archives of smooth daily fields, in the layouts that real ones have."""

import functools
import os
import shutil

import netCDF4
import numpy as np
import scipy.ndimage
import xarray as xr

FILL = np.float32(1e20)
#: Compressing is slow, so later years are copies of these with other dates.
DISTINCT_YEARS = 3

_DEFLATED = {"zlib": True, "complevel": 1}
#: For each layout, netCDF4's storage options. Chunks hold one step unless they say otherwise.
LAYOUTS = {
    "compressed": _DEFLATED,
    "uncompressed": {},
    "ocean": _DEFLATED,
    "gaps": _DEFLATED,
    "packed": {"chunksizes": None},
    "unshuffled": _DEFLATED | {"shuffle": False},
    "series": _DEFLATED | {"chunksizes": (365, 16, 16)},
    "steps": _DEFLATED,
    "zarr": {},
}


@functools.lru_cache(maxsize=DISTINCT_YEARS)
def one_year(seed, grid, missing):
    """A climate, a seasonal cycle and weather. With shuffle it deflates to about 55%."""
    rng = np.random.default_rng(seed)
    lat = np.linspace(-1.5, 1.5, grid[0], dtype="f4")[:, None]
    season = np.cos(np.arange(365, dtype="f4") * np.float32(2 * np.pi / 365))[:, None, None]
    weather = scipy.ndimage.uniform_filter(rng.standard_normal((365, *grid), "f4"), (3, 15, 15))
    values = 260 + 40 * np.cos(lat) + 8 * season * np.sin(lat) + 40 * weather
    if missing == "gaps":
        values[rng.random(values.shape, "f4") < 0.05] = FILL
    if missing == "ocean":
        relief = scipy.ndimage.gaussian_filter(np.random.default_rng(0).standard_normal(grid), 8)
        values[:, relief < np.quantile(relief, 0.3)] = FILL
    return values


def write_file(path, values, layout):
    steps, *grid = values.shape
    axes = {
        "time": (np.arange(steps), "days since 1980-01-01"),
        "lat": (np.linspace(-89.5, 89.5, grid[0]), "degrees_north"),
        "lon": (np.linspace(0.5, 359.5, grid[1]), "degrees_east"),
    }
    packed = layout == "packed"
    with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_OFFSET" if packed else "NETCDF4") as file:
        for name, (labels, units) in axes.items():
            file.createDimension(name, None if name == "time" else len(labels))
            axis = file.createVariable(name, "f8", name)
            axis[:], axis.units = labels, units
        file["time"].calendar = "noleap"
        storage = {"chunksizes": (1, *grid)} | LAYOUTS[layout]
        dtype, fill = ("i2", -32767) if packed else ("f4", FILL)
        tas = file.createVariable("tas", dtype, tuple(axes), fill_value=fill, **storage)
        tas.units = "K"
        if packed:  # As ERA5 is: each file over its own range.
            low, high = float(values.min()), float(values.max())
            tas.scale_factor, tas.add_offset = (high - low) / 65532, (high + low) / 2
        tas[:] = values


def write_archive(folder, layout, years, grid):
    """Returns its files, or its one Zarr store."""
    folder.mkdir()
    missing = layout if layout in ("ocean", "gaps") else None
    distinct = [one_year(seed, tuple(grid), missing) for seed in range(DISTINCT_YEARS)]
    if layout == "steps":
        pieces, count = list(distinct[0][:, None]), 365 * years
    else:
        pieces, count = distinct, years
    paths, steps = [folder / f"tas_{i:05}.nc" for i in range(count)], len(pieces[0])
    for i, path in enumerate(paths):
        if i < len(pieces):
            write_file(path, pieces[i], layout)
        else:
            shutil.copyfile(paths[i % len(pieces)], path)
        with netCDF4.Dataset(path, "a") as file:
            file["time"][:] = steps * i + np.arange(steps) + 0.5
    if layout == "zarr":
        paths = [as_store(paths, folder / "tas.zarr")]
    os.sync()  # Or the writing would go on during the timings.
    return paths


def as_store(paths, store):
    with xr.open_mfdataset(paths, chunks={"time": 73}) as data:
        data.drop_encoding().to_zarr(store, consolidated=False)
    for path in paths:
        path.unlink()
    return store
