"""The document around a structured report's content."""

from collections.abc import Sequence
from typing import Any

import highdicom as hd
from pydicom import Dataset

from burnnode.dicom.provenance import Provenance, printable
from burnnode.dicom.source import Source


def document(
    root: Dataset, sources: Sequence[Source], predecessor: Dataset | None = None, **instance: Any
) -> hd.sr.ComprehensiveSR:
    """Complete, but preliminary and unverified: only a person verifies."""
    # highdicom deep-copies the tree that it is given, which costs more than building it.
    content, root.ContentSequence = root.ContentSequence, []
    report = hd.sr.ComprehensiveSR(
        evidence=[source.stand_in() for source in sources],
        content=root,
        is_complete=True,
        previous_versions=[predecessor] if predecessor else None,
        **instance,
    )
    report.ContentSequence = content
    classes = {source.header.SOPInstanceUID: source.header.SOPClassUID for source in sources}
    for series in report.CurrentRequestedProcedureEvidenceSequence[0].ReferencedSeriesSequence:
        for item in series.ReferencedSOPSequence:
            item.ReferencedSOPClassUID = classes[item.ReferencedSOPInstanceUID]
    return report


def algorithm_identification(provenance: Provenance) -> hd.sr.AlgorithmIdentification:
    parameters = ", ".join(f"{name}={value}" for name, value in provenance.parameters.items())
    return hd.sr.AlgorithmIdentification(
        provenance.name, provenance.version, [printable(parameters)] if parameters else None
    )
