"""Opens what a command's arguments name: the record or a saved result, and the other inputs."""

import glob
import os
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import xarray as xr

import xregr
from xregr.inputs.datasets import responses
from xregr.inputs.regions import Box
from xregr.io.archives.assembly import MEMBER, Archive, read_archive
from xregr.io.archives.parts import PROVENANCE
from xregr.io.archives.paths import Location, expand, format_of, is_url
from xregr.io.archives.request import Request
from xregr.io.archives.survey import NoTime
from xregr.io.archives.timeline import Repeats
from xregr.io.failures import FileError, blaming
from xregr.io.tables import open_index
from xregr.time.axis import time_axis
from xregr.time.dims import time_dim
from xregr_cli.scheduling import Runner, loaded
from xregr_cli.values import Reference

#: The parameters that take each field of a file for a predictor, and so need one to be chosen.
_PREDICTORS = ("x", "given", "index")
#: The second of two samples, which is cut to a period as the record is.
_OTHER = "other"
#: Those that hold labels or weights, of which a mean or a sum says nothing.
_NOT_AGGREGATED = ("by", "groups", "weights")


@dataclass(frozen=True)
class Source:
    """The files and the name in ``FILE[:NAME]``."""

    files: list[Location]
    name: str | None
    #: For an area mean of these files, its region.
    mean_over: Box | None = None


def located(options: Mapping[str, Any], files: list[Location]) -> dict[str, Any]:
    """With each `Reference` as a `Source`, or as the plain name that it is."""

    def locate(role: str, value: Any) -> Any:
        if isinstance(value, tuple | list):
            return type(value)(locate(role, item) for item in value)
        if isinstance(value, dict):
            return {name: locate(role, item) for name, item in value.items()}
        if not isinstance(value, Reference):
            return value
        if role in (*_PREDICTORS, _OTHER) and value.partition(":")[0] == "mean":
            return Source(files, None, _box(value))
        # A folder called "month" must not take over --by month.
        folder = (
            role in (*_PREDICTORS, _OTHER, "noise") and value != "time" and os.path.exists(value)
        )
        word = re.fullmatch(r"[\w-]+|time\.(?!nc|csv|txt|zarr)\w+|\d{4}-[-\d:T ]+", value)
        return str(value) if word and not folder else _source_of(str(value))

    return {role: locate(role, value) for role, value in options.items()}


def _box(text: str) -> Box:
    if text == "mean":
        return Box()
    try:
        south, north, west, east = map(float, text.removeprefix("mean:").split(","))
    except ValueError:
        raise click.UsageError(f"{text!r} is not like mean:SOUTH,NORTH,WEST,EAST.") from None
    return Box((south, north), (west, east))


def _source_of(text: str) -> Source:
    pattern, colon, name = text.rpartition(":")
    in_address = is_url(text) and "/" not in pattern.partition("://")[2]
    if not colon or in_address or os.path.exists(text) or glob.glob(text):
        return Source(expand(text), None)
    return Source(expand(pattern), name)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | tuple | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def fields(archive: Archive, spared: Sequence[Any] = ()) -> xr.Dataset:
    """Where there are fields, the series beside them are a model's dates and counters."""
    series = [n for n in archive.held if set(archive.data[n].dims) <= {archive.dim, MEMBER}]
    unwanted = [name for name in series if name not in spared]
    return archive.data.drop_vars(unwanted if len(series) < len(archive.held) else [])


def record(
    files: Sequence[Location], request: Request, options: Mapping[str, Any]
) -> tuple[xr.Dataset, Archive | None]:
    """With its archive, unless it is one whole file without a time, such as a map."""
    try:
        archive = read_archive(files, request)
    except NoTime:
        whole = replace(request, variables=(), chunks=None) == Request()
        if len(files) > 1 or not whole or "dim" not in options:
            raise
        with blaming(files[0]):
            data = plain_file(files[0])
            unwanted = responses(data).keys() - set(request.variables or data)
            if lacking := set(request.variables) - set(data):
                raise ValueError(
                    f"it has no variable {lacking.pop()!r}, only {list(data)}"
                ) from None
        return data.drop_vars(unwanted), None
    named = [value for value in leaves(options) if isinstance(value, str)]
    return archive.data if request.variables else fields(archive, named), archive


def result(files: Sequence[Location]) -> xr.Dataset:
    """Without its mask, which belongs to the p-values that were saved."""
    if len(files) > 1:
        raise FileError(f"{files[1]}: name one result, not {len(files)} files.")
    with blaming(files[0]):
        if format_of(files[0]) == "table":
            raise ValueError("a table lacks a result's attributes. Save it as .nc or .zarr")
        saved = plain_file(files[0])
    return saved.drop_vars([name for name in saved if str(name).endswith("_significant")])


def plain_file(location: Location) -> xr.Dataset:
    engine = "zarr" if format_of(location) == "zarr" else None
    return xr.open_dataset(location, engine=engine, chunks={}, decode_timedelta=False)


@dataclass
class SourceReader:
    """Reads each `Source` among a verb's options, as the record was read where that applies."""

    files: Sequence[Location]
    y: xr.Dataset
    request: Request | None
    other_period: tuple[str, str] | None
    aggregation: Mapping[str, Any] | None
    runner: Runner
    #: That of the files read so far, as in ``other_source_id``.
    provenance: dict[str, str] = field(default_factory=dict)
    #: Each area mean, with made-up values until `fill_means`, and its lazy self.
    means: list[tuple[xr.DataArray, xr.DataArray]] = field(default_factory=list)

    def __call__(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return {role: self._read(role, value, options) for role, value in options.items()}

    def fill_means(self) -> None:
        """They take a whole reading, which a mistake in the options should not wait for."""
        computed = loaded(self.runner, [lazy for _, lazy in self.means])
        for (mean, _), values in zip(self.means, computed, strict=True):
            mean.data = values.data

    def _read(self, role: str, value: Any, options: Mapping[str, Any]) -> Any:
        if isinstance(value, dict):
            return {name: self._read(role, item, options) for name, item in value.items()}
        if isinstance(value, tuple) and (role in _PREDICTORS or isinstance(value[0], Source)):
            return _named(value, [self._read(role, item, options) for item in value])
        if self._is_unread_variable(role, value):
            value = Source(list(self.files), value)
        if not isinstance(value, Source):
            return value
        request = replace(self.request or Request(), period=self._period(role, value, options))
        if value.mean_over is None:
            read = partial(_one, value, single=role in _PREDICTORS)
            try:
                x, attrs = read(replace(request, lenient=True))
            except Repeats:
                if role not in _PREDICTORS or "lag" in options or not self.request:
                    raise
                # They may lie outside the record's period.
                x, attrs = read(replace(self.request, lenient=True))
            self._credit("predictor" if role == "x" else role, attrs)
        else:
            x = _area_mean(value, replace(request, chunks=None))
        if self.aggregation and role not in _NOT_AGGREGATED and _is_sub_annual(x):
            with blaming(value.files[0]):
                x = xregr.aggregate(x, **self.aggregation)  # type: ignore[type-var]
        # A series that shares its reading with y would keep all of y in memory.
        if isinstance(x, xr.DataArray) and value.mean_over:
            self.means.append((x.copy(data=np.arange(x.size, dtype=float).reshape(x.shape)), x))
            return self.means[-1][0]
        series = isinstance(x, xr.DataArray) and x.chunks and x.ndim < 2
        return loaded(self.runner, [x])[0] if series else x

    def _is_unread_variable(self, role: str, value: Any) -> bool:
        """As in ``--var tas --on pr``."""
        named = role in (*_PREDICTORS, _OTHER) and isinstance(value, str) and self.request
        return bool(named) and value.partition(".")[0] not in ("time", *self.y.variables)

    def _period(self, role: str, source: Source, options: Mapping[str, Any]) -> Any:
        """What is paired with the record needs no cutting, and lags may reach outside it."""
        period = None if "lag" in options or not self.request else self.request.period
        if role == _OTHER:
            return self.other_period or period
        return period if source.mean_over else None

    def _credit(self, role: str, attrs: Mapping[Any, Any]) -> None:
        for name in attrs.keys() & PROVENANCE:
            if attrs[name] != self.y.attrs.get(name):
                earlier = self.provenance.get(key := f"{role}_{name}")
                self.provenance[key] = f"{earlier}, {attrs[name]}" if earlier else attrs[name]


def _is_sub_annual(x: xr.DataArray | xr.Dataset) -> bool:
    dim = time_dim(x)
    return dim is not None and time_axis(x[dim], dim).period != "year"


def _area_mean(source: Source, request: Request) -> xr.DataArray:
    """Over its own region, whatever that of the record."""
    assert source.mean_over is not None
    archive = read_archive(source.files, replace(request, region=Box()))
    with blaming(source.files[0]):
        means = xregr.area_mean(fields(archive), source.mean_over.lat, source.mean_over.lon)
        x, *others = (held := responses(means, [archive.dim])).values()
        if others:
            raise ValueError(f"an area mean is of one field. Choose one of {list(held)} with --var")
    return x.rename(f"{x.name}_mean")


def _named(sources: Sequence[Source | str], arrays: Sequence[Any]) -> Any:
    found: dict[Hashable, Any] = {}
    for source, x in zip(sources, arrays, strict=True):
        label = name = x.name if isinstance(x, xr.DataArray) else x
        if label in found and isinstance(source, Source):
            label = f"{Path(source.files[0]).stem}_{name}"
        if label in found:
            raise ValueError(f"{name!r} is named more than once.")
        found[label] = x
    return found if len(found) > 1 else x


def _one(
    source: Source, request: Request, single: bool
) -> tuple[xr.DataArray | xr.Dataset, Mapping[Any, Any]]:
    """With its files' global attributes."""
    files, name = source.files, source.name
    with blaming(files[0]):
        table = len(files) == 1 and format_of(files[0]) == "table"
    if table and request.period is None:
        return open_index(files[0], name, missing=request.missing), {}
    try:
        archive = read_archive(files, replace(request, variables=[name] if name else []))
        held = responses(data := fields(archive), [archive.dim])
    except NoTime:
        if len(files) > 1:
            raise
        # Weights, a mask or a climatology: the verb takes the cells that it needs.
        data = plain_file(files[0])
        held = {n: values for n, values in responses(data).items() if name in (None, n)}
        if not held:
            raise
    x, *others = held.values()
    if others and single:
        raise FileError(f"{files[0]}: choose one of {list(held)}, as FILE:NAME.")
    # An area mean from CDO keeps a latitude and a longitude of length 1.
    return data if others else x.squeeze(drop=True), data.attrs
