"""Aggregates, area means, names, files without a time, and saved results."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import xregr
from tests.archives import assert_holds, assert_refused, record, result_of, run, write_years
from xregr.engine import bands
from xregr.io.stores import hdf5


def test_aggregate_applies_to_y_and_to_predictors_that_are_finer(tmp_path):
    data = record(years=12).fillna(290)
    files, x = write_years(data, tmp_path), data[:, 1, 1].drop_vars(["lat", "lon"]).rename("x")
    x.to_netcdf(tmp_path / "x.nc")
    summer = data.time.dt.month.isin([6, 7, 8, 9])
    y, x = (own[summer].astype(float).groupby("time.year").sum() for own in (data, x))
    x.to_pandas().to_csv(tmp_path / "annual.csv")
    expected = xr.cov(y, x, "year") / x.var(ddof=1)
    for name in ("x.nc", "annual.csv"):
        flags = ["--aggregate", "JJAS:sum", "--on", tmp_path / name]
        assert_allclose(result_of("fit", *files, *flags, folder=tmp_path).tas_slope, expected, 1e-4)


@pytest.mark.parametrize(
    ("text", "box"), [("mean", {}), ("mean:-90,0,-70,70", {"lat": (-90, 0), "lon": (-70, 70)})]
)
def test_an_area_mean_has_its_own_region(text, box, data, files, tmp_path):
    saved = result_of("fit", *files, "--on", text, "--lat", "0", "90", folder=tmp_path)
    north = data.sel(lat=slice(0, 90))
    assert_holds(saved, north.regr.fit(data.regr.area_mean(**box)), rtol=1e-5)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--on mean:1,2", "SOUTH,NORTH"),
        ("--on mean --aggregate year:median", "max"),
        ("--on mean --degree 0", "at least 1"),
        ("--on mean --by month --by season", "give it once"),
        ("--on mean --lag a=1 --lag a=2", "give it once"),
        ("--on mean --lag 3:1", "FIRST:LAST"),
        ("--on mean --maxlags 3", '--errors="hac"'),
    ],
)
def test_a_mistake_in_the_options_has_status_2(flags, cause, files, tmp_path):
    outcome = run("fit", *files, *flags.split(), "-o", tmp_path / "out.nc")
    assert outcome.exit_code == 2
    assert cause in outcome.stderr


def test_time_as_a_predictor_and_a_lag_for_each(data, files, table, tmp_path):
    flags = ["--on", "time", "--on", f"{table}:a", "--lag", "a=2"]
    expected = data.regr.fit(["time", xregr.open_index(table, "a")], lag={"a": 2})
    assert_holds(result_of("fit", *files, *flags, folder=tmp_path), expected)


def test_a_folder_does_not_take_over_a_name(data, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files[0].parent.rename("month")
    saved = result_of("trend", "month", "--by", "month", folder=tmp_path)
    assert_holds(saved, data.regr.trend(by="month"))


def test_weights_without_a_time(data, files, tmp_path):
    weights = (data[0].drop_vars("time") * 0 + data.lat**2).fillna(0).rename("w")
    weights.to_netcdf(tmp_path / "w.nc")
    (pattern := data[5].drop_vars("time")).to_netcdf(tmp_path / "x.nc")
    flags = [
        "--on",
        tmp_path / "x.nc",
        "--dim",
        "lat",
        "--dim",
        "lon",
        "--weights",
        tmp_path / "w.nc",
    ]
    saved = result_of("corr", *files, *flags, folder=tmp_path)
    assert_allclose(saved.tas_rvalue, xr.corr(data, pattern, ["lat", "lon"], weights), atol=1e-3)


def test_a_verb_that_needs_whole_series_gets_them(data, files, tmp_path, monkeypatch):
    expected = data.median("time")
    monkeypatch.setattr("xregr.io.archives.chunks.CHUNK_BYTES", 2000)
    for name, value in {"BAND_BYTES": 2000, "PART_BYTES": 400, "MOST_READINGS": 1}.items():
        monkeypatch.setattr(bands, name, value)
    saved = result_of("describe", *files, "--median", folder=tmp_path)
    assert_allclose(saved.tas_median, expected, rtol=1e-6)


def test_each_member_has_its_own_false_discovery_rate(data, tmp_path):
    noise = np.random.default_rng(1).normal(size=data.shape)
    members = {"r1": data, "r2": data.copy(data=noise + np.arange(48)[:, None, None] * 0.012)}
    for label, part in members.items():
        part.to_dataset().assign_attrs(run=label).to_netcdf(tmp_path / f"{label}.nc")
    saved = result_of("trend", tmp_path / "r?.nc", "--members", "run", folder=tmp_path)
    own = [xregr.significant(pvalue) for pvalue in saved.tas_pvalue]
    assert (saved.tas_significant == np.stack(own)).all()
    assert (saved.tas_significant != xregr.significant(saved.tas_pvalue, dim=...)).any()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["trend.nc", "trend.zarr"])
def test_verbs_on_a_saved_result(name, data, files, tmp_path):
    run("trend", *files, "-o", saved := tmp_path / name)
    trend = data.regr.trend()
    flags = ["--at", "2010,2020", "--interval", "confidence"]
    predicted = result_of("predict", saved, *flags, folder=tmp_path)
    assert_holds(predicted, trend.regr.predict([2010, 2020], interval="confidence"))
    assert_allclose(
        result_of("predict", saved, "--at", files[0], folder=tmp_path).tas,
        trend.regr.predict(data[:12]),
    )
    mask = result_of("significant", saved, "--alpha", "1e-4", folder=tmp_path).tas_significant
    assert (mask == trend.regr.significant(1e-4)).all()
    assert f"{float(trend.slope.max()):.3f}"[:-1] in run("summary", saved).stdout
    outcome = run("predict", saved, "--at", "2010", "-o", saved, "--overwrite")
    assert "would change the input" in outcome.stderr


def test_a_record_is_no_result(files, tmp_path):
    outcome = run("predict", files[0], "--at", "2010", "-o", tmp_path / "out.nc")
    assert_refused(outcome, tmp_path, files[0].name, "result of fit or trend")


def test_a_predictor_in_the_records_own_file(data, tmp_path):
    both = xr.Dataset({"tas": data, "pr": data[::-1].assign_coords(time=data.time)})
    both.to_netcdf(source := tmp_path / "in.nc")
    saved = result_of("fit", source, "--var", "tas", "--on", "pr", folder=tmp_path)
    assert_holds(saved, data.regr.fit(both.pr))


def test_a_region_passes_over_an_area_mean_that_kept_its_place(data, files, tmp_path):
    data[:, 1:2, 1:2].to_netcdf(tmp_path / "x.nc")
    saved = result_of("fit", *files, "--on", tmp_path / "x.nc", "--lat", "0", "90", folder=tmp_path)
    assert_holds(
        saved, data.sel(lat=slice(0, 90)).regr.fit(data[:, 1, 1].drop_vars(["lat", "lon"]))
    )


def test_a_composite_on_an_area_mean(data, files, tmp_path):
    saved = result_of("composite", *files, "--index", "mean", "--above", "290", folder=tmp_path)
    assert_holds(saved, data.regr.composite(data.regr.area_mean(), above=290))


@pytest.mark.parametrize(
    ("flags", "rows"), [("", slice(24, 48)), ("--other-period 2000 2001", slice(24))]
)
def test_the_other_sample_has_a_period_and_a_provenance(flags, rows, data, files, tmp_path):
    other = (2 * data).to_dataset().assign_attrs(source_id="B", license="theirs")
    other.to_netcdf(path := tmp_path / "b.nc")
    words = ["--other", path, "--period", "2002", "2003", "--errors", "iid", *flags.split()]
    saved = result_of("ttest", *files, *words, folder=tmp_path)
    assert_allclose(
        saved.tas_difference, data[24:].mean("time") - other.tas[rows].mean("time"), 1e-5
    )
    assert (saved.other_source_id, saved.other_license) == ("B", "theirs")
    assert "source_id" not in saved.attrs


def test_two_maps_without_a_time(data, tmp_path):
    y, x = (data[step].drop_vars("time") for step in (0, 1))
    xr.Dataset({"tas": y, "pr": x}).to_netcdf(source := tmp_path / "in.nc")
    words = ["corr", source, "--var", "tas", "--on", "pr", "--dim", "lat,lon"]
    assert_refused(run(*words, "--lat", "0", "90", "-o", tmp_path / "out.nc"), tmp_path, "time")
    assert_allclose(result_of(*words, folder=tmp_path).tas_rvalue, xr.corr(y, x), atol=1e-4)


def test_a_series_prints_what_was_tested(table, tmp_path):
    a, b = (xregr.open_index(table, name) for name in "ab")
    words = [table, "--var", "a", "-o", tmp_path / "out.csv", "--overwrite"]
    gap = a.regr.trend_difference(b)
    printed = run("trend-difference", *words, "--other", "b").stdout
    assert f"{gap.difference:.4g}, 95% interval {gap.ci_low:.4g} to" in printed
    when = a.regr.changepoint().when.dt.strftime("%Y-%m-%d").item()
    assert f"when {when}, p = " in run("changepoint", *words).stdout


@pytest.mark.parametrize(
    ("flags", "readings"), [("", 4), ("--aggregate year", 1), ("--chunks lat=-1,lon=-1", 1)]
)
def test_how_often_a_fine_grid_is_decompressed(flags, readings, tmp_path, monkeypatch):
    data, fetched, fetch = record(years=8).fillna(290), [], hdf5._Chunked._restored
    data.to_netcdf(tmp_path / "in.nc", encoding={"tas": {"zlib": True, "chunksizes": (1, 4, 6)}})
    monkeypatch.setattr(hdf5, "SMALLEST_CHUNK", 0)
    monkeypatch.setattr(hdf5._Chunked, "_restored", lambda *a: fetched.append(a) or fetch(*a))
    monkeypatch.setattr("xregr.io.archives.chunks.MOST_CELLS", 6)
    words = [tmp_path / "in.nc", "--no-seasonal", "--errors", "iid", *flags.split()]
    saved = result_of("trend", *words, folder=tmp_path)
    y = data.regr.aggregate("year") if "year" in flags else data
    assert_holds(saved, y.regr.trend(seasonal=False, errors="iid"), rtol=1e-6)
    assert len(fetched) == readings * 96


def test_new_predictors_by_name_from_files(data, files, table, tmp_path):
    run("fit", *files, "--on", f"{table}:a", "--on", f"{table}:b", "-o", tmp_path / "fit.nc")
    x = {name: xregr.open_index(table, name) for name in "ab"}
    flags = ["--at", f"a={table}:a", "--at", f"b={table}:b"]
    saved = result_of("predict", tmp_path / "fit.nc", *flags, folder=tmp_path)
    assert_allclose(saved.tas, data.regr.fit(x).regr.predict(x))
