"""Values that carry their own units, and which variables of a Dataset count as data."""

import numpy as np
import pint
import pint_xarray  # noqa: F401  (registers the accessor)
import pytest
import xarray as xr
from cf_units import Unit

import xregr
from tests.core_verbs import each_verb, eager_and_chunked, variables
from tests.support import assert_same, field, no_computing

REGISTRY = pint.UnitRegistry()


def quantified(data, units):
    return data.copy(data=REGISTRY.Quantity(data.data, units)).drop_attrs(deep=False)


@each_verb
@pytest.mark.filterwarnings("error")
def test_pint_quantities_give_results_with_units(verb):
    y, x = field().assign_attrs(units="mm/day"), field(seed=1).assign_attrs(units="m2 s-2")
    expected = verb(y, x)
    for a, b in eager_and_chunked(y, x):
        with no_computing():
            result = verb(quantified(a, "mm/day"), quantified(b, "m**2/s**2"))
        assert_same(result, expected)
        for ours, plain in zip(variables(result), variables(expected), strict=True):
            assert Unit(ours.units).convert(1.0, Unit(plain.units)) == pytest.approx(1)


@pytest.mark.filterwarnings("error")
def test_a_quantity_that_is_then_chunked():
    slope = xregr.trend(quantified(field(), "K").chunk(time=20)).slope
    assert_same(slope, xregr.trend(field()).slope)
    assert slope.units == "kelvin year-1"


@pytest.mark.parametrize(("units", "same"), [("degC", "K"), ("delta_degC", "K"), ("percent", "%")])
def test_pints_names_are_written_for_udunits(units, same):
    slope = xregr.fit(field().assign_attrs(units="m"), quantified(field(seed=1), units)).slope
    assert Unit(slope.units) == Unit("m") / Unit(same)


@pytest.mark.parametrize(("units", "code"), [(None, "D"), ("hours", "h")])
def test_durations_are_numbers_in_their_files_units_or_days(units, code):
    numbers = np.rint(100 * abs(field()))
    data = (numbers * np.timedelta64(1, code).astype("m8[s]")).to_dataset(name="season")
    data.season.encoding = {"units": units} if units else {}
    for (record,) in eager_and_chunked(data):
        slope = xregr.trend(record).season_slope
        assert_same(slope, xregr.trend(numbers).slope)
        assert slope.units == f"{units or 'days'} year-1"


def test_only_what_cell_measures_names_is_left_out():
    data = xr.Dataset(
        {
            "tas": field(),
            "area": field(seed=1),
            "upper_bound": field(shape=(3, 3))[:, 0, 0].drop_vars(["lat", "lon"]),
        }
    )
    data["areacella"] = data.tas[0].drop_vars("time")
    data.tas.attrs["cell_measures"] = "area: areacella"
    assert set(xregr.autocorr(data)) == {"tas", "area", "upper_bound"}


def test_flags_are_no_responses_but_may_be_predictors():
    flag = (field(seed=1) > 0).astype("i1").assign_attrs(flag_values=[0, 1], flag_meanings="no yes")
    data = xr.Dataset({"tas": field(), "quality": flag})
    xr.testing.assert_identical(xregr.detrend(data).quality, data.quality)
    assert "quality_slope" not in xregr.trend(data)
    assert xregr.fit(field(seed=2), data).predictor.values.tolist() == ["tas", "quality"]
    assert "flag_values" not in xregr.anomalies(flag).attrs


def with_units_on_coordinates(seed=0):
    data = field(seed=seed)
    data.lat.attrs["units"] = data.lon.attrs["units"] = "degree"
    return data.pint.quantify()


@pytest.mark.filterwarnings("error::pint.UnitStrippedWarning")
def test_a_map_of_a_quantity_names_its_units():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    figure = with_units_on_coordinates()[0].regr.plot.map().axes[0].figure
    texts = [text.get_text() for text in figure.findobj(pyplot.Text)]
    pyplot.close("all")
    assert any("kelvin" in text for text in texts)


@each_verb
def test_coordinates_may_be_quantities_too(verb):
    for y, x in eager_and_chunked(with_units_on_coordinates(), with_units_on_coordinates(1)):
        assert_same(verb(y, x), verb(field(), field(seed=1)))
        assert_same(xregr.predict(xregr.fit(y, x), x), field().regr.fit(x).regr.predict(x))
