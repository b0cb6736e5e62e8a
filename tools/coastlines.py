"""Packs Natural Earth's coastlines for the maps. It needs pyshp, which cartopy installs.

micromamba create -p ./ne -c conda-forge cartopy_offlinedata=0.25
python tools/coastlines.py ne/share/cartopy/shapefiles/natural_earth/physical
"""

import sys
from pathlib import Path

import numpy as np
import shapefile

from xregr.plots.coastlines import FILE, SCALES, STEPS_A_DEGREE


def packed(path):
    """The steps from each point to the next, which compress well, and each line's length."""
    with shapefile.Reader(path) as reader:
        lines = [
            line for shape in reader.shapes() for line in np.split(shape.points, shape.parts[1:])
        ]
    points = np.round(np.concatenate(lines) * STEPS_A_DEGREE).astype(np.int16)
    # A step that overflows wraps around, and so does the sum that undoes it.
    return np.diff(points.T, prepend=np.int16(0)), np.array([len(line) for line in lines], np.int32)


def main(folder):
    arrays = {}
    for scale in SCALES:
        steps, lengths = packed(folder / f"ne_{scale}_coastline.shp")
        arrays |= {f"steps_{scale}": steps, f"lengths_{scale}": lengths}
    np.savez_compressed(FILE, **arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
