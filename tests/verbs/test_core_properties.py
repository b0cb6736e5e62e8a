"""What must not matter to any verb: chunks, order, dtype, offsets, and how a gap is written."""

import tracemalloc

import dask
import dask.array
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import xregr
from tests.core_verbs import VERBS, each_verb, variables
from tests.support import assert_same, counting_reads, dates, field, no_computing

pytestmark = pytest.mark.usefixtures("unjoined")
few = settings(max_examples=8)
seeds = st.integers(0, 999)


@st.composite
def cases(draw, verb):
    """y, x and options."""
    freq, steps = draw(st.sampled_from([("YS", 17), ("MS", 50), ("10D", 90)]))
    time, seed, gaps = dates(steps, freq), draw(seeds), draw(st.sampled_from([0.2, 0]))
    y, x, weights = (field(steps, gaps=gaps, seed=seed + k, time=time) for k in range(3))
    x, weights = (r[:, 0, 0].drop_vars(["lat", "lon"]) if draw(st.booleans()) else r
                  for r in (x, abs(weights) + 0.1))  # fmt: skip
    options = {"weights": draw(st.sampled_from([None, weights]))}
    if verb is not VERBS["anomalies"]:
        options["seasonal"] = draw(st.booleans())
    if verb in (VERBS["fit"], VERBS["trend"], VERBS["corr_test"]):
        options["errors"] = draw(st.sampled_from(["auto", "iid", "ar1"]))
    return y, x, options


def chunked(draw, record):
    chunks = {}
    for dim, size in record.sizes.items():
        cuts = draw(st.sets(st.integers(1, size - 1), max_size=4 if dim == "time" else 1))
        chunks[dim] = tuple(np.diff([0, *sorted(cuts), size]).tolist())
    return record.chunk(chunks)


@each_verb
@few
@given(data=st.data())
def test_any_chunks_and_order_equal_eager(verb, data):
    y, x, options = data.draw(cases(verb))
    expected = verb(y, x, **options)
    rng = np.random.default_rng(data.draw(seeds))
    if data.draw(st.booleans()):
        y, x = (r[rng.permutation(len(r))] for r in (y, x))
    y = y.transpose(*rng.permutation(y.dims).tolist()).copy()
    y = y.copy(data=np.ascontiguousarray(y))
    with no_computing():
        lazy = verb(chunked(data.draw, y), chunked(data.draw, x), **options)
    assert all(output.chunks is not None for output in variables(lazy))
    for result in (verb(y, x, **options), lazy.compute()):
        assert_same(result.sortby("time") if "time" in result.dims else result, expected)


@each_verb
def test_many_cells_in_chunks_equal_eager(verb):
    y, x = field(36, (70, 65)), field(36, (70, 65), seed=1)
    assert_same(verb(y.chunk(time=13), x.chunk(time=20, lat=66)), verb(y, x), atol=1e-9)


@each_verb
@few
@given(data=st.data())
def test_float32_equals_its_float64_copy(verb, data):
    y, x, options = data.draw(cases(verb))
    y, x = y.astype("f4"), x.astype("f4")
    got, expected = verb(y, x, **options), verb(y.astype("f8"), x.astype("f8"), **options)
    assert_same(got, expected, rtol=2e-7 if "time" in got.dims else 1e-9)


@each_verb
@few
@given(data=st.data(), offset=st.sampled_from([1e3, -1e6, 1e9]))
def test_large_offsets_change_nothing(verb, data, offset):
    y, x, options = data.draw(cases(verb))
    y, x = y + offset, x - offset
    got, expected = verb(y, x, **options), verb(y - offset, x + offset, **options)
    if isinstance(got, xr.Dataset):
        moving = ["intercept", "intercept_stderr", "intercept_pvalue", "x_mean", "y_mean"]
        got, expected = (r.drop_vars(moving, errors="ignore") for r in (got, expected))
    assert_same(got, expected, atol=1e-9)


@pytest.mark.parametrize("name", ["cov", "corr", "corr_test", "linregress", "fit", "trend"])
def test_each_chunk_is_read_once_for_all_outputs(name):
    y, reads = counting_reads(field(), {"time": 10, "lat": 2})
    VERBS[name](y, field(seed=1), seasonal=False).compute()
    assert len(reads) == y.data.npartitions


def peak_memory(job):
    job()
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["corr", "fit", "trend"])
@pytest.mark.parametrize("lazy", [False, True])
def test_reductions_take_no_extra_memory_with_length(name, lazy):
    peaks, cells = [], 1000
    for steps in (1200, 4800):
        values = dask.array.random.default_rng(0).random((steps, cells), chunks=(300, cells))
        time = dates(steps, start="1700")
        y = xr.DataArray(values if lazy else values.compute(), {"time": time}, ["time", "cell"])
        x = y.time.copy(data=np.sin(np.arange(steps)))
        with dask.config.set(scheduler="synchronous"):
            peaks.append(peak_memory(lambda y=y, x=x: VERBS[name](y, x).compute()))
    assert peaks[1] - peaks[0] < 0.3 * 3600 * cells * 8


def test_the_accessor_is_the_function():
    assert_same(field().regr.fit(field(seed=1)), xregr.fit(field(), field(seed=1)))
