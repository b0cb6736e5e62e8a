"""On a real cluster of processes on this machine, which start with a cold compile cache."""

import os
import time

import dask
import pytest
import xarray as xr
from distributed import Client, LocalCluster, get_worker
from numpy.testing import assert_allclose

from tests.archives import record, result_of, write_years
from tests.support import assert_same, field
from xregr.engine import bands

pytestmark = pytest.mark.usefixtures("unjoined")


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("numba")


@pytest.fixture(scope="module")
def client(cache):
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "env": {"NUMBA_CACHE_DIR": str(cache)},
    }
    with (
        dask.config.set({"distributed.admin.low-level-log-length": 100_000}),
        LocalCluster(n_workers=2, threads_per_worker=2, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_workers_share_a_cold_cache_and_give_the_eager_answers(client, cache, tmp_path):
    data = record(years=8)
    x = data.mean(["lat", "lon"])
    verbs = [
        lambda y: y.regr.trend(),
        lambda y: y.regr.fit(x, errors="hac"),
        lambda y: y.regr.corr(x, lag=[0, 2], window=24),
        lambda y: y[5:].regr.anomalies(),
        lambda y: y.regr.trend(by="season").regr.significant(),
        lambda y: y.regr.describe(),
    ]
    with xr.open_mfdataset(write_years(data, tmp_path)) as opened:
        for verb in verbs:
            for y in (opened.tas, opened.tas.chunk(time=20, lat=2), client.persist(opened.tas)):
                assert_same(verb(y).compute(scheduler=client), verb(data), rtol=1e-6)
    assert list(cache.rglob("*accumulate*.nbc"))


def test_whole_series_in_bands(client, monkeypatch):
    monkeypatch.setattr(bands, "PART_BYTES", 2 * 800)
    monkeypatch.setattr(bands, "BAND_BYTES", 6 * 800)
    y, x = field(100, (4, 6)), field(100, (4, 6), seed=1)
    for verb in (
        lambda y: y.regr.corr(x, method="spearman"),
        lambda y: y.regr.bootstrap(n_resamples=99, seed=0),
    ):
        assert_same(verb(y.chunk(time=20)).compute(scheduler=client), verb(y))


def test_a_second_sweep_does_not_keep_the_record_on_the_workers(client):
    """The scheduler's log of transitions tells how many chunks were in memory at once."""
    y = abs(field(2400).chunk(time=12))[5:]
    start = time.time()
    y.regr.trend().compute(scheduler=client)
    log = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.transition_log))
    held = most = made = 0
    for key, before, after, *_, when in log:
        if when > start and "transpose" in str(key):
            made += after == "memory"
            held += (after == "memory") - (before == "memory")
            most = max(most, held)
    assert made > 100
    assert most < 50


def test_both_readings_keep_to_the_workers_that_may_read(client):
    y, allowed = field(240), min(client.nthreads())

    def read(block):
        assert get_worker().address == allowed
        return block

    chunked = y.chunk(time=12)
    with dask.annotate(workers=[allowed]):
        guarded = chunked.copy(data=chunked.data.map_blocks(read, meta=y.values))
    with dask.config.set({"optimization.fuse.active": False}):
        assert_same(guarded.regr.detrend().compute(scheduler=client), y.regr.detrend())


def test_coordinates_that_the_workers_hold_are_compared(client):
    y = field().rename(lat="j", lon="i")
    y = y.assign_coords(lat=(y.j + y.i).variable)
    held = client.persist(y.chunk())
    with dask.config.set(scheduler=client), pytest.raises(ValueError, match="different grids"):
        held.regr.corr(y.assign_coords(lat=y.lat + 5))


def test_the_command_line_on_a_cluster(client, tmp_path):
    data = record(years=20)
    paths, address = write_years(data, tmp_path), ["--scheduler", client.scheduler.address]
    assert_allclose(
        result_of("trend", *paths, *address, folder=tmp_path).tas_slope, data.regr.trend().slope
    )
    assert_allclose(
        result_of("detrend", *paths, *address, folder=tmp_path).tas, data.regr.detrend(), atol=1e-6
    )


def test_a_worker_killed_mid_job(client, tmp_path):
    y, victim = field(600), tmp_path / "victim"

    def die_once(block, block_id=None):
        if block_id[0] == 30 and not victim.exists():
            victim.write_text(str(os.getpid()))
            os._exit(1)
        return block

    chunked = y.chunk(time=12)
    future = client.compute(
        chunked.copy(data=chunked.data.map_blocks(die_once, meta=y.values)).regr.trend()
    )
    assert_same(future.result(timeout=120), y.regr.trend())
    assert victim.exists()
