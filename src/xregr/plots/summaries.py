"""A drawn fit in words and numbers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import xarray as xr

from xregr.inputs.units import units_of
from xregr.plots import text
from xregr.plots.estimates import Panel, break_names, estimates, segment_names
from xregr.plots.line import Line

_METHODS = {
    "ols": "least squares",
    "theil-sen": "Theil-Sen line",
    "deming": "Deming line",
    "rma": "reduced major axis",
}
_MOST_BREAKS = 3


def fit_title(line: Line, gain: float | None = None) -> str:
    """A title about the term that matters. A `gain` turns a slope into standard units."""
    result, fits = line.result, line.fits
    facts = [
        f"{symbol} = {float(result[name]):z.2f}".replace("-", "\N{MINUS SIGN}")
        for name, symbol in (("r2", "R²"), ("tau", "τ"))
        if name in result and result[name].size == 1 and result[name].notnull()
    ]
    facts.append(f"n = {int(result['n'].max()):,}")
    if len(fits) > 1:
        return f"{_subject(line).capitalize()} at {len(fits)} quantiles, {facts[-1]}"
    if len(line.bends) > _MOST_BREAKS:
        return f"Trend with {len(line.bends)} breaks\n{', '.join(facts)}"
    heads = [head[0].upper() + head[1:] for head in _terms(line, fits[0], gain, interval=True)]
    if len(line.bends):
        slopes = zip(fits[0]["slope"].values, segment_names(fits[0]), strict=True)
        each = ", ".join(f"{text.number(slope)} {when}" for slope, when in slopes)
        heads.insert(0, text.caption(f"Trend {each}", units_of(result["slope"].attrs), 85))
    return "\n".join([*heads, ", ".join(facts)])


def line_names(line: Line, label: str | None = None, numbers: bool = False) -> list[str]:
    """For the legend, one for each line. With `numbers` they say what a title would."""
    names = []
    for fit in line.fits:
        own = f"{fit.get('quantile', fit.attrs.get('q')):g} quantile" if "q" in fit.attrs else None
        name = ", ".join(filter(None, [label and text.literal(label), own]))
        name = name or _METHODS[line.method]
        if (numbers or len(line.fits) > 1) and len(line.bends) <= _MOST_BREAKS:
            name += ": " + "\n".join(_terms(line, fit, None, interval=False))
        names.append(name)
    return names


def _subject(line: Line) -> str:
    degree = line.result.sizes.get("degree", 1)
    if len(line.bends):
        return "change of trend"
    if line.verb == "trend" and degree <= 2:
        return "trend" if degree == 1 else "acceleration"
    return {1: "slope", 2: "quadratic term", 3: "cubic term"}.get(
        degree, f"term of degree {degree}"
    )


def _terms(line: Line, fit: xr.Dataset, gain: float | None, interval: bool) -> Iterator[str]:
    """The slope, the highest power, or the change at each break, with its own test."""
    found = estimates(fit, "change" if len(line.bends) else "slope", None, None, False)[-1]
    subject, gain = _subject(line), gain if line.straight else None
    # An acceleration is the second derivative, which is twice the quadratic term.
    factor = gain or (2 if subject == "acceleration" else 1)
    found = replace(found, units="1") if gain else found
    places = [f" at {at}:" for at in break_names(fit)] if len(line.bends) else [""]
    for place, (_, term) in zip(places, found.parts(list(found.data["value"].dims)), strict=True):
        null = fit.attrs.get("null") if not len(line.bends) else 0
        against = f" against {text.number(factor * null)}" if null and np.isreal(null) else ""
        numbers = _in_numbers(replace(found, data=term), factor, interval)
        yield f"{subject}{place} {numbers}{against}"


def term_names(fit: xr.Dataset) -> list[str]:
    """Each predictor's slope, in its own units."""
    return [_in_numbers(term) for term in estimates(fit, "slope", None, None, False)]


def _in_numbers(term: Panel, factor: float = 1, interval: bool = True) -> str:
    data, units = term.data, text.units_alone(term.units)
    words = f"{text.number(factor * data['value'])} {units}".strip()
    if interval and "ci_low" in data and data["ci_low"].notnull():
        low, high = (text.number(factor * data[end]) for end in ("ci_low", "ci_high"))
        words += f" ({100 * term.level:g}%: {low} to {high})"
    if not np.isnan(pvalue := float(data.get("pvalue", np.nan))):
        words += ", p < 0.001" if pvalue < 0.001 else f", p = {pvalue:.2g}"
    return words
