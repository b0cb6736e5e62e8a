"""Names, units and attributes of results, also once saved and reopened."""

import numpy as np
import pytest
import xarray as xr
from cf_units import Unit

import xregr
from tests.core_verbs import VERBS, each_verb, variables
from tests.support import assert_same, dates, field

UNITS = ["K", "degC", "mm/day", "kg m-2 s-1", "%", "1e-3", "m^2", "W/m2", "1", "0.1 mm", "1/s"]
STALE = {"standard_name": "air_temperature", "valid_range": [200, 400], "actual_range": [0, 1]}


@pytest.mark.parametrize("mine", UNITS)
def test_units_follow_from_the_inputs(mine):
    y = field(6, (1, 1)).assign_attrs(units=mine)
    one = Unit(mine) * Unit("m") / Unit("m")
    for theirs in UNITS:
        x = y.assign_attrs(units=theirs)
        result = xregr.fit(y, x)
        assert Unit(result.slope.units) * Unit("m") == one / Unit(theirs) * Unit("m")
        assert Unit(xregr.cov(y, x).units) * Unit("m") == one * Unit(theirs) * Unit("m")
        assert not any(Unit(output.units).is_unknown() for output in variables(result))
    for per, length in (("day", "day"), ("decade", "10 year"), ("century", "100 year")):
        assert Unit(xregr.trend(y, per=per).slope.units) == one / Unit(length)


@each_verb
def test_every_output_is_described_and_inherits_nothing_stale(verb):
    y = field().assign_attrs(STALE)
    y.lat.attrs["units"] = "degrees_north"
    result = verb(y, field(seed=1))
    assert result.lat.attrs == {"units": "degrees_north"}
    for output in variables(result):
        assert output.long_name and not Unit(output.units).is_unknown()
        assert not STALE.keys() & output.attrs.keys()
    assert y.attrs == {"units": "K", **STALE}


@each_verb
@pytest.mark.parametrize("calendar", ["standard", "360_day"])
@pytest.mark.parametrize("decoding", [True, False])
def test_results_from_a_packed_file_survive_saving(verb, calendar, decoding, tmp_path):
    y = (288 + field(time=dates(60, calendar=calendar))).assign_attrs(valid_range=[-900, 900])
    packing = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 288.0, "_FillValue": -32767}
    y.to_netcdf(tmp_path / "in.nc", encoding={"tas": packing})
    result = verb(xr.load_dataset(tmp_path / "in.nc", mask_and_scale=decoding), field(seed=1))
    result.to_netcdf(tmp_path / "out.nc")
    reopened = xr.load_dataset(tmp_path / "out.nc")
    assert_same(reopened, result)
    assert_same(reopened, verb(xr.load_dataset(tmp_path / "in.nc").drop_attrs(), field(seed=1)))
    assert all("valid_range" not in output.attrs for output in variables(reopened))


@pytest.mark.parametrize("name", ["detrend", "anomalies", "residuals"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_removals_keep_ys_form(name, dtype):
    y = field().astype(dtype).assign_attrs(source="synthetic").transpose("lat", "time", "lon")
    y = y.chunk(time=25, lat=2)
    result = VERBS[name](y, field(seed=1)[10:, 1:])
    assert (result.dims, result.chunks, result.name) == (y.dims, y.chunks, "tas")
    assert result.dtype == result.compute().dtype == dtype
    assert (result.source, result.units) == ("synthetic", "K")


def test_bounds_and_grid_mappings_are_not_responses():
    dataset = field().assign_attrs(grid_mapping="crs").to_dataset()
    dataset["crs"], dataset.lat.attrs["bounds"] = 0, "lat_edges"
    dataset["lat_edges"] = ("lat", "nv"), np.zeros((3, 2))
    assert set(xregr.corr(dataset, field(seed=1))) == {"tas", "crs", "lat_edges"}
    xr.testing.assert_identical(xregr.detrend(dataset).lat_edges, dataset.lat_edges)


@pytest.mark.parametrize(
    ("theirs", "meant"),
    [("percent", "%"), ("yrs", "year"), ("mm/yrs", "mm/year"), ("hrs", "h"), ("degrees C", "K")],
)
def test_spellings_that_udunits_would_reject(theirs, meant):
    y, x = field(), field(seed=1).assign_attrs(units=theirs)
    assert Unit(xregr.fit(y, x).slope.units) == Unit("K") / Unit(meant)
    assert Unit(xregr.cov(y, x).units) == Unit("K") * Unit(meant)


@pytest.mark.parametrize("name", ["detrend", "anomalies", "residuals"])
def test_a_removal_is_a_difference_of_temperatures(name):
    y = field().assign_attrs(units_metadata="temperature: on_scale")
    assert VERBS[name](y, field(seed=1)).units_metadata == "temperature: difference"


@each_verb
@pytest.mark.parametrize("decode_coords", [True, "all"])
def test_the_grid_mapping_survives_however_it_was_decoded(verb, decode_coords, tmp_path):
    dataset = field().assign_attrs(grid_mapping="crs").to_dataset()
    dataset["crs"] = (), 0, {"grid_mapping_name": "latitude_longitude"}
    dataset.to_netcdf(tmp_path / "in.nc")
    read = xr.load_dataset(tmp_path / "in.nc", decode_coords=decode_coords)
    verb(read, field(seed=1)).to_netcdf(tmp_path / "out.nc")
    reopened = xr.load_dataset(tmp_path / "out.nc", decode_coords="all")
    assert reopened.crs.grid_mapping_name == "latitude_longitude"
    assert {output.encoding["grid_mapping"] for output in variables(reopened)} == {"crs"}


ON_A_RESULT = {
    "predict": lambda y, x: y.regr.trend().regr.predict(2030),
    "an interval": lambda y, x: y.regr.fit(x).regr.predict(x, interval="confidence"),
    "contributions": lambda y, x: y.regr.fit(x).regr.contributions(x),
    "x_intercept": lambda y, x: y.regr.trend().regr.x_intercept(),
    "best_lag": lambda y, x: y.regr.corr_test(x, lag=[0, 1]).regr.best_lag(),
    "best_lag of corr": lambda y, x: y.regr.corr(x, lag=[0, 1]).regr.best_lag(),
    "agreement": lambda y, x: y.expand_dims(run=2).regr.trend().regr.agreement("run"),
    "emergence": lambda y, x: y.regr.trend().regr.emergence(x, (None, None)),
    "return_level": lambda y, x: y.regr.gev(False).regr.return_level(10),
    "significant": lambda y, x: y.regr.trend().regr.significant(),
}


@pytest.mark.parametrize("name", ON_A_RESULT)
def test_what_is_worked_out_from_a_result_keeps_its_grid_mapping(name):
    y, x = field().assign_attrs(grid_mapping="crs"), field(seed=1)
    dataset = y.to_dataset().assign(crs=((), 0, {"grid_mapping_name": "latitude_longitude"}))
    assert {v.grid_mapping for v in variables(ON_A_RESULT[name](y, x))} == {"crs"}
    found = ON_A_RESULT[name](dataset, x)
    assert found.crs.attrs == dataset.crs.attrs
    assert {v.grid_mapping for v in variables(found.drop_vars("crs"))} == {"crs"}
