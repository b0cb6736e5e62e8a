"""Curvilinear grids, meshes and cell areas. All fields are synthetic."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import xregr
from tests.cdo import cdo, needs_cdo
from tests.core_verbs import PAIRING
from tests.support import assert_same, dates, field, no_computing

NORTH, EAST = {"units": "degrees_north"}, {"units": "degrees_east"}
SPACE = ["lat", "lon"]


def curvilinear(east=0.0, seed=0):
    j, i = np.indices((3, 4))
    data = field(24, seed=seed).drop_vars(SPACE).rename(lat="j", lon="i")
    return data.assign_coords(lat=(("j", "i"), 2.0 * j + i), lon=(("j", "i"), 3.0 * i - j + east))


def for_each_step(data):
    return data.assign_coords({name: data[name].broadcast_like(data).variable for name in SPACE})


@pytest.mark.parametrize("verb", PAIRING.values(), ids=PAIRING)
def test_lazy_coordinates_of_different_grids_are_refused(verb):
    y, x = curvilinear(), curvilinear(east=50)
    for pair in (
        (y.chunk(), x.chunk()),
        (y.chunk(), x),
        (y, x.chunk(j=1)),
        (for_each_step(y).chunk(time=6), x.chunk()),
    ):
        with pytest.raises(ValueError, match="different grids"):
            verb(*pair)


def test_lazy_coordinates_of_one_grid_leave_the_data_unread():
    y, x = curvilinear(), curvilinear(seed=1)
    with no_computing():
        lazy = xregr.corr(y.chunk(), x.chunk(j=1))
    assert_same(lazy, xregr.corr(y, x))


def zones(lon_edges=(0, 1, 2, 4, 5.5)):
    """Two fields on uneven cells, whose centres are not midway between their bounds."""
    data = xr.Dataset(coords={"time": dates(3)})
    for name, edges, attrs in (
        ("lat", [-90, -60, -55, 0, 10, 80], NORTH),
        ("lon", lon_edges, EAST),
    ):
        ends = np.c_[edges[:-1], edges[1:]].astype(float)
        data.coords[name] = name, ends @ [0.3, 0.7], attrs | {"bounds": f"{name}_bnds"}
        data[f"{name}_bnds"] = (name, "nv"), ends
    a, b = np.random.default_rng(0).standard_normal((2, 3, 5, len(lon_edges) - 1))
    return (data.assign(v=(("time", *SPACE), values)) for values in (a, a + b))


def exactly(y, x):
    areas = np.sin(np.deg2rad(y.lat_bnds)).diff("nv") * y.lon_bnds.diff("nv")
    return xr.corr(y.v, x.v, SPACE, weights=areas.squeeze("nv"))


@needs_cdo
def test_area_weights_follow_the_bounds_as_in_cdo(tmp_path):
    y, x = zones()
    expected = cdo(tmp_path, "fldcor", y, x).v.squeeze()
    assert_allclose(xregr.corr(y, x.v, SPACE, weights="area").v, expected, atol=1e-4)


@pytest.mark.parametrize("decode_coords", [True, "all"])
@pytest.mark.parametrize("chunks", [None, {"lat": 2}])
def test_bounds_reach_a_dataset_and_an_array_from_its_file(tmp_path, decode_coords, chunks):
    y, x = zones()
    y.to_netcdf(tmp_path / "y.nc")
    with xr.open_dataset(tmp_path / "y.nc", decode_coords=decode_coords, chunks=chunks) as opened:
        for part in ({}, {"lat": [4, 3, 1]}):
            expected, read = exactly(y.isel(part), x.isel(part)), opened.isel(part)
            with no_computing():
                whole = xregr.corr(read, x.v.isel(part), SPACE, weights="area")
                single = xregr.corr(read.v, x.v.isel(part), SPACE, weights="area")
            assert_same(whole.v, expected)
            assert_same(single, expected)
        removed = xregr.residuals(opened, x.v, SPACE, weights="area")
        assert set(removed.variables) == set(opened.variables)


def test_bounds_may_cross_the_first_meridian_and_repeat_for_each_step():
    y, x = zones((-30, -5, 15, 90, 330))
    wrapped = y.assign(lon_bnds=y.lon_bnds % 360, lat_bnds=y.lat_bnds.expand_dims(time=y.time))
    assert_same(xregr.corr(wrapped, x.v, SPACE, weights="area").v, exactly(y, x))


def test_uneven_cells_without_their_bounds_are_refused_with_a_fix():
    y, x = zones((0, 1, 2, 3))
    with pytest.raises(ValueError, match=r"'lat_bnds'.*y.assign_coords\(lat=y.lat.values\)"):
        xregr.corr(y.v, x.v, SPACE, weights="area")
    assert xregr.corr(y.v.assign_coords(lat=y.lat.values), x.v, SPACE, weights="area").all()


@needs_cdo
@pytest.mark.parametrize("kind", ["curvilinear", "unstructured"])
def test_areas_of_polygons_are_those_of_cdo(tmp_path, kind):
    y, x = (cdo(tmp_path, f"setgridtype,{kind}", data) for data in zones((0, 10, 40, 45, 90)))
    result = xregr.corr_test(y, x.v, y.v.dims[1:], weights="area")
    assert_allclose(result.v_rvalue, cdo(tmp_path, "fldcor", y, x).v.squeeze(), rtol=1e-6)
    assert result.v_pvalue.isnull().all()


def places(dim, size=50, seed=0):
    values, lat, lon = np.random.default_rng(seed).standard_normal(size), *np.indices((2, size))[1]
    return xr.DataArray(values, {"lat": (dim, lat / size), "lon": (dim, lon / size)}, [dim])


def pattern_pvalue(make):
    y, x = make(0), make(1)
    eager, lazy = (xregr.corr_test(a, x, a.dims[-1]).pvalue.compute() for a in (y, y.chunk(20)))
    assert_same(lazy, eager)
    return eager


@pytest.mark.parametrize(
    "make",
    [
        *(lambda s, d=d: places(d, seed=s) for d in ("ncol", "nCells", "cell", "node", "values")),
        lambda seed: places("ncol", seed=seed).drop_vars(SPACE),
        lambda seed: places("n", 2000, seed),
        lambda seed: field(1, (6, 8), seed=seed)[0].stack(z=SPACE),
    ],
)
def test_a_pattern_on_a_mesh_has_no_test(make):
    assert pattern_pvalue(make).isnull()


@pytest.mark.parametrize(
    "make",
    [
        *(lambda s, d=d: places(d, 2000, s) for d in ("station", "site")),
        lambda seed: places("id", seed=seed),
        lambda seed: places("n", 2000, seed).assign_coords(n=[f"s{i}" for i in range(2000)]),
        lambda seed: places("time", 2000, seed),
    ],
)
def test_stations_and_tracks_keep_their_test(make):
    assert pattern_pvalue(make).notnull()


def test_two_meshes_with_the_same_cell_numbers_are_refused():
    y = places("cell").assign_coords(cell=np.arange(50))
    assert xregr.corr(y, y[::-1]) == pytest.approx(1)
    with pytest.raises(ValueError, match="different grids"):
        xregr.corr(y, y.assign_coords(lon=y.lon + 50))
