"""The short summary that a command prints."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from xregr.io.archives.assembly import Archive
from xregr.results.reading import by_response, field_dims
from xregr.results.stored import role_of
from xregr_cli import coverage

#: More lags, groups or predictors than this share one line.
_MOST_LINES = 4


def reading(y: xr.Dataset, archive: Archive, period: tuple[str, str] | None) -> Iterator[str]:
    time = archive.time
    for name in (name for name in archive.files if name in y):
        sizes = ", ".join(f"{dim}: {size}" for dim, size in archive.data[name].sizes.items())
        files = archive.files[name]
        yield f"Read {name} ({sizes}) from {files} file{'s' * (files > 1)}"
        yield from (f"  {line}" for line in coverage.lines(time, archive.held[name], period))


def figures(result: xr.Dataset) -> Iterator[str]:
    """Of each response's first estimate, if it is in memory."""
    for own in by_response(result).values():
        estimates = [
            n for n in ("difference", "slope", *own) if n in own and role_of(own[n]) == "estimate"
        ]
        if estimates and not own[estimates[0]].chunks:
            yield from _figures(own, estimates[0])


def writing(paths: Sequence[Path]) -> str:
    return f"Wrote {' and '.join(map(str, paths))}"


def as_text(answer: Any) -> str:
    return answer if isinstance(answer, str) else answer.to_string()


def _figures(result: xr.Dataset, statistic: Any) -> Iterator[str]:
    values = result[statistic]
    tested = "significant" in result and result["significant"].dims == values.dims
    verdict = result["significant"].long_name if tested else ""
    units = "" if values.attrs.get("units", "1") == "1" else f" [{values.units}]"
    yield f"{values.long_name}{units}"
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
            test = f", {_test(part, known)}; {'not ' * (not marked)}{verdict}" if tested else ""
            yield f"  {which}{valid[0]:.3g}{test}"
        else:
            yield f"  {which}no cell has enough valid samples"


def _test(result: xr.Dataset, known: np.ndarray) -> str:
    """Of the one cell that has a value."""
    low, high, pvalue = (
        result[name].values[known][0] if name in result else np.nan
        for name in ("ci_low", "ci_high", "pvalue")
    )
    interval = ""
    if not np.isnan(low):
        level = re.search(r"[\d.]+% ", result["ci_low"].long_name)
        interval = f"{level[0] if level else ''}interval {low:.3g} to {high:.3g}, "
    return f"{interval}p = {pvalue:.3g}" if np.isfinite(pvalue) else "too few samples for a test"
