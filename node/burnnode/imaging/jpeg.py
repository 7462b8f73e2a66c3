"""The markers of a JPEG or JPEG-LS stream (ITU-T T.81 annex B), and the quick way to decode one."""

import re
import struct
from dataclasses import dataclass
from io import BytesIO
from typing import cast

import numpy as np
import simplejpeg
from PIL.JpegImagePlugin import JpegImageFile
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from burnnode.api import Pixels
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.exif import Exif

START, END = b"\xff\xd8", b"\xff\xd9"
BASELINE, PROGRESSIVE, LOSSLESS, JPEG_LS = 0xC0, 0xC2, 0xC3, 0xF7
FRAME_MARKERS = {*range(0xC0, 0xD0), JPEG_LS} - {0xC4, 0xC8, 0xCC}
SCAN, JFIF, EXIF, ICC, ADOBE = 0xDA, 0xE0, 0xE1, 0xE2, 0xEE
METADATA_MARKERS = {*range(0xE0, 0xF0), 0xFE}
BETWEEN_SCANS = {SCAN, 0xC4, 0xDB, 0xDD, *METADATA_MARKERS}
USUAL_SAMPLING = {b"\x11\x11\x11", b"\x21\x11\x11", b"\x12\x11\x11", b"\x22\x11\x11"}
MAX_STRAY_BYTES = 16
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
    def parse(cls, data: bytes) -> Jpeg:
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
    def profile(self) -> bytes | None:
        # Each part starts with its number and the number of parts.
        embedded = b"".join(part[2:] for part in sorted(self._metadata(ICC, b"ICC_PROFILE\0")))
        return embedded or (Exif.of(self.exif).profile if self.exif else None)

    @property
    def exif(self) -> bytes:
        return next(iter(self._metadata(EXIF, b"Exif\0\0")), b"")

    @property
    def is_jfif(self) -> bool:
        return bool(self._metadata(JFIF, b"JFIF\0"))

    @property
    def has_usual_sampling(self) -> bool:
        return self.components[1::3] in USUAL_SAMPLING

    def holds_rgb(self, declared_rgb: bool = False) -> bool:
        """RGB or YCbCr? The stream's own evidence outranks a DICOM header's, which is often wrong."""
        if self.components[::3].upper() == b"RGB":
            return True
        if self.is_jfif or len(set(self.components[1::3])) > 1:
            return False
        if adobe := self._metadata(ADOBE, b"Adobe"):
            # Its colour transform. Some writers leave out fields before it.
            return adobe[0][:7].endswith(b"\0")
        # Exif allows only YCbCr, and only chroma is given a quantization table of its own.
        return declared_rgb and not self.exif and len(set(self.components[2::3])) == 1

    def without_metadata(self) -> bytes | None:
        """The image alone, less what phones append to it. None unless it is one scan that ends properly."""
        after = _MARKER.search(self.scans, 2)
        return self._join(self.scans[: after.end()]) if after and after[0] == END else None

    def decode(self, declared_rgb: bool = False, halved: bool = False) -> Pixels:
        """An 8-bit stream: lossy colour as RGB, anything else as stored.

        Decoding is strict, because a lenient decoder paints whatever is missing grey.
        """
        as_stored = self.channels == 3 and (self.process == LOSSLESS or self.holds_rgb(declared_rgb))
        declaration = _DECLARE_RGB if as_stored else b""
        stream = self._join(self.scans, declaration)
        if self.process != BASELINE and stream.count(b"\xff\xda") > MAX_SCANS:
            raise UnreadableImage(f"the JPEG stream has more than the limit of {MAX_SCANS} scans")
        try:
            return self._decode(stream, halved, strict=True)
        except ValueError as error:
            message = str(error)
        end = self._end_of_scans()
        stream = self._join(self.scans[:end], declaration)
        try:
            if "subsampling" in message and not halved:
                return _decode_any_sampling(stream)
            return self._decode(stream + END, halved, strict=True)
        except ValueError as error:
            if _is_harmless_surplus(str(error), stream, has_end_marker=self.scans[end : end + 2] == END):
                return self._decode(stream + END, halved, strict=False)
            raise UnreadableImage(
                f"the JPEG stream is damaged or cut short ({error}); export it again"
            ) from None

    def _decode(self, stream: bytes, halved: bool, strict: bool) -> Pixels:
        size = {"min_height": -(-self.rows // 2), "min_width": -(-self.columns // 2)} if halved else {}
        model = "RGB" if self.channels == 3 else "GRAY"
        return cast(Pixels, simplejpeg.decode_jpeg(stream, model, strict=strict, **size))

    def _end_of_scans(self) -> int:
        """Where the end marker is, or should be at the latest."""
        several = self.process == PROGRESSIVE or self.scans[4:5] != bytes([self.channels])
        position = 0
        while True:
            position += 2 + int.from_bytes(self.scans[position + 2 : position + 4])
            if not (found := _MARKER.search(self.scans, position)):
                return len(self.scans)
            position = found.start()
            if not several or found[0][1] not in BETWEEN_SCANS:
                return position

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


def compress(pixels: Pixels, quality: int, subsampling: str) -> bytes:
    return simplejpeg.encode_jpeg(pixels, quality, colorsubsampling=subsampling)


def describe_jpeg(dataset: Dataset, rows: int, columns: int) -> None:
    """Say that the pixel data is baseline JPEG in YCbCr."""
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    dataset.PhotometricInterpretation = "YBR_FULL_422"  # whatever the subsampling: PS3.3 C.8.12.1.1.1
    dataset.Rows, dataset.Columns = rows, columns
    dataset.LossyImageCompression, dataset.LossyImageCompressionMethod = "01", "ISO_10918_1"


def set_jpeg(dataset: Dataset, stream: bytes, rows: int, columns: int) -> None:
    describe_jpeg(dataset, rows, columns)
    dataset.add_new("PixelData", "OB", encapsulate([stream]))
    dataset["PixelData"].is_undefined_length = True


def _is_harmless_surplus(message: str, stream: bytes, has_end_marker: bool) -> bool:
    """Whether every block was read, and what is left over is padding or a phone's trailer.

    Much else before an end marker means that damage has put the decoder out of step.
    """
    if not (found := re.search(r"(\d+) extraneous bytes before marker 0xd9", message)):
        return False
    surplus = int(found[1])
    return not has_end_marker or surplus <= MAX_STRAY_BYTES or stream.endswith(bytes(surplus))


def _decode_any_sampling(stream: bytes) -> Pixels:
    """Pillow is lenient. But if blocks are missing, its picture depends on what follows the stream."""
    first, second = (np.array(JpegImageFile(BytesIO(stream + it * 256 + END))) for it in (b"\0", b"\xaa"))
    if not np.array_equal(first, second):
        raise ValueError("it lacks blocks")
    return first
