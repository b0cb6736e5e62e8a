import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import xregr
from tests.archives import (
    assert_holds,
    assert_refused,
    result_of,
    run,
    with_time_bounds,
    write_years,
)
from tests.cdo import needs_cdo
from tests.support import dates

COMMAND = [sys.executable, "-m", "xregr_cli"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.mark.usefixtures("unjoined")
@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        (
            "--per decade --no-seasonal --errors ar1",
            {"per": "decade", "seasonal": False, "errors": "ar1"},
        ),
        ("--by season --workers 1", {"by": "season"}),
        ("--method theil-sen", {"method": "theil-sen"}),
        ("--degree 2 --min-count 46", {"degree": 2, "min_count": 46}),
        ("--window 30 --min-count 0.95", {"window": 30, "min_count": 0.95}),
    ],
)
def test_trend_equals_the_verb_whatever_the_order_of_files(flags, options, data, files, tmp_path):
    saved = result_of("trend", *files[::-1], *flags.split(), folder=tmp_path)
    expected = data.regr.trend(**options)
    assert_holds(saved, expected.assign(significant=expected.regr.significant()))
    assert saved.Conventions == "CF-1.8"
    assert "xregr" in saved.history
    assert_allclose(saved.regr.predict(data).tas, expected.regr.predict(data))


def test_fit_and_corr_on_tables_and_fields(data, files, table, tmp_path):
    a, b = (xregr.open_index(table, column) for column in "ab")
    glob = tmp_path / "in" / "*.nc"
    saved = result_of(
        "fit", glob, "--on", f"{table}:a", "--on", f"{table}:b", "--lag", "-1:2", folder=tmp_path
    )
    expected = data.regr.fit([a, b], lag=range(-1, 3))
    assert_holds(saved, expected)
    assert_allclose(
        saved.regr.predict({"a": 1, "b": 2}).tas, expected.regr.predict({"a": 1, "b": 2})
    )
    saved = result_of(
        "corr", glob, "--on", f"{table}:a", "--method", "spearman", "--seasonal", folder=tmp_path
    )
    assert_holds(saved, data.regr.corr_test(a, method="spearman", seasonal=True))
    saved = result_of("corr", glob.parent, "--on", glob, "--lag", "1", folder=tmp_path)
    assert_holds(saved, data.regr.corr_test(data, lag=1))


def test_given(data, files, table, tmp_path):
    a, b = (xregr.open_index(table, column) for column in "ab")
    saved = result_of(
        "trend", *files, "--given", f"{table}:a", "--given", f"{table}:b", folder=tmp_path
    )
    assert_holds(saved, data.regr.trend(given=[a, b]))
    flags = ["--on", f"{table}:a", "--given", f"{table}:b", "--detrend", "1"]
    saved = result_of("corr", *files, *flags, folder=tmp_path)
    assert_holds(saved, data.regr.corr_test(a, given=b, detrend=1))


def test_anomalies(data, files, tmp_path):
    saved = result_of(
        "anomalies", *files, "--reference", "2000", "2002", "--detrend", "1", folder=tmp_path
    )
    xr.testing.assert_allclose(saved.tas, data.regr.anomalies(reference=(2000, 2002), detrend=1))


def test_detrend_writes_the_record(data, tmp_path):
    data = data.assign_coords(run=("time", np.arange(48) // 7))
    files = write_years(data, tmp_path)
    saved = result_of("detrend", *files, "--keep-mean", "--degree", "2", folder=tmp_path)
    assert saved.tas.dtype == np.float32
    xr.testing.assert_allclose(saved.tas, data.regr.detrend(keep_mean=True, degree=2))


def test_a_period_and_a_region_across_the_seam(data, files, tmp_path):
    flags = ["--period", "2000-07", "2002", "--lat", "40", "0", "--lon", "-70", "70"]
    saved = result_of("trend", *files, *flags, folder=tmp_path)
    assert saved.lon.values.tolist() == [-60, 0, 60]
    assert_holds(
        saved,
        data.sel(time=slice("2000-07", "2002"), lat=slice(0, 40), lon=[300, 0, 60]).regr.trend(),
    )


@pytest.mark.parametrize("format", ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT"])
def test_packing_may_differ_between_files(format, data, tmp_path):
    packed = {"dtype": "int16", "_FillValue": -32767, "add_offset": 290.0}
    encodings = [
        {**packed, "scale_factor": 0.001},
        {**packed, "scale_factor": 0.002},
        {"_FillValue": -999.0},
    ]
    paths = write_years(data, tmp_path, encodings, format=format)
    stored = xr.concat([xr.load_dataarray(path).astype(float) for path in paths], "time")
    assert_holds(result_of("trend", *paths, folder=tmp_path), stored.regr.trend())


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_zarr_store(data, tmp_path):
    data.to_dataset().chunk(time=10).to_zarr(
        tmp_path / "tas.zarr", encoding={"tas": {"_FillValue": -999.0}}
    )
    assert_holds(result_of("trend", tmp_path / "tas.zarr", folder=tmp_path), data.regr.trend())


def test_time_bounds_decide_the_months(data, table, tmp_path):
    stamped = with_time_bounds(data, at_end=True)
    stamped.to_netcdf(tmp_path / "y.nc")
    stamped.to_netcdf(tmp_path / "x.nc")
    saved = result_of("fit", tmp_path / "y.nc", "--on", f"{table}:a", folder=tmp_path)
    assert_holds(saved, data.regr.fit(xregr.open_index(table, "a")))
    data.to_netcdf(tmp_path / "y.nc")
    saved = result_of("fit", tmp_path / "y.nc", "--on", tmp_path / "x.nc", folder=tmp_path)
    assert_allclose(saved.tas_slope[1:], 1)


@pytest.mark.parametrize("format", ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT"])
@pytest.mark.parametrize("unlimited", [[], ["time"]])
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.99])
def test_a_truncated_file_is_named(format, unlimited, kept, data, tmp_path):
    paths = write_years(data, tmp_path, format=format, unlimited_dims=unlimited)
    os.truncate(paths[2], int(paths[2].stat().st_size * kept))
    assert_refused(
        run("trend", *paths, "-o", tmp_path / "out.nc"), tmp_path, paths[2].name, "truncated"
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda part: part.assign_coords(lat=part.lat + 1), "grid"),
        (lambda part: part[:, 1:], "grid"),
        (lambda part: part.assign_attrs(units="degC"), "unit"),
        (lambda part: part.rename("pr"), "no variable"),
        (
            lambda part: part.assign_coords(time=dates(12, start="2002-07", calendar="noleap")),
            "overlaps",
        ),
        (
            lambda part: part.assign_coords(time=dates(12, start="2003", calendar="360_day")),
            "calendar",
        ),
        (lambda part: part.assign_coords(time=dates(12, "D", "2003", "noleap")), "time step"),
    ],
)
def test_a_file_that_does_not_fit_is_named(change, cause, data, files, tmp_path):
    change(data[-12:]).to_netcdf(files[-1])
    assert_refused(run("trend", *files, "-o", tmp_path / "out.nc"), tmp_path, files[-1].name, cause)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("trend {in} absent.nc", "absent.nc: no such file"),
        ("trend {in} --var pr", "no variable 'pr'"),
        ("trend {in} --period 1900 1910", "--period"),
        ("trend {in} --lat 80 90", "no cell"),
        ("trend {in} --by decade", "--by="),
        ("trend {in} --plot map.txt", ".png"),
        ("fit {in} --on {table}:a --lag 0:1000000000", "lag"),
        ("fit {in} --on {table}", "--on FILE:NAME"),
        ("fit {in} --on {table}:a --lag 500", "no overlap"),
        ("trend {table}", "--var "),
        ("trend {in} --sel plev=500", "--sel names"),
        ("trend {in} --members variant_label", "--members from"),
        ("trend {in} --time t", "--time,"),
    ],
)
def test_a_bad_request_gets_one_line(arguments, cause, files, table, tmp_path):
    words = [word.format_map({"in": files[0].parent, "table": table}) for word in arguments.split()]
    assert_refused(run(*words, "-o", tmp_path / "out.nc"), tmp_path, cause)


def test_nothing_is_replaced_unasked(files, table, tmp_path):
    before = {path: path.read_bytes() for path in (files[0], table)}
    (tmp_path / "link.nc").symlink_to(files[0])
    for target in (files[0], tmp_path / "link.nc", table):
        outcome = run("fit", *files, "--on", f"{table}:a", "-o", target, "--overwrite")
        assert_refused(outcome, tmp_path, "would change the input")
    assert_refused(run("trend", *files, "-o", table), tmp_path, "--overwrite")
    assert before == {path: path.read_bytes() for path in before}


@posix_only
@pytest.mark.parametrize("verb", ["trend", "detrend"])
def test_a_full_disk_keeps_the_old_output(verb, files, tmp_path):
    def limit_file_size():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    result_of(verb, *files, folder=tmp_path)
    before = (tmp_path / "out.nc").read_bytes()
    arguments = [*COMMAND, verb, *files, "-o", tmp_path / "out.nc", "--overwrite"]
    arguments.insert(1, "-B")  # The limit would cut bytecode short too.
    outcome = subprocess.run(arguments, preexec_fn=limit_file_size, capture_output=True, text=True)
    assert outcome.returncode == 1
    assert re.fullmatch(r"Error: \S*out.nc: .*disk full\?\n", outcome.stderr), outcome.stderr
    assert (tmp_path / "out.nc").read_bytes() == before
    assert not list(tmp_path.glob(".xregr*"))


@posix_only
def test_progress_shows_on_a_terminal_only(files, tmp_path):
    arguments = [*COMMAND, "trend", *files, "-o", tmp_path / "out.nc", "--overwrite"]
    assert subprocess.run(arguments, capture_output=True, check=True).stderr == b""
    screen, terminal = os.openpty()
    subprocess.run(arguments, stderr=terminal, check=True)
    assert b"100%" in os.read(screen, 2**16)
    os.close(screen)
    os.close(terminal)


def test_help_imports_no_xarray():
    imports = subprocess.run(
        [sys.executable, "-Ximporttime", *COMMAND[1:], "trend", "--help"],
        capture_output=True,
        text=True,
    )
    assert "--per" in imports.stdout
    assert not re.search("xarray|numpy", imports.stderr)


@needs_cdo
@pytest.mark.parametrize(
    "flags",
    [
        "trend",
        "trend --by season",
        "trend --lat 10 10 --lon 60 60",
        "fit --on {}:a --on {}:b",
        "fit --on {}:a --lag 0,1 --by month",
    ],
)
def test_cdo_reads_the_output(flags, files, table, tmp_path):
    saved = result_of(*(word.format(table) for word in flags.split()), *files, folder=tmp_path)
    cdo = ["cdo", "-s", "outputf,%.12g", "-selname,tas_slope", tmp_path / "out.nc"]
    printed = subprocess.run(cdo, capture_output=True, text=True, check=True).stdout
    assert_allclose(np.array(printed.split(), float), saved.tas_slope.values.ravel())


@needs_cdo
def test_the_plain_trend_is_that_of_cdo(data, files, tmp_path):
    data.to_netcdf(tmp_path / "all.nc", encoding={"tas": {"_FillValue": 1e20}})
    subprocess.run(
        ["cdo", "-s", "-b", "F64", "regres", "all.nc", "cdo.nc"], cwd=tmp_path, check=True
    )
    saved = result_of("trend", *files, "--no-seasonal", folder=tmp_path)
    assert_allclose(saved.tas_slope, 12 * xr.load_dataset(tmp_path / "cdo.nc").tas[0], rtol=1e-6)


def test_the_readme_command(sample_data, tmp_path, monkeypatch):
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(sample_data, "sample_data")
    commands = re.findall(r"(?m)(?:^|&& |^ +)xregr ((?:trend|fit) .*?)(?: &&.*)?$", readme)
    assert len(commands) == 2
    for command in commands:
        outcome = run(*shlex.split(command))
        assert outcome.exit_code == 0
        assert outcome.stdout in readme
    assert Path("trend.png").read_bytes().startswith(b"\x89PNG")
