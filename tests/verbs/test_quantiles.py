import numpy as np
import pytest
import statsmodels.api as sm
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from tests.support import assert_same, dates, each_cell, field, no_computing, red_noise, series

X = field(seed=1, gaps=0.05)
KINDS = {
    "smooth": lambda noise: noise,
    "mostly zero": lambda noise: (noise - 0.6).clip(min=0) ** 2,
    "rounded": lambda noise: np.round(noise) + 288,
}


def loss(residuals, q, weights=1):
    return (weights * residuals * (q - (residuals < 0))).sum()


def least_loss(y, design, q, weights=1):
    """By the dual linear programme."""
    bounds = np.outer(weights + 0 * y, [q - 1, q])
    return -optimize.linprog(-y, A_eq=design.T, b_eq=np.zeros(design.shape[1]), bounds=bounds).fun


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", KINDS)
def test_the_loss_is_no_higher_than_statsmodels(kind):
    y = KINDS[kind](field() + X / 2)
    fits = y.regr.fit(X, method="quantile", q=[0.1, 0.5, 0.9])
    for q in fits["quantile"].values:
        for cell, values, x in each_cell(fits.sel(quantile=q), y[:, :1], X[:, :1]):
            theirs = sm.QuantReg(values, sm.add_constant(x)).fit(q).resid
            own = values - cell.intercept.item() - cell.slope.item() * x
            assert loss(own, q) <= loss(theirs, q) + 1e-9


@given(st.integers(0, 999), st.sampled_from([0.02, 0.3, 0.5, 0.95]), st.booleans(), st.booleans())
def test_the_loss_is_least_with_ties_weights_and_several_predictors(seed, q, intercept, weighted):
    rng = np.random.default_rng(seed)
    y, a, b = rng.integers(-2, 3, (3, 30)) * (rng.random((3, 30)) < 0.7)
    weights = rng.integers(0, 4, 30) if weighted else np.ones(30)
    fit = series(y).regr.fit(
        {"a": series(a), "b": series(b + 50)},
        method="quantile", q=q, intercept=intercept, weights=series(weights),
    )  # fmt: skip
    design = np.column_stack([a, b + 50, np.full(30, intercept)])
    own = loss(y - design @ [*fit.slope.values, fit.intercept.item()], q, weights)
    assert own == pytest.approx(least_loss(y, design, q, weights), abs=1e-7)


@pytest.mark.parametrize("freq", ["MS", "D"])
def test_a_trend_fits_the_cycle_with_it(freq):
    steps = np.arange(121 if freq == "MS" else 1100)
    years = steps / (12 if freq == "MS" else 360)
    values = np.random.default_rng(0).gamma(2, size=len(steps)) + 5 * np.sin(2 * np.pi * years)
    y = series(values, dates(len(steps), freq, calendar="360_day"))
    waves = [f(2 * np.pi * k * years) for k in (1, 2, 3) for f in (np.cos, np.sin)]
    cycle = np.eye(12)[steps % 12] if freq == "MS" else np.column_stack([years**0, *waves])
    slope = y.regr.trend(method="quantile", q=0.83).slope.item()
    least = least_loss(values, np.column_stack([years, cycle]), 0.83)
    assert least_loss(values - slope * years, cycle, 0.83) == pytest.approx(least)


@pytest.mark.parametrize(("kind", "q"), [*zip(KINDS, [0.5, 0.9, 0.2], strict=True)])
def test_a_long_series_with_many_terms_has_the_least_loss(kind, q):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(21_000, 20)) * (rng.random((21_000, 20)) < 0.1)
    design[:, -1] = 1
    values = KINDS[kind](rng.normal(size=len(design)) * (1 + design[:, 0] ** 2) + design[:, 1])
    x = {f"x{k}": xr.DataArray(column) for k, column in enumerate(design.T[:-1])}
    fit = xr.DataArray(values).regr.fit(x, method="quantile", q=q)
    residuals = values - design @ [*fit.slope.values, fit.intercept.item()]
    # The loss is least if the samples on the line can balance the pull of the others.
    on_line = abs(residuals) < 1e-8
    pull = design[~on_line].T @ (q - (residuals[~on_line] < 0))
    balance = optimize.lsq_linear(design[on_line].T, -pull, (q - 1, q), method="bvls")
    assert abs(balance.fun).max() < 1e-8 < abs(pull).max()


def test_the_size_of_a_wild_value_changes_nothing():
    wild = (field().where(X < 1.9, size) for size in (1e3, 1e20))
    slopes = [y.regr.trend(method="quantile", seasonal=False).slope for y in wild]
    assert_same(*slopes)


def test_the_median_of_mostly_dry_days_has_no_trend():
    fit = (field(200) - 1).clip(min=0).regr.trend(method="quantile", seasonal=False)
    assert (fit.slope == 0).all()
    assert not fit.regr.significant().any()


def test_rounding_averages_out_over_a_daily_cycle():
    y = 3 * red_noise(8000, 4, 0.5).assign_coords(time=dates(8000, "D"))
    y += 20 * np.sin(2 * np.pi * y.time.dt.dayofyear / 365.25)
    rounded, exact = (own.regr.trend(method="quantile") for own in (np.round(y), y))
    np.testing.assert_allclose(rounded.stderr, exact.stderr, 0.2)


def test_errors_approach_those_of_theory():
    fit = red_noise(2000, 40, 0).regr.trend(method="quantile", errors="iid")
    assert fit.stderr.mean() == pytest.approx(np.sqrt(np.pi / 2 * 12 / 2000**3), 0.05)


def test_chunks_empty_cells_and_lists():
    y = field().where(field().lon != field().lon[0])
    fits = y.regr.fit(X, method="quantile", q=[0.5, 0.99], degree=2)
    with no_computing():
        lazy = y.chunk(time=25, lon=1).regr.fit(X, method="quantile", q=[0.5, 0.99], degree=2)
    assert_same(lazy, fits)
    assert_same(fits.sel(quantile=0.5, drop=True), y.regr.fit(X, method="quantile", degree=2))
    assert (fits.slope.notnull() == y.notnull().any("time")).all()
    # No sample lies beyond the line.
    assert fits.pvalue.sel(quantile=0.99).isnull().all()


def test_a_prediction_is_named_as_a_quantile():
    fit = field().rename("tas").regr.trend(method="quantile", q=0.8)
    assert fit.regr.predict(2000).long_name == "predicted 0.8 quantile of tas"


def test_quantiles_share_the_span():
    span = field().regr.trend(method="quantile", q=[0.2, 0.8]).span
    assert_same(span, field().regr.trend().span)


@pytest.mark.parametrize("phi", [0, 0.5])
@pytest.mark.parametrize("kind", KINDS)
def test_false_alarms(phi, kind):
    y = KINDS[kind](red_noise(100, 1500, phi))
    options = {"method": "quantile", "q": [0.5, 0.7, 0.9]}
    for fit in (y.regr.trend(**options), y.regr.fit(red_noise(100, 1500, phi, 1), **options)):
        assert ((fit.pvalue < 0.05).mean("cell") <= 0.075).all()


@pytest.mark.parametrize(("years", "tested"), [(4, 1), (15, 2), (30, 3)])
def test_a_cycle_needs_samples_beyond_the_line_in_each_month(years, tested):
    y = red_noise(12 * years, 600, 0).assign_coords(time=dates(12 * years))
    fit = y.regr.trend(method="quantile", q=[0.5, 0.9, 0.95, 0.99])
    assert fit.slope.notnull().all()
    assert fit.pvalue.count("cell").values.tolist() == [600] * tested + [0] * (4 - tested)
    assert ((fit.pvalue < 0.05).mean("cell") <= 0.075).all()


@pytest.mark.parametrize("q", [0.05, 0.25, 0.97])
def test_false_alarms_where_few_samples_inform_the_slope(q):
    y = np.exp(red_noise(100, 1500, 0.5))
    for x in (np.exp(red_noise(100, 1500, 0, 1)), 1.0 * (abs(y.time - 1950) < 2), y.time + 0.0):
        assert (y.regr.fit(x, method="quantile", q=q).pvalue < 0.05).mean() <= 0.075


def test_intervals_cover_a_slope_that_differs_from_the_means():
    noise = red_noise(100, 1500, 0)
    x = xr.DataArray(np.linspace(0, 1, 100), {"time": noise.time})
    fit, true = (noise * (1 + x)).regr.fit(x, method="quantile", q=0.9), 1.2815516
    assert 0.925 <= ((fit.ci_low < true) & (true < fit.ci_high)).mean() <= 0.995


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"q": 90}, "between 0 and 1"),
        ({"q": []}, "a list of 1"),
        ({"q": range(10**9)}, "a list of 1"),
        ({"q": [0.1, [0.2]]}, "a list of 1"),
        ({"by": "season"}, 'lose a quantile. Pass by="time.season"'),
        ({"q": [0.1, 0.1]}, "repeats"),
        ({"q": 0.9, "method": "ols"}, "belongs to"),
        ({"relative": True}, "does not combine"),
        ({"dim": ["time", "lat", "lon"]}, "past the limit"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        field(shape=(6, 6)).regr.trend(**{"method": "quantile"} | options)
