"""The coded concepts and fixed words in results. What no standard code fits goes in a private scheme."""

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from burnnode.api import BURN, BURN_DEPTH, WOUND, Declaration
from burnnode.burn.depths import DEPTHS, Depth
from burnnode.measure.shapes import PIXELS

PRIVATE_SCHEME = "99BURNNODE"
MAX_VALUE_LENGTH = 16

RESEARCH_USE = "Research use only"

AREA = Code("42798000", "SCT", "Area")
# Viewers show a unit by its code, and UCUM has only {0:1} and {pixels} for these.
SCORE = Code("of 1", PRIVATE_SCHEME, "of 1")
IN_PIXELS = Code("pixels", PRIVATE_SCHEME, "pixels")
TEXT_REPORT = Code("18748-4", "LN", "Diagnostic Imaging Report")

_AS_UCUM = str.maketrans({"²": "2", "³": "3", "\N{MICRO SIGN}": "u", "\N{GREEK SMALL LETTER MU}": "u"})

_SEGMENTS = {
    BURN.lower(): (codes.SCT.MorphologicallyAbnormalStructure, Code("48333001", "SCT", "Burn")),
    WOUND.lower(): (codes.SCT.MorphologicallyAbnormalStructure, Code("416462003", "SCT", "Wound")),
    "skin": (codes.SCT.Tissue, Code("39937001", "SCT", "Skin")),
}

# No standard code is confirmed for the two kinds of partial thickness.
_DEPTHS: dict[str, Code] = {
    Depth.SUPERFICIAL: Code("403190006", "SCT", "First degree burn"),
    Depth.SUPERFICIAL_PARTIAL: Code("SUPERF-PARTIAL", PRIVATE_SCHEME, Depth.SUPERFICIAL_PARTIAL.label),
    Depth.DEEP_PARTIAL: Code("DEEP-PARTIAL", PRIVATE_SCHEME, Depth.DEEP_PARTIAL.label),
    Depth.FULL: Code("403192003", "SCT", "Third degree burn"),
    Depth.UNKNOWN: Code("DEPTH-UNKNOWN", PRIVATE_SCHEME, Depth.UNKNOWN.label),
}
_DEPTH_VALUES = {**_DEPTHS, DEPTHS[1]: Code("403191005", "SCT", "Second degree burn")}
_SEGMENTS |= {it.label.lower(): (codes.SCT.MorphologicallyAbnormalStructure, _DEPTHS[it]) for it in Depth}


def private(meaning: str) -> Code:
    """The words are their own code. Over 16 characters, highdicom writes it as a Long Code Value."""
    return Code(meaning.encode("ascii", "xmlcharrefreplace").decode(), PRIVATE_SCHEME, meaning)


def depth(value: str) -> Code:
    """For a `Depth`, or one of the analyzers' `DEPTHS`."""
    return _DEPTH_VALUES.get(value) or private(value)


def finding_value(name: str, value: str, declaration: Declaration) -> Code:
    is_depth = name == BURN_DEPTH and value not in declaration.codes
    return depth(value) if is_depth else concept(value, declaration)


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
        return IN_PIXELS
    spelt = ucum.translate(_AS_UCUM)
    if not spelt.isascii() or len(spelt) > MAX_VALUE_LENGTH:
        return private(ucum)
    return Code(spelt, "UCUM", "no units" if ucum == "1" else ucum)
