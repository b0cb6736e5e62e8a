"""Undoes HDF5's usual filters, without the GIL. Each takes and gives an array of bytes."""

from collections.abc import Callable

import deflate
import numpy as np

from xregr.io.stores.plain import as_bytes
from xregr.stats.core.statistic import Array
from xregr.stats.kernels.jit import kernel

_CHECKSUM_BYTES = 4


def inflate(stored: Array, room: Array) -> Array:
    try:
        return np.frombuffer(
            deflate.zlib_decompress(stored, room.nbytes + _CHECKSUM_BYTES), np.uint8
        )
    except deflate.DeflateError:
        raise ValueError("does not decompress") from None


def unshuffle(stored: Array, room: Array) -> Array:
    if (itemsize := room.itemsize) == 1:
        return stored
    fits = len(stored) == room.nbytes and not np.may_share_memory(stored, room)
    restored = as_bytes(room) if fits else np.empty_like(stored)
    whole = len(stored) // itemsize * itemsize
    _interleave(stored[:whole].reshape(itemsize, -1), restored)
    restored[whole:] = stored[whole:]
    return restored


def verify(stored: Array, _: Array) -> Array:
    values = stored[:-_CHECKSUM_BYTES]
    expected = np.frombuffer(stored[-_CHECKSUM_BYTES:].tobytes(), "<u2") % 65535
    if _fletcher(values) != tuple(expected):
        raise ValueError("fails its checksum")
    return values


#: By the number that HDF5 gives each filter. Each may use `room`, an array like the chunk's.
UNDO: dict[int, Callable[[Array, Array], Array]] = {1: inflate, 2: unshuffle, 3: verify}


@kernel
def _interleave(planes: Array, out: Array) -> None:
    """Plane j holds byte j of every value. Fixed widths compile to SIMD instructions."""
    width, count = planes.shape
    if width == 2:
        for i in range(count):
            out[2 * i], out[2 * i + 1] = planes[0, i], planes[1, i]
    elif width == 4:
        for i in range(count):
            for j in range(4):
                out[4 * i + j] = planes[j, i]
    else:
        for i in range(count):
            for j in range(8):
                out[8 * i + j] = planes[j, i]


@kernel
def _fletcher(values: Array) -> tuple[int, int]:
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
