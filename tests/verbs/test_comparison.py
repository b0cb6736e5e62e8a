import numpy as np
import pytest
import scipy.signal
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.oneway import anova_oneway

from tests.support import assert_same, dates, each_cell, field, red_noise, series
from tests.time.test_bounds import PLAIN, STAMPED

WARM = series(np.random.default_rng(5).random(60) < 0.35)
PHASE = series(np.random.default_rng(6).choice(["warm", "cold", "neutral"], 60))


def assert_agrees(cell, expected):
    found = [cell.statistic, cell.pvalue, cell.dof, cell.ci_low, cell.ci_high]
    np.testing.assert_allclose(found, [*expected, expected.df, *expected.confidence_interval(0.9)])


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
class TestEqualsScipy:
    def ttest(self, y, other, alternative, **options):
        return y.regr.ttest(other, errors="iid", alternative=alternative, level=0.9, **options)

    def test_against_a_number(self, alternative):
        y = field() + 288
        for cell, values in each_cell(self.ttest(y, 288.2, alternative), y):
            assert_agrees(cell, stats.ttest_1samp(values - 288.2, 0, alternative=alternative))
            assert cell.cohens_d == pytest.approx((values.mean() - 288.2) / values.std(ddof=1))

    def test_paired(self, alternative):
        y, other = field(), field(seed=1)
        for cell, a, b in each_cell(self.ttest(y, other, alternative, paired=True), y, other):
            assert_agrees(cell, stats.ttest_rel(a, b, alternative=alternative))

    def test_another_period(self, alternative):
        y, other = field(), 2 * field(25, seed=1, time=dates(25, start="2070-01-01"))
        result = self.ttest(y, other.isel(lat=slice(None, None, -1)), alternative)
        for (cell, a), (_, b) in zip(each_cell(result, y), each_cell(result, other), strict=True):
            assert_agrees(cell, stats.ttest_ind(a, b, equal_var=False, alternative=alternative))
            pooled = (len(a) * a.var() + len(b) * b.var()) / (len(a) + len(b) - 2)
            assert cell.cohens_d == pytest.approx((a.mean() - b.mean()) / np.sqrt(pooled))
            assert (cell.n, cell.n_other) == (len(a), len(b))

    @pytest.mark.parametrize("mask", [WARM, field(seed=2) > 0])
    def test_composite(self, alternative, mask):
        y = field()
        for cell, values, chosen in each_cell(self.ttest(y, mask, alternative), y, mask):
            a, b = values[chosen], values[~chosen]
            assert_agrees(cell, stats.ttest_ind(a, b, equal_var=False, alternative=alternative))


def test_known_sigma_gives_a_z_test():
    y = field()
    for cell, values in each_cell(y.regr.ttest(0.1, sigma=2, errors="iid"), y):
        z = (values.mean() - 0.1) / 2 * np.sqrt(len(values))
        np.testing.assert_allclose([cell.statistic, cell.pvalue], [z, 2 * stats.norm.sf(abs(z))])
    both = y.regr.ttest(y[:20] + 1, sigma=2, errors="iid")
    np.testing.assert_allclose(both.stderr, 2 * np.sqrt(1 / both.n + 1 / both.n_other))


def test_against_a_field_of_numbers():
    y, normal = field(), field(seed=1)[0]
    assert_same(y.regr.ttest(normal), (y - normal).regr.ttest())


@given(st.integers(0, 1000))
def test_a_composite_equals_its_two_samples(seed):
    y = field(shape=(1, 2), seed=seed)
    composite = y.regr.ttest(WARM)
    assert_same(y.where(WARM).regr.ttest(y.where(~WARM)), composite)
    assert_same(y[WARM].regr.ttest(y[~WARM]), composite)
    np.testing.assert_allclose(y.regr.anova(WARM).pvalue, composite.pvalue)


def test_a_composite_pairs_by_period_and_lags():
    y = field()
    shifted = WARM[5:].assign_coords(time=WARM.time[5:] + np.timedelta64(14, "D"))
    assert_same(y.regr.ttest(shifted), y[5:].regr.ttest(WARM))
    lagged = y.regr.ttest(WARM, lag=[0, 2]).sel(lag=2, drop=True)
    assert_same(lagged, y[2:].regr.ttest(WARM[:-2].assign_coords(time=y.time[2:])))


def test_anova_equals_scipy():
    y, codes = field(), series(np.unique(PHASE, return_inverse=True)[1])
    codes = codes.where(np.arange(60) % 7 > 0)
    result = y.regr.anova(PHASE.where(codes.notnull()), errors="iid")
    for cell, values, group in each_cell(result, y, codes):
        samples = [values[group == k] for k in range(3)]
        np.testing.assert_allclose([cell.statistic, cell.pvalue], stats.f_oneway(*samples))
        within = sum(len(sample) * sample.var() for sample in samples)
        assert cell.r2 == pytest.approx(1 - within / (len(values) * values.var()))
        assert cell.n == len(values)


def test_anova_takes_brown_and_forsythes_numerator_dof():
    y = field(gaps=0)[:, 0, 0] * (1 + (PHASE == "warm"))
    expected = anova_oneway(y.values, PHASE.values, use_var="bf")
    assert y.regr.anova(PHASE).dof_between == pytest.approx(expected.df_num)


def forms(y, other, sigma):
    """Every form of test, on two independent noises with nothing to find."""
    steps, index = len(y), red_noise(len(y), 1, 0.6, seed=7)[:, 0]
    warm = index > index.quantile(0.7).item()
    scattered = y.time.copy(data=np.random.default_rng(3).random(steps) < 0.3)
    return {
        "one sample": lambda: y.regr.ttest(),
        "gaps": lambda: y.where(np.random.default_rng(0).random(y.shape) > 0.2).regr.ttest(),
        "z": lambda: y.regr.ttest(sigma=sigma),
        "paired": lambda: (y + other).regr.ttest(other, paired=True),
        "same period": lambda: y.regr.ttest(other),
        "two periods": lambda: y[: steps // 2].regr.ttest(y[steps // 2 :]),
        "unequal": lambda: (3 * y[: steps // 3]).regr.ttest(y[steps // 3 :]),
        "composite": lambda: y.regr.ttest(warm),
        "scattered composite": lambda: y.regr.ttest(scattered),
        "unequal composite": lambda: (y * (1 + warm)).regr.ttest(warm),
        "three phases": lambda: y.regr.anova(index.copy(data=np.digitize(index, [-0.6, 0.6]))),
        "four periods": lambda: y.regr.anova((y.time - 1900) * 4 // steps),
    }


@pytest.mark.parametrize("phi", [0, 0.6])
def test_false_alarms(phi):
    noises = red_noise(100, 4000, phi), red_noise(100, 4000, phi, seed=1)
    for name, run in forms(*noises, sigma=(1 - phi**2) ** -0.5).items():
        assert 0.015 <= (run().pvalue < 0.05).mean() <= 0.08, name


def test_false_alarms_with_memory_beyond_ar1():
    y, other = (red_noise(480, 2000, 0.85, seed) for seed in (0, 1))
    y, other = (a.copy(data=scipy.signal.lfilter([1, -0.45], [1], a, axis=0)) for a in (y, other))
    for name, run in forms(y, other, sigma=y.std().item()).items():
        assert 0.02 <= (run().pvalue < 0.05).mean() <= 0.08, name


def test_power_and_coverage():
    y, warm = red_noise(100, 4000, 0), red_noise(100, 1, 0.6, seed=7)[:, 0] > 0.3
    for data, other in [(y + 0.28, 0), (y + 0.6 * warm, warm)]:
        found = [(data.regr.ttest(other, errors=e).pvalue < 0.05).mean() for e in ("auto", "iid")]
        assert found[0] > 0.8 * found[1]
    result = (red_noise(100, 4000, 0.6) + warm).regr.ttest(warm)
    assert 0.92 <= ((result.ci_low < 1) & (result.ci_high > 1)).mean() <= 0.97


CALLS = {
    "number": lambda y: y.regr.ttest(0.1),
    "paired": lambda y: y.regr.ttest(y**2, paired=True),
    "periods": lambda y: y.isel(time=slice(25)).regr.ttest(y.isel(time=slice(30, None))),
    "composite": lambda y: y.regr.ttest(WARM),
    "anova": lambda y: y.regr.anova("time.season"),
}


def test_names_in_a_dataset_or_tree():
    data = xr.Dataset({"tas": field(), "control": field(seed=1), "phase": PHASE})
    tree = xr.DataTree.from_dict({"run": data})
    result = tree.regr.ttest("control")["run"]
    assert_same(result["tas_pvalue"], data.tas.regr.ttest(data.control).pvalue)
    assert "control_pvalue" not in result
    assert_same(tree.regr.anova("phase")["run"]["tas_r2"], data.tas.regr.anova(PHASE).r2)


@pytest.mark.parametrize("name", CALLS)
def test_cells_without_a_test(name):
    y = field()
    y[:, 0, 0], y[1:, 0, 1], y[5, 0, 2] = np.nan, np.nan, np.inf
    result = CALLS[name](y)
    assert result.pvalue[0, :3].isnull().all()
    assert result.pvalue.count() == 9
    assert result.n[0, 0] == 0


def test_constant_samples():
    y = series([0.1] * 20)
    assert y.regr.ttest(0.1).pvalue.isnull()
    assert (y.regr.ttest(0).stderr, y.regr.ttest(0).pvalue) == (0, 0)


def test_over_space_there_is_a_difference_but_no_test():
    result = field().regr.ttest(field(seed=1), ["lat", "lon"])
    assert result.difference.notnull().all()
    assert result.pvalue.isnull().all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y: y.regr.ttest(0, paired=True), "Drop paired"),
        (lambda y: y.regr.ttest(y, lag=1), "Drop lag"),
        (lambda y: y.regr.ttest(sigma=0), "sigma must be greater than 0"),
        (lambda y: y.regr.ttest(errors="hac"), "errors must be one of"),
        (lambda y: y.regr.ttest([1, 2]), "other must be a number"),
        (lambda y: y.regr.ttest(y.rename(time="run").drop_vars("run")), "Rename its dimension"),
        (lambda y: (y > 0).regr.ttest(WARM), "two readings"),
        (lambda y: y.regr.ttest(WARM.where(PHASE != "neutral")), "For a composite, use"),
        (lambda y: y.regr.anova("time.phase"), "not a variable or coordinate"),
        (lambda y: y.regr.anova(WARM | True), "at least two"),
        (lambda y: y.regr.anova(y[:, 0, 0]), "looks like a measurement"),
        (lambda y: y.regr.anova(PHASE.values), "groups must be a DataArray"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(field())


class TestSeasonalSamples:
    def record(self, steps=240, cells=2000):
        noise = red_noise(steps, cells, 0.6).assign_coords(time=dates(steps))
        return noise + series(10 * np.sin(np.arange(steps) * np.pi / 6))

    @pytest.mark.parametrize(("split", "steps"), [(120, 240), (42, 96), (24, 48)])
    def test_the_cycle_is_neither_noise_nor_a_difference(self, split, steps):
        y = self.record(steps)
        result = y[:split].regr.ttest(y[split:])
        # At 120 steps each the test is a little cautious: 2.8%.
        assert 0.025 < (result.pvalue < 0.05).mean() < 0.08
        assert abs(result.difference.mean()) < 0.05

    def test_months_weigh_equally_under_any_chunks(self):
        y = self.record(cells=5) + 288
        y = y.where(np.random.default_rng(0).random(y.shape) > 0.1)
        early, late = (part.groupby("time.month").mean() for part in (y[:114], y[114:]))
        result = y[:114].regr.ttest(y[114:])
        np.testing.assert_allclose(result.difference, (early - late).mean("month"))
        lazy = y.chunk(time=17, cell=2)
        assert_same(lazy[:114].regr.ttest(lazy[114:]), result)

    def test_summer_still_differs_from_winter(self):
        y = self.record(cells=5)
        summer, winter = (y.where(y.time.dt.season == name) for name in ("JJA", "DJF"))
        expected = summer.mean("time") - winter.mean("time")
        np.testing.assert_allclose(summer.regr.ttest(winter).difference, expected)

    def test_a_barely_sampled_month_leaves_the_plain_mean(self):
        y = self.record(cells=5)
        y = y.where((y.time.dt.month != 3) | (y.time.dt.year % 10 == 0))
        expected = y[:120].mean("time") - y[120:].mean("time")
        np.testing.assert_allclose(y[:120].regr.ttest(y[120:]).difference, expected)


@pytest.mark.parametrize("form", ["sample", "paired", "field"])
def test_other_units_are_refused_but_not_other_spellings(form):
    other = field(seed=1).mean("time") if form == "field" else field(seed=1)

    def ttest(mine, theirs):
        y = field().assign_attrs(units=mine)
        return y.regr.ttest(other.assign_attrs(units=theirs), paired=form == "paired")

    for units in [("K", "degC"), ("mm", "m"), ("mm/day", "kg m-2 s-1")]:
        with pytest.raises(ValueError, match="cannot be compared"):
            ttest(*units)
    for units in [("K", "kelvin"), ("degrees_Celsius", "°C"), ("W/m^2", "W m-2"), ("K", "")]:
        assert_same(ttest(*units), ttest("K", "K"))


def test_zeros_and_ones_are_a_second_sample_only_for_their_like():
    with pytest.raises(ValueError, match="For a composite, use"):
        series(np.arange(60.0)).regr.ttest(WARM.astype(int))
    shares = (~WARM).astype(int).regr.ttest(WARM.astype(int))
    assert shares.difference == pytest.approx(1 - 2 * WARM.values.mean())


def test_paired_is_true_or_false():
    with pytest.raises(ValueError, match="paired"):
        field().regr.ttest(field(seed=1), paired="no")


def test_groups_of_dates_go_by_the_time_bounds():
    found, expected = (data.regr.anova("time.season") for data in (STAMPED, PLAIN))
    np.testing.assert_allclose(found.tas_pvalue, expected.tas_pvalue)
