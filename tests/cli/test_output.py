import csv
import subprocess

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

from tests.archives import (
    assert_holds,
    assert_refused,
    record,
    result_of,
    run,
    with_time_bounds,
    write_years,
)
from tests.cdo import needs_cdo
from tests.support import no_computing
from xregr.io import output as formats
from xregr.io.archives import chunks
from xregr.io.output import csv as tables
from xregr.io.output import zarr as stores
from xregr_cli import job, scheduling

pytestmark = pytest.mark.filterwarnings("ignore:.*Zarr")


@pytest.mark.parametrize("flags", ["trend --by season", "trend --window 24", "detrend"])
@pytest.mark.usefixtures("unjoined")
def test_each_format_holds_the_same_also_chunk_by_chunk(flags, data, tmp_path, monkeypatch):
    with_time_bounds(data).to_netcdf(source := tmp_path / "in.nc")
    expected = result_of(*flags.split(), source, folder=tmp_path)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 700)
    monkeypatch.setattr(stores, "_CHUNK_VALUES", 100)
    monkeypatch.setattr(job, "_MOST_HELD_BYTES", 0)
    for name in ("out.nc", "out.zarr", "out.zarr", "out.csv"):
        outcome = run(*flags.split(), source, "-o", tmp_path / name, "--overwrite")
        assert outcome.exit_code == 0, outcome.stderr
    for saved in (xr.load_dataset(tmp_path / "out.nc"), xr.open_zarr(tmp_path / "out.zarr")):
        xr.testing.assert_allclose(saved.compute(), expected, atol=1e-6)
        assert all(saved[name].dtype.kind == expected[name].dtype.kind for name in expected)
    name = "tas" if "tas" in expected else "tas_slope"
    column = pd.read_csv(tmp_path / "out.csv")[name]
    assert_allclose(column, expected[name].values.ravel(), atol=1e-6)


@pytest.mark.parametrize("flags", ["trend", "trend --by season", "describe"])
@pytest.mark.parametrize("name", ["out.nc", "out.zarr"])
def test_a_result_that_is_not_held_has_the_same_summary(flags, name, files, tmp_path, monkeypatch):
    words = [*flags.split(), *files, "-o", tmp_path / name, "--overwrite"]
    expected = run(*words).stdout
    monkeypatch.setattr(job, "_MOST_HELD_BYTES", 0)
    assert "median" in expected
    assert run(*words).stdout == expected


def test_time_comes_first_in_a_record_with_levels(tmp_path):
    data = xr.concat([record(2) * level for level in range(24)], "lev")
    data.to_netcdf(tmp_path / "in.nc")
    saved = result_of("anomalies", tmp_path / "in.nc", folder=tmp_path)
    xr.testing.assert_allclose(saved.tas, data.regr.anomalies().transpose("time", ...))


def test_a_store_replaces_only_a_store_that_holds_no_input(files, tmp_path):
    (folder := tmp_path / "notes.zarr").mkdir()
    assert_refused(run("trend", *files, "-o", folder, "--overwrite"), tmp_path, "not a Zarr store")
    (folder / "zarr.json").touch()
    inside = files[0].rename(folder / "in.nc")
    assert_refused(run("trend", inside, "-o", folder, "--overwrite"), tmp_path, "change the input")


def test_text_stays_text_in_a_table(data, tmp_path):
    names = ["=1+1", "-Köln", 'a,"b"', "@x", "007", "\t+2"]
    stations = data.isel(lat=1, drop=True).rename("=t").rename(lon="station").drop_vars("station")
    stations.to_dataset().assign(name=("station", names)).to_zarr(tmp_path / "in.zarr")
    assert run("trend", tmp_path / "in.zarr", "-o", tmp_path / "out.csv").exit_code == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == ["'=1+1", "'-Köln", 'a,"b"', "'@x", "007", "'\t+2"]
    assert_allclose([float(row["'=t_slope"]) for row in rows], stations.regr.trend().slope)


def test_the_table_of_one_series(data, tmp_path):
    data[:, 1, 1].to_netcdf(tmp_path / "in.nc")
    run("trend", tmp_path / "in.nc", "-o", tmp_path / "out.csv")
    assert_allclose(pd.read_csv(tmp_path / "out.csv").tas_pvalue, [data.regr.trend().pvalue[1, 1]])


@pytest.mark.parametrize("verb", ["trend", "detrend"])
def test_provenance_is_kept_but_no_tracking_id(verb, data, tmp_path):
    kept = {"source_id": "M", "experiment_id": "e", "variant_label": "r1", "license": "CC BY 4.0"}
    data.to_dataset().assign_attrs(kept, tracking_id="t", history="made").to_netcdf(
        tmp_path / "in.nc"
    )
    attrs = result_of(verb, tmp_path / "in.nc", folder=tmp_path).attrs
    assert kept.items() <= attrs.items()
    assert "tracking_id" not in attrs
    assert attrs["history"].endswith("\nmade")


def test_attributes_that_netcdf_cannot_hold_are_written_as_text(data, tmp_path):
    odd = {
        "a": True,
        "b": None,
        "c": {"é": [1]},
        "d": [1, "x"],
        "e": [[1], [2]],
        "f": [],
        "g": 2**70,
    }
    texts = ["true", "null", '{"é": [1]}', '[1, "x"]', "[[1], [2]]", "[]", str(2**70)]
    data.attrs |= odd | {"h/i": 1, "": 2, "_NCProperties": 3}
    data.lat.attrs |= odd
    data.to_dataset().assign_attrs(odd).to_zarr(tmp_path / "in.zarr")
    saved = result_of("detrend", tmp_path / "in.zarr", folder=tmp_path)
    for attrs in (saved.attrs, saved.tas.attrs, saved.lat.attrs):
        assert [attrs[name] for name in odd] == texts
    assert saved.tas.attrs["h_i"] == 1


@pytest.mark.parametrize("verb", ["trend", "anomalies"])
def test_no_reference_dangles(verb, data, tmp_path):
    xr.Dataset(
        {
            "ta": (("time", "lev", "ncol"), data.values, {"ancillary_variables": "flag"}),
            "flag": (("time", "ncol"), np.zeros((48, 6), "i1"), {"flag_values": [0, 1]}),
            "ap": ("lev", np.ones(4)),
            "lat": ("ncol", np.arange(6.0), {"units": "degrees_north"}),
        },
        {"time": data.time, "lev": ("lev", np.arange(4.0), {"formula_terms": "ap: ap"})},
    ).to_netcdf(tmp_path / "in.nc")
    for flags in ([], ["--var", "ta"]):
        saved = result_of(verb, tmp_path / "in.nc", *flags, folder=tmp_path)
        assert saved.coords["lat"].values.tolist() == list(range(6))
        assert ("formula_terms" in saved.lev.attrs) == ("ap" in saved)
        assert "flag" in saved or not saved.filter_by_attrs(ancillary_variables="flag")


def test_anomalies_of_booleans_are_numbers(data, tmp_path):
    (events := data > 290).to_netcdf(tmp_path / "in.nc")
    saved = result_of("anomalies", tmp_path / "in.nc", folder=tmp_path)
    xr.testing.assert_allclose(saved.tas, events.regr.anomalies(), atol=1e-6)


def test_the_groups_of_a_streamed_result_are_written_together(data, tmp_path):
    trend = data.chunk(lat=(1, 3)).regr.trend(by="month")
    for array, _ in formats.begin(trend[["slope", "pvalue"]], tmp_path / "out.nc"):
        assert array.chunks == ((12,), (1, 3), (6,))


def test_anomalies_are_no_term_of_a_formula(data, tmp_path):
    levels = xr.Dataset({"ta": data.expand_dims(lev=[0.5, 0.9], axis=1), "ps": data})
    levels.lev.attrs["formula_terms"] = "sigma: lev ps: ps"
    levels.to_netcdf(tmp_path / "in.nc")
    assert (
        "formula_terms" not in result_of("anomalies", tmp_path / "in.nc", folder=tmp_path).lev.attrs
    )


@needs_cdo
@pytest.mark.parametrize(
    "flags",
    [
        "trend",
        "trend --by season",
        "trend --window 24",
        "trend --window 3 --by month",
        "fit --on {}:a --lag 1",
        "fit --on {}:a --lag 0:2",
        "fit --on {}:a --lag 0:2 --by season",
        "anomalies",
    ],
)
@pytest.mark.parametrize("scalars", [["height"], ["height", "plev"]])
def test_cdo_reads_a_field_with_scalar_coordinates(flags, scalars, table, tmp_path):
    attrs = {"height": {"units": "m", "axis": "Z"}, "plev": {"units": "Pa", "positive": "down"}}
    data = record().assign_coords({name: ((), 2.0, attrs[name]) for name in scalars})
    words = [word.format(table) for word in flags.split()]
    saved = result_of(*words, *write_years(data, tmp_path), folder=tmp_path)
    name = "tas" if "tas" in saved else "tas_slope"
    cdo = ["cdo", "-s", "outputf,%.12g", f"-selname,{name}", tmp_path / "out.nc"]
    printed = subprocess.run(cdo, capture_output=True, text=True, check=True).stdout
    assert_allclose(np.sort(np.array(printed.split(), float)), np.sort(saved[name], None))
    assert saved[name].height == 2


def test_the_result_is_kept_if_the_plot_fails(data, files, tmp_path, monkeypatch):
    def fail(*args, **kwargs):
        raise RuntimeError("no font")

    monkeypatch.setattr(matplotlib.figure.Figure, "savefig", fail)
    outcome = run("trend", *files, "-o", tmp_path / "out.nc", "--plot", tmp_path / "map.png")
    assert outcome.exit_code == 1
    assert f"map.png: no font. The result is in {tmp_path / 'out.nc'}" in outcome.stderr
    assert_holds(xr.load_dataset(tmp_path / "out.nc"), data.regr.trend())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out.nc"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--lag 0:40 -o out.nc --plot out.png", "41 maps"),
        ("-o out.nc --plot absent/out.png", "folder must exist"),
        ("--on mean --lag 0:40 -o out.nc --plot out.png", "maps"),
        ("--on mean --by decade -o out.nc", "--by"),
        ("-o absent/out.nc", "folder must exist"),
        ("-o out.csv", ".nc or .zarr"),
        ("-o out.nc --window 3 --degree 2", "window"),
    ],
)
def test_a_mistake_fails_before_any_field_is_read(
    flags, cause, files, table, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(scheduling.Threads, "compute")
    monkeypatch.setattr(tables, "MOST_ROWS", 10)
    with no_computing():
        outcome = run("fit", *files, "--on", f"{table}:a", *flags.split())
    assert_refused(outcome, tmp_path, cause)
