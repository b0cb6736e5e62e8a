"""A Zarr store opens as the same Dataset does from NetCDF."""

import numpy as np
import pytest
import xarray as xr
import zarr

from tests.archives import record, with_time_bounds
from tests.support import dates
from xregr import open_archive

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata", "ignore:The data type")

PACKED = {"dtype": "int16", "scale_factor": 0.01, "add_offset": 290.0, "_FillValue": -9999}


def changed(attrs=None, **encoding):
    data = record().assign_attrs(attrs or {})
    data.encoding = encoding
    return data.to_dataset()


def with_a_code():
    data = changed({"missing_value": -99.0}, _FillValue=None)
    return data.copy(data={"tas": data.tas.fillna(-99).values})


def with_an_outlier():
    data = changed({"valid_range": [-2000, 2000]}, **PACKED)
    data.tas[3, 1, 1] = 330
    return data


DATASETS = {
    "packed": lambda: changed(**PACKED),
    "fill value": lambda: changed(_FillValue=1e20),
    "missing value": with_a_code,
    "packed range": with_an_outlier,
    "in days": lambda: changed({"units": "days"}),
    "bounds": lambda: with_time_bounds(record(), at_end=True),
    "months": lambda: changed().assign_coords(
        time=("time", np.arange(48) + 0.5, {"units": "months since 1960-01-01"})
    ),
    "labels": lambda: changed().assign_coords(
        height=2.0, name=("lon", list("abcdef")), land=("lat", [True, False, True, True])
    ),
    "events": lambda: (record() > 290).to_dataset(),
}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("kind", DATASETS)
def test_as_from_netcdf(kind, version, tmp_path):
    DATASETS[kind]().to_netcdf(tmp_path / "a.nc")
    DATASETS[kind]().to_zarr(tmp_path / "a.zarr", zarr_format=version)
    stored, expected = (open_archive(tmp_path / name).compute() for name in ("a.zarr", "a.nc"))
    xr.testing.assert_identical(stored, expected)
    assert stored.tas.notnull().mean() > 0.8 and not (abs(stored.tas - 150) > 160).any()


def test_bounds_in_numpys_own_dates(tmp_path):
    edges, group = dates(25).values, zarr.open_group(tmp_path / "a.zarr", mode="w")
    bounds = np.column_stack([edges[:-1], edges[1:]])
    group.create_array("tas", data=np.arange(24.0) % 12 + 1, dimension_names=["time"])
    group.create_array("edges", data=bounds, dimension_names=["time", "end"])
    group.create_array("time", data=edges[1:], dimension_names=["time"]).attrs["bounds"] = "edges"
    assert open_archive(tmp_path / "a.zarr").tas.regr.aggregate("JJAS")[0] == 7.5


@pytest.mark.parametrize("name", ["a.nc", "a.zarr"])
def test_a_missing_duration_is_missing(name, tmp_path):
    lengths = np.array([100, "NaT", 102, 103], "m8[D]").astype("m8[s]")
    data = xr.Dataset({"season_length": ("time", lengths)}, {"time": dates(4, "YS")})
    (data.to_zarr if name == "a.zarr" else data.to_netcdf)(tmp_path / name)
    opened = open_archive(tmp_path / name).season_length
    np.testing.assert_array_equal(opened / opened[0], [1, np.nan, 1.02, 1.03])
