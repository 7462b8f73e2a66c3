"""Whom an object names."""

import re
import unicodedata
from typing import NamedTuple, Self

from pydicom import Dataset

from burnnode.dicom.attributes import indexable

KEYWORDS = ("PatientID", "IssuerOfPatientID", "PatientName", "PatientBirthDate", "PatientSex")
SEXES = ("F", "M", "O")


class Demographics(NamedTuple):
    patient_id: str = ""
    issuer: str = ""
    name: str = ""
    birth_date: str = ""
    sex: str = ""

    @classmethod
    def of(cls, header: Dataset) -> Self:
        return cls(*(indexable(header, keyword) for keyword in KEYWORDS))

    def write_to(self, header: Dataset) -> None:
        for keyword, value in zip(KEYWORDS, self, strict=True):
            setattr(header, keyword, value)

    def filled_from(self, other: Self) -> Self:
        """With the other's values where it has none, and with the fuller name."""
        name = max(self, other, key=lambda it: len(" ".join(it.name_words))).name
        filled = type(self)(*(own or its for own, its in zip(self, other, strict=True)))
        return filled._replace(name=name or other.name)

    @property
    def name_words(self) -> list[str]:
        """Of the first way in which the name is written, without case or punctuation."""
        written = next((group for group in self.name.split("=") if group.strip("^ ")), "")
        return re.findall(r"\w+", unicodedata.normalize("NFKC", written).casefold())

    @property
    def name_in_words(self) -> str:
        family, *others = self.name.split("=")[0].split("^")
        return ", ".join(filter(None, [family.strip(), " ".join(" ".join(others).split())]))

    @property
    def key(self) -> tuple[str, str, str]:
        """Equal for those who are named alike."""
        return self.patient_id, self.issuer, "".join(self.name_words)
