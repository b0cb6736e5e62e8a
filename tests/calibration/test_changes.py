"""False alarms and power of breaks, differences of trends, and lines for an x with errors."""

import numpy as np
import pytest

from tests.support import dates, red_noise

CELLS = 3000
SEARCHES = [{}, {"kind": "slope"}, {"method": "pettitt"}]
#: Steps, what is special, and the most false alarms in per cent, other than after a search.
RECORDS = [(100, "", 7.5), (100, "gaps", 7.5), (100, "hole", 7.5), (100, "skewed", 7.5)]
RECORDS += [(15, "", 9), (30, "", 9), (48, "cycle", 9), (240, "cycle", 7.5)]


def noise(steps, special, phi, seed):
    y, rows = red_noise(steps, CELLS, phi, seed), np.arange(steps)[:, None]
    if special == "cycle":
        return (y + 5 * np.sin(rows * np.pi / 6)).assign_coords(time=dates(steps))
    if special == "gaps":
        return y.where(np.random.default_rng(seed).random(y.shape) > 0.3)
    if special == "hole":
        y[steps // 5 : 7 * steps // 10] = np.nan
    return np.exp(y) if special == "skewed" else y


def percent(found):
    return 100 * float(found.mean("cell").max())


def misses(result, truth):
    assert result.pvalue.notnull().all()
    return percent((result.ci_low > truth) | (result.ci_high < truth))


@pytest.fixture(params=RECORDS, ids=lambda record: f"{record[0]} {record[1]}")
def record(request):
    return request.param


@pytest.fixture(params=[0, 0.5])
def noises(request, record):
    return [noise(*record[:2], request.param, seed) for seed in range(3)]


@pytest.mark.parametrize("options", SEARCHES, ids=str)
def test_a_search_finds_few_breaks_in_noise(noises, options):
    pvalue = noises[0].regr.changepoint(**options).pvalue
    assert pvalue.notnull().all()
    assert percent(pvalue < 0.05) <= 9


@pytest.mark.parametrize("steps", [10, 30, 100, 400])
@pytest.mark.parametrize("kind", ["mean", "slope"])
def test_the_classical_search_is_right_on_white_noise(steps, kind):
    pvalue = red_noise(steps, 5000, 0).regr.changepoint(kind=kind, errors="iid").pvalue
    assert 3.5 <= percent(pvalue < 0.05) <= 6.5


@pytest.mark.parametrize("kind", ["mean", "slope"])
@pytest.mark.parametrize("options", [{"given": "time"}, {"seasonal": True}], ids=str)
def test_smooth_terms_give_noise_more_chances_that_the_search_allows_for(kind, options):
    y = red_noise(90, 5000, 0).assign_coords(time=dates(90, "D"))
    assert percent(y.regr.changepoint(kind=kind, errors="iid", **options).pvalue < 0.05) <= 7


@pytest.mark.parametrize("options", SEARCHES, ids=str)
def test_a_search_keeps_most_of_the_classical_power(options):
    late = np.arange(100)[:, None] - 49.5
    y = red_noise(100, CELLS, 0) + (0.06 * late if "kind" in options else 0.9) * (late > 0)
    own, classical = (y.regr.changepoint(errors=e, **options).pvalue for e in ("auto", "iid"))
    assert percent(own < 0.05) >= 0.8 * percent(classical < 0.05) >= 65


def test_the_slopes_and_changes_of_a_broken_line(noises, record):
    result = noises[0].regr.trend(breaks=noises[0].time[2 * record[0] // 3])
    assert misses(result, 0) <= record[2]
    assert percent(result.change_pvalue < 0.05) <= record[2]


@pytest.mark.parametrize("periods", ["same", "apart", "overlapping", "nested"])
def test_differences_of_trends(noises, record, periods):
    (y, z, _), (steps, _, most) = noises, record
    first, second = {
        "same": (y, y + z),
        "apart": (y[steps // 2 :], y[: steps // 2]),
        "overlapping": (y[: 3 * steps // 4], (y + z / 2)[steps // 4 :]),
        "nested": (y[steps // 2 :], y),
    }[periods]
    assert misses(first.regr.trend_difference(second), 0) <= most


def test_shared_noise_makes_a_small_difference_plain():
    y = red_noise(100, CELLS, 0.5)
    other = y + 0.1 * red_noise(100, CELLS, 0, seed=1) + 0.002 * y.time
    assert percent(y[5:].regr.trend_difference(other[5:]).pvalue < 0.05) >= 95


@pytest.mark.parametrize("options", [{"method": "deming", "error_ratio": 4}, {"method": "rma"}])
def test_lines_for_an_x_with_errors(noises, record, options):
    true, *errors = noises
    y, x = 2 * (true + 0.6 * errors[0]), true + 0.6 * errors[1]
    result = y.regr.fit(x, "time", null=2, seasonal=record[1] == "cycle", **options)
    assert misses(result, 2) <= record[2]
    assert percent(result.pvalue < 0.05) <= record[2]
