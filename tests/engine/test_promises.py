"""What the dask graphs promise: few readings, little memory, few tasks."""

import threading
import weakref

import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from dask.callbacks import Callback

from tests.support import assert_same, counting_reads, dates, field, no_computing
from xregr.engine import bands, lazy
from xregr.stats.core.least_squares import Solution


class Source:
    """A lazy record that counts its readings, and the most chunks ever alive at once."""

    def __init__(self, steps, rows):
        self.reads = self.alive = self.most = 0
        self._lock = threading.RLock()
        self.eager = field(steps, (3, 4))
        self.shape, self.dtype, self.ndim = self.eager.shape, self.eager.dtype, 3
        data = da.from_array(self, (rows, 3, 4), name=False, meta=np.empty((0, 0, 0)))
        self.lazy = self.eager.copy(data=data)

    def __getitem__(self, key):
        chunk = self.eager.values[key].copy()
        with self._lock:
            self.reads, self.alive = self.reads + 1, self.alive + 1
            self.most = max(self.most, self.alive)
        weakref.finalize(chunk, self._release)
        return chunk

    def _release(self):
        with self._lock:
            self.alive -= 1


CHANGES = {
    "as opened": lambda y: y,
    "sliced": lambda y: y.isel(time=slice(5, None), lat=slice(1, None)),
    "rechunked": lambda y: y.chunk(time=17) if y.chunks else y,
    "computed on": lambda y: y.where(y < 2) * 2,
}


@pytest.mark.usefixtures("unjoined")
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(
    "verb",
    [
        lambda y: y.regr.trend(),
        lambda y: y.regr.trend(errors="ar1"),
        lambda y: abs(y.regr.detrend()).mean("time"),
    ],
    ids=["trend", "ar1", "detrend"],
)
def test_a_second_sweep_reads_again_rather_than_hold_the_record(verb, change):
    source = Source(1200, 12)
    with dask.config.set(num_workers=2):
        assert_same(verb(CHANGES[change](source.lazy)), verb(CHANGES[change](source.eager)))
    assert source.reads == 200
    assert source.most <= 15


@pytest.mark.usefixtures("unjoined")
def test_lags_that_each_cut_the_record_share_their_second_reading():
    source, x = Source(120, 12), field(120, gaps=0, seed=1).isel(lat=0, lon=0, drop=True)
    options = {"seasonal": True, "lag": range(6)}
    assert_same(source.lazy.regr.corr_test(x, **options), source.eager.regr.corr_test(x, **options))
    assert source.reads == 20


@pytest.mark.usefixtures("unjoined")
def test_second_readings_of_persisted_and_derived_arrays():
    y = field(120)
    assert_same(y.chunk(time=30).persist().regr.trend(), y.regr.trend())
    centred = y.chunk(time=30) - y.chunk(time=30).mean("time")
    assert_same(
        centred.regr.anomalies().regr.detrend(),
        (y - y.mean("time")).regr.anomalies().regr.detrend(),
    )


@pytest.mark.usefixtures("unjoined")
def test_summaries_merge_in_strands_of_cells(monkeypatch):
    monkeypatch.setattr(lazy, "_SUMMARY_SIZE", 1)
    y = field(60, (90, 100))
    assert_same(y.chunk(time=7).regr.trend(), y.regr.trend())


@pytest.mark.usefixtures("unjoined")
@pytest.mark.parametrize(("verb", "gaps"), [("trend", 0), ("trend", 0.1), ("anomalies", 0.1)])
def test_the_fits_of_a_large_grid_do_not_pile_up(verb, gaps, monkeypatch):
    fits, start, waiting = weakref.WeakSet(), Solution.__init__, []

    def counted(fit, *arguments):
        fits.add(fit)
        waiting.append(len(fits))
        start(fit, *arguments)

    y = field(800, (12, 3), gaps=gaps, time=dates(800, "D")).chunk(time=400, lat=1)
    result = getattr(y.regr, verb)()
    monkeypatch.setattr(Solution, "__init__", counted)
    result.compute(scheduler="sync")
    assert waiting == [1] * 12


def with_gaps_in_one_row():
    y = field(120, (4, 3), gaps=0)
    y[::7, 2, 0] = np.nan
    return y


@pytest.mark.usefixtures("unjoined")
def test_only_the_chunks_of_cells_with_gaps_are_read_again():
    y = with_gaps_in_one_row()
    chunked, reads = counting_reads(y, {"time": 40, "lat": 1})
    assert_same(chunked.regr.trend(), y.regr.trend())
    assert len(reads) == 3 * 4 + 3


@pytest.mark.usefixtures("unjoined")
@pytest.mark.parametrize(
    "verb",
    [
        lambda y: (y - y.mean("lat")).regr.trend(),
        lambda y: y.regr.fit(y.isel(lat=0, lon=0, drop=True), seasonal=True),
        lambda y: y.regr.fit(y.shift(lat=1), seasonal=True, lag=[0, 1]),
        lambda y: y.regr.trend(errors="ar1"),
        lambda y: xr.Dataset({"a": y, "b": y.isel(lat=slice(2)).rename(lat="row")}).regr.trend(),
    ],
)
def test_chunks_of_cells_that_are_read_again_apart_or_together(verb):
    y = with_gaps_in_one_row()
    assert_same(verb(y.chunk(time=40, lat=1)), verb(y))


@pytest.mark.parametrize(
    ("frequency", "rows", "errors"), [("D", 200, "iid"), ("D", 200, "ar1"), ("MS", 7, "iid")]
)
def test_groups_go_through_the_record_in_step(frequency, rows, errors, monkeypatch):
    monkeypatch.setattr(lazy, "piece_size", lambda cells, *_: cells * rows // 2)
    y = field(300 * rows, (1, 3), time=dates(300 * rows, frequency))
    y, held = y.copy(data=da.random.default_rng(0).normal(size=y.shape, chunks=(rows, 1, 3))), []

    def note(key, result, graph, state, worker):
        arrays = (a for a in state["cache"].values() if isinstance(a, np.ndarray) and a.ndim == 3)
        held.append(sum(array.size for array in arrays))

    result = y.regr.trend(by="month", errors=errors)
    with Callback(posttask=note):
        found = result.compute(scheduler="sync")
    assert_same(found, y.compute().regr.trend(by="month", errors=errors))
    assert 0 < max(held) < 0.2 * y.size


def test_thin_chunks_are_joined():
    data = da.zeros((36_500, 180, 360), chunks=(1, 180, 360), dtype="float32")
    y = xr.DataArray(data, {"time": dates(36_500, "D")}, ["time", "lat", "lon"])
    with no_computing():
        graph = y.regr.trend(seasonal=False).slope.data.dask
    assert sum(len(layer) for name, layer in graph.layers.items() if "xregr" in name) < 36_500 / 10


@pytest.fixture
def small_bands(monkeypatch):
    """Room for the 100-step series of 2 cells in a part, and of 6 in a band."""
    monkeypatch.setattr(bands, "PART_BYTES", 2 * 800)
    monkeypatch.setattr(bands, "BAND_BYTES", 6 * 800)


@pytest.mark.usefixtures("small_bands")
@pytest.mark.parametrize(
    ("chunks", "reads"),
    [
        ({"time": 20}, 5 * 4),
        ({"time": 20, "lat": 2}, 10 * 2),
        ({"lat": 1}, 4),
        ({"time": 50, "lat": 1, "lon": 3}, 16),
    ],
)
def test_whole_series_are_gathered_in_bands(chunks, reads):
    y = field(100, (4, 6))
    chunked, log = counting_reads(y, chunks)
    assert_same(chunked.regr.trend(method="theil-sen"), y.regr.trend(method="theil-sen"))
    assert len(log) == reads


@pytest.mark.usefixtures("small_bands")
def test_too_many_readings_are_refused_with_chunks_that_work():
    y = field(100, (10, 12))
    with pytest.raises(ValueError, match=r"20 times.*chunks=") as refusal:
        y.chunk(time=20).regr.trend(method="theil-sen")
    advised = eval(str(refusal.value).partition("chunks=")[2].rstrip("."))
    assert_same(
        y.chunk(time=20, **advised).regr.trend(method="theil-sen"), y.regr.trend(method="theil-sen")
    )
