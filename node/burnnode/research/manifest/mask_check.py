"""Checking masks as they were read: warnings for the suspect ones, and a contact sheet."""

from base64 import b64encode
from collections import defaultdict
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import cv2
import jinja2
import numpy as np
import simplejpeg
from numpy.typing import NDArray

from burnnode.api import BURN, Example, Pixels, Segment, Tissue
from burnnode.escaping import ESCAPE
from burnnode.research.manifest import ManifestExample, suspects
from burnnode.results import overlay

SHEET_FILE = "masks.html"
SIDE = 256
MAX_NAMED = 20  # rows in one warning
MAX_SHOWN = 300  # of the suspect masks, and of the others
TINTS = {Tissue.BURN: overlay.WOUND_COLOURS[BURN], Tissue.SKIN: (150, 150, 150)}


@dataclass
class _Checked:
    place: str
    mistake: str | None
    is_skin_alone: bool
    jpeg: str | None


class MaskCheck:
    def __init__(self) -> None:
        self._checked: list[_Checked] = []
        self._pictures = {"suspect": 0, "other": 0}

    def add(self, example: Example, pixels: Pixels, tissues: NDArray[np.uint8]) -> None:
        assert isinstance(example, ManifestExample)
        photo = overlay.fitted(pixels, SIDE, SIDE)
        small = np.asarray(
            cv2.resize(tissues, photo.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT), np.uint8
        )
        mistake = example.mask_warning() or suspects.likely_mistake(photo, small, example.path)
        self._pictures[group := "suspect" if mistake else "other"] += 1
        jpeg = _side_by_side(photo, small) if self._pictures[group] <= MAX_SHOWN else None
        self._checked.append(_Checked(example.place, mistake, tissues.max() == Tissue.SKIN, jpeg))

    def warnings(self) -> list[str]:
        """One for each kind of mistake."""
        places = defaultdict(list)
        for checked, mistake in self._with_mistakes():
            if mistake:
                places[mistake].append(checked.place)
        return [
            f"Suspect mask: {mistake}. In {'; '.join(rows[:MAX_NAMED])}"
            + (f"; and {len(rows) - MAX_NAMED} more." if len(rows) > MAX_NAMED else ".")
            for mistake, rows in places.items()
        ]

    def write_sheet(self, path: Path) -> bool:
        """False if there were no masks, and so there is no sheet."""
        if not self._checked:
            return False
        shown = [(checked, mistake) for checked, mistake in self._with_mistakes() if mistake or checked.jpeg]
        shown.sort(key=lambda pair: not pair[1])
        template = (files(__package__) / "sheet.html.jinja").read_text(encoding="utf-8")
        page = jinja2.Template(template, autoescape=True).render(shown=shown, total=len(self._checked))
        path.write_text(page, encoding="utf-8", errors=ESCAPE)
        return True

    def _with_mistakes(self) -> list[tuple[_Checked, str | None]]:
        """Where burns are numbered, a photo with one burn has only a 1, which reads as no burn at all."""
        numbered = any(checked.mistake == suspects.NUMBERED for checked in self._checked)
        return [
            (it, suspects.ONLY_FIRST if numbered and it.is_skin_alone else it.mistake) for it in self._checked
        ]


def _side_by_side(photo: Pixels, tissues: NDArray[np.uint8]) -> str:
    """The outlined photo and the mask, as a JPEG in Base64."""
    painted = np.zeros_like(photo)
    for tissue, tint in TINTS.items():
        painted[tissues == tissue] = tint
    outlined = overlay.with_segments(photo, [Segment(BURN, tissues == Tissue.BURN)])
    return b64encode(simplejpeg.encode_jpeg(np.hstack([outlined, painted]), quality=80)).decode()
