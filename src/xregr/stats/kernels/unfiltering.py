"""Kernels on the bytes of a stored chunk."""

from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import bare_kernel


@bare_kernel
def interleave(planes: Array, start: int, out: Array) -> None:
    """Fill `out` with the values from `start` on. Plane j holds byte j of every value."""
    width, count = len(planes), len(out) // len(planes)
    # Fixed widths, and places that cannot be negative, compile to SIMD instructions.
    first = max(start, 0)
    if width == 2:
        for i in range(count):
            out[2 * i], out[2 * i + 1] = planes[0, first + i], planes[1, first + i]
    elif width == 4:
        for i in range(count):
            for j in range(4):
                out[4 * i + j] = planes[j, first + i]
    else:
        for i in range(count):
            for j in range(8):
                out[8 * i + j] = planes[j, first + i]


@bare_kernel
def fletcher(values: Array) -> tuple[int, int]:
    """Fletcher's two sums of big-endian 16-bit words, modulo 65535."""
    total = weighted = 0
    words = len(values) // 2
    for start in range(0, words, 2**16):
        for i in range(start, min(start + 2**16, words)):
            total += 256 * int(values[2 * i]) + int(values[2 * i + 1])
            weighted += total
        total, weighted = total % 65535, weighted % 65535
    if len(values) % 2:
        total += 256 * int(values[-1])
        weighted += total
    return total % 65535, weighted % 65535
