"""area_mean, against CDO and exact areas. All fields here are synthetic."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from tests.cdo import cdo, needs_cdo
from tests.support import assert_same, counting_reads, dates, field, no_computing
from tests.verbs.test_aggregate import end_stamped


def globe(steps=5, spacing=2.0, gaps=0.2):
    lat, lon = np.arange(spacing / 2 - 90, 90, spacing), np.arange(0, 360, spacing)
    y = field(steps, (len(lat), len(lon)), gaps).assign_coords(
        lat=("lat", lat, {"units": "degrees_north"}), lon=("lon", lon, {"units": "degrees_east"})
    )
    return y.copy(data=y.values + 30 * np.cos(np.deg2rad(lat))[:, None])


@needs_cdo
@pytest.mark.parametrize(
    "grid", ["-mulc,1", "-remapnn,F16", "-setgridtype,curvilinear", "-setgridtype,unstructured"]
)
@pytest.mark.parametrize("box", [None, (-31, 41, -21, 61), (151, 241, -5.5, 5.5)])
def test_equals_cdo(tmp_path, grid, box):
    data = cdo(tmp_path, "copy", grid, globe().to_dataset())
    masked = [f"-masklonlatbox,{','.join(map(str, box))}"] if box else []
    region = {"lon": box[:2], "lat": box[2:]} if box else {}
    source = tmp_path / "source.nc"
    (tmp_path / "out.nc").rename(source)
    if box and "unstructured" in grid:
        masked = [masked[0].replace("mask", "sel")]
    expected = cdo(tmp_path, "fldmean", *masked, str(source)).tas.squeeze()
    # CDO joins a cell's corners by great circles, even where its edges are parallels.
    tolerance = 1e-9 if "setgridtype" in grid else 2e-4
    assert_allclose(data.regr.area_mean(**region).tas, expected, rtol=tolerance)


@pytest.mark.parametrize("dims", [("time", "lat", "lon"), ("lon", "lat", "time")])
@pytest.mark.parametrize("chunks", [None, {"time": 1}, {"lat": 7, "lon": 11}])
def test_equals_cosine_weights_and_reads_once(unjoined, dims, chunks):
    y = globe(spacing=10).transpose(*dims)
    lazy, reads = counting_reads(y, chunks) if chunks else (y, [])
    with no_computing():
        found = lazy.regr.area_mean()
    assert_same(found, y.weighted(np.cos(np.deg2rad(y.lat))).mean(["lat", "lon"]))
    assert len(reads) == (lazy.data.npartitions if chunks else 0)
    assert found.attrs == {
        "units": "K",
        "long_name": "area mean of tas",
        "cell_methods": "area: mean",
    }


@pytest.mark.parametrize("lon", [(-20, 30), (340, 30), (340, 390)])
def test_a_box_may_cross_the_seam(lon):
    y = globe(spacing=10)
    expected = y.sel(lon=[340, 350, 0, 10, 20, 30], lat=[35, 45])
    expected = expected.weighted(np.cos(np.deg2rad(expected.lat))).mean(["lat", "lon"])
    for data in (y, y.chunk(lon=5), y.assign_coords(lon=(y.lon + 180) % 360 - 180).sortby("lon")):
        assert_same(data.regr.area_mean(lat=(50, 30), lon=lon), expected)


def test_a_cell_measure_gives_the_areas_and_fill_values_are_missing():
    values = np.array([[1, 2, 4], [1, -99, 4], [-99, -99, -99]], "i2")
    attrs = {"cell_measures": "area: areacello", "_FillValue": -99}
    data = xr.Dataset(
        {"tos": (("time", "cell"), values, attrs), "areacello": ("cell", [1.0, 2.0, 5.0])},
        {"time": dates(3)},
    ).assign(index=("time", [1, 2, 3]))
    found = data.regr.area_mean()
    assert set(found) == {"tos", "index"} and "cell_measures" not in found.tos.attrs
    assert_allclose(found.tos, [25 / 8, 21 / 6, np.nan])


def test_a_grid_that_is_repeated_for_each_step():
    y = globe(spacing=10)
    lat, lon = (c.transpose(*y.dims).variable for c in xr.broadcast(y.lat, y.lon, y)[:2])
    wrf = xr.DataArray(y.values, {"time": y.time}, ["time", "j", "i"]).assign_coords(
        XLAT=(("time", "j", "i"), lat.values), XLONG=(("time", "j", "i"), lon.values)
    )
    box = {"lat": (-40, 40), "lon": (20, 200)}
    assert_allclose(wrf.chunk().regr.area_mean(**box), y.regr.area_mean(**box))


@pytest.mark.parametrize("part", [slice(None), slice(13, 50)])
def test_a_mean_of_a_dataset_stamped_at_its_ends_pairs_with_it(part):
    edges = dates(61)
    same_everywhere = field(60, gaps=0)
    same_everywhere[:] = same_everywhere.values[:, :1, :1]
    data = end_stamped(same_everywhere, edges)
    means = data.regr.area_mean()
    assert set(means.variables) == {"tas", "time", "time_bnds"}
    for mean in (means, means.tas, data.tas.regr.area_mean()):
        assert_allclose(data.regr.corr(mean.isel(time=part)).tas, 1)
    assert_same(means.regr.aggregate("DJF"), data.regr.aggregate("DJF").regr.area_mean())


def test_each_node_of_a_tree_has_its_own_grid():
    records = {"a": globe(spacing=10).to_dataset(), "b": globe(spacing=30).to_dataset()}
    found = xr.DataTree.from_dict(records).regr.area_mean(lat=(0, 90))
    for name, record in records.items():
        assert_same(found[name].tas, record.tas.regr.area_mean(lat=(0, 90)))


@pytest.mark.parametrize("method", ["ols", "theil-sen"])
def test_the_mean_of_a_result_has_no_test(method):
    mean = field().regr.trend(method=method).regr.area_mean()
    with pytest.raises(ValueError, match="averaged"):
        mean.regr.significant()


def test_bad_requests_are_refused_at_the_call():
    y = globe(spacing=30).chunk()
    stations = y.stack(station=["lat", "lon"]).reset_index("station")
    for call, message in (
        (lambda: y.regr.area_mean(lat=(1, 2)), "no cell"),
        (lambda: y.regr.area_mean(lon=30), "two numbers"),
        (lambda: y.isel(lat=[]).regr.area_mean(), "empty"),
        (stations.regr.area_mean, "cell_area"),
        (y.mean(["lat", "lon"]).to_dataset().regr.area_mean, "latitudes"),
    ):
        with no_computing(), pytest.raises(ValueError, match=message):
            call()
