"""Body sites, as DICOM's Body Part Examined and Laterality hold them."""

import re
from typing import NamedTuple, Self

from pydicom import Dataset

from burnnode.dicom.attributes import indexable

SIDES = {"L": "left", "R": "right", "B": "both sides"}

# These are offered, head to toe. Others may be typed.
PARTS = (
    *("SCALP", "HEAD", "FACE", "NECK", "CHEST", "ABDOMEN", "BACK", "BUTTOCK", "PERINEUM", "SHOULDER"),
    *("AXILLA", "ARM", "UPPERARM", "ELBOW", "FOREARM", "WRIST", "HAND", "FINGER", "THUMB"),
    *("HIP", "THIGH", "KNEE", "LEG", "CALF", "ANKLE", "FOOT", "TOE"),
)
_SPOKEN = {
    "UPPERARM": "upper arm",
    "LOWERLEG": "lower leg",
    "UPPERLIMB": "upper limb",
    "LOWERLIMB": "lower limb",
    "UPPERTRUNK": "upper trunk",
    "LOWERTRUNK": "lower trunk",
    "WHOLEBODY": "whole body",
    "HEADNECK": "head and neck",
    "CHESTABDOMEN": "chest and abdomen",
}
DEFINED_PARTS = frozenset(
    {
        *PARTS,
        *_SPOKEN,
        "EAR",
        "EYE",
        "EYELID",
        "NOSE",
        "MOUTH",
        "CHEEK",
        "BREAST",
        "THORAX",
        "TRUNK",
        "PELVIS",
    }
    | {"PENIS", "SCROTUM", "VULVA", "EXTREMITY", "SKIN", "BRONCHUS", "TRACHEA", "LARYNX", "LUNG"}
)
"""Any other part is somebody's own words."""


class Site(NamedTuple):
    part: str = ""
    side: str = ""

    @classmethod
    def of(cls, header: Dataset) -> Self:
        side = (indexable(header, "ImageLaterality") or indexable(header, "Laterality")).upper()
        return cls(indexable(header, "BodyPartExamined").upper(), side if side in SIDES else "")

    @classmethod
    def typed(cls, part: str, side: str) -> Self:
        """Spelt as in DICOM, so that "Left upper arm" joins the curve of UPPERARM L. Raises `ValueError`."""
        words = part.upper().replace(",", " ").replace("-", " ").split()
        for word in {"LEFT", "RIGHT"}.intersection(words):
            if side not in ("", word[0]):
                raise ValueError("the body site and the side name different sides. Give only one")
            side = word[0]
            words.remove(word)
        part = "".join(words) if "".join(words) in PARTS else " ".join(words)
        if not re.fullmatch(r"[A-Z0-9_ ]{0,16}", part) or side not in ("", *SIDES):
            raise ValueError("a body site has up to 16 plain letters and digits, such as Forearm")
        return cls(part, side)

    @property
    def words(self) -> str:
        """As a clinician says it, such as "Right upper arm". Empty if neither part nor side is known."""
        part = _SPOKEN.get(self.part) or self.part.replace("_", " ").lower()
        if self.side == "B":
            return ", ".join(filter(None, [part, SIDES["B"]])).capitalize()
        return (f"{SIDES[self.side]} {part or 'side'}" if self.side else part).capitalize()

    def write_to(self, header: Dataset) -> None:
        """Leaves a header that already says so as it is."""
        if self == Site.of(header):
            return
        for keyword in ("BodyPartExamined", "Laterality", "AnatomicRegionSequence"):
            header.pop(keyword, None)
        if self.part:
            header.BodyPartExamined = self.part
        header.ImageLaterality = self.side or None  # unlike Laterality, it can say "both"
