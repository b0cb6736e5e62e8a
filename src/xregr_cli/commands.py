"""The commands. Nothing here may import xarray."""

import atexit
import contextlib
import gc
import re
import signal
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from xregr_cli import options as o

_WHEN_IT_REPEATS = o.seasonal("on two years or more of sub-annual steps")

#: For each command: its verb, its help, and the options that not all commands have.
_COMMANDS = {
    "trend": (
        "trend",
        "The trend in each cell, with its errors and p-value.",
        [o.PER, o.LINE, o.DEGREE, _WHEN_IT_REPEATS, *o.TESTING],
    ),
    "fit": (
        "fit",
        "Regress each cell on a predictor, or on several --on.",
        [*o.PREDICTORS, o.LINE, o.DEGREE, o.seasonal("off"), *o.TESTING],
    ),
    "corr": (
        "corr_test",
        "Correlate each cell with a predictor, with a p-value.",
        [*o.PREDICTORS, o.COEFFICIENT, o.DETREND, o.seasonal("off"), *o.TESTING],
    ),
    "detrend": (
        "detrend",
        "The record less its trend. The seasonal cycle stays.",
        [o.DEGREE, o.KEEP_MEAN, _WHEN_IT_REPEATS],
    ),
    "anomalies": ("anomalies", "The record less its seasonal cycle.", [o.REFERENCE, o.DETREND]),
}
#: The library's arguments that have an option of their own name, and the rest.
_SPELLINGS = {
    **{
        str(option.name): option.opts[-1]
        for _, _, own in _COMMANDS.values()
        for option in [*o.FILES[3:], *own, o.HARMONICS, o.MIN_COUNT]
    },
    "variables": "--var",
}


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="xregr")
def main() -> None:
    """Trends, regressions and correlations of climate archives, of any size.

    FILES are NetCDF or GRIB files, quoted globs, folders, Zarr stores or text tables, in any
    order, that join along time.
    """


def _run(verb: str, **options: Any) -> None:
    if verb == "corr_test" and len(options["on"]) > 1:
        raise click.UsageError("corr takes one --on. Use fit for several predictors.")
    try:
        with _ending_as_on_ctrl_c(), _seldom_collecting():
            from xregr_cli import job

            job.run(verb, **options)
    except KeyboardInterrupt as interruption:
        cause = str(interruption) or f"{options['output']} was not written"
        click.echo(f"Error: interrupted, so {cause}.", err=True)
        sys.exit(130)
    except MemoryError:
        raise click.ClickException("out of memory. Use fewer --workers, or a region.") from None
    except (OSError, TypeError, ValueError) as error:
        raise click.ClickException(_as_options(" ".join(str(error).split()))) from error


for _name, (_verb, _help, _own) in _COMMANDS.items():
    _all = [*o.FILES, *_own, o.HARMONICS, o.MIN_COUNT, *o.RUNNING]
    main.add_command(click.Command(_name, callback=partial(_run, _verb), params=_all, help=_help))


class _Interruption(KeyboardInterrupt):
    """Python ignores the exit status if its own kind was raised in an `exec`, as imports run."""


@contextlib.contextmanager
def _ending_as_on_ctrl_c() -> Iterator[None]:
    """A batch system ends a job with SIGTERM, and a lost terminal with SIGHUP, unless in nohup."""
    received = []

    def interrupt(number: int, frame: Any) -> None:
        received.append(number)
        raise _Interruption

    with contextlib.ExitStack() as stack:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:
                stack.callback(signal.signal, number, signal.signal(number, interrupt))
        try:
            yield
        except Exception as error:
            if received:  # An import that is interrupted raises other errors.
                raise _Interruption from error
            raise


@contextlib.contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Searching the libraries' own objects for garbage, again and at exit, slows the start."""
    thresholds = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        atexit.register(gc.freeze)


def _as_options(message: str) -> str:
    """The library's advice, in the command line's spelling."""
    message = message.replace("seasonal=False", "--no-seasonal")
    message = message.replace("seasonal=True", "--seasonal").replace("column=", "--on FILE:NAME")
    # An argument alone, as in "with time=.", loses its sign. One with a value keeps it.
    return re.sub(
        rf"(?<!\S)({'|'.join(_SPELLINGS)})=(?:(?=[.,:]?(?:\s|$))|())",
        lambda found: _SPELLINGS[found[1]] + "=" * (found[2] is not None),
        message,
    )
