"""The document around a structured report's content."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import highdicom as hd
from pydicom import Dataset, dcmread

from burnnode.dicom.provenance import Provenance, person_name, printable
from burnnode.dicom.source import Source
from burnnode.outcome import Review


def document(
    root: Dataset, sources: Sequence[Source], review: Review | None, predecessor: Path | None, **instance: Any
) -> hd.sr.ComprehensiveSR:
    """Complete, but preliminary and unverified without a review: only a person verifies."""
    # highdicom deep-copies the tree that it is given, which costs more than building it.
    content, root.ContentSequence = root.ContentSequence, []
    report = hd.sr.ComprehensiveSR(
        evidence=[source.stand_in() for source in sources],
        content=root,
        is_complete=True,
        is_final=review is not None,
        previous_versions=[dcmread(predecessor)] if predecessor else None,
        **instance,
    )
    report.ContentSequence = content
    classes = {source.header.SOPInstanceUID: source.header.SOPClassUID for source in sources}
    for series in report.CurrentRequestedProcedureEvidenceSequence[0].ReferencedSeriesSequence:
        for item in series.ReferencedSOPSequence:
            item.ReferencedSOPClassUID = classes[item.ReferencedSOPInstanceUID]
    if review:
        _verify(report, review.reviewer)
    return report


def _verify(report: Dataset, reviewer: str) -> None:
    """By hand, as highdicom warns of any name that is not in family^given form."""
    observer = Dataset()
    observer.VerifyingObserverName = person_name(reviewer)
    observer.VerifyingOrganization = "Not stated"
    observer.VerificationDateTime = f"{report.ContentDate}{report.ContentTime}"
    observer.VerifyingObserverIdentificationCodeSequence = []
    report.VerificationFlag, report.VerifyingObserverSequence = "VERIFIED", [observer]


def algorithm_identification(provenance: Provenance) -> hd.sr.AlgorithmIdentification:
    parameters = ", ".join(f"{name}={value}" for name, value in provenance.parameters.items())
    return hd.sr.AlgorithmIdentification(
        provenance.name, provenance.version, [printable(parameters)] if parameters else None
    )
