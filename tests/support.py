"""Synthetic records and checks that many tests share."""

import dask
import numpy as np
import scipy.signal
import xarray as xr


def dates(periods, freq="MS", start="2000-01-01", calendar="standard"):
    return xr.date_range(start, periods=periods, freq=freq, calendar=calendar)


def series(values, time=None, name=None, **attrs):
    """On monthly dates, unless given other labels."""
    values = np.asarray(values)
    time = dates(len(values)) if time is None else time
    return xr.DataArray(values, {"time": time}, ["time"], name, attrs)


def field(steps=60, shape=(3, 4), gaps=0.15, seed=0, time=None, name="tas"):
    """White noise on (time, lat, lon). Gaps spare the first and last step."""
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((steps, *shape))
    values[1:-1][rng.random(values[1:-1].shape) < gaps] = np.nan
    coords = {
        "time": dates(steps) if time is None else time,
        "lat": np.linspace(-30, 30, shape[0]),
        "lon": np.linspace(0, 90, shape[1]),
    }
    return xr.DataArray(values, coords, name=name, attrs={"units": "K"})


def red_noise(steps, cells, phi, seed=0):
    """Independent AR(1) series on (time, cell), with yearly labels."""
    shocks = np.random.default_rng(seed).standard_normal((steps + 200, cells))
    values = scipy.signal.lfilter([1], [1, -phi], shocks, axis=0)[200:]
    return xr.DataArray(values, {"time": 1900 + np.arange(steps)}, ["time", "cell"])


def each_cell(result, *inputs, dim="time"):
    """For each cell: its result, then the inputs' samples that all of them have there."""
    inputs = xr.broadcast(*inputs)
    cells = {d: size for d, size in inputs[0].sizes.items() if d != dim}
    for index in np.ndindex(*cells.values()):
        where = dict(zip(cells, index, strict=True))
        samples = [data.isel(where).values for data in inputs]
        valid = ~np.isnan(samples).any(axis=0)
        yield result.isel(where), *(values[valid] for values in samples)


def reopened(result, folder):
    result.to_netcdf(folder / "result.nc")
    return xr.load_dataset(folder / "result.nc")


def no_computing():
    """A context in which any dask computation fails."""

    def refuse(*args, **kwargs):
        raise AssertionError("computed too early")

    return dask.config.set(scheduler=refuse)


def counting_reads(data, chunks):
    """A lazy copy, and the list that gets an item each time one of its chunks is made."""
    reads = []

    def note(block):
        reads.append(block.shape)
        return block

    lazy = data.chunk(chunks)
    return lazy.copy(data=lazy.data.map_blocks(note, meta=lazy.data._meta)), reads


def assert_same(actual, expected, rtol=1e-9, atol=1e-11):
    actual = actual.compute()
    xr.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol, check_dim_order=False)
