"""Which analyzers an object goes to, and why: a pure function of its header and the rules."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from pydicom import Dataset, uid
from pydicom.sr.codedict import codes

from burnnode.api import Kind
from burnnode.config import Rule
from burnnode.dicom.attributes import text
from burnnode.dicom.header import is_own_result

OWN_RESULT = "it is one of burnnode's own results"
AIRWAY_ANALYZER = "inhalation"
SCOPE = re.compile(r"bron(ch|k|c)o?s[ck]op", re.IGNORECASE)
AIRWAY = re.compile(rf"{SCOPE.pattern}|bronch(us|i)|airway|trachea|(?<![a-z])carina", re.IGNORECASE)
SKIN = re.compile(r"(?<![a-z])(burn|scald|wound|skin)", re.IGNORECASE)
SERIES_WORDS = ("BodyPartExamined", "SeriesDescription", "ProtocolName")
STUDY_WORDS = ("StudyDescription", "PerformedProcedureStepDescription", "RequestedProcedureDescription")

ENDOSCOPIC_CLASSES = {uid.VLEndoscopicImageStorage, uid.VideoEndoscopicImageStorage}
CAPTURE_CLASSES = {uid.SecondaryCaptureImageStorage, uid.MultiFrameTrueColorSecondaryCaptureImageStorage}
PHOTO_CLASSES = {*CAPTURE_CLASSES, uid.VLPhotographicImageStorage, uid.VideoPhotographicImageStorage}
SKIN_MODALITIES = {"XC", "DMS"}
# A value outside the standard's list (CID 33) says no more than OT does.
OTHER_MODALITIES = {code.value for code in codes.cid33.concepts.values()} - {"OT", "ES", *SKIN_MODALITIES}


@dataclass(frozen=True)
class Route:
    """With `by_pixels`, the header leaves the kind open, and `analyzers` and `kind` are its best guess."""

    analyzers: tuple[str, ...]
    reason: str
    kind: Kind = "photo"
    by_pixels: bool = False


@dataclass(frozen=True)
class Router:
    own_title: str
    rules: Sequence[Rule]
    installed: Collection[str]
    burn_analyzer: Callable[[], str | None]

    def route(
        self,
        header: Dataset,
        called_ae: str,
        calling_ae: str = "",
        chosen: tuple[str, ...] = (),
        shows: Kind | None = None,
    ) -> Route:
        """`shows` is what the pixels show. It settles a route that is `by_pixels`, and changes no other."""
        if is_own_result(header):
            return Route((), OWN_RESULT)
        if "Rows" not in header and "PhotometricInterpretation" not in header:
            return Route((), "it is not an image")
        kind = _likely_kind(header)
        if chosen:
            return Route(chosen, "the analyzer was chosen", kind)

        titles = {"called_ae": called_ae, "calling_ae": calling_ae}
        for number, rule in enumerate(self.rules, start=1):
            if all(_fits(titles.get(key) or text(header, key), want) for key, want in rule.match.items()):
                return Route(tuple(dict.fromkeys(rule.analyzers)), f"it matches route {number}", kind)
        if called_ae.upper() == self.own_title.upper():
            return self._by_content(header, kind, shows)
        if called_ae.lower() in self.installed:
            return Route((called_ae.lower(),), f"it was sent to {called_ae}", kind)
        return Route(
            (),
            f"it was sent to {called_ae}, which is neither {self.own_title} nor an analyzer "
            "that was installed when the node started",
        )

    def _by_content(self, header: Dataset, kind: Kind, shows: Kind | None) -> Route:
        if is_endoscopy(header):
            return _endoscopy(header, "it is endoscopy")
        if reason := _why_no_photo(header):
            return Route((), reason)
        if not _is_ambiguous(header):
            return self._photo("it is a colour photo")
        if shows == "bronchoscopy":
            return _endoscopy(header, "it shows an endoscopic view")
        if shows == "photo":
            return self._photo("it is a colour photo that shows no endoscopic view")
        if kind == "bronchoscopy":
            return replace(_endoscopy(header, "it is a colour Secondary Capture"), by_pixels=True)
        guess = self._photo("it is a colour photo")
        return replace(guess, by_pixels=bool(guess.analyzers))

    def _photo(self, reason: str) -> Route:
        if (analyzer := self.burn_analyzer()) is None:
            return Route((), "no burn analyzer is available; `burnnode analyzers` says why")
        return Route((analyzer,), reason)


def _endoscopy(header: Dataset, evidence: str) -> Route:
    """A bronchus and a colon look alike, so only words can tell them apart."""
    if _names_airway(header):
        reason = f"{evidence}, and its body part or description names the airway"
        return Route((AIRWAY_ANALYZER,), reason, "bronchoscopy")
    return Route((), f"{evidence}, but no body part or description names the airway")


def _fits(value: str, patterns: str | tuple[str, ...]) -> bool:
    choices = (patterns,) if isinstance(patterns, str) else patterns
    parts = [value, *value.split("\\")]
    return any(fnmatchcase(part.strip().upper(), choice.upper()) for part in parts for choice in choices)


def _modality(header: Dataset) -> str:
    return text(header, "Modality").strip().upper()


def is_endoscopy(header: Dataset) -> bool:
    sop_class = text(header, "SOPClassUID")
    return sop_class in ENDOSCOPIC_CLASSES or (sop_class in PHOTO_CLASSES and _modality(header) == "ES")


def _why_no_photo(header: Dataset) -> str | None:
    sop_class = text(header, "SOPClassUID")
    if sop_class not in PHOTO_CLASSES:
        return "it is neither a Secondary Capture nor a VL or Video Photographic image"
    if sop_class in CAPTURE_CLASSES and _modality(header) in OTHER_MODALITIES:
        return f"it is a Secondary Capture of the modality {_modality(header)}"
    if text(header, "PhotometricInterpretation").upper().startswith("MONOCHROME"):
        return "it is a grey image, and burns are judged by colour"
    return None


def _is_ambiguous(header: Dataset) -> bool:
    """Whether it is a colour capture that a camera or an endoscope may equally have made."""
    is_capture = text(header, "SOPClassUID") in CAPTURE_CLASSES
    return is_capture and _modality(header) not in {"ES", *SKIN_MODALITIES} and not _why_no_photo(header)


def _likely_kind(header: Dataset) -> Kind:
    if is_endoscopy(header):
        return "bronchoscopy" if _names_airway(header) else "photo"
    if _is_ambiguous(header):
        for words in _words(header):
            if SKIN.search(words) and not SCOPE.search(words):  # "Burns and airway" holds photos of skin too
                return "photo"
            if AIRWAY.search(words):
                return "bronchoscopy"
    return "photo"


def _names_airway(header: Dataset) -> bool:
    return any(map(AIRWAY.search, _words(header)))


def _words(header: Dataset) -> tuple[str, str]:
    """What is said of the series, and what of the whole study."""
    regions = header.get("AnatomicRegionSequence") or []
    series = [text(region, "CodeMeaning") for region in regions if isinstance(region, Dataset)]
    series += [text(header, keyword) for keyword in SERIES_WORDS]
    return " ".join(series), " ".join(text(header, keyword) for keyword in STUDY_WORDS)
