"""Which values are missing: against netCDF4's own masking, and where we depart from it."""

import pickle

import netCDF4
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import xregr
from tests.support import field, no_computing
from xregr.inputs.problem import Input
from xregr.inputs.storage import Storage

pytestmark = pytest.mark.filterwarnings(
    "ignore::xarray.SerializationWarning", "ignore:overflow:RuntimeWarning:xarray"
)
RAMP = np.arange(20)


def write(path, dtype, stored, attrs):
    """A synthetic yearly series, exactly as given. A step that is None is never written."""
    attrs = dict(attrs)
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", len(stored))
        file.createVariable("time", "i4", "time")[:] = 2000 + np.arange(len(stored))
        variable = file.createVariable("v", dtype, "time", fill_value=attrs.pop("_FillValue", None))
        variable.setncatts(attrs)
        variable.set_auto_maskandscale(False)
        for step, value in enumerate(stored):
            if value is not None:
                variable[step] = value
    return path


def readings(path):
    """The variable as xarray can give it: decoded or not, eager or chunked."""
    for decoding in (True, False):
        data = xr.load_dataset(path, mask_and_scale=decoding).v
        yield data
        yield data.chunk(time=7)


def our_values(path):
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        rule = Storage.of(file["v"].dtype, file["v"].__dict__)
        yield pickle.loads(pickle.dumps(rule)).decode(file["v"][:])
        if (stored := file["v"][:]).dtype == rule.dtype:
            rule.decode(stored, out=stored)
            yield stored
    for data in readings(path):
        with no_computing():
            values = Input.of("v", data, "y").masked()
        yield values.values


@st.composite
def stored_variables(draw):
    dtype = np.dtype(draw(st.sampled_from(["i1", "u1", "i2", "u2", "i4", "u4", "i8", "f4", "f8"])))
    unsigned = dtype.kind == "i" and draw(st.booleans())
    meant = np.dtype(f"u{dtype.itemsize}") if unsigned else dtype
    top = 1000 if dtype.kind == "f" else min(np.iinfo(meant).max - 1, 2**32 - 2)
    numbers = st.integers(0 if meant.kind == "u" else -min(top, 126), top)
    pool = sorted(draw(st.lists(numbers, min_size=8, max_size=8, unique=True)))
    pool = np.array(pool, meant).view(dtype)
    attrs = {"_Unsigned": "true"} if unsigned else {}
    optional = {
        "_FillValue": pool[draw(st.integers(0, 7))],
        "missing_value": pool[draw(st.lists(st.integers(0, 7), min_size=1, max_size=2))],
        "valid_range": pool[[1, 6]],
        "valid_min": pool[2],
        "valid_max": pool[5],
        "scale_factor": draw(st.sampled_from([0.01, -0.5, 2.0])),
        "add_offset": 273.15,
    }
    attrs |= {name: value for name, value in optional.items() if draw(st.booleans())}
    if unsigned and any(name.startswith("valid") for name in attrs):
        attrs["_FillValue"] = optional["_FillValue"]  # Some versions of netCDF4 fail without it.
    # netCDF4 masks the default fill of bytes, against its conventions, and misses it if unsigned.
    unwritten = "_FillValue" in attrs or not (unsigned or dtype.itemsize == 1)
    return dtype, [*pool, *[None] * unwritten], attrs


@settings(max_examples=150)
@given(stored_variables())
def test_values_are_those_that_netcdf4_reads(tmp_path_factory, variable):
    path = write(tmp_path_factory.mktemp("stored") / "a.nc", *variable)
    with netCDF4.Dataset(path) as file:
        expected = file["v"][:].astype("f8").filled(np.nan)
    for values in our_values(path):
        np.testing.assert_allclose(values, expected, rtol=1e-6)


f4, i1, i2 = np.float32, np.int8, np.int16
ONE_BAD_STEP = {
    "outside valid_range": ("f4", 1, 9999, {"valid_range": f4([0, 100])}),
    "above a double valid_max": ("f4", 1, 9999, {"valid_max": 19.1}),
    "below a packed valid_min": ("i2", 100, -5, {"valid_min": i2(0), "scale_factor": f4(0.01)}),
    "outside an unpacked range": (
        "i2", 100, 9999, {"valid_range": f4([0, 19]), "scale_factor": f4(0.01)}
    ),
    "unwritten, beside missing_value": ("i2", 1, None, {"missing_value": i2(-999)}),
    "unwritten scaled float": ("f4", 2, None, {"scale_factor": f4(0.5)}),
    "unwritten float that overflows": ("f4", 1 / 128, None, {"scale_factor": f4(128)}),
    "unwritten unsigned short": ("i2", 1, None, {"_Unsigned": "true"}),
    "unwritten packed short": ("i2", 100, None, {"scale_factor": f4(0.01), "add_offset": f4(5)}),
    "unsigned byte": ("i1", 1, -1, {"_Unsigned": "true", "missing_value": i1(-1)}),
    "unsigned byte, by a short": ("i1", 1, -1, {"_Unsigned": "true", "missing_value": i2(255)}),
    "double on float": ("f4", 1, 1e20, {"missing_value": 1e20}),
    "float on double": ("f8", 1, 1e20, {"missing_value": f4(1e20)}),
    "double beside _FillValue": ("f4", 1, -99.9, {"missing_value": -99.9, "_FillValue": f4(1e20)}),
    "text": ("f4", 1, -999, {"missing_value": "-999"}),
    "text with a type": ("f4", 1, -999, {"missing_value": "-999.f"}),
    "range in text": ("f4", 1, 9999, {"valid_range": "0, 100"}),
}  # fmt: skip


@pytest.mark.parametrize("case", ONE_BAD_STEP.values(), ids=ONE_BAD_STEP)
def test_one_bad_step_is_left_out(tmp_path, case):
    dtype, gain, bad, attrs = case
    path = write(tmp_path / "a.nc", dtype, [bad if i == 15 else gain * i for i in RAMP], attrs)
    for values in our_values(path):
        assert np.isnan(values).nonzero()[0].tolist() == [15]
    for data in readings(path):
        result = xregr.trend(data).compute()
        assert (result.slope, result.n) == (pytest.approx(1), 19)


@pytest.mark.parametrize(
    ("least", "step", "attrs"),
    [
        (0, 8 / 65534, {}),
        (271.3, 33.7 / 65534, {}),
        (0, 0.001, {}),
        (0, 8 / 65534, {"missing_value": i2(-32768)}),
    ],
)
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_packing_over_the_whole_range_keeps_its_least_value(tmp_path, least, step, attrs, kind):
    packing = {"scale_factor": kind(step), "add_offset": kind(least + 32767 * step)}
    stored = [*[-32767] * 4, -16384, 0, 16384, 32767]
    path = write(tmp_path / "a.nc", "i2", stored, packing | attrs)
    for values in our_values(path):
        np.testing.assert_array_equal(values, xr.load_dataset(path).v)


@pytest.mark.parametrize("chunks", [None, {"time": 7}])
def test_arithmetic_outdates_a_valid_range(tmp_path, chunks):
    path = write(tmp_path / "a.nc", "f4", 280 + RAMP, {"valid_range": f4([200, 300])})
    with xr.open_dataset(path, chunks=chunks) as file:
        shifted = (file.v + 10).assign_attrs(file.v.attrs)
        file["v"] -= 273.15
        for data in (shifted, file.v):
            result = xregr.trend(data).compute()
            assert (result.slope, result.n) == (pytest.approx(1), 20)


@pytest.mark.parametrize("dtype", ["i2", "f4"])
@pytest.mark.parametrize("chunks", [None, {"time": 7}])
def test_values_unpacked_by_hand_are_not_unpacked_again(tmp_path, dtype, chunks):
    attrs = {"scale_factor": 0.01, "add_offset": 5.0, "_FillValue": -999}
    path = write(tmp_path / "a.nc", dtype, [*100 * RAMP, None], attrs)
    with xr.open_dataset(path, mask_and_scale=False, chunks=chunks) as file:
        by_hand = (file.v * file.v.scale_factor + file.v.add_offset).assign_attrs(file.v.attrs)
        result = xregr.trend(by_hand).compute()
    assert (result.slope, result.n) == (pytest.approx(1), 20)


@pytest.mark.parametrize("attrs", [{}, {"_FillValue": f4(1e20)}, {"valid_range": f4([0, 19])}])
@pytest.mark.parametrize("decoding", [True, False])
def test_ordinary_data_is_not_copied(tmp_path, attrs, decoding):
    data = xr.load_dataset(write(tmp_path / "a.nc", "f4", RAMP, attrs), mask_and_scale=decoding).v
    assert np.shares_memory(Input.of("v", data, "y").values.values, data.values)


def test_a_range_survives_selecting_and_joining(tmp_path):
    path = write(tmp_path / "a.nc", "f4", [*RAMP[:-1], 9999], {"valid_max": f4(100)})
    for data in readings(path):
        result = xregr.trend(xr.concat([data[2:9], data[9:]], "time")).compute()
        assert (result.slope, result.n) == (pytest.approx(1), 17)


def test_one_files_packed_range_does_not_mask_the_next_file(tmp_path):
    step, paths = 9.1 / 60000, [tmp_path / "a.nc", tmp_path / "b.nc"]
    for path, offset in zip(paths, (4.5, 14.5), strict=True):
        attrs = {"scale_factor": step, "add_offset": offset, "valid_range": i2([-30000, 30000])}
        write(path, "i2", np.rint((RAMP[:10] - 4.5) / step), attrs)
    with xr.open_mfdataset(paths, combine="nested", concat_dim="time") as joined:
        data = joined.v.assign_coords(time=2000 + RAMP)
        assert xregr.trend(data[8:14]).n == 6
        assert xregr.trend(data.compute()).n == 20


def test_a_map_leaves_out_what_is_missing():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    raw = field(1, gaps=0)[0].copy(data=np.arange(12, dtype="i2").reshape(3, 4))
    drawing = raw.assign_attrs(_FillValue=i2(11), scale_factor=0.5).regr.plot.map()
    drawn = drawing.axes[0].collections[0].get_array()
    pyplot.close("all")
    assert (drawn.count(), drawn.max()) == (11, 5)
