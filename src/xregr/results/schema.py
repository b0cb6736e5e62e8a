"""Every output that several verbs give: its role, its title and the rule for its units.

A title may name the ``{subject}`` of the result, ``{y}``, ``{x}`` and the ``{interval}``.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from xregr.inputs.units import power, product, ratio

#: The attribute that holds an output's role.
ROLE = "xregr_role"
#: An estimate is centred on 0 if nothing is there. Only `predict` needs the model's parts.
Role = Literal["estimate", "error", "pvalue", "measure", "count", "model", "replicates"]
#: What {x} is, for a collection.
SEVERAL = "its predictors"


class Units(NamedTuple):
    """Those of y, of the predictors, and of a trend's span."""

    y: str
    x: str
    span: str


#: And "estimate", for the result's own.
UNITS: dict[str, Callable[[Units], str]] = {
    "1": lambda units: "1",
    "y": lambda units: units.y,
    "x": lambda units: units.x,
    "span": lambda units: units.span,
    "1/x": lambda units: ratio("1", units.x),
    "y x": lambda units: product(units.y, units.x),
    "y2": lambda units: power(units.y, 2),
    "y/x": lambda units: ratio(units.y, units.x),
    "%/x": lambda units: ratio("%", units.x),
    "y2/x": lambda units: product(units.y, ratio(units.y, units.x)),
    "y2/x2": lambda units: power(ratio(units.y, units.x), 2),
}


class Meaning(NamedTuple):
    role: Role
    title: str
    units: str = "1"
    #: Whether it depends on the method of the errors, and so records it.
    tested: bool = False


def interval_of(prefix: str, subject: str, units: str) -> dict[str, Meaning]:
    return {
        f"{prefix}ci_{end}": Meaning(
            "error", f"{word} end of {{interval}} for the {subject}", units, True
        )
        for end, word in (("low", "lower"), ("high", "upper"))
    }


SCHEMA: dict[str, Meaning] = {
    "stderr": Meaning("error", "standard error of the {subject}", "estimate", True),
    "statistic": Meaning("measure", "test statistic of the {subject}", tested=True),
    "pvalue": Meaning("pvalue", "p-value of the {subject}", tested=True),
    **interval_of("", "{subject}", "estimate"),
    "n": Meaning("count", "number of valid samples"),
    "n_eff": Meaning("count", "effective number of independent samples", tested=True),
    "dof": Meaning("count", "degrees of freedom of the test", tested=True),
    "intercept": Meaning("measure", "fitted {y} at {zero}", "y"),
    "intercept_stderr": Meaning("error", "standard error of the intercept", "y", True),
    "intercept_pvalue": Meaning("pvalue", "two-sided p-value of the intercept"),
    "rvalue": Meaning("estimate", "correlation of {y} with {x}"),
    "tau": Meaning("estimate", "Mann-Kendall tau of {y} with {x}"),
    "r2": Meaning("measure", "fraction of variance explained"),
    "r2_adj": Meaning("measure", "adjusted fraction of variance explained"),
    "rmse": Meaning("measure", "root mean square residual", "y"),
    "f_statistic": Meaning("measure", "F statistic of all slopes together"),
    "f_pvalue": Meaning("pvalue", "p-value of all slopes together"),
    "ss_model": Meaning("measure", "explained sum of squares", "y2"),
    "ss_residual": Meaning("measure", "residual sum of squares", "y2"),
    "ss_total": Meaning("measure", "total sum of squares", "y2"),
    "vif": Meaning("measure", "variance inflation factor"),
    "span": Meaning("measure", "distance from the first valid sample to the last", "span"),
    "x_mean": Meaning("model", "mean of each term of the fit", "x"),
    "y_mean": Meaning("model", "fitted {y} at x_mean", "y"),
    "y_mean_stderr": Meaning("model", "standard error of y_mean", "y", True),
    "y_mean_dof": Meaning("model", "degrees of freedom of y_mean_stderr"),
    "residual_std": Meaning("model", "standard deviation of a new sample about the fit", "y"),
    "cycle_low": Meaning("model", "least that the cycle adds to the fit", "y"),
    "cycle_high": Meaning("model", "most that the cycle adds to the fit", "y"),
    "cycle_std": Meaning("model", "standard deviation of the cycle about the fit", "y"),
    "mean_slope_cov": Meaning("model", "covariance of y_mean with each term's slope", "y2/x"),
    "basis_slope": Meaning("model", "slope on each term of the fit", "y/x"),
    "basis_cov": Meaning("model", "covariance of the terms' slopes", "y2/x2"),
    "basis_centre": Meaning("model", "centre of the polynomial basis", "x"),
    "basis_gain": Meaning("model", "factor from x to the argument of the polynomial basis", "1/x"),
}
