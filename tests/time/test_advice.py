"""The calls that an error about frequencies suggests make the coarser record's periods."""

import re

import numpy as np
import pytest
import xarray as xr

import xregr
from tests.archives import with_time_bounds
from tests.support import dates, series

NOISE = np.random.default_rng(0).standard_normal(400)
CALL = r"(?:\.sel\(\S+ None\)\))?\.resample\(.*?\)\.mean\(\)|\.regr\.aggregate\('[a-z].*?\)"


def correlations(fine, coarse):
    with pytest.raises(ValueError, match="different frequencies") as error:
        xregr.corr(fine, coarse)
    calls = re.findall(CALL, str(error.value))
    return {call: float(xregr.corr(eval(f"fine{call}", {"fine": fine}), coarse)) for call in calls}


@pytest.mark.parametrize("calendar", ["standard", "noleap"])
@pytest.mark.parametrize("skipped", [0, 1])
@pytest.mark.parametrize(
    ("step", "rule"),
    [
        *(("MS", rule) for rule in ("QS", "QE", "QS-DEC", "QS-FEB", "2MS", "2ME", "6MS", "2YS")),
        *(("MS", rule) for rule in ("YS", "YE", "YS-OCT", "YE-SEP", "YS-JUL", "YE-JUN")),
        *(("D", rule) for rule in ("MS", "ME", "7D", "3D")),
        ("h", "D"),
        ("h", "6h"),
    ],
)
def test_the_first_call_gives_the_same_periods(step, rule, skipped, calendar):
    fine = series(NOISE, dates(400, step, calendar=calendar))
    coarse = fine[skipped:].resample(time=rule).mean()[1:-1]
    assert next(iter(correlations(fine, coarse).values())) == pytest.approx(1)


@pytest.mark.parametrize(
    ("step", "how", "call"),
    [
        ("D", {"time": "W"}, ".resample(time='W-SUN').mean()"),
        ("h", {"time": "6h", "offset": "3h"}, ".resample(time='6h', offset='3h').mean()"),
        ("D", {"time": "MS"}, ".regr.aggregate('month')"),
        ("MS", {"time": "YE"}, ".regr.aggregate('year')"),
    ],
)
def test_other_calls(step, how, call):
    fine = series(NOISE, dates(400, step))
    assert correlations(fine, fine.resample(**how).mean()[1:-1])[call] == pytest.approx(1)


def test_the_first_of_july_may_be_the_middle_of_a_year():
    fine = series(NOISE[:120])
    coarse = series(NOISE[:120].reshape(10, 12).mean(axis=1), dates(10, "YS-JUL"))
    assert correlations(fine, coarse)[".resample(time='YS').mean()"] == pytest.approx(1)


def test_months_stamped_at_their_ends_make_the_right_years(tmp_path):
    plain = series(NOISE[:120], name="v")
    with_time_bounds(plain, at_end=True).to_netcdf(tmp_path / "a.nc")
    found = correlations(xr.load_dataset(tmp_path / "a.nc").v, plain.resample(time="YS").mean())
    assert found == {".regr.aggregate('year')": pytest.approx(1)}


def test_irregular_samples_make_months():
    hours = np.cumsum(np.random.default_rng(0).integers(5, 200, 400))
    fine = series(NOISE, dates(hours[-1] + 1, "h")[hours])
    found = correlations(fine, fine.resample(time="MS").mean())
    assert found == {".regr.aggregate('month', coverage=0)": pytest.approx(1)}
