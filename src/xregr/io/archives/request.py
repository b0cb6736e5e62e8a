"""The arguments of `open_archive`, checked before any file is opened."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from xregr.inputs.checks import is_integer, require_choice
from xregr.inputs.regions import Box
from xregr.io.archives import chunks as chunking

#: Maps a function over some items in other processes, for as long as it is entered.
Helpers = Callable[[Callable[[Any], Any], Iterable[Any]], AbstractContextManager[Iterable[Any]]]


@dataclass(frozen=True)
class Request:
    variables: Sequence[str | int] = ()
    period: Any = None
    region: Box = field(default_factory=Box)
    sel: Mapping[str, Any] = field(default_factory=dict)
    time: str | None = None
    members: str | None = None
    duplicates: str = "error"
    chunks: Any = None
    missing: float | Sequence[float] | None = None
    #: Pass over the options that these files have no use for, as a predictor's may not.
    lenient: bool = False
    #: In a chunk, for a caller that knows what it will keep of it.
    most_cells: int = field(default_factory=lambda: chunking.MOST_CELLS)
    most_bytes: int = field(default_factory=lambda: chunking.CHUNK_BYTES)
    #: They share the checking of many files, which changes no result and no message.
    helpers: Helpers | None = field(default=None, compare=False, repr=False)
    #: Shared by its copies, so that files which are opened again are checked only once.
    surveys: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        require_choice("duplicates", self.duplicates, ("error", "first", "last"))
        if not isinstance(self.sel, Mapping):
            raise TypeError(f"sel must be a dict, such as {{'plev': 50000}}, not {self.sel!r}.")
        sizes = self.chunks.values() if isinstance(self.chunks, Mapping) else None
        if self.chunks not in (None, "series") and (
            sizes is None or not all(is_integer(n) and (n > 0 or n == -1) for n in sizes)
        ):
            raise ValueError(
                f"chunks must be 'series' or sizes such as {{'lat': 10}}, not {self.chunks!r}."
            )
