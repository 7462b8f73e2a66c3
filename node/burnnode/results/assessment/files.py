"""The files that a signed assessment becomes."""

from pathlib import Path

from burnnode.dicom import summary
from burnnode.dicom.patient import Demographics
from burnnode.dicom.provenance import NODE, Provenance
from burnnode.dicom.source import Source
from burnnode.outcome import OutputFile, Role
from burnnode.results.assessment.contents import AssessmentContents
from burnnode.results.assessment.page import draw_page
from burnnode.results.assessment.report import write_report
from burnnode.results.assessment.wording import TITLE

NAMES = {
    Role.ASSESSMENT: "assessment.dcm",
    Role.SUMMARY_DOC: "summary-pdf.dcm",
    Role.SUMMARY_CAPTURE: "summary.dcm",
    Role.SUMMARY_PDF: "summary.pdf",
}


def write_assessment(contents: AssessmentContents, out: Path, key: str) -> list[OutputFile]:
    """Repeated with the same `key`, it makes the same UIDs."""
    provenance = Provenance(NODE, key)
    report = write_report(contents, Source.read(contents.header), provenance, out / NAMES[Role.ASSESSMENT])
    patient = Demographics.of(report.header)
    pdf, pixels = draw_page(contents, patient._replace(birth_date=contents.birth_date or patient.birth_date))
    summary.write_document(pdf, TITLE, report, provenance, out / NAMES[Role.SUMMARY_DOC])
    summary.write_page(pixels, report, provenance, out / NAMES[Role.SUMMARY_CAPTURE])
    (out / NAMES[Role.SUMMARY_PDF]).write_bytes(pdf)
    return [OutputFile(name=name, role=role) for role, name in NAMES.items()]
