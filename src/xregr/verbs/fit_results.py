"""Labels the result of a regression."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from xregr.design.clock import Clock
from xregr.inputs.problem import Problem
from xregr.inputs.units import power, product, ratio
from xregr.results.labelling import Description, as_dataset
from xregr.results.reading import FORMAT
from xregr.results.schema import describe_test


def slope_axes(problem: Problem, degree: int = 1) -> dict[str, int]:
    axes = {"predictor": len(problem.predictors)} if problem.several else {}
    return axes | ({"degree": degree} if degree > 1 else {})


def labelled_fit(
    problem: Problem,
    results: Mapping[str, xr.Variable],
    attrs: Mapping[str, Any],
    *,
    clock: Clock | None = None,
    degree: int = 1,
    intercept: bool = True,
    standardized: bool | str = False,
    extra: Mapping[str, Description] | None = None,
) -> xr.Dataset:
    """`attrs` name the method. `clock` marks a trend, and `extra` describes further outputs."""
    y, predictors = problem.y, problem.predictors
    on = "its predictors" if problem.several else problem.x.title
    subject = f"trend of {y.title}" if clock else f"slope of {y.title} on {on}"
    # One variable has one unit, so slopes that differ in theirs are "per unit of the predictor".
    alike = degree == 1 and len({item.units for item in predictors}) == 1
    x_units = problem.x.units if alike else "1"
    per_x = ratio(y.units, x_units)
    slope_units = per_x
    if standardized == "x":
        subject, slope_units = f"{subject} per standard deviation", y.units
    elif standardized:
        subject, slope_units = f"standardized {subject}", "1"
    squared = power(y.units, 2)
    place = "the origin" if clock else "x = 0"
    descriptions: dict[str, Description] = {
        "slope": (subject, slope_units),
        **describe_test(subject, slope_units, {"level": 0.95, **attrs}),
        "intercept": (f"fitted {y.title} at {place}", y.units),
        "intercept_stderr": ("standard error of the intercept", y.units, attrs),
        "intercept_pvalue": ("two-sided p-value of the intercept", "1"),
        "rvalue": (f"correlation of {y.title} with {on}", "1"),
        "r2": ("fraction of variance explained", "1"),
        "r2_adj": ("adjusted fraction of variance explained", "1"),
        "rmse": ("root mean square residual", y.units),
        "f_statistic": ("F statistic of all slopes together", "1"),
        "f_pvalue": ("p-value of all slopes together", "1"),
        "ss_model": ("explained sum of squares", squared),
        "ss_residual": ("residual sum of squares", squared),
        "ss_total": ("total sum of squares", squared),
        "vif": ("variance inflation factor", "1"),
        "span": (
            "distance from the first valid sample to the last",
            clock.span_units if clock else "1",
        ),
        "x_mean": ("mean of each term of the fit", x_units),
        "y_mean": (f"fitted {y.title} at x_mean", y.units),
        "y_mean_stderr": ("standard error of y_mean", y.units, attrs),
        "y_mean_dof": ("degrees of freedom of y_mean_stderr", "1"),
        "residual_std": ("standard deviation of a new sample about the fit", y.units),
        "cycle_low": ("least that the cycle adds to the fit", y.units),
        "cycle_high": ("most that the cycle adds to the fit", y.units),
        "cycle_std": ("standard deviation of the cycle about the fit", y.units),
        "mean_slope_cov": ("covariance of y_mean with each term's slope", product(y.units, per_x)),
        "basis_slope": ("slope on each term of the fit", per_x),
        "basis_cov": ("covariance of the terms' slopes", power(per_x, 2)),
        "basis_centre": ("centre of the polynomial basis", x_units),
        "basis_gain": (
            "factor from x to the argument of the polynomial basis",
            ratio("1", x_units),
        ),
        **(extra or {}),
    }

    coords: dict[Hashable, Any] = {}
    if problem.several:
        coords["predictor"] = [item.name for item in predictors]
        coords["predictor_units"] = ("predictor", [item.units for item in predictors])
    if degree > 1:
        coords["degree"] = np.arange(1, degree + 1)
    if clock:
        coords["origin"] = clock.origin
    # What `predict` needs to know stands on a variable, to survive selections and merges.
    model: dict[str, Any] = {"xregr_format": FORMAT, "has_intercept": int(intercept)}
    if not problem.several:
        model |= {"predictor": str(problem.x.name), "predictor_units": problem.x.units}
    descriptions["slope"] = (subject, slope_units, model)
    return as_dataset(problem, results, descriptions, attrs, coords)
