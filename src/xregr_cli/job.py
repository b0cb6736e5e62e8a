"""One command from start to finish: check, open, run the verb, write, report."""

import contextlib
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import dask
import xarray as xr

import xregr
from xregr.engine import TooManyReadings
from xregr.inputs.regions import Box
from xregr.io import output as formats
from xregr.io.archives.assembly import Archive
from xregr.io.archives.paths import Location, expand
from xregr.io.archives.request import Request
from xregr.io.failures import blaming
from xregr.io.output import conventions, drafts
from xregr.results.reading import by_response
from xregr.verbs.table import VERBS
from xregr_cli import figure, interruption, memory, report, scheduling, sources
from xregr_cli.table import Verb

#: The methods that work from running sums. The rest need each cell's whole series.
_STREAMED = ("ols", "pearson")
#: A larger result, as a fine grid gives, goes to its file chunk by chunk.
_MOST_HELD_BYTES = 2**26
#: Of an aggregate, for the cells that are read together.
_MOST_AGGREGATED_BYTES = 2**28


@dataclass(frozen=True)
class _Call:
    """A verb with its arguments, none of them opened yet. A saved result has no request."""

    verb: str
    files: Sequence[Location]
    options: Mapping[str, Any]
    request: Request | None
    other_period: tuple[str, str] | None
    aggregation: Mapping[str, Any] | None

    @property
    def others(self) -> list[sources.Source]:
        return [v for v in sources.leaves(self.options) if isinstance(v, sources.Source)]

    def __call__(
        self, runner: scheduling.Runner, check: Callable[[Any], Any]
    ) -> tuple[Any, xr.Dataset, Archive | None]:
        """What the verb gives, once checked, what it was given, and the archive behind that."""
        request, archive = self.request, None
        if request is None:
            y = sources.result(self.files)
        else:
            y, archive = sources.record(self.files, request, self.options)
        if self.aggregation:
            y = self._aggregated(y, archive)
        opener = sources.SourceReader(
            self.files, y, request, self.other_period, self.aggregation, runner
        )
        verb, options = getattr(xregr, self.verb), opener(self.options)
        firsts = dict.fromkeys([self.files[0], *(source.files[0] for source in self.others)])
        with blaming(" with ".join(map(str, firsts))):
            try:
                answer = check(verb(y, **options))
                short = bool(self.aggregation)
                better = request and archive and memory.smaller(request, archive, answer, short)
                if not better:
                    if opener.means:
                        opener.fill_means()
                        answer = check(verb(y, **options))
                    return answer, y.assign_attrs(opener.provenance), archive
            except ValueError as error:
                too_many = isinstance(error.__context__, TooManyReadings)
                if not (too_many and request and request.chunks is None):
                    raise
                better = replace(request, chunks="series")
        return replace(self, request=better)(runner, check)

    def _aggregated(self, y: xr.Dataset, archive: Archive | None) -> xr.Dataset:
        """A short aggregate can be held for far more cells than a verb's summaries can.

        So a fine grid's chunks on disk are cut in fewer parts, and decompressed less often.
        """
        assert self.request is not None and self.aggregation is not None
        with blaming(self.files[0]):
            short = xregr.aggregate(y, **self.aggregation)
        if not archive or self.request.chunks or archive.stored_cells <= self.request.most_cells:
            return short
        cells = max(field.size // field.sizes.get(archive.dim, 1) for field in y.values())
        most = _MOST_AGGREGATED_BYTES * cells // short.nbytes
        if most <= self.request.most_cells:
            return short
        wide, _ = sources.record(self.files, replace(self.request, most_cells=most), self.options)
        parts = xregr.aggregate(wide, **self.aggregation)
        cuts = {name: field.chunksizes for name, field in short.items() if field.chunks}
        return parts.assign({name: parts.variables[name].chunk(cuts[name]) for name in cuts})


def run(
    verb: Verb,
    options: Mapping[str, Any],
    *,
    files: Sequence[str] = (),
    result: str = "",
    other_period: tuple[str, str] | None = None,
    aggregate: Mapping[str, Any] | None = None,
    chunks: Any = None,
    output: Path | None = None,
    overwrite: bool = False,
    plot: Path | None = None,
    alpha: float | None = None,
    fdr: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    quiet: bool = False,
    **reading: Any,
) -> None:
    """`options` go to the verb, and `reading` to the reader."""
    try:
        VERBS[verb.name].check(options)
    except (TypeError, ValueError) as error:
        raise click.UsageError(str(error)) from None
    streamed = bool(aggregate) or options.get("method", "ols") in _STREAMED
    chunks = chunks or (None if streamed else "series")
    helpers = scheduling.helpers(workers, scheduler)
    request = _request(chunks=chunks, helpers=helpers, **reading) if files else None
    paths = expand(files or result)
    call = _Call(
        verb.name, paths, sources.located(options, paths), request, other_period, aggregate
    )
    if output is None:
        click.echo(call(scheduling.Threads(None, progress=False), report.as_text)[0])
        return
    targets = [output, plot] if plot else [output]
    inputs = [*call.files, *(path for source in call.others for path in source.files)]
    for target in targets:
        drafts.require_free(target, inputs, overwrite)
    formats.require_format(output)
    if plot:
        figure.require_format(plot, output)

    with contextlib.ExitStack() as stack:
        plot_draft = plot and stack.enter_context(drafts.drafting(plot, overwrite))
        with (
            drafts.drafting(output, overwrite) as draft,
            scheduling.started(workers, scheduler, quiet) as runner,
        ):
            answer, y, archive = call(runner, partial(_writable, verb.name, output, bool(plot)))
            record = _is_record(answer, archive)
            if plot or formats.is_table(output) or not (record or _is_streamed(answer)):
                (answer,) = scheduling.loaded(runner, [answer])
            if alpha is not None and all("pvalue" in own for own in by_response(answer).values()):
                answer = answer.assign(_mask(answer, alpha, fdr))
            with blaming(output, drafts.FULL, (OSError, RuntimeError)):
                _write(conventions.for_file(answer, y, _command()), draft, runner)
        if plot:
            with blaming(plot, f"The result is in {output}."):
                figure.draw(answer, plot_draft, alpha, fdr)

    if not quiet:
        read = report.reading(y, archive, reading["period"]) if archive else ()
        slow = memory.advice(archive) if archive and not (chunks or aggregate) else ()
        figures = () if record else _figures(answer, output)
        click.echo("\n".join([*read, *slow, *figures, report.writing(targets)]))


def _figures(answer: xr.Dataset, output: Path) -> list[str]:
    if not dask.is_dask_collection(answer):
        return list(report.figures(answer))
    with sources.plain_file(output) as saved:
        return list(report.figures(saved[list(answer)]))  # Zarr keeps no order.


def _writable(verb: str, output: Path, plot: bool, answer: Any) -> xr.Dataset:
    if isinstance(answer, xr.DataArray):
        answer = answer.to_dataset(name=answer.name or verb)
    formats.require_room(answer, output)
    if plot:
        figure.rehearse(answer)
    return answer


def _request(var: Any, lat: Any, lon: Any, missing: Any, **rest: Any) -> Request:
    return Request(var, region=Box(lat, lon), missing=missing or None, **rest)


def _is_record(answer: xr.Dataset, archive: Archive | None) -> bool:
    """As anomalies are, which have no figures to print and so need not be held."""
    return bool(archive and archive.dim in answer.dims and None in by_response(answer))


def _is_streamed(answer: xr.Dataset) -> bool:
    """Dates cannot be, as their encoding depends on all of them."""
    kinds = {variable.dtype.kind for variable in answer.values() if variable.chunks is not None}
    return answer.nbytes > _MOST_HELD_BYTES and kinds <= set("biuf")


def _mask(answer: xr.Dataset, alpha: float, fdr: bool) -> xr.Dataset:
    mask = xregr.significant(answer, alpha, fdr=fdr)
    return mask.to_dataset() if isinstance(mask, xr.DataArray) else mask


def _command() -> str:
    return f"{shlex.join(['xregr', *sys.argv[1:]])} (xregr {xregr.__version__})"


def _write(result: xr.Dataset, draft: Path, runner: scheduling.Runner) -> None:
    with interruption.postponed:  # Zarr's own threads would go on writing to a removed draft.
        lazy = formats.begin(result, draft)
    if lazy:
        runner.store(*map(list, zip(*lazy, strict=True)))
