"""The table of verbs, as `tabulate` wrote it. Nothing here may import xarray."""

import json
from pathlib import Path
from typing import Any, NamedTuple


class Parameter(NamedTuple):
    name: str
    help: str
    #: How its value may be written, and the words that it may be.
    forms: list[str]
    words: list[str]
    default: Any
    required: bool


class Verb(NamedTuple):
    name: str
    help: str
    #: "record" or "result"; "data" or "text"; and whether it gives a p-value.
    takes: str
    gives: str
    tests: bool
    parameters: list[Parameter]


def _read() -> dict[str, Verb]:
    shared, verbs = {}, {}
    for verb, name, entries in json.loads(Path(__file__).with_name("verbs.json").read_bytes()):
        if not verb:
            shared[name] = entries
        elif not name:
            verbs[verb] = Verb(verb, **entries, parameters=[])
        else:
            verbs[verb].parameters.append(Parameter(name, **shared[name] | entries))
    return verbs


VERBS = _read()
