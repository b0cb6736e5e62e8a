"""The kernel behind `describe`: sums of powers, and extremes."""

import numpy as np

from xregr.stats.core.lane_layout import LANES
from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import kernel
from xregr.stats.kernels.lanes import differs, get, prefetch, put, read, where

#: Residuals of a pack handled at a time, with its sums in registers.
RUN = 16


@kernel
def add_powers(
    source: Array, fills: Array, samples: int, cells: int, panel: int, sums: Array
) -> None:
    """Fill in (pack, 8, lane): the sums of powers 0 to 4 about a centre, that centre (a cell's
    first valid sample), the minimum and the maximum. `source` is as in `sums.accumulate`."""
    sums[:], sums[:, 6], sums[:, 7] = 0, np.inf, -np.inf
    origin, sample_stride, stride, itemsize = source[0], source[1], source[2], source[3]
    for first_pack in range(0, len(sums), panel):
        for start in range(0, samples, RUN):
            for pack in range(first_pack, min(first_pack + panel, len(sums))):
                count, first, second = (
                    get(sums, (pack, 0)),
                    get(sums, (pack, 1)),
                    get(sums, (pack, 2)),
                )
                third, fourth, centre = (
                    get(sums, (pack, 3)),
                    get(sums, (pack, 4)),
                    get(sums, (pack, 5)),
                )
                low, high = get(sums, (pack, 6)), get(sums, (pack, 7))
                for row in range(start, min(start + RUN, samples)):
                    address = origin + row * sample_stride + pack * LANES * stride
                    prefetch(address + 2 * LANES * itemsize)
                    value = read(address, stride, cells - pack * LANES, itemsize)
                    value = where(differs(value, fills[0]), value, np.nan)
                    present = differs(value, fills[1])
                    value = where(present, value, np.nan)
                    low, high = where(low > value, value, low), where(value > high, value, high)
                    centre = where(count > 0, centre, value)
                    deviation = where(present, value - centre, 0)
                    square = deviation * deviation
                    count += where(present, 1, 0)
                    first += deviation
                    second += square
                    third += square * deviation
                    fourth += square * square
                for k, total in enumerate((count, first, second, third, fourth, centre, low, high)):
                    put(sums, (pack, k), total)
