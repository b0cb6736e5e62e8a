"""Means stamped at the ends of their time bounds give what plainly dated ones do."""

import pickle

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from tests.archives import run
from tests.support import dates, field, series
from xregr import open_archive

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


def saved(path, freq, calendar="standard", at_end=True, rows=slice(None)):
    """Writes 48 means with bounds, and returns them on the starts of their periods."""
    edges = dates(49, freq, calendar=calendar)
    plain = series(np.random.default_rng(0).standard_normal(48), edges[:-1], "v")
    stamps = ("time", edges[1:] if at_end else edges[:-1], {"bounds": "b"})
    model = plain.to_dataset().assign_coords(time=stamps)
    model["b"] = ("time", "ends"), np.c_[edges[:-1], edges[1:]]
    model.isel(time=rows).to_netcdf(path, encoding={"time": {"units": "days since 2000-01-01"}})
    return plain


@pytest.mark.parametrize("opening", [{}, {"chunks": {"time": 9}}, {"decode_times": False}])
@pytest.mark.parametrize("calendar", ["standard", "noleap"])
@pytest.mark.parametrize("freq", ["D", "MS", "YS"])
def test_an_array_finds_its_bounds_in_its_file(tmp_path, freq, calendar, opening):
    plain = saved(tmp_path / "a.nc", freq, calendar)
    with xr.open_dataset(tmp_path / "a.nc", **opening) as model:
        for part in (model.v, 2 * model.v[11:35], model[["v"]].isel(time=slice(40)).v):
            assert_allclose(part.regr.corr(plain), 1)
            assert_allclose(plain.regr.corr(part), 1)
        if freq == "MS":
            found, expected = (data[11:47].regr.trend(by="month") for data in (model.v, plain))
            assert_allclose(found.slope, expected.slope)


def test_equal_stamps_of_two_files_may_be_different_months(tmp_path):
    saved(tmp_path / "ends.nc", "MS", rows=slice(3, 30))
    saved(tmp_path / "starts.nc", "MS", at_end=False, rows=slice(4, 31))
    ends, starts = (xr.load_dataset(tmp_path / name).v for name in ("ends.nc", "starts.nc"))
    assert_allclose(ends.regr.corr(starts), 1)


@pytest.mark.parametrize("freq", ["MS", "YS"])
@pytest.mark.parametrize("at_end", [True, False])
def test_stamps_that_the_file_cannot_place_are_refused(tmp_path, freq, at_end):
    paths = [tmp_path / "a.nc", tmp_path / "b.nc"]
    for path, rows in zip(paths, (slice(20), slice(20, None)), strict=True):
        plain = saved(path, freq, at_end=at_end, rows=rows)
    joined = xr.concat([xr.load_dataset(path).v for path in paths], "time")[5:40]
    if not at_end:
        assert_allclose(joined.regr.corr(plain), 1)
        paths[0].unlink()
    with pytest.raises(ValueError, match="lost its time bounds"):
        joined.regr.corr(plain)


@pytest.mark.filterwarnings("ignore:Variable time has datetime type")
@pytest.mark.parametrize("decode_times", [True, False])
def test_bounds_in_their_own_units_have_the_calendar_of_their_time(decode_times, tmp_path):
    STAMPED.to_netcdf(
        tmp_path / "a.nc", encoding={"time_bnds": {"units": "hours since 1900-01-01"}}
    )
    saved = xr.load_dataset(tmp_path / "a.nc", decode_times=decode_times)
    expected = PLAIN.tas.regr.aggregate("JJAS")
    for found in (saved.regr.aggregate("JJAS").tas, saved.tas.regr.aggregate("JJAS")):
        xr.testing.assert_allclose(found, expected)


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_a_field_of_an_archive_keeps_the_bounds_of_every_file(tmp_path):
    for i in range(3):
        part = STAMPED.isel(time=slice(20 * i, 20 * i + 20))
        part.to_netcdf(tmp_path / f"{i}.nc", encoding={"time": {"units": "days since 2000-01-01"}})
    tas = open_archive(tmp_path).tas
    for rows in (slice(None), slice(24, None)):
        found, expected = (own[rows].regr.aggregate("JJAS") for own in (tas, PLAIN.tas))
        xr.testing.assert_allclose(found, expected)
    tas.regr.anomalies().to_netcdf(tmp_path / "out.nc")
    tas.to_zarr(tmp_path / "out.zarr")
    assert_allclose(xr.load_dataarray(tmp_path / "out.nc"), PLAIN.tas.regr.anomalies(), atol=1e-9)
    tas.to_netcdf(tmp_path / "copy.nc", encoding={"time": tas.time.encoding})
    again = pickle.loads(pickle.dumps(tas.copy(deep=True)))
    xr.testing.assert_allclose(again.regr.aggregate("JJAS"), PLAIN.tas.regr.aggregate("JJAS"))


@pytest.mark.parametrize("fill", [np.nan, -9999.0])
@pytest.mark.parametrize("row", [0, 10])
@pytest.mark.parametrize("opener", [open_archive, xr.open_dataset])
def test_missing_bounds_are_no_dates(fill, row, opener, tmp_path):
    days = (dates(61) - dates(61)[0]).days.values.astype(float)
    edges = np.column_stack([days[:-1], days[1:]])
    edges[row] = np.nan

    def saved(name, stamps):
        time = ("time", stamps, {"units": "days since 2000-01-01", "bounds": "edges"})
        data = xr.Dataset({"y": ("time", np.arange(60) / 12), "edges": (("time", "end"), edges)})
        data.assign_coords(time=time).to_netcdf(name, encoding={"edges": {"_FillValue": fill}})
        return name

    for stamps in (days[:-1], days[:-1] + 14):
        with opener(saved(tmp_path / "within.nc", stamps)) as data:
            assert_allclose([data.y.regr.trend().slope, data.regr.trend().y_slope], 1)
    ends = saved(tmp_path / "ends.nc", days[1:])
    with pytest.raises(ValueError, match="bounds of 1 step"):
        opener(ends).regr.trend()
    with pytest.raises(ValueError, match="time bounds"):
        opener(ends).y[3:].regr.aggregate("JJAS")


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
def test_a_field_of_a_store_is_not_read_a_month_off(tmp_path):
    STAMPED.to_zarr(tmp_path / "a.zarr", encoding={"time": {"units": "days since 2000-01-01"}})
    with pytest.raises(ValueError, match="lost its time bounds"):
        xr.open_zarr(tmp_path / "a.zarr").tas[3:].regr.aggregate("JJAS")
