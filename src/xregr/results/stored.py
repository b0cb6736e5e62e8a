"""What a fit records of its model, and the one place where older results are brought up to date."""

import re
from dataclasses import dataclass
from typing import Any

import xarray as xr

from xregr.results.schema import ROLE, SCHEMA

#: The layout of a saved fit. A change that is more than an addition needs a new number.
FORMAT = 1


@dataclass(frozen=True)
class StoredModel:
    """It stands in the attributes of ``slope``, to survive selections and merges.

    A trend's clock is the coordinate ``origin``. Several predictors are a coordinate too.
    """

    response_title: str
    has_intercept: bool = True
    #: "identity", "logit" or "log".
    link: str = "identity"
    standardized: bool = False
    predictor: str | None = None
    predictor_units: str | None = None
    #: Whether the slopes are in per cent.
    relative: bool = False
    #: The name of the predictor that is time, in a fit that is no trend.
    time_predictor: str | None = None
    response_units: str | None = None
    #: In a result whose slope and intercept go by other names, the latter's.
    intercept_name: str | None = None

    @property
    def attrs(self) -> dict[str, Any]:
        # NetCDF has no booleans.
        held = {
            k: int(v) if isinstance(v, bool) else v for k, v in vars(self).items() if v is not None
        }
        return {"xregr_format": FORMAT, **held}

    @classmethod
    def of(cls, fit: xr.Dataset) -> StoredModel:
        attrs: dict[Any, Any] = {"response_title": "y"} | fit.variables["slope"].attrs
        return cls(**{name: attrs[name] for name in cls.__dataclass_fields__ if name in attrs})


def as_fit(result: xr.Dataset) -> xr.Dataset:
    """With whatever stands for its slope and intercept under those names."""
    for values in result.data_vars.values():
        if (intercept := values.attrs.get("intercept_name")) in result:
            return result.assign(slope=values, intercept=result[intercept])
    return result


_ESTIMATE_TITLE = re.compile(r"([\w'-]+ )*?(correlation|covariance|slope|trend)( of |$)")


def role_of(values: xr.DataArray) -> str | None:
    """Version 0.1 stored no roles, so they come from its names and titles."""
    name, title = (
        str(values.attrs.get("statistic", values.name)),
        str(values.attrs.get("long_name")),
    )
    if ROLE in values.attrs:
        return str(values.attrs[ROLE])
    if name in SCHEMA:
        return SCHEMA[name].role
    if name.endswith("_replicates"):
        return "replicates"
    return "estimate" if _ESTIMATE_TITLE.match(title) or name == "difference" else None


def coefficient_of(values: xr.DataArray) -> str | None:
    """Which correlation it is, if it is one. Version 0.1 said so only in its title."""
    if ROLE in values.attrs:
        named = values.attrs.get("statistic", values.name) == "rvalue"
        return values.attrs.get("coefficient", "pearson" if named else None)
    title = re.search("(?:(Spearman|Kendall) )?correlation of", str(values.attrs.get("long_name")))
    return (title[1] or "pearson").lower() if title else None


def current(fit: xr.Dataset) -> xr.Dataset:
    """One response's result, as this version would have labelled it."""
    attrs = fit.variables["slope"].attrs if "slope" in fit else {}
    if (version := attrs.get("xregr_format", FORMAT)) > FORMAT:
        raise ValueError(f"This result has format {version}, from a newer xregr. Upgrade xregr.")
    # A file opened in chunks has lazy labels, but they are as small as any.
    for name in {"lag", "predictor_units"}.intersection(fit.coords):
        if (labels := fit.variables[name]).chunks:
            fit = fit.assign_coords({name: labels.compute(scheduler="synchronous")})
    if "intercept" not in fit or "slope" not in fit or "response_title" in attrs:
        return fit
    fitted = str(fit.variables["intercept"].attrs.get("long_name", ""))
    added = {
        "response_title": re.sub("^fitted (log-odds of )?", "", fitted).rpartition(" at ")[0]
        or "y",
        "standardized": int(str(attrs.get("long_name")).startswith("standardized")),
    }
    return fit.assign(slope=fit["slope"].assign_attrs(added))
