"""The entry point, with the settings that suit only a process that runs nothing else."""

import atexit
import ctypes
import gc
import platform
import sys

from xregr_cli.commands import main

#: For glibc's `mallopt`: M_ARENA_MAX, M_MMAP_MAX and M_TRIM_THRESHOLD. One heap, never trimmed.
_ONE_HEAP = {-8: 1, -4: 0, -1: 2**31 - 1}


def run() -> None:
    _hide_unused_packages()
    _reuse_memory()
    # Searching the libraries' own objects for garbage, again and at exit, slows the start.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    main(prog_name="xregr")


def _hide_unused_packages() -> None:
    """xarray and dask import these where they can, for types and notebooks that are absent here."""
    on_a_cluster = any(word.startswith("--scheduler") for word in sys.argv)
    for name in (
        () if on_a_cluster else ("cubed", "cupy", "distributed", "jinja2", "pint", "sparse")
    ):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def _reuse_memory() -> None:
    """Or else the system clears fresh pages for every chunk, which costs as much as reading it."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        for setting in _ONE_HEAP.items():
            ctypes.CDLL(None).mallopt(*setting)
