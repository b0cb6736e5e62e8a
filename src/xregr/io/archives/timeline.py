"""Joins the files in time: which file gives each step, for each variable and member."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xregr.io.archives.chunks import Steps
from xregr.io.archives.frames import ONE_KIND, mismatch
from xregr.io.archives.parts import IDENTITY, Part
from xregr.io.archives.stamps import Stamps
from xregr.io.failures import FileError
from xregr.stats.core.statistic import Array

#: A member, and a variable's name.
Key = tuple[Any, str]


class Repeats(FileError):
    """A step is held twice."""


@dataclass(frozen=True)
class _Record:
    """Positions among the stamps: all of the record's, and the one chosen for each step."""

    offered: Array
    chosen: Array


@dataclass(frozen=True)
class Timeline:
    stamps: Stamps
    records: dict[Key, _Record]
    #: For each step that any record has, a position among the stamps.
    rows: Array

    @classmethod
    def of(cls, stamps: Stamps, keep_last: bool) -> Timeline:
        """A repeated step comes from the file that starts first, or last."""
        files: dict[Key, list[int]] = {}
        starts = np.minimum.reduceat(stamps.instants, stamps.starts[:-1])
        for i in np.argsort(starts, kind="stable").tolist():
            for name in stamps.parts[i].fields:
                files.setdefault((stamps.parts[i].member, name), []).append(i)
        shared = {}
        for own in dict.fromkeys(map(tuple, files.values())):
            offered = np.r_[tuple(map(stamps.rows, own))]
            shared[own] = _Record(
                offered, _first_of_each(stamps, offered[:: -1 if keep_last else 1])
            )
        rows = _first_of_each(stamps, np.concatenate([r.chosen for r in shared.values()]))
        return cls(stamps, {key: shared[tuple(own)] for key, own in files.items()}, rows)

    def during(self, inside: Array) -> Timeline:
        kept = np.isin(self.stamps.steps, self.stamps.steps[self.rows[inside]])
        records = {
            key: _Record(record.offered[kept[record.offered]], record.chosen[kept[record.chosen]])
            for key, record in self.records.items()
        }
        return replace(self, records=records, rows=self.rows[inside])

    @property
    def parts(self) -> list[Part]:
        """Those that give a step, the earliest first."""
        return self._parts_at(np.concatenate([r.chosen for r in self.records.values()]))

    def steps(self, member: Any, name: str) -> Steps:
        stamps, record = self.stamps, self.records.get((member, name))
        chosen = record.chosen if record else np.zeros(0, int)
        used, file = np.unique(stamps.part[chosen], return_inverse=True)
        fields = [stamps.parts[i].fields[name] for i in used]
        places = np.searchsorted(stamps.steps[self.rows], stamps.steps[chosen])
        files, rows = np.full(len(self.rows), -1), np.arange(len(self.rows))
        files[places], rows[places] = file, chosen - stamps.starts[stamps.part[chosen]]
        return Steps(
            fields or [next(p.fields[name] for p in stamps.parts if name in p.fields)], files, rows
        )

    def require_one_run(self) -> None:
        """For each member. A scenario may follow its parent experiment, but not its sibling."""
        seen: dict[Any, Part] = {}
        for part in self._parts_at(np.concatenate([r.offered for r in self.records.values()])):
            for name in (name for name in (*IDENTITY, "experiment_id") if name in part.origin):
                parent = part.origin.get("parent_experiment_id") if name == "experiment_id" else ""
                first = seen.setdefault((part.member, name, parent), part)
                if parent is not None and part.origin[name] != first.origin[name]:
                    cause = f"its {name} is {part.origin[name]!r}, not {first.origin[name]!r}"
                    advice = "Open the files of one"
                    advice += f", or pass members={name!r}." if part.member is None else "."
                    raise mismatch(part.location, first.location, cause, advice)

    def require_no_repeats(self) -> None:
        for record in self.records.values():
            steps = self.stamps.steps[record.offered]
            order = np.argsort(steps, kind="stable")
            if len(repeats := np.flatnonzero(np.diff(steps[order]) == 0)):
                first, again = record.offered[order[repeats[0] : repeats[0] + 2]]
                raise Repeats(
                    f"{self._overlap(first, again)}, and {len(repeats)} step(s) would count twice. "
                    f"Pass duplicates='first' or duplicates='last', or a period= without them."
                )

    def require_one_sequence(self) -> None:
        """Files may fill each other's gaps, but not slip steps between each other's."""
        stamps = self.stamps
        within = np.abs(np.diff(stamps.steps))[np.diff(stamps.part) == 0]
        for record in self.records.values():
            switches = np.flatnonzero(np.diff(stamps.part[record.chosen]))
            if len(switches) and len(switches) >= len(np.unique(stamps.part[record.chosen])):
                gaps = np.diff(stamps.steps[record.chosen])[switches]
                if gaps.min() < 0.9 * within[within > 0].min():
                    at = switches[gaps.argmin()]
                    overlap = self._overlap(*record.chosen[at : at + 2])
                    raise FileError(f"{overlap}, between the other's steps. Leave one of them out.")
        for member in dict.fromkeys(member for member, _ in self.records):
            self._require_shared_steps(member)
        times = stamps.time.values[self.rows]
        if len(same := np.flatnonzero(times[1:] == times[:-1])):
            first, other = (stamps.parts[i] for i in stamps.part[self.rows[same[0] : same[0] + 2]])
            raise mismatch(other.location, first.location, "its time bounds differ", ONE_KIND)

    def _require_shared_steps(self, member: Any) -> None:
        """A variable that only begins where another ends is most likely that one, renamed."""
        own = {n: r.chosen for (m, n), r in self.records.items() if m == member and len(r.chosen)}
        for (name, first), (other, later) in itertools.pairwise(own.items()):
            if np.isin(self.stamps.steps[later], self.stamps.steps[first]).any():
                continue
            earlier, part = (self._parts_at(rows[:1])[0] for rows in (first, later))
            if not earlier.fields.keys() & part.fields.keys():
                cause = f"it has no variable {name!r}, and its {other!r} has other times"
                raise mismatch(part.location, earlier.location, cause, ONE_KIND)

    def _overlap(self, first: int, again: int) -> str:
        earlier, later = (
            self.stamps.parts[self.stamps.part[row]].location for row in (first, again)
        )
        stamp, other = (str(self.stamps.time.values[row]) for row in (first, again))
        if earlier == later:
            return f"{later} repeats the time {stamp}"
        where = stamp if stamp == other else f"{other} beside {stamp}"
        return f"{later} overlaps {earlier} in time: it has {where}"

    def _parts_at(self, rows: Array) -> list[Part]:
        rows = rows[np.argsort(self.stamps.instants[rows], kind="stable")]
        return [self.stamps.parts[i] for i in dict.fromkeys(self.stamps.part[rows].tolist())]


def _first_of_each(stamps: Stamps, rows: Sequence[int] | Array) -> Array:
    """In time order."""
    return np.asarray(rows)[np.unique(stamps.steps[rows], return_index=True)[1]]
