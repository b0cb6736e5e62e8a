"""Undoes HDF5's usual filters, without the GIL. Each takes and gives an array of bytes."""

from collections.abc import Callable

import deflate
import numpy as np

from xregr.io.stores.plain import as_bytes
from xregr.stats.core.statistic import Array

_CHECKSUM_BYTES = 4


def inflate(stored: Array, room: Array, _: range) -> Array:
    try:
        return np.frombuffer(
            deflate.zlib_decompress(stored, room.nbytes + _CHECKSUM_BYTES), np.uint8
        )
    except deflate.DeflateError:
        raise ValueError("does not decompress") from None


def unshuffle(stored: Array, room: Array, wanted: range) -> Array:
    from xregr.stats.kernels.unfiltering import interleave

    if (itemsize := room.itemsize) == 1:
        return stored
    fits = len(stored) == room.nbytes and not np.may_share_memory(stored, room)
    restored = as_bytes(room) if fits else np.empty_like(stored)
    whole = len(stored) // itemsize * itemsize
    start, stop = (wanted.start * itemsize, wanted.stop * itemsize) if fits else (0, whole)
    interleave(stored[:whole].reshape(itemsize, -1), start // itemsize, restored[start:stop])
    restored[whole:] = stored[whole:]
    return restored


def verify(stored: Array, *_: object) -> Array:
    from xregr.stats.kernels.unfiltering import fletcher

    values = stored[:-_CHECKSUM_BYTES]
    expected = np.frombuffer(stored[-_CHECKSUM_BYTES:].tobytes(), "<u2") % 65535
    if fletcher(values) != tuple(expected):
        raise ValueError("fails its checksum")
    return values


#: By the number that HDF5 gives each filter. Each may use `room`, an array like the chunk's, and
#: need give only the `wanted` of its values.
UNDO: dict[int, Callable[[Array, Array, range], Array]] = {1: inflate, 2: unshuffle, 3: verify}
