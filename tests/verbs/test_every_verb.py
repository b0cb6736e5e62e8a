"""What holds for every verb in the table, with each shared option and each choice that it takes."""

import pickle
from functools import partial

import cloudpickle
import numpy as np
import pytest
import xarray as xr

import xregr
from tests.support import assert_same, field, no_computing, series
from xregr.design import columns
from xregr.engine import empty_cells
from xregr.stats.core import gapless
from xregr.verbs.table import SHARED, VERBS

pytestmark = pytest.mark.usefixtures("unjoined")

STEPS = 96
X, GIVEN, WEIGHTS = (
    series(np.random.default_rng(seed).random(STEPS) + 0.2, name=name)
    for seed, name in enumerate(["x", "z", "weights"])
)
Y = field(STEPS, (2, 2), gaps=0.05) + 6 + X
Y = Y.rename("tas").assign_attrs(units="K")
OTHER = field(STEPS, (2, 2), gaps=0.05, seed=1) + 6
KEPT = ~np.isin(np.arange(STEPS), [3, 40, 41, 42, 77])


def given(*arguments, **fixed):
    """The case of a verb that takes y, and then these."""
    return lambda verb, y, **options: verb(y, *arguments, **fixed | options)


def after(fitting, *arguments, **fixed):
    """The case of a verb that takes the result of another."""
    return lambda verb, y, **options: verb(fitting(y), *arguments, **fixed | options)


def of_events(verb, y, **options):
    return verb((y / 6.7) // 1, X, **options)


def of_a_pair(verb, y, **options):
    y = y["tas"] if isinstance(y, xr.Dataset) else y
    matrix = verb(xr.Dataset({"tas": y, "other": OTHER}), **options)
    return matrix.sel(variable="tas", other="other", drop=True)


FIT, GEV = partial(xregr.fit, x=X), partial(xregr.gev, x=X)
DRAWS = {"n_resamples": 19, "seed": 0}
ALONE = ["anomalies", "area_mean", "autocorr", "changepoint", "describe", "detrend", "trend"]
CORRELATIONS = ["corr", "corr_detrended", "corr_test", "cov"]
FITS = ["bayes_factor", "diagnose", "fit", "gev", "influence", "linregress", "poisson", "residuals"]
CASES = {
    **dict.fromkeys(ALONE, given()),
    **dict.fromkeys(CORRELATIONS + FITS, given(x=X)),
    "aggregate": given("year", coverage=0.7),
    "agreement": after(FIT, dim="lon"),
    # Only a computation could tell which steps to drop.
    "align": lambda verb, y, **options: verb(y, X, **options | {"drop": False})[0],
    "anova": given((3 * X).round()),
    "best_lag": after(partial(FIT, lag=range(3))),
    "bootstrap": given(x=X, **DRAWS),
    "composite": given(X, 0.8, 0.6),
    "contributions": after(partial(xregr.fit, x=[X, GIVEN]), {"x": X, "z": GIVEN}),
    "corr_matrix": of_a_pair,
    "emergence": after(xregr.trend, X.time, ("2000", "2001"), 0.01),
    "lasso": given([X, GIVEN], strength=0.01),
    "logistic": of_events,
    "methods": after(FIT),
    "permutation_test": given(x=X, **DRAWS),
    "predict": after(FIT, X),
    "return_level": after(GEV, 20, X),
    "return_period": after(GEV, 8, X),
    "ridge": given([X, GIVEN], strength=1),
    "significant": after(FIT),
    "summary": after(FIT),
    "trend_difference": given(OTHER),
    "ttest": given(OTHER),
    "x_intercept": after(FIT),
}
#: Forms of a verb that take paths of their own.
FORMS = {
    "ttest-number": given(6),
    "ttest-paired": given(OTHER, paired=True),
    "ttest-mask": given(X > 0.7),
    "ttest-local mask": given(OTHER > 6),
    "trend-breaks": given(breaks=[2004]),
    "describe-quantiles": given(quantiles=0.9, mode=True),
}

#: For each shared option, a call that sets it. None for one that is data, or a choice.
SETTINGS = {
    **dict.fromkeys(["y", "x", "errors", "per", "alternative", "match"]),
    "block": {"block": 4},
    "by": {"by": "time.season"},
    "degree": {"degree": 2},
    "dim": {"dim": ["time", "lon"]},
    "given": {"given": GIVEN},
    "harmonics": {"harmonics": 2, "seasonal": True},
    "intercept": {"intercept": False},
    "lag": {"lag": [1, 3]},
    "level": {"level": 0.8},
    "maxlags": {"maxlags": 2, "errors": "hac"},
    "min_count": {"min_count": 0.2},
    "n_resamples": {"n_resamples": 9},
    "noise": {"noise": field(4 * STEPS, (2, 2), gaps=0, seed=2)},
    "null": {"null": 0.5},
    "origin": {"origin": "2003-01-01", "x": None},
    "q": {"q": [0.3, 0.8], "method": "quantile"},
    "relative": {"relative": True},
    "seasonal": {"seasonal": True},
    "seed": {"seed": 1},
    "weights": {"weights": WEIGHTS},
    "window": {"window": 70, "min_count": 10},
    "within": {"within": True, "dim": ["time", "lon"]},
}
#: A call that the verb refuses by design, and words of the reason.
REFUSED = {
    **dict.fromkeys(["changepoint-dim", "trend_difference-dim"], "along one dimension"),
    **dict.fromkeys(["agreement-dim", "significant-dim"], "time"),
    **dict.fromkeys(["ttest-lag", "ttest-number-lag", "ttest-number-paired=True"], "to pair with"),
    "ttest-harmonics": "monthly means",
    **{
        f"trend-breaks-{label}": "breaks"
        for label in ("method=theil-sen", "method=quantile", "q", "degree", "window")
    },
}


def settings_of(name):
    """By label."""
    row, found = VERBS[name], {"default": {}}
    for option, default in row.defaults.items():
        if SETTINGS.get(option):
            found[option] = {k: v for k, v in SETTINGS[option].items() if k in row.defaults}
        elif option != "per":
            others = [choice for choice in row.choices.get(option, ()) if choice != default]
            found |= {f"{option}={choice}": {option: choice} for choice in others}
    return found


CALLS = {
    f"{form}-{label}": partial(case, VERBS[name].function, **options)
    for form, case in (CASES | FORMS).items()
    if (name := form.partition("-")[0]) in VERBS
    for label, options in settings_of(name).items()
}


def test_every_verb_has_a_case():
    assert not set(VERBS) - set(CASES), "Add a call of each of these verbs to CASES."
    assert not set(CASES) - set(VERBS), "These are no longer verbs."


def test_every_shared_option_has_a_setting():
    assert not set(SHARED) - set(SETTINGS), "Add a call with each of these options to SETTINGS."


def part_of(result, name):
    """A variable's part of a Dataset's result, as it would be for the variable alone."""
    if isinstance(result, xr.DataArray) or name in result:
        return result if isinstance(result, xr.DataArray) else result[name]
    own = {key: key.removeprefix(f"{name}_") for key in result if key.startswith(f"{name}_")}
    return result[list(own)].rename(own)


def assert_agrees(found, expected):
    if isinstance(found, xr.Dataset) and isinstance(expected, xr.DataArray):
        (found,) = found.values()
    assert_same(found, expected, rtol=1e-6, atol=1e-9)


def outputs(result):
    return list(result.values()) if isinstance(result, xr.Dataset) else [result]


def on_kept_rows(result):
    return result.isel(time=result.time.isin(X.time[KEPT])) if "time" in result.dims else result


@pytest.mark.parametrize("label", [key for key in CALLS if not key.startswith(("methods", "summ"))])
def test_chunks_a_dataset_and_dropped_rows_change_nothing(label):
    call, y = CALLS[label], Y.where(X.time.copy(data=KEPT))
    if label in REFUSED:
        with pytest.raises(ValueError, match=REFUSED[label]):
            call(y)
        return
    expected = call(y)
    assert outputs(expected)[0].notnull().any()

    with no_computing():
        lazy = part_of(call(y.to_dataset().chunk(time=40, lat=1)), "tas")
    assert all(output.chunks is not None for output in outputs(lazy))
    # Pickled, as a cluster gets it.
    assert_agrees(pickle.loads(cloudpickle.dumps(lazy)), expected)
    assert_agrees(on_kept_rows(call(Y[KEPT])), on_kept_rows(expected))


@pytest.mark.parametrize(
    "label",
    [key for key in CALLS if key not in REFUSED and not key.startswith(("methods", "summ"))],
)
def test_the_shortcuts_for_cells_with_all_samples_or_none_change_nothing(label, monkeypatch):
    call, y = CALLS[label], Y.fillna(6 + GIVEN)
    y[:, 0, 1] = y[:, 1, 0] = np.nan
    with monkeypatch.context() as patch:
        patch.setattr(gapless, "summarise", lambda *_, **__: None)
        expected = call(y)
    monkeypatch.setattr(gapless, "pays", lambda _: True)
    monkeypatch.setattr(columns, "_MANY_CELLS", 0)
    monkeypatch.setattr(empty_cells, "_WIDE", 0)
    monkeypatch.setattr(empty_cells, "_VALUES_AN_OUTPUT", 10**6)
    assert_agrees(call(y), expected)
    assert_agrees(call(y.chunk(time=40)), expected)


@pytest.mark.parametrize(
    "name", sorted({*CASES, *FORMS} - {"methods", "summary", "corr_matrix", "align"})
)
def test_each_variable_of_a_tree_gets_its_own_labelled_result(name):
    call = CALLS[f"{name}-default"]
    data = xr.Dataset({"tas": Y, "pr": (Y + OTHER) / 2, "land": Y.isel(time=0, drop=True)})
    found = call(xr.DataTree.from_dict({"run": data}))["run"].to_dataset()
    for variable in ("tas", "pr"):
        assert_agrees(part_of(found, variable), call(data[variable]))
    assert all("units" in own.attrs or own.dtype.kind == "M" for own in outputs(call(Y)))


@pytest.mark.parametrize("name", sorted(name for name in CASES if name != "linregress"))
def test_a_test_says_what_its_samples_are_worth(name):
    result = CALLS[f"{name}-default"](Y)
    if isinstance(result, xr.Dataset) and "pvalue" in result:
        assert {"dof", "n_eff"} <= set(result)


def test_text_is_the_same_for_a_lazy_result():
    with no_computing():
        assert CALLS["methods-default"](Y.chunk(time=40)) == CALLS["methods-default"](Y)
    lazy, eager = (CALLS["summary-default"](y) for y in (Y.chunk(time=40), Y))
    assert_same(lazy.drop(columns="units").to_xarray(), eager.drop(columns="units").to_xarray())
