"""Body sites, as DICOM's Body Part Examined and Laterality hold them."""

import re
from typing import NamedTuple, Self

from fastapi import HTTPException

SIDES = {"L": "left", "R": "right", "B": "both sides"}
UNPAIRED = "U"

# These are offered, head to toe. Others may be typed.
PARTS = (
    *("SCALP", "HEAD", "FACE", "NECK", "CHEST", "ABDOMEN", "BACK", "BUTTOCK", "PERINEUM", "SHOULDER"),
    *("AXILLA", "ARM", "UPPERARM", "ELBOW", "FOREARM", "WRIST", "HAND", "FINGER", "THUMB"),
    *("HIP", "THIGH", "KNEE", "LEG", "CALF", "ANKLE", "FOOT", "TOE"),
)


class Site(NamedTuple):
    part: str = ""
    side: str = ""

    @classmethod
    def stored(cls, body_part: str) -> Self:
        """From an image's row, which holds the part and then the side."""
        part, _, side = body_part.rpartition(" ")
        if side == UNPAIRED:
            return cls(part)
        return cls(part, side) if side in SIDES else cls(body_part)

    @classmethod
    def typed(cls, part: str, side: str) -> Self:
        """Spelt as in DICOM, so that "Left upper arm" joins the curve of UPPERARM L."""
        words = part.upper().replace(",", " ").replace("-", " ").split()
        for word in {"LEFT", "RIGHT"}.intersection(words):
            if side not in ("", word[0]):
                raise HTTPException(422, "The body site and the side name different sides. Give only one.")
            side = word[0]
            words.remove(word)
        part = "".join(words) if "".join(words) in PARTS else " ".join(words)
        if not re.fullmatch(r"[A-Z0-9_ ]{0,16}", part) or side not in ("", *SIDES):
            raise HTTPException(422, "A body site has up to 16 plain letters and digits, such as Forearm.")
        return cls(part, side if part else "")

    @property
    def words(self) -> str:
        return ", ".join(filter(None, [self.part, SIDES.get(self.side)])).capitalize()
