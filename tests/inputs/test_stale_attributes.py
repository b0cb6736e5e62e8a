"""Attributes that arithmetic has outdated, and those that xarray has dropped."""

import numpy as np
import pytest
import xarray as xr

import xregr
from tests.archives import result_of, run
from tests.inputs.test_missing_values import RAMP, f4, i1, i2, our_values, readings, write

pytestmark = pytest.mark.filterwarnings("ignore::xarray.SerializationWarning")
each_chunking = pytest.mark.parametrize("chunks", [None, {"time": 3}])


def assert_slope(data, n, slope=1):
    result = xregr.trend(data).compute()
    assert (result.slope, result.n) == (pytest.approx(slope, rel=1e-4), n)


def but_one(bad, gain=1):
    return [bad if i == 15 else gain * i for i in RAMP]


@pytest.mark.parametrize(
    ("dtype", "attrs"),
    [
        ("f4", {"valid_range": f4([0, 100])}),
        ("f8", {"valid_min": 0.0}),
        ("i2", {"valid_range": i2([0, 1000]), "scale_factor": 0.1}),
    ],
)
def test_anomalies_under_their_old_range_are_refused(tmp_path, dtype, attrs):
    name = next(iter(attrs))
    data = xr.load_dataarray(write(tmp_path / "a.nc", dtype, 3 * RAMP, attrs))
    data -= data.mean()
    saved = write(tmp_path / "b.nc", dtype, 3 * RAMP - 29, attrs)
    for stale in (data, data.chunk(time=2), *readings(saved)):
        with pytest.raises(ValueError, match=f"outside {name}.*delete it"):
            xregr.trend(stale).compute()
    outcome = run("trend", saved, "-o", tmp_path / "out.nc")
    assert outcome.exit_code != 0
    assert name in outcome.stderr
    del data.attrs[name]
    assert xregr.trend(data).n == 20


def test_other_units_under_their_old_range_never_give_an_empty_fit(tmp_path):
    path = write(tmp_path / "a.nc", "f4", RAMP + 6.85, {"valid_range": f4([150, 350])})
    for data in readings(path):
        assert_slope(data, 20)
    with pytest.raises(ValueError, match="outside valid_range"):
        xregr.trend(data.expand_dims(cell=4000).chunk(cell=2000)).compute()
    assert "outside valid_range" in run("trend", path, "-o", tmp_path / "out.nc").stderr


def test_several_flags_beyond_a_range_are_missing(tmp_path):
    attrs = {"valid_range": np.uint8([0, 100]), "scale_factor": 0.1}
    path = write(tmp_path / "a.nc", "u1", [*10 * RAMP[:10], *range(248, 256)], attrs)
    for values in our_values(path):
        assert np.isnan(values).tolist() == [False] * 10 + [True] * 8


def test_a_range_of_floats_that_may_be_packed_is_refused_where_that_matters(tmp_path):
    attrs = {"valid_range": np.float64([0, 1000]), "scale_factor": 0.1}
    path = write(tmp_path / "a.nc", "i2", but_one(9999, 10), attrs)
    for data in readings(path):
        with pytest.raises(ValueError, match="valid_range is given in floats"):
            xregr.trend(data).compute()
        assert_slope(data.assign_attrs(valid_range=i2([0, 1000])), 19)
    assert "given in floats" in run("trend", path, "-o", tmp_path / "out.nc").stderr
    for data in readings(write(tmp_path / "b.nc", "i2", but_one(-5, 10), attrs)):
        assert_slope(data, 19)


@pytest.mark.parametrize(("code", "stored"), [(-999.0, -9990), (-999.0, -999), (f4(-99.9), -999)])
def test_a_float_missing_value_may_have_been_packed(tmp_path, code, stored):
    attrs = {"missing_value": code, "scale_factor": f4(0.1)}
    path = write(tmp_path / "a.nc", "i2", but_one(stored, 10), attrs)
    for data in readings(path):
        assert_slope(data, 19)
    assert result_of("trend", path, folder=tmp_path).v_n == 19


LEFT_BY_XARRAY = {
    "double on float": ("f4", 1, 1e20, {"missing_value": 1e20}),
    "beside _FillValue": ("f4", 1, -99.9, {"missing_value": -99.9, "_FillValue": f4(-999)}),
    "unwritten short": ("i2", 1, None, {"missing_value": i2(-99)}),
    "unwritten packed": ("i2", 100, None, {"scale_factor": 0.01, "add_offset": 5.0}),
    "unsigned byte": ("i1", 1, -1, {"_Unsigned": "true", "missing_value": i1(-1)}),
}


@each_chunking
@pytest.mark.parametrize("case", LEFT_BY_XARRAY.values(), ids=LEFT_BY_XARRAY)
def test_fills_stay_missing_without_the_encoding(tmp_path, case, chunks):
    dtype, gain, bad, attrs = case
    path = write(tmp_path / "a.nc", dtype, but_one(bad, gain), attrs)
    with xr.open_dataarray(path, chunks=chunks) as data:
        assert_slope(data.where(data.time > 2000), 18)
        assert_slope(data.astype("f8"), 19)
        if bad == 1e20:
            assert_slope(data - 273.15, 19)
            assert_slope(data / 100, 19, 0.01)


@each_chunking
@pytest.mark.parametrize("gain", [100, 37])
def test_packed_integers_converted_to_floats_are_unpacked(tmp_path, chunks, gain):
    attrs = {"scale_factor": f4(0.01), "add_offset": f4(280), "_FillValue": i2(-999)}
    path = write(tmp_path / "a.nc", "i2", but_one(None, gain), attrs)
    with xr.open_dataarray(path, mask_and_scale=False, chunks=chunks) as raw:
        by_hand = (raw * raw.scale_factor + raw.add_offset).assign_attrs(raw.attrs)
        for data in (raw.astype("f4"), raw.where(raw != -999), by_hand):
            assert_slope(data, 19, gain / 100)
