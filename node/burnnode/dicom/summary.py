"""A page that sums up a report: as an Encapsulated PDF, and as a Secondary Capture for every other viewer."""

from pathlib import Path

import highdicom as hd
from pydicom.uid import EncapsulatedPDFStorage, ExplicitVRLittleEndian

from burnnode.api import Pixels
from burnnode.dicom import codes
from burnnode.dicom.provenance import Provenance, Series, save
from burnnode.dicom.source import Source


def write_document(pdf: bytes, title: str, report: Source, provenance: Provenance, path: Path) -> None:
    instance = provenance.new_instance(Series.SUMMARY_DOC, f"summary PDF ({codes.RESEARCH_USE.lower()})")
    equipment = instance.pop("contributing_equipment")
    document = hd.SOPClass(
        study_instance_uid=report.header.StudyInstanceUID,
        sop_class_uid=EncapsulatedPDFStorage,
        modality="DOC",
        transfer_syntax_uid=ExplicitVRLittleEndian,
        **instance,
    )
    document.ContributingEquipmentSequence = equipment
    document.AcquisitionDateTime = None
    document.DocumentTitle = title
    document.ConceptNameCodeSequence = [hd.sr.CodedConcept.from_code(codes.TEXT_REPORT)]
    document.VerificationFlag = report.header.VerificationFlag
    document.MIMETypeOfEncapsulatedDocument = "application/pdf"
    document.EncapsulatedDocument = pdf + b"\0" * (len(pdf) % 2)
    document.EncapsulatedDocumentLength = len(pdf)
    _save_page(document, report, path)


def write_page(pixels: Pixels, report: Source, provenance: Provenance, path: Path) -> None:
    capture = hd.sc.SCImage(
        pixels,
        "RGB",
        bits_allocated=8,
        coordinate_system="PATIENT",
        patient_orientation=("L", "F"),
        study_instance_uid=report.header.StudyInstanceUID,
        **provenance.new_instance(Series.SUMMARY_CAPTURE, f"summary ({codes.RESEARCH_USE.lower()})"),
    )
    capture.PatientOrientation, capture.ImageLaterality = [], None  # a page has neither
    _save_page(capture, report, path)


def _save_page(page: hd.SOPClass, report: Source, path: Path) -> None:
    page.ConversionType = "WSD"
    page.BurnedInAnnotation = "YES"  # it names the patient
    page.SourceInstanceSequence = [report.reference()]
    save(page, report, path)
