"""The document around a structured report's content."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import highdicom as hd
from pydicom import Dataset

from burnnode.dicom.header import read_header
from burnnode.dicom.provenance import Provenance, person_name, printable
from burnnode.dicom.source import Source
from burnnode.outcome import Review


def document(
    root: Dataset,
    sources: Sequence[Source],
    reviews: Sequence[Review],
    predecessors: Sequence[Path],
    **instance: Any,
) -> hd.sr.ComprehensiveSR:
    """Complete, but preliminary and unverified without `reviews`: only a person verifies."""
    # highdicom deep-copies the tree that it is given, which costs more than building it.
    content, root.ContentSequence = root.ContentSequence, []
    report = hd.sr.ComprehensiveSR(
        evidence=[source.stand_in() for source in sources],
        content=root,
        is_complete=True,
        is_final=bool(reviews),
        previous_versions=[read_header(path) for path in predecessors] or None,
        **instance,
    )
    report.ContentSequence = content
    classes = {source.header.SOPInstanceUID: source.header.SOPClassUID for source in sources}
    for series in report.CurrentRequestedProcedureEvidenceSequence[0].ReferencedSeriesSequence:
        for item in series.ReferencedSOPSequence:
            item.ReferencedSOPClassUID = classes[item.ReferencedSOPInstanceUID]
    if reviews:
        last_of_each = {it.reviewer: it for it in sorted(reviews, key=lambda it: it.signed_at)}
        report.VerificationFlag = "VERIFIED"
        report.VerifyingObserverSequence = [_observer(review) for review in last_of_each.values()]
    return report


def _observer(review: Review) -> Dataset:
    """By hand, as highdicom warns of any name that is not in family^given form."""
    observer = Dataset()
    observer.VerifyingObserverName = person_name(review.reviewer)
    observer.VerifyingOrganization = "Not stated"
    observer.VerificationDateTime = f"{datetime.fromtimestamp(review.signed_at).astimezone():%Y%m%d%H%M%S%z}"
    observer.VerifyingObserverIdentificationCodeSequence = []
    return observer


def algorithm_identification(provenance: Provenance) -> hd.sr.AlgorithmIdentification:
    parameters = ", ".join(f"{name}={value}" for name, value in provenance.parameters.items())
    return hd.sr.AlgorithmIdentification(
        provenance.name, provenance.version, [printable(parameters)] if parameters else None
    )
