"""One job in a process of its own: ``python -m benchmarks.archive_jobs JOB OUT FILE...``.

It prints the seconds from opening the files to the result, without imports and loading kernels.
"""

import sys
import time

import numpy as np
import xarray as xr
from click.testing import CliRunner

import xregr
from benchmarks.synthetic import index
from xregr_cli.commands import main as command


def opened(paths):
    return xregr.open_archive(paths).tas


def polyfit(paths, _):
    store = paths[0].endswith(".zarr")
    data = xr.open_zarr(paths[0], consolidated=False) if store else xr.open_mfdataset(paths)
    data.tas.polyfit("time", 1).compute()


def idle_pass(paths, _):
    field = opened(paths).data
    field.map_blocks(lambda block: np.zeros((1, 1, 1)), chunks=(1, 1, 1), dtype=float).compute()


def spearman(paths, _):
    y = xregr.open_archive(paths, chunks="series").tas
    xregr.corr(y, index(y), method="spearman").compute()


def run_command(verb, paths, out, *options):
    outcome = CliRunner().invoke(command, [verb, *paths, "-o", out, *options])
    if outcome.exit_code:
        raise RuntimeError(outcome.output)


def on_a_cluster(paths, out):
    from distributed import LocalCluster

    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **settings) as cluster:
        run_command("detrend", paths, f"{out}.nc", "--scheduler", cluster.scheduler_address)


JOBS = {
    "polyfit": polyfit,
    "idle pass": idle_pass,
    "plain trend": lambda paths, _: xregr.trend(opened(paths), seasonal=False).compute(),
    "trend": lambda paths, _: xregr.trend(opened(paths)).compute(),
    "fit": lambda paths, _: xregr.fit(y := opened(paths), index(y)).compute(),
    "Spearman": spearman,
    "detrend to NetCDF": lambda paths, out: run_command("detrend", paths, f"{out}.nc"),
    "anomalies to Zarr": lambda paths, out: run_command("anomalies", paths, f"{out}.zarr"),
    "detrend to NetCDF, on a cluster": on_a_cluster,
}


def main(job, out, *paths):
    xregr.trend(xregr.open_archive(paths[:3], lat=(-5, 5), lon=(0, 10))).compute()
    start = time.perf_counter()
    JOBS[job](list(paths), out)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
