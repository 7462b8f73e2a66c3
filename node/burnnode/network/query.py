"""Finding past studies in a PACS (C-FIND), and what queries and retrievals share."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from pydicom import Dataset, uid
from pynetdicom import Association, build_context
from pynetdicom.status import code_to_category

from burnnode.config import Peer
from burnnode.dicom.attributes import text
from burnnode.network.matching import MODALITIES, STUDY_UID, check, unknown
from burnnode.network.receipts import Unreachable
from burnnode.network.sender import association_with

FIND, MOVE, GET = (uid.UID(f"1.2.840.10008.5.1.4.1.2.2.{number}") for number in (1, 2, 3))  # study root
LISTED = ("StudyInstanceUID", "StudyDate", "PatientID", "AccessionNumber", "StudyDescription")
MAX_STUDIES = 100_000


@dataclass(frozen=True)
class Found:
    """The `LISTED` attributes of the studies that match. `unchecked` counts others by the key they lack."""

    studies: list[dict[str, str]]
    unchecked: Counter[str]


def find_studies(peer: Peer, calling_ae: str, criteria: Mapping[str, str]) -> Found:
    """Raises `Unreachable`, also if the PACS cuts the list short."""
    keys = {keyword: value for keyword, value in criteria.items() if value}
    found = Found([], Counter())
    with association_with(peer, calling_ae, [build_context(FIND)]) as association:
        require(association, FIND, peer)
        studies, problem = _find(association, "STUDY", dict.fromkeys(LISTED, "") | keys)
        if problem:
            raise Unreachable(f"{peer} did not finish the query: {problem}")
        for study in studies:
            verdicts = check(study, keys)
            if unknown(verdicts) == [MODALITIES] and False not in verdicts.values():
                require(association, FIND, peer)
                verdicts = check(study | {MODALITIES: _modalities(association, study[STUDY_UID])}, keys)
            if all(verdicts.values()):
                found.studies.append({keyword: study[keyword] for keyword in LISTED})
            elif False not in verdicts.values():
                found.unchecked[unknown(verdicts)[0]] += 1
    return found


def _modalities(association: Association, study: str) -> str:
    """ModalitiesInStudy is an optional key, but every PACS must give a series' Modality."""
    series, _ = _find(association, "SERIES", {STUDY_UID: study, "SeriesInstanceUID": "", "Modality": ""})
    return "\\".join(it["Modality"] for it in series if it[STUDY_UID] == study and it["Modality"])


def _find(
    association: Association, level: str, keys: Mapping[str, str]
) -> tuple[list[dict[str, str]], str | None]:
    """Each answer's values for the keys, and why the list is not whole."""
    answers = []
    for status, answer in association.send_c_find(identifier_of(keys, level), FIND):
        if answer is not None:
            answers.append({keyword: text(answer, keyword) for keyword in keys})
        elif status.get("Status") != 0:
            return answers, meaning_of(status)
        if len(answers) > MAX_STUDIES:
            association.abort()
            raise Unreachable(f"more than {MAX_STUDIES:,} studies match; narrow the query")
    return answers, None


def identifier_of(attributes: Mapping[str, str], level: str | None = "STUDY") -> Dataset:
    identifier = Dataset()
    if level:
        identifier.QueryRetrieveLevel = level
    if not "".join(attributes.values()).isascii():
        identifier.SpecificCharacterSet = "ISO_IR 192"
    for keyword, value in attributes.items():
        setattr(identifier, keyword, value)
    return identifier


def require(association: Association, service: uid.UID, peer: Peer) -> None:
    if service not in [context.abstract_syntax for context in association.accepted_contexts]:
        raise Unreachable(f"{peer} does not offer {service.name} to us")
    if not association.is_established:
        raise Unreachable(f"{peer} hung up; check that it lets our AE title query and retrieve")


def meaning_of(status: Dataset) -> str:
    if "Status" not in status:
        return "it hung up; check that it lets our AE title query and retrieve"
    if status.Status == 0xA801:
        return "it knows no address for our AE title; add one there"
    return f"status 0x{status.Status:04X} ({code_to_category(status.Status)})"
