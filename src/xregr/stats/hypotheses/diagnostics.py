"""Tests of what a least-squares fit assumes, from further sweeps over its residuals."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np
from scipy import special

from xregr.stats.core.estimate import Estimate
from xregr.stats.core.fitting import solving_sweep
from xregr.stats.core.least_squares import Solution
from xregr.stats.core.model import Model
from xregr.stats.core.residuals import Residuals
from xregr.stats.core.statistic import (
    COUNT,
    Array,
    Output,
    Reduction,
    Sweep,
    Tile,
    add_up,
    blanked,
    keep_summary,
)
from xregr.stats.errors.method import Errors
from xregr.stats.errors.published import lag_one_correlation
from xregr.stats.errors.time_blocks import TimeBlocks
from xregr.stats.models.description import shape
from xregr.stats.models.regression import joint_test, only_valid

_OUTPUTS = (
    "reset", "reset_pvalue", "durbin_watson", "autocorrelation", "autocorrelation_pvalue",
    "breusch_pagan", "breusch_pagan_pvalue", "jarque_bera", "jarque_bera_pvalue", "skewness",
    "kurtosis", "n_eff", "dof",
)  # fmt: skip

#: The state or summary of each check, by name. The state also holds the "fit" being checked.
Checks = Mapping[str, Any]


def diagnostics(model: Model, errors: Errors) -> Reduction:
    """Serial correlation is measured along the tile array "step", if there is one."""
    curved = replace(model, predictors=("square", "cube"), given=model.regressors, constants=())
    # A bend is what RESET looks for, so it must not be set aside as it is in a trend.
    checking = replace(errors, trend=False) if isinstance(errors, TimeBlocks) else errors
    checks = {
        "curve": checking.sweeps(replace(curved, min_count=None)),
        "spread": checking.sweeps(replace(model, constants=(), min_count=None)),
        "sums": [Sweep(_residual_sums, add_up, keep_summary, halo=1)],
    }
    solve = solving_sweep(model)
    sweeps = [replace(solve, finish=partial(_begin, solve))]
    for stage in zip_longest(*checks.values()):
        sweeps.append(_together({n: s for n, s in zip(checks, stage, strict=True) if s}))
    outputs = dict.fromkeys(_OUTPUTS, Output()) | {"n": COUNT}
    return Reduction(sweeps, partial(_report, errors), outputs, tile_cells=512, reads=("step",))


def _begin(solve: Sweep, summary: Any, state: None) -> Checks:
    return {"fit": solve.finish(summary, state)}


def _together(sweeps: Mapping[str, Sweep]) -> Sweep:
    """Several checks' sweeps on one reading of the data."""
    return Sweep(
        partial(_summarise, sweeps),
        partial(_merge, sweeps),
        partial(_finish, sweeps),
        sum(sweep.size for sweep in sweeps.values()),
        max(sweep.halo for sweep in sweeps.values()),
        needed=partial(_needed, sweeps) if all(s.needed for s in sweeps.values()) else None,
    )


def _needed(sweeps: Mapping[str, Sweep], state: Checks) -> bool:
    return not all(sweep.skips(state[name]) for name, sweep in sweeps.items())


def _summarise(sweeps: Mapping[str, Sweep], tile: Tile, state: Checks) -> Checks:
    samples = Residuals(tile, state["fit"])
    views = {"curve": _with_powers, "spread": _with_squared_residuals, "sums": lambda same: same}
    return {n: sweep.summarise(views[n](samples), state.get(n)) for n, sweep in sweeps.items()}


def _merge(sweeps: Mapping[str, Any], parts: Sequence[Checks]) -> Checks:
    return {name: sweep.merge([part[name] for part in parts]) for name, sweep in sweeps.items()}


def _finish(sweeps: Mapping[str, Sweep], summary: Checks | None, state: Checks) -> Checks:
    summary = summary or dict.fromkeys(sweeps)
    return {**state, **{n: sweep.finish(summary[n], state.get(n)) for n, sweep in sweeps.items()}}


def _own_rows(tile: Tile, arrays: Mapping[str, Array]) -> Tile:
    own = {name: a[tile.own] if len(a) > 1 else a for name, a in arrays.items()}
    rows = len(range(tile.shape[0])[tile.own])
    return Tile(own, (rows, tile.shape[1]), tile.fills, slice(0, rows))


def _with_powers(samples: Residuals) -> Tile:
    """RESET asks whether powers of the predictors' part of the fit add anything to it."""
    tile, solution = samples.tile, samples.solution
    names = solution.model.predictors
    own = slice(-len(names), None)
    # One predictor is its own direction, which still works where a symmetric curve has no slope.
    slopes = solution.slopes[own] if len(names) > 1 else [1]
    part: Any = 0
    for name, mean, slope in zip(names, solution.anchor[own], slopes, strict=True):
        part = part + (tile.floats(name) - mean) * slope
    square = part * part
    return _own_rows(tile, {**tile.arrays, "square": square, "cube": square * part})


def _with_squared_residuals(samples: Residuals) -> Tile:
    arrays = {name: a for name, a in samples.tile.arrays.items() if name != "weights"}
    arrays["y"] = np.where(samples.counted, samples.residuals**2, np.nan)
    fills = {name: fill for name, fill in samples.tile.fills.items() if name != "y"}
    return replace(_own_rows(samples.tile, arrays), fills=fills)


def _residual_sums(samples: Any, _: None) -> tuple[Array, ...]:
    """The first four powers; and of neighbours, the products, squared differences and count."""
    residuals = samples.residuals[samples.tile.own]
    squares = residuals * residuals
    powers = [residuals.sum(axis=0), squares.sum(axis=0)]
    powers += [np.einsum("sc,sc->c", squares, other) for other in (residuals, squares)]
    later, earlier = samples.neighbours() if "step" in samples.tile.arrays else ([], [])
    paired = samples.counted[later] & samples.counted[earlier]
    now, before = samples.residuals[later], samples.residuals[earlier]
    products = np.einsum("sc,sc->c", now, before)
    now -= before
    now *= paired
    return *powers, products, np.einsum("sc,sc->c", now, now), paired.sum(axis=0)


def _breusch_pagan(estimate: Estimate, errors: Errors) -> tuple[Array, Array]:
    """Whether the squared residuals follow any part of the fit: its regressors, or its cycle."""
    fit, joint = estimate.solution, joint_test(estimate, errors)
    terms, slopes = fit.n - fit.dof - 1, fit.independent[len(fit.model.given) :].sum(axis=0)
    statistic = fit.n * (1 - fit.rss / fit.about_mean)
    pvalue = special.chdtrc(terms, statistic)
    if not errors.cautious:
        return statistic, pvalue
    # The cycle and the given variables are judged as cautiously as the level is.
    inflation = estimate.covariance[0, 0] / fit.inverse[0, 0]
    serial = slopes * joint["f_statistic"] + np.maximum(fit.about_mean - fit.total, 0) / inflation
    dof = terms / (slopes / estimate.dof[-1] + (terms - slopes) / estimate.dof[0])
    return serial, np.maximum(special.fdtrc(terms, dof, serial / terms), pvalue)


def _report(errors: Errors, state: Checks) -> dict[str, Array]:
    solution: Solution = state["fit"]
    n, (*powers, products, differences, pairs) = solution.n, state["sums"]
    curve = joint_test(state["curve"], errors)
    memory = lag_one_correlation((powers[1], products, pairs), n)
    ljung_box = memory**2 * n * (n + 2) * pairs / (n - 1) ** 2

    breusch_pagan, spread_pvalue = _breusch_pagan(state["spread"], errors)

    skewness, kurtosis = shape(np.array([n, *powers]))
    # Lobato and Velasco's variances of the two, for autocorrelations that decay as an AR(1)'s.
    r = np.fmax(memory, 0) if errors.cautious else 0
    jarque_bera = n * (
        skewness**2 / 6 * (1 - r**3) / (1 + r**3) + kurtosis**2 / 24 * (1 - r**4) / (1 + r**4)
    )
    results = {
        "reset": curve["f_statistic"],
        "reset_pvalue": curve["f_pvalue"],
        "durbin_watson": differences / powers[1] * (n - 1) / pairs,
        "autocorrelation": memory,
        "autocorrelation_pvalue": special.erfc(np.sqrt(ljung_box / 2)),
        "breusch_pagan": breusch_pagan,
        "breusch_pagan_pvalue": spread_pvalue + errors.unknown,
        "jarque_bera": jarque_bera,
        "jarque_bera_pvalue": np.exp(-jarque_bera / 2) + errors.unknown,
        "skewness": skewness,
        "kurtosis": kurtosis,
        "n_eff": np.fmin.reduce(curve["n_eff"]),
        "dof": np.fmin.reduce(curve["dof"]),
    }
    # A perfect fit leaves only rounding error to test.
    return only_valid(blanked(results, solution.rss > 0), solution)
