"""Theil-Sen with Mann-Kendall, and the rank correlations."""

import subprocess
import sys

import numpy as np
import xskillscore as xs
from scipy import stats

import xregr
from benchmarks.synthetic import grid, index, station
from benchmarks.timing import best_time, compare, header, seconds

#: In a process of its own, and by resident size, which counts what the kernels allocate too.
STATION_MEMORY = """
import threading, psutil, xregr
from benchmarks.synthetic import station
y, process, done = station({days}), psutil.Process(), threading.Event()
xregr.trend(y[:99], method="theil-sen")
sizes = [process.memory_info().rss]
def watch():
    while not done.wait(0.0005):
        sizes.append(process.memory_info().rss)
threading.Thread(target=watch).start()
xregr.trend(y, method="theil-sen", seasonal={seasonal})
done.set()
print(max(sizes) - sizes[0])
"""


def ocean(steps, cells, **options):
    """A grid with data in every cell, so that times per cell are not flattered by land."""
    y = grid(steps, 2, cells, **options).stack(cell=["lat", "lon"], create_index=False)
    return y.dropna("cell", how="all")[:, :cells].copy()


def sen(y, seasonal=False):
    return lambda: xregr.trend(y, method="theil-sen", seasonal=seasonal)


def scipy_loop(y, cells, *functions):
    columns = y.values[:, :cells].T.astype(np.float64)
    return lambda: [function(column) for column in columns for function in functions]


def compare_sen(name, y, seasonal=False):
    """The time a cell. scipy is timed on a few cells, and has no seasonal form."""
    steps, sampled = np.arange(len(y)), 10
    loop = scipy_loop(y, sampled, stats.theilslopes, lambda v: stats.kendalltau(steps, v))
    peer = {"scipy `theilslopes` + `kendalltau`": loop}
    title = f"Theil-Sen{name}, {len(y)} x {y.shape[1]:,}"
    return compare(title, sen(y, seasonal), peer, y.shape[1] / sampled) / y.shape[1]


def main(cells=10_000, days=56_520):
    header()
    compare_sen("", ocean(70, 2 * cells))
    y = ocean(1200, cells // 5)
    per_cell = {False: compare_sen("", y), True: compare_sen(", seasonal", y, True)}
    compare_sen(", many ties", (3 * y).round())

    for note, gaps in [("", 0), (", 5% gaps", 0.05)]:
        y = ocean(1200, cells, gaps=gaps)
        x = index(y)
        compare(
            f"Spearman, 1200 x {cells:,}{note}",
            lambda y=y, x=x: y.regr.corr(x, method="spearman"),
            {"xskillscore": lambda y=y, x=x, g=gaps: xs.spearman_r(y, x, "time", skipna=bool(g))},
        )
    y = ocean(1200, cells)
    peer = {"scipy `kendalltau`": scipy_loop(y, 20, lambda v: stats.kendalltau(x.values, v))}
    title = f"Kendall, 1200 x {cells:,}"
    compare(title, lambda: y.regr.corr(x, method="kendall"), peer, cells / 20)

    print()
    for seasonal, one_cell in per_cell.items():
        took = best_time(sen(station(days), seasonal))
        script = STATION_MEMORY.format(days=days, seasonal=seasonal)
        extra = int(subprocess.check_output([sys.executable, "-c", script])) / 1e6
        print(
            f"- Theil-Sen on a {days:,}-day station, `seasonal={seasonal}`: {seconds(took)}, or "
            f"{took / one_cell:.0f} times a 1200-step cell of the grid above, and {extra:.0f} MB "
            f"more"
        )
