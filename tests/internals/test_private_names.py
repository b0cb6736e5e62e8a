"""A failure here means that a library has moved a private name: mend its file in `internals`."""

import ast
import re
from pathlib import Path

import dask.array as da
import netCDF4
import numba
import numpy as np
import pytest
import xarray as xr
from dask.task_spec import Task

from xregr.internals import of_dask, of_netcdf, of_numba, of_xarray

ROOT = Path(__file__).parents[2]
#: Those that each library documents, for users or for authors of extensions.
PUBLIC = {
    *("dask", "dask.array", "dask.base", "dask.diagnostics", "dask.highlevelgraph"),
    *("dask.system", "dask.task_spec", "numba", "numba.core.cgutils", "numba.extending", "xarray"),
}


def imports_in(path):
    """Each as the module and the whole dotted name."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module, f"{node.module}.{alias.name}") for alias in node.names)


def test_only_internals_uses_private_names():
    for path in (ROOT / "src").rglob("*.py"):
        if path.parent.name == "internals":
            continue
        for module, name in imports_in(path):
            if module.partition(".")[0] in ("dask", "numba", "xarray"):
                assert {module, name} & PUBLIC and "._" not in name, f"{path} imports {name}"
        private = re.search(
            r"(?<!self)(?<!accessor)\._(meta|data|cache)\b", path.read_text("utf-8")
        )
        assert not private, f"{path} reads {private[0]}"


def test_tests_import_nothing_from_the_benchmarks():
    for path in (ROOT / "tests").rglob("*.py"):
        assert not any(module.startswith("benchmarks") for module, _ in imports_in(path)), path


def test_dask_still_asks_a_task_whether_it_reads_data():
    assert not Task("sum", sum, ()).data_producer
    assert of_dask.Reading("read", sum, ()).data_producer


def test_dask_still_converts_tuples_to_tasks():
    task = of_dask.as_tasks({"a": 2, "b": (abs, "a")})["b"]
    assert task.dependencies == {"a"}
    assert task({"a": -3}) == 3


def test_dask_still_keeps_an_empty_chunk():
    assert isinstance(of_dask.empty_chunk(da.ma.masked_less(da.ones(3), 0)), np.ma.MaskedArray)


def test_xarray_still_reads_netcdf_under_that_lock(sample_data):
    store = xr.backends.NetCDF4DataStore.open(sample_data / "soi_darwin.nc")
    with store, of_xarray.NETCDF_LOCK:
        assert all(lock.locked() for lock in store.lock.locks)


def test_xarray_still_shows_an_array_without_reading_it(sample_data):
    with xr.open_dataset(sample_data / "soi_darwin.nc") as data:
        assert not isinstance(of_xarray.unread(data.soi.variable), np.ndarray)
    values = np.ones(3)
    assert of_xarray.unread(xr.Variable("x", values)) is values


def test_numba_still_loads_from_the_cache_that_it_is_given(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    first, second = (of_numba.with_optional_cache(numba.njit(lambda x: 2 * x)) for _ in range(2))
    assert first(1) == second(1) == 2
    assert second.stats.cache_hits, "Each process would now compile every kernel anew."


def test_numba_still_takes_the_two_ways_to_compile_sooner():
    twice = of_numba.once_for_all_constants(numba.njit(lambda x: 2 * x))
    assert numba.njit(lambda: twice(1) + twice(2))() == 6
    assert len(twice.signatures) == 1
    first = numba.njit(**of_numba.MAKES_NO_ARRAYS)(lambda values: values[0])
    assert first(np.ones(2)) == 1


@pytest.mark.parametrize("shape", [(), (0,), (1,), (3, 2)])
def test_a_whole_netcdf_variable(shape, tmp_path):
    values = np.arange(np.prod(shape), dtype="i2").reshape(shape)
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        dims = [file.createDimension(f"d{i}", size).name for i, size in enumerate(shape)]
        variable = file.createVariable("v", ">i2", dims, endian="big")
        variable[...] = values
        file.set_auto_maskandscale(False)
        assert hasattr(variable, "_get")
        np.testing.assert_array_equal(of_netcdf.whole(variable).astype("i2"), values, strict=True)
