"""Which analyzers an object goes to, and why: a pure function of its header and the rules."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from pydicom import Dataset, uid

from burnnode.api import Kind
from burnnode.config import Rule
from burnnode.dicom.attributes import text
from burnnode.dicom.header import is_own_result

OWN_RESULT = "it is one of burnnode's own results"
AIRWAY_ANALYZER = "inhalation"
AIRWAY = re.compile(r"bron(ch|k|c)o?s[ck]op|bronch(us|i)|airway|trachea|(?<![a-z])carina", re.IGNORECASE)
DESCRIPTIONS = (
    "BodyPartExamined",
    "StudyDescription",
    "SeriesDescription",
    "PerformedProcedureStepDescription",
    "RequestedProcedureDescription",
    "ProtocolName",
)
ENDOSCOPIC_CLASSES = {uid.VLEndoscopicImageStorage, uid.VideoEndoscopicImageStorage}
PHOTO_CLASSES = {
    uid.SecondaryCaptureImageStorage,
    uid.MultiFrameTrueColorSecondaryCaptureImageStorage,
    uid.VLPhotographicImageStorage,
}


@dataclass(frozen=True)
class Route:
    analyzers: tuple[str, ...]
    reason: str
    kind: Kind = "photo"


@dataclass(frozen=True)
class Router:
    own_title: str
    rules: Sequence[Rule]
    installed: Collection[str]
    burn_analyzer: Callable[[], str | None]

    def route(
        self, header: Dataset, called_ae: str, calling_ae: str = "", chosen: tuple[str, ...] = ()
    ) -> Route:
        if is_own_result(header):
            return Route((), OWN_RESULT)
        if "Rows" not in header and "PhotometricInterpretation" not in header:
            return Route((), "it is not an image")
        kind: Kind = "bronchoscopy" if _shows_airway(header) else "photo"
        if chosen:
            return Route(chosen, "the analyzer was chosen", kind)

        titles = {"called_ae": called_ae, "calling_ae": calling_ae}
        for number, rule in enumerate(self.rules, start=1):
            if all(_fits(titles.get(key) or text(header, key), want) for key, want in rule.match.items()):
                return Route(tuple(dict.fromkeys(rule.analyzers)), f"it matches route {number}", kind)
        if called_ae.upper() == self.own_title.upper():
            return self._by_content(header, kind)
        if called_ae.lower() in self.installed:
            return Route((called_ae.lower(),), f"it was sent to {called_ae}", kind)
        return Route(
            (),
            f"it was sent to {called_ae}, which is neither {self.own_title} nor an analyzer "
            "that was installed when the node started",
        )

    def _by_content(self, header: Dataset, kind: Kind) -> Route:
        sop_class = text(header, "SOPClassUID")
        if kind == "bronchoscopy":
            return Route((AIRWAY_ANALYZER,), "its body part or description names the airway", kind)
        if sop_class in ENDOSCOPIC_CLASSES or _modality(header) == "ES":
            return Route((), "it is endoscopy, but no body part or description names the airway")
        if sop_class not in PHOTO_CLASSES:
            return Route((), "it is neither a Secondary Capture nor a VL Photographic image")
        if text(header, "PhotometricInterpretation").upper().startswith("MONOCHROME"):
            return Route((), "it is a grey image, and burns are judged by colour")
        if (analyzer := self.burn_analyzer()) is None:
            return Route((), "no burn analyzer is available; `burnnode analyzers` says why")
        return Route((analyzer,), "it is a colour photo")


def _fits(value: str, patterns: str | tuple[str, ...]) -> bool:
    choices = (patterns,) if isinstance(patterns, str) else patterns
    parts = [value, *value.split("\\")]
    return any(fnmatchcase(part.strip().upper(), choice.upper()) for part in parts for choice in choices)


def _modality(header: Dataset) -> str:
    return text(header, "Modality").strip().upper()


def _shows_airway(header: Dataset) -> bool:
    # An XC photo in a study called "Burns and airway" still shows skin.
    if _modality(header) == "XC":
        return False
    words = [text(header, keyword) for keyword in DESCRIPTIONS]
    regions = header.get("AnatomicRegionSequence") or []
    words += [text(region, "CodeMeaning") for region in regions if isinstance(region, Dataset)]
    return any(map(AIRWAY.search, words))
