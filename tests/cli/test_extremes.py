import numpy as np
import pandas as pd
import pytest

from tests.archives import assert_holds, result_of, run
from tests.support import dates, field

Y = np.exp(field(60, time=dates(60, "YS", "1950")) / 3)


@pytest.fixture
def path(tmp_path):
    Y.rename("tas").to_netcdf(tmp_path / "maxima.nc")
    return tmp_path / "maxima.nc"


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("trend --method quantile --q 0.1,0.9", {"method": "quantile", "q": [0.1, 0.9]}),
        ("poisson --per decade", {"per": "decade"}),
        ("gev --scale", {"scale": True}),
        ("gev --on false", {"x": False}),
    ],
)
def test_each_command_equals_its_verb(command, options, path, tmp_path):
    verb, *flags = command.split()
    saved = result_of(verb, path, *flags, folder=tmp_path)
    assert_holds(saved, getattr(Y.regr, verb)(**options), 1e-6)


@pytest.mark.parametrize(
    ("verb", "flag"), [("return_level", "--period"), ("return_period", "--value")]
)
def test_levels_and_periods_of_a_saved_fit(verb, flag, path, tmp_path):
    result_of("gev", path, folder=tmp_path)
    fit = (tmp_path / "out.nc").rename(tmp_path / "fit.nc")
    saved = result_of(
        verb, fit, flag, "2,3", "--at", 2000, "--interval", "confidence", folder=tmp_path
    )
    assert_holds(saved, getattr(Y.regr.gev().regr, verb)([2, 3], 2000, interval="confidence"), 1e-6)


@pytest.mark.parametrize(("command", "each"), [("gev", 1), ("trend --degree 2", 2)])
def test_a_table_has_no_rows_for_a_covariance(command, each, path, tmp_path):
    assert run(*command.split(), path, "-o", tmp_path / "out.csv").exit_code == 0
    assert len(pd.read_csv(tmp_path / "out.csv")) == each * Y[0].size
