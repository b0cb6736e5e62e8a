"""Errors as one line that names the file at fault."""

import contextlib
from collections.abc import Iterator
from typing import Any

DAMAGED = "The file may be truncated or damaged."


class FileError(OSError, ValueError):
    """A fault in a file or in what it holds, already worded for the user."""


@contextlib.contextmanager
def blaming(path: object, advice: str = "", when: Any = Exception) -> Iterator[None]:
    """Name this file in whatever goes wrong. The file libraries raise errors of every type.

    The advice is for errors of the types `when`.
    """
    try:
        yield
    except FileError, MemoryError:
        raise
    except Exception as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise FileError(f"{path}: {cause}. {advice * isinstance(error, when)}".strip()) from error
