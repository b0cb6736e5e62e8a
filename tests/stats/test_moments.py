"""Each quick way to a model's moments gives what the plain way does."""

import numpy as np
import pytest
import xarray as xr

from tests.support import assert_same, counting_reads, dates, field, red_noise


def with_cycle(freq, steps, cells, seed=0):
    time = dates(steps, freq, "1990-03-01")
    y = red_noise(steps, cells, 0.6, seed).assign_coords(time=time)
    return 288 + y + 9 * np.cos(y.time.dt.dayofyear / 58) + np.sin(y.time.dt.hour / 4)


def options_for(y, name):
    x = red_noise(len(y), 2, 0.8, 1).assign_coords(time=y.time)
    return {
        "default": {},
        "plain": {"seasonal": False},
        "curve": {"degree": 2},
        "weights": {"weights": np.exp(x[:, 0]).where(x[:, 1] < 3, 0)},
        "given": {"given": (x[:, 0] + y.time.dt.month).where(x[:, 1] < 3)},
    }[name]


OPTIONS = pytest.mark.parametrize("name", ["default", "plain", "curve", "weights", "given"])


@OPTIONS
@pytest.mark.parametrize("freq", ["h", "7h", "D"])
@pytest.mark.parametrize("gaps", ["none", "values", "rows"])
def test_one_long_series_is_as_in_a_grid(freq, name, gaps):
    y = with_cycle(freq, 20_011, 2)
    if gaps != "none":
        y[:37], y[9000:9500], y[::997] = np.nan, np.nan, np.nan
    y = y.dropna("time") if gaps == "rows" else y
    options = options_for(y, name)
    assert_same(y[:, 0].regr.trend(**options), y.regr.trend(**options).isel(cell=0), 1e-7)


@OPTIONS
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_a_wide_grid_of_short_series_is_as_its_parts(name, gaps):
    y = field(50, (2, 1001), gaps).stack(cell=["lat", "lon"], create_index=False)
    y[:30, 5::7] = np.nan
    options = options_for(y, name)
    parts = [y[:, start : start + 286].regr.trend(**options) for start in range(0, 2002, 286)]
    assert_same(y.regr.trend(**options), xr.concat(parts, "cell", coords="minimal"))


@pytest.mark.usefixtures("unjoined")
@OPTIONS
@pytest.mark.parametrize(("freq", "steps"), [("MS", 400), ("D", 1200), ("6h", 3200)])
@pytest.mark.parametrize("gappy", [0, 2, 18])
def test_cells_without_gaps_are_read_once(freq, steps, name, gappy):
    y = with_cycle(freq, steps, 20)
    y[:, -1], y[100:110, :gappy], y[steps // 4 :, : gappy // 2] = np.nan, np.nan, np.nan
    lazy, reads = counting_reads(y, {"time": steps // 4})
    options = options_for(y, name)
    assert_same(lazy.regr.trend(**options), y.regr.trend(**options), 1e-7)
    assert len(reads) == (8 if gappy else 4)
