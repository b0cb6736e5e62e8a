"""Looking into the file that a record came from, while its user has it open."""

import subprocess
import sys

import numpy as np
import pytest

from tests.support import field

SCRIPT = """
import sys, xarray as xr, xregr
held = xr.open_dataset(sys.argv[1])
if sys.argv[2] == "twice":
    xr.open_dataset(sys.argv[1]).close()
print(float((2 * held).regr.trend().tas_slope.sum()), float(held.tas.regr.area_mean().sum()))
if sys.argv[2] == "once":
    xr.load_dataset(sys.argv[1])
"""


@pytest.mark.parametrize("opened", ["once", "twice"])
def test_a_file_with_names_in_it_does_not_crash_hdf5(tmp_path, opened):
    data = field().expand_dims(run=np.array(["a", "bb"], object), axis=-1).to_dataset()
    data["lat_bnds"] = ("lat", "side"), data.lat.values[:, None] + [-1, 1]
    data.lat.attrs["bounds"] = "lat_bnds"
    # The crash depends on the order of the variables in the file.
    data[["lat_bnds", "tas", "time", "lat", "lon", "run"]].to_netcdf(tmp_path / "runs.nc")
    command = [sys.executable, "-c", SCRIPT, tmp_path / "runs.nc", opened]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    expected = [2 * data.regr.trend().tas_slope.sum(), data.regr.area_mean().tas.sum()]
    np.testing.assert_allclose(np.array(printed.split(), float), expected)
