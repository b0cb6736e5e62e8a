"""Small synthetic archives on disk, and a way to run the command on them."""

import numpy as np
import xarray as xr
from click.testing import CliRunner
from numpy.testing import assert_allclose

from tests.support import dates, field
from xregr_cli.commands import main


def record(years=4, calendar="noleap"):
    data = field(12 * years, (4, 6), gaps=0.05, time=dates(12 * years, calendar=calendar))
    data = (data + 288 + np.arange(12 * years)[:, None, None] / 10).astype("float32")
    data[:, 0, 0] = np.nan
    data = data.assign_coords(lon=np.arange(0.0, 360, 60)).assign_attrs(units="K")
    data.lat.attrs["units"], data.lon.attrs["units"] = "degrees_north", "degrees_east"
    return data


def with_time_bounds(data, at_end=False):
    """Monthly data from 2000 as a Dataset, stamped at the start or the end of its bounds."""
    edges = dates(data.sizes["time"] + 1, calendar="noleap")
    bounded = data.assign_coords(time=edges[1:] if at_end else edges[:-1]).to_dataset()
    bounded["time_bnds"] = (("time", "bnds"), np.column_stack([edges[:-1], edges[1:]]))
    bounded.time.attrs["bounds"] = "time_bnds"
    bounded.time.encoding["units"] = "days since 2000-01-01"
    return bounded


def write_years(data, folder, encodings=({"_FillValue": 1e20},), **options):
    """A file a year, taking the encodings in turn."""
    paths = []
    for i, (year, part) in enumerate(data.groupby("time.year")):
        paths.append(folder / f"{data.name}_{year}.nc")
        part.to_netcdf(paths[-1], encoding={data.name: encodings[i % len(encodings)]}, **options)
    return paths


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def result_of(*arguments, folder):
    outcome = run(*arguments, "-o", folder / "out.nc", "--overwrite")
    assert outcome.exit_code == 0, outcome.stderr
    return xr.load_dataset(folder / "out.nc")


def assert_holds(saved, expected, rtol=1e-9):
    for name, values in expected.data_vars.items():
        if values.dtype.kind == "M":
            np.testing.assert_array_equal(saved[f"tas_{name}"], values, err_msg=name)
        else:
            assert_allclose(saved[f"tas_{name}"], values, rtol=rtol, atol=rtol, err_msg=name)


def assert_refused(outcome, folder, *words):
    assert outcome.exit_code != 0
    (line,) = outcome.stderr.splitlines()
    assert all(str(word) in line for word in words), line
    assert not [path for path in folder.iterdir() if path.name.startswith((".xregr", "out"))]
