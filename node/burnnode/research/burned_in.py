"""Keeping the text that a device burns into its pictures, often a patient's name, out of an export."""

import cv2
import numpy as np
from pydicom import Dataset

from burnnode.api import Kind, Pixels
from burnnode.api.endoscopy import field_of_view, solid_parts, without_lettering
from burnnode.dicom.attributes import text
from burnnode.routing import is_endoscopy


def may_have_text(header: Dataset, kind: Kind) -> bool:
    return _is_marked(header) or _is_from_scope(header, kind)


def without_burned_in_text(pixels: Pixels, header: Dataset, kind: Kind) -> Pixels | None:
    """None if the image is marked as having such text, and there is no border for it to be on."""
    is_marked = _is_marked(header)
    if not _is_from_scope(header, kind):
        return None if is_marked else pixels
    # A field that was completed by guesswork may reach over the text, but its solid parts do not.
    coarse = field_of_view(pixels) & solid_parts(pixels)
    if is_marked and coarse.all():
        return None
    inside = cv2.resize(coarse * np.uint8(255), pixels.shape[1::-1]) > 127
    blanked = pixels * inside[..., None]
    if inside.any():
        left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
        window = np.s_[top : top + height, left : left + width]
        blanked[window] = without_lettering(blanked[window], inside[window])
    return blanked


def _is_marked(header: Dataset) -> bool:
    return text(header, "BurnedInAnnotation").upper() == "YES"


def _is_from_scope(header: Dataset, kind: Kind) -> bool:
    return kind != "photo" or is_endoscopy(header)
