"""What every result shares: repeatable UIDs, its maker's name, and its place in the source's study."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from importlib.metadata import version
from pathlib import Path
from typing import Any

import highdicom as hd
from pydicom.sr.codedict import codes
from pydicom.uid import UID, SegmentationStorage, generate_uid

from burnnode.api import Declaration
from burnnode.dicom.codes import PRIVATE_SCHEME
from burnnode.dicom.header import MANUFACTURER
from burnnode.dicom.source import Source
from burnnode.outcome import Algorithm, Review

SOFTWARE_VERSION = version("burnnode")
NODE = Algorithm(name=MANUFACTURER, version=SOFTWARE_VERSION)  # makes what no analyzer has a part in


class Series(IntEnum):
    """Series numbers, high so that viewers list results after the photos."""

    REPORT = 9001
    PICTURES = 9002
    MASK = 9003
    OUTLINE = 9004
    REJECTION_NOTE = 9005
    ASSESSMENT = 9006
    SUMMARY_DOC = 9007
    SUMMARY_CAPTURE = 9008


@dataclass(frozen=True)
class Provenance:
    """`key` names the step that makes the results: repeated with the same key, it makes the same UIDs."""

    algorithm: Algorithm
    key: str
    review: Review | None = None
    declaration: Declaration = field(default_factory=Declaration)

    def uid(self, *role: object) -> UID:
        return _uid(self.key, self.algorithm.model_dump(), *role, *(["reviewed"] if self.review else []))

    @property
    def device_uid(self) -> UID:
        return _uid(self.algorithm.name, self.algorithm.version, self.algorithm.model_checksum)

    @property
    def name(self) -> str:
        return long_string(self.algorithm.name)

    @property
    def version(self) -> str:
        return long_string(self.algorithm.version) or "unknown"

    @property
    def signature(self) -> str:
        return printable(self.algorithm.title) + (", reviewed" if self.review else "")

    @property
    def parameters(self) -> dict[str, str]:
        options = self.algorithm.options.items()
        parameters = {name: json.dumps(value).strip('"') for name, value in options if value is not None}
        if self.algorithm.model_name:
            parameters["model"] = self.algorithm.model_name
        if self.algorithm.model_checksum:
            parameters["model_sha256"] = self.algorithm.model_checksum
        return parameters

    @property
    def equipment(self) -> hd.ContributingEquipment:
        equipment = hd.ContributingEquipment(
            manufacturer=MANUFACTURER,
            purpose_of_reference=codes.DCM.ProcessingEquipment,
            manufacturer_model_name=self.name,
            software_versions=self.version,
        )
        equipment.DeviceUID = self.device_uid
        return equipment

    def new_instance(
        self, series: Series, description: str, *role: object, number: int = 1
    ) -> dict[str, Any]:
        """Arguments for highdicom's SOP classes. Instances of one series and `role` share a series UID."""
        scheme = hd.coding_schemes.CodingSchemeIdentificationItem(
            PRIVATE_SCHEME, name="Names given by burnnode's analyzers", responsible_organization=MANUFACTURER
        )
        maker = f"{self.name} reviewed" if self.review else self.name
        return {
            "series_instance_uid": self.uid(series.name, *role),
            "series_number": int(series),
            "series_description": long_string(" ".join(f"{maker} {description}".split())),
            "sop_instance_uid": self.uid(series.name, *role, "instance", number),
            "instance_number": number,
            "manufacturer": MANUFACTURER,
            "manufacturer_model_name": self.name,
            "software_versions": SOFTWARE_VERSION,
            "device_serial_number": self.device_uid,
            "contributing_equipment": [self.equipment],
            "coding_schemes": [scheme],
            "specific_character_set": "ISO_IR 192",
        }


def load_standard() -> None:
    """highdicom reads its tables of the standard when it makes its first object, which takes a while."""
    hd.SOPClass("1", "1", 1, "1", SegmentationStorage, 1, "SEG")


def save(result: hd.SOPClass, source: Source, path: Path, *, starts_series: bool = True) -> None:
    result.update(source.patient_and_study())
    # One zone holds for every time in an object, and the study's is the source's.
    now = datetime.now().astimezone(source.zone)
    result.TimezoneOffsetFromUTC = f"{now:%z}"[:5]
    # Viewers date and sort series by the last.
    for level in ("InstanceCreation", "Content", *(["Series"] if starts_series else [])):
        setattr(result, f"{level}Date", f"{now:%Y%m%d}")
        setattr(result, f"{level}Time", f"{now:%H%M%S.%f}")
    result.save_as(path, enforce_file_format=True)


def long_string(text: str) -> str:
    """Fit text to DICOM's LO. Validators count bytes, not characters."""
    return printable(text).replace("\\", "/").encode()[:64].decode(errors="ignore").strip()


def person_name(name: str) -> str:
    """Fit a name to DICOM's PN as one component, in which ^ and = would be separators."""
    return long_string(name.replace("^", " ").replace("=", " ")) or "Not stated"


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text).strip()


def _uid(*parts: object) -> UID:
    return generate_uid(entropy_srcs=[json.dumps(parts, sort_keys=True)])
