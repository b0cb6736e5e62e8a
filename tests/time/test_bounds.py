"""Means stamped at the ends of their time bounds give what plainly dated ones do."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from tests.archives import run
from tests.support import dates, field

PLAIN = field(time=dates(60, calendar="noleap")).to_dataset()
EDGES = dates(61, calendar="noleap")
STAMPED = PLAIN.assign_coords(time=("time", EDGES[1:], {"bounds": "time_bnds"})).assign(
    time_bnds=(("time", "ends"), np.stack([EDGES[:-1], EDGES[1:]], axis=1))
)
GROUPINGS = ["time.month", "time.season", "time.year", xr.groupers.SeasonGrouper(["DJF", "JJAS"])]


@pytest.mark.parametrize("by", GROUPINGS, ids=str)
def test_groups_go_by_the_bounds(by):
    found, expected = (data.regr.trend(by=by, seasonal=False) for data in (STAMPED, PLAIN))
    assert_allclose(found.tas_slope, expected.tas_slope)
    with pytest.raises(ValueError, match="lost its time bounds"):
        STAMPED.tas.regr.trend(by=by)


@pytest.mark.parametrize("by", ["month", "season"])
def test_a_prediction_takes_the_line_of_the_month_within_the_bounds(by):
    trend = STAMPED.regr.trend(by=by)
    found = trend.regr.predict(STAMPED)
    assert_allclose(found.tas, PLAIN.regr.trend(by=by).regr.predict(PLAIN).tas)
    assert set(found.coords) == set(PLAIN.coords)
    with pytest.raises(ValueError, match="lost its time bounds"):
        trend.regr.predict(STAMPED.tas)


def test_a_shortened_result_keeps_its_bounds():
    index = PLAIN.tas[6:40, 0, 0].fillna(0).drop_vars(["lat", "lon"])
    expected = STAMPED.time_bnds[6:40]
    aligned, other = STAMPED.regr.align(index.to_dataset(name="index"), drop=False)
    for result in (aligned, other, STAMPED.regr.corr(index, window=12)):
        xr.testing.assert_equal(result.time_bnds, expected)
    assert_allclose(aligned.regr.corr(index).tas, PLAIN.regr.corr(index).tas)


def test_aligned_records_never_keep_the_bounds_of_other_stamps():
    y = PLAIN.tas[6:40].copy()
    y["time"] = y.time.assign_attrs(bounds="time_bnds")
    assert "time_bnds" not in y.regr.align(STAMPED)[1]


def test_running_trends_predict_by_period_whatever_the_stamps():
    options = {"window": 12, "min_count": 6, "seasonal": False}
    expected = PLAIN.regr.trend(**options).regr.predict(PLAIN).tas
    elsewhere = PLAIN.assign_coords(time=dates(60, "ME"))
    for fitted, new in [(STAMPED, STAMPED), (STAMPED, PLAIN), (PLAIN, STAMPED), (PLAIN, elsewhere)]:
        found = fitted.regr.trend(**options).regr.predict(new).tas
        assert_allclose(found, expected)
        assert set(found.coords) == set(PLAIN.coords)


def test_the_command_refuses_an_archive_that_lacks_some_bounds_that_it_needs(tmp_path):
    paths = [tmp_path / "early.nc", tmp_path / "late.nc"]
    encoding = {"time": {"units": "days since 2000-01-01"}}
    STAMPED.isel(time=slice(24)).to_netcdf(paths[0], encoding=encoding)
    STAMPED.isel(time=slice(24, 40)).drop_vars("time_bnds").to_netcdf(paths[1])
    outcome = run("trend", *paths, "-o", tmp_path / "out.nc")
    assert outcome.exit_code != 0
    assert "late.nc has no time bounds" in outcome.stderr
