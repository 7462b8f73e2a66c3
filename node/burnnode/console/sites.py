"""Body sites, as DICOM's Body Part Examined and Laterality hold them."""

import re

from fastapi import HTTPException

from burnnode.console.formats import SIDES

# These are offered, head to toe. Others may be typed.
PARTS = (
    *("SCALP", "HEAD", "FACE", "NECK", "CHEST", "ABDOMEN", "BACK", "BUTTOCK", "PERINEUM", "SHOULDER"),
    *("AXILLA", "ARM", "UPPERARM", "ELBOW", "FOREARM", "WRIST", "HAND", "FINGER", "THUMB"),
    *("HIP", "THIGH", "KNEE", "LEG", "CALF", "ANKLE", "FOOT", "TOE"),
)


def parse_site(part: str, side: str) -> tuple[str, str]:
    """Both as DICOM spells them, so that "Left upper arm" joins the curve of UPPERARM L."""
    words = part.upper().replace(",", " ").replace("-", " ").split()
    for word in {"LEFT", "RIGHT"}.intersection(words):
        if side not in ("", word[0]):
            raise HTTPException(422, "The body site and the side name different sides. Give only one.")
        side = word[0]
        words.remove(word)
    part = "".join(words) if "".join(words) in PARTS else " ".join(words)
    if not re.fullmatch(r"[A-Z0-9_ ]{0,16}", part) or side not in ("", *SIDES):
        raise HTTPException(422, "A body site has up to 16 plain letters and digits, such as Forearm.")
    return part, side if part else ""
