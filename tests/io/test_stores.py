"""Generated layouts, read directly, against netCDF4's reading of them."""

import os
import zlib

import h5py
import netCDF4
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import xregr
from xregr.io.archives import chunks as chunking
from xregr.io.stores import engines, hdf5, plain

DIMS = ("time", "lat", "lon")


@pytest.fixture(scope="module", autouse=True)
def small_pieces():
    """So that small files take every path of large ones."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hdf5, "SMALLEST_CHUNK", 0)
        patch.setattr(hdf5, "PIECE_VALUES", 25)
        patch.setattr(plain, "PIECE_VALUES", 25)
        patch.setattr(plain, "_MOST_SKIPPED", 16)
        patch.setattr(engines, "_CALL_VALUES", 40)
        patch.setattr(chunking, "CHUNK_BYTES", 500)
        yield


def write(path, values, dims=DIMS, *, steps=slice(None), group="/", attrs=(), **storage):
    """Only `steps` are written."""
    unlimited, format = storage.pop("unlimited", False), storage.pop("format", "NETCDF4")
    with netCDF4.Dataset(path, "w", format=format) as file:
        for dim, size in zip(dims, values.shape, strict=True):
            file.createDimension(dim, None if unlimited and dim == "time" else size)
            file.createVariable(dim, "f8", dim)[:] = np.arange(size)
        file["time"].units = "days since 2000-01-01"
        owner = file if group == "/" else file.createGroup(group)
        order = {"big": ">", "little": "<"}.get(storage.get("endian"), "=")
        variable = owner.createVariable("v", values.dtype.newbyteorder(order), dims, **storage)
        variable.setncatts(dict(attrs))
        variable.set_auto_maskandscale(False)
        key = tuple(steps if dim == "time" else slice(None) for dim in dims)
        variable[key] = values[key]
    return path


def by_netcdf4(path, name="v"):
    with netCDF4.Dataset(path) as file:
        return np.ma.filled(file[name][:].astype(float), np.nan)


def read_directly(path, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(engines, "through_netcdf")
        return xregr.open_archive(path, **options).v.values


def numbers(shape, dtype="f4"):
    values = np.random.default_rng(0).uniform(1, 100, shape).astype(dtype)
    values.flat[::7] = 111
    return values


@st.composite
def layouts(draw):
    dims = draw(st.permutations(DIMS))[: draw(st.integers(1, 3))]
    dims = dims if "time" in dims else ["time", *dims[1:]]
    shape = [draw(st.integers(1, 9)) for _ in dims]
    kind = draw(st.sampled_from(["chunked", "chunked", "contiguous", "classic"]))
    types = ["f4", "f8", "i2", "i4", "i1"] + ["u2", "u1", "i8"] * (kind != "classic")
    values = numbers(shape, draw(st.sampled_from(types)))
    options, length = {"fill_value": 111}, shape[dims.index("time")]
    if draw(st.booleans()):
        options["attrs"] = {"scale_factor": 0.37, "add_offset": -5.0}
    if draw(st.booleans()):
        every = draw(st.integers(2, 4))
        options["steps"] = slice((length - 1) % every, length, every)
    if kind == "classic":
        formats = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]
        options["format"] = draw(st.sampled_from(formats))
        options["unlimited"] = dims[0] == "time" and draw(st.booleans())
        return values, dims, options
    options["endian"] = (
        draw(st.sampled_from(["little", "big"])) if values.itemsize > 1 else "native"
    )
    options["group"] = draw(st.sampled_from(["/", "/a", "/a/b"]))
    if kind == "contiguous":
        return values, dims, options | {"contiguous": True}
    options["chunksizes"] = [draw(st.integers(1, size)) for size in shape]
    flags = ["zlib", "shuffle", "fletcher32"] + ["unlimited"] * (dims[0] == "time")
    return values, dims, options | {flag: draw(st.booleans()) for flag in flags}


@settings(max_examples=150)
@given(layouts(), st.data())
def test_any_layout_and_selection_gives_the_values_of_netcdf4(tmp_path_factory, layout, data):
    values, dims, options = layout
    path = write(tmp_path_factory.mktemp("layout") / "v.nc", values, dims, **options)
    expected, sel = by_netcdf4(path, options.get("group", "/").rstrip("/") + "/v"), {}
    assert_array_equal(read_directly(path), expected)
    for axis, dim in enumerate(dims):
        if dim != "time":
            rows = st.integers(0, values.shape[axis] - 1)
            sel[dim] = data.draw(st.lists(rows, min_size=1, unique=True))
            expected = expected.take(sel[dim], axis)
    assert_array_equal(read_directly(path, sel=sel), expected)


def write_hdf5(path, values, libver=None, userblock_size=None, **storage):
    with h5py.File(path, "w", libver=libver, userblock_size=userblock_size) as file:
        variable = file.create_dataset("v", data=values, **storage)
        for axis, (dim, size) in enumerate(zip(DIMS, values.shape, strict=True)):
            file[dim] = np.arange(size, dtype=float)
            file[dim].make_scale(dim)
            variable.dims[axis].attach_scale(file[dim])
    return path


@pytest.mark.parametrize("libver", ["earliest", "v110"])
@pytest.mark.parametrize("growing", [(), (0,), (1,), (2,), (0, 2)])
@pytest.mark.parametrize("dtype", ["f8", ">i2", "i1"])
def test_each_kind_of_chunk_index_with_the_checksum_last(libver, growing, dtype, tmp_path):
    values = numbers((7, 5, 9), dtype)
    most = [None if axis in growing else size for axis, size in enumerate(values.shape)]
    storage = {"compression": "gzip", "shuffle": True, "fletcher32": True, "chunks": (3, 3, 3)}
    path = write_hdf5(tmp_path / "v.nc", values, libver, maxshape=tuple(most), **storage)
    assert_array_equal(xregr.open_archive(path).v, values)


def test_chunks_may_skip_a_filter(tmp_path):
    values = numbers((4, 5, 6))
    path = write(tmp_path / "v.nc", 0 * values, zlib=True, shuffle=True, chunksizes=(1, 5, 6))
    with h5py.File(path, "a") as file:
        for skipped, step in enumerate(values):
            stored = step.tobytes() if skipped & 1 else step.view("u1").reshape(-1, 4).T.tobytes()
            stored = stored if skipped & 2 else zlib.compress(stored)
            file["v"].id.write_direct_chunk((skipped, 0, 0), stored, skipped)
    assert_array_equal(by_netcdf4(path), values)
    assert_array_equal(read_directly(path), values)


def test_the_checksum_of_a_large_chunk(tmp_path):
    values = np.full((2, 300, 1000), -1, "i4")
    values[1] = numbers((300, 1000))
    path = write(tmp_path / "v.nc", values, fletcher32=True, chunksizes=(1, 300, 1000))
    assert_array_equal(read_directly(path), values)


@pytest.mark.parametrize("dtype", ["f4", ">i2"])
@pytest.mark.parametrize("fill", [None, 7])
def test_absent_chunks_hold_the_fill_value_of_hdf5(dtype, fill, tmp_path):
    path = write_hdf5(
        tmp_path / "v.nc", numbers((4, 2, 3), dtype), chunks=(1, 2, 3), fillvalue=fill
    )
    with h5py.File(path, "a") as file:
        file["v"].resize(2, axis=0)
        file["v"].resize(4, axis=0)
    assert_array_equal(read_directly(path)[2:], fill or 0)
    assert_array_equal(read_directly(path), by_netcdf4(path))


def test_absent_chunks_are_missing_in_a_file_that_does_not_fill(tmp_path):
    storage = {"chunksizes": (1, 2, 3), "fill_value": False}
    path = write(tmp_path / "v.nc", numbers((4, 2, 3)), steps=slice(0, 4, 3), **storage)
    assert np.isnan(read_directly(path)).all(axis=(1, 2)).tolist() == [False, True, True, False]


@pytest.mark.parametrize(
    "storage",
    [
        {"compression": "zstd"},
        {"compression": "bzip2"},
        {"unlimited": True, "steps": slice(0, 3), "zlib": True},
        {"contiguous": True, "steps": slice(0, 0)},
    ],
)
def test_other_storage_is_left_to_netcdf(storage, tmp_path):
    try:
        path = write(tmp_path / "v.nc", numbers((7, 5, 9)), fill_value=111, **storage)
    except RuntimeError, netCDF4._netCDF4.NetCDF4MissingFeatureException:
        pytest.skip("this netCDF lacks the filter")
    assert_array_equal(xregr.open_archive(path).v, by_netcdf4(path))
    assert_array_equal(
        xregr.open_archive(path, sel={"lon": [8, 0, 1]}).v, by_netcdf4(path)[..., [8, 0, 1]]
    )


@pytest.mark.parametrize("storage", [{"scaleoffset": 0}, {"userblock_size": 512, "chunks": True}])
def test_other_hdf5_is_left_to_netcdf(storage, tmp_path):
    values = numbers((7, 5, 9), "i4")
    path = write_hdf5(tmp_path / "v.nc", values, **storage)
    assert_array_equal(xregr.open_archive(path).v, values)


@pytest.mark.parametrize(
    ("storage", "cause"),
    [
        ({"zlib": True}, r"chunk at \(2, 0, 0\) does not decompress"),
        ({"fletcher32": True}, r"chunk at \(2, 0, 0\) fails its checksum"),
        ({"zlib": True, "fletcher32": True, "shuffle": False}, "chunk at"),
    ],
)
def test_a_damaged_chunk_names_its_file(storage, cause, tmp_path):
    path = write(tmp_path / "v.nc", numbers((4, 5, 6)), chunksizes=(1, 5, 6), **storage)
    with h5py.File(path) as file:
        chunk = file["v"].id.get_chunk_info(2)
    stored = bytearray(path.read_bytes())
    stored[chunk.byte_offset + chunk.size // 2] ^= 0x10
    path.write_bytes(stored)
    with pytest.raises(OSError, match=rf"v\.nc: .*{cause}.*damaged"):
        xregr.open_archive(path).v.regr.trend().compute()


def test_a_file_that_changed_after_it_was_opened_is_refused(tmp_path):
    values = numbers((4, 5, 6))
    before = xregr.open_archive(write(tmp_path / "v.nc", values, zlib=True)).v
    before.compute()
    path = write(tmp_path / "v.nc", values + 1, zlib=True)
    os.utime(path, (1, 1))
    with pytest.raises(OSError, match=r"v\.nc: it has changed"):
        before.compute()
    after = xregr.open_archive(path).v
    assert after.data.name != before.data.name
    assert_array_equal(after, values + 1)
