"""Reads an option's text as a value of one of its parameter's types. No xarray here."""

import glob
import math
import re
from collections.abc import Collection, Sequence
from typing import Any

import click

_INTEGER = r"[-+]?\d+"
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_TRUTHS = {"true": True, "false": False}
#: How each form is shown in the help.
_SHOWN = {"integer": "N", "number": "NUMBER", "name": "NAME", "data": "FILE[:NAME]"}


class Reference(str):
    """Names either a file with data, or something in the record. Only opening them tells."""


class Value(click.ParamType):
    name = "value"

    def __init__(self, forms: Collection[str], words: Sequence[str | bool]) -> None:
        self._forms = {*forms}
        self._words: dict[str, Any] = {
            word if isinstance(word, str) else str(word).lower(): word for word in words
        }
        self._words |= _TRUTHS if "flag" in forms else {"...": ...} if "all" in forms else {}
        #: Several files come as the option repeated, since a path may hold a comma.
        self._by_repeating = {"data", "list"} <= self._forms and "number" not in forms

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self._shown()

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._read(value)
        except ValueError:
            self.fail(f"{value!r} is not like {self._shown()}.", param, ctx)

    def joined(self, ctx: click.Context, param: click.Parameter, given: tuple[Any, ...]) -> Any:
        """The value of an option that may have been repeated, of which none is dropped."""
        if self._by_repeating or not given:
            return given
        if len(given) == 1:
            return given[0]
        if all(isinstance(value, dict) for value in given):
            named = {name: item for value in given for name, item in value.items()}
            if len(named) == sum(map(len, given)):
                return named
        elif "list" in self._forms and not any(isinstance(v, dict | range) for v in given):
            return [item for v in given for item in (v if isinstance(v, list) else [v])]
        self.fail(f"give it once, as {self._shown()}.", param, ctx)

    def _shown(self) -> str:
        shown = [*self._words, *(text for form, text in _SHOWN.items() if form in self._forms)]
        if not self._by_repeating:
            shown += ["A,B"] * ("list" in self._forms)
            shown += ["FIRST:LAST"] * ({"list", "integer"} <= self._forms)
            shown += ["NAME=A,NAME=B"] * ("dict" in self._forms)
        return f"[{'|'.join(shown)}]" if len(shown) > 1 else shown[0]

    def _read(self, text: str) -> Any:
        if self._by_repeating:
            return self._words.get(text, Reference(text))
        items = text.split(",")
        pairs = "dict" in self._forms and all(re.fullmatch(r"[^=/]+=[^=]+", i) for i in items)
        if pairs and not glob.glob(text.partition(":")[0]):  # A folder may be called year=2000.
            named = dict(item.split("=") for item in items)
            if len(named) < len(items):
                raise ValueError(text)
            return {name: self._one(item) for name, item in named.items()}
        if "list" not in self._forms:
            return self._one(text)
        if re.fullmatch(rf"{_INTEGER}:{_INTEGER}(:\d+)?", text):
            first, last, *step = map(int, text.split(":"))
            if last < first:
                raise ValueError(text)
            return range(first, last + 1, *step)
        several = len(items) > 1 or "only" in self._forms
        return list(map(self._one, items)) if several else self._one(text)

    def _one(self, text: str) -> Any:
        if text in self._words:
            return self._words[text]
        if self._forms & {"integer", "number"} and re.fullmatch(_INTEGER, text):
            return int(text)
        if "number" in self._forms and re.fullmatch(_NUMBER, text) and math.isfinite(float(text)):
            return float(text)
        if text and self._forms & {"data", "name"}:
            return Reference(text) if "data" in self._forms else text
        raise ValueError(text)
