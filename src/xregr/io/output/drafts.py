"""An output appears whole or not at all."""

import contextlib
import os
import shutil
import sys
import uuid
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from xregr.io.archives.paths import Location, is_zarr
from xregr.io.failures import FileError, blaming
from xregr.io.output import is_store

FULL = "Is the disk full?"
_CLAIM = ".claim"


def require_free(target: Path, inputs: Sequence[Location], overwrite: bool) -> None:
    final, exists = target.resolve(), target.exists()
    own = _as_folder(final)
    for path in (path for path in inputs if isinstance(path, Path)):
        nested = own.startswith(real := _as_folder(path)) or real.startswith(own)
        if nested or (exists and path.exists() and target.samefile(path)):
            raise FileError(f"{target}: writing it would change the input {path}.")
    if exists and not (target.is_file() or (is_store(target) and is_zarr(target))):
        kind = "Zarr store" if is_store(target) else "regular file"
        raise FileError(f"{target}: exists, and is not a {kind}.")
    if os.path.lexists(target) and not overwrite:
        raise FileError(f"{target}: exists. Pass --overwrite to replace it.")


def _as_folder(path: Path) -> str:
    """As text, since comparing thousands of `Path`s is slow."""
    return os.path.normcase(os.path.join(os.path.realpath(path), ""))


@contextlib.contextmanager
def drafting(target: Path, overwrite: bool) -> Iterator[Path]:
    """A path to write to, which becomes the target if nothing fails."""
    final = target.resolve()
    with _hidden_folder(final, target) as folder:
        yield (draft := folder / f"new{target.suffix}")
        require_free(target, [], overwrite)
        with blaming(target, FULL):
            for path in filter(Path.is_file, [draft, *draft.glob("**/*")]):
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
        if not (draft.is_dir() and final.exists()):
            draft.replace(final)
            return
        # No system call replaces a folder.
        try:
            final.replace(folder / "old")
            draft.replace(final)
        finally:
            if not final.exists():
                (folder / "old").replace(final)


@contextlib.contextmanager
def _hidden_folder(final: Path, target: Path) -> Iterator[Path]:
    """Beside the target. It stays locked, so that a later run can tell if this one was killed."""
    prefix = f".xregr-{zlib.crc32(os.fsencode(final.name)):08x}-"
    with contextlib.ExitStack() as stack:
        with blaming(target, "Its folder must exist and be writable."):
            for left in final.parent.glob(f"{prefix}*"):
                with contextlib.suppress(OSError), _claimed(left):
                    shutil.rmtree(left)
            # Its removal is arranged first, as an interruption may come at any moment.
            folder = final.with_name(prefix + uuid.uuid4().hex[:12])
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            folder.mkdir(0o700)
        # Where files cannot be locked, no run removes another's folder either.
        with contextlib.suppress(OSError):
            stack.enter_context(_claimed(folder))
        yield folder


@contextlib.contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    if sys.platform == "win32":
        raise OSError("no file locks")
    import fcntl

    with (folder / _CLAIM).open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
