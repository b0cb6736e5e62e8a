"""A control run's drift, evaluated on a synthetic run that branched from it in its year 201."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from tests.support import dates, series


def drift(freq="YS", start="0001-01-01"):
    steps = 400 * (12 if freq == "MS" else 1)
    control = series(np.arange(1.0 * steps), dates(steps, freq, start, "noleap"))
    return control.regr.trend(seasonal=False)


def run(freq="YS", **attrs):
    data = series(np.zeros(36), dates(36, freq, "1850-01-01", "noleap"), "tas").to_dataset()
    data.time.encoding["units"] = "days since 1850-01-01"
    known = {"branch_time_in_parent": np.float64(73000), "parent_time_units": "days since 0001-1-1"}
    return data.assign_attrs({k: v for k, v in (known | attrs).items() if v is not None})


@pytest.mark.parametrize(("freq", "first"), [("YS", 200), ("MS", 2400)])
@pytest.mark.parametrize(
    "attrs",
    [
        {},
        {"branch_time_in_parent": "73000.0D0"},
        {"branch_time_in_parent": 0.0, "parent_time_units": "days since 0201-01-01 00:00:00"},
        {"branch_time_in_parent": 72000, "parent_time_units": "days since 0001-01-01 (360_day)"},
    ],
)
def test_a_branch_time_is_read_in_the_parents_units(freq, first, attrs):
    child = run(freq, **attrs)
    for x in (child, child.chunk(time=7)):
        found = drift(freq).regr.predict(x, offset=child.branch_time_in_parent)
        assert_allclose(found, first + np.arange(36))


def test_a_run_that_was_cut_keeps_its_branch():
    child = run(branch_time_in_child=0.0).isel(time=slice(10, None))
    assert_allclose(drift().regr.predict(child, offset=73000.0), 210 + np.arange(26))


def test_no_offset_is_not_a_branch_time_of_zero():
    assert_allclose(drift().regr.predict(run(branch_time_in_parent=0.0))[0], 1849)


@pytest.mark.parametrize(
    ("x", "offset", "message"),
    [
        (run().tas, run().branch_time_in_parent, "counts years"),
        (run().tas, np.float64(0), "counts years"),
        (run().tas, 181.0, "counts years"),
        (run(parent_time_units=None), 73000.0, "no 'parent_time_units'"),
        (run(branch_time_in_child=674885.0), 73000.0, "'branch_time_in_child' is"),
    ],
)
def test_days_are_never_read_as_years(x, offset, message):
    with pytest.raises(ValueError, match=message):
        drift().regr.predict(x, offset=offset)
    assert_allclose(drift().regr.predict(x, offset="0201-01-01"), 200 + np.arange(36))


def test_years_that_reach_the_fitted_run_are_years():
    assert_allclose(drift(start="3000-01-01").regr.predict(run().tas, offset=1200)[0], 50)


@pytest.mark.parametrize("days", [0.0, 181.0, 73000.0])
def test_a_variable_finds_its_branch_time_in_its_file(tmp_path, days):
    attrs = {"branch_time_in_parent": days, "parent_time_units": "days since 1800-01-01"}
    run("MS", **attrs).to_netcdf(tmp_path / "run.nc")
    child = xr.load_dataset(tmp_path / "run.nc")
    found = drift("MS", "1800-01-01").regr.predict(child.tas - 1, offset=days)
    assert_allclose(found, round(days / 365 * 12) + np.arange(36), atol=1e-8)


@pytest.mark.parametrize("labels", [{"name": "branch_time"}, {"attrs": {"units": "days"}}])
def test_an_array_that_says_it_counts_days_is_refused(labels):
    with pytest.raises(ValueError, match="counts years, but is"):
        drift(start="1800-01-01").regr.predict(run().tas, offset=xr.DataArray(31.0, **labels))


@pytest.mark.parametrize("period", ["year", "JJA", "month"])
def test_a_branch_is_still_found_after_aggregating_saving_and_cutting(period, tmp_path):
    control = series(np.arange(4800.0), dates(4800, "MS", "0001-01-01", "noleap"))
    means = control.regr.aggregate(period)
    run("MS", branch_time_in_child=0.0).regr.aggregate(period).to_netcdf(tmp_path / "run.nc")
    (dim,), a_year = means.dims, len(means) // 400
    child = xr.load_dataset(tmp_path / "run.nc").isel({dim: slice(a_year, None)})
    found = means.regr.trend(seasonal=False).regr.predict(child, offset="branch")
    assert_allclose(found, means[201 * a_year : 203 * a_year])


def test_a_branch_time_is_refused_where_no_calendar_is_known():
    child = run().groupby("time.year").mean(keep_attrs=True)
    with pytest.raises(ValueError, match="which calendar"):
        series(np.arange(400.0), 1000 + np.arange(400)).regr.trend().regr.predict(
            child, offset="branch"
        )
