"""The command checks many files in several processes."""

import os
import shutil
import signal
import subprocess
import sys
import time

import netCDF4
import numpy as np
import psutil
import pytest
import xarray as xr

import xregr
from tests.archives import record
from xregr.io.archives.survey import BATCH
from xregr_cli import forking

pytestmark = pytest.mark.skipif(not forking.POSSIBLE, reason="needs fork")

#: The command, with helpers that never finish.
STUCK = """
import time
from xregr.io.archives import survey
from xregr_cli import process
def stuck(*_):
    time.sleep(600)
survey._surveyed = stuck
process.run()
"""


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("days"), np.random.default_rng(0)
    first = record(1)[:1]
    first.to_netcdf(template := folder / "template", encoding={"tas": {"zlib": True}})
    for day in range(2 * BATCH + 9):
        with netCDF4.Dataset(shutil.copy(template, folder / f"{day:03}.nc"), "a") as file:
            file["time"][:], file["tas"][:] = day, rng.normal(size=first.shape)
    return folder


def as_a_job():
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def started(days, folder, *program):
    words = [sys.executable, *program, "trend", days, "--workers", "2", "-o", folder / "out.nc"]
    return subprocess.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=as_a_job)


def test_it_gives_the_result_of_the_library(days, tmp_path):
    with started(days, tmp_path, "-m", "xregr_cli") as process:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    expected = xregr.open_archive(days).tas.regr.trend()
    xr.testing.assert_allclose(xr.load_dataset(tmp_path / "out.nc").tas_slope, expected.slope)


ENDINGS = {
    "Ctrl-C": (lambda process, _: os.killpg(process.pid, signal.SIGINT), "interrupted"),
    "the job is ended": (lambda process, _: os.killpg(process.pid, signal.SIGTERM), "interrupted"),
    "the command is killed": (lambda process, _: process.kill(), ""),
    "a helper is killed": (lambda _, helpers: helpers[0].kill(), "--workers 1"),
}


@pytest.mark.parametrize(("end", "said"), ENDINGS.values(), ids=ENDINGS)
def test_no_helper_outlives_it(end, said, days, tmp_path):
    with started(days, tmp_path, "-c", STUCK) as process:
        try:
            helpers = psutil.Process(process.pid).children
            while sum(helper.num_threads() > 1 for helper in helpers()) < 2:
                assert process.poll() is None
                time.sleep(0.01)
            end(process, helpers())
            # The helpers hold the pipe open for as long as they live.
            message = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert said in message
    assert message.count("\n") == bool(said)
    assert not (tmp_path / "out.nc").exists()
