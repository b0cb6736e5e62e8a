"""Draws the manual's images from the sample data: python docs/figures.py"""

from pathlib import Path

import matplotlib.pyplot as plt
import xarray as xr
from PIL import Image

import xregr  # noqa: F401  (registers the accessor)

DOCS = Path(__file__).parent
SAMPLES = DOCS.parent / "sample_data"


def save(drawing, name):
    path = DOCS / "images" / f"{name}.png"
    drawing.figure.savefig(path, dpi=110, bbox_inches="tight")
    plt.close(drawing.figure)
    # A palette makes the files a third of the size.
    Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(path)


def main():
    plt.switch_backend("Agg")
    sst = xr.load_dataset(SAMPLES / "ostia_sst.nc").sst
    soi = xr.load_dataset(SAMPLES / "soi_darwin.nc").soi
    tas = xr.load_dataset(SAMPLES / "a1b_air_temperature.nc").tas
    box = sst.regr.area_mean(lon=(-170, -120)).assign_attrs(long_name="Niño 3.4 SST")

    save(sst.regr.fit(soi, seasonal=True).regr.plot.map(fdr=False), "enso")
    save(tas.regr.trend(per="decade").regr.plot.map(), "trend")
    save(box.regr.plot.scatter(soi, seasonal=True), "scatter")
    save(box.regr.corr_test(soi, seasonal=True, lag=range(-12, 13)).regr.plot.lags(), "lags")

    park = xr.load_dataset(SAMPLES / "central_park_daily.nc")
    days, nights = (park[name].regr.aggregate("year") for name in ("temp_max", "temp_min"))
    drawing = days.regr.plot.trend(per="century", label="days", color="firebrick")
    nights.regr.plot.trend(per="century", label="nights", color="navy", ax=drawing.axes[0])
    save(drawing, "series")
    save(days.regr.trend(per="decade", window=range(20, 151)).regr.plot.triangle(), "triangle")


if __name__ == "__main__":
    main()
