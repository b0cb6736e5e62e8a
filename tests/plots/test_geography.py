"""Coastlines, projections and hatching lie where they should."""

import numpy as np
import pytest
import xarray as xr

from tests.plotting import plt, rendered  # noqa: F401
from xregr.plots import coastlines

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

#: Longitude and latitude, from an atlas.
CAPES = {
    "Agulhas": (20.0, -34.83),
    "Horn": (-67.27, -55.98),
    "Finisterre": (-9.27, 42.88),
    "Dezhnev": (-169.65, 66.08),
    "Lopatka": (156.67, 50.87),
}


def noise(lon, lat):
    values = np.random.default_rng(0).standard_normal((len(lat), len(lon)))
    return xr.DataArray(values, {"lat": lat, "lon": lon}, name="noise")


def bent(data):
    lat, lon = (c.variable.to_base_variable() for c in xr.broadcast(data.lat, data.lon))
    coords = {"lat": (("j", "i"), lat.values), "lon": (("j", "i"), lon.values)}
    return xr.DataArray(data.values, coords, ("j", "i"), name="noise")


def stations(data):
    return data.stack(station=["lat", "lon"]).reset_index("station")


@pytest.mark.parametrize("kind", [lambda data: data, bent, stations])
@pytest.mark.parametrize(
    ("lon", "capes"),
    [
        (np.arange(5, 360, 10), list(CAPES)),
        (np.arange(-175, 180, 10), list(CAPES)),
        (np.r_[0:40:5, 330:360:5], ["Agulhas", "Finisterre"]),
        (np.r_[-180:-150:5, 150:180:5], ["Dezhnev", "Lopatka"]),
        (np.arange(280, 310, 5), ["Horn"]),
    ],
)
def test_coastlines_pass_the_capes_in_view(kind, lon, capes):
    data = kind(noise(lon, np.arange(-70, 80, 10)))
    drawing, bare = data.regr.plot.map(), data.regr.plot.map(coastlines=False)
    assert drawing.axes[0].axis() == bare.axes[0].axis() and "coastlines" not in bare.artists
    points = np.concatenate(drawing.artists["coastlines"][0].get_segments())
    west, east = drawing.axes[0].get_xlim()
    for x, y in map(CAPES.get, capes):
        x = (x - west) % 360 + west
        assert x < east and np.hypot(*(points - (x, y)).T).min() < 0.8


@pytest.mark.parametrize("scale", coastlines.SCALES)
def test_no_coastline_jumps_across_the_map(scale):
    assert max(abs(np.diff(line, axis=0)).max() for line in coastlines.lines(scale)) < 15
    assert coastlines.FILE.stat().st_size < 150_000


@pytest.mark.parametrize(
    "marks",
    [
        lambda which: {"standard_name": f"grid_{which}", "units": "degrees"},
        lambda which: {"long_name": f"{which} in rotated pole grid"},
        lambda which: {"units": "km"},
    ],
)
def test_rotated_and_projected_axes_get_no_coastlines(marks):
    data = noise(np.arange(-20.0, 21), np.arange(-10.0, 11))
    data.lat.attrs, data.lon.attrs = marks("latitude"), marks("longitude")
    drawing = data.regr.plot.map()
    assert "coastlines" not in drawing.artists
    assert drawing.axes[0].get_box_aspect() == pytest.approx(0.5)
    true = bent(noise(np.arange(41.0), 40 + np.arange(21.0)))
    placed = {name: (data.dims, true[name[5:]].values) for name in ("true_lat", "true_lon")}
    data = data.assign_coords(placed)
    data.true_lat.attrs["units"], data.true_lon.attrs["units"] = "degrees_north", "degrees_east"
    drawing = data.regr.plot.map()
    assert "coastlines" in drawing.artists and drawing.axes[0].get_ylim()[0] > 39


def test_a_mesh_in_radians_is_drawn_in_degrees():
    data = stations(noise(np.arange(0.0, 50, 10), np.arange(30.0, 60, 10)))
    turned = {n: np.deg2rad(data[n]).assign_attrs(units="radian") for n in ("lat", "lon")}
    points = data.assign_coords(turned).regr.plot.map().artists["field"][0].get_offsets()
    np.testing.assert_allclose(points, np.c_[data.lon, data.lat])


def hatched_at(drawing, data, crs=None):
    """Whether each cell looks hatched, a little east of its centre."""
    from matplotlib.path import Path

    drawing.figure.draw_without_rendering()
    lat, lon = (c.values.ravel() for c in xr.broadcast(data.lat, data.lon))
    points = np.c_[lon + 1.0, lat]
    if crs:
        points = drawing.axes[0].projection.transform_points(crs, *points.T)[:, :2]
    pixels, inside = drawing.axes[0].transData.transform(points), np.zeros(len(lat), bool)
    for layer in drawing.artists.get("hatching", []):
        assert layer.get_hatch()
        for path in layer.get_paths():
            for outline in layer.get_transform().transform_path(path).to_polygons():
                inside |= Path(outline).contains_points(pixels)
    return inside.reshape(data.shape)


@pytest.mark.parametrize("kind", [lambda data: data, bent])
@pytest.mark.parametrize("projection", [None, "Robinson"])
def test_a_mask_is_hatched_cell_for_cell_but_not_where_values_are_missing(kind, projection):
    crs = projection and pytest.importorskip("cartopy.crs").PlateCarree()
    data = kind(noise(np.arange(0, 360, 10), np.arange(-60, 70, 10)))
    mask = data > 0
    data[3] = np.nan
    drawing = data.regr.plot.map(hatch=mask, projection=projection)
    np.testing.assert_array_equal(hatched_at(drawing, data, crs), mask & data.notnull())


def test_a_mask_is_paired_by_place():
    data = noise(np.arange(5, 360, 10), np.arange(-60, 70, 10))
    mask = (data > 0).assign_coords(lon=(data.lon + 180) % 360 - 180).sortby("lon")[::-1].T
    np.testing.assert_array_equal(hatched_at(data.regr.plot.map(hatch=mask), data), data > 0)
    with pytest.raises(TypeError, match="booleans"):
        data.regr.plot.map(hatch=data)


def test_what_is_not_significant_is_hatched_or_crossed():
    rates = noise(np.arange(0, 60, 10), np.arange(0, 50, 10))
    steps = xr.DataArray(np.arange(40.0), dims="time")
    scatter = np.random.default_rng(1).standard_normal((*rates.shape, 40))
    trend = (rates * steps / 20 + scatter).regr.trend()
    passed, drawing = trend.regr.significant(), trend.regr.plot.map(hatch=True)
    assert passed.any() and not passed.all() and "stipples" not in drawing.artists
    np.testing.assert_array_equal(hatched_at(drawing, rates), ~passed)
    assert "Hatching: not significant" in drawing.artists["colorbar"][0].ax.get_xlabel()
    crosses = stations(trend).regr.plot.map(hatch=True).artists["hatching"][0].get_offsets()
    failed = stations(passed)[~stations(passed)]
    np.testing.assert_array_equal(crosses, np.c_[failed.lon, failed.lat])


@pytest.mark.parametrize("kind", [lambda data: data, bent, stations])
def test_a_projection_by_name_holds_the_region_and_asks_cartopy_for_no_data(kind, monkeypatch):
    crs = pytest.importorskip("cartopy.crs")
    monkeypatch.setattr("cartopy.io.Downloader.path", lambda *_: pytest.fail("asked for data"))
    data = kind(noise(np.r_[150:180:5, -180:-150:5], np.arange(-60, -20, 5)))
    drawing = data.regr.plot.map(projection="LambertConformal")
    drawing.figure.canvas.draw()
    (ax,), (lat, lon) = drawing.axes, xr.broadcast(data.lat, data.lon)
    places = ax.projection.transform_points(crs.PlateCarree(), lon.values, lat.values)
    shares = ax.transLimits.transform(places.reshape(-1, 3)[:, :2])
    assert 0 < shares.min() < 0.2 and 0.8 < shares.max() < 1 and drawing.artists["coastlines"]


def test_projections_that_cannot_be_drawn():
    crs = pytest.importorskip("cartopy.crs")
    data = noise(np.arange(0, 30, 10), np.arange(0, 30, 10))
    for subject, options, message in [
        (data, {"projection": "flat"}, "such as 'Robinson'"),
        (data, {"projection": crs.Robinson(), "ax": plt.gca()}, "new figure"),
        (data, {"projection": crs.Orthographic(180)}, "none of the grid"),
        (data.rename(lat="depth"), {"projection": "Robinson"}, "needs latitude"),
    ]:
        with pytest.raises(ValueError, match=message):
            subject.regr.plot.map(**options)
