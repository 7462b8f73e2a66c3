"""Pictures as Secondary Captures, the one kind of result that every viewer shows."""

from pathlib import Path

import highdicom as hd
from pydicom.sr.codedict import codes as standard

from burnnode.api import Picture
from burnnode.dicom.codes import RESEARCH_USE
from burnnode.dicom.provenance import Provenance, Series, save
from burnnode.dicom.source import Source


def write_capture(picture: Picture, number: int, source: Source, provenance: Provenance, path: Path) -> None:
    """All pictures of one object form a series, in the order of `number`."""
    capture = hd.sc.SCImage(
        picture.pixels,
        "RGB",
        bits_allocated=8,
        coordinate_system="PATIENT",
        patient_orientation=("L", "F"),
        study_instance_uid=source.header.StudyInstanceUID,
        **provenance.new_instance(
            Series.PICTURES, f"overlay {Source(source.header).short_name}", number=number
        ),
    )
    capture.PatientOrientation = []  # highdicom insists on one, but a photo's is unknown
    capture.ConversionType = "WSD"
    capture.ImageComments = f"{picture.label}. {RESEARCH_USE}."

    reference = source.reference()
    purpose = standard.DCM.SourceImageForImageProcessingOperation
    reference.PurposeOfReferenceCodeSequence = [hd.sr.CodedConcept.from_code(purpose)]
    capture.SourceImageSequence = [reference]
    capture.update(source.copy_of("BodyPartExamined", "Laterality", "ImageLaterality"))
    capture.update(source.copy_of("BurnedInAnnotation", "LossyImageCompression"))
    capture.update(source.lossy_compression())
    if "Laterality" not in capture:
        # A paired part needs one of the two, and an unpaired part may have only this one.
        capture.setdefault("ImageLaterality", None)
    save(capture, source, path)
