"""The short summary that a command prints."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from xregr.inputs.datasets import helpers
from xregr.io.archives.assembly import Archive
from xregr.results.reading import by_response, estimate_of, field_dims
from xregr_cli import coverage

#: More lags, groups or predictors than this share one line.
_MOST_LINES = 4
#: A larger estimate, as windows give, has no figures.
_MOST_BYTES = 2**26


def reading(y: xr.Dataset, archive: Archive, period: tuple[str, str] | None) -> Iterator[str]:
    time = archive.time
    for name in (name for name in archive.files if name in y):
        sizes = ", ".join(f"{dim}: {size}" for dim, size in archive.data[name].sizes.items())
        files = archive.files[name]
        yield f"Read {name} ({sizes}) from {files} file{'s' * (files > 1)}"
        yield from (f"  {line}" for line in coverage.lines(time, archive.held[name], period))


def figures(result: xr.Dataset) -> Iterator[str]:
    """Of what each response's result is about."""
    for own in by_response(result).values():
        for name in _headlines(own):
            if own[name].nbytes <= _MOST_BYTES:
                yield from _figures(own, name)


def _headlines(result: xr.Dataset) -> list[Any]:
    """Its estimate, or else its first measure."""
    try:
        return [estimate_of(result, "").name]
    except ValueError:
        floats = [n for n, v in result.items() if v.dtype.kind == "f"]
        return [name for name in floats if name not in helpers(result)][:1]


def writing(paths: Sequence[Path]) -> str:
    return f"Wrote {' and '.join(map(str, paths))}"


def as_text(answer: Any) -> str:
    return answer if isinstance(answer, str) else answer.to_string()


def _figures(result: xr.Dataset, statistic: Any) -> Iterator[str]:
    values = result[statistic]
    tested = "significant" in result and result["significant"].dims == values.dims
    verdict = result["significant"].long_name if tested else ""
    units = "" if values.attrs.get("units", "1") == "1" else f" [{values.units}]"
    yield f"{values.attrs.get('long_name', statistic)}{units}"
    separate = {dim: size for dim, size in values.sizes.items() if dim not in field_dims(values)}
    series = np.prod(list(separate.values())) == values.size
    if np.prod(list(separate.values())) > (12 if series else _MOST_LINES):
        separate = {}
    for index in np.ndindex(*separate.values()):
        where = dict(zip(separate, index, strict=True))
        part = result.isel(where)
        known = part[statistic].notnull().values
        valid, marked = part[statistic].values[known], tested and int(part["significant"].sum())
        which = "".join(f"{dim} {part[dim].values}: " for dim in where)
        if valid.size > 1:
            spread = f"median {np.median(valid):.3g}, from {valid.min():.3g} to {valid.max():.3g}"
            yield f"  {which}{spread}" + f"; {marked} of {valid.size} {verdict}" * tested
        elif valid.size:
            test = f"; {'not ' * (not marked)}{verdict}" * tested
            yield f"  {which}{', '.join([f'{valid[0]:.4g}', *_details(part, known)])}{test}"
        else:
            yield f"  {which}no cell has a value"


def _details(result: xr.Dataset, known: np.ndarray) -> Iterator[str]:
    """Of the one cell that has a value."""
    own = {n: v.values[known][0] for n, v in result.items() if v.shape == known.shape}
    for name in own.keys() & {"when", "best_lag"}:
        yield f"{name} {re.sub(r'[T ]00:00:00[.0]*$', '', str(own[name]))}"
    if not np.isnan(own.get("ci_low", np.nan)):
        level = re.search(r"[\d.]+% ", result["ci_low"].long_name)
        yield f"{level[0] if level else ''}interval {own['ci_low']:.4g} to {own['ci_high']:.4g}"
    if "pvalue" in own:
        yield (f"p = {own['pvalue']:.3g}" if np.isfinite(own["pvalue"]) else "no test")
