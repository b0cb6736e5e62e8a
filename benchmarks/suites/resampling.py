"""The bootstrap and the permutation test."""

import numpy as np
import xskillscore as xs

import xregr
from benchmarks.suites.ranks import ocean
from benchmarks.synthetic import index
from benchmarks.timing import compare, header

#: The peer is timed on this many resamples.
SAMPLED = 20


def linslope_loop(y, x, replace):
    """Slopes alone, from resampled pairs or else from a shuffled x."""
    rng, gaps = np.random.default_rng(0), bool(y.isnull().any())
    y, x = y.drop_vars("time"), x.drop_vars("time")

    def slopes():
        rows = rng.choice(len(x), len(x), replace=replace)
        return xs.linslope(x[rows], y[rows] if replace else y, "time", skipna=gaps)

    return {"a loop of xskillscore `linslope`": lambda: [slopes() for _ in range(SAMPLED)]}


def main(cells=5000, count=1000):
    header()
    for verb, note, gaps in [
        (xregr.bootstrap, "", 0),
        (xregr.bootstrap, ", 5% gaps", 0.05),
        (xregr.permutation_test, "", 0),
        (xregr.permutation_test, ", 5% gaps", 0.05),
    ]:
        y = ocean(480, cells, gaps=gaps)
        x = index(y)
        compare(
            f"`{verb.__name__}`, {count:,} resamples of 480 x {cells:,}{note}",
            lambda verb=verb, y=y, x=x: verb(y, x, n_resamples=count, seed=0),
            linslope_loop(y, x, replace=verb is xregr.bootstrap),
            count / SAMPLED,
        )
