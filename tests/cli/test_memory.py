"""Jobs that hold more than a trend does get smaller chunks, and give the same results."""

import pytest
import xarray as xr

from tests.archives import record, result_of, run
from xregr.io.archives import assembly, chunks, headers

pytestmark = pytest.mark.usefixtures("unjoined")


@pytest.fixture
def opened(monkeypatch):
    """The steps and cells in a chunk, each time that a field is opened."""
    sizes, lazy_field = [], assembly.lazy_field

    def noted(*arguments):
        array = lazy_field(*arguments)
        steps, *cells = array.chunksize
        sizes.extend([(steps, cells[0] * cells[1])] if cells else [])
        return array

    monkeypatch.setattr(assembly, "lazy_field", noted)
    return sizes


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("trend", (48, 24)),
        ("anomalies", (24, 24)),
        ("trend --errors ar1", (24, 24)),
        ("trend --by month", (96, 6)),
        ("trend --window 24 --no-seasonal", (4, 6)),
        ("trend --by month --chunks time=48", (48, 24)),
    ],
)
def test_the_chunks_suit_the_job(flags, expected, opened, tmp_path, monkeypatch):
    record(24).to_netcdf(source := tmp_path / "in.nc")
    whole = result_of(*flags.split(), source, folder=tmp_path)
    assert len(opened) == 1
    monkeypatch.setattr(chunks, "MOST_CELLS", 24)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 48 * 24 * 4)
    xr.testing.assert_allclose(result_of(*flags.split(), source, folder=tmp_path), whole, atol=1e-6)
    assert opened[-1] == expected


@pytest.mark.parametrize("compressed", [True, False])
def test_the_summary_says_how_to_decompress_only_once(compressed, tmp_path, monkeypatch):
    storage = {"zlib": compressed, "chunksizes": (1, 1, 4, 6)}
    levels = record().expand_dims(plev=[1, 2, 3], axis=1)
    levels.to_netcdf(source := tmp_path / "in.nc", encoding={"tas": storage})
    monkeypatch.setattr(chunks, "MOST_CELLS", 6)
    words = ["trend", source, "-o", tmp_path / "out.nc", "--overwrite"]
    said = run(*words).stdout
    assert ("4 times" in said and "--chunks lat=4 is" in said) == compressed
    assert "save memory" not in run(*words, "--chunks", "lat=4").stdout
    assert "save memory" not in run(*words, "--lat", *record().lat.values[:2]).stdout


def test_the_files_are_checked_once(files, opened, tmp_path, monkeypatch):
    checked, check = [], headers.opened
    monkeypatch.setattr(headers, "opened", lambda *a: checked.append(a[0]) or check(*a))
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 12 * 24 * 4)
    result_of("residuals", *files, "--on", "mean", folder=tmp_path)
    assert len(opened) > 2
    assert checked == files


def test_chunks_need_not_name_the_dimensions_of_a_predictor(files, data, tmp_path):
    data[:, 1, 1].drop_vars(["lat", "lon"]).rename("x").to_netcdf(index := tmp_path / "x.nc")
    found = result_of("fit", *files, "--on", index, "--chunks", "lat=2", folder=tmp_path)
    xr.testing.assert_allclose(found, result_of("fit", *files, "--on", index, folder=tmp_path))
