"""What a DICOM file says of itself. The listener reads this for every object, so nothing is decoded."""

import os
import re
import struct
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pydicom import dcmread, uid
from pydicom.dataset import Dataset
from pydicom.tag import ItemTag, SequenceDelimiterTag

from burnnode.dicom.attributes import text, whole_number
from burnnode.dicom.parser import Bulk, Parser, inflate
from burnnode.dicom.unreadable import UnreadableImage, cut_short, file_start, open_file, refusing

MANUFACTURER = "burnnode"
# Older programs write no preamble, and begin with the file meta information or the data set itself.
BARE_START = re.compile(rb"[\x02\x08]\0[\0-\x18]\0([A-Z]{2}|.\0\0\0)", re.DOTALL)
MAX_FRAGMENTS = 1_000_000
UNDEFINED_LENGTH = 0xFFFFFFFF
JPEG_PROGRESSIVE = uid.UID("1.2.840.10008.1.2.4.55")  # retired, but img2dcm writes it
ALWAYS_LOSSY = {uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, JPEG_PROGRESSIVE, *uid.MPEGTransferSyntaxes}


def is_dicom(path: Path) -> bool:
    """Whether the content is a DICOM file, whatever its name."""
    return has_preamble(path) or bool(BARE_START.match(file_start(path)))


def has_preamble(path: Path) -> bool:
    return file_start(path)[128:] == b"DICM"


def add_preamble(path: Path, out: Path) -> None:
    """Write a bare data set as the DICOM file that other programs expect. Raises `UnreadableImage`."""
    meta = read_header(path).file_meta
    with refusing("the object"):
        dataset = dcmread(path, force=True)
        dataset.file_meta = meta
        dataset.save_as(out, enforce_file_format=True)


def read_header(path: Path) -> Dataset:
    """Everything before the pixel data, with `file_meta`."""
    with open_object(path) as (header, _):
        return header


def read_whole_header(path: Path) -> Dataset:
    """Like `read_header`, but also refuses an object whose pixel data is not all there."""
    with open_object(path) as (header, bulk):
        require_whole(header, bulk)
        return header


def is_own_result(dataset: Dataset) -> bool:
    """Whether this is a SEG, SR or picture that a burnnode made. A photo that it only wrapped is not."""
    sop_class = text(dataset, "SOPClassUID")
    return text(dataset, "Manufacturer") == MANUFACTURER and (
        sop_class == uid.SegmentationStorage
        or sop_class.startswith("1.2.840.10008.5.1.4.1.1.88.")  # every kind of SR
        or text(dataset, "ImageType").startswith("DERIVED")
    )


def transfer_syntax(header: Dataset) -> uid.UID:
    return uid.UID(text(header.file_meta, "TransferSyntaxUID"))


def lossy_compression(header: Dataset) -> Dataset:
    """The flag that a copy or a derived image needs, if the header or its transfer syntax calls for one."""
    flag = Dataset()
    syntax = text(getattr(header, "file_meta", flag), "TransferSyntaxUID")
    if syntax in ALWAYS_LOSSY or text(header, "LossyImageCompression") == "01":
        flag.LossyImageCompression = "01"
    return flag


@contextmanager
def open_object(path: Path) -> Iterator[tuple[Dataset, Bulk | None]]:
    with ExitStack() as files:
        stream = files.enter_context(open_file(path))
        with refusing("the DICOM header"):
            if (start := stream.read(132))[128:] != b"DICM":
                if not BARE_START.match(start):
                    raise UnreadableImage("this is not a DICOM file, nor a photo or video in a usual format")
                stream.seek(0)
            parser = Parser(stream)
            meta = parser.read_meta()
            syntax = text(meta, "TransferSyntaxUID")
            if syntax == uid.DeflatedExplicitVRLittleEndian:
                parser.use(inflate(stream, files.enter_context(tempfile.TemporaryFile())))
            header, bulk = parser.read_header(syntax)
            if not syntax and start[128:] != b"DICM":
                syntaxes = uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian
                meta.TransferSyntaxUID = syntaxes[bool(header.original_encoding[0])]
            header.file_meta = meta
        yield header, bulk


def require_whole(header: Dataset, bulk: Bulk | None) -> None:
    if bulk is None:
        if "Rows" in header or "Image Storage" in uid.UID(text(header, "SOPClassUID")).name:
            raise cut_short("the image has no pixel data")
        return
    end = bulk.stream.seek(0, os.SEEK_END)
    if bulk.length == UNDEFINED_LENGTH:
        _require_delimiter(bulk, end)
    elif (present := min(bulk.length, end - bulk.offset)) < (
        needed := max(bulk.length, uncompressed_size(header))
    ):
        raise cut_short(f"the pixel data has {present:,} bytes of the {needed:,} that its header calls for")
    bulk.stream.seek(bulk.offset)


def uncompressed_size(header: Dataset) -> int:
    """The bytes that uncompressed pixel data needs."""
    halved_chroma = text(header, "PhotometricInterpretation").endswith("_422")
    samples = 2 if halved_chroma else whole_number(header, "SamplesPerPixel", 1)
    pixels = whole_number(header, "Rows") * whole_number(header, "Columns")
    frames = whole_number(header, "NumberOfFrames", 1)
    return pixels * frames * samples * whole_number(header, "BitsAllocated", 8) // 8


def _require_delimiter(bulk: Bulk, end: int) -> None:
    position = bulk.offset
    for items in range(MAX_FRAGMENTS + 2):
        if position + 8 > end:
            raise cut_short("the compressed pixel data stops before its end")
        bulk.stream.seek(position)
        group, element, length = struct.unpack("<HHL", bulk.stream.read(8))
        tag = group << 16 | element
        if tag == int(SequenceDelimiterTag) and items >= 2:  # an offset table and a fragment
            return
        if tag != int(ItemTag):
            raise cut_short("the compressed pixel data lacks a fragment")
        position += 8 + length
    raise UnreadableImage(f"the pixel data has more than the limit of {MAX_FRAGMENTS:,} fragments")
