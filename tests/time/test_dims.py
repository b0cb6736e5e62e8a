"""Dates in a side coordinate, or in the levels of a stacked dimension."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from xarray.groupers import SeasonGrouper

import xregr
from tests.archives import result_of
from tests.core_verbs import VERBS, variables
from tests.support import dates, field, series
from tests.time.support import decode_time
from xregr.time.decoding import time_variable
from xregr.time.dims import time_dim

PLAIN = field(48)
INDEX = series(np.random.default_rng(1).standard_normal(60), dates(60, start="1999-06"))


def wrf(data):
    return data.rename(time="XTIME").swap_dims(XTIME="Time").drop_indexes("XTIME", errors="ignore")


def nemo(data, counter=None):
    data = wrf(data).rename(Time="time_counter", XTIME="time_centered")
    data = data.assign_coords(time_instant=data.time_centered + np.timedelta64(40, "D"))
    size = data.sizes["time_counter"]
    return data if counter is None else data.assign_coords(time_counter=counter * np.arange(size))


def rows(data, dim, name, labels):
    return wrf(data).rename(Time=dim, XTIME=name).assign_coords({dim: labels})


def undecoded(data):
    minutes = (data.time.values - np.datetime64("1999-01-01")) / np.timedelta64(1, "m")
    return wrf(data).assign_coords(XTIME=("Time", minutes, {"units": "minutes since 1999-01-01"}))


LAYOUTS = {
    "WRF": wrf,
    "WRF, undecoded": undecoded,
    "NEMO": nemo,
    "NEMO, counted": lambda data: nemo(data, 1),
    "NEMO, zeros": lambda data: nemo(data, 0.0),
    "any name": lambda data: wrf(data).rename(XTIME="when"),
    "observations": lambda data: wrf(data).rename(Time="obs", XTIME="time"),
    "numbered rows": lambda data: rows(data, "index", "time", np.arange(data.sizes["time"])),
    "lead times": lambda data: rows(data, "step", "valid_time", (data.time - data.time[0]).values),
    "any names": lambda data: wrf(data).rename(Time="t", XTIME="dates"),
    "year and month": lambda data: data.assign_coords(
        year=data.time.dt.year, month=data.time.dt.month
    ).drop_vars("time").set_index(time=["year", "month"]),
}  # fmt: skip
each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def assert_same_values(found, expected):
    for a, b in zip(variables(found), variables(expected), strict=True):
        assert_allclose(a, b, atol=1e-10)


@each_layout
@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
def test_every_verb_goes_by_the_dates(layout, verb):
    y, expected = layout(PLAIN), verb(PLAIN, INDEX)
    assert_same_values(verb(y, INDEX), expected)
    assert_same_values(verb(y.chunk({y.dims[0]: 20}), layout(INDEX)), expected)
    assert_same_values(verb(PLAIN, layout(INDEX)), expected)


@each_layout
def test_records_of_one_length_pair_by_date_and_not_by_position(layout):
    y, x = layout(INDEX[:48]), layout(INDEX[12:])
    assert xregr.corr_test(y, x).n == 36
    assert_allclose(xregr.corr(y, x), 1)
    assert_allclose(xregr.corr(y, layout(INDEX.shift(time=-2)[5:]), lag=2), 1)
    assert_allclose(*xregr.align(y, x))


@each_layout
@pytest.mark.parametrize("options", [{"by": "season"}, {"window": 12}, {"method": "theil-sen"}])
def test_options_go_by_the_dates(layout, options):
    assert_allclose(layout(INDEX).regr.trend(**options).slope, INDEX.regr.trend(**options).slope)


@each_layout
def test_a_trend_is_predicted_at_the_dates(layout):
    trend = INDEX.regr.trend()
    assert_allclose(trend.regr.predict(layout(PLAIN)), trend.regr.predict(PLAIN))


@each_layout
def test_xarrays_groupers_go_by_the_dates(layout):
    found, expected = (
        data.regr.trend(by=SeasonGrouper(["DJF", "JJAS"])).slope for data in (layout(INDEX), INDEX)
    )
    assert_allclose(found, expected)


def test_groups_go_by_a_side_coordinate_and_its_bounds():
    edges = dates(49)
    model = wrf(PLAIN.assign_coords(time=("time", edges[1:], {"bounds": "b"}))).to_dataset()
    model["b"] = ("Time", "ends"), np.c_[edges[:-1], edges[1:]]
    expected = PLAIN.regr.trend(by="time.month").slope
    for by in ("XTIME.month", "Time.month", "month"):
        assert_allclose(model.regr.trend(by=by).tas_slope, expected)


def test_dates_that_are_a_data_variable_count():
    text = np.char.replace(PLAIN.time.values.astype("M8[s]").astype("S19"), b"T", b"_")
    with_text = wrf(PLAIN).drop_vars("XTIME").to_dataset().assign(Times=("Time", text))
    for model in (undecoded(PLAIN).to_dataset().reset_coords("XTIME"), with_text):
        assert_allclose(model.regr.fit(INDEX).tas_slope, PLAIN.regr.fit(INDEX).slope)
        assert (decode_time(model)[time_variable(model)].values == PLAIN.time.values).all()


@pytest.mark.parametrize("name", ["numbered rows", "lead times", "any names", "observations"])
def test_the_command_reads_side_dates(tmp_path, name):
    LAYOUTS[name](INDEX.rename("v")).to_netcdf(tmp_path / "a.nc")
    found = result_of("trend", tmp_path / "a.nc", folder=tmp_path)
    assert_allclose(found.v_slope, INDEX.regr.trend().slope)


def test_a_table_from_pandas_goes_by_its_dates():
    table = INDEX.rename("v").to_dataframe().reset_index().to_xarray()
    assert_allclose(table.regr.trend().v_slope, INDEX.regr.trend().slope)
    dated = table.set_coords("time").v
    assert_allclose(dated.regr.corr(table.v[7:]), 1)
    assert_allclose(table.v[7:].regr.corr(dated), 1)


def test_two_side_coordinates_that_differ_are_refused():
    y = wrf(INDEX).rename(XTIME="begin")
    y = y.assign_coords(end=y.begin + np.timedelta64(40, "D"))
    with pytest.raises(ValueError, match=r"any of \['begin', 'end'\]"):
        y.regr.trend()
    assert y.assign_coords(Time=y["begin"].variable).regr.trend().slope == INDEX.regr.trend().slope


def test_a_date_for_each_station_is_no_time_axis():
    y = PLAIN[..., 0].drop_vars(["lat", "lon"]).rename(lat="station")
    y = y.assign_coords(date=("station", dates(3, "D")))
    assert_allclose(xregr.corr(y, y.assign_coords(date=y.date[::-1].variable)), [1, 1, 1])


def test_other_stacked_dimensions_named_time_pair_by_their_labels():
    y = field(10, gaps=0).rename(time="start").stack(time=["start", "lat"])
    for x in (y, y[:, 4:], y[:, ::-1].chunk(time=7)):
        assert_allclose(xregr.corr(y, x), np.ones(4))
    for call in (y.regr.trend, y.regr.autocorr):
        with pytest.raises(ValueError, match="is stacked"):
            call()


@pytest.mark.parametrize("dim", ["lag", "x", "window"])
def test_whole_numbers_without_dates_beside_them_are_no_time(dim):
    assert time_dim(xr.DataArray([1.0, 2, 3], {dim: [1, 2, 3]})) is None


def test_a_numbered_dimension_without_dates_is_not_time():
    y = INDEX * xr.DataArray([1.0, 2.0, 3.0], {"gauge": [7, 8, 9]})
    assert_allclose(y.regr.fit(INDEX).regr.predict(INDEX).transpose(*y.dims), y)
    untimed = y.drop_vars("time").rename(time="sample")
    with pytest.raises(ValueError, match="choose dim="):
        untimed.regr.corr(untimed)
