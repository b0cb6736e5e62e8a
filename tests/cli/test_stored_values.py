"""Missing values, packing and times as files hold them, through the command."""

import netCDF4
import numpy as np
import pytest
import scipy.stats
import xarray as xr
from numpy.testing import assert_allclose

from tests.archives import assert_refused, result_of, run
from tests.support import dates, series

UNWRITTEN = None
NOISE = np.random.default_rng(0).normal(size=240)


def write(path, values, dtype="f8", attrs=(), time=None, units="year", **storage):
    with netCDF4.Dataset(path, "w", format=storage.pop("format", "NETCDF4")) as file:
        file.createDimension("time", len(values))
        file.createDimension("x", 1)
        labels = file.createVariable("time", "f8", "time")
        labels[:], labels.units = 2000 + np.arange(len(values)) if time is None else time, units
        attrs = dict(attrs)
        fill = attrs.pop("_FillValue", None)
        variable = file.createVariable("v", dtype, ("time", "x"), fill_value=fill, **storage)
        variable.set_auto_maskandscale(False)
        variable.setncatts(attrs)
        for step, value in enumerate(values):
            if value is not UNWRITTEN:
                variable[step] = np.array(value).astype(dtype)
    return path


@pytest.mark.filterwarnings("ignore:.*cannot be safely cast")
@pytest.mark.parametrize("storage", [{}, {"zlib": True}, {"format": "NETCDF3_CLASSIC"}])
@pytest.mark.parametrize(
    ("dtype", "attrs", "odd"),
    [
        ("f4", {"valid_range": np.float32([0, 100])}, 9999),
        ("i2", {"valid_max": np.int16(100)}, 9999),
        ("i2", {"missing_value": np.int16(-999)}, UNWRITTEN),
        ("f4", {"scale_factor": np.float32(0.5)}, UNWRITTEN),
        ("i2", {"_Unsigned": "true"}, UNWRITTEN),
        ("i1", {"_Unsigned": "true", "missing_value": np.int8(-1)}, -1),
        ("f4", {"missing_value": 1e20}, 1e20),
        ("f4", {"_FillValue": np.float32(-999), "missing_value": -99.9}, -99.9),
    ],
)
def test_one_missing_step(dtype, attrs, odd, storage, tmp_path):
    values = list(np.arange(20) / attrs.get("scale_factor", 1))
    values[5] = odd
    saved = result_of(
        "trend", write(tmp_path / "in.nc", values, dtype, attrs, **storage), folder=tmp_path
    )
    assert_allclose(saved.v_slope, 1)
    assert saved.v_n == 19


def test_zeros_packed_to_the_default_fill_count(tmp_path):
    stored = np.rint((np.array([0, 0, 0, 0, 2, 4, 6, 8]) - 4) / 4 * 32767)
    path = write(tmp_path / "in.nc", stored, "i2", {"scale_factor": 4 / 32767, "add_offset": 4.0})
    assert result_of("trend", path, folder=tmp_path).v_n == 8


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_half_precision(tmp_path):
    y = series((288 + np.arange(40) / 10).astype("f2"), np.arange(1950, 1990), "v")
    y.to_zarr(tmp_path / "in.zarr")
    saved = result_of("trend", tmp_path / "in.zarr", folder=tmp_path)
    assert_allclose(saved.v_slope, scipy.stats.linregress(y.time, y.astype(float)).slope)


def test_collinear_predictors_give_the_fit_or_nothing(tmp_path):
    a, b = NOISE[:120], NOISE[:120] + 1e-6 * NOISE[120:]
    y = NOISE[120:] + np.random.default_rng(1).normal(size=120)
    for name, values in {"a": a, "b": b, "y": y}.items():
        series(values, name=name).to_netcdf(tmp_path / f"{name}.nc")
    flags = ["--on", tmp_path / "a.nc", "--on", tmp_path / "b.nc"]
    r2 = result_of("fit", tmp_path / "y.nc", *flags, folder=tmp_path).y_r2.item()
    left = np.linalg.lstsq(np.c_[np.ones(120), a, NOISE[120:]], y)[1][0]
    assert np.isnan(r2) or r2 == pytest.approx(1 - left / (120 * y.var()), abs=1e-3)


def test_a_duration_and_a_variable_named_area(tmp_path):
    line = series(np.arange(20.0), np.arange(2000, 2020))
    xr.Dataset(
        {
            "season": line.astype("timedelta64[D]"),
            "area": line,
            "ice": line.assign_attrs(cell_measures="area: areacello"),
        }
    ).to_netcdf(tmp_path / "in.nc")
    saved = result_of("trend", tmp_path / "in.nc", folder=tmp_path)
    assert_allclose([saved.season_slope, saved.area_slope, saved.ice_slope], 1)
    assert saved.season_slope.units.startswith("d")


def correlated(tmp_path, y, x, *flags):
    """The coefficient, or the outcome of a refusal. y may be files that are written already."""
    if isinstance(y, xr.DataArray | xr.Dataset):
        y.to_netcdf(y := tmp_path / "y.nc")
    x.to_netcdf(tmp_path / "x.nc")
    outcome = run("corr", y, "--on", tmp_path / "x.nc", *flags, "-o", tmp_path / "out.nc")
    return outcome if outcome.exit_code else xr.load_dataset(tmp_path / "out.nc").v_rvalue.item()


def bounded(values, stamps, starts, ends):
    data = series(values, stamps, "v").to_dataset()
    data["bounds"] = (("time", "nv"), np.column_stack([starts, ends]))
    data.time.attrs["bounds"], data.time.encoding["units"] = "bounds", "days since 1900-01-01"
    return data


MONTH_STARTS = (dates(48, start="1980") - np.datetime64("1980-01-01")).days.values


@pytest.mark.parametrize(
    ("units", "time"),
    [
        ("months since 1979-12-31", np.arange(48) + 0.5),
        ("days since 1980-01-01 00:00:00+01:00", MONTH_STARTS),
        ("days after 1980-01-01", MONTH_STARTS),
        ("DAYS SINCE 1980-01-01", MONTH_STARTS),
        ("months since jan 1899", 81 * 12 + np.arange(48)),
        ("yr since 1980-01-01", np.arange(48) / 12),
        ("common_years since 1980-01-01", np.arange(48) / 12),
    ],
)
def test_time_units(units, time, tmp_path):
    halves = [
        write(tmp_path / f"in{i}.nc", NOISE[rows], time=time[rows], units=units)
        for i, rows in enumerate([slice(24), slice(24, 48)])
    ]
    x = series(NOISE[:48], dates(48, start="1980"), "x")
    assert correlated(tmp_path, tmp_path / "in*.nc", x) == pytest.approx(1)
    outcome = run("anomalies", *halves, "--period", "1980", "1982", "-o", tmp_path / "again.nc")
    assert "  1980-01 to 1982-12" in outcome.stdout
    assert (
        "  1980-01 to 1982-12"
        in run("trend", tmp_path / "again.nc", "-o", tmp_path / "t.nc").stdout
    )


@pytest.mark.parametrize(("first", "last"), [("NOV", "APR"), ("OCT", "OCT")])
def test_seasons_across_new_year_pair_by_their_bounds(first, last, tmp_path):
    starts, ends = dates(30, f"YS-{first}", "1980"), dates(30, f"YS-{last}", "1981")
    x = series(NOISE[:30], dates(30, "YS", "1981") + np.timedelta64(14, "D"), "x")
    outcome = correlated(tmp_path, series(NOISE[:30], starts, "v"), x)
    assert_refused(outcome, tmp_path, "y.nc")
    assert correlated(tmp_path, bounded(NOISE[:30], starts, starts, ends), x) == pytest.approx(1)


def test_equal_stamps_at_the_ends_of_months_are_equal_periods(tmp_path):
    edges = dates(241)
    y = bounded(NOISE, edges[1:], edges[:-1], edges[1:])
    assert correlated(tmp_path, y, y.v[60:180]) == pytest.approx(1)


def test_a_file_that_lost_its_bounds_is_not_read_a_month_off(tmp_path):
    edges = dates(241)
    y, x = bounded(NOISE, edges[1:], edges[:-1], edges[1:]).v, series(NOISE, edges[1:], "x")
    assert_refused(correlated(tmp_path, y, x[5:]), tmp_path, "lost its time bounds")
    assert correlated(tmp_path, y, x[5:], "--match", "labels") == pytest.approx(1)


@pytest.mark.parametrize("layout", ["wrf", "wrf text", "nemo"])
def test_dates_beside_the_dimension(layout, tmp_path):
    time = dates(48)
    side, dim = {
        "wrf": ({"XTIME": time}, "Time"),
        "wrf text": ({"Times": np.array(time.strftime("%Y-%m-%d_%H:%M:%S"), "S19")}, "Time"),
        "nemo": ({"time_centered": time}, "time_counter"),
    }[layout]
    data = xr.Dataset({name: (dim, values) for name, values in side.items()})
    data["v"] = ((dim, "y"), np.c_[NOISE[:48], np.arange(48.0)])
    data.coords["XLAT"] = ((dim, "y"), np.tile([10.0, 20], (48, 1)))
    for i, rows in enumerate([slice(24, 48), slice(24)]):
        data.isel({dim: rows}).to_netcdf(tmp_path / f"in{i}.nc")
    x, glob = series(NOISE[:48], time, "x")[7:], tmp_path / "in*.nc"
    assert correlated(tmp_path, glob, x, "--lat", "5", "15") == pytest.approx(1)
    assert_allclose(result_of("trend", glob, folder=tmp_path).v_slope[1], 12)


def test_two_monthly_means_do_not_pair_with_monthly_ones(tmp_path):
    y = series(NOISE[:60], dates(60, "2MS"), "v")
    assert_refused(correlated(tmp_path, y, series(NOISE, name="x")), tmp_path, "monthly")


@pytest.mark.parametrize(
    "in_year",
    [lambda time: time.day.isin([1, 11, 21]), lambda time: time.day_of_year % 16 == 1],
)
def test_a_lag_on_steps_that_restart_each_year(in_year, tmp_path):
    time = (days := dates(1461, "D"))[in_year(days)]
    y = series(NOISE[: len(time)], time, "v")
    for year, part in y.groupby("time.year"):
        part.to_netcdf(tmp_path / f"in{year}.nc")
    x = series(NOISE[2 : len(time) + 2], time, "x")
    assert correlated(tmp_path, tmp_path / "in*.nc", x, "--lag", "2") == pytest.approx(1)


def test_a_diurnal_cycle_goes_with_the_seasons(tmp_path):
    time, rng = dates(2 * 8784, "h"), np.random.default_rng(0)
    cycle = 5 * np.sin(2 * np.pi * time.hour.values / 24)
    y, x = (series(cycle + rng.normal(size=len(time)), time, name) for name in "vx")
    assert abs(correlated(tmp_path, y, x, "--seasonal")) < 0.03
    left = result_of("anomalies", tmp_path / "y.nc", folder=tmp_path).v
    assert abs(left.groupby("time.hour").mean()).max() < 0.15
