"""Which t-test a call asks for, and the job that runs it."""

import math
import numbers
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import xarray as xr

from xregr.design.plan import Plan
from xregr.inputs import samples
from xregr.inputs.alignment import with_time_named_as
from xregr.inputs.checks import require_number
from xregr.inputs.datasets import sample_dims
from xregr.inputs.preparation import listed_lags
from xregr.inputs.units import require_same_units
from xregr.results.labelling import Job
from xregr.results.schema import Meaning
from xregr.results.wording import record
from xregr.stats.core.statistic import Reduction
from xregr.stats.errors.method import Untestable
from xregr.stats.hypotheses import means
from xregr.stats.hypotheses.means import TTest
from xregr.stats.hypotheses.two_samples import PACKED_SUMS, Packing
from xregr.time.dims import Labelled, time_dim
from xregr.verbs.analysis import analyse

_Form = Callable[[Plan, TTest], Reduction]
OF_TTEST = {
    "cohens_d": Meaning("measure", "difference in standard deviations (Cohen's d)"),
    "n_other": Meaning("count", "number of valid values in the other sample"),
}


def chosen_form(arguments: dict[str, Any], y: Labelled, other: Any) -> Any:
    """Choose the form of the test."""

    def run(x: Any, form: _Form, against: str, **fixed: Any) -> Any:
        job = partial(_job, arguments["sigma"], form, against)
        return analyse(job, arguments, y=y, x=x, trend=False, **fixed)

    if isinstance(other, numbers.Real):
        require_number("other", other)
        _require_unpaired(arguments, "a number")
        number = float(other)
        return run(None, lambda _, test: test.against(number), f"{other}")
    if not isinstance(other, xr.DataArray | xr.Dataset):
        raise TypeError(
            f"other must be a number, a DataArray, a Dataset or a variable's name, not "
            f"{type(other).__name__}."
        )
    if arguments["paired"]:
        return run(other, _paired, "that of its pair")
    if all(samples.holds_booleans(other)):
        if any(samples.holds_booleans(y)):
            raise ValueError(
                "y and other both hold booleans, which has two readings. For a composite of y by "
                "other, use y.astype(float). To compare two samples, use other.astype(float)."
            )
        masked = partial(in_two_groups, TTest.masked)
        return run(other, masked, "that of the rest", discrete="a composite's condition")

    _require_unpaired(arguments, "an unpaired sample")
    other = with_time_named_as(y, other)
    checked = samples.refusing_numbered_mask(y, other)
    dims = sample_dims(arguments["dim"], y)
    if not set(dims) & set(other.dims):
        return run(samples.repeated_along(other, y, dims), _paired, "the other field", dim=dims)
    return _two_samples(arguments, dims, y, other, checked)


def _require_unpaired(arguments: Mapping[str, Any], kind: str) -> None:
    if arguments["paired"] or any(listed_lags(arguments["lag"])):
        option = "paired" if arguments["paired"] else "lag"
        raise ValueError(f"{option} needs other to pair with y, but it is {kind}. Drop {option}.")


def planned_test(plan: Plan, sigma: float | None = None) -> TTest:
    return TTest(plan.model, plan.errors, plan.test, plan.problem.weights is not None, sigma)


def _paired(_: Plan, test: TTest) -> Reduction:
    return test.paired()


def in_two_groups(form: Callable[[TTest], Reduction], plan: Plan, test: TTest) -> Reduction:
    """Two groups share a window, so neither can fill it."""
    options = plan.problem.options
    if not options.window or options.min_count is not None:
        return form(test)
    return means.in_full_windows(form(replace(test, model=replace(test.model, min_count=None))))


def _job(sigma: float | None, form: _Form, against: str, plan: Plan) -> Job:
    problem = plan.problem
    if problem.predictors and not problem.options.discrete:
        require_same_units(problem.y.units, problem.x.units)
    statistic, attrs = form(plan, planned_test(plan, sigma)), {"sigma": sigma} if sigma else {}
    return Job(statistic, f"mean of {{y}} less {against}", "y", OF_TTEST, attrs)


def _two_samples(
    arguments: dict[str, Any],
    dims: Sequence[Hashable],
    y: Labelled,
    other: Labelled,
    checked: Callable[[Any], Any],
) -> Any:
    if arguments["harmonics"] is not None:
        raise ValueError("The cycles of two unpaired samples are monthly means. Drop harmonics.")
    if arguments["seasonal"] is None:
        arguments = arguments | {"seasonal": arguments["errors"] != "iid" and "auto"}
    job = partial(_job, arguments["sigma"], against="that of the other sample")

    def in_windows(plan: Plan) -> Job:
        own = job(lambda _, test: test.unpaired(_packing(plan)), plan=plan)
        return replace(own, record=_recorded([plan]))

    if arguments["window"] is not None:
        return checked(analyse(in_windows, arguments, y=y, x=other))

    mine, theirs, plans = _packed(arguments, dims, y, other)
    errors = next((p for p in plans if isinstance(p.errors, Untestable)), plans[0]).errors
    in_step = samples.in_step(y, other, dims)

    def compare(plan: Plan) -> Job:
        own = job(lambda _, test: replace(test, errors=errors).packed(in_step), plan=plan)
        return replace(own, attrs={**errors.attrs, **own.attrs}, record=_recorded(plans))

    tested = {name: arguments[name] for name in ("alternative", "level", "match")}
    return analyse(compare, tested, y=checked(mine), x=theirs, dim=PACKED_SUMS, errors="iid")


def _packing(plan: Plan, series: int = 0, first: int = 0) -> Packing:
    weighted, least = plan.problem.weights is not None, plan.problem.min_count or 0
    return Packing(plan.errors, least, weighted, bool(plan.cycle), series, first)


def _recorded(plans: Sequence[Plan]) -> dict[str, Any]:
    records = list(map(record, plans))
    periods = " and from ".join(dict.fromkeys(own["period"] for own in records if "period" in own))
    cycle = "monthly means" if any(plan.cycle for plan in plans) else "none"
    return records[0] | {"seasonal_cycle": cycle} | ({"period": periods} if periods else {})


def _packed(
    arguments: dict[str, Any], dims: Sequence[Hashable], *both: Labelled
) -> tuple[Any, Any, list[Plan]]:
    """Samples of different lengths share no tile, so each is summarised on its own first."""
    pooled = [dim for dim in dims if dim != time_dim(both[0], dims)]
    mine, theirs = (math.prod(data.sizes.get(dim, 1) for dim in pooled) for data in both)
    # Equally many pooled series are taken to be the same ones.
    room = 0 if mine == theirs == 1 else mine if mine == theirs else mine + theirs
    plans: list[Plan] = []

    def job(first_series: int, plan: Plan) -> Job:
        plans.append(plan)
        return Job(_packing(plan, room, first_series).reduction(), "{y}", "y")

    packed = [
        analyse(
            partial(job, first), arguments, y=data,
            dim=... if arguments["dim"] is ... else [dim for dim in dims if dim in data.dims],
        )
        for data, first in zip(both, (0, max(room - theirs, 0)), strict=True)
    ]  # fmt: skip
    return packed[0], packed[1], plans
