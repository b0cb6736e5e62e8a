"""What the default errors promise in every verb, on random designs."""

import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

import xregr
from tests.calibration.designs import VERBS, Design
from tests.support import assert_same, counting_reads, dates, field, no_computing, red_noise, series

designs = pytest.mark.parametrize("seed", range(1000, 1000 + 4 * len(VERBS)))
TESTED = ["stderr", "pvalue", "ci_low", "ci_high", "dof", "f_pvalue"]


def uncertainty(result):
    found = result[[name for name in TESTED if name in result]]
    if "degree" in found.dims:
        # The lower powers depend on the origin, and a little on the axis's range.
        found = found.isel(degree=-1).drop_vars("f_pvalue")
    return found.drop_vars("origin", errors="ignore")


@designs
def test_never_bolder_than_the_classical_test(seed):
    design = Design.drawn(seed, cells=60, longest=300)
    result = design.run()
    if design.verb in ("bootstrap", "permutation", "long memory"):
        x = [design.x] * (design.verb == "bootstrap")
        classical = (xregr.fit if x else xregr.trend)(design.y, *x, errors="iid", **design.options)
    else:
        classical = design.run(errors="iid")
    if design.verb == "periods" and not np.allclose(
        result.difference, classical.difference, equal_nan=True
    ):
        return  # The default compares samples free of their cycles, which is another test.
    for name in {"pvalue", "f_pvalue"}.intersection(result):
        assert not (result[name] < classical[name] * (1 - 1e-9)).any(), design.label
    if "stderr" in result:
        assert not (result.stderr < classical.stderr * (1 - 1e-9)).any(), design.label
        assert not (result.dof > classical.dof * (1 + 1e-9)).any(), design.label
    assert not (result.get("n_eff", 0) > result.n + 1e-9).any(), design.label


@designs
def test_a_cell_depends_on_its_own_samples_alone(seed, unjoined):
    design = Design.drawn(seed, cells=20, longest=300)
    # Whether a cycle is fitted, and how many harmonics a short record gets, goes by the axis.
    if "seasonal" in VERBS[design.verb][1] and not (
        " MS," in design.label and "seasonal" in design.options
    ):
        design.options["seasonal"] = False
    whole = design.run()
    by_axis = design.verb in ("periods", "logistic", "breaks")
    if not {"window", "by"} & set(design.options) and not by_axis:
        for cell in range(0, 20, 5):
            y = design.y.isel(cell=[cell])
            rows = np.flatnonzero(y.notnull().any(set(y.dims) - {"time"}))
            if len(rows) > 5:
                alone = design.run(y[rows[0] : rows[-1] + 1])
                assert_same(uncertainty(alone), uncertainty(whole.isel(cell=[cell])), 1e-6)
    with no_computing():
        lazy = design.run(design.y.chunk(time=len(design.y) // 3 + 1, cell=11))
    assert_same(uncertainty(lazy), uncertainty(whole), 1e-5)


@pytest.mark.parametrize("freq", ["YS", "MS", "D"])
@pytest.mark.parametrize("length", [63, 129, 800])
def test_empty_rows_around_a_record_change_nothing(freq, length):
    steps = length + (150 if freq == "YS" else 1500)
    time = dates(steps, freq, "0900-01-01", "noleap")
    y, x = (red_noise(steps, 3, 0.5, seed).assign_coords(time=time) for seed in (0, 1))
    own, options = slice(77, 77 + length), {"seasonal": length > 400 or freq == "MS"}
    padded = y[own].reindex_like(y)
    for call in [
        lambda y: y.regr.trend(**options),
        lambda y: y.regr.corr_test(x, **options),
        lambda y: y.regr.ttest(x > 0),
        lambda y: y.regr.bayes_factor(x).rename(bayes_factor="pvalue"),
        lambda y: y.regr.diagnose(x).rename(reset_pvalue="pvalue", breusch_pagan="stderr"),
    ]:
        assert_same(uncertainty(call(padded)), uncertainty(call(y[own])), 1e-6)


def test_two_periods_may_be_cut_out_or_masked():
    y = red_noise(500, 20, 0.5)
    for early, late in [(y.time < 1930, y.time > 2350), (y.time < 2100, y.time > 2000)]:
        assert_same(y.where(early).regr.ttest(y.where(late)), y[early].regr.ttest(y[late]))


@pytest.mark.parametrize("window", [40, 65, 128, 200])
def test_a_window_equals_its_stretch_wherever_it_starts(window, unjoined):
    y = red_noise(300, 3, 0.5).assign_coords(time=dates(300, start="1983-04-01"))
    y[150:190, 0] = np.nan
    running = y.regr.trend(window=window, min_count=20)
    assert_same(y.chunk(time=110).regr.trend(window=window, min_count=20), running, 1e-7)
    for middle in [3, *range(140, 148), 290]:
        start = middle - window // 2
        alone = y[max(start, 0) : start + window].regr.trend(seasonal=True, min_count=20)
        assert_same(uncertainty(running.isel(time=middle, drop=True)), uncertainty(alone), 1e-7)


def test_finer_blocks_cost_a_second_reading_only_if_a_cell_needs_them(unjoined):
    y = field(400, gaps=0)
    for readings in (1, 2):
        lazy, reads = counting_reads(y, {"time": 50})
        assert_same(lazy.regr.trend(seasonal=False), y.regr.trend(seasonal=False))
        assert len(reads) == 8 * readings
        y[70:, 0, 0] = np.nan


@pytest.mark.parametrize("method", ["pearson", "spearman", "kendall"])
@pytest.mark.parametrize("errors", ["auto", "long-memory"])
@pytest.mark.parametrize(
    "options", [{}, {"seasonal": True, "detrend": 1}, {"dim": ["time", "lon"]}]
)
def test_a_correlation_is_tested_alike_both_ways(method, errors, options):
    y, x = field(150), field(150, seed=1).cumsum("time") ** 2
    options = options | {"method": method, "errors": errors}
    assert_same(y.regr.corr_test(x, **options), x.regr.corr_test(y, **options), 1e-7)


@pytest.mark.parametrize("steps", [40, 300])
def test_a_composite_has_the_errors_of_a_fit_on_its_mask(steps):
    y, mask = red_noise(steps, 200, 0.5), red_noise(steps, 1, 0.7, seed=1)[:, 0] > 0.5
    composite, fit = y.regr.ttest(mask), y.regr.fit(mask)
    welch = y.regr.ttest(mask, errors="iid").stderr
    np.testing.assert_allclose(composite.stderr, np.maximum(fit.stderr, welch))


def test_the_order_of_predictors_changes_nothing():
    y, a, b = (red_noise(200, 9, 0.6, seed) for seed in range(3))
    first, second = y.regr.fit({"a": a, "b": a + b}), y.regr.fit({"b": a + b, "a": a})
    assert_same(uncertainty(second.sortby("predictor")), uncertainty(first))
    np.testing.assert_allclose(y.regr.fit(a, given=a + b).stderr, first.stderr[0])


def test_four_samples_have_no_default_test():
    result = series([1.0, 3, 2, 5]).regr.trend()
    assert result.slope.notnull()
    assert result.pvalue.isnull()


class TestNoise:
    RUN = red_noise(600, 3, 0.8, seed=4).assign_coords(
        time=dates(600, start="0101-07-01", calendar="noleap")
    )

    def record(self):
        y = red_noise(120, 3, 0.8).assign_coords(time=dates(120, start="1990-03-01"))
        y[30:50, 1], y[:70, 2] = np.nan, np.nan
        return y

    def test_errors_are_the_scatter_of_the_same_fit_with_each_cells_gaps(self):
        y = self.record()
        result = y.regr.trend(noise=self.RUN, seasonal=False)
        for cell in range(3):
            rows = np.flatnonzero(y[:, cell].notnull())
            # The run starts in July, so its Marches are 8 months on.
            starts = [s for s in range(-112, 600, 12) if s + rows[0] >= 0 and s + rows[-1] < 600]
            design = np.column_stack([np.ones(len(rows)), rows / 12])
            slopes = [OLS(self.RUN.values[s + rows, cell], design).fit().params[1] for s in starts]
            separate = (starts[-1] - starts[0]) // (np.ptp(rows) + 1) + 1
            assert result.dof[cell] == separate - 1
            assert result.stderr[cell] ** 2 == pytest.approx(
                np.var(slopes) * separate / (separate - 1)
            )

    @pytest.mark.parametrize(
        "options", [{}, {"by": "month"}, {"degree": 2}, {"weights": "time.month"}]
    )
    def test_chunks_datasets_and_dropped_rows(self, options):
        y, run = self.record().rename("tas"), self.RUN.rename("tas")
        if "weights" in options:
            options = {"weights": y.time.dt.month}
        expected = y.regr.trend(noise=run, **options)
        assert expected.pvalue.notnull().all()
        with no_computing():
            lazy = y.chunk(time=50).regr.trend(noise=run.chunk(time=250), **options)
        assert_same(lazy, expected, 1e-7)
        both = y.to_dataset().regr.trend(noise=run.to_dataset().assign(other=-run), **options)
        assert_same(both.tas_pvalue, expected.pvalue)
        dropped = y.isel(cell=[1]).dropna("time").regr.trend(noise=run.isel(cell=[1]), **options)
        assert_same(uncertainty(dropped), uncertainty(expected.isel(cell=[1])), 1e-7)

    @pytest.mark.parametrize("drift", [0, 0.1])
    def test_a_record_without_noise_gives_no_test(self, drift):
        still = 0 * self.RUN + self.RUN.time.copy(data=288 + drift * np.arange(600))
        result = self.record().regr.trend(noise=still, seasonal=False)
        assert result.slope.notnull().all()
        assert result[["stderr", "pvalue"]].to_dataarray().isnull().all()

    def test_thin_chunks_of_noise_make_few_tasks(self):
        run = self.RUN.chunk(time=2)
        assert len(self.record().regr.trend(noise=run).stderr.data.dask) < 4 * run.data.npartitions

    def test_members_less_their_mean(self):
        runs = red_noise(30, 8, 0.5).rename(cell="member")
        result = runs.regr.trend(noise=runs - runs.mean("member"))
        np.testing.assert_allclose(result.stderr, result.slope.std(ddof=1))
        assert (result.dof == 7).all()

    @pytest.mark.parametrize(
        ("change", "options", "message"),
        [
            (lambda run: run[:200], {}, "two separate stretches"),
            (lambda run: run[::12], {}, "aggregate"),
            (lambda run: run[0], {}, "time dimension"),
            (lambda run: run.values, {}, "DataArray or Dataset"),
            (lambda run: run, {"errors": "iid"}, "Drop either"),
            (lambda run: run, {"window": 30}, "does not combine"),
            (lambda run: run, {"method": "theil-sen"}, "does not combine"),
            (lambda run: run[:, 0], {"dim": ...}, "Average y"),
            (lambda run: run.rename(cell="station"), {}, "which y lacks"),
            (lambda run: run.expand_dims(latitude=[0.0, 5.0]), {}, "which y lacks"),
        ],
    )
    def test_refusals(self, change, options, message):
        with pytest.raises((TypeError, ValueError), match=message):
            self.record().regr.trend(noise=change(self.RUN), **options)
