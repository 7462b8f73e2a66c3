"""DICOM's run-length encoding (PS3.5 annex G). pydicom's decoder is slow, and sets no bound on its output."""

import struct
from itertools import pairwise
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from burnnode.dicom.unreadable import UnreadableImage


def decode_rle(stream: bytes, rows: int, columns: int, channels: int, sample_bytes: int) -> NDArray[Any]:
    """Samples of shape (rows, columns, channels)."""
    count, *offsets = struct.unpack_from("<16L", stream)
    if count != channels * sample_bytes:
        raise UnreadableImage(
            f"the RLE data has {count} segments, not {channels * sample_bytes}; export it again"
        )
    size, padding = rows * columns, max(4, min(rows, columns))
    planes = np.empty((size, count), np.uint8)
    for index, (start, end) in enumerate(pairwise([*offsets[:count], len(stream)])):
        plane = _unpack(stream[start:end], size)
        if plane is None or (index == 0 and _unpack(stream[start:end], size + padding) is not None):
            raise UnreadableImage(
                "the RLE data is cut short, or Rows and Columns disagree with it; export it again"
            )
        planes[:, index] = plane
    return planes.view(f">u{sample_bytes}").reshape(rows, columns, channels)


def _unpack(segment: bytes, size: int) -> NDArray[np.uint8] | None:
    """None if it holds fewer bytes. The scheme is TIFF's PackBits."""
    try:
        return np.asarray(PIL.Image.frombytes("L", (size, 1), segment, "packbits", "L"))[0]
    except ValueError:
        return None
