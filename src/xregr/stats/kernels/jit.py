"""The one owner of compile flags."""

import contextlib
import hashlib
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Serial and nogil, because threads come from the engine. Full fastmath would break NaN tests.
_FLAGS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
_HELPER_FLAGS: dict[str, Any] = {
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}
_LANES_DIGEST = hashlib.sha256(files(__package__).joinpath("lanes.py").read_bytes()).hexdigest()


class _OptionalCache(FunctionCache):
    """A cache that only ever saves time: a full disk or a damaged file costs a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            # numba's own method first imports all that compiling needs, which takes 0.1 s.
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            return self._forget()

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:
            # The index is written first, and may now point to an older version's code.
            self._forget()

    def _forget(self) -> None:
        with contextlib.suppress(OSError):
            self.flush()


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile at first call, and cache on disk wherever a folder is writable."""
    # The cache file is named after the function, and must not outlive a change to `lanes`.
    function.__qualname__ += f"_{_LANES_DIGEST[:8]}"
    compiled: Any = numba.njit(**_FLAGS)(function)
    with contextlib.suppress(RuntimeError, OSError):
        compiled._cache = _OptionalCache(function)
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into the kernels that call it."""
    return numba.njit(**_FLAGS, **_HELPER_FLAGS)(function)
