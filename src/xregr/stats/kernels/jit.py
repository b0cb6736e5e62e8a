"""The one owner of compile flags."""

import hashlib
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import numba

from xregr.internals.of_numba import with_optional_cache

# Serial and nogil, because threads come from the engine. Full fastmath would break NaN tests.
_FLAGS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
_HELPER_FLAGS: dict[str, Any] = {
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_SHARED = (files("xregr.stats") / name for name in ("kernels/lanes.py", "core/lane_layout.py"))
_LANES_DIGEST = hashlib.sha256(b"".join(file.read_bytes() for file in _SHARED)).hexdigest()


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile at first call, and cache on disk wherever a folder is writable."""
    # The cache file is named after the function, and must not outlive a change to `lanes`.
    function.__qualname__ += f"_{_LANES_DIGEST[:8]}"
    return with_optional_cache(numba.njit(**_FLAGS)(function))


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into the kernels that call it."""
    return numba.njit(**_FLAGS, **_HELPER_FLAGS)(function)
