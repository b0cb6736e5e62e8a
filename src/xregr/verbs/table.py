"""The table of verbs. A verb's signature is its row: the options it takes, and their choices."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MethodType, UnionType
from typing import (
    Any,
    Concatenate,
    Literal,
    Protocol,
    cast,
    get_args,
    get_origin,
    overload,
)

import xarray as xr

from xregr.inputs.checks import require_choice
from xregr.inputs.options import Data, Table
from xregr.inputs.quantities import on_plain_coordinates
from xregr.verbs import options


@dataclass(frozen=True)
class Verb:
    function: Callable[..., Any]
    #: For each parameter. That of one which is required is `inspect.Parameter.empty`.
    defaults: Mapping[str, Any]
    #: For each parameter that is a choice.
    choices: Mapping[str, tuple[Any, ...]]
    #: Each parameter's entry in the docstring.
    meanings: Mapping[str, str]

    def check(self, given: Mapping[str, Any]) -> None:
        changed = {k: v for k, v in given.items() if not _same(v, self.defaults.get(k, v))}
        if next(iter(self.defaults)) == "y" and "y" in given and not isinstance(given["y"], Data):
            kind = type(given["y"]).__name__
            raise TypeError(f"y must be a DataArray, Dataset or DataTree, not {kind}.")
        if "x" in changed and changed["x"] is None:
            raise TypeError("x is needed here. To regress on time, use trend().")
        for name, value in changed.items():
            if name in self.choices:
                require_choice(name, value, self.choices[name])
            elif name in options.CHECKS:
                options.CHECKS[name](name, value)
        options.refuse_conflicts(changed, self.defaults)


VERBS: dict[str, Verb] = {}


class _Tabular[**Arguments](Protocol):
    """A verb that gives a Dataset, or for a tree a tree of them."""

    @overload
    def __call__(
        self, y: xr.DataArray | xr.Dataset, *a: Arguments.args, **k: Arguments.kwargs
    ) -> xr.Dataset: ...
    @overload
    def __call__(
        self, y: xr.DataTree, *a: Arguments.args, **k: Arguments.kwargs
    ) -> xr.DataTree: ...


def verb[Function: Callable[..., Any]](function: Function) -> Function:
    """Enter a function in the table, check its arguments at each call, and complete its
    docstring with the shared options."""
    parameters = inspect.signature(function).parameters
    meanings = SHARED
    if function.__doc__:
        text, heading = inspect.cleandoc(function.__doc__), "Parameters\n----------\n"
        before, returns = text.split("Returns\n-------")
        summary, _, own = before.partition(heading)
        meanings = {name: (meanings | _entries(own))[name] for name in parameters}
        listed = "\n".join(meanings.values())
        function.__doc__ = f"{summary}{heading}{listed}\n\nReturns\n-------{returns}"
    plain = on_plain_coordinates(function)

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        row.check(dict(zip(parameters, arguments, strict=False)) | keywords)
        return plain(*arguments, **keywords)

    choices = {name: found for name, p in parameters.items() if (found := _choices(p.annotation))}
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    row = VERBS[function.__name__] = Verb(call, defaults, choices, meanings)
    return cast(Function, call)


def tabular[**Arguments](
    function: Callable[Concatenate[Any, Arguments], Table],
) -> _Tabular[Arguments]:
    """As `verb`, and tells a type checker which container gives which."""
    return cast(_Tabular[Arguments], verb(function))


class Method[**Arguments, Result]:
    """Binds a verb to the accessor's data, keeping its signature and docstring."""

    def __init__(self, function: Callable[Concatenate[Any, Arguments], Result]) -> None:
        self._function = function

    def __get__(self, accessor: Any, owner: type) -> Callable[Arguments, Result]:
        function: Any = self._function
        return function if accessor is None else MethodType(function, accessor._data)


def _same(value: Any, default: Any) -> bool:
    simple = isinstance(value, str | int | float) and isinstance(value, bool) == isinstance(
        default, bool
    )
    return value is default or (simple and value == default)


def _choices(annotation: Any) -> tuple[Any, ...]:
    """The values of a type that has only a few."""
    if isinstance(annotation, UnionType):
        each = list(map(_choices, get_args(annotation)))
        return sum(each, ()) if all(each) else ()
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return {bool: (True, False), type(None): (None,)}.get(annotation, ())


def _entries(text: str) -> dict[str, str]:
    return {entry.split(" :")[0]: entry for entry in re.findall(r"(?m)^\S.*(?:\n +.*)*", text)}


#: The docstring entry of each option that verbs share.
SHARED = _entries(options.MEANINGS)
