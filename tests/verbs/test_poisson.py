import numpy as np
import pytest
import statsmodels.api as sm
import xarray as xr
from scipy import special, stats

from tests.support import assert_same, counting_reads, dates, each_cell, field, red_noise, series

X = field(seed=1, gaps=0.05)
COUNTS = np.floor(np.exp(1 + field() / 2 + X / 3))
AMOUNTS = (field() + X / 3).clip(min=0) ** 2


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("verb", "y"),
    [
        ("poisson", COUNTS),
        ("poisson", AMOUNTS),
        ("poisson", np.floor(np.exp(8 + 3 * X + field() / 9))),
        ("logistic", (AMOUNTS > 0).where(AMOUNTS.notnull())),
    ],
)
def test_equals_statsmodels(verb, y, weighted):
    weights = abs(field(seed=5, gaps=0)) ** weighted
    fit = getattr(y.regr, verb)(X, errors="iid", weights=7 * weights if weighted else None)
    family = sm.families.Poisson() if verb == "poisson" else sm.families.Binomial()
    for cell, values, x, w in each_cell(fit, y, X, weights):
        model = sm.GLM(values, sm.add_constant(x), family, var_weights=w / w.mean())
        expected = model.fit(tol=1e-12, tol_criterion="params")
        np.testing.assert_allclose([cell.intercept, cell.slope], expected.params, 1e-6)
        np.testing.assert_allclose([cell.intercept_stderr, cell.stderr], expected.bse, 1e-6)
        np.testing.assert_allclose(cell.pvalue, expected.pvalues[1], 1e-4, 1e-12)
        assert cell.n == cell.n_eff == len(values)


def test_a_seasonal_trend_leaves_out_dry_months():
    months = np.arange(240) % 12
    y = series(
        np.random.default_rng(0).poisson(np.maximum(months - 2, 0)), dates(240, calendar="360_day")
    )
    design = np.column_stack([np.arange(240) / 12, np.eye(12)[months][:, 3:]])[months > 2]
    expected = sm.GLM(y.values[months > 2], design, sm.families.Poisson()).fit(tol=1e-12)
    fit = y.regr.poisson(errors="iid")
    np.testing.assert_allclose([fit.slope, fit.stderr], [expected.params[0], expected.bse[0]], 1e-6)


def test_the_default_allows_for_overdispersion_off_the_time_axis():
    y, x = (a[:, 0, 0].rename(time="site").drop_vars("site") for a in (5 * COUNTS, X))
    model = sm.GLM(y.values, sm.add_constant(x.values), sm.families.Poisson(), missing="drop")
    assert y.regr.poisson(x).stderr == pytest.approx(model.fit(scale="X2").bse[1], 1e-5)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_units_of_an_amount_change_no_test(unit):
    names = ["slope", "stderr", "pvalue", "dof", "n_eff"]
    assert_same((unit * AMOUNTS).regr.poisson(X)[names], AMOUNTS.regr.poisson(X)[names], 1e-6)


def test_cells_without_a_maximum_are_nan():
    cells = [
        [0] * 8,
        [0] * 7 + [4],
        [np.nan] * 8,
        [1, np.inf] * 4,
        [3] * 8,
        [0, 1, 0, 2, 5, 1, 4, 9],
    ]
    fit = xr.DataArray(cells, {"time": np.arange(2000, 2008)}, ["cell", "time"]).regr.poisson()
    assert fit.slope.notnull().values.tolist() == [False] * 4 + [True] * 2
    assert fit.pvalue[4] == pytest.approx(1)


def test_negative_values_are_refused():
    with pytest.raises(ValueError, match="0 or more"):
        field().regr.poisson()


def test_chunks_are_read_once_and_predictions_are_means():
    y = COUNTS.assign_attrs(units="mm")
    lazy, reads = counting_reads(y, {"time": 20})
    fit = lazy.regr.poisson(X).compute()
    assert len(reads) == 3
    assert_same(fit, y.regr.poisson(X), 1e-7)
    predicted = fit.regr.predict(X.where(y.notnull()))
    np.testing.assert_allclose(predicted.sum("time"), y.where(X.notnull()).sum("time"))
    assert predicted.units == "mm"


@pytest.mark.parametrize("phi", [0, 0.5])
@pytest.mark.parametrize("law", [stats.poisson(0.3), stats.nbinom(2, 0.2), stats.gamma(0.5)])
def test_false_alarms(phi, law):
    noise = red_noise(100, 1500, phi) * np.sqrt(1 - phi**2)
    y = noise.copy(data=law.ppf(special.ndtr(noise.values)))
    for x in (None, red_noise(100, 1500, phi, 1)):
        assert 0.01 <= (y.regr.poisson(x).pvalue < 0.05).mean() <= 0.075


def test_a_huge_count_at_an_outlying_x_is_no_certainty():
    y = np.floor(np.exp(red_noise(60, 6000, 0)))
    x = np.exp(1.5 * red_noise(60, 1, 0, seed=1)[:, 0])
    x[30] = 3 * x.max()
    assert (y.regr.poisson(x).pvalue < 1e-4).mean() <= 0.002
