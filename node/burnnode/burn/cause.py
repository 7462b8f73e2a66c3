"""Whether an outline is taken for a burn or for another wound. In doubt it is a burn."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import reduce
from operator import or_

from burnnode.api import BURN, BURN_DEPTH, WOUND, Result, Segment
from burnnode.burn import cautions

LABELS = (BURN, WOUND)

# In lower case and without accents. English first, then other languages that hospitals describe studies in.
_BURN = (
    r"(sun|post)?burn(s|t|ed)?|scald\w*|flames?|fire|flash|thermal|chemical|caustic|acid|alkali|electric(al)?"
    r"|electrocution|tbsa|combustio|\w*(verbrennung|verbruh|verbrueh|veratzung|brandwund|brandverletz)\w*"
    r"|brulures?|quemaduras?|queimaduras?|ustion[ei]|brandwond\w*|brann?skad\w*"
)
_OTHER_WOUND = (
    r"ulcer\w*|ulcus|ulkus|de[ck]ubit\w*|(pressure|bed) ?(injur(y|ies)|sores?|wounds?|areas?)"
    r"|diabetic foot|dfu"
    r"|(surgical|operative|postoperative|post ?op|venous|arterial|diabetic|traumatic) (leg )?(wounds?|sites?)"
    r"|incisions?|dehiscence|lacerations?|abrasions?|skin tears?|bites?|donor sites?|escarres?"
)
_DENIED_BURN = re.compile(r"(?<!\w)(no|non|not|not a) burns?(?!\w)")
_NAMES_BURN, _NAMES_OTHER = (re.compile(rf"\b({words})\b") for words in (_BURN, _OTHER_WOUND))


class Cause(Enum):
    """What is known of a wound before its pixels are looked at."""

    NAMED_BURN = auto()
    PATIENT_HAS_BURN = auto()
    NAMED_OTHER = auto()
    UNKNOWN = auto()


def cause_of(descriptions: Iterable[str], patient_has_burn: bool) -> Cause:
    plain = unicodedata.normalize("NFKD", " | ".join(descriptions)).encode("ascii", "ignore").decode()
    words = _DENIED_BURN.sub("", " ".join(re.findall(r"[a-z]+|[|?.,;:]", plain.lower())))
    if _NAMES_BURN.search(words):
        return Cause.NAMED_BURN
    if patient_has_burn:
        return Cause.PATIENT_HAS_BURN
    return Cause.NAMED_OTHER if _NAMES_OTHER.search(words) else Cause.UNKNOWN


def subject_of(analyzer: str, labels: Collection[str]) -> str:
    """A burn and another wound are one subject, whichever analyzer outlines them."""
    return BURN if any(label in LABELS for label in labels) else analyzer


def judged(result: Result, cause: Cause) -> Result:
    """An analyzer's result, with the label that the cause calls for. An outline is never dropped."""
    if cause is Cause.NAMED_OTHER:
        result, why = relabelled(result, WOUND), cautions.WOUND_BY_STUDY
    elif cause is Cause.UNKNOWN:
        why = cautions.WOUND_BY_PIXELS
    else:
        return relabelled(result, BURN)
    if not is_outlined(result.segments, WOUND):
        return without_depth(result) if cause is Cause.NAMED_OTHER else result
    result = replace(result, notes=[*result.notes, why])
    return result if is_outlined(result.segments, BURN) else without_depth(result)


def relabelled(result: Result, label: str) -> Result:
    wounds = [segment.mask for segment in result.segments if segment.label in LABELS]
    if not wounds:
        return result
    others = [segment for segment in result.segments if segment.label not in LABELS]
    return replace(result, segments=[Segment(label, reduce(or_, wounds)), *others])


def without_depth(result: Result) -> Result:
    return replace(result, findings=[it for it in result.findings if it.name != BURN_DEPTH])


def is_outlined(segments: Sequence[Segment], *labels: str) -> bool:
    return any(segment.mask.any() for segment in segments if segment.label in labels)
