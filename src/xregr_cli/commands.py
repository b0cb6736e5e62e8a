"""The commands. Nothing here may import xarray."""

import atexit
import contextlib
import gc
import signal
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from xregr_cli import options, table

#: A command is named as its verb is, with hyphens. `corr` gives its test too.
_VERBS = {name.replace("_", "-"): verb for name, verb in table.VERBS.items()}
_VERBS["corr"] = _VERBS["corr-test"]
_HEADINGS = {"record": "Commands on FILES", "result": "Commands on a saved RESULT"}


class _Commands(click.Group):
    """Builds only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if (verb := _VERBS.get(cmd_name.replace("_", "-"))) is None:
            return None
        run, text = partial(_run, verb), options.respelled(verb.help, verb)
        return click.Command(cmd_name, callback=run, params=options.of(verb), help=text)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for takes, heading in _HEADINGS.items():
            own = {name: verb for name, verb in _VERBS.items() if verb.takes == takes}
            with formatter.section(heading):
                formatter.write_dl([(n, own[n].help.split(". ")[0].rstrip(".")) for n in own])


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(package_name="xregr")
def main() -> None:
    """Trends, regressions and correlations of climate archives, of any size.

    FILES are NetCDF or GRIB files, quoted globs, folders, Zarr stores or text tables, in any
    order, that join along time.
    """


def _run(verb: table.Verb, **given: Any) -> None:
    names = [name for name in given if name.startswith(options.OWN)]
    own = {name.removeprefix(options.OWN): given.pop(name) for name in names}
    own = {name: value for name, value in own.items() if value not in (None, ())}
    try:
        with _ending_as_on_ctrl_c(), _seldom_collecting():
            from xregr_cli import job

            job.run(verb, own, **given)
    except KeyboardInterrupt as interruption:
        cause = str(interruption) or f"{given.get('output', 'the answer')} was not written"
        click.echo(f"Error: interrupted, so {cause}.", err=True)
        sys.exit(130)
    except MemoryError:
        raise click.ClickException("out of memory. Use fewer --workers, or a region.") from None
    except click.UsageError as error:
        raise click.UsageError(options.respelled(error.message, verb)) from error
    except (OSError, TypeError, ValueError) as error:
        raise click.ClickException(options.respelled(" ".join(str(error).split()), verb)) from error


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
