"""A video's pixel data, which DICOM may cut into fragments."""

import io
import os
from bisect import bisect_right
from itertools import accumulate
from typing import Any, BinaryIO

from pydicom.encaps import parse_basic_offsets, parse_fragments

ITEM_HEADER_BYTES = 8


class Fragments(io.RawIOBase):
    """Encapsulated pixel data as the one stream that was cut into it (PS3.5 8.2.5), read in place."""

    def __init__(self, file: BinaryIO) -> None:
        parse_basic_offsets(file)
        self._file, self._position = file, 0
        self._offsets = [offset + ITEM_HEADER_BYTES for offset in parse_fragments(file)[1]]
        self._starts = [0, *accumulate(map(self._length_before, self._offsets))]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._starts[-1])[whence])
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._starts[-1]:
            return 0
        fragment = bisect_right(self._starts, self._position) - 1
        self._file.seek(self._offsets[fragment] + self._position - self._starts[fragment])
        data = self._file.read(min(len(buffer), self._starts[fragment + 1] - self._position))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _length_before(self, offset: int) -> int:
        self._file.seek(offset - 4)
        return int.from_bytes(self._file.read(4), "little")
