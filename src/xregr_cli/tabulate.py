"""Writes verbs.json from the table of verbs: ``python -m xregr_cli.tabulate``.

The commands are built from that file, as importing the table would make ``--help`` wait for xarray.
"""

import inspect
import json
import re
from collections import Counter, abc
from pathlib import Path
from types import EllipsisType, UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

import xarray as xr

from xregr.verbs.table import VERBS, Verb

FILE = Path(__file__).with_name("verbs.json")

#: How a value of each type is written: see `values.Value`. "only" is a list even of one item.
_FORMS = {
    bool: "flag",
    int: "integer",
    float: "number",
    str: "name",
    abc.Hashable: "name",
    EllipsisType: "all",
    xr.DataArray: "data",
    tuple: "pair",
    abc.Iterable: "list",
    abc.Sequence: "list",
    list: "list",
    abc.Mapping: "dict",
    dict: "dict",
}
_ANY = ("number", "name", "data", "list", "dict")


def text() -> str:
    """A line for each option of each verb, with only what differs from its commonest form."""
    verbs = {name: _verb(row) for name, row in sorted(VERBS.items()) if _gives(row)}
    counts = Counter((name, json.dumps(o)) for v in verbs.values() for name, o in v[1].items())
    shared = {name: json.loads(option) for (name, option), _ in reversed(counts.most_common())}
    lines = [json.dumps(["", name, shared[name]]) for name in sorted(shared)]
    for verb, (about, options) in verbs.items():
        lines.append(json.dumps([verb, "", about]))
        for name, option in options.items():
            own = {key: value for key, value in option.items() if value != shared[name][key]}
            lines.append(json.dumps([verb, name, own]))
    return "[\n" + ",\n".join(lines) + "\n]\n"


def _verb(row: Verb) -> tuple[dict[str, Any], dict[str, Any]]:
    first, *rest = inspect.signature(row.function).parameters.values()
    manual = inspect.getdoc(row.function) or ""
    returns = manual.partition("Returns\n")[2].partition("Examples\n")[0]
    summary = _plain(manual.partition("\n\n")[0])
    about = {
        "help": summary,
        "takes": "record" if first.name == "y" else "result",
        "gives": _gives(row),
        "tests": "pvalue" in returns
        or "p-value" in summary
        or not {"errors", "alternative"}.isdisjoint(row.defaults),
    }
    return about, {parameter.name: _option(row, parameter) for parameter in rest}


def _gives(row: Verb) -> str | None:
    """None for what neither a file nor a screen can hold, such as several records."""
    kind = inspect.signature(row.function).return_annotation
    if get_origin(kind) is tuple:
        return None
    arrays = isinstance(kind, TypeVar) or {xr.DataArray, xr.Dataset, Any} & {*_members(kind)}
    return "data" if arrays else "text"


def _option(row: Verb, parameter: inspect.Parameter) -> dict[str, Any]:
    kinds = list(_members(parameter.annotation))
    words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
    forms = {_FORMS.get(get_origin(kind) or kind) for kind in kinds} - {None}
    if Any in kinds:
        # Beside other types, Any stands for objects that only Python can give.
        forms = (forms - {"list", "dict"}) or {*_ANY}
    elif forms <= {"list", "dict"} and not words:
        items = [item for kind in kinds for own in get_args(kind) for item in _members(own)]
        forms |= ({_FORMS.get(item) for item in items} - {None} or {"number", "name"}) | {"only"}
    required = parameter.default is parameter.empty
    return {
        "help": _meaning(row, parameter.name),
        "forms": sorted(map(str, forms)),
        "words": words,
        "default": None if required else parameter.default,
        "required": required,
    }


def _members(annotation: Any) -> abc.Iterator[Any]:
    if isinstance(annotation, UnionType):
        yield from get_args(annotation)
    else:
        yield annotation


def _meaning(row: Verb, name: str) -> str:
    meaning = row.meanings[name].partition("\n")[2].strip()
    if (other := re.fullmatch(r"As in `(\w+)`\.", meaning)) and other[1] in VERBS:
        return _meaning(VERBS[other[1]], name)
    return _plain(meaning)


def _plain(text: str) -> str:
    return " ".join(text.replace("`", "").split())


if __name__ == "__main__":
    FILE.write_text(text(), encoding="utf-8")
