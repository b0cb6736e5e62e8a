"""aggregate, against CDO, xarray and counting by hand. All records here are synthetic."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.cdo import cdo, needs_cdo
from tests.support import assert_same, counting_reads, dates, field, no_computing, series

HOWS = ["mean", "sum", "max", "min"]
SEASONS = ["DJF", "MAM", "JJA", "SON"]


def ones(time):
    return series(np.ones(len(time)), time)


def end_stamped(y, edges):
    data = y.assign_coords(time=edges[1:]).to_dataset()
    data["time_bnds"] = (("time", "bnds"), np.column_stack([edges[:-1], edges[1:]]))
    data.time.attrs["bounds"] = "time_bnds"
    return data


@needs_cdo
@pytest.mark.parametrize("how", HOWS)
@pytest.mark.parametrize(
    ("period", "operator"), [("day", "day"), ("month", "mon"), ("year", "year")]
)
def test_equals_cdo(tmp_path, period, operator, how):
    y = field(1500, (2, 3), time=dates(1500, "12h"))
    expected = cdo(tmp_path, operator + how, y.to_dataset()).tas
    assert_allclose(y.regr.aggregate(period, how, coverage=0), expected, atol=1e-12)


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day", "all_leap", "julian"])
@pytest.mark.parametrize(("period", "rule"), [("month", "MS"), ("ONDJFMAMJJAS", "YS-OCT")])
def test_equals_xarray_on_every_calendar(calendar, period, rule):
    y = field(1300, (2, 2), gaps=0.08, time=dates(1300, "D", calendar=calendar))
    whole = ones(dates(2500, "D", "1999-01-01", calendar)).resample(time=rule).sum()
    groups = y.resample(time=rule)
    expected = groups.mean().where(groups.count() >= 0.9 * whole - 1e-9)
    assert 0 < expected.isnull().mean() < 1
    found = y.regr.aggregate(period)
    assert_allclose(found, expected)
    if period == "month":
        assert_array_equal(found.time, expected.time)
    else:
        assert_array_equal(found.year, expected.time.dt.year + 1)


@given(
    st.sampled_from(HOWS),
    st.sampled_from(["month", "year", "NDJFM", ["JJA", "JJAS", "Feb"]]),
    st.sampled_from([3, 40, 400]),
    st.sampled_from(["ascending", "descending", "shuffled"]),
    st.permutations(["time", "lat", "lon"]),
)
def test_chunks_order_and_layout_change_nothing(how, period, chunk, order, dims):
    y = field(800, (2, 3), gaps=0.05, time=dates(800, "D"))
    expected = y.regr.aggregate(period, how, 0.9)
    rows = {"ascending": np.arange(800), "descending": np.arange(800)[::-1]}.get(
        order, np.random.default_rng(0).permutation(800)
    )
    y = y[rows].transpose(*dims)
    y = y.copy(data=np.ascontiguousarray(y))
    assert_same(y.regr.aggregate(period, how, 0.9), expected)
    with pytest.MonkeyPatch.context() as patch, no_computing():
        patch.setattr("xregr.engine.lazy.piece_size", lambda cells, *_: 20 * cells)
        patch.setattr("xregr.engine.binning._TILE", 500)
        lazy = y.chunk(time=chunk, lon=2).regr.aggregate(period, how, 0.9)
        assert_same(y.regr.aggregate(period, how, 0.9), expected)
    assert_same(lazy, expected)


def test_a_winter_belongs_to_the_year_that_it_ends_in():
    y = series(np.arange(36.0))
    found = y.regr.aggregate(["DJF", "Sep", "NDJ"])
    assert found.dims == ("season", "year")
    assert found.year.values.tolist() == [2000, 2001, 2002, 2003]
    nan = np.nan
    assert_allclose(found, [[nan, 12, 24, nan], [8, 20, 32, nan], [nan, 11, 23, nan]])


def test_dropped_rows_count_as_missing_steps():
    y = field(1461, (2, 2), gaps=0, time=dates(1461, "D"))
    kept = (np.random.default_rng(0).random(1461) > 0.08) & (y.time.dt.year != 2002).values
    for period in ("month", "JJA"):
        assert_same(y[kept].regr.aggregate(period), y[kept].reindex_like(y).regr.aggregate(period))


def test_a_sum_needs_every_step_and_is_not_scaled_up():
    y = ones(dates(60, "D")).drop_isel(time=3)
    assert_allclose(y.regr.aggregate("month", "sum"), [np.nan, 29])
    assert_allclose(y.regr.aggregate("month", "sum", 0.9), [30, 29])


def restarting(days, per_year, phase=0):
    starts = pd.to_datetime([f"{year}-01-01" for year in range(2000, 2004)])
    return pd.DatetimeIndex(
        [s + pd.Timedelta(days=k * days + phase) for s in starts for k in range(per_year)]
    )


STEPS = {
    "5-hourly": dates(7013, "5h"),
    "weekly": dates(209, "7D"),
    "8-day": restarting(8, 46),
    "16-day": restarting(16, 23, 7),
    "pentads": restarting(5, 73, 2),
    "dekads": pd.DatetimeIndex([m + pd.Timedelta(days=d) for m in dates(48) for d in (0, 10, 20)]),
    "mid-month": dates(48) + pd.Timedelta(days=14),
}


@pytest.mark.parametrize("time", STEPS.values(), ids=STEPS)
@pytest.mark.parametrize(("period", "rule"), [("month", "MS"), ("year", "YS")])
def test_a_complete_record_is_complete_and_one_step_less_is_not(time, period, rule):
    y = ones(time)
    expected = y.resample(time=rule).sum()
    assert_allclose(y.regr.aggregate(period, "sum"), expected)
    for row in (len(y) // 3, len(y) // 2):
        fewer = y.drop_isel(time=row)
        counted = fewer.resample(time=rule).sum()
        assert_allclose(fewer.regr.aggregate(period, "sum"), counted.where(counted == expected))


@pytest.mark.parametrize(
    ("freq", "steps", "period"), [("MS", 48, "DJF"), ("D", 731, "month"), ("3h", 80, "day")]
)
def test_bounds_place_steps_that_are_stamped_at_their_ends(freq, steps, period):
    edges = dates(steps + 1, freq)
    y = field(steps, gaps=0, time=edges[:-1])
    data = end_stamped(y, edges)
    found = data.regr.aggregate(period, "sum")
    assert list(found) == ["tas"]
    assert_same(found.tas, y.regr.aggregate(period, "sum"))
    with pytest.raises(ValueError, match="lost its time bounds"):
        data.tas.regr.aggregate(period)


def test_steps_of_several_months_must_make_up_the_period():
    y = field(60, gaps=0, time=dates(60, start="1999-12-01"))
    quarters = y.resample(time="QS-DEC").mean()
    assert_same(quarters.regr.aggregate("DJFMAM"), y.regr.aggregate("DJFMAM"))
    bounded = end_stamped(quarters, dates(21, "QS-DEC", "1999-12-01"))
    assert_same(bounded.regr.aggregate("JJA").tas, y.regr.aggregate("JJA"))
    with pytest.raises(ValueError, match="do not make up 'year'"):
        quarters.regr.aggregate("year")


def test_yearly_steps_get_their_years_unless_those_are_in_doubt():
    for start in ("2000-01-01", "2000-07-02", "2000-12-31"):
        y = ones(pd.date_range(start, periods=5, freq=pd.DateOffset(years=1)))
        assert y.regr.aggregate("year").year.values.tolist() == list(range(2000, 2005))
    with pytest.raises(ValueError, match="two readings"):
        ones(dates(5, "YS-OCT")).regr.aggregate("year")
    with pytest.raises(ValueError, match="do not make up 'JJA'"):
        y.regr.aggregate("JJA")


def test_decimal_years_and_undecoded_times():
    y = series(np.arange(48.0))
    expected = y.regr.aggregate("DJF")
    assert_same(
        y.assign_coords(time=2000 + (np.arange(48) + 0.5) / 12).regr.aggregate("DJF"), expected
    )
    days = (
        "time",
        30 * np.arange(48) + 15,
        {"units": "days since 2000-1-1", "calendar": "360_day"},
    )
    assert_same(y.assign_coords(time=days).regr.aggregate("DJF"), expected)


def test_fill_values_counts_and_precision():
    raw = series(np.array([1, -99, 3] * 4, "i2"), _FillValue=-99)
    found = raw.regr.aggregate("year", coverage=0.5)
    assert found.item() == 2 and "_FillValue" not in found.attrs
    assert (series(np.arange(12)) > 8).regr.aggregate("year", "sum").item() == 3
    tenths = series(np.full(8784, 0.1, "f4"), dates(8784, "h")).regr.aggregate("year")
    assert tenths.dtype == "f4" and tenths.item() == np.float32(0.1)


def test_a_dataset_keeps_its_grid_and_says_what_was_done():
    data = field(24, gaps=0).assign_attrs(cell_methods="area: mean").to_dataset()
    data["height"] = data.tas[0].drop_vars("time")
    data["lat_bnds"] = xr.concat([data.lat - 1, data.lat + 1], "bnds").expand_dims(time=data.time)
    data.lat.attrs["bounds"] = "lat_bnds"
    found = data.regr.aggregate("JJA", "max")
    assert found.tas.attrs == {
        "units": "K",
        "long_name": "JJA maximum of tas",
        "cell_methods": "area: mean time: maximum",
    }
    assert found.lat_bnds.dims == ("bnds", "lat") and found.height.equals(data.height)


def test_each_node_of_a_tree_has_its_own_calendar():
    records = {
        name: field(800, gaps=0, time=dates(800, "D", calendar=name)).to_dataset()
        for name in ("noleap", "360_day")
    }
    found = xr.DataTree.from_dict(records).regr.aggregate("month")
    for name, record in records.items():
        assert_same(found[name].tas, record.tas.regr.aggregate("month"))


def test_a_trend_of_seasons_reads_once_and_only_what_it_needs():
    y = field(480, gaps=0)
    y[:300, 0, 0] = np.nan
    lazy, reads = counting_reads(y, {"time": 6})
    found = lazy.regr.aggregate("JAS").regr.trend().compute()
    assert len(reads) == 40
    assert_same(found, y.regr.aggregate("JAS").regr.trend())


def test_by_season_follows_the_same_rule():
    y = field(7305, (2, 2), gaps=0.05, time=dates(7305, "D"))
    found, expected = y.regr.trend(by="season"), y.regr.aggregate(SEASONS).regr.trend()
    assert found.n.min() > 15
    assert_array_equal(found.n, expected.n)
    assert_allclose(found.slope, expected.slope)


def test_irregular_samples_need_a_coverage_of_zero():
    hours = np.random.default_rng(0).choice(9000, 40, replace=False) * 61
    y = series(np.arange(40.0), pd.Timestamp("2000") + pd.to_timedelta(np.sort(hours), "min"))
    with pytest.raises(ValueError, match="coverage=0"):
        y.regr.aggregate("month")
    assert_allclose(y.regr.aggregate("month", coverage=0), y.resample(time="MS").mean())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["JAJ"], "period must be"),
        (["J"], "period must be"),
        ([[]], "period must be"),
        ([["DJF", "month"]], "period must be"),
        ([["DJF", "djf"]], "twice"),
        (["year", "median"], "how must be"),
        (["year", "mean", 90], "coverage must be"),
        (["day"], "has no days"),
        (["Dec"], "No step"),
        (["year"], "fullest has 8 of 12"),
    ],
)
def test_bad_requests_are_refused_at_the_call(arguments, message):
    with no_computing(), pytest.raises(ValueError, match=message):
        field(8).chunk().regr.aggregate(*arguments)
