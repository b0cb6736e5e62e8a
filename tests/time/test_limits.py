"""Requests past the limits on lags and groups are refused at once, in little memory."""

import subprocess
import sys

import pytest

SCRIPT = """
import itertools, resource, time
import numpy as np, pytest, xarray as xr, xregr

hours = xr.date_range("2000", periods=200_000, freq="h")
steps = np.arange(len(hours))
y = xr.DataArray(np.sin(steps), {"time": hours, "pair": ("time", steps // 2)}, "time")
with open("/proc/self/statm") as sizes:
    cap = int(sizes.read().split()[0]) * resource.getpagesize() + 2**29
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

for options, limit in [
    ({"lag": range(10**9)}, "10,000 lags"),
    ({"lag": itertools.count()}, "10,000 lags"),
    ({"lag": 10**9}, "100,000,000 steps"),
    ({"lag": [0, -(10**30)]}, "100,000,000 steps"),
    ({"by": "pair"}, "100,000 groups, past the limit of 10,000"),
    ({"by": y.pair}, "100,000 groups, past the limit of 10,000"),
    ({"by": {"pair": xr.groupers.UniqueGrouper()}}, "limit of 10,000"),
    ({"by": xr.groupers.TimeResampler("1s")}, "limit of 10,000"),
    ({"by": "time.dayofyear", "lag": range(1000)}, "limit of 50,000"),
]:
    start = time.process_time()
    with pytest.raises(ValueError, match=limit):
        xregr.corr(y, y, **options)
    assert time.process_time() - start < 3, options
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps the memory as Linux allows")
def test_too_many_lags_or_groups_are_refused_under_a_cap():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
