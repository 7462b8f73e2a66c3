"""From a DICOM object's pixel data, however it is encoded, to the sRGB frames that analyzers take."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels import apply_color_lut, get_decoder

from burnnode.api import Image, Kind, Pixels, Scale
from burnnode.dicom.colour import grey_refusal, to_srgb, ybr_to_rgb
from burnnode.dicom.header import (
    PIXEL_DATA,
    UNDEFINED_LENGTH,
    Bulk,
    UnreadableImage,
    open_object,
    refusing,
    require_whole,
    text,
    whole_number,
)
from burnnode.dicom.jpeg import JPEG_LS, LOSSLESS, Jpeg
from burnnode.dicom.limits import MAX_FRAMES, require_size

MAX_SAMPLED_FRAMES = 64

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


@dataclass(frozen=True, eq=False)
class Frame:
    """`number` counts from 1 as DICOM does, and is None if the object has only this frame."""

    number: int | None
    image: Image


def read_frames(path: Path, kind: Kind = "photo") -> Iterator[Frame]:
    """Decode one frame at a time: all of them, or `MAX_SAMPLED_FRAMES` evenly spread.

    Raises `UnreadableImage`. EXIF rotation is ignored, because viewers lay masks on the stored grid.
    """
    with open_object(path) as (header, bulk), refusing("the pixel data"):
        require_whole(header, bulk)
        if bulk is None or bulk.tag != PIXEL_DATA:
            raise UnreadableImage("the object is not a picture: it has no pixel data")
        syntax = uid.UID(text(header.file_meta, "TransferSyntaxUID"))
        if syntax in uid.MPEGTransferSyntaxes:
            raise UnreadableImage(f"video ({syntax.name}) cannot be read; send still frames")
        stills = _Stills(header, bulk, syntax)
        scale = _calibrated_scale(header)
        for index, pixels in stills.decode(_sample(stills.count)):
            yield Frame(index + 1 if stills.count > 1 else None, Image(pixels, kind, scale))


def _sample(count: int) -> list[int]:
    if count > MAX_FRAMES:
        raise UnreadableImage(f"the object has {count:,} frames, past the limit of {MAX_FRAMES:,}; split it")
    return [round(index) for index in np.linspace(0, count - 1, min(count, MAX_SAMPLED_FRAMES))]


def _calibrated_scale(header: Dataset) -> Scale | None:
    """Converters fill PixelSpacing from a print resolution or with 1\\1, so alone it means nothing."""
    if text(header, "PixelSpacingCalibrationType") not in ("GEOMETRY", "FIDUCIAL"):
        return None
    try:
        down, across = map(float, text(header, "PixelSpacing").split("\\"))
    except ValueError:
        return None
    if not (0 < down < np.inf and 0 < across < np.inf):
        return None
    return Scale(np.diag([across, down, 1.0]), "calibrated pixel spacing")


class _Stills:
    """The frames of an object in which each is stored by itself."""

    def __init__(self, header: Dataset, bulk: Bulk, syntax: uid.UID) -> None:
        self.header, self.bulk, self.syntax = header, bulk, syntax
        self.count = whole_number(header, "NumberOfFrames", 1)
        self.rows, self.columns = whole_number(header, "Rows"), whole_number(header, "Columns")
        self.colour_model = text(header, "PhotometricInterpretation").upper()
        self.channels = 1 if self.colour_model == PALETTE else 3
        self.bits_allocated = whole_number(header, "BitsAllocated", 8)
        self.bits = whole_number(header, "BitsStored", self.bits_allocated)
        profile = header.get("ICCProfile")
        self.profile = profile if isinstance(profile, bytes) else None
        self._require_supported()

    def decode(self, indices: list[int]) -> Iterator[tuple[int, Pixels]]:
        if not self.syntax.is_encapsulated:
            for index in indices:
                self.bulk.stream.seek(self.bulk.offset)
                yield index, to_srgb(self._with_pydicom(self.bulk.stream, index, self.count), self.profile)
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
        needed = self.count * self.rows * self.columns * self.channels * self.bits_allocated // 8
        if self.bulk.length - needed >= max(4, min(self.rows, self.columns)):
            raise UnreadableImage(
                f"the pixel data has {self.bulk.length:,} bytes, but Rows, Columns and NumberOfFrames "
                f"account for {needed:,}; export it again"
            )

    def _decompress(self, stream: bytes) -> Pixels:
        plugin, profile = "pydicom", self.profile
        if self.syntax in uid.JPEG2000TransferSyntaxes:
            picture = Jpeg2KImageFile(BytesIO(stream))
            self._require_shape(picture.height, picture.width, len(picture.getbands()))
            plugin = "pillow" if self.bits <= 8 or self.channels == 1 else "gdcm"
        elif self.syntax != uid.RLELossless:
            jpeg = Jpeg.parse(stream)
            self._require_shape(jpeg.rows, jpeg.columns, jpeg.channels)
            profile = profile or jpeg.icc_profile
            if jpeg.process not in (LOSSLESS, JPEG_LS) and (jpeg.bits, jpeg.channels) == (8, 3):
                return to_srgb(jpeg.decode(declared_rgb=self.colour_model == "RGB"), profile)
            plugin = "pyjpegls" if jpeg.process == JPEG_LS else "gdcm"
        return to_srgb(self._with_pydicom(encapsulate([stream]), plugin=plugin), profile)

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

    def _with_pydicom(self, source: Any, index: int = 0, count: int = 1, plugin: str = "") -> Pixels:
        # pydicom's own colour conversion works in floats, at several times the time and memory.
        samples, decoded = get_decoder(self.syntax).as_array(
            source,
            index=index,
            raw=True,
            decoding_plugin=plugin,
            number_of_frames=count,
            rows=self.rows,
            columns=self.columns,
            samples_per_pixel=self.channels,
            photometric_interpretation=self.colour_model,
            planar_configuration=whole_number(self.header, "PlanarConfiguration"),
            bits_allocated=self.bits_allocated,
            bits_stored=self.bits,
            pixel_representation=0,
            pixel_keyword="PixelData",
            pixel_vr=self.bulk.vr or "OW",
        )
        if self.colour_model == PALETTE:
            return self._palette()[samples]
        pixels = _to_8_bits(samples, self.bits)
        is_ybr = str(decoded["photometric_interpretation"]).startswith("YBR_FULL")
        return ybr_to_rgb(pixels) if is_ybr else pixels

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
