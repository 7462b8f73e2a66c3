"""pydicom's parser, held to limits of size and nesting."""

import os
import re
import zlib
from dataclasses import dataclass
from io import BytesIO
from typing import BinaryIO, cast

from pydicom import uid
from pydicom.charset import convert_encodings, python_encoding
from pydicom.datadict import dictionary_has_tag, dictionary_VR
from pydicom.dataelem import DataElement, RawDataElement
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.filereader import read_dataset, read_sequence
from pydicom.tag import Tag

from burnnode.dicom.attributes import text
from burnnode.dicom.unreadable import UnreadableImage, cut_short

MAX_HEADER_BYTES = 64 << 20
MAX_HEADER_READS = 500_000  # an attribute takes two or three
MAX_NESTING = 32
MAX_INFLATED_BYTES = 1 << 30

PIXEL_DATA = Tag("PixelData")
BULK_DATA = {PIXEL_DATA, Tag("FloatPixelData"), Tag("DoubleFloatPixelData"), Tag("EncapsulatedDocument")}


@dataclass(frozen=True)
class Bulk:
    """The pixel data or document that follows a header: `length` bytes from `offset` in `stream`."""

    stream: BinaryIO
    tag: int
    vr: str | None
    offset: int
    length: int


def inflate(source: BinaryIO, target: BinaryIO) -> BinaryIO:
    # pydicom would inflate into memory, with no limit.
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    while not inflater.eof:
        if not (chunk := source.read(1 << 14)):
            raise cut_short("the deflated data stops before its end")
        target.write(inflater.decompress(chunk))
        if target.tell() > MAX_INFLATED_BYTES:
            raise UnreadableImage(f"the object inflates past the limit of {MAX_INFLATED_BYTES >> 20} MiB")
    target.seek(0)
    return target


class Parser:
    """Runs pydicom's parser, and stands in for its file so as to hold it to the limits."""

    def __init__(self, stream: BinaryIO) -> None:
        self.use(stream)
        self._file = cast(BinaryIO, self)
        self._reads = 0

    def use(self, stream: BinaryIO) -> None:
        # pydicom asks for the position at every attribute, and a file would ask the system each time.
        self._stream, self._position = stream, stream.tell()

    def read_meta(self) -> FileMetaDataset:
        return FileMetaDataset(
            read_dataset(self._file, False, True, stop_when=lambda tag, *_: tag.group != 2)
        )

    def read_header(self, syntax: str) -> tuple[Dataset, Bulk | None]:
        bulk = None

        def at_bulk(tag: int, vr: str | None, length: int) -> bool:
            nonlocal bulk
            if tag in BULK_DATA:
                bulk = Bulk(self._stream, tag, vr, self.tell(), length)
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
                self.use(BytesIO(element.value))
                encoding = element.is_implicit_VR, element.is_little_endian
                items = read_sequence(self._file, *encoding, element.length, dataset.original_character_set)
                dataset[tag] = DataElement(tag, "SQ", items)
            for item in items:
                self._read_sequences(cast(Dataset, item), depth + 1)

    def read(self, size: int) -> bytes:
        self._reads += 1
        if self._reads > MAX_HEADER_READS:
            raise UnreadableImage("the header has more attributes than the limit, which is over 100,000")
        if self._position + size > MAX_HEADER_BYTES:
            raise UnreadableImage(f"the header is damaged, or past the limit of {MAX_HEADER_BYTES >> 20} MiB")
        data = self._stream.read(size)
        self._position += len(data)
        if 0 < len(data) < size:
            raise cut_short("the header stops inside an attribute")
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = self._stream.seek(offset, whence)
        return self._position

    def tell(self) -> int:
        return self._position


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
