"""Spreads work over copies of this process, as netCDF lets only one thread at a time open files."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any

#: Elsewhere a copy cannot safely use the system's libraries, and a new process starts too slowly.
POSSIBLE = sys.platform == "linux"


@contextlib.contextmanager
def mapped(
    processes: int, function: Callable[[Any], Any], items: Iterable[Any]
) -> Iterator[Iterator[Any]]:
    """The results in order. On leaving, the work that has not begun is dropped."""
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _follow_parent)
    try:
        yield pool.map(function, items)
    except BrokenExecutor:
        raise OSError("a process that checks the files was killed. Try --workers 1.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """A signal ends a copy in silence, as the parent answers it. No copy outlives the parent."""
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)
