"""The recipes from published analyses, as they are printed, against statsmodels and CDO."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from tests.cdo import cdo, needs_cdo
from tests.docs.test_docs import PAGES, ROOT


@pytest.fixture
def recipe(monkeypatch):
    """Runs the page's opening, then the section that defines a name. Gives all that they define."""
    monkeypatch.chdir(ROOT)
    sections = (ROOT / "docs" / "recipes.md").read_text(encoding="utf-8").split("\n## ")

    def run(name):
        (section,) = (text for text in sections if f"\n{name} = " in text)
        names = {}
        for block in PAGES["recipes.md"]:
            if block in sections[0] + section and ".plot." not in block:
                exec(block, names)
                assert f"{name} = " not in block or len(block.splitlines()) <= 5
        return names

    return run


def by_season(record, freq, months, how, share):
    """With pandas, labelled by the year in which the season ends."""
    values = record.to_series()
    values = values.reindex(pd.date_range("1860", "2025", freq=freq))
    values = values[values.index.month.isin(months)]
    groups = values.groupby(values.index.year + (values.index.month > months[-1]))
    return groups.agg(how).where(groups.count() >= share * groups.size())


def monthly(index):
    return index.resample(time="MS").mean()


def test_summer_rain(recipe):
    made = recipe("response")
    rain = by_season(made["park"].precip.astype(float), "D", [6, 7, 8], "sum", 1)
    soi = by_season(monthly(made["soi"]), "MS", [12, 1, 2], "mean", 1)
    table = pd.DataFrame({"rain": rain, "soi": soi}).dropna()
    expected = smf.ols("rain ~ soi", table).fit()
    assert made["response"].n == len(table) > 130
    assert_allclose(made["response"].slope, 100 * expected.params.soi / table.rain.mean(), 1e-5)


def test_el_nino_less_la_nina(recipe):
    made = recipe("phases")
    warmth = by_season(made["park"].temp_max.astype(float), "D", [12, 1, 2], "mean", 0.9)
    soi = by_season(monthly(made["soi"]), "MS", [12, 1, 2], "mean", 1)
    table = pd.DataFrame({"warmth": warmth, "nino": 1.0 * (soi < 0)})[abs(soi) > 1].dropna()
    expected, found = smf.ols("warmth ~ nino", table).fit(), made["phases"]
    assert (found.n_above, found.n_below) == (table.nino.sum(), (1 - table.nino).sum())
    assert_allclose([found.mean_below, found.difference], expected.params, atol=1e-5)


def test_warming_with_indices_taken_out(recipe):
    made = recipe("adjusted")
    y = made["gmst"].to_series()

    def fitted(lags):
        columns = {
            name: x.to_series().shift(lag)[y.index]
            for (name, x), lag in zip(made["indices"].items(), lags, strict=True)
        }
        table = pd.DataFrame({"time": np.arange(len(y)) / 12, **columns})
        return sm.OLS(y, sm.add_constant(table)).fit()

    best = min(itertools.product(range(13), repeat=2), key=lambda lags: fitted(lags).ssr)
    assert best == (made["enso"], made["dust"]) == (4, 7)
    expected = fitted(best)
    assert_allclose(made["joint"].slope, expected.params[1:])
    indices = expected.model.exog[:, 2:]
    assert_allclose(made["adjusted"], y - (indices - indices.mean(0)) @ expected.params[2:])


@needs_cdo
@pytest.mark.parametrize("model", ["fine", "coarse"])
def test_pattern_scaling(recipe, tmp_path, model):
    made = recipe("patterns")
    tas = made["models"][model].tas.reset_coords(drop=True).drop_encoding()
    tas.attrs, tas.time.attrs = {}, {}
    mean = cdo(tmp_path, "fldmean", tas.to_dataset()).tas.values.ravel()
    expected = sm.OLS(tas.values.reshape(240, -1), sm.add_constant(mean)).fit().params[1]
    # CDO's cells have great circles for edges.
    assert_allclose(made["patterns"][model].tas_slope.values.ravel(), expected, rtol=1e-4)


def test_station_network(recipe):
    made = recipe("network")
    table = made["stations"].to_dataframe("tas").dropna().reset_index()
    expected = smf.ols("tas ~ year + C(station)", table).fit()
    assert_allclose(made["network"].slope, 10 * expected.params.year)
    # The stations share their weather, so the classical interval is too narrow.
    assert made["network"].stderr > 10 * expected.bse.year
    assert made["network"].ci_low < 0.2 < made["network"].ci_high


def test_ensemble(recipe):
    made = recipe("emerged")
    for cell in ({"latitude": 5, "longitude": 7}, {"latitude": 30, "longitude": 20}):
        table = made["members"][cell].to_dataframe("tas").reset_index()
        table["t"] = (table.year - 2000) / 100
        slopes = [smf.ols("tas ~ t", own).fit().params.t for _, own in table.groupby("member")]
        agreed = made["agreed"][cell]
        assert_allclose([made["forced"].slope[cell], agreed["mean"]], np.mean(slopes))
        assert_allclose(agreed.spread, np.std(slopes, ddof=1))
        assert agreed.share_same_sign == np.mean(np.array(slopes) > 0)

        cubic = smf.ols("tas ~ t + I(t**2) + I(t**3) + C(member)", table).fit()
        curve = cubic.fittedvalues.groupby(table.year).mean()
        hidden = abs(curve - curve.loc[1860:1899].mean()) < 2 * cubic.scale**0.5
        assert made["emerged"][cell] == curve.index[hidden].max() + 1
