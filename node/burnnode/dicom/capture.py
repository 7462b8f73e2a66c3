"""Pictures as Secondary Captures, the one kind of result that every viewer shows."""

from pathlib import Path

import highdicom as hd
from pydicom.sr.codedict import codes as standard
from pydicom.uid import generate_uid

from burnnode.api import Picture
from burnnode.dicom.attributes import text
from burnnode.dicom.codes import RESEARCH_USE
from burnnode.dicom.provenance import NODE, Provenance, Series, printable, save
from burnnode.dicom.site import Site
from burnnode.dicom.source import Source


def write_capture(picture: Picture, number: int, source: Source, provenance: Provenance, path: Path) -> None:
    """All pictures of one patient's study form a series, in the order of `number`.

    So nothing that holds for a whole series may depend on the photo, its analyzer or the time.
    """
    study = f"{source.header.StudyInstanceUID} {text(source.header, 'PatientID')}"
    instance = Provenance(NODE, study).new_instance(Series.PICTURES, "overlays", number=number)
    instance |= {
        "series_instance_uid": generate_uid(entropy_srcs=["overlays", ascii(study)]),  # in any version
        "sop_instance_uid": provenance.uid(Series.PICTURES.name, "instance", number),
        "contributing_equipment": [provenance.equipment],
    }
    capture = hd.sc.SCImage(
        picture.pixels,
        "RGB",
        bits_allocated=8,
        coordinate_system="PATIENT",
        patient_orientation=("L", "F"),
        study_instance_uid=source.header.StudyInstanceUID,
        **instance,
    )
    capture.PatientOrientation = []  # highdicom insists on one, but a photo's is unknown
    capture.ConversionType = "WSD"
    site = Site.of(source.header)
    comments = picture.label, source.title(site), provenance.signature, f"{RESEARCH_USE}."
    capture.ImageComments = printable(". ".join(comments))
    capture.ImageLaterality = site.side or None

    reference = source.reference()
    purpose = standard.DCM.SourceImageForImageProcessingOperation
    reference.PurposeOfReferenceCodeSequence = [hd.sr.CodedConcept.from_code(purpose)]
    capture.SourceImageSequence = [reference]
    capture.update(source.copy_of("BurnedInAnnotation", "LossyImageCompression"))
    capture.update(source.lossy_compression())
    save(capture, source, path, starts_series=False)
