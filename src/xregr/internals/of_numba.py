"""numba's cache of compiled functions, and two ways to compile them sooner."""

import contextlib
from typing import Any

from numba.core import types
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

#: Such a function counts no references to arrays, and compiles sooner.
MAKES_NO_ARRAYS = {"_nrt": False}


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


def once_for_all_constants(compiled: Any) -> Any:
    """numba would compile a helper anew for each constant that a kernel passes it."""
    template = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: template(
        tuple(map(types.unliteral, kinds)), named
    )
    return compiled


def with_optional_cache(compiled: Any) -> Any:
    """Cached on disk, wherever a folder is writable."""
    with contextlib.suppress(RuntimeError, OSError):
        compiled._cache = _OptionalCache(compiled.py_func)
    return compiled
