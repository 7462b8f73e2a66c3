"""Writing a large PNG quickly. Pillow and OpenCV deflate with zlib, which takes five times as long."""

import struct
from pathlib import Path

import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

BAND_ROWS = 64
GREY, RGB = 0, 2  # colour types
UP = 2  # the filter that stores each row as its difference from the one above


def write_png(pixels: NDArray[np.uint8], path: Path) -> None:
    """Grey or RGB, with no metadata."""
    height, width = pixels.shape[:2]
    rows, deflate = pixels.reshape(height, -1), isal_zlib.compressobj(1)
    above = np.zeros_like(rows[0])
    header = struct.pack(">IIBBBBB", width, height, 8, RGB if pixels.ndim == 3 else GREY, 0, 0, 0)
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", header))
        for top in range(0, height, BAND_ROWS):
            band = rows[top : top + BAND_ROWS]
            lines = np.empty((len(band), 1 + len(above)), np.uint8)
            lines[:, 0], lines[0, 1:], above = UP, band[0] - above, band[-1]
            np.subtract(band[1:], band[:-1], out=lines[1:, 1:])
            if deflated := deflate.compress(lines.data):
                file.write(_chunk(b"IDAT", deflated))
        file.write(_chunk(b"IDAT", deflate.flush()) + _chunk(b"IEND", b""))


def _chunk(kind: bytes, data: bytes) -> bytes:
    return len(data).to_bytes(4) + kind + data + isal_zlib.crc32(data, isal_zlib.crc32(kind)).to_bytes(4)
