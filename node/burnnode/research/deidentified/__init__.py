"""Reviewed photos and their results as DICOM, under PS3.15's Basic Application Level Confidentiality Profile.

No stored object is cleaned. Each is written anew, so that only what this package names can be in it.
"""

from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy.orm import selectinload

from burnnode.api import Progress
from burnnode.dicom.provenance import load_standard
from burnnode.records.current import WITH_REVISIONS
from burnnode.records.pseudonyms import keyed_hash, pseudonyms
from burnnode.research.deidentified.pseudonymizer import Pseudonymizer
from burnnode.research.deidentified.study import StudyWriter
from burnnode.research.exporting import begin_export, choose_cohort, writer_threads
from burnnode.store.database import Store
from burnnode.store.tables import Image, Revision, Study

_WHOLE = (
    selectinload(Study.airway_grades),
    selectinload(Study.images).options(
        *WITH_REVISIONS, selectinload(Image.study), selectinload(Image.revisions).selectinload(Revision.files)
    ),
)


@dataclass
class Deidentified:
    """`left_out` has the reason by image id. `unstated` counts findings in words that are not the node's."""

    other_cohorts: list[str]
    photos: int = 0
    unstated: int = 0
    left_out: dict[int, str] = field(default_factory=dict)


def export_dicom(store: Store, out: Path, progress: Progress, cohort_name: str | None = None) -> Deidentified:
    """Fill the new or empty folder `out`. Raises `ChangeRefused` if there is no such cohort."""
    cohort, others = choose_cohort(store, cohort_name)
    total = Deidentified(others)
    begin_export(store, out, f"cohort {cohort.name}, de-identified" if cohort else "de-identified DICOM")
    load_standard()
    keyed, named = keyed_hash(store, cohort), pseudonyms(store, cohort)

    def write(study_id: int) -> StudyWriter | None:
        with store.reading() as session:
            study = session.get(Study, study_id, options=_WHOLE)
        if study is None:  # it has left meanwhile
            return None
        writer = StudyWriter(study, Pseudonymizer(keyed, named[study_id]), store.files, out)
        writer.write()
        return writer

    with writer_threads() as threads:
        for it in filter(None, progress.track(threads.map(write, sorted(named)), "Exporting", len(named))):
            total.photos += it.photos
            total.unstated += it.unstated
            total.left_out |= it.left_out
    return total
