"""Decoding frames that are each stored by themselves, in any transfer syntax and colour model."""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels import apply_color_lut, get_decoder

from burnnode.api import Pixels
from burnnode.dicom.attributes import text, whole_number
from burnnode.dicom.header import UNDEFINED_LENGTH, uncompressed_size
from burnnode.dicom.parser import Bulk
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.colour import grey_refusal, to_srgb, ybr_to_rgb
from burnnode.imaging.jpeg import JPEG_LS, LOSSLESS, Jpeg
from burnnode.imaging.limits import require_size
from burnnode.imaging.rle import decode_rle

JPEG_2000_START = b"\xff\x4f\xff\x51"
PALETTE = "PALETTE COLOR"
COLOUR_MODELS = {"RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT", PALETTE}
TRANSFER_SYNTAXES = [
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.JPEGBaseline8Bit,
    uid.JPEGExtended12Bit,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEGLSNearLossless,
    uid.JPEG2000Lossless,
    uid.JPEG2000,
    uid.RLELossless,
]


class Stills:
    """The frames of an object in which each is stored by itself."""

    def __init__(self, header: Dataset, bulk: Bulk, syntax: uid.UID) -> None:
        self.header, self.bulk, self.syntax = header, bulk, syntax
        self.count = whole_number(header, "NumberOfFrames", 1)
        self.rows, self.columns = whole_number(header, "Rows"), whole_number(header, "Columns")
        self.colour_model = text(header, "PhotometricInterpretation").upper()
        self.channels = 1 if self.colour_model == PALETTE else 3
        self.bits_allocated = whole_number(header, "BitsAllocated", 8)
        self.bits = whole_number(header, "BitsStored", self.bits_allocated)
        self.planar = whole_number(header, "PlanarConfiguration")
        profile = header.get("ICCProfile")
        self.profile = profile if isinstance(profile, bytes) else None
        self._require_supported()

    def decode(self, indices: list[int]) -> Iterator[tuple[int, Pixels]]:
        if not self.syntax.is_encapsulated:
            for index in indices:
                yield index, to_srgb(self._to_rgb(self._uncompressed(index)), self.profile)
            return
        for index, stream in enumerate(generate_frames(self.bulk.stream, number_of_frames=self.count)):
            if index in indices:
                yield index, self._decompress(stream)
            if index == indices[-1]:
                return
        raise UnreadableImage(
            f"the pixel data holds fewer than the {self.count} frames that its header states"
        )

    def _require_supported(self) -> None:
        if self.syntax not in TRANSFER_SYNTAXES:
            name = self.syntax.name if self.syntax.is_valid else "unstated"
            raise UnreadableImage(f"its transfer syntax ({name}) cannot be decoded; send it uncompressed")
        if self.syntax.is_encapsulated != (self.bulk.length == UNDEFINED_LENGTH):
            raise UnreadableImage(f"the pixel data is not encoded as {self.syntax.name}, as the file states")
        if self.colour_model.startswith("MONOCHROME"):
            raise grey_refusal()
        if (
            self.colour_model not in COLOUR_MODELS
            or whole_number(self.header, "SamplesPerPixel", self.channels) != self.channels
            or self.bits_allocated not in (8, 16)
            or self.bits > self.bits_allocated
            or whole_number(self.header, "PixelRepresentation")
        ):
            raise UnreadableImage(
                "the pixels are not unsigned RGB, YBR_FULL or palette colour of up to 16 bits; export as RGB"
            )
        require_size(self.rows, self.columns)
        if not self.syntax.is_encapsulated:
            self._require_no_surplus()

    def _require_no_surplus(self) -> None:
        """Too small a Columns would shear the picture without any error."""
        needed = uncompressed_size(self.header)
        if self.bulk.length - needed >= max(4, min(self.rows, self.columns)):
            raise UnreadableImage(
                f"the pixel data has {self.bulk.length:,} bytes, but Rows, Columns and NumberOfFrames "
                f"account for {needed:,}; export it again"
            )

    def _uncompressed(self, index: int) -> NDArray[Any]:
        self.bulk.stream.seek(self.bulk.offset)
        if (self.colour_model, self.bits_allocated, self.bits, self.planar) == (
            "RGB",
            8,
            8,
            0,
        ) and self.syntax.is_little_endian:
            size = self.rows * self.columns * 3  # the usual case needs none of pydicom's copies
            return np.fromfile(self.bulk.stream, np.uint8, size, offset=index * size).reshape(
                self.rows, self.columns, 3
            )
        return self._with_pydicom(self.bulk.stream, index, self.count)

    def _decompress(self, stream: bytes) -> Pixels:
        if self.syntax == uid.RLELossless:
            samples = decode_rle(stream, self.rows, self.columns, self.channels, self.bits_allocated // 8)
            return to_srgb(self._to_rgb(samples), self.profile)
        if self.syntax in uid.JPEG2000TransferSyntaxes:
            return to_srgb(self._decode_jpeg_2000(stream), self.profile)
        return self._decode_jpeg(stream)

    def _decode_jpeg(self, stream: bytes) -> Pixels:
        jpeg = Jpeg.parse(stream)
        self._require_shape(jpeg.rows, jpeg.columns, jpeg.channels)
        if jpeg.process == JPEG_LS:
            pixels = self._to_rgb(self._with_pydicom(encapsulate([stream]), plugin="pyjpegls"), jpeg.bits)
        elif jpeg.process == LOSSLESS and jpeg.bits != 8:
            samples = self._with_pydicom(encapsulate([stream]), plugin="gdcm", bits_stored=jpeg.bits)
            if (samples[-1] == 1 << (jpeg.bits - 1)).all():  # how GDCM fills in what is missing
                raise UnreadableImage("the JPEG stream is cut short; export it again")
            pixels = self._to_rgb(samples, jpeg.bits)
        elif jpeg.bits != 8:
            raise UnreadableImage(f"lossy JPEG of {jpeg.bits} bits cannot be decoded; send it uncompressed")
        elif jpeg.process == LOSSLESS or self.colour_model == PALETTE:
            pixels = self._to_rgb(jpeg.decode(), jpeg.bits)
        else:
            pixels = jpeg.decode(declared_rgb=self.colour_model == "RGB")
        return to_srgb(pixels, self.profile or jpeg.icc_profile)

    def _decode_jpeg_2000(self, stream: bytes) -> Pixels:
        import cv2  # Pillow keeps only 8 bits of a colour sample

        stream = stream[stream.index(JPEG_2000_START) :]  # some senders wrap it in a JP2 file
        right, bottom, left, top, channels, depth = struct.unpack_from(">8x4L16xHB", stream)  # T.800 A.5.1
        self._require_shape(bottom - top, right - left, channels)
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # it warns of every valid stream
        samples = cv2.imdecode(np.frombuffer(stream, np.uint8), cv2.IMREAD_UNCHANGED)
        if samples is None:
            raise UnreadableImage("the JPEG 2000 stream is damaged or cut short; export it again")
        return self._to_rgb(cv2.cvtColor(samples, cv2.COLOR_BGR2RGB) if channels == 3 else samples, depth + 1)

    def _require_shape(self, rows: int, columns: int, channels: int) -> None:
        if (rows, columns) != (self.rows, self.columns):
            raise UnreadableImage(
                f"the compressed image is {columns}x{rows}, but Columns and Rows say "
                f"{self.columns}x{self.rows}, so no mask would lie right on it; export it again"
            )
        if channels == 1 != self.channels:
            raise grey_refusal()
        if channels != self.channels:
            raise UnreadableImage(f"the compressed image has {channels} channels, not {self.channels}")

    def _with_pydicom(
        self, source: Any, index: int = 0, count: int = 1, plugin: str = "", **overrides: int
    ) -> NDArray[Any]:
        layout: dict[str, Any] = {
            "number_of_frames": count,
            "rows": self.rows,
            "columns": self.columns,
            "samples_per_pixel": self.channels,
            "photometric_interpretation": self.colour_model,
            "planar_configuration": self.planar,
            "bits_allocated": self.bits_allocated,
            "bits_stored": self.bits,
            "pixel_representation": 0,
            "correct_unused_bits": self.bits < 8,  # narrowing to 8 bits drops any others
            "pixel_keyword": "PixelData",
            "pixel_vr": self.bulk.vr or "OW",
            **overrides,
        }
        # Raw, because pydicom converts colours in floats, at several times the time and memory.
        decoder = get_decoder(self.syntax)
        return decoder.as_array(source, index=index, raw=True, decoding_plugin=plugin, **layout)[0]

    def _to_rgb(self, samples: NDArray[Any], stream_bits: int = 16) -> Pixels:
        if self.colour_model == PALETTE:
            return self._palette()[samples.reshape(self.rows, self.columns)]
        pixels = _to_8_bits(samples, min(self.bits, stream_bits))
        # A JPEG 2000 decoder has already undone YBR_ICT and YBR_RCT.
        return ybr_to_rgb(pixels) if self.colour_model.startswith("YBR_FULL") else pixels

    def _palette(self) -> Pixels:
        colours = apply_color_lut(np.arange(1 << self.bits_allocated, dtype=np.uint16), self.header)[:, :3]
        # Some writers put 8-bit colours in entries that they declare as 16-bit.
        return _to_8_bits(colours, 16 if colours.max() > 255 else 8)


def _to_8_bits(samples: NDArray[Any], bits: int) -> Pixels:
    if bits > 8:
        samples = samples >> (bits - 8)
    elif bits < 8:
        samples = samples.astype(np.uint16) * 255 // ((1 << bits) - 1)
    return np.require(samples, np.uint8, ["C", "W"])
