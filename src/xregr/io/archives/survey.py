"""Goes through an archive's files, with one open at a time in each process."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from xregr.io.archives import headers
from xregr.io.archives.contents import Contents, contents_of, visible
from xregr.io.archives.frames import Frame
from xregr.io.archives.parts import Part, located, part_of
from xregr.io.archives.paths import Location, format_of
from xregr.io.archives.request import Helpers, Request
from xregr.io.failures import FileError, blaming
from xregr.io.tables import open_index

#: The files that a helper takes at a time.
BATCH = 128
#: All of a request that a survey depends on.
_HEEDED = ("variables", "time", "members", "missing", "lenient")


class NoTime(FileError):
    """No file holds the fields along a time axis."""


@dataclass
class Survey:
    request: Request
    parts: list[Part] = field(default_factory=list)
    frames: dict[Any, Frame] = field(default_factory=dict)
    #: The global attributes on which all files agree, and the history of the first.
    attrs: dict[str, Any] = field(default_factory=dict)
    _contents: dict[Any, Contents | None] = field(default_factory=dict)
    _offered: dict[str, None] = field(default_factory=dict)
    #: The first file of each kind that gave no field, and why.
    _passed_over: list[tuple[Location, set[str], str]] = field(default_factory=list)

    @classmethod
    def of(cls, locations: Sequence[Location], request: Request) -> Survey:
        key = (*locations, repr([getattr(request, name) for name in _HEEDED]))
        if key not in request.surveys:
            survey = cls(replace(request, surveys={}))
            if request.helpers and len(locations) > 2 * BATCH:
                survey._add_with(request.helpers, locations)
            else:
                for location in locations:
                    survey._add(location)
            survey._require_fields()
            request.surveys[key] = survey
        return request.surveys[key]

    def _add_with(self, helpers: Helpers, locations: Sequence[Location]) -> None:
        """A batch that is out of the ordinary is gone through again here, as without helpers."""
        first, *later = locations
        self._add(first)
        batches = [later[i : i + BATCH] for i in range(0, len(later), BATCH)]
        with helpers(partial(_surveyed, self.request, dict(self._contents)), batches) as surveys:
            for batch, survey in zip(batches, surveys, strict=True):
                if survey and self._is_continued_by(survey):
                    self._extend(survey)
                else:
                    for location in batch:
                        self._add(location)

    def _is_continued_by(self, later: Survey) -> bool:
        kinds = later._contents.keys() & self._contents.keys()
        frames = later.frames.keys() & self.frames.keys()
        return all(self._contents[kind] == later._contents[kind] for kind in kinds) and all(
            self.frames[key].matches(later.frames[key]) for key in frames
        )

    def _extend(self, later: Survey) -> None:
        if later.parts:
            self._agree(later.attrs)
        self.parts += later.parts
        self.frames |= {key: frame for key, frame in later.frames.items() if key not in self.frames}
        self._contents |= later._contents
        self._offered |= later._offered
        self._passed_over += later._passed_over

    def _add(self, location: Location) -> None:
        open_table = partial(_open_table, request=self.request)
        with headers.opened(location, open_table) as header, blaming(location):
            kind = tuple((g, n, e.dims) for g, own in header.groups.items() for n, e in own.items())
            if kind not in self._contents:
                self._contents[kind] = self._classify(header)
            if (contents := self._contents[kind]) is None:
                return
            entries, member = visible(header, contents.group), self._member(header)
            if frame := self.frames.get((kind, member)):
                frame.require_same(location, entries)
            else:
                self.frames[kind, member] = Frame(location, entries, contents, member)
            self._agree(header.attrs)
            self.parts.append(part_of(header, entries, contents, member))

    def _require_fields(self) -> None:
        """A file may lack the fields, but not hold one without its time."""
        found = {name for frame in self.frames.values() for name in frame.contents.fields}
        for location, names, cause in self._passed_over:
            if not found or found & names:
                raise (FileError if self._offered or found else NoTime)(f"{location}: {cause}.")
        first = next(iter(self.frames.values()))
        found |= {name for frame in self.frames.values() for name in frame.variables}
        for name in self.request.variables if format_of(first.location) != "table" else ():
            if str(name).rpartition("/")[2] not in found:
                raise FileError(f"{first.location}: {self._lacking(name)}.")

    def _classify(self, header: headers.Header) -> Contents | None:
        request, table = self.request, format_of(header.location) == "table"
        names = {name for own in header.groups.values() for name in own}
        time = request.time if request.time in names or not (request.lenient or table) else None
        contents = contents_of(header, () if table else list(map(str, request.variables)), time)
        if contents and contents.fields:
            return contents
        self._offered |= dict.fromkeys(contents.available if contents else ())
        if contents and request.variables:
            cause = self._lacking(request.variables[0])
        elif time and time not in names:
            cause = f"it has no variable {time!r} for time=, only {sorted(names)}"
        else:
            cause = f"none of its variables {sorted(names)} lies along a time axis"
            cause += "" if time else ". If one of them is the time, name it with time="
        self._passed_over.append((header.location, names, cause))
        return None

    def _lacking(self, name: object) -> str:
        offered = self._offered | {
            n: None for f in self.frames.values() for n in f.contents.available
        }
        return f"it has no variable {name!r} along time, only {list(offered)}"

    def _member(self, header: headers.Header) -> Any:
        name = self.request.members
        if name is None or (name not in header.attrs and self.request.lenient):
            return None
        if name not in header.attrs or np.size(label := header.attrs[name]) != 1:
            raise ValueError(
                f"it has no global attribute {name!r} that can tell members apart. Choose members= "
                f"from {list(header.attrs)}"
            )
        return np.asarray(label).item()

    def _agree(self, attrs: Any) -> None:
        if not self.parts:
            self.attrs = dict(attrs)
        self.attrs = {
            name: value
            for name, value in self.attrs.items()
            if name == "history" or (name in attrs and repr(value) == repr(attrs[name]))
        }


def _surveyed(
    request: Request, contents: dict[Any, Contents | None], batch: Sequence[Location]
) -> Survey | None:
    """A helper's work. None if some file is at fault."""
    survey = Survey(request, _contents=dict(contents))
    try:
        for location in batch:
            survey._add(location)
    except FileError:
        return None
    return replace(survey, parts=list(map(located, survey.parts)))


def _open_table(path: Path, request: Request) -> xr.Dataset:
    columns: Sequence[Any] = request.variables or [None]
    try:
        series = [open_index(path, column, missing=request.missing) for column in columns]
        return xr.Dataset({column.name: column for column in series})
    except ValueError as error:
        raise FileError(str(error).replace("column=", "variables=")) from None
