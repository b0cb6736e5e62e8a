"""What docs/coming-from.md says of CDO, checked by running it on synthetic fields."""

from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from tests.cdo import cdo, needs_cdo
from tests.support import dates, field

pytestmark = needs_cdo
PAGE = (Path(__file__).parents[2] / "docs" / "coming-from.md").read_text(encoding="utf-8")


def fields(**options):
    for seed in (0, 1):
        data = field(seed=seed, shape=(5, 3), **options).assign_coords(lon=[0.0, 1, 2])
        data.lat.attrs["units"], data.lon.attrs["units"] = "degrees_north", "degrees_east"
        yield data


def by_the_page(operator, row, y, x):
    """What the call gives that ends the row-th line to name a CDO operator."""
    line = [line for line in PAGE.splitlines() if f"`cdo {operator}`" in line][row]
    return eval(line.split("`")[-2], {"y": y, "x": x})


@pytest.mark.parametrize("operator", ["timcor", "timcovar", "fldcor"])
def test_statistics_of_two_fields(tmp_path, operator):
    y, x = fields()
    expected = cdo(tmp_path, operator, y, x).tas.squeeze()
    assert_allclose(by_the_page(operator, 0, y, x), expected, atol=1e-4 if "fld" in operator else 0)


def test_trends_are_per_step(tmp_path):
    y, x = fields()
    ours = by_the_page("regres", 0, y, x)
    assert_allclose(ours.slope / 12, cdo(tmp_path, "regres", y).tas.squeeze())
    assert_allclose(
        by_the_page("trend", 0, y, x).slope / 12, cdo(tmp_path, "trend", y, "a.nc").tas.squeeze()
    )


def test_detrending(tmp_path):
    y, x = fields()
    assert_allclose(by_the_page("detrend", 0, y, x), cdo(tmp_path, "detrend", y).tas, atol=1e-12)


@pytest.mark.parametrize(("row", "freq"), [(0, "MS"), (1, "D")])
def test_anomalies_from_monthly_means(tmp_path, row, freq):
    y, x = fields(steps=800, time=dates(800, freq))
    expected = cdo(tmp_path, "ymonsub", y, "-ymonmean", y).tas
    assert_allclose(by_the_page("ymonsub", row, y, x), expected, atol=1e-12)


@pytest.mark.parametrize("operator", ["monmean", "yearmax", "fldmean"])
def test_periods_and_regions(tmp_path, operator):
    y, x = fields(steps=731, time=dates(731, "D"), gaps=0)
    expected = cdo(tmp_path, operator, y).tas.squeeze()
    assert_allclose(by_the_page(operator, 0, y, x), expected, atol=1e-4 if "fld" in operator else 0)
