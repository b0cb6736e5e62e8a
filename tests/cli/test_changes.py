import pytest

from tests.archives import assert_holds, result_of, run


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("changepoint", {}),
        ("changepoint --method pettitt", {"method": "pettitt"}),
        ("changepoint --kind slope --per decade", {"kind": "slope", "per": "decade"}),
        ("trend --breaks 2001,2002", {"breaks": [2001, 2002]}),
    ],
)
def test_breaks_equal_the_verb(flags, options, data, files, tmp_path):
    verb, *flags = flags.split()
    saved = result_of(verb, *files, *flags, folder=tmp_path)
    expected = getattr(data.regr, verb)(**options)
    assert_holds(saved, expected.assign(significant=expected.regr.significant()))


def test_trend_difference_prints_the_difference(data, files, tmp_path):
    y, other = data[:, 1, 2], data[12:, 1, 1].reset_coords(drop=True)
    y.to_netcdf(tmp_path / "y.nc")
    other.to_netcdf(tmp_path / "other.nc")
    command = ["trend-difference", tmp_path / "y.nc", "--other", tmp_path / "other.nc"]
    printed = run(*command, "-o", tmp_path / "out.nc").output
    assert f"  {y.regr.trend_difference(other).difference.item():.4g}, 95% interval" in printed
