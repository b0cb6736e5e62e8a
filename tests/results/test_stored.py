"""Results that version 0.1 saved: see saved/make.py."""

import json
import re

import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr

from tests.results.saved.make import BOTH, FOLDER, RESULTS, answers
from tests.support import assert_same
from xregr.results.stored import role_of

ANSWERS = json.loads((FOLDER / "answers.json").read_text())
each_result = pytest.mark.parametrize("name", RESULTS)


def saved(name):
    return xr.load_dataset(FOLDER / f"{name}.nc")


def words_of(drawing):
    texts = [text.get_text() for text in drawing.figure.findobj(plt.Text)]
    plt.close(drawing.figure)
    return " ".join(" ".join(texts).split())


@each_result
@pytest.mark.parametrize("chunks", [None, {}])
def test_predictions_and_significance_are_what_they_were(name, chunks):
    with xr.open_dataset(FOLDER / f"{name}.nc", chunks=chunks) as result:
        assert "xregr_version" not in result.attrs
        found = answers(result, RESULTS[name][1])
    for verb, expected in ANSWERS[name].items():
        np.testing.assert_allclose(found[verb], expected, rtol=1e-8, err_msg=verb)


@each_result
def test_a_summary_has_the_rows_and_units_of_a_new_result(name):
    old, new = saved(name), RESULTS[name][0]()
    for part in ({}, {"lat": 0, "lon": 2}):
        found, expected = (result.isel(part).regr.summary() for result in (old, new))
        assert found.index[0] == expected.index[0]
        assert found.units.to_dict().items() <= expected.units.to_dict().items()


@each_result
def test_methods_names_the_subject_and_claims_no_period_or_cycle(name):
    found, new = saved(name).regr.methods(), RESULTS[name][0]().regr.methods()
    assert found.split(" was estimated")[0] == new.split(" was estimated")[0]
    assert "2000" not in found
    assert "cycle" not in found


@each_result
def test_a_map_is_labelled_as_a_new_result(name):
    old, new = (result.regr.plot.map(alpha=None) for result in (saved(name), RESULTS[name][0]()))
    # Version 0.1 did not record the period, which a new result's title ends with.
    assert words_of(old) == re.sub(r", \d{4}\N{EN DASH}\d{4}", "", words_of(new))


@each_result
def test_each_output_has_the_role_that_it_has_now(name):
    old, new = saved(name), RESULTS[name][0]()
    for key in set(old) & set(new):
        assert role_of(old[key]) in (role_of(new[key]), None), key


def test_lags_are_drawn_and_searched():
    cell = saved("lags").isel(lat=0, lon=2)
    assert "correlation" in words_of(cell.regr.plot.lags())
    assert cell.regr.best_lag().best_lag == 0


def test_newer_verbs_read_an_old_fit():
    old, new = saved("multiple"), RESULTS["multiple"][0]()
    found, expected = (fit.regr.contributions(BOTH) for fit in (old, new))
    assert_same(found, expected)
    assert found.attrs == expected.attrs
    assert_same(*(fit.regr.agreement("lat")["mean"] for fit in (old, new)))
