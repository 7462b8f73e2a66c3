"""What a DICOM file says of itself. The listener reads this for every object, so nothing is decoded."""

import errno
import logging
import os
import re
import struct
import tempfile
import warnings
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, cast

from pydicom import config, uid
from pydicom.charset import convert_encodings, python_encoding
from pydicom.datadict import dictionary_has_tag, dictionary_VR
from pydicom.dataelem import DataElement, RawDataElement
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.filereader import read_dataset, read_sequence
from pydicom.multival import MultiValue
from pydicom.sequence import Sequence
from pydicom.tag import ItemTag, SequenceDelimiterTag, Tag

MANUFACTURER = "burnnode"

MAX_HEADER_BYTES = 64 << 20
MAX_HEADER_READS = 500_000  # an attribute takes two or three
MAX_NESTING = 32
MAX_FRAGMENTS = 1_000_000
MAX_INFLATED_BYTES = 1 << 30

UNDEFINED_LENGTH = 0xFFFFFFFF
PIXEL_DATA = Tag("PixelData")
BULK_DATA = {PIXEL_DATA, Tag("FloatPixelData"), Tag("DoubleFloatPixelData"), Tag("EncapsulatedDocument")}

# pydicom quotes the values that it dislikes, and those may be a patient's name. It does so whenever a
# value is first used, so it cannot be quietened only around the reading.
config.settings.reading_validation_mode = config.IGNORE
logging.getLogger("pydicom").setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", module=r"pydicom\.")


class UnreadableImage(Exception):
    """The file is damaged, unsupported or past a limit. The message holds no patient identity."""


@dataclass(frozen=True)
class Bulk:
    """The pixel data or document that follows a header: `length` bytes from `offset` in `stream`."""

    stream: BinaryIO
    tag: int
    vr: str | None
    offset: int
    length: int


def is_dicom(path: Path) -> bool:
    """Whether the content is a DICOM file, whatever its name."""
    return file_start(path)[128:] == b"DICM"


def read_header(path: Path) -> Dataset:
    """Everything before the pixel data, with `file_meta`."""
    with open_object(path) as (header, _):
        return header


def read_whole_header(path: Path) -> Dataset:
    """Like `read_header`, but also refuses an object whose pixel data is not all there."""
    with open_object(path) as (header, bulk):
        require_whole(header, bulk)
        return header


def text(dataset: Dataset, keyword: str) -> str:
    """An attribute's values joined by backslashes, or "" if it is absent or malformed."""
    try:
        value = dataset.get(keyword)
        values = value if isinstance(value, MultiValue | list | Sequence) else [value]
        if any(item is None or isinstance(item, bytes | Dataset) for item in values):
            return ""
        return "\\".join(str(item).strip(" \0") for item in values)
    except Exception:  # noqa: BLE001 - pydicom converts on first use, and each VR fails in its own way
        return ""


def whole_number(dataset: Dataset, keyword: str, default: int = 0) -> int:
    """A positive attribute such as Rows, or the default if it is absent, zero or malformed."""
    digits = re.fullmatch(r"\+?0*([1-9][0-9]{0,11})(\.0*)?", text(dataset, keyword))
    return int(digits[1]) if digits else default


def is_own_result(dataset: Dataset) -> bool:
    """Whether this is a SEG, SR or picture that a burnnode made. A photo that it only wrapped is not."""
    sop_class = text(dataset, "SOPClassUID")
    return text(dataset, "Manufacturer") == MANUFACTURER and (
        sop_class == uid.SegmentationStorage
        or sop_class.startswith("1.2.840.10008.5.1.4.1.1.88.")  # every kind of SR
        or text(dataset, "ImageType").startswith("DERIVED")
    )


@contextmanager
def refusing(what: str) -> Iterator[None]:
    """Raise `UnreadableImage` for any error of a parser or decoder, without its words: they quote values."""
    try:
        yield
    except (UnreadableImage, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # the disk's fault, not the image's, and so worth another try
        cause = type(error).__name__
        raise UnreadableImage(f"{what} is damaged or cut short ({cause}); export it again") from None


def open_file(path: Path) -> BinaryIO:
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise UnreadableImage(f"the file cannot be opened: {error.strerror}") from error


def file_start(path: Path) -> bytes:
    """Enough to tell a file's format by, or nothing if it cannot be read."""
    try:
        with Path(path).open("rb") as file:
            return file.read(132)
    except OSError:
        return b""


@contextmanager
def open_object(path: Path) -> Iterator[tuple[Dataset, Bulk | None]]:
    with ExitStack() as files:
        stream = files.enter_context(open_file(path))
        with refusing("the DICOM header"):
            if stream.read(132)[128:] != b"DICM":
                raise UnreadableImage('this is not a DICOM file: it lacks "DICM" after the preamble')
            parser = _Parser(stream)
            meta = parser.read_meta()
            syntax = text(meta, "TransferSyntaxUID")
            if syntax == uid.DeflatedExplicitVRLittleEndian:
                parser.stream = _inflate(stream, files.enter_context(tempfile.TemporaryFile()))
            header, bulk = parser.read_header(syntax)
            header.file_meta = meta
        yield header, bulk


def require_whole(header: Dataset, bulk: Bulk | None) -> None:
    if bulk is None:
        if "Rows" in header or "Image Storage" in uid.UID(text(header, "SOPClassUID")).name:
            raise _cut_short("the image has no pixel data")
        return
    end = bulk.stream.seek(0, os.SEEK_END)
    if bulk.length == UNDEFINED_LENGTH:
        _require_delimiter(bulk, end)
    elif (present := min(bulk.length, end - bulk.offset)) < (
        needed := max(bulk.length, uncompressed_size(header))
    ):
        raise _cut_short(f"the pixel data has {present:,} bytes of the {needed:,} that its header calls for")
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
            raise _cut_short("the compressed pixel data stops before its end")
        bulk.stream.seek(position)
        group, element, length = struct.unpack("<HHL", bulk.stream.read(8))
        tag = group << 16 | element
        if tag == int(SequenceDelimiterTag) and items >= 2:  # an offset table and a fragment
            return
        if tag != int(ItemTag):
            raise _cut_short("the compressed pixel data lacks a fragment")
        position += 8 + length
    raise UnreadableImage(f"the pixel data has more than the limit of {MAX_FRAGMENTS:,} fragments")


def _cut_short(what: str) -> UnreadableImage:
    return UnreadableImage(f"{what}, so the object is cut short or mislabelled; export it again")


def _inflate(source: BinaryIO, target: BinaryIO) -> BinaryIO:
    # pydicom would inflate into memory, with no limit.
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    while not inflater.eof:
        if not (chunk := source.read(1 << 14)):
            raise _cut_short("the deflated data stops before its end")
        target.write(inflater.decompress(chunk))
        if target.tell() > MAX_INFLATED_BYTES:
            raise UnreadableImage(f"the object inflates past the limit of {MAX_INFLATED_BYTES >> 20} MiB")
    target.seek(0)
    return target


class _Parser:
    """Runs pydicom's parser, and stands in for its file so as to hold it to the limits."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream
        self._file = cast(BinaryIO, self)
        self._reads = 0

    def read_meta(self) -> FileMetaDataset:
        return FileMetaDataset(
            read_dataset(self._file, False, True, stop_when=lambda tag, *_: tag.group != 2)
        )

    def read_header(self, syntax: str) -> tuple[Dataset, Bulk | None]:
        bulk = None

        def at_bulk(tag: int, vr: str | None, length: int) -> bool:
            nonlocal bulk
            if tag in BULK_DATA:
                bulk = Bulk(self.stream, tag, vr, self.tell(), length)
            return bulk is not None

        implicit, little_endian = syntax == uid.ImplicitVRLittleEndian, syntax != uid.ExplicitVRBigEndian
        try:
            header = read_dataset(self._file, implicit, little_endian, stop_when=at_bulk)
            _respell_character_set(header)
            self._read_sequences(header, depth=1)
        except (RecursionError, OSError) as error:
            # pydicom wraps whatever stops it at the start of an item.
            cause = (
                error.__context__
                if isinstance(error.__context__, RecursionError | UnreadableImage)
                else error
            )
            if isinstance(cause, RecursionError):
                raise UnreadableImage(
                    f"sequences are nested past the limit of {MAX_NESTING} levels"
                ) from None
            raise cause from None
        return header, bulk

    def _read_sequences(self, dataset: Dataset, depth: int) -> None:
        """pydicom leaves sequences of known length until they are used, when no limit would hold."""
        for element in list(dataset.values()):
            tag = element.tag
            if (element.VR or (dictionary_has_tag(tag) and dictionary_VR(tag))) != "SQ":
                continue
            if depth > MAX_NESTING:
                raise RecursionError
            items = element.value or []
            if isinstance(element, RawDataElement) and element.value:
                self.stream = BytesIO(element.value)
                encoding = element.is_implicit_VR, element.is_little_endian
                items = read_sequence(self._file, *encoding, element.length, dataset.original_character_set)
                dataset[tag] = DataElement(tag, "SQ", items)
            for item in items:
                self._read_sequences(cast(Dataset, item), depth + 1)

    def read(self, size: int) -> bytes:
        self._reads += 1
        if self._reads > MAX_HEADER_READS:
            raise UnreadableImage("the header has more attributes than the limit, which is over 100,000")
        if self.tell() + size > MAX_HEADER_BYTES:
            raise UnreadableImage(f"the header is damaged, or past the limit of {MAX_HEADER_BYTES >> 20} MiB")
        data = self.stream.read(size)
        if 0 < len(data) < size:
            raise _cut_short("the header stops inside an attribute")
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self.stream.seek(offset, whence)

    def tell(self) -> int:
        return self.stream.tell()


def _letters_and_digits(term: str) -> str:
    return re.sub("[^A-Z0-9]", "", term.upper())


_CHARACTER_SETS = {_letters_and_digits(term): term for term in python_encoding} | {"UTF8": "ISO_IR 192"}


def _respell_character_set(header: Dataset) -> None:
    written = text(header, "SpecificCharacterSet").split("\\")
    terms = [_CHARACTER_SETS.get(_letters_and_digits(term), term) for term in written]
    if terms != written:
        header.SpecificCharacterSet = terms
        implicit, little_endian = header.original_encoding
        header.set_original_encoding(implicit, little_endian, convert_encodings(terms))
