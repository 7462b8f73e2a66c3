"""What a header says in words about why an image was taken."""

from pydicom import Dataset

from burnnode.dicom.attributes import items, text

_TEXTS = (
    *("StudyDescription", "SeriesDescription", "ProtocolName", "ImageComments", "StudyComments"),
    *("AdmittingDiagnosesDescription", "ReasonForStudy", "ReasonForVisit", "AdditionalPatientHistory"),
    *("RequestedProcedureDescription", "ReasonForTheRequestedProcedure", "CodeMeaning"),
    *("ScheduledProcedureStepDescription", "PerformedProcedureStepDescription"),
)
_SEQUENCES = (
    *("RequestAttributesSequence", "ProcedureCodeSequence", "AdmittingDiagnosesCodeSequence"),
    *("ReasonForPerformedProcedureCodeSequence", "ReasonForRequestedProcedureCodeSequence"),
    "ReasonForVisitCodeSequence",
)


def descriptions(header: Dataset) -> list[str]:
    own = [words for keyword in _TEXTS if (words := text(header, keyword))]
    return own + [words for it in _SEQUENCES for item in items(header, it) for words in descriptions(item)]
