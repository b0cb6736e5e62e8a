"""The commands. Nothing here may import xarray."""

import os
import sys
from functools import partial
from typing import Any

import click

from xregr_cli import interruption, options, table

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
    targets = {path: _inode(path) for path in map(given.get, ("output", "plot")) if path}
    try:
        with interruption.on_signals():
            from xregr_cli import job

            job.run(verb, own, **given)
    except KeyboardInterrupt:
        fates = [f"{p} was {'not ' * (_inode(p) == old)}written" for p, old in targets.items()]
        click.echo(f"Error: interrupted. {' and '.join(fates) or 'Nothing was written'}.", err=True)
        sys.exit(130)
    except MemoryError:
        raise click.ClickException("out of memory. Use fewer --workers, or a region.") from None
    except click.UsageError as error:
        raise click.UsageError(options.respelled(error.message, verb)) from error
    except (OSError, TypeError, ValueError) as error:
        raise click.ClickException(options.respelled(" ".join(str(error).split()), verb)) from error


def _inode(path: Any) -> int | None:
    """It changes when a finished draft takes the path."""
    return os.stat(path).st_ino if os.path.exists(path) else None
