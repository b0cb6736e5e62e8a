import time

import dask.array as da
import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster, Queue

import xregr
from tests.archives import assert_holds, assert_refused, record, result_of, run, write_years
from tests.support import assert_same, field
from xregr.io.archives import chunks
from xregr.io.output import netcdf
from xregr_cli import job, scheduling

pytestmark = pytest.mark.usefixtures("unjoined")


@pytest.fixture(scope="module")
def client():
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_archive_of_every_storage(client, tmp_path):
    data = field(36, (40, 30))
    paths = write_years(data[:24], tmp_path, [{"zlib": True, "chunksizes": (1, 40, 30)}, {}])
    data[24:30].to_netcdf(classic := tmp_path / "classic.nc", format="NETCDF3_64BIT")
    data[30:].to_zarr(store := tmp_path / "last.zarr")
    trend = xregr.open_archive([*paths, classic, store], chunks={"time": 10}).tas.regr.trend()
    assert_same(trend.compute(scheduler=client), data.regr.trend())


def test_chunks_do_not_pile_up_behind_a_slow_disk(client, tmp_path, monkeypatch):
    data, held, write = record(years=30), [], netcdf._Target.__setitem__

    def slowly(*arguments):
        time.sleep(0.03)
        keys = [key for own in client.has_what().values() for key in own]
        held.append(sum("in_turn" in str(key) or "write" in str(key) for key in keys))
        write(*arguments)

    monkeypatch.setattr(netcdf._Target, "__setitem__", slowly)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 12 * 24 * 4)
    data.to_netcdf(tmp_path / "in.nc")
    flags = [tmp_path / "in.nc", "--scheduler", client.scheduler.address]
    saved = result_of("detrend", *flags, folder=tmp_path)
    xr.testing.assert_allclose(saved.tas, data.regr.detrend(), atol=1e-5)
    assert len(held) == 60
    assert 0 < max(held) < 15


def test_no_worker_waits_for_a_ticket_that_cannot_come(client, tmp_path, monkeypatch):
    record().to_netcdf(tmp_path / "in.nc")
    monkeypatch.setattr(job, "_MOST_HELD_BYTES", 0)
    monkeypatch.setattr(chunks, "MOST_CELLS", 6)
    put, tickets = Queue.put, []
    monkeypatch.setattr(Queue, "put", lambda own, value: tickets.append(own) or put(own, value))
    flags = [tmp_path / "in.nc", "--by", "month", "--scheduler", client.scheduler.address]
    assert_holds(result_of("trend", *flags, folder=tmp_path), record().regr.trend(by="month"))
    # A worker that gave up waiting would have left one more.
    assert Queue(tickets[0].name, client).qsize() == scheduling._TICKETS + 1


@pytest.mark.parametrize("where", ["threads", "cluster"])
def test_outputs_share_the_work_behind_them(where, client, tmp_path):
    def noted(block):
        with (tmp_path / "calls").open("a") as calls:
            calls.write("x")
        return block

    shared = da.ones(4, chunks=2).map_blocks(noted, meta=np.ones(0))
    outputs, targets = [shared + 1, shared * 3], [np.zeros(4), np.zeros(4)]
    address = client.scheduler.address if where == "cluster" else None
    with scheduling.started(None, address, quiet=True) as runner:
        assert [own.sum() for own in runner.compute([own - 1 for own in outputs])] == [4, 8]
        assert (tmp_path / "calls").read_text() == "xx"
        runner.store(outputs, targets)
    assert [own.sum() for own in targets] == [8, 12]
    assert (tmp_path / "calls").read_text() in ("xx", "xxxx")  # A cluster may still hold it.


def test_a_failed_write_frees_the_workers(client, tmp_path, monkeypatch):
    def fail(*arguments):
        time.sleep(0.3)
        raise OSError("No space left on device")

    monkeypatch.setattr(netcdf._Target, "__setitem__", fail)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 24 * 4 * 2)
    record().to_netcdf(tmp_path / "in.nc")
    flags = ["-o", tmp_path / "out.nc", "--scheduler", client.scheduler.address]
    assert_refused(run("detrend", tmp_path / "in.nc", *flags), tmp_path, "No space")
    for worker in client.nthreads():
        assert client.submit(abs, -1, workers=[worker], pure=False).result(timeout=20) == 1
