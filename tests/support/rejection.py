"""Rejection notes, written and read without the code under test."""

from pydicom import Dataset, uid

from tests.support.moody import picture
from tests.support.objects import photo_object


def rejection_note(code, *sources):
    first = sources[0]
    note = photo_object(picture(), uid.KeyObjectSelectionDocumentStorage, Modality="KO")
    for keyword in [element.keyword for element in note if element.tag.group in (0x28, 0x7FE0)]:
        del note[keyword]
    note.StudyInstanceUID, note.PatientID, note.PatientName = (
        first.StudyInstanceUID,
        first.PatientID,
        first.PatientName,
    )
    note.ConceptNameCodeSequence = [
        _item(CodeValue=code, CodingSchemeDesignator="DCM", CodeMeaning="Rejected")
    ]
    references = [
        _item(ReferencedSOPClassUID=it.SOPClassUID, ReferencedSOPInstanceUID=it.SOPInstanceUID)
        for it in sources
    ]
    series = _item(SeriesInstanceUID=first.SeriesInstanceUID, ReferencedSOPSequence=references)
    note.CurrentRequestedProcedureEvidenceSequence = [
        _item(StudyInstanceUID=first.StudyInstanceUID, ReferencedSeriesSequence=[series])
    ]
    return note


def rejected_uids(datasets):
    notes = [it for it in datasets if it.Modality == "KO"]
    return {it.value for note in notes for it in note.iterall() if it.keyword == "ReferencedSOPInstanceUID"}


def unrejected(datasets):
    """What an archive that obeys the notes still shows."""
    rejected = rejected_uids(datasets)
    return [it for it in datasets if it.Modality != "KO" and it.SOPInstanceUID not in rejected]


def _item(**attributes):
    item = Dataset()
    item.update(attributes)
    return item
