"""The image that a result is about, with its header mended so that the result is valid."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Self

from pydicom import Dataset, config
from pydicom.multival import MultiValue
from pydicom.uid import SecondaryCaptureImageStorage, generate_uid
from pydicom.valuerep import DA, TM, validate_value

from burnnode.dicom.attributes import text, whole_number
from burnnode.dicom.header import lossy_compression, read_header
from burnnode.dicom.patient import SEXES
from burnnode.dicom.site import Site
from burnnode.dicom.unreadable import UnreadableImage, refusing

_ALWAYS_PRESENT = [  # type 2 in the Patient and General Study modules
    "PatientID",
    "PatientName",
    "PatientBirthDate",
    "PatientSex",
    "AccessionNumber",
    "ReferringPhysicianName",
    "StudyID",
    "StudyDate",
    "StudyTime",
]
_COPIED_IF_PRESENT = [
    "IssuerOfPatientID",
    "IssuerOfPatientIDQualifiersSequence",
    "IssuerOfAccessionNumberSequence",
    "PatientIdentityRemoved",
    "DeidentificationMethod",
    "DeidentificationMethodCodeSequence",
    "StudyDescription",
]


@dataclass(frozen=True)
class Source:
    """`header` has the four UIDs that a reference needs. `frame` is None in a single-frame object."""

    header: Dataset
    frame: int | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        """Never refuses: an object that cannot be read still gets a report."""
        try:
            header = read_header(path)
        except UnreadableImage:
            header = Dataset()
        header.add_new("SOPClassUID", "UI", text(header, "SOPClassUID") or SecondaryCaptureImageStorage)
        for keyword in ("SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID"):
            made_up = generate_uid(entropy_srcs=[keyword, ascii(path)])
            header.add_new(keyword, "UI", text(header, keyword) or made_up)
        return cls(header)

    @property
    def name(self) -> str:
        """How a reader finds it in a viewer, such as "series 1 image 2 frame 3"."""
        return " ".join(f"{word} {number}" for word, number in self._numbers()) or "image"

    def title(self, site: Site) -> str:
        """Such as "Left leg (series 1 image 2)"."""
        return f"{site.words} ({self.name})" if site.words else self.name.capitalize()

    @property
    def short_name(self) -> str:
        """The same as "S1 I2 F3", for series lists, which show few characters."""
        return " ".join(f"{word[0].upper()}{number}" for word, number in self._numbers())

    @property
    def zone(self) -> tzinfo | None:
        """The time zone of the header's dates and times, if it states one."""
        try:
            return datetime.strptime(text(self.header, "TimezoneOffsetFromUTC"), "%z").tzinfo
        except ValueError:
            return None

    def lossy_compression(self) -> Dataset:
        """What an image that is derived from this one has to say of that (PS3.3 C.7.6.1.1.5)."""
        attributes = lossy_compression(self.header)
        if attributes:
            attributes.update(self.copy_of("LossyImageCompressionRatio", "LossyImageCompressionMethod"))
        return attributes

    def reference(self) -> Dataset:
        item = Dataset()
        item.ReferencedSOPClassUID = self.header.SOPClassUID
        item.ReferencedSOPInstanceUID = self.header.SOPInstanceUID
        if self.frame is not None:
            item.ReferencedFrameNumber = self.frame
        return item

    def stand_in(self) -> Dataset:
        """A nameless single-frame twin for highdicom, which refuses poor headers and logs odd names."""
        twin = _dataset(dict.fromkeys(_ALWAYS_PRESENT))
        twin.Modality = "OT"
        twin.SOPClassUID = SecondaryCaptureImageStorage
        for keyword in ("SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID"):
            twin.add(self.header[keyword])
        return twin

    def patient_and_study(self) -> Dataset:
        """What files a result beside its source. A sex, date or time that is not valid is left empty."""
        identity = self.copy_of(*_COPIED_IF_PRESENT)
        values = {keyword: text(self.header, keyword) for keyword in _ALWAYS_PRESENT}
        sex = values["PatientSex"].upper()
        values["PatientSex"] = sex if sex in SEXES else ""
        for keyword, representation in ("PatientBirthDate", DA), ("StudyDate", DA), ("StudyTime", TM):
            values[keyword] = _valid(representation, values[keyword])
        identity.update(_dataset(values))
        return identity

    def copy_of(self, *keywords: str) -> Dataset:
        """Those of the attributes that have a readable value. A code string must also be valid."""
        copy = Dataset()
        for keyword in keywords:
            with suppress(UnreadableImage), refusing(keyword):
                if value := self.header.get(keyword):
                    one = _dataset({keyword: value})
                    list(one.iterall())  # decodes nested text, which is written again as UTF-8
                    if one[keyword].VR == "CS":
                        for code in value if isinstance(value, MultiValue) else [value]:
                            validate_value("CS", code, config.RAISE)
                    copy.update(one)
        return copy

    def _numbers(self) -> list[tuple[str, int]]:
        series, image = (whole_number(self.header, keyword) for keyword in ("SeriesNumber", "InstanceNumber"))
        return [(word, n) for word, n in (("series", series), ("image", image), ("frame", self.frame)) if n]


def _dataset(values: Mapping[str, object]) -> Dataset:
    dataset = Dataset()
    for keyword, value in values.items():
        setattr(dataset, keyword, value)
    return dataset


def _valid(representation: type[DA | TM], value: str) -> str:
    value = re.sub("[-./]" if representation is DA else ":", "", value)
    try:
        representation(value)
    except ValueError:
        return ""
    return value
