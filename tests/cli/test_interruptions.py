import contextlib
import os
import signal
import subprocess
import sys
import time
import weakref
from pathlib import Path

import pytest

from tests.archives import result_of, run
from xregr.io import output
from xregr_cli import figure, sources

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@contextlib.contextmanager
def waiting_for_its_index(files, folder):
    """A command that has begun its draft and cannot finish, however the machine is loaded."""

    def heed_signals():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    os.mkfifo(pipe := files[0].with_name("index.csv"))
    words = [sys.executable, "-m", "xregr_cli", "fit", *files, "--on", pipe, "-o", "out.nc"]
    options = {"cwd": folder, "stderr": subprocess.PIPE, "text": True, "preexec_fn": heed_signals}
    with subprocess.Popen(words, **options) as process:
        try:
            while not list(folder.glob(".xregr*")) and process.poll() is None:
                time.sleep(0.005)
            yield process, pipe
        finally:
            process.kill()


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interruption_leaves_nothing(how, files, tmp_path):
    with waiting_for_its_index(files, tmp_path) as (process, _):
        process.send_signal(getattr(signal, how))
        assert process.communicate()[1] == "Error: interrupted. out.nc was not written.\n"
    assert process.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_a_rerun_removes_the_draft_of_a_killed_run_but_not_of_a_live_one(files, tmp_path):
    with waiting_for_its_index(files, tmp_path) as (process, pipe), pipe.open("w"):
        process.send_signal(signal.SIGSTOP)
        result_of("trend", *files, folder=tmp_path)
        assert len(list(tmp_path.glob(".xregr*"))) == 1
    result_of("trend", *files, folder=tmp_path)
    assert not list(tmp_path.glob(".xregr*"))


def terminate(*_):
    signal.raise_signal(signal.SIGTERM)


def in_a_finaliser():
    weakref.finalize(set(), terminate)


def in_a_library_that_catches_all():
    with contextlib.suppress(BaseException):
        terminate()


def again_while_cleaning_up():
    try:
        terminate()
    finally:
        terminate()
        Path("in", "cleaned").touch()


@pytest.mark.parametrize(
    "land", [in_a_finaliser, in_a_library_that_catches_all, again_while_cleaning_up]
)
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_an_interruption_gets_through_wherever_it_lands(land, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sources, "read_archive", lambda *_: (land(), time.sleep(60), pytest.fail()))
    outcome = run("trend", *files, "-o", "out.nc")
    assert outcome.exit_code == 130
    assert os.listdir() == ["in"]
    assert Path("in", "cleaned").exists() == (land is again_while_cleaning_up)


def test_an_interruption_as_the_draft_is_made(files, tmp_path, monkeypatch):
    make = os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda *arguments: terminate(make(*arguments)))
    assert run("trend", *files, "-o", tmp_path / "out.nc").exit_code == 130
    assert os.listdir(tmp_path) == ["in"]


def test_a_store_is_not_removed_while_zarr_writes_to_it(files, tmp_path, monkeypatch):
    begin, finished = output.begin, []

    def interrupted(*arguments):
        terminate()
        finished.append(begin(*arguments))
        return finished[0]

    monkeypatch.setattr(output, "begin", interrupted)
    outcome = run("trend", *files, "-o", tmp_path / "out.zarr")
    assert finished
    assert outcome.exit_code == 130
    assert not list(tmp_path.glob(".xregr*"))


def test_the_message_says_what_was_written(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out.nc").touch()
    monkeypatch.setattr(figure, "draw", lambda _, path, *a, **k: path and terminate())
    outcome = run("trend", *files, "-o", "out.nc", "--plot", "map.png", "--overwrite")
    assert outcome.stderr == "Error: interrupted. out.nc was written and map.png was not written.\n"
