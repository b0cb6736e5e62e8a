"""What ``method="quantile"`` means in `fit` and `trend`."""

from dataclasses import replace
from typing import Any

import numpy as np

from xregr.design.plan import MOST_TERMS, Plan
from xregr.inputs.options import require_fraction
from xregr.results.labelling import Job, regression_job
from xregr.stats.models.quantile import parameters, quantile
from xregr.stats.models.regression import Regression

MOST_QUANTILES = 1000


def require_quantiles(name: str, q: Any) -> None:
    if np.ndim(q) > 1 or not 0 < np.size(q) <= MOST_QUANTILES:
        raise ValueError(f"{name} must be a number, or a list of 1 to {MOST_QUANTILES:,} of them.")
    listed = np.ravel(q).tolist()
    for value in listed:
        require_fraction(name, value)
    if len(set(listed)) < len(listed):
        raise ValueError(f"{name} repeats a value: {listed}. Give each once.")


def quantile_job(plan: Plan, regression: Regression, q: Any) -> Job:
    if (count := parameters(plan.model)) > MOST_TERMS:
        raise ValueError(
            f"With its levels and cycles this quantile fit has {count:,} terms, past the limit of "
            f"{MOST_TERMS}. Fit anomalies, with seasonal=False and within=False."
        )
    quantiles, several = np.array(q, np.float64, ndmin=1), bool(np.ndim(q))
    job = regression_job(
        plan,
        quantile(regression, quantiles, {"quantile": len(quantiles)} if several else {}),
        attrs={
            "null": regression.null,
            "method": "quantile",
            "q": quantiles.tolist() if several else float(q),
        },
        link=("identity", "quantile of {y}" if several else f"{quantiles[0]:g} quantile of {{y}}"),
    )
    return replace(job, coords={**job.coords, "quantile": quantiles}) if several else job
