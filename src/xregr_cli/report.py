"""The short summary that a command prints."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from xregr.inputs.datasets import responses
from xregr.io.archives.assembly import Archive
from xregr.results.reading import by_response, field_dims
from xregr_cli import coverage

#: More lags, groups or predictors than this share one line.
_MOST_LINES = 4


def lines(
    result: xr.Dataset,
    y: xr.Dataset,
    archive: Archive,
    period: tuple[str, str] | None,
    written: Sequence[Path],
) -> Iterator[str]:
    time = archive.time
    for name in map(str, responses(y, [archive.dim])):
        sizes = ", ".join(f"{dim}: {size}" for dim, size in y[name].sizes.items())
        files = archive.files[name]
        yield f"Read {name} ({sizes}) from {files} file{'s' * (files > 1)}"
        yield from (f"  {line}" for line in coverage.lines(time, archive.held[name], period))
    for own in by_response(result).values():
        if "significant" in own and not own["significant"].chunks:
            yield from _figures(own, "slope" if "slope" in own else "rvalue")
    yield f"Wrote {' and '.join(map(str, written))}"


def _figures(result: xr.Dataset, statistic: str) -> Iterator[str]:
    values, verdict = result[statistic], result["significant"].long_name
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
        valid, marked = part[statistic].values[known], int(part["significant"].sum())
        which = "".join(f"{dim} {part[dim].values}: " for dim in where)
        if valid.size > 1:
            yield (
                f"  {which}median {np.median(valid):.3g}, from {valid.min():.3g} to "
                f"{valid.max():.3g}; {marked} of {valid.size} {verdict}"
            )
        elif valid.size:
            negation = "" if marked else "not "
            yield f"  {which}{valid[0]:.3g}, {_test(part, known)}; {negation}{verdict}"
        else:
            yield f"  {which}no cell has enough valid samples"


def _test(result: xr.Dataset, known: np.ndarray) -> str:
    """Of the one cell that has a value."""
    low, high, pvalue = (
        result[name].values[known][0] if name in result else np.nan
        for name in ("ci_low", "ci_high", "pvalue")
    )
    interval = f"95% interval {low:.3g} to {high:.3g}, " if np.isfinite(low) else ""
    return f"{interval}p = {pvalue:.3g}" if np.isfinite(pvalue) else "too few samples for a test"
