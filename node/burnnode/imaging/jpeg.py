"""The markers of a JPEG or JPEG-LS stream (ITU-T T.81 annex B), and the quick way to decode one."""

import re
import struct
from dataclasses import dataclass
from functools import partial
from typing import cast

import simplejpeg

from burnnode.api import Pixels
from burnnode.dicom.unreadable import UnreadableImage

START, END = b"\xff\xd8", b"\xff\xd9"
BASELINE, LOSSLESS, JPEG_LS = 0xC0, 0xC3, 0xF7
FRAME_MARKERS = {*range(0xC0, 0xD0), JPEG_LS} - {0xC4, 0xC8, 0xCC}
SCAN, JFIF, EXIF, ICC, ADOBE = 0xDA, 0xE0, 0xE1, 0xE2, 0xEE
METADATA_MARKERS = {*range(0xE0, 0xF0), 0xFE}
MAX_SEGMENTS = 4096
MAX_SCANS = 1000  # each scan of a progressive JPEG is a pass over the whole image

_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_DECLARE_RGB = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x00"


@dataclass(frozen=True)
class Jpeg:
    """A stream, split at its first scan. `segments` are the markers before it, each with its content."""

    segments: list[tuple[int, bytes]]
    scans: memoryview
    process: int
    bits: int
    rows: int
    columns: int
    components: bytes  # three bytes each: identifier, sampling factors, table

    @classmethod
    def parse(cls, data: bytes) -> "Jpeg":
        segments: list[tuple[int, bytes]] = []
        position = len(START)
        while data.startswith(START) and len(segments) < MAX_SEGMENTS:
            if not (found := _MARKER.search(data, position)):
                break
            marker, start = found[0][1], found.end()
            if marker == SCAN:
                for process, frame in segments:
                    if process in FRAME_MARKERS and len(frame) >= 9:
                        bits, rows, columns = struct.unpack_from(">BHH", frame)
                        scans = memoryview(data)[found.start() :]
                        return cls(segments, scans, process, bits, rows, columns, frame[6:])
                break
            position = start + int.from_bytes(data[start : start + 2])
            segments.append((marker, data[start + 2 : position]))
        raise UnreadableImage("the JPEG stream is damaged or cut short before its image; export it again")

    @property
    def channels(self) -> int:
        return len(self.components) // 3

    @property
    def icc_profile(self) -> bytes | None:
        # Each part starts with its number and the number of parts.
        return b"".join(part[2:] for part in sorted(self._metadata(ICC, b"ICC_PROFILE\0"))) or None

    @property
    def exif(self) -> bytes:
        return next(iter(self._metadata(EXIF, b"Exif\0\0")), b"")

    def holds_rgb(self, declared_rgb: bool = False) -> bool:
        """RGB or YCbCr? The stream's own evidence outranks a DICOM header's, which is often wrong."""
        if self.components[::3].upper() == b"RGB":
            return True
        if self._metadata(JFIF, b"JFIF\0") or len(set(self.components[1::3])) > 1:
            return False
        if adobe := self._metadata(ADOBE, b"Adobe"):
            return adobe[0][:7].endswith(
                b"\0"
            )  # its colour transform; some writers leave out fields before it
        return declared_rgb

    def without_metadata(self) -> bytes | None:
        """The image alone, less what phones append to it. None unless it is one scan that ends properly."""
        after = _MARKER.search(self.scans, 2)
        return self._join(self.scans[: after.end()]) if after and after[0] == END else None

    def decode(self, declared_rgb: bool = False) -> Pixels:
        """An 8-bit stream: lossy colour as RGB, anything else as stored.

        Decoding is strict, because a lenient decoder paints whatever is missing grey.
        """
        as_stored = self.channels == 3 and (self.process == LOSSLESS or self.holds_rgb(declared_rgb))
        stream = self._join(self.scans, _DECLARE_RGB if as_stored else b"")
        if self.process != BASELINE and stream.count(b"\xff\xda") > MAX_SCANS:
            raise UnreadableImage(f"the JPEG stream has more than the limit of {MAX_SCANS} scans")
        decode = partial(simplejpeg.decode_jpeg, stream, "RGB" if self.channels == 3 else "GRAY")
        try:
            return cast(Pixels, decode(strict=True))
        except ValueError as error:
            if _is_only_padding(str(error), stream):
                return cast(Pixels, decode(strict=False))
            raise UnreadableImage(
                f"the JPEG stream is damaged or cut short ({error}); export it again"
            ) from None

    def _metadata(self, marker: int, name: bytes) -> list[bytes]:
        return [
            data[len(name) :] for found, data in self.segments if found == marker and data.startswith(name)
        ]

    def _join(self, scans: memoryview, declaration: bytes = b"") -> bytes:
        tables = [
            struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data
            for marker, data in self.segments
            if marker not in METADATA_MARKERS
        ]
        if self.process != BASELINE:
            return b"".join([START, declaration, *tables, scans])
        # Some phones leave the scan header's last three bytes zero. In baseline they have only one value.
        end = 2 + int.from_bytes(scans[2:4])
        return b"".join([START, declaration, *tables, scans[: end - 3], b"\x00\x3f\x00", scans[end:]])


def _is_only_padding(complaint: str, stream: bytes) -> bool:
    """Frame grabbers fill up with zeros before the end marker. Any other surplus is a sign of damage."""
    surplus = re.search(r"(\d+) extraneous bytes before marker 0xd9", complaint)
    return bool(surplus and bytes(int(surplus[1])) + END in stream)
