"""The reader's options, and what the summary says was read."""

import re

import numpy as np
import pytest
import scipy.stats
import xarray as xr
from numpy.testing import assert_allclose

import xregr
from tests.archives import assert_holds, assert_refused, result_of, run, write_years


def test_members(data, table, tmp_path):
    for label, part in {"r1i1p1f1": data[:24], "r2i1p1f1": data[24:]}.items():
        part.to_dataset().assign_attrs(variant_label=label).to_netcdf(tmp_path / f"{label}.nc")
    glob = tmp_path / "r*.nc"
    outcome = run("trend", glob, "-o", tmp_path / "out.nc")
    assert_refused(outcome, tmp_path, "r2i1p1f1.nc", "--members='variant_label'")
    xregr.open_index(table, "a").to_netcdf(tmp_path / "x.nc")
    flags = ["--members", "variant_label", "--on", tmp_path / "x.nc"]
    saved = result_of("fit", glob, *flags, folder=tmp_path)
    assert saved.member.values.tolist() == ["r1i1p1f1", "r2i1p1f1"]
    assert_allclose(saved.tas_slope[1], data[24:].regr.fit(xregr.open_index(table, "a")).slope)


def test_duplicates(data, files, tmp_path):
    data[-13:].to_netcdf(files[-1])
    outcome = run("trend", *files, "-o", tmp_path / "out.nc")
    assert_refused(outcome, tmp_path, files[-1].name, "--duplicates='first'", "--period")
    saved = result_of("trend", *files, "--period", "2000", "2002-06", folder=tmp_path)
    assert_holds(saved, data[:30].regr.trend())
    assert_holds(
        result_of("trend", *files, "--duplicates", "last", folder=tmp_path), data.regr.trend()
    )


@pytest.mark.parametrize(
    ("labels", "rows"), [("5e4", 2), ("50000,92500", [2, 0]), ("60000:", [0, 1])]
)
def test_sel_applies_to_each_input_that_has_the_dimension(labels, rows, data, tmp_path):
    levels = xr.DataArray([1.0, 2, 3], {"plev": [92500.0, 85000, 50000]})
    data, x = (data * levels).rename("tas"), data.mean(["lat", "lon"])
    x.to_netcdf(tmp_path / "x.nc")
    flags = ["--sel", f"plev={labels}", "--on", tmp_path / "x.nc"]
    saved = result_of("fit", *write_years(data, tmp_path), *flags, folder=tmp_path)
    assert_holds(saved, data.isel(plev=rows).regr.fit(x))


def test_a_column_by_position(data, files, table, tmp_path):
    saved = result_of("fit", *files, "--on", f"{table}:2", folder=tmp_path)
    assert_holds(saved, data.regr.fit(xregr.open_index(table, "b")))
    table.write_text(table.read_text().replace("time,a,b", "time,2,850"))
    saved = result_of("fit", *files, "--on", f"{table}:2", folder=tmp_path)
    assert_holds(saved, data.regr.fit(xregr.open_index(table, "2")))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_stores_by_url(data, tmp_path):
    data.to_zarr(store := tmp_path / "tas.zarr")
    for x in (store.as_uri(), f"{store.as_uri()}:tas"):
        assert_allclose(
            result_of("fit", store.as_uri(), "--on", x, folder=tmp_path).tas_slope[1:], 1
        )


def test_the_summary_gives_the_period_and_its_gaps(files, tmp_path):
    flags = ["--period", "1990", "2010", "-o", tmp_path / "out.nc"]
    read, period, *_ = run("trend", files[0], *files[2:], *flags).stdout.splitlines()
    assert read == "Read tas (time: 36, lat: 4, lon: 6) from 3 files"
    assert period == (
        "  2000-01 to 2003-12 (--period 1990 2010); steps missing: 12 between 2000-12 and 2002-01"
    )


def test_the_summary_of_a_stations_table_gives_its_test(tmp_path):
    years, values = np.arange(1950, 1990), np.random.default_rng(0).normal(size=40)
    rows = "".join(f"{year},{value}\n" for year, value in zip(years, values, strict=True))
    (tmp_path / "station.csv").write_text(f"year,flow\n{rows}")
    outcome = run("trend", tmp_path / "station.csv", "--errors", "iid", "-o", tmp_path / "out.nc")
    line = re.search(r"  (\S+), 95% interval (\S+) to (\S+), p = (\S+);", outcome.stdout)
    fit = scipy.stats.linregress(years, values)
    reach = scipy.stats.t.ppf(0.975, 38) * fit.stderr
    expected = [fit.slope, fit.slope - reach, fit.slope + reach, fit.pvalue]
    assert_allclose(np.array(line.groups(), float), expected, rtol=5e-3)


def test_a_predictor_may_repeat_a_step_outside_the_period(data, files, tmp_path):
    x = data[:, 1, 1].drop_vars(["lat", "lon"]).rename("x")
    x[:40].to_netcdf(tmp_path / "x1.nc")
    x[39:].to_netcdf(tmp_path / "x2.nc")
    words = ["fit", *files, "--on", tmp_path / "x?.nc"]
    assert_refused(run(*words, "-o", tmp_path / "out.nc"), tmp_path, "--duplicates")
    saved = result_of(*words, "--period", "2000", "2002", folder=tmp_path)
    assert_holds(saved, data[:36].regr.fit(x))
