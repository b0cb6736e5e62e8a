"""What a result records of how it was made, and that as a paragraph."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
import xarray as xr

from xregr.design.plan import Plan
from xregr.results.schema import SEVERAL
from xregr.results.stored import StoredModel
from xregr.time.axis import TimeAxis

#: By the attribute "method".
_METHODS = {
    "theil-sen": "the median of pairwise slopes (Sen 1968), with the Mann-Kendall test",
    "seasonal theil-sen": "the median of pairwise slopes within each season, with the seasonal "
    "Mann-Kendall test (Hirsch et al. 1982)",
    "logistic": "logistic regression (McCullagh and Nelder 1989)",
    "poisson": "Poisson regression with a log link (McCullagh and Nelder 1989)",
    "quantile": "quantile regression (Koenker and Bassett 1978)",
    "gev": "a maximum-likelihood fit of the generalized extreme value distribution (Coles 2001)",
    "deming": "Deming (1943) regression, tested as a correlation (Pitman 1939)",
    "rma": "the reduced major axis, tested as a correlation (Pitman 1939)",
    "ols": "an exhaustive least-squares search",
    "pettitt": "Pettitt's (1979) test",
    "snht": "the standard normal homogeneity test (Alexandersson 1986)",
    "trend difference": "least squares, allowing for the noise that the records share",
}
#: By the start of the attribute "errors".
_ERRORS = {
    "auto (time": "allow for serial correlation, estimated from blocks of time",
    "auto (not": "are not available, since neighbouring points are not independent",
    "auto (overdisp": "assume independent samples, and allow for overdispersion",
    "long-memory": "allow for long memory, averaged over power-law spectra (after Müller and "
    "Watson 2016)",
    "noise": "come from the same fit over segments of an unforced record",
    "studentised bootstrap": "come from a {errors}",
    "permutation": "come from {errors}",
    "iid": "assume independent samples",
    "ar1": "use an effective sample size from the lag-1 autocorrelation (Bretherton et al. 1999; "
    "Santer et al. 2008)",
    "hc3": "allow for unequal variances (HC3; MacKinnon and White 1985)",
    "hac": "allow for serial correlation and unequal variances up to lag {maxlags} (Newey and "
    "West 1987)",
}
#: A sentence for each attribute that a result may have.
_SENTENCES = {
    "other_period": "The other trend was that from {}.",
    "pooled": "Samples were pooled over {}.",
    "held_fixed": "The fit held {} fixed.",
    "detrended": "A polynomial of degree {} in time was removed.",
    "weighted_by": "Samples were weighted by {}.",
    "grouped_by": "Each {} was analysed separately.",
    "varying": "The predictors acted on {}.",
    "error_ratio": "The ratio of y's error variance to x's was {}.",
    "kind": "The search was for a change in the {}, and the p-value allows for it.",
    "agreement_over": "Each {} was fitted on its own, and their results were then compared.",
    "n_resamples": "Tests used {} resamples.",
}


@cache
def _version() -> str:
    return version("xregr")


def record(plan: Plan) -> dict[str, Any]:
    """The attributes that `paragraph` reads, besides those of the errors and the model."""
    problem, options = plan.problem, plan.problem.options
    time, by = problem.record or problem.time, options.by
    found = {
        "period": time and _period(time),
        "seasonal_cycle": _cycle(plan),
        "pooled": ", ".join(map(str, problem.pooled)),
        "held_fixed": ", ".join(str(item.name) for item in problem.given),
        "detrended": int(options.detrend),
        "weighted_by": problem.weights and options.weights is not None and _name(options.weights),
        "grouped_by": by is not None and (by if isinstance(by, str) else "group"),
        "window_steps": list(options.windows) or options.window,
        "xregr_version": _version(),
    }
    return {name: value for name, value in found.items() if value}


def _name(weights: Any) -> str:
    return weights if isinstance(weights, str) else str(weights.name or "the given weights")


def _period(time: TimeAxis) -> str:
    rows = time.ends
    if time.period == "month":
        return " to ".join(f"{m // 12:04d}-{m % 12 + 1:02d}" for m in time.ticks[rows].tolist())
    if time.period == "year":
        return " to ".join(map(str, time.ticks[rows].tolist()))
    digits = None if time.dates is None else 10 if time.period == "day" else 19
    return " to ".join(str(end)[:digits] for end in time.labels[rows])


def _cycle(plan: Plan) -> str:
    cycle = plan.cycle
    if not cycle.harmonics:
        monthly = plan.problem.time and plan.problem.time.period == "month"
        return "none" if not cycle else "monthly means" if monthly else "means at each time of day"
    count = (len(cycle.harmonics) + 1) // 2
    return f"{count} annual harmonic{'s' * (count > 1)}" + " at each time of day" * bool(
        cycle.groups
    )


def how_it_was_made(result: xr.Dataset, estimate: xr.DataArray) -> dict[Hashable, Any]:
    """The attributes that `paragraph` reads of the fit, for a result that is worked out from it."""
    attrs = _attrs(result, estimate)
    names = ["period", "seasonal_cycle", "window_steps", "method", "errors", "maxlags"]
    return {name: attrs[name] for name in (*names, *_SENTENCES, "xregr_version") if name in attrs}


def paragraph(result: xr.Dataset, estimate: xr.DataArray) -> str:
    attrs = _attrs(result, estimate)
    return " ".join(
        [_opening(result, estimate, attrs), *_details(result, attrs), *_tests(result, attrs)]
    )


def _attrs(result: xr.Dataset, estimate: xr.DataArray) -> dict[Hashable, Any]:
    tested = result["pvalue"].attrs if "pvalue" in result else {}
    method = {"method": "least squares"} if "y_mean" in result else {}
    return {**method, **result.attrs, **tested, **estimate.attrs}


def _opening(result: xr.Dataset, estimate: xr.DataArray, attrs: Mapping[Any, Any]) -> str:
    subject = str(attrs.get("long_name", estimate.name))
    if "predictor" in result.coords:
        subject = subject.replace(SEVERAL, _listed(result["predictor"]))
    method = attrs.get("method")
    by = f" by {_METHODS.get(method, method)}" if method else ""
    period = f" from {attrs['period']}" if "period" in attrs else ""
    if period and ("lag" in result.dims or "best_lag" in result):
        period += " (at the first lag)"
    return f"The {subject} was estimated{period}{by}."


def _details(result: xr.Dataset, attrs: Mapping[Any, Any]) -> Iterator[str]:
    if "degree" in result.dims:
        yield f"The fit was a polynomial of degree {result['degree'].max().item()}."
    if "break" in result.coords:
        yield f"The line was continuous, with breaks fixed at {_listed(result['break'])}."
    if "slope" in result and not StoredModel.of(result).has_intercept:
        yield "It passed through the origin."
    if "slope" in result and StoredModel.of(result).relative:
        yield "Slopes are in per cent of the mean."
    if "lag" in result.coords and result["lag"].dims == ("predictor",):
        each = zip(result["predictor"].values, result["lag"].values, strict=True)
        yield f"The lags, in time steps, were {', '.join(f'{n} for {x}' for x, n in each if n)}."
    elif "lag" in result.coords:
        yield f"The lag, in time steps, was {_listed(result['lag'])}."
    if "window" in result.coords or "window_steps" in attrs:
        steps = _listed(result["window"] if "window" in result.coords else attrs["window_steps"])
        yield f"It was found in centred windows of {steps} steps."
    if "quantile" in result.coords and "q" in attrs:
        yield f"The quantile was {_listed(result['quantile'])}."
    if (cycle := attrs.get("seasonal_cycle")) == "none":
        yield "No seasonal cycle was fitted."
    elif cycle and "theil-sen" not in attrs.get("method", ""):
        yield f"The seasonal cycle was fitted with it, as {cycle}."
    yield from (text.format(attrs[name]) for name, text in _SENTENCES.items() if name in attrs)


def _tests(result: xr.Dataset, attrs: Mapping[Any, Any]) -> Iterator[str]:
    if errors := attrs.get("errors"):
        known = (text for start, text in _ERRORS.items() if errors.startswith(start))
        yield f"Errors and tests {next(known, 'are {errors}').format_map(attrs)}."
    if "alternative" in attrs and "pvalue" in result and "not available" not in str(errors):
        side = attrs["alternative"]
        side = side if side == "two-sided" else f"one-sided ({side})"
        null = f" against {attrs['null']}" if attrs.get("null") else ""
        level = f", and intervals are at the {100 * attrs['level']:g}% level"
        yield f"Tests are {side}{null}{level * ('ci_low' in result)}."
    if "best_lag" in result:
        lags = _listed(result["best_lag"].attrs["searched"])
        allowed = ", and p-values allow for that search (Šidák 1967; Davies 1987)"
        yield f"The strongest of the lags ({lags}) was chosen{allowed * ('pvalue' in result)}."
    yield f"The analysis used xregr {attrs.get('xregr_version', '')}".strip() + "."


def _listed(labels: Any) -> str:
    words = [str(label) for label in np.ravel(labels)]
    if len(words) > 6 and np.ravel(labels).dtype.kind in "iu":
        return f"{len(words)} values from {np.min(labels).item()} to {np.max(labels).item()}"
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
