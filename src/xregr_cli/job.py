"""One command from start to finish: check, open, run the verb, write, report."""

import contextlib
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import xarray as xr

import xregr
from xregr.io import output as formats
from xregr.io.archives.assembly import read_archive
from xregr.io.archives.paths import expand
from xregr.io.archives.request import Request
from xregr.io.archives.selection import Box
from xregr.io.failures import blaming
from xregr.io.output import conventions, drafts
from xregr_cli import figure, predictors, report, scheduling

#: The methods that work from running sums. The rest need each cell's whole series.
_STREAMED = ("ols", "pearson")
#: A larger result, as windows give, goes to its file chunk by chunk and is not summarised.
_MOST_HELD_BYTES = 2**28


def run(
    verb: str,
    *,
    files: Sequence[str],
    output: Path,
    overwrite: bool,
    var: Sequence[str],
    period: tuple[str, str] | None,
    lat: tuple[float, float] | None,
    lon: tuple[float, float] | None,
    sel: Mapping[str, Any],
    time: str | None,
    members: str | None,
    duplicates: str,
    missing: Sequence[float],
    workers: int | None,
    scheduler: str | None,
    quiet: bool,
    on: Sequence[str] = (),
    given: Sequence[str] = (),
    alpha: float | None = None,
    fdr: bool = True,
    plot: Path | None = None,
    **options: Any,
) -> None:
    """`options` go to the verb, unless they are None."""
    chunks = None if options.get("method", "ols") in _STREAMED else "series"
    request = Request(
        var, period, Box(lat, lon), sel, time, members, duplicates, chunks, missing or None
    )
    inputs = expand(files)
    others = {
        role: list(map(predictors.source_of, texts))
        for role, texts in (("x", on), ("given", given))
        if texts
    }
    sources = inputs + [path for own in others.values() for paths, _ in own for path in paths]
    targets = [output, plot] if plot else [output]
    for target in targets:
        drafts.require_free(target, sources, overwrite)
    formats.require_format(output)
    if plot:
        figure.require_format(plot, output)

    with contextlib.ExitStack() as stack:
        plot_draft = plot and stack.enter_context(drafts.drafting(plot, overwrite))
        with (
            drafts.drafting(output, overwrite) as draft,
            scheduling.started(workers, scheduler, quiet) as runner,
        ):
            archive = read_archive(inputs, request)
            y = archive.data if var else predictors.without_bookkeeping(archive)
            options = {name: value for name, value in options.items() if value is not None}
            options |= {role: predictors.opened(own, request) for role, own in others.items()}
            with blaming(f"{inputs[0]} on {' and '.join(on)}" if on else inputs[0]):
                result = getattr(xregr, verb)(y, **options)
            formats.require_room(result, output)
            if plot:
                figure.rehearse(result)
            small = alpha is not None and result.nbytes <= _MOST_HELD_BYTES
            if small or plot or formats.is_table(output):
                (result,) = runner.compute([result])
            if alpha is not None:
                result = result.assign(result.regr.significant(alpha=alpha, fdr=fdr))
            with blaming(output, drafts.FULL, (OSError, RuntimeError)):
                _write(conventions.for_file(result, y, _command()), draft, runner)
        if plot:
            try:
                with blaming(plot, f"The result is in {output}."):
                    figure.draw(result, plot_draft, alpha, fdr)
            except KeyboardInterrupt:
                raise KeyboardInterrupt(f"{output} was written but {plot} was not") from None

    if not quiet:
        click.echo("\n".join(report.lines(result, y, archive, period, targets)))


def _command() -> str:
    return f"{shlex.join(['xregr', *sys.argv[1:]])} (xregr {xregr.__version__})"


def _write(result: xr.Dataset, draft: Path, runner: scheduling.Runner) -> None:
    if lazy := formats.begin(result, draft):
        runner.store(*map(list, zip(*lazy, strict=True)))
