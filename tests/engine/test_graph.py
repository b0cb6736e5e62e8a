"""What a lazy result's graph holds."""

import dask
import numpy as np
import pytest
from dask.base import tokenize

import xregr
from tests.core_verbs import VERBS
from tests.support import assert_same, field
from xregr.engine import bands

REFILLED = VERBS | {
    "lags": lambda y, x, **options: xregr.corr(y, x, lag=[0, 1], **options),
    "curve": lambda y, x, **options: xregr.fit(y, x, degree=2, **options),
    "ranks": lambda y, x, **_: xregr.corr(y, x, method="spearman"),
    "swapped": lambda y, x, **options: xregr.fit(x, y, **options),
    "predict": lambda y, x, **options: xregr.fit(y, x, **options).regr.predict(x),
    "align": lambda y, x, **_: xregr.align(y, x, drop=False)[1],
}


@pytest.mark.parametrize("verb", REFILLED.values(), ids=REFILLED)
def test_a_lazy_result_keeps_the_values_of_its_call(verb):
    y, x = field(), field(seed=1)[:, 0, 0].drop_vars(["lat", "lon"])
    weights = abs(x)
    expected, lazy = verb(y, x, weights=weights), verb(y.chunk(time=20), x, weights=weights)
    expected = expected.copy(deep=True)
    x.values[:], weights.values[:] = np.arange(60), 1
    assert_same(lazy, expected)


def test_a_key_has_one_definition_in_all_results(monkeypatch):
    monkeypatch.setattr(bands, "PART_BYTES", 2 * 800)
    monkeypatch.setattr(bands, "BAND_BYTES", 6 * 800)
    y, seen, shared = field(100, (4, 6)).chunk(time=20), {}, 0
    for result in (
        y.regr.describe(median=True),
        y.regr.describe(mode=True),
        y.regr.describe(),
        y.regr.describe(["lon", "time"]),
        y.regr.trend(method="theil-sen", seasonal=False),
        y.regr.trend(),
    ):
        for key, task in dict(result.__dask_graph__()).items():
            if str(key[0]).startswith(("join-", "cut-")):
                shared += key in seen
                assert seen.setdefault(key, tokenize(task)) == tokenize(task), key
    assert shared


@pytest.mark.usefixtures("unjoined")
def test_a_second_reading_has_the_annotations_of_the_first():
    with dask.annotate(retries=3, priority=lambda key: key[1]):
        y = field().chunk(time=20) * 2
    with dask.annotate(retries=1):
        graph = y.regr.detrend().data.dask
    (layer,) = (layer for name, layer in graph.layers.items() if name.startswith("xregr-"))
    copies = [key for key in layer if key[0].startswith(f"{y.data.name}-")]
    assert copies and {layer.annotations["retries"](key) for key in copies} == {3}
    assert {layer.annotations["priority"](key) for key in copies} == {0, 1, 2}
    assert {layer.annotations["retries"](key) for key in layer if "write" in key[0]} == {1}
