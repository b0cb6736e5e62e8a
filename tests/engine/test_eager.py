"""In memory, how the work is cut and shared changes no result."""

import tracemalloc

import dask
import numpy as np
import pytest
import xarray as xr

from tests.support import assert_same, field, series
from xregr.engine import steps


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("order", [("time", "lat", "lon"), ("lon", "time", "lat")])
def test_groups_that_share_threads_are_as_each_alone(threads, order):
    y = field(240, (110, 120), gaps=0).transpose(*order)
    with dask.config.set(num_workers=threads):
        together = y.regr.trend(by="month")
    for month in (1, 12):
        alone = y.sel(time=y.time.dt.month == month).regr.trend()
        assert_same(together.slope.sel(month=month, drop=True).variable, alone.slope.variable)
        assert_same(together.pvalue.sel(month=month, drop=True).variable, alone.pvalue.variable)


@pytest.mark.parametrize("share", [0.5, 1])
def test_empty_cells_are_not_finished_one_by_one(share, monkeypatch):
    y, x = field(30, (40, 50), gaps=0.1), series(np.arange(30) % 7)
    y = y.where(xr.DataArray(np.random.default_rng(0).random((40, 50)) > share, dims=y.dims[1:]))
    y[0, :5] = np.nan
    expected = xr.concat([y[:, k : k + 10].regr.fit(x) for k in range(0, 40, 10)], "lat")

    finished, report = [], steps.report
    monkeypatch.setattr(steps, "report", lambda *a: finished.append(own := report(*a)) or own)
    assert_same(y.regr.fit(x), expected)
    assert sum(len(own["n"]) for own in finished) == y.notnull().any("time").sum() + 1


def test_lags_of_a_field_that_is_copied_are_not_held_together():
    x, y = field(600, (60, 120), gaps=0).drop_isel(time=[7, 90]), series(np.arange(600.0) % 7)
    y.regr.corr(x[:, :2])
    tracemalloc.start()
    y.regr.corr(x, lag=range(12))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * x.nbytes
