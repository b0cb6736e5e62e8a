"""A cache that cannot be read or written costs a compilation, and nothing more."""

import errno

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from xregr.stats.kernels.jit import kernel


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Makes a kernel as a new process would find it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def make():
        def double(x):
            return 2 * x

        return kernel(double)

    return make


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept", [0, 30])
def test_a_damaged_file_is_replaced(fresh, tmp_path, pattern, kept):
    fresh()(1)
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(path.read_bytes()[:kept])
    assert fresh()(2) == 4
    healed = fresh()
    assert healed(3) == 6 and healed.stats.cache_hits


@pytest.mark.parametrize("step", ["_save_index", "_save_data"])
def test_a_full_quota_stops_nothing(fresh, monkeypatch, step):
    def refuse(*_):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    monkeypatch.setattr(IndexDataCacheFile, step, refuse)
    assert fresh()(2) == fresh()(2) == 4
