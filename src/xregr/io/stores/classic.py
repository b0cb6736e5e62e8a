"""Where the variables of a NetCDF-3 file lie."""

import contextlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from xregr.io.stores.netcdf import Address
from xregr.io.stores.plain import Plain, packed_strides
from xregr.io.stores.store import Store

#: A variable's first byte, and the bytes from one of its records to the next if it has records.
Placement = tuple[int, int]

_LONGEST_NAME = 256
#: Bytes in a value, for each of the format's type codes.
_SIZES = dict(enumerate([1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8], start=1))


def layouts(path: Path) -> dict[str, Placement]:
    """By name. Refuses a file that was cut short, which the netCDF library reads as zeros."""
    with path.open("rb") as file:
        found, needed = _Header(file, version=file.read(4)[3]).read()
    if (size := path.stat().st_size) < needed:
        raise ValueError(f"truncated: it has {size} of the {needed} bytes that its header promises")
    return found


@contextlib.contextmanager
def opened(address: Address, dtype: np.dtype[Any], layout: Placement) -> Iterator[Store]:
    offset, record = layout
    first, *rest = packed_strides(address.shape, dtype.itemsize)
    with address.open() as file:
        yield Plain(file, offset, address.shape, dtype.newbyteorder(">"), (record or first, *rest))


def _padded(size: int) -> int:
    return size + -size % 4


class _Header:
    def __init__(self, file: BinaryIO, version: int) -> None:
        self._file = file
        self._count_width = 8 if version == 5 else 4
        self._offset_width = 4 if version == 1 else 8

    def read(self) -> tuple[dict[str, Placement], int]:
        """Each variable's layout, and where the last of them ends."""
        # A streamed file has -1 records, which asks nothing of its size.
        records = self._number(self._count_width, signed=True)
        lengths = list(self._list(self._count).values())
        self._list(self._attribute)
        variables, sizes, in_records = self._list(self._variable), {}, []
        for name, (dims, itemsize, _) in variables.items():
            shape = [lengths[dim] for dim in dims]
            sizes[name] = math.prod(size or 1 for size in shape) * itemsize
            in_records += [name] if shape[:1] == [0] else []
        stride = sum(_padded(sizes[name]) if in_records[1:] else sizes[name] for name in in_records)
        found = {
            name: (start, stride * (name in in_records)) for name, (*_, start) in variables.items()
        }
        ends = [
            start + (records - 1) * record + sizes[name]
            for name, (start, record) in found.items()
            if records > 0 or not record
        ]
        return found, max(ends, default=0)

    def _number(self, width: int, signed: bool = False) -> int:
        if len(digits := self._file.read(width)) < width:
            raise ValueError("truncated within its header")
        return int.from_bytes(digits, "big", signed=signed)

    def _count(self) -> int:
        return self._number(self._count_width)

    def _list(self, read_item: Callable[[], Any]) -> dict[str, Any]:
        """A tag and a count, then items that each begin with a name."""
        self._number(4)
        items = {}
        for _ in range(self._count()):
            length = self._count()
            name = self._file.read(_padded(min(length, _LONGEST_NAME)))[:length]
            items[name.decode(errors="replace")] = read_item()
        return items

    def _attribute(self) -> None:
        itemsize = _SIZES[self._number(4)]
        self._file.seek(_padded(self._count() * itemsize), 1)

    def _variable(self) -> tuple[list[int], int, int]:
        dims = [self._count() for _ in range(self._count())]
        self._list(self._attribute)
        itemsize = _SIZES[self._number(4)]
        self._count()  # Its size, which overflows for large variables.
        return dims, itemsize, self._number(self._offset_width)
