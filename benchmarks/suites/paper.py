"""Periods, regions and the recipes that use them: ``python -m benchmarks.suites.paper --help``.

The peers have no rule for coverage, and give a classical test only where the recipe shows one.
They run with flox too, if it is installed. The daily files need CDO, and the times for them leave
out Python's start.
"""

import argparse
import importlib.util
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr
from scipy import stats

import xregr
from benchmarks.archive_files import write_archive
from benchmarks.synthetic import grid, index
from benchmarks.timing import compare, header

SPACE = ["lat", "lon"]


def with_and_without_flox(label, job):
    def run(flox):
        with xr.set_options(use_flox=flox):
            return job()

    peers = {label: partial(run, False)}
    if importlib.util.find_spec("flox"):
        peers[f"{label}, with flox"] = partial(run, True)
    return peers


def daily(years, shape):
    y = grid(1, *shape).isel(time=0, drop=True)
    values = np.random.default_rng(0).random((365 * years, *shape), "float32")
    time = xr.date_range("1950-01-01", periods=len(values))
    return xr.DataArray(values, {"time": time, "lat": y.lat, "lon": y.lon}, name="pr")


def season(y, month, how="mean"):
    """The three months from this one on, by the year that they end in."""
    quarters = getattr(y.resample(time="QS-DEC"), how)()
    own = quarters.sel(time=quarters.time.dt.month == month)
    return own.assign_coords(time=own.time.dt.year + (month == 12))


def by_cosines(y):
    return y.weighted(np.cos(np.deg2rad(y.lat))).mean(SPACE)


def slope(y, x):
    return xr.cov(y, x, "time") / x.var("time")


def verb_rows(days, months):
    chunked = days.chunk(time=100)
    for name, y, period, rule, how in (
        ("monthly means of daily fields", days, "month", "MS", "mean"),
        ("annual maxima", days, "year", "YS", "max"),
        ("annual means, in chunks", chunked, "year", "YS", "mean"),
    ):
        peers = with_and_without_flox(
            "`resample`",
            lambda y=y, rule=rule, how=how: getattr(y.resample(time=rule), how)().load(),
        )
        job = partial(xregr.aggregate, y, period, how)
        yield f"`aggregate`, {name}", lambda job=job: job().load(), peers
    yield "`area_mean`", months.regr.area_mean, {"`weighted.mean`": lambda: by_cosines(months)}


def summer_rain(days, soi):
    def own():
        rain = days.regr.aggregate("JJA", "sum")
        return rain.regr.fit(soi.regr.aggregate("DJF"), relative=True)

    def peer():
        rain, winters = xr.align(season(days, 6, "sum"), season(soi, 12))
        return 100 * slope(rain, winters) / rain.mean("time")

    return "Summer rain on the winter before", own, with_and_without_flox("`resample`, `cov`", peer)


def phases(months, soi):
    def own():
        winters = months.regr.aggregate("DJF")
        return winters.regr.composite(soi.regr.aggregate("DJF"), above=0.3, below=-0.3)

    def peer():
        winters, x = season(months, 12), season(soi, 12)
        high, low = (
            (own.mean("time").values, own.std("time", ddof=1).values, len(own))
            for own in (winters[x > 0.3], winters[x < -0.3])
        )
        return high[0] - low[0], stats.ttest_ind_from_stats(*high, *low, equal_var=False)

    label = "`resample`, `ttest_ind_from_stats`"
    return "El Niño less La Niña", own, with_and_without_flox(label, peer)


def adjusted_series(months):
    y, indices = index(months, 3), {"a": index(months, 4), "b": index(months, 5)}
    lags = range(13)

    def own():
        best = {
            k: int(y.regr.corr_detrended(x, lag=lags).idxmin("lag")) for k, x in indices.items()
        }
        fit = y.regr.fit({"time": "time", **indices}, lag=best)
        return y - fit.regr.contributions(indices).drop_sel(predictor="time").sum("predictor")

    def detrended(series):
        return series - xr.polyval(series.time, series.polyfit("time", 1).polyfit_coefficients)

    def peer():
        rest, columns = detrended(y), []
        for x in indices.values():
            wiggles = detrended(x)
            best = np.argmin([xr.corr(rest, wiggles.shift(time=lag)) for lag in lags])
            columns.append(x.shift(time=int(best))[12:])
        design = np.column_stack([np.ones(len(y) - 12), np.arange(len(y) - 12), *columns])
        return y[12:] - design[:, 2:] @ np.linalg.lstsq(design, y.values[12:])[0][2:]

    return "A trend with two lagged indices", own, {"`shift`, `corr`, `lstsq`": peer}


def pattern_scaling(months):
    other = months[:, ::2, ::2].convert_calendar("noleap").copy()
    models = xr.DataTree.from_dict({"a": months.to_dataset(), "b": other.to_dataset()})

    def own():
        annual = models.regr.aggregate("year")
        return annual.regr.fit(annual.regr.area_mean())

    def peer():
        annual = [model.tas.resample(time="YS").mean() for model in models.values()]
        return [slope(y, by_cosines(y)) for y in annual]

    label = "`resample`, `weighted`, `cov`"
    return "Pattern scaling, two models", own, with_and_without_flox(label, peer)


def network_rows(years, count):
    days = daily(years, (1, count))[:, 0].drop_vars(SPACE).rename(lon="station")
    opened = xr.DataArray(np.linspace(1940, 1940 + years, count), dims="station")
    days = days.where(days.time.dt.year >= opened)
    yearly = days.regr.aggregate("year")

    def own(values):
        return values.regr.trend(["station", "year"])

    def peer(values):
        """The same slope, with each station about its own means."""
        year = values.year.where(values.notnull())
        year = year - year.mean("year")
        return (year * (values - values.mean("year"))).sum() / (year**2).sum()

    yield (
        f"The trend of {count:,} ragged stations, from days",
        lambda: own(days.regr.aggregate("year")),
        with_and_without_flox("`groupby`, `sum`", lambda: peer(days.groupby("time.year").mean())),
    )
    yield "The same, from their years", partial(own, yearly), {"`sum`": partial(peer, yearly)}


def ensemble(shape):
    years = np.arange(1950, 2100)
    noise = np.random.default_rng(0).standard_normal((10, len(years), *shape), "float32")
    members = xr.DataArray(noise, {"year": years}, ["member", "year", *SPACE])
    members += (members.year - 1950) ** 2 / 4000

    def own():
        pooled = ["member", "year"]
        curve = members.regr.trend(pooled, degree=3)
        emerged = curve.regr.emergence(members.year, (1950, 1979))
        return members.regr.trend(pooled), members.regr.trend().regr.agreement("member"), emerged

    def peer():
        lines = members.polyfit("year", 1, cov=True)
        slopes = lines.polyfit_coefficients.sel(degree=1)
        errors = lines.polyfit_covariance.isel(cov_i=0, cov_j=0) ** 0.5
        passed = (abs(slopes / errors) > stats.t.isf(0.025, len(years) - 2)).mean("member")
        forced = slopes.mean("member")
        cubic = members.mean("member").polyfit("year", 3).polyfit_coefficients
        curve = xr.polyval(members.year, cubic)
        signal = abs(curve - curve.sel(year=slice(1950, 1979)).mean("year"))
        hidden = signal < 2 * (members - curve).std(["member", "year"])
        alike = (slopes * forced > 0).mean("member")
        return forced, alike, passed, members.year.where(hidden).max("year")

    return "Forced trend, agreement and emergence", own, {"`polyfit`, `polyval`": peer}


def daily_files(years, shape):
    with tempfile.TemporaryDirectory() as scratch:
        files = write_archive(Path(scratch, "daily"), "compressed", years, shape)

        def own(how):
            return xregr.open_archive(files).tas.regr.aggregate("year", how).regr.trend().compute()

        def peer():
            with xr.open_mfdataset(files) as data:
                return data.tas.resample(time="YS").mean().polyfit("time", 1).compute()

        size = f"{years} files of 365 x {shape[0]} x {shape[1]}"
        peers = with_and_without_flox("`open_mfdataset`, `resample`, `polyfit`", peer)
        compare(f"The trend of annual means, {size}", partial(own, "mean"), peers)
        cdo = ["cdo", "-s", "trend", "-yearmax", "-cat", "[", *files, "]", "a.nc", "b.nc"]
        peers = {"`cdo trend -yearmax`": partial(subprocess.run, cdo, cwd=scratch, check=True)}
        compare("The trend of annual maxima, the same files", partial(own, "max"), peers)


def main(scale=1.0):
    def cells(*shape):
        return tuple(max(round(size * scale), 4) for size in shape)

    days, months = daily(30, cells(36, 72)), grid(1200, *cells(90, 180))
    soi = index(months)
    header()
    for row in (
        *verb_rows(days, months),
        summer_rain(days, soi),
        phases(months, soi),
        adjusted_series(months),
        pattern_scaling(months),
        *network_rows(70, *cells(1000)),
        ensemble(cells(90, 180)),
    ):
        compare(*row)
    daily_files(10, cells(144, 288))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="of each side of the grids")
    main(**vars(parser.parse_args()))
