"""What ``method="quantile"`` means in `fit` and `trend`."""

from dataclasses import replace
from typing import Any

import numpy as np

from xregr.design.plan import MOST_TERMS, Plan
from xregr.inputs.checks import one_or_several, require_fraction
from xregr.results.labelling import Job, regression_job
from xregr.stats.models.quantile import parameters, quantile
from xregr.stats.models.regression import Regression

MOST_QUANTILES = 1000


def require_quantiles(name: str, q: Any) -> None:
    listed = np.array(one_or_several(name, q, MOST_QUANTILES)).tolist()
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
    quantiles = np.array(one_or_several("q", q, MOST_QUANTILES), np.float64)
    several = bool(np.ndim(q)) or len(quantiles) > 1
    title = "quantile of {y}" if several else f"{quantiles[0]:g} quantile of {{y}}"
    job = regression_job(
        plan,
        quantile(regression, quantiles, {"quantile": len(quantiles)} if several else {}),
        attrs={
            "null": regression.null,
            "method": "quantile",
            "q": quantiles.tolist() if several else quantiles.item(),
        },
        link=("identity", title),
        predicts=title,
    )
    return replace(job, coords={**job.coords, "quantile": quantiles}) if several else job
