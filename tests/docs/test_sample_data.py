from pathlib import Path

import pytest
import xarray as xr

SAMPLES = Path(__file__).parents[2] / "sample_data"


@pytest.mark.parametrize(
    ("file", "name", "shape", "units", "years"),
    [
        ("soi_darwin.nc", "soi", (1776,), "1", [1866, 2013]),
        ("ostia_sst.nc", "sst", (54, 18, 432), "K", [2006, 2010]),
        ("a1b_air_temperature.nc", "tas", (240, 37, 49), "K", [1860, 2099]),
        ("seattle_weather.nc", "precipitation", (1461,), "mm", [2012, 2015]),
        ("seattle_weather.nc", "temp_max", (1461,), "degC", [2012, 2015]),
        ("seattle_weather.nc", "temp_min", (1461,), "degC", [2012, 2015]),
        ("seattle_weather.nc", "wind", (1461,), "m s-1", [2012, 2015]),
    ],
)
def test_samples_are_as_documented(file, name, shape, units, years):
    data = xr.load_dataset(SAMPLES / file)
    assert data[name].shape == shape
    assert data[name].units == units
    assert data[name].long_name
    assert data.time.dt.year.values[[0, -1]].tolist() == years
    assert not [key for key in data.variables if key.startswith("forecast")]


def test_the_station_covers_a_century_and_a_half():
    data = xr.load_dataset(SAMPLES / "central_park_daily.nc")
    assert data.time.dt.year.values[[0, -1]].tolist() == [1869, 2023]
    assert (data.temp_max.units, data.precip.units) == ("degF", "inch")
    assert data.temp_max.count() == 56513


@pytest.mark.parametrize(
    ("file", "calendar"),
    [("ostia_sst.nc", "proleptic_gregorian"), ("a1b_air_temperature.nc", "360_day")],
)
def test_grids_keep_their_calendar_and_time_bounds(file, calendar):
    data = xr.load_dataset(SAMPLES / file)
    assert data.time.dt.calendar == calendar
    assert data[data.time.bounds].shape == (data.time.size, 2)
