"""The Key Object Selection document that asks an archive to hide objects that the node sent it."""

from collections.abc import Sequence
from pathlib import Path

import highdicom as hd
from pydicom import Dataset
from pydicom.sr.coding import Code

from burnnode.dicom.codes import RESEARCH_USE
from burnnode.dicom.provenance import NODE, Provenance, Series, save
from burnnode.dicom.rejection import MEANINGS, Rejection
from burnnode.dicom.source import Source


def write_rejection_note(rejected: Sequence[Path], rejection: Rejection, key: str, path: Path) -> None:
    """It is filed under the patient and study of the objects, which must share them."""
    sources = [Source.read(it) for it in rejected]
    evidence = [_referable(source) for source in sources]
    content = hd.ko.KeyObjectSelection(
        Code(rejection.value, "DCM", MEANINGS[rejection]),
        evidence,
        description=f"These objects are withdrawn and must not be used. {RESEARCH_USE}.",
    )
    instance = Provenance(NODE, key).new_instance(Series.REJECTION_NOTE, "rejection note")
    del instance["specific_character_set"]  # highdicom takes the evidence's
    save(hd.ko.KeyObjectSelectionDocument(evidence, content, **instance), sources[0], path)


def _referable(source: Source) -> Dataset:
    twin = source.stand_in()
    twin.SpecificCharacterSet = "ISO_IR 192"
    twin.update(source.copy_of("SOPClassUID", "Rows", "Columns"))
    return twin
