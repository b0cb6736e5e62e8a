import gc
import importlib.util
import os
import pickle
import subprocess
import sys
import tracemalloc

import netCDF4
import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import xregr
from tests.archives import record, with_time_bounds, write_years
from tests.cdo import needs_cdo
from tests.support import assert_same, dates, no_computing
from xregr import open_archive
from xregr.engine import bands
from xregr.io.archives import chunks, stamps


@pytest.fixture
def data():
    with xr.set_options(keep_attrs=True):
        yield record()


def save(folder, **parts):
    for name, part in parts.items():
        part.to_netcdf(folder / f"{name}.nc")
    return folder


def run_of(data, **attrs):
    return data.to_dataset().assign_attrs(attrs)


@pytest.mark.parametrize("calendar", ["noleap", "standard", "360_day"])
def test_it_is_what_xarray_opens_and_xarrays_methods_work(calendar, tmp_path):
    data = record(calendar=calendar)
    paths = write_years(data, tmp_path)
    with no_computing():
        opened = open_archive(paths[::-1])
        trend = opened.tas.regr.trend()
    xr.testing.assert_identical(opened.tas.compute(), data)
    assert_same(trend, data.regr.trend())
    assert_same(opened.tas.resample(time="YS").max(), data.resample(time="YS").max())
    pickle.loads(pickle.dumps(opened)).to_netcdf(tmp_path / "again.cdf")
    xr.testing.assert_equal(xr.load_dataarray(tmp_path / "again.cdf"), data)


def test_each_file_may_count_from_its_own_date_and_pass_out_of_numpys_calendar(tmp_path):
    time = xr.date_range("1580", periods=60, freq="MS", calendar="standard", use_cftime=True)
    data = record(5).assign_coords(time=time)
    write_years(data, tmp_path)
    xr.testing.assert_equal(open_archive(tmp_path).tas, data)


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
@pytest.mark.parametrize(
    ("units", "number", "decodings"),
    [
        ("minutes since {} 00:30:00", np.int32(690), 1),
        ("hours since {} 00:30:00 +05:30", 0.25, 1),
        ("days since {}", np.float32(0.5), 1),
        ("days since {}", 1 / 3, 5),
        ("days since {}", np.float32(1 / 24), 5),
        ("days since {} 0{}:00", 0.5, 4),
    ],
)
def test_files_with_their_own_origins_are_decoded_together_if_that_is_exact(
    units, number, decodings, calendar, tmp_path, monkeypatch
):
    days = ["1999-12-30", "2000-01-01", "2000-02-28", "2000-03-01", "2001-01-01"]
    for i, day in enumerate(days):
        attrs = {"units": units.format(day, i), "calendar": calendar}
        xr.Dataset({"tas": ("time", [1.0])}, {"time": ("time", [number], attrs)}).to_netcdf(
            tmp_path / f"{day}.nc"
        )
    expected = [open_archive(path).time.values[0] for path in sorted(tmp_path.iterdir())]
    calls, decode = [], stamps.decode_variable
    monkeypatch.setattr(
        stamps, "decode_variable", lambda *a, **k: calls.append(a) or decode(*a, **k)
    )
    assert list(open_archive(tmp_path).time.values) == expected
    assert len(calls) == decodings


@pytest.mark.parametrize(
    ("origin", "number"), [("2000-02-30", 0), ("1-2-3x", 0), ("2000-03", np.nan)]
)
def test_a_bad_time_among_several_origins_names_its_file(origin, number, tmp_path):
    for name, (day, value) in {"a": ("2000-01-01", 0), "b": (origin, number)}.items():
        time = ("time", [value], {"units": f"days since {day}"})
        xr.Dataset({"tas": ("time", [1.0])}, {"time": time}).to_netcdf(tmp_path / f"{name}.nc")
    with pytest.raises(ValueError, match=f"b.nc: .*{origin}"):
        open_archive(tmp_path)


def test_dates_in_nanoseconds_join_those_past_their_range(tmp_path):
    for year in (2015, 2290):
        time = ("time", [1 / 7, 2 / 7], {"units": f"days since {year}-01-01"})
        xr.Dataset({"tas": ("time", [1.0, 2])}, {"time": time}).to_netcdf(tmp_path / f"{year}.nc")
    assert open_archive(tmp_path).time.dt.year.values.tolist() == [2015, 2015, 2290, 2290]


@pytest.mark.parametrize(("year", "dtype"), [(1, "f8"), (2000, "f4")])
@pytest.mark.parametrize("hour", [25, 26, 31])
def test_a_repeat_is_noticed_however_its_stamps_are_rounded(year, dtype, hour, tmp_path):
    def hours(first, origin):
        days = (np.datetime64("2015-01-01") - np.datetime64(f"{origin:04}-01-01")).astype(int)
        attrs = {"units": f"days since {origin:04}-01-01", "calendar": "proleptic_gregorian"}
        steps = first + np.arange(25.0)
        return xr.Dataset(
            {"tas": ("time", steps)}, {"time": ("time", (days + steps / 24).astype(dtype), attrs)}
        )

    save(tmp_path, a=hours(hour - 24, year), b=hours(hour, 2015))
    with pytest.raises(ValueError, match=r"1 step.*duplicates="):
        open_archive(tmp_path)
    assert_array_equal(
        open_archive(tmp_path, duplicates="last").tas, np.arange(hour - 24, hour + 25)
    )


@pytest.mark.parametrize("apart", [0.1, 1, 60])
def test_close_steps_are_no_repeats(apart, tmp_path):
    hours = ("time", [-2.0, -1, 0], {"units": "hours since 2000-01-01"})
    files = {"hours": xr.Dataset({"tas": ("time", np.zeros(3))}, {"time": hours})}
    for i in range(1, 6):
        time = ("time", [float(i * apart)], {"units": "seconds since 2000-01-01"})
        files[str(i)] = xr.Dataset({"tas": ("time", [float(i)])}, {"time": time})
    assert open_archive(save(tmp_path, **files)).tas.values.tolist() == [0, 0, 0, 1, 2, 3, 4, 5]


def test_chunks_span_files_and_follow_those_on_disk(data, tmp_path, monkeypatch):
    write_years(data, tmp_path, [{"chunksizes": (4, 2, 6)}])
    assert open_archive(tmp_path).tas.chunks == ((48,), (4,), (6,))
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 4 * 24 * 17)
    assert open_archive(tmp_path).tas.chunks == ((16, 16, 16), (4,), (6,))
    asked = open_archive(tmp_path, chunks={"time": 20, "lon": 3}).tas
    assert asked.chunks == ((20, 20, 8), (4,), (3, 3))
    xr.testing.assert_equal(asked, data)
    monkeypatch.setattr(chunks, "MOST_CELLS", 6)
    assert open_archive(tmp_path).tas.chunks[1:] == ((1, 1, 1, 1), (6,))
    monkeypatch.setattr(bands, "PART_BYTES", 4 * 12 * 48)
    assert open_archive(tmp_path, chunks="series").tas.chunks[1:] == ((2, 2), (6,))


def test_members_are_never_spliced(data, tmp_path):
    save(
        tmp_path, a=run_of(data[:24], variant_label="r10"), b=run_of(data[24:], variant_label="r2")
    )
    with pytest.raises(ValueError, match=r"b.nc .*a.nc.*members='variant_label'"):
        open_archive(tmp_path)
    assert open_archive(tmp_path, period=(2002, 2003)).variant_label == "r2"
    save(tmp_path, c=run_of(data[:24] + 1, variant_label="r2"))
    opened = open_archive(tmp_path, members="variant_label")
    assert opened.member.values.tolist() == ["r2", "r10"]
    assert opened.variant_label == "r10, r2"
    assert_array_equal(opened.tas[0], np.concatenate([data[:24] + 1, data[24:]]))
    assert_array_equal(opened.tas[1], data.where(data.time.dt.year < 2002))
    one = open_archive(tmp_path, members="variant_label", sel={"member": "r10"})
    xr.testing.assert_equal(one.tas, opened.tas.sel(member="r10"))
    with pytest.raises(ValueError, match="No file holds"):
        open_archive(tmp_path, members="variant_label", sel={"member": "r10"}, period=(2002, 2003))
    with pytest.raises(ValueError, match=r"a.nc: .*'realization'.*variant_label"):
        open_archive(tmp_path, members="realization")


def test_a_scenario_follows_its_parent_but_not_its_sibling(data, tmp_path):
    runs = {
        "a": run_of(data[:12], experiment_id="historical", parent_experiment_id="piControl"),
        "b": run_of(data[12:24], experiment_id="ssp245", parent_experiment_id="historical"),
    }
    assert open_archive(save(tmp_path, **runs)).experiment_id == "historical, ssp245"
    save(tmp_path, c=run_of(data[24:], experiment_id="ssp585", parent_experiment_id="historical"))
    with pytest.raises(ValueError, match="experiment_id is 'ssp585', not 'ssp245'"):
        open_archive(tmp_path)


@pytest.mark.parametrize("day", [1, 16])
def test_a_repeated_month(day, data, tmp_path):
    later = (data[35:] + 1).assign_coords(time=[t.replace(day=day) for t in data.time.values[35:]])
    save(tmp_path, b=data[:36], a=later)
    with pytest.raises(ValueError, match=r"a.nc overlaps .*b.nc.*2002-12.*duplicates='first'"):
        open_archive(tmp_path)
    xr.testing.assert_equal(open_archive(tmp_path, period=(2000, 2001)).tas, data[:24])
    for keep, split in (("first", 36), ("last", 35)):
        expected = np.concatenate([data[:split], data[split:] + 1])
        assert_array_equal(open_archive(tmp_path, duplicates=keep).tas, expected)


def test_a_step_repeated_within_a_file(data, tmp_path):
    save(tmp_path, a=xr.concat([data[:30], data[20:] + 1], "time"))
    with pytest.raises(ValueError, match=r"a.nc repeats the time 2001-09.*duplicates="):
        open_archive(tmp_path)
    expected = xr.concat([data[:20], data[20:] + 1], "time")
    xr.testing.assert_equal(open_archive(tmp_path, duplicates="last").tas, expected)


def test_a_file_may_fill_a_gap_but_not_lie_between_steps(data, tmp_path):
    data = data.assign_coords(time=dates(48, "6h").as_unit("us"))
    save(tmp_path, a=data.drop_isel(time=[9, 10]), b=data[9:11])
    xr.testing.assert_equal(open_archive(tmp_path).tas, data)
    save(tmp_path, b=data.assign_coords(time=data.time + np.timedelta64(3, "h")))
    with pytest.raises(ValueError, match=r"overlaps .*between"):
        open_archive(tmp_path, duplicates="first")


def test_a_file_for_each_variable_and_year(data, tmp_path):
    wind = (data[12:] + 1).rename("wind")
    write_years(data.assign_coords(height=2.0), tmp_path)
    write_years(wind.assign_coords(height=10.0), tmp_path)
    save(tmp_path, orog=data[0].drop_vars("time").rename("orog"))
    xr.testing.assert_equal(open_archive(tmp_path), xr.merge([data, wind], join="outer"))
    xr.testing.assert_equal(open_archive(tmp_path, "wind").wind, wind.assign_coords(height=10.0))
    save(tmp_path, pr=data.rename("pr").assign_coords(time=dates(48, "D", calendar="noleap")))
    with pytest.raises(ValueError, match=r"time step.*variables="):
        open_archive(tmp_path)
    assert open_archive(tmp_path, ["tas", "wind"]).sizes["time"] == 48


def test_levels_in_files_of_their_own_are_not_spliced(data, tmp_path):
    save(tmp_path, a=data[:24].assign_coords(plev=500.0), b=data[24:].assign_coords(plev=850.0))
    with pytest.raises(ValueError, match=r"b.nc .*'plev'"):
        open_archive(tmp_path)


def test_a_field_that_lost_its_time_is_not_passed_over(data, tmp_path):
    save(tmp_path, a=data[:24], b=data[24].drop_vars("time"))
    with pytest.raises(ValueError, match=r"b.nc: .*time"):
        open_archive(tmp_path)
    save(
        tmp_path,
        b=xr.Dataset(
            {"tas": data[24].drop_vars("time"), "gmst": data[24:25, 1, 1].drop_vars(["lat", "lon"])}
        ),
    )
    for variables in ("tas", None):
        with pytest.raises(ValueError, match=r"b.nc.*'tas'"):
            open_archive(tmp_path, variables)


@pytest.mark.parametrize("format", ["NETCDF4", "NETCDF3_64BIT"])
@pytest.mark.parametrize("cells", [{}, {"lat": 1, "lon": 1}])
def test_a_scalar_time_in_each_file(format, cells, tmp_path):
    data = with_time_bounds(record(1).isel(cells, drop=True))
    for i in range(12):
        step = data.isel(time=i).assign_coords(lead=((), i, {"standard_name": "forecast_period"}))
        step.to_netcdf(tmp_path / f"{i}.nc", format=format)
    xr.testing.assert_equal(open_archive(tmp_path), data)


def test_variables_in_groups(data, tmp_path):
    tree = xr.DataTree.from_dict({"/": data.coords.to_dataset(), "/a/b": data.to_dataset()})
    tree.to_netcdf(tmp_path / "one.nc")
    xr.testing.assert_equal(open_archive(tmp_path / "one.nc").tas, data)
    tree["other"] = xr.Dataset({"tas": data + 1, "pr": data + 2})
    tree.to_netcdf(tmp_path / "two.nc")
    tree.to_zarr(tmp_path / "two.zarr", consolidated=False)
    for path in tmp_path.glob("two.*"):
        for variables in (None, "tas"):
            with pytest.raises(ValueError, match=r"variables=.*'other/tas'"):
                open_archive(path, variables)
        xr.testing.assert_equal(open_archive(path, "/a/b/tas").tas, data)
        xr.testing.assert_equal(open_archive(path, "other/tas").tas, data + 1)
        xr.testing.assert_equal(open_archive(path, "pr").pr, data + 2)


def test_time_beside_year(data, tmp_path):
    both = xr.Dataset({"tas": data, "annual": data.groupby("time.year").mean()})
    xr.testing.assert_equal(open_archive(save(tmp_path, a=both)).tas, data)
    annual = open_archive(tmp_path, time="year").annual
    assert_same(annual.regr.trend(), both.annual.regr.trend())
    save(tmp_path, a=data.assign_coords(year=data.time.dt.year))
    xr.testing.assert_equal(open_archive(tmp_path).tas.drop_vars("year"), data)
    save(tmp_path, a=data[:12].assign_coords(year=2000), b=data[12:24].assign_coords(year=2001))
    xr.testing.assert_equal(open_archive(tmp_path).tas, data[:24])


def test_a_time_that_is_named(data, tmp_path):
    save(tmp_path, a=data.rename(time="record").drop_vars("record").to_dataset().assign(
        when=("record", data.time.values)
    ))  # fmt: skip
    with pytest.raises(ValueError, match=r"'when'.*time="):
        open_archive(tmp_path)
    xr.testing.assert_equal(open_archive(tmp_path, time="when").tas, data.rename(time="record"))


def test_labels_of_other_dimensions(data, tmp_path):
    levels = xr.DataArray([92500.00000001, 85000, 50000], dims="plev")
    data = (
        (data + levels.assign_coords(plev=levels) / 1000)
        .rename("ta")
        .transpose("time", "plev", ...)
    )
    write_years(data, tmp_path)
    for label, rows in [(92500, 0), ([50000, 92500], [2, 0]), (slice(85000, 92500), [0, 1])]:
        xr.testing.assert_equal(
            open_archive(tmp_path, sel={"plev": label}).ta, data.isel(plev=rows)
        )


def test_a_region_of_a_curvilinear_grid(data, tmp_path):
    data = data.rename(lat="y", lon="x")
    data = data.assign_coords(lat=data.y + data.x / 30, lon=data.x + 0 * data.y).drop_vars(
        ["y", "x"]
    )
    write_years(data, tmp_path)
    expected = data.where((data.lat >= 0) & (data.lat <= 15), drop=True)
    xr.testing.assert_equal(open_archive(tmp_path, lat=(0, 15)).tas, expected)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"variables": "pr"}, r"no variable 'pr'.*\['tas'\]"),
        ({"variables": ["tas", "pr"]}, r"no variable 'pr'.*\['tas'\]"),
        ({"period": (1900, 1910)}, "no sample"),
        ({"lat": 5}, "two numbers"),
        ({"sel": {"plev": 1}}, r"'plev'.*'lat'"),
        ({"sel": {"lon": 1}}, "0.0, 60.0"),
        ({"sel": {"time": "2000"}}, "period="),
        ({"time": "t"}, "no variable 't'"),
        ({"duplicates": "mean"}, "first"),
        ({"chunks": {"x": 1}}, "'x'"),
        ({"chunks": 5}, "series"),
    ],
)
def test_a_bad_argument(options, cause, data, tmp_path):
    with pytest.raises(ValueError, match=cause):
        open_archive(save(tmp_path, a=data), **options)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("version", [2, 3])
def test_zarr_by_path_and_by_url(version, data, tmp_path):
    packed = {"dtype": "int16", "scale_factor": 0.01, "add_offset": 290.0, "_FillValue": -9999}
    store = tmp_path / "tas"
    data.chunk(time=10).to_zarr(store, encoding={"tas": packed}, zarr_format=version)
    for location in (store, store.as_uri()):
        xr.testing.assert_equal(open_archive(location).tas, xr.open_zarr(store).tas)


@needs_cdo
def test_grib(tmp_path):
    data = record(2, "standard")
    data.to_netcdf(tmp_path / "in.cdf", encoding={"tas": {"_FillValue": 1e20}})
    split = "cdo -s -f grb2 -b P24 splityear -setparam,0.0.0 in.cdf tas"
    subprocess.run(split.split(), cwd=tmp_path, check=True)
    if importlib.util.find_spec("cfgrib") is None:
        with pytest.raises(OSError, match=r"tas2000.grb.*pip install cfgrib"):
            open_archive(tmp_path)
        return
    (opened,) = open_archive(tmp_path).values()
    assert_allclose(opened, data, atol=1e-4)
    assert_array_equal(opened[opened.dims[0]], data.time)
    assert not list(tmp_path.glob("*.idx"))


@needs_cdo
def test_a_series_that_grib_splits_into_starts_and_leads(tmp_path):
    pytest.importorskip("cfgrib")
    encoding = {"tas": {"_FillValue": 1e20}, "time": {"dtype": "float64"}}
    record(2, "standard").to_netcdf(tmp_path / "in.nc", encoding=encoding)
    convert = "cdo -s -f grb -setparam,167.128 in.nc tas.grb"
    subprocess.run(convert.split(), cwd=tmp_path, check=True)
    with pytest.raises(ValueError, match="one series"):
        open_archive(tmp_path / "tas.grb")
    assert open_archive(tmp_path / "tas.grb", time="time").sizes["step"] > 1


def test_strings_in_a_file_that_xarray_has_open(data, tmp_path):
    """In a process of its own, as HDF5 would end it."""
    data.assign_coords(lon=list("abcdef")).to_netcdf(tmp_path / "a.nc")
    script = """import xarray as xr, xregr
held = xr.open_dataset("a.nc")
for _ in range(5):
    assert xregr.open_archive("a.nc").equals(held)"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_stations_table(tmp_path):
    path = tmp_path / "station.csv"
    path.write_text("date,tmax,tmin\n" + "".join(f"2000-01-{d:02},{d},{-d}\n" for d in range(1, 9)))
    with pytest.raises(ValueError, match="variables="):
        open_archive(path)
    opened = open_archive(path, ["tmax", "tmin"], period=("2000-01-03", None))
    xr.testing.assert_equal(opened.tmin, xregr.open_index(path, "tmin")[2:])


def test_references_are_kept_or_dropped(data, tmp_path):
    mesh = xr.Dataset(
        {
            "ta": (("time", "lev", "ncol"), data.values, {"ancillary_variables": "flag"}),
            "flag": ("time", np.zeros(48, "i1")),
            "ps": (("time", "ncol"), data.values[:, 0]),
            "ap": ("lev", np.ones(4)),
            "lat": ("ncol", np.arange(6.0), {"units": "degrees_north"}),
        },
        {"time": data.time, "lev": ("lev", np.arange(4.0), {"formula_terms": "ap: ap ps: ps"})},
    )
    whole = open_archive(save(tmp_path, a=mesh))
    xr.testing.assert_identical(whole.compute(), mesh.set_coords("lat"))
    alone = open_archive(tmp_path, "ta", lat=(2, 3))
    assert alone.lat.values.tolist() == [2, 3]
    assert not alone.ta.attrs
    assert not alone.lev.attrs


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="counts handles in /proc")
def test_many_files_hold_no_handles_and_little_memory(tmp_path):
    def held(count):
        gc.collect()
        tracemalloc.start()
        opened = open_archive(paths[:count])
        gc.collect()
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert float(opened.v.max()) == count - 1
        return size, len(os.listdir("/proc/self/fd"))

    paths = [tmp_path / f"{i}.nc" for i in range(120)]
    for i, path in enumerate(paths):
        with netCDF4.Dataset(path, "w") as file:
            file.createDimension("time", None)
            file.createDimension("x", 5000)
            file.createVariable("x", "f8", "x")[:] = np.arange(5000)
            file.createVariable("time", "f8", "time")[:] = [i]
            file.createVariable("v", "f4", ("time", "x"), zlib=True)[0] = i
    _, (few, handles), (many, later_handles) = held(2), held(20), held(120)
    assert later_handles <= handles
    assert (many - few) / 100 < 3000


@pytest.mark.parametrize(
    ("name", "labels"), [("realization_index", (1, 2)), ("experiment_id", ("rcp45", "rcp85"))]
)
def test_other_marks_of_two_runs(name, labels, data, tmp_path):
    for label, part in zip(labels, (data[:24], data[24:]), strict=True):
        part.to_dataset().assign_attrs({name: label}).to_netcdf(tmp_path / f"{label}.nc")
    with pytest.raises(ValueError, match=name):
        xregr.open_archive(tmp_path)


def test_a_scalar_year_in_each_file(data, tmp_path):
    annual = data.groupby("time.year").mean()
    for i, year in enumerate(annual):
        year.to_netcdf(tmp_path / f"{i}.nc")
    xr.testing.assert_equal(xregr.open_archive(tmp_path).tas.compute(), annual)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_folder_of_stores(data, tmp_path):
    for i, part in enumerate((data[24:], data[:24])):
        part.to_zarr(tmp_path / f"{i}.zarr")
    xr.testing.assert_equal(xregr.open_archive(tmp_path).tas.compute(), data)
