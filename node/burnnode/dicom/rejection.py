"""Rejection notes of IHE's Imaging Object Change Management: which objects one lists, and why."""

from enum import StrEnum

from pydicom import Dataset, uid

from burnnode.dicom.attributes import items, text


class Rejection(StrEnum):
    """The DCM codes of a note's title. 113039 is not among them: it only says that retention has expired."""

    QUALITY = "113001"
    PATIENT_SAFETY = "113037"
    WRONG_WORKLIST_ENTRY = "113038"


MEANINGS = {
    Rejection.QUALITY: "Rejected for Quality Reasons",
    Rejection.PATIENT_SAFETY: "Rejected for Patient Safety Reasons",
    Rejection.WRONG_WORKLIST_ENTRY: "Incorrect Modality Worklist Entry",
}


def rejection_of(header: Dataset) -> Rejection | None:
    """None for any object but a rejection note."""
    if text(header, "SOPClassUID") != uid.KeyObjectSelectionDocumentStorage:
        return None
    titles = items(header, "ConceptNameCodeSequence")
    codes = {text(it, "CodeValue") for it in titles if text(it, "CodingSchemeDesignator") == "DCM"}
    return next((rejection for rejection in Rejection if rejection in codes), None)


def listed_uids(note: Dataset) -> set[str]:
    """The standard has each object in the content and in the evidence. Some senders fill only one."""
    studies = items(note, "CurrentRequestedProcedureEvidenceSequence")
    series = [it for study in studies for it in items(study, "ReferencedSeriesSequence")]
    return {
        text(reference, "ReferencedSOPInstanceUID")
        for holder in (*series, *items(note, "ContentSequence"))
        for reference in items(holder, "ReferencedSOPSequence")
    } - {""}
