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


def sea(freq, steps, cells=300):
    """Without gaps, but for cells that are empty, constant or infinite."""
    y = with_cycle(freq, steps, cells)
    y[:, 1::3], y[:, 2], y[7, 3] = np.nan, 5, np.inf
    return y


def indices(y, count):
    x = red_noise(len(y), count, 0.8, 1).assign_coords(time=y.time)
    x[5:9, 0] = np.nan
    return {f"x{k}": x[:, k] for k in range(count)}


FITS = {
    "trend": lambda y, x, **more: y.regr.trend(**more),
    "long memory": lambda y, x, **more: y.regr.trend(errors="long-memory", **more),
    "nine": lambda y, x, **more: y.regr.fit(x, **more),
    "corr_test": lambda y, x, **more: y.regr.corr_test(x["x0"], given=x["x1"], **more),
    "deming": lambda y, x, **more: y.regr.fit(x["x0"], method="deming", **more),
    "rma": lambda y, x, **more: y.regr.fit(x["x0"], method="rma", **more),
    "lags": lambda y, x, **more: y.regr.corr(x["x0"], lag=range(-8, 9), **more),
}


@pytest.mark.usefixtures("unjoined")
@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize(("freq", "steps"), [("MS", 60), ("MS", 700), ("D", 900)])
@pytest.mark.parametrize("seasonal", [False, True])
def test_cells_without_gaps_are_as_beside_one_with_gaps(name, freq, steps, seasonal):
    y = sea(freq, steps)
    x, gappy = indices(y, 9), y.copy()
    gappy[::5, -1] = np.nan
    expected = FITS[name](gappy, x, seasonal=seasonal).isel(cell=slice(-1))
    for form in (y[:, :-1], y[:, :-1].chunk(time=steps // 3)):
        assert_same(FITS[name](form, x, seasonal=seasonal), expected, 1e-7)


@pytest.mark.usefixtures("unjoined")
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("missing", [np.nan, -999, 9.969209968386869e36])
@pytest.mark.parametrize("rows", [[0], [64], [95], range(32), range(1, 96), range(96)])
@pytest.mark.parametrize("cell", [0, 36])
def test_any_one_gap_is_noticed(dtype, missing, rows, cell):
    y = red_noise(96, 37, 0).astype(dtype).assign_attrs(_FillValue=-999)
    y[rows, cell] = missing
    clean = y.where(abs(y) < 99).drop_attrs().astype("f8")
    for form in (y, y.T.copy(data=y.values.T.copy()), y.chunk(time=32)):
        fit = form.regr.trend(errors="iid")
        assert_same(fit.n.variable, clean.count("time").variable)
        assert_same(fit.y_mean.variable, clean.mean("time").where(fit.n > 2).variable)


@pytest.mark.usefixtures("unjoined")
@pytest.mark.parametrize(("freq", "steps"), [("MS", 118), ("D", 900), ("12h", 1800)])
@pytest.mark.parametrize("verb", ["fit", "corr_test"])
def test_a_design_that_fixes_no_fit_gives_nan_without_gaps_too(freq, steps, verb):
    y = sea(freq, steps)
    x = indices(y, 1)["x0"]
    cases = [(x, steps + 1), (0 * x, None), (x.where(x < 2, np.inf), None), (x.where(x > 0), 0.9)]
    for form in (y, y.chunk(time=steps // 3)):
        for predictor, count in cases:
            found = getattr(form.regr, verb)(predictor, seasonal=True, min_count=count).compute()
            assert found.pvalue.isnull().all()
            assert found.n[0] == predictor.count()


@pytest.mark.usefixtures("unjoined")
@pytest.mark.parametrize("cells", [1, 3])
def test_a_few_long_series_are_read_once(cells):
    y = with_cycle("D", 40_000, cells)
    lazy, reads = counting_reads(y, {"time": 20_000})
    assert_same(lazy.regr.trend(), y.regr.trend(), 1e-7)
    assert len(reads) == 2


@pytest.mark.usefixtures("unjoined")
def test_a_wild_sample_of_little_weight_costs_no_digits():
    y = red_noise(90, 40, 0)
    weights = xr.ones_like(y[:, 0]).where(y.time >= 1930, 1e-40)
    wild = y.where(y.time >= 1930, 1e12)
    for form in (wild, wild.chunk(time=30)):
        fit = form.regr.trend(weights=weights, errors="iid")
        assert_same(
            fit[["slope", "r2"]],
            y[30:]
            .regr.trend()[["slope", "r2"]]
            .drop_vars("origin")
            .assign_coords(origin=fit.origin),
        )


def test_a_few_long_series_are_as_among_many():
    y = with_cycle("h", 40_000, 17)
    y[::7, 0] = np.nan
    assert_same(y[:, :3].regr.trend(), y.regr.trend().isel(cell=slice(3)), 1e-7)
