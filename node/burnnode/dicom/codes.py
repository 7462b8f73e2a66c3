"""The coded concepts and fixed words in results. What no standard code fits goes in a private scheme."""

import hashlib

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from burnnode.api import BURN, WOUND, Declaration
from burnnode.measure.shapes import PIXELS

PRIVATE_SCHEME = "99BURNNODE"
MAX_VALUE_LENGTH = 16

RESEARCH_USE = "Research use only"

AREA = Code("42798000", "SCT", "Area")
SCORE = Code("{0:1}", "UCUM", "range: 0:1")
TEXT_REPORT = Code("18748-4", "LN", "Diagnostic Imaging Report")

_AS_UCUM = str.maketrans({"²": "2", "³": "3", "\N{MICRO SIGN}": "u", "\N{GREEK SMALL LETTER MU}": "u"})

_SEGMENTS = {
    BURN.lower(): (codes.SCT.MorphologicallyAbnormalStructure, Code("48333001", "SCT", "Burn")),
    WOUND.lower(): (codes.SCT.MorphologicallyAbnormalStructure, Code("416462003", "SCT", "Wound")),
    "skin": (codes.SCT.Tissue, Code("39937001", "SCT", "Skin")),
}


def private(meaning: str) -> Code:
    """The same words always get the same code: themselves if they fit, else their hash."""
    fits = meaning.isascii() and len(meaning) <= MAX_VALUE_LENGTH
    value = meaning if fits else hashlib.sha256(meaning.encode()).hexdigest()[:MAX_VALUE_LENGTH]
    return Code(value, PRIVATE_SCHEME, meaning)


def concept(name: str, declaration: Declaration) -> Code:
    declared = declaration.codes.get(name)
    return Code(declared.value, declared.scheme, declared.meaning) if declared else private(name)


def segment(label: str, declaration: Declaration) -> tuple[Code, Code]:
    """The category and the type of what a segment shows."""
    known = None if label in declaration.codes else _SEGMENTS.get(label.lower())
    return known or (codes.SCT.SpatialAndRelationalConcept, concept(label, declaration))


def area_name(label: str) -> str:
    return f"{label.encode()[:59].decode(errors='ignore')} area"  # within a name's 64 bytes


def unit(ucum: str) -> Code:
    if ucum == PIXELS:
        return Code("{pixels}", "UCUM", PIXELS)
    spelt = ucum.translate(_AS_UCUM)
    if not spelt.isascii() or len(spelt) > MAX_VALUE_LENGTH:
        return private(ucum)
    return Code(spelt, "UCUM", "no units" if ucum == "1" else ucum)
