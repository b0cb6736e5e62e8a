"""The one owner of compile flags."""

import hashlib
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import numba

from xregr.internals.of_numba import MAKES_NO_ARRAYS, once_for_all_constants, with_optional_cache

# Serial and nogil, because threads come from the engine. Full fastmath would break NaN tests.
_FLAGS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
_HELPER_FLAGS: dict[str, Any] = {
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_SOURCES = sorted(f.read_bytes() for f in files(__package__).iterdir() if f.name.endswith(".py"))
_DIGEST = hashlib.sha256(b"".join(_SOURCES)).hexdigest()


def kernel(function: Callable[..., Any], **flags: Any) -> Callable[..., Any]:
    """Compile at first call, and cache on disk wherever a folder is writable."""
    # The cache file is named after the function, and must not outlive a change to its helpers.
    function.__qualname__ += f"_{_DIGEST[:8]}"
    return with_optional_cache(numba.njit(**_FLAGS, **flags)(function))


def bare_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that is given all the arrays it works in."""
    return kernel(function, **MAKES_NO_ARRAYS)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into the kernels that call it."""
    return once_for_all_constants(numba.njit(**_FLAGS, **_HELPER_FLAGS)(function))
