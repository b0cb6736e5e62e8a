"""Archives on disk, against CDO and xarray: ``python -m benchmarks.suites.archives --help``.

Needs CDO, and twice the archive's size in the folder for temporary files. Each job has a
process of its own, and the page cache is warm.
"""

import argparse
import contextlib
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import dask.array as da
import psutil
import xarray as xr

import xregr
from benchmarks.archive_files import LAYOUTS, write_archive
from benchmarks.archive_jobs import JOBS
from benchmarks.timing import best_time, seconds

TABLES = ("command", "library", "jobs", "graphs")
HEADERS = {
    "command": "Archive | Job | Time | CDO | Speed-up | Peak memory",
    "library": "Archive | Job | Time | xarray's `polyfit` | Speed-up | Peak memory",
    "jobs": "Archive | Job | Time | Peak memory | On a quarter of the files",
}


class Runs:
    def __init__(self, scratch, repeats, workers):
        self.out, self.repeats = scratch / "out", repeats
        self.options = ["--workers", workers] if workers else []
        # An installed package has its bytecode compiled.
        self.env = dict(os.environ)
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)

    def once(self, command):
        """Its output, its seconds, and the most gigabytes that it and its children held."""
        self.out.mkdir()
        start, peak, words = time.perf_counter(), 0, list(map(str, command))
        with psutil.Popen(words, stdout=subprocess.PIPE, text=True, env=self.env) as process:
            family, looks = [process], 0
            while process.poll() is None:
                with contextlib.suppress(psutil.Error):
                    if not (looks := (looks + 1) % 50):  # Listing them takes a while.
                        family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
                time.sleep(0.01)
            took, printed = time.perf_counter() - start, process.stdout.read()
        shutil.rmtree(self.out)
        if process.returncode:
            raise RuntimeError(f"{words[:6]} failed")
        return printed, took, peak / 1e9

    def whole(self, command):
        return min(self.once(command)[1:] for _ in range(self.repeats))

    def job(self, name, files, repeats=1):
        command = [sys.executable, "-m", "benchmarks.archive_jobs", name, self.out / "a", *files]
        runs = [self.once(command) for _ in range(repeats)]
        return min((float(printed), peak) for printed, _, peak in runs)


def compared(took, peak, theirs):
    peer = ["", ""] if theirs is None else [seconds(theirs), f"{theirs / took:.2f}x"]
    return [seconds(took), *peer, f"{peak:.2f} GB"]


def command_rows(runs, layout, files):
    def cdo(*operators):
        outputs = [runs.out / "a.nc", runs.out / "b.nc"]
        return runs.whole(["cdo", "-s", "trend", *operators, "-cat", "[", *files, "]", *outputs])[0]

    plain = None if layout == "zarr" else cdo()
    rows = {"trend --no-seasonal": plain, "trend": plain}
    if layout == "compressed":
        rows["trend --aggregate year:max"] = cdo("-yearmax")
    for words, theirs in rows.items():
        own = [sys.executable, "-m", "xregr_cli", *words.split(), "-o", runs.out / "a.nc"]
        own += runs.options
        runs.once([*own, *files[:3]])  # Compiles.
        yield f"`xregr {words}`", *compared(*runs.whole([*own, *files]), theirs)


def library_rows(runs, layout, files):
    if layout in ("compressed", "zarr"):
        own, (theirs, _) = runs.job("trend", files, runs.repeats), runs.job("polyfit", files)
        yield "`open_archive`, `trend`", *compared(*own, theirs)


def jobs_rows(runs, layout, files):
    for job in [job for job in JOBS if job != "polyfit"] if layout == "compressed" else ():
        (took, peak), (_, less) = (
            runs.job(job, files[:count]) for count in (len(files), max(len(files) // 4, 2))
        )
        yield job, seconds(took), f"{peak:.2f} GB", f"{less:.2f} GB"


def graphs():
    data = da.zeros((36_500, 180, 360), chunks=(1, 180, 360), dtype="float32")
    time_axis = xr.date_range("1900", periods=36_500, calendar="noleap")
    y = xr.DataArray(data, {"time": time_axis}, ["time", "lat", "lon"])
    jobs = {
        "trend(seasonal=False)": lambda: xregr.trend(y, seasonal=False),
        "trend": lambda: xregr.trend(y),
        "detrend": lambda: xregr.detrend(y),
    }
    for name, job in jobs.items():
        print(f"- Graph of `{name}` on 36,500 one-step chunks: {seconds(best_time(job))}")


def main(
    layouts=tuple(LAYOUTS)[:2], tables=TABLES[:2], gb=4.0, grid=(192, 384), repeats=3, workers=None
):
    years = max(math.ceil(gb * 1e9 / (4 * 365 * math.prod(grid))), 2)
    makers = {"command": command_rows, "library": library_rows, "jobs": jobs_rows}
    rows = {table: [] for table in makers if table in tables}
    with tempfile.TemporaryDirectory() as scratch:
        runs = Runs(Path(scratch), repeats, workers)
        for layout in layouts if rows else ():
            files = write_archive(Path(scratch, layout), layout, years, grid)
            for table, found in rows.items():
                for row in makers[table](runs, layout, files):
                    found.append(f"| {' | '.join([layout, *row])} |")
                    print(found[-1], file=sys.stderr)
            shutil.rmtree(Path(scratch, layout))
    print(f"{years} years of 365 x {grid[0]} x {grid[1]} values\n")
    for table, found in rows.items():
        rule = "|---" * (HEADERS[table].count("|") + 1)
        print(f"| {HEADERS[table]} |", f"{rule}|", *found, "", sep="\n")
    if "graphs" in tables:
        graphs()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, help="by default the first two")
    parser.add_argument("--tables", nargs="+", choices=TABLES, help="by default the first two")
    parser.add_argument("--gb", type=float, help="the size as float32; by default 4")
    parser.add_argument("--grid", type=int, nargs=2, help="by default 192 384")
    parser.add_argument("--repeats", type=int, help="runs to take the best of; by default 3")
    parser.add_argument("--workers", type=int, help="for the command; by default its own")
    main(**vars(parser.parse_args()))
