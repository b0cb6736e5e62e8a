"""Every option, declared once. Nothing here may import xarray."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click


def _lags(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    if span := re.fullmatch(r"([-+]?\d+):([-+]?\d+)", text):
        if lags := range(int(span[1]), int(span[2]) + 1):
            return lags
    elif re.fullmatch(r"[-+]?\d+(,[-+]?\d+)*", text):
        return [int(lag) for lag in text.split(",")] if "," in text else int(text)
    raise click.BadParameter(f"{text!r} is not like 3, 0,3,6 or -12:12.")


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


def _count(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is not None and not re.fullmatch(r"\d+|0?\.\d+|1\.0*", text):
        raise click.BadParameter(f"{text!r} is not a count such as 30, or a share such as 0.8.")
    return None if text is None else int(text) if text.isdecimal() else float(text)


def _option(names: str, text: str, metavar: str | None = None, **settings: Any) -> click.Option:
    return click.Option(names.split(), help=text, metavar=metavar, **settings)


def choice(name: str, choices: str, text: str) -> click.Option:
    """An option whose first choice is the default."""
    words = choices.split()
    return _option(name, text, type=click.Choice(words), default=words[0])


def seasonal(default: str) -> click.Option:
    text = f"Fit the seasonal cycle with the rest.  [default: {default}]"
    return _option("--seasonal/--no-seasonal", text, default=None)


_FILE = click.Path(readable=False, path_type=Path)
_POSITIVE = click.IntRange(min=1)
_SOURCE = "FILE[:NAME]"

# fmt: off
FILES = [
    click.Argument(["files"], nargs=-1, required=True),
    _option("-o --output", "What to write: .nc, .zarr or .csv.", type=_FILE, required=True),
    _option("--overwrite", "Replace the output if it exists.", is_flag=True),
    _option("--var", "A variable to work on.  [default: all fields]", "NAME", multiple=True),
    _option("--period", "Years, months or days, ends included: 1981 2010-06.", "START END",
            nargs=2),
    _option("--lat", "A band of latitudes.", "SOUTH NORTH", nargs=2, type=float),
    _option("--lon", "Longitudes, eastwards.", "WEST EAST", nargs=2, type=float),
    _option("--sel", "Labels of another dimension: plev=50000, plev=85000,50000 or depth=0:100.",
            "DIM=LABELS", multiple=True, callback=_labels),
    _option("--time", "The variable that holds the times, if it is not found.", "NAME"),
    _option("--members", "The global attribute that tells members apart: variant_label.", "NAME"),
    choice("--duplicates", "error first last", "Which to keep of a step that is held twice."),
    _option("--missing", "A missing-value code in the text tables.", multiple=True, type=float),
]
PREDICTORS = [
    _option("--on", "The predictor: an index table, NetCDF or Zarr, and its variable, or its "
            "column's name or position.", _SOURCE, multiple=True, required=True),
    _option("--lag", "How far it leads: 3, 0,3,6 or -12:12.", "STEPS", callback=_lags),
]
TESTING = [
    _option("--given", "Another influence to allow for, named as a predictor is.", _SOURCE,
            multiple=True),
    choice("--match", "auto labels", "Pair steps by the periods that they cover, or by stamps."),
    _option("--by", "A result for each month, season or other group.", "GROUP"),
    _option("--window", "A result for each run of so many steps.", "STEPS", type=_POSITIVE),
    choice("--errors", "auto iid ar1 hc3 hac long-memory", "auto allows for serial correlation."),
    _option("--alpha", "The level of the significance mask.", default=0.05,
            type=click.FloatRange(0, 1, min_open=True, max_open=True)),
    _option("--fdr/--no-fdr", "Control the mask's false discovery rate over the map.",
            default=True),
    _option("--plot", "Also draw the map, as PNG, PDF or SVG.", type=_FILE),
]
RUNNING = [
    _option("--workers", "Chunks to work on at once.  [default: the cores, up to 4]", "N",
            type=_POSITIVE),
    _option("--scheduler", "Run on this dask cluster instead.", "ADDRESS"),
    _option("-q --quiet", "Show no progress and no summary.", is_flag=True),
]
PER = choice("--per", "year day decade century", "The slope's unit of time.")
LINE = choice("--method", "ols theil-sen", "Least squares, or Sen's slope.")
COEFFICIENT = choice("--method", "pearson spearman kendall", "The coefficient.")
DEGREE = _option("--degree", "Of the polynomial.", type=_POSITIVE, default=1)
DETREND = _option("--detrend", "The degree of a polynomial in time to remove as well.", "DEGREE",
                  type=click.IntRange(min=0))
HARMONICS = _option("--harmonics", "Annual harmonics in the cycle.  [default: 3, or monthly means]",
                    "N", type=click.IntRange(min=0))
KEEP_MEAN = _option("--keep-mean", "Leave each cell's mean as it is.", is_flag=True)
REFERENCE = _option("--reference", "The period to fit over: 1961 1990.", "START END", nargs=2)
MIN_COUNT = _option("--min-count", "The fewest valid samples in a cell: 30, or a share, 0.8.", "N",
                    callback=_count)
# fmt: on
