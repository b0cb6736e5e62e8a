"""Sharing the files' checks among processes changes no result and no message."""

import contextlib
import pickle

import numpy as np
import pytest
import xarray as xr

from tests.archives import record, with_time_bounds
from xregr.io.archives import survey
from xregr.io.archives.assembly import read_archive
from xregr.io.archives.request import Request
from xregr.io.stores import hdf5


@contextlib.contextmanager
def as_if_elsewhere(function, items):
    function = pickle.loads(pickle.dumps(function))
    yield (pickle.loads(pickle.dumps(function(item))) for item in items)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(survey, "BATCH", 3)


def steps():
    data = with_time_bounds(record(1)).assign(area=(("lat", "lon"), np.ones((4, 6))))
    data = data.assign_attrs(source_id="A", title="all", history="made")
    return [data.isel(time=[i]) for i in range(12)]


def saved(parts, folder, **options):
    paths = [folder / f"{i:02}.nc" for i in range(len(parts))]
    for part, path in zip(parts, paths, strict=True):
        part.to_netcdf(path, **options)
    return paths


def outcome(paths, **options):
    try:
        return read_archive(paths, Request(**options)).data.compute()
    except ValueError as error:
        return str(error)


def assert_as_without_helpers(paths, **options):
    alone, shared = outcome(paths, **options), outcome(paths, helpers=as_if_elsewhere, **options)
    if isinstance(alone, str):
        assert shared == alone
    else:
        xr.testing.assert_identical(shared, alone)
    return alone


CHANGES = {
    "nothing": (lambda d: d, None),
    "a constant": (lambda d: d.assign(area=d.area * 2), None),
    "an attribute": (lambda d: d.assign_attrs(title="some", history="changed"), None),
    "a further field": (lambda d: d.assign(pr=d.tas * 2), None),
    "no field": (lambda d: d[["area"]], None),
    "the grid": (lambda d: d.assign_coords(lat=d.lat + 1), "grid differs"),
    "the size": (lambda d: d.isel(lat=slice(1, None)), "does not match"),
    "the units": (lambda d: d.assign(tas=d.tas.assign_attrs(units="degC")), "unit of"),
    "the run": (lambda d: d.assign_attrs(source_id="B"), "source_id"),
    "no time": (lambda d: d.isel(time=0, drop=True), "time"),
}


@pytest.mark.parametrize("odd", [[0], [4], [5], [4, 5, 6], range(4, 12)], ids=str)
@pytest.mark.parametrize(("change", "cause"), CHANGES.values(), ids=CHANGES)
def test_some_files_differ(change, cause, odd, tmp_path):
    parts = [change(part) if i in odd else part for i, part in enumerate(steps())]
    found = assert_as_without_helpers(saved(parts, tmp_path))
    assert cause in found if cause else "tas" in found.data_vars


def test_a_grid_that_drifts_by_less_than_the_tolerance_at_a_time(tmp_path):
    drift = [0] * 4 + [1] + [2] * 7
    parts = [
        d.assign_coords(lat=d.lat * (1 + 1e-7 * k)) for d, k in zip(steps(), drift, strict=True)
    ]
    assert "05.nc does not match" in assert_as_without_helpers(saved(parts, tmp_path))


def test_the_first_damaged_file_is_named(tmp_path):
    paths = saved(steps(), tmp_path)
    for path in (paths[5], paths[10]):
        path.write_bytes(path.read_bytes()[:900])
    assert "05.nc" in assert_as_without_helpers(paths)


@pytest.mark.parametrize("format", ["NETCDF4", "NETCDF3_64BIT"])
def test_members(format, tmp_path):
    parts = [part.assign_attrs(variant_label=f"r{i // 5}") for i, part in enumerate(steps())]
    found = assert_as_without_helpers(
        saved(parts, tmp_path, format=format), members="variant_label"
    )
    assert found.sizes["member"] == 3


def test_the_helpers_find_the_chunks_too(tmp_path, monkeypatch):
    data = record(1).isel(lon=np.zeros(300, int)).assign_coords(lon=np.arange(300))
    paths = saved([data[[i]] for i in range(12)], tmp_path, encoding={"tas": {"zlib": True}})
    opened = read_archive(paths, Request(helpers=as_if_elsewhere, chunks={"time": 1})).data.tas
    monkeypatch.setattr(hdf5, "_layout", lambda _: pytest.fail("It looked again."))
    xr.testing.assert_equal(opened[1:], data[1:])
