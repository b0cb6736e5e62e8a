"""Puts an archive's grid, times and lazy fields together."""

import contextlib
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import xarray as xr
from dask.base import tokenize

from xregr.design.reference import in_period
from xregr.design.selections import GROUPING
from xregr.inputs.dims import horizontal
from xregr.inputs.regions import Box
from xregr.io.archives import frames, selection
from xregr.io.archives.chunks import lazy_field
from xregr.io.archives.parts import PROVENANCE, Part
from xregr.io.archives.paths import Location
from xregr.io.archives.request import Request
from xregr.io.archives.stamps import Stamps, joined
from xregr.io.archives.survey import Survey
from xregr.io.archives.timeline import Timeline
from xregr.io.failures import FileError
from xregr.io.references import lost_time_bounds, without_dangling
from xregr.stats.core.statistic import Array
from xregr.time.axis import TimeAxis, time_axis
from xregr.time.bounds import remember_bounds, with_bounds

MEMBER = "member"


@dataclass(frozen=True)
class Archive:
    data: xr.Dataset
    dim: str
    #: For each field, the number of files that it is read from.
    files: Mapping[str, int]
    #: For each field, the steps that a file holds, for each member if there are several.
    held: Mapping[str, Mapping[Any, Array]]
    #: For each field, the sizes of a chunk on disk along all dimensions but time.
    stored: Mapping[str, Mapping[str, int]]

    @property
    def time(self) -> TimeAxis:
        return _axis(self.data, self.dim)

    @property
    def stored_cells(self) -> int:
        return max(math.prod(sizes.values()) for sizes in self.stored.values())


def read_archive(locations: Sequence[Location], request: Request) -> Archive:
    survey = Survey.of(locations, request)
    kinds = list(survey.frames.values())
    grid, dim = frames.merged(kinds), kinds[0].contents.dim
    attrs = {name: own for frame in reversed(kinds) for name, own in frame.attrs.items()}
    timeline = _timeline(survey.parts, kinds[0], request)
    members = sorted({part.member for part in survey.parts} - {None}, key=_in_natural_order)
    if members:
        grid = _with_members(grid, members, str(request.members))

    names = list(dict.fromkeys(name for frame in kinds for name in frame.contents.fields))
    examples = {name: field for part in survey.parts for name, field in part.fields.items()}
    sizes = {d: n for f in examples.values() for d, n in zip(f.dims, f.shape, strict=True)}
    region = request.region
    if request.lenient and not _has_cells(grid):
        region = Box()
    kept, dropped = _kept(grid, sizes, dim, region, request)
    data = grid.isel(kept, missing_dims="ignore").merge(_times(timeline, kinds[0], attrs))

    members = data[MEMBER].values.tolist() if members else [None]
    versions = [(os.path.abspath(part.location), part.version) for part in survey.parts]
    token = tokenize(repr(versions), replace(request, helpers=None, surveys={}))
    files, held, fields = {}, {}, {}
    for name in names:
        steps = {member: timeline.steps(member, name) for member in members}
        held[name] = {member: own.file >= 0 for member, own in steps.items()}
        files[name] = sum(len(own.fields) for own in steps.values() if own.file.max() >= 0)
        arrays = [
            lazy_field(
                f"read-{name}-{tokenize(token, member)}",
                own,
                dim,
                kept,
                request.chunks,
                request.most_cells,
                request.most_bytes,
            )
            for member, own in steps.items()
        ]
        dims, array = examples[name].dims, arrays[0]
        if members != [None]:
            dims, array = (MEMBER, *dims), da.stack(arrays)
        # The encoding says that nothing is left to decode.
        field = xr.Variable(dims, array, attrs[name], {"dtype": array.dtype})
        fields[name] = _masked(field, region.inside(data))
    if not any(files.values()):
        raise ValueError(
            "No file holds a step of those members in that period. Change sel= or period=."
        )
    data = region.unwrapped(data.assign(fields)).isel(dict.fromkeys(dropped, 0))
    data.attrs = _provenance(timeline.parts) | survey.attrs
    stored = {
        name: {own: size for own, size in zip(field.dims, field.chunks, strict=True) if own != dim}
        for name, field in examples.items()
    }
    return Archive(without_dangling(data, lost_time_bounds(data)), dim, files, held, stored)


def _timeline(parts: Sequence[Part], frame: frames.Frame, request: Request) -> Timeline:
    dim, name = frame.contents.dim, frame.contents.time
    stamps = Stamps(parts, dim, frame.attrs.get(name, {}))
    # As the dimension's labels, years would lose the name that says what they are.
    if name.lower() == "year" != dim and stamps.time.dtype.kind in "iuf":
        stamps.time.attrs.setdefault("units", "year")
    timeline = Timeline.of(stamps, keep_last=request.duplicates == "last")
    if request.period is not None:
        axis = _axis(_times(timeline, frame, {}), dim)
        try:
            timeline = timeline.during(in_period(axis, request.period))
        except ValueError as error:
            raise ValueError(f"{error} Change period=.") from None
    timeline.require_one_run()
    if request.duplicates == "error":
        timeline.require_no_repeats()
    timeline.require_one_sequence()
    return timeline


def _times(timeline: Timeline, frame: frames.Frame, attrs: Mapping[str, Any]) -> xr.Dataset:
    """The time axis with its bounds, and the labels along it that every file has."""
    stamps, rows, dim = timeline.stamps, timeline.rows, frame.contents.dim
    labelled = {dim: stamps.time}
    for name in (name for name in frame.contents.labels if name in attrs):
        with contextlib.suppress(KeyError, FileError):
            labelled[name] = joined(stamps.parts, name, attrs[name])
    times = xr.Dataset(
        coords={n: (dim, v.values[rows], v.attrs, v.encoding) for n, v in labelled.items()}
    )
    if stamps.bounds is None:
        return times
    first = timeline.parts[0].location
    source = str(first.absolute()) if isinstance(first, Path) else first
    remember_bounds(times.variables[dim], stamps.bounds[rows], source)
    bounds = xr.Variable((dim, *frame.bounds_dims), stamps.bounds[rows], {}, stamps.time.encoding)
    return times.assign({stamps.time.attrs["bounds"].strip(): bounds})


def _axis(data: xr.Dataset, dim: str) -> TimeAxis:
    return time_axis(with_bounds(data)[dim], dim)


def _has_cells(grid: xr.Dataset) -> bool:
    """An area mean has none, though CDO leaves it a latitude and a longitude."""
    places = [*horizontal(grid, "latitude"), *horizontal(grid, "longitude")]
    return any(grid[name].size > 1 for name in places)


def _in_natural_order(label: Any) -> list[Any]:
    """r2 comes before r10."""
    return [word.zfill(20) if word.isdecimal() else word for word in re.split(r"(\d+)", str(label))]


def _with_members(grid: xr.Dataset, members: Sequence[Any], attribute: str) -> xr.Dataset:
    if MEMBER in grid.dims:
        raise ValueError(f"The files have a dimension {MEMBER!r} already. Leave out members=.")
    # As with groups, each member is a field of its own to `significant` and the plots.
    labels = (MEMBER, list(members), {"long_name": attribute, GROUPING: "members"})
    return grid.drop_vars(MEMBER, errors="ignore").assign_coords({MEMBER: labels})


def _kept(
    grid: xr.Dataset,
    sizes: Mapping[str, int],
    time: str,
    region: Box,
    request: Request,
) -> tuple[dict[str, Array], list[str]]:
    """The positions to read along some dimensions, and the dimensions that one label removes."""
    asked = request.chunks if isinstance(request.chunks, Mapping) and not request.lenient else {}
    if unknown := asked.keys() - sizes.keys():
        raise ValueError(f"chunks names {unknown.pop()!r}: choose from {list(sizes)}.")
    kept, dropped = region.rows(grid), []
    choices = selection.selectable(grid, {dim: n for dim, n in sizes.items() if dim != time})
    for name, wanted in request.sel.items():
        if name not in choices or name == time:
            if request.lenient:
                continue
            raise ValueError(
                f"sel= names {name!r}: choose from {list(choices)}. Times are chosen by period=."
            )
        labels = choices[name]
        if not labels.ndim:
            selection.labelled_rows(name, labels.values[None], wanted)
            continue
        dim = str(labels.dims[0])
        rows = kept.get(dim, np.arange(labels.size))
        found = selection.labelled_rows(name, labels.values[rows], wanted)
        kept[dim] = rows[np.atleast_1d(found)]
        dropped += [] if np.ndim(found) else [dim]
    return kept, dropped


def _masked(field: xr.Variable, inside: xr.Variable) -> xr.Variable:
    """On a curvilinear grid, without the rest of the region's bounding box."""
    if inside.all() or not set(inside.dims) <= set(field.dims):
        return field
    return field.copy(data=field.where(inside).data)


def _provenance(parts: Sequence[Part]) -> dict[str, str]:
    """Each value that the files give, as in "historical, ssp585"."""
    given = {
        name: [part.origin[name] for part in parts if name in part.origin] for name in PROVENANCE
    }
    return {name: ", ".join(dict.fromkeys(values)) for name, values in given.items() if values}
