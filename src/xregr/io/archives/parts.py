"""The little that is kept of each file once it is closed."""

import functools
import math
import pickle
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xregr.inputs.storage import PACKING, STORAGE_ATTRS, Storage
from xregr.io.archives.contents import Contents, Entries, outline
from xregr.io.archives.headers import Entry, Header
from xregr.io.archives.paths import Location
from xregr.io.stores.store import Foreseeing, Opener
from xregr.stats.core.statistic import Array
from xregr.time.bounds import are_whole
from xregr.time.units import counts_dates

#: The global attributes that tell one run from another.
IDENTITY = (
    "source_id", "variant_label", "sub_experiment_id", "driving_source_id",
    "driving_variant_label", "model_id", "realization", "initialization_method", "physics_version",
    "driving_model_id", "driving_model_ensemble_member", "member_id", "ensemble_member",
    "realization_index", "initialization_index", "physics_index", "forcing_index",
)  # fmt: skip
#: Those that say whose the data are, and on what terms.
PROVENANCE = (*IDENTITY, "experiment_id", "institution_id", "activity_id", "mip_era", "license")
#: Where a part's labels hold its times, and their bounds.
TIME, BOUNDS = "/time", "/bounds"
#: The places of more chunks than this are not held for every file of an archive at once.
_MOST_AHEAD = 32


@dataclass(frozen=True, slots=True)
class Field:
    """One file's share of a variable."""

    location: Location
    dims: tuple[str, ...]
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    #: Whether the first dimension is a time that the file holds as a scalar.
    one_step: bool
    rule: Storage
    opener: Opener


@dataclass(frozen=True, slots=True)
class Labels:
    """Undecoded, as it is far quicker to decode all files' dates together."""

    values: Array
    #: Its units and calendar, where it has them.
    units: tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Part:
    location: Location
    version: object
    member: Any
    origin: Mapping[str, str]
    labels: Mapping[str, Labels]
    fields: Mapping[str, Field]

    def __len__(self) -> int:
        return len(self.labels[TIME].values)


def part_of(header: Header, entries: Entries, contents: Contents, member: Any) -> Part:
    labels = {name: _labels(entries[name]) for name in contents.labels}
    if time := entries.get(contents.time):
        labels[TIME] = _labels(time)
        bounds = entries.get(str(time.attrs.get("bounds")).strip())
        if (
            bounds
            and bounds.dtype.kind in "iufM"
            and (edges := _bounds(bounds, time, labels[TIME]))
        ):
            labels[BOUNDS] = edges
    else:
        labels[TIME] = Labels(outline(entries).variables[contents.time].values, ())
    if not len(labels[TIME].values):
        raise ValueError(f"its time axis {contents.dim!r} has no steps")
    fields = {name: _field(header, entries[name], contents.dim) for name in contents.fields}
    kept = (*PROVENANCE, "parent_experiment_id")
    origin = {name: str(header.attrs[name]).strip() for name in kept if name in header.attrs}
    if origin.get("experiment_id", "").startswith(("rcp", "ssp")):  # CORDEX names no parent.
        origin.setdefault("parent_experiment_id", "historical")
    return Part(header.location, header.version, member, origin, labels, fields)


def located(part: Part) -> Part:
    """With what its stores can find out ahead, so that the threads that read them need not."""
    return replace(part, fields={name: _ahead(field) for name, field in part.fields.items()})


def _ahead(field: Field) -> Field:
    if isinstance(field.opener, Foreseeing) and _stored_chunks(field) <= _MOST_AHEAD:
        return replace(field, opener=field.opener.ahead())
    return field


def _stored_chunks(field: Field) -> int:
    return math.prod(-(-n // size) for n, size in zip(field.shape, field.chunks, strict=True))


def unpacked(entry: Entry, key: Any = ...) -> Array:
    """A coordinate's values, in their own type unless they are packed."""
    values = entry.read(key)
    if entry.attrs.keys().isdisjoint(PACKING):
        return values
    return _rule(entry).decode(values)


def _rule(entry: Entry) -> Storage:
    """Most files have the same. Pickled, its attributes are a key that tells their types apart."""
    attrs = {name: entry.attrs[name] for name in STORAGE_ATTRS if name in entry.attrs}
    return _known_rule(entry.dtype, pickle.dumps(attrs))


@functools.lru_cache(maxsize=64)
def _known_rule(dtype: np.dtype[Any], attrs: bytes) -> Storage:
    return Storage.of(dtype, pickle.loads(attrs))


def _units(entry: Entry) -> dict[str, str]:
    return {key: str(entry.attrs[key]) for key in ("units", "calendar") if key in entry.attrs}


def _labels(entry: Entry) -> Labels:
    return Labels(np.atleast_1d(unpacked(entry)), tuple(_units(entry).items()))


def _bounds(bounds: Entry, time: Entry, stamps: Labels) -> Labels | None:
    values = unpacked(bounds)
    values = values.T if bounds.dims[1:] == time.dims != () else values
    if values.shape != (*time.shape, 2):
        return None
    if not are_whole(values := values.reshape(-1, 2), bounds.attrs, stamps.values):
        return None
    own = _units(bounds) if counts_dates(bounds.attrs) else {}
    return Labels(values, tuple((_units(time) | own).items()))


def _field(header: Header, entry: Entry, dim: str) -> Field:
    one_step = dim not in entry.dims
    return Field(
        header.location,
        (dim,) * one_step + entry.dims,
        (1,) * one_step + entry.shape,
        (1,) * one_step + entry.chunks,
        one_step,
        _rule(entry),
        entry.opener,
    )
