"""Ends a command by unwinding it, on Ctrl-C and the like. No xarray here."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

#: A batch system ends a job with SIGTERM, and a lost terminal with SIGHUP.
_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_SECONDS_BETWEEN_TRIES = 0.05
#: While this is held, an interruption waits.
postponed = threading.Lock()


class Interruption(KeyboardInterrupt):
    """Python ignores the exit status if its own kind was raised in an `exec`, as imports run."""


@contextlib.contextmanager
def on_signals() -> Iterator[None]:
    """Raise `Interruption` until it gets through.

    Python drops an exception that lands in a finaliser or a callback, and some libraries catch all.
    """
    received: list[int] = []
    ended, report = threading.Event(), sys.unraisablehook

    def interrupt(number: int, frame: Any) -> None:
        received.append(number)
        if not (ended.is_set() or postponed.locked() or _unwinding()):
            raise Interruption

    def insist() -> None:
        while not ended.wait(_SECONDS_BETWEEN_TRIES):
            if received and hasattr(signal, "pthread_kill"):
                # Only this also wakes the main thread where it waits.
                signal.pthread_kill(threading.main_thread().ident or 0, received[0])
            elif received:
                signal.raise_signal(received[0])

    def report_others(dropped: Any) -> None:
        if not received:
            report(dropped)

    with contextlib.ExitStack() as stack:
        stack.callback(setattr, sys, "unraisablehook", report)
        sys.unraisablehook = report_others
        (insisting := threading.Thread(target=insist, daemon=True)).start()
        try:
            for number in (getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)):
                if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                    stack.callback(signal.signal, number, signal.signal(number, interrupt))
            yield
        except Exception:
            if not received:  # An import that is interrupted raises other errors.
                raise
        finally:
            ended.set()
            insisting.join()
    if received:
        raise Interruption


def _unwinding() -> bool:
    """Whether this thread is cleaning up after an interruption, which another must not cut off."""
    error = sys.exception()
    while error is not None and not isinstance(error, Interruption):
        error = error.__context__
    return error is not None
