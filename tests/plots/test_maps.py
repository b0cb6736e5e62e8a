import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

from tests.plotting import plt, rendered  # noqa: F401
from tests.support import counting_reads, field, series
from xregr.plots import text

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def index():
    return series(np.random.default_rng(1).standard_normal(60), name="index", units="hPa")


@pytest.fixture
def tas(index):
    """The two western columns follow the index, and one cell is missing."""
    data = field(shape=(4, 5))
    data.values[:, :, :2] += 3 * index.values[:, None, None]
    data[:, 0, 4] = np.nan
    return data


def painted(drawing, panel=0):
    return drawing.artists["field"][panel].get_array().filled(np.nan)


def captions(drawing):
    return [bar.ax.get_xlabel() for bar in drawing.artists["colorbar"]]


def test_map_paints_the_slope_and_stipples_the_significant_cells(tas, index):
    fit = tas.regr.fit(index)
    drawing = fit.transpose("lon", "lat", ...).isel(lat=slice(None, None, -1)).regr.plot.map()
    np.testing.assert_array_equal(painted(drawing), fit.slope)
    passed = fit.regr.significant().to_series()
    dots = {(lat, lon) for lon, lat in drawing.artists["stipples"][0].get_offsets().tolist()}
    assert dots == set(passed.index[passed]) and len(dots) >= 8
    assert drawing.axes[0].get_title().startswith("Slope of tas on index, ")
    assert captions(drawing) == ["K hPa⁻¹\nDots: significant at a false discovery rate of 0.05"]
    assert drawing.axes[0].get_facecolor()[0] < 0.8


def test_the_scale_is_centred_and_ignores_a_wild_cell():
    trend = field(shape=(20, 20)).regr.trend()
    trend.slope[0, 0] = 1e6
    drawing = trend.regr.plot.map()
    low, high = drawing.artists["field"][0].get_clim()
    assert -low == high < 1
    assert drawing.artists["colorbar"][0].extend in ("max", "both")
    assert trend.regr.plot.map(vmax=2).artists["field"][0].get_clim() == (-2, 2)
    unsigned = trend.regr.plot.map("stderr")
    assert unsigned.artists["field"][0].get_clim()[0] > 0 and "stipples" not in unsigned.artists


def test_lags_share_a_scale_and_predictors_have_their_own(tas, index):
    other = series(np.arange(60.0), units="m s-1")
    fit = tas.regr.fit({"index": index, "wind": other}, lag=[0, 2])
    drawing = fit.regr.plot.map()
    assert [ax.get_title("left") for ax in drawing.axes] == ["lag = 0", "lag = 2"] * 2
    np.testing.assert_array_equal(painted(drawing, 3), fit.slope.sel(predictor="wind", lag=2))
    limits = [cells.get_clim() for cells in drawing.artists["field"]]
    assert limits[0] == limits[1] != limits[2] == limits[3]
    assert [caption.splitlines()[0] for caption in captions(drawing)] == [
        "Slope of tas on index (K hPa⁻¹)",
        "Slope of tas on wind (K (m s⁻¹)⁻¹)",
    ]


def test_seasons_get_a_panel_each(tas):
    drawing = tas.regr.trend(by="season").regr.plot.map()
    assert [ax.get_title("left") for ax in drawing.axes] == ["DJF", "MAM", "JJA", "SON"]


def test_a_datasets_result_is_mapped_after_reopening(tas, index, tmp_path):
    both = xr.Dataset({"a": tas, "b": -tas})
    both.regr.fit(index).to_netcdf(tmp_path / "fit.nc")
    fit = xr.load_dataset(tmp_path / "fit.nc")
    np.testing.assert_array_equal(painted(fit.regr.plot.map(), 1), fit.b_slope)
    np.testing.assert_array_equal(painted(fit.regr.plot.map("r2", variable="b")), fit.b_r2)
    r = both.regr.corr(index)
    np.testing.assert_array_equal(painted(r.regr.plot.map(), 1), r.b)
    assert "stipples" not in r.a.regr.plot.map().artists


def test_a_lazy_result_is_computed_once(tas, index):
    lazy, reads = counting_reads(tas, {"lat": 2})
    xr.Dataset({"a": lazy, "b": lazy + 1}).regr.fit(index).regr.plot.map()
    assert len(reads) == 2


@pytest.mark.parametrize("lon", [[340, 350, 0, 10, 20], [160, 170, -180, -170, -160]])
def test_a_region_across_the_seam_stays_whole(tas, lon):
    trend = tas.assign_coords(lon=lon).regr.trend()
    drawing = trend.regr.plot.map()
    assert np.ptp(drawing.axes[0].get_xlim()) == 50
    np.testing.assert_array_equal(painted(drawing), trend.slope)


def curvilinear():
    data = field(shape=(6, 36)).rename(lat="j", lon="i").drop_vars(["i", "j"])
    i, j = np.meshgrid(np.arange(36), np.arange(6))
    return data.assign_coords(
        lon=(("j", "i"), (10 * i + 3 * j + 95) % 360), lat=(("j", "i"), 8 * j)
    )


def test_curvilinear_cells_surround_their_centres_even_at_the_seam():
    trend = curvilinear().regr.trend()
    drawing = trend.regr.plot.map()
    corners = np.array([path.vertices[:4] for path in drawing.artists["field"][0].get_paths()])
    np.testing.assert_allclose(corners[..., 0].mean(1), trend.lon.values.ravel(), atol=0.5)
    assert np.ptp(corners[..., 0], axis=1).max() < 15
    np.testing.assert_array_equal(painted(drawing), trend.slope.values.ravel())


def test_stations_are_points(tas, index):
    fit = tas.stack(station=["lat", "lon"]).reset_index("station").regr.fit(index)
    points = fit.regr.plot.map().artists["field"][0]
    valid = fit.slope.notnull().values
    np.testing.assert_array_equal(points.get_offsets()[valid], np.c_[fit.lon, fit.lat][valid])
    np.testing.assert_array_equal(points.get_array()[valid], fit.slope[valid])


def test_stipples_thin_out_on_a_fine_grid():
    data = field(steps=12, shape=(200, 300), gaps=0)
    trend = (data + 50 * np.arange(12)[:, None, None]).regr.trend(errors="iid")
    assert 1000 < len(trend.regr.plot.map().artists["stipples"][0].get_offsets()) < 8000


@pytest.mark.parametrize("bent", [False, True])
def test_cartopy_axes_get_longitudes_and_latitudes(tas, bent):
    crs = pytest.importorskip("cartopy.crs")
    ax = plt.axes(projection=crs.Robinson(180))
    drawing = (curvilinear() if bent else tas).regr.trend().regr.plot.map(ax=ax)
    placed = drawing.artists["field"][0].get_transform().transform([[45, 10]])
    expected = ax.transData.transform([ax.projection.transform_point(45, 10, crs.PlateCarree())])
    np.testing.assert_allclose(placed, expected)


def test_a_result_without_a_field_is_drawn_with_its_interval(index):
    trend = index.regr.trend()
    drawing = trend.regr.plot.map()
    assert drawing.artists["line"][0].get_ydata() == [trend.slope]
    (bar,) = drawing.artists["band"][0].get_segments()
    np.testing.assert_array_equal(bar[:, 1], [trend.ci_low, trend.ci_high])


def test_a_map_with_no_valid_cell_is_blank(tas):
    drawing = (tas * np.nan).regr.trend().regr.plot.map()
    assert np.isnan(painted(drawing)).all()


def test_lags_marks_the_peak_and_the_significant_lags(index):
    y = -index.shift(time=3) + 0.3 * field(shape=(1, 1), gaps=0).squeeze()
    test = y.regr.corr_test(index, lag=range(6, -7, -1)).sortby("lag")
    drawing = test.isel(lag=slice(None, None, -1)).regr.plot.lags()
    np.testing.assert_array_equal(drawing.artists["line"][0].get_data(), [test.lag, test.rvalue])
    assert drawing.artists["peak"][0].get_xdata() == [3]
    filled = drawing.artists["significant"][0].get_xdata()
    np.testing.assert_array_equal(filled, test.lag[test.pvalue <= 0.05])
    assert drawing.axes[0].get_xlabel() == "steps by which x leads y"


@pytest.mark.parametrize(
    ("units", "shown"),
    [
        ("K (10 year)-1", "K decade⁻¹"),
        ("degC (100 year)-1", "°C century⁻¹"),
        ("W m-2 K-1", "W m⁻² K⁻¹"),
        ("K2", "K²"),
        ("mm ((10 year)2)-1", "mm decade⁻²"),
        ("kg (CO2)-1", "kg (CO2)⁻¹"),
        ("kg CO2 m^2", "kg CO2 m²"),
        ("1e-3", "1e-3"),
        ("1", ""),
    ],
)
def test_units_read_well(units, shown):
    assert text.readable_units(units) == shown


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Simulated near-surface air temperature", "simulated near-surface air temperature"),
        ("Near-Surface Air Temperature", "near-surface air temperature"),
        ("Monthly Mean SST", "monthly mean SST"),
        ("North Sea temperature", "North Sea temperature"),
        ("Niño 3.4 SST", "Niño 3.4 SST"),
        ("Southern Oscillation Index", "Southern Oscillation Index"),
    ],
)
def test_titles_are_sentences_that_keep_proper_names(tas, name, shown):
    trend = tas.assign_attrs(long_name=name).regr.trend()
    title = trend.regr.plot.map().axes[0].get_title().replace("\n", " ")
    assert title.startswith(f"Trend of {shown}, ")


def test_segments_and_months_are_named(tas):
    broken = tas.assign_coords(time=1950 + np.arange(60)).regr.trend(breaks=[1970, 1990])
    names = [ax.get_title("left") for ax in broken.regr.plot.map().axes]
    assert names == ["before 1970", "1970 to 1990", "from 1990"]
    assert tas.regr.trend(by="month").regr.plot.map().axes[1].get_title("left") == "February"


def test_dollars_are_not_mathtext(tas):
    data = tas.assign_attrs(long_name=r"cost in $ \frac", units="$")
    drawing = data.regr.trend().regr.plot.map(hatch=tas[0] > 0, hatch_label="$ \\frac $")
    assert (drawing.axes[0].get_title() + captions(drawing)[0]).count(r"\$") == 4


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda fit: fit.regr.plot.map("slop"), "statistic= from"),
        (lambda fit: fit.regr.plot.map(variable="pr"), "variable= from"),
        (lambda fit: fit.regr.plot.map(ax=plt.subplots(2)[1]), "1 panel"),
        (lambda fit: fit.expand_dims(lag=40).regr.plot.map(), "40 maps"),
        (lambda fit: fit.regr.plot.lags(), "result with several"),
        (lambda fit: fit.regr.plot.map(vmin=1, vmax=0), "below vmax"),
        (lambda fit: fit.regr.plot.map(levels=[1, 0]), "rising edges"),
        (lambda fit: fit.regr.plot.map(levels=10**9), "up to 250"),
        (lambda fit: fit.regr.plot.map(levels=[0, 1], vmax=2), "Drop vmin"),
        (lambda fit: fit.regr.plot.map("n", hatch=True), "with p-values"),
        (lambda fit: fit.regr.plot.map(hatch=fit.n.expand_dims(run=2) > 0), "along \\['run'"),
    ],
)
def test_refusals(tas, draw, message):
    with pytest.raises(ValueError, match=message):
        draw(tas.regr.trend())


def test_matplotlib_is_an_extra():
    code = (
        "import sys, xarray, xregr; assert 'matplotlib' not in sys.modules;"
        "sys.modules['matplotlib'] = None; xarray.DataArray([1.0]).regr.plot.map()"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install matplotlib" in run.stderr.splitlines()[-1]
