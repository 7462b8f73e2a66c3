"""Decoding frames that are each stored by themselves, in any transfer syntax and colour model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels import get_decoder

from burnnode.api import Pixels
from burnnode.dicom.attributes import text, whole_number
from burnnode.dicom.header import JPEG_PROGRESSIVE, UNDEFINED_LENGTH, uncompressed_size
from burnnode.dicom.parser import Bulk
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.colour import grey_refusal, is_srgb, to_srgb
from burnnode.imaging.jpeg import BASELINE, JPEG_LS, LOSSLESS, Jpeg
from burnnode.imaging.jpeg_2000 import Jpeg2000
from burnnode.imaging.limits import require_size
from burnnode.imaging.profiles import stated_profile
from burnnode.imaging.rle import decode_rle
from burnnode.imaging.samples import PALETTE, RGB, YBR, Samples

COLOUR_MODELS = {RGB, YBR, "YBR_FULL_422", "YBR_ICT", "YBR_RCT", PALETTE}
TRANSFER_SYNTAXES = [
    uid.ExplicitVRLittleEndian,
    uid.ImplicitVRLittleEndian,
    uid.DeflatedExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.JPEGBaseline8Bit,
    uid.JPEGExtended12Bit,
    JPEG_PROGRESSIVE,
    uid.JPEGLossless,
    uid.JPEGLosslessSV1,
    uid.JPEGLSLossless,
    uid.JPEGLSNearLossless,
    uid.JPEG2000Lossless,
    uid.JPEG2000,
    uid.HTJ2KLossless,
    uid.HTJ2KLosslessRPCL,
    uid.HTJ2K,
    uid.RLELossless,
]


class Stills:
    """The frames of an object in which each is stored by itself."""

    def __init__(self, header: Dataset, bulk: Bulk, syntax: uid.UID) -> None:
        self.header, self.bulk, self.syntax = header, bulk, syntax
        self.count = whole_number(header, "NumberOfFrames", 1)
        self.rows, self.columns = whole_number(header, "Rows"), whole_number(header, "Columns")
        self.colour_model = text(header, "PhotometricInterpretation").upper()
        self.size = uncompressed_size(header)
        # Some decompressors leave this label on full-size data, which they may or may not have made RGB.
        self.mislabelled = self.colour_model == "YBR_FULL_422" and bulk.length - self.size * 3 // 2 in (0, 1)
        if self.mislabelled:
            self.colour_model, self.size = RGB, bulk.length
        self.channels = 1 if self.colour_model == PALETTE else 3
        self.bits_allocated = whole_number(header, "BitsAllocated", 8)
        self.bits = whole_number(header, "BitsStored", self.bits_allocated)
        self.planar = whole_number(header, "PlanarConfiguration")
        self.profile = stated_profile(header)
        self._require_supported()

    def decode(self, indices: Sequence[int]) -> Iterator[tuple[int, Pixels]]:
        for index, samples in self.samples(indices):
            yield index, to_srgb(samples.to_rgb(self.header), self.profile or samples.profile)

    def samples(self, indices: Sequence[int]) -> Iterator[tuple[int, Samples]]:
        if not self.syntax.is_encapsulated:
            for index in indices:
                samples = self._as_stated(self._uncompressed(index))
                yield index, samples.as_ybr_if_possible() if self.mislabelled else samples
            return
        for index, stream in enumerate(generate_frames(self.bulk.stream, number_of_frames=self.count)):
            if index in indices:
                yield index, self._decompress(stream)
            if index == indices[-1]:
                return
        raise UnreadableImage(
            f"the pixel data holds fewer than the {self.count} frames that its header states"
        )

    def plain_jpeg(self) -> bytes | None:
        """The one frame without metadata, if as a file of its own it decodes to what `decode` gives."""
        if self.syntax != uid.JPEGBaseline8Bit or self.count > 1 or self.colour_model == PALETTE:
            return None
        jpeg = Jpeg.parse(next(generate_frames(self.bulk.stream, number_of_frames=1)))
        self._require_shape(jpeg.rows, jpeg.columns, jpeg.channels)
        is_usual = jpeg.process == BASELINE and not jpeg.holds_rgb(self.colour_model == RGB)
        return jpeg.without_metadata() if is_usual and is_srgb(self.profile or jpeg.profile) else None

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
        if self.bulk.length - self.size >= max(4, min(self.rows, self.columns)):
            raise UnreadableImage(
                f"the pixel data has {self.bulk.length:,} bytes, but Rows, Columns and NumberOfFrames "
                f"account for {self.size:,}; export it again"
            )

    def _uncompressed(self, index: int) -> NDArray[Any]:
        self.bulk.stream.seek(self.bulk.offset)
        layout = self.colour_model, self.bits_allocated, self.bits, self.planar
        if layout == (RGB, 8, 8, 0) and self.syntax.is_little_endian:
            size = self.rows * self.columns * 3  # the usual case needs none of pydicom's copies
            return np.fromfile(self.bulk.stream, np.uint8, size, offset=index * size).reshape(
                self.rows, self.columns, 3
            )
        return self._with_pydicom(self.bulk.stream, index, self.count)

    def _decompress(self, stream: bytes) -> Samples:
        if self.syntax == uid.RLELossless:
            sample_bytes = self.bits_allocated // 8
            return self._as_stated(decode_rle(stream, self.rows, self.columns, self.channels, sample_bytes))
        if self.syntax in uid.JPEG2000TransferSyntaxes:
            return self._decode_jpeg_2000(Jpeg2000(stream))
        return self._decode_jpeg(stream)

    def _decode_jpeg(self, stream: bytes) -> Samples:
        jpeg = Jpeg.parse(stream)
        self._require_shape(jpeg.rows, jpeg.columns, jpeg.channels)
        if jpeg.process == JPEG_LS:
            values = self._with_pydicom(encapsulate([stream]), plugin="pyjpegls")
        elif jpeg.process == LOSSLESS and jpeg.bits != 8:
            values = self._with_pydicom(encapsulate([stream]), plugin="gdcm", bits_stored=jpeg.bits)
            if (values[-1] == 1 << (jpeg.bits - 1)).all():  # how GDCM fills in what is missing
                raise UnreadableImage("the JPEG stream is cut short; export it again")
        elif jpeg.bits != 8:
            raise UnreadableImage(f"lossy JPEG of {jpeg.bits} bits cannot be decoded; send it uncompressed")
        elif jpeg.process == LOSSLESS or self.colour_model == PALETTE:
            values = jpeg.decode()
        else:
            return Samples(jpeg.decode(declared_rgb=self.colour_model == RGB), 8, RGB, jpeg.profile)
        samples = self._as_stated(values, jpeg.bits, jpeg.profile)
        return samples.as_ybr_if_possible() if samples.model == RGB and jpeg.is_jfif else samples

    def _decode_jpeg_2000(self, stream: Jpeg2000) -> Samples:
        self._require_shape(stream.rows, stream.columns, stream.channels)
        samples = self._as_stated(stream.decode(), stream.bits)
        if stream.channels == 3 and stream.decodes_to_rgb:
            return replace(samples, model=RGB)
        return samples.as_ybr_if_possible() if self.colour_model in ("YBR_ICT", "YBR_RCT") else samples

    def _as_stated(self, values: NDArray[Any], bits: int = 16, profile: bytes | None = None) -> Samples:
        """Under any other transfer syntax, YBR_ICT and YBR_RCT are left over from a JPEG 2000 original."""
        model = YBR if self.colour_model.startswith(YBR) else PALETTE if self.channels == 1 else RGB
        return Samples(values, min(self.bits, bits), model, profile)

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
