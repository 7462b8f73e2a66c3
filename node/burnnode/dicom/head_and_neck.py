"""Whether a body site lies on the head or neck, however it is spelt or coded. In doubt, it does."""

import re
from functools import cache

from pydicom import Dataset
from pydicom.sr.codedict import Collection
from pydicom.sr.coding import Code

from burnnode.dicom.attributes import items, text
from burnnode.dicom.spelling import folded, is_latin

# Body Part Examined runs words together, as in HEADNECK and NECKCHEST.
_WITHIN_A_WORD = (
    r"head|neck|scalp|(?<!sur)face|facia|cranio|crani[au]|skull|cheek|eye|mouth|nose|nostril|throat|tongue"
    r"|orbit|ocular|auric|occip|mandib|maxill|nasal|nasol|nasi\b|zygom|cervic|trag(us|al)|jaw|parotid|perioral|canthus"
    r"|(whole|entire|full|total) ?body|portrait|kopf|gesicht|visage|cabeza|cuello|hoofd|gezicht|ansi[kg]t"
)
# As parts of words, these would match FOREARM, HEART and the like.
_WORDS = (
    r"ear|earlobe|pinna|helix|antihelix|lip|chin|brow|lid|temple|temporal|parietal|frontal|vertex|nape"
    r"|concha|auditory|infraalar|nuchal|oral|buccal|malar|submental|philtrum|glabella|vermilion|hair|beard|teeth|tooth|cornea|iris"
    r"|sclera|conjunctiva|hn|h n|ent|hals|stirn|wange|ohr|auge|nase|mund|kinn|nacken|tete|cou|joue|nuque"
    r"|oreille|nez|cara|rostro|rosto|cabeca|pescoco|testa|viso|volto|collo|nek|caput|collum"
)
_SIDE = r"(left|right|lt|rt|l|r|upper|lower)?"
_NAMES = re.compile(rf"{_WITHIN_A_WORD}|\b{_SIDE}({_WORDS})s?{_SIDE}\b")
_ANATOMY = ("CID4", "CID4029", "CID4031", "CID4040", "SCT")


def names_head_or_neck(words: str) -> bool:
    """Words in another script cannot be read, and so may."""
    return not is_latin(words) or bool(_NAMES.search(re.sub("[^a-z]+", " ", folded(words))))


def states_head_or_neck(header: Dataset) -> bool:
    if text(header, "RecognizableVisualFeatures").upper() == "YES":  # the standard's word for a face
        return True
    coded = [*items(header, "AnatomicRegionSequence"), *items(header, "PrimaryAnatomicStructureSequence")]
    return names_head_or_neck(text(header, "BodyPartExamined")) or any(
        names_head_or_neck(text(item, "CodeMeaning")) or _code_of(item) in _head_and_neck_codes()
        for item in coded
    )


def _code_of(item: Dataset) -> Code:
    scheme = text(item, "CodingSchemeDesignator")
    return Code(text(item, "CodeValue"), "SRT" if scheme in ("SNM3", "99SDM") else scheme, "")


@cache
def _head_and_neck_codes() -> list[Code]:
    """A list, as a retired SRT code equals its SCT successor but has another hash."""
    known = (code for name in _ANATOMY for code in Collection(name).concepts.values())
    return [code for code in known if names_head_or_neck(code.meaning)]
