"""A command's options: its verb's, and those of reading and writing. No xarray here."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from xregr_cli.table import VERBS, Parameter, Verb
from xregr_cli.values import Value

#: Before the name of a verb's parameter, which may also be that of a shared option.
OWN = "own_"
#: The parameters that go by another name, for a verb on a record and on a result.
_RENAMED = {"record": {"x": "--on", "period": "--over"}, "result": {"x": "--at"}}


def of(verb: Verb) -> list[click.Parameter]:
    flags = _flags(verb)
    before = _RECORD if verb.takes == "record" else _RESULT
    before = before + _OTHER * ("other" in flags)
    after = [*_MASK * verb.tests, *_WRITING] if verb.gives == "data" else []
    # Where a verb has a box, reading only that box does the same.
    shared = {flag for option in before + after for flag in option.opts}
    own = [_of_parameter(p, flags) for p in verb.parameters if flags[p.name] not in shared]
    return [*before, *own, *after]


def respelled(message: str, verb: Verb) -> str:
    """The library's advice, in the command line's spelling."""
    shared = {str(option.name): option.opts[-1] for option in _RECORD[1:]}
    flags = shared | _flags(verb) | {"variables": "--var"}
    message = message.replace("Change period=", "Change --period")
    message = message.replace(".regr.aggregate()", "--aggregate")
    if "coverage" not in flags:
        message = message.replace("lower coverage", "lower COVERAGE in --aggregate")
    return _respelled(message.replace("column=", "--on FILE:NAME"), flags)


def _respelled(text: str, flags: Mapping[str, str]) -> str:
    def flag(found: re.Match[str]) -> str:
        name, rest = flags[found[1]], found[2]
        if rest in ("True", "False"):
            return name if rest == "True" else f"--no-{name[2:]}"
        # An argument alone, as in "with time=.", loses its sign. One with a value keeps it.
        return name + "=" * (rest is None)

    return re.sub(rf"(?<!\S)({'|'.join(flags)})=(True|False|(?=[.,:]?(?:\s|$)))?", flag, text)


def _flags(verb: Verb) -> dict[str, str]:
    usual = {p.name: f"--{p.name.replace('_', '-')}" for p in verb.parameters}
    return {name: _RENAMED[verb.takes].get(name, flag) for name, flag in usual.items()}


def _of_parameter(parameter: Parameter, flags: Mapping[str, str]) -> click.Option:
    """It is None unless given, so that the verb's own default holds."""
    name, forms, words = flags[parameter.name], parameter.forms, parameter.words
    text, default = _respelled(parameter.help, flags), parameter.default
    settings: dict[str, Any] = {"required": True} if parameter.required else {"default": None}
    if forms == ["flag"] and words in ([], ["auto"]):
        name, default = f"{name}/--no-{name[2:]}", {True: "on", False: "off"}.get(default, default)
    elif "pair" in forms:
        settings |= {"nargs": 2, "metavar": "START END"}
    elif not forms:
        settings["type"] = click.Choice(words)
    else:
        settings |= {
            "type": (kind := Value(forms, words)),
            "multiple": True,
            "callback": kind.joined,
        }
    if name in ("--on", "--index"):
        text += ' "mean" or "mean:SOUTH,NORTH,WEST,EAST" is the area mean of FILES.'
    if default is not None:
        text += f"  [default: {str(default).lower()}]"
    return click.Option([name, OWN + parameter.name], help=text, **settings)


def _labels(context: click.Context, option: click.Parameter, texts: Sequence[str]) -> Any:
    found: dict[str, Any] = {}
    for text in texts:
        name, _, labels = text.partition("=")
        if not (name and labels) or name in found:
            raise click.BadParameter(
                f"{text!r} is not like plev=50000, plev=85000,50000 or depth=0:100, once a name."
            )
        if span := re.fullmatch(r"([-+.\de]*):([-+.\de]*)", labels):
            found[name] = slice(span[1] or None, span[2] or None)
        else:
            found[name] = labels.split(",") if "," in labels else labels
    return found


def _aggregation(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    """The arguments of `aggregate` in their order, each as its own command reads it."""
    if text is None:
        return None
    parameters = VERBS["aggregate"].parameters
    parts = text.split(":", len(parameters) - 1)
    return {
        own.name: Value(own.forms, own.words).convert(part, option, context)
        for own, part in zip(parameters, parts, strict=False)
    }


def _option(names: str, text: str, metavar: str | None = None, **settings: Any) -> click.Option:
    return click.Option(names.split(), help=text, metavar=metavar, **settings)


_FILE = click.Path(readable=False, path_type=Path)

# fmt: off
_RECORD: list[click.Parameter] = [
    click.Argument(["files"], nargs=-1, required=True),
    _option("--var", "A variable to work on.  [default: all fields]", "NAME", multiple=True),
    _option("--period", "Years, months or days, ends included: 1981 2010-06.", "START END",
            nargs=2),
    _option("--lat", "A band of latitudes.", "SOUTH NORTH", nargs=2, type=float),
    _option("--lon", "Longitudes, eastwards.", "WEST EAST", nargs=2, type=float),
    _option("--sel", "Labels of another dimension: plev=50000, plev=85000,50000 or depth=0:100.",
            "DIM=LABELS", multiple=True, callback=_labels),
    _option("--time", "The variable that holds the times, if it is not found.", "NAME"),
    _option("--members", "The global attribute that tells members apart: variant_label.", "NAME"),
    _option("--duplicates", "Which to keep of a step that is held twice.", default="error",
            type=click.Choice(["error", "first", "last"])),
    _option("--missing", "A missing-value code in the text tables.", multiple=True, type=float),
    _option("--chunks", "Sizes in place of those chosen for the files: lat=-1,lon=-1.",
            "DIM=SIZE,...", type=Value(["dict", "integer"], ["series"])),
    _option("--aggregate", "First turn the record and the predictors into means, sums or extremes: "
            "month, DJF, JJAS:sum or year:max.", "PERIOD[:HOW[:COVERAGE]]", callback=_aggregation),
]
_OTHER: list[click.Parameter] = [
    _option("--other-period", "The period of --other.  [default: --period]", "START END", nargs=2),
]
_RESULT: list[click.Parameter] = [click.Argument(["result"])]
_MASK = [
    _option("--alpha", "The level of the significance mask.", default=0.05,
            type=click.FloatRange(0, 1, min_open=True, max_open=True)),
    _option("--fdr/--no-fdr", "Control the mask's false discovery rate over the map.",
            default=True),
]
_WRITING = [
    _option("-o --output", "What to write: .nc, .zarr or .csv.", type=_FILE, required=True),
    _option("--overwrite", "Replace the output if it exists.", is_flag=True),
    _option("--plot", "Also draw the map, as PNG, PDF or SVG.", type=_FILE),
    _option("--workers", "Chunks to work on at once.  [default: the cores, up to 3]", "N",
            type=click.IntRange(min=1)),
    _option("--scheduler", "Run on this dask cluster instead.", "ADDRESS"),
    _option("-q --quiet", "Show no progress and no summary.", is_flag=True),
]
# fmt: on
