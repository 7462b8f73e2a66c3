"""Which photos and frames have a signed outline or label, and which manifest each belongs in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import selectinload

from burnnode.api import BURN, BURN_DEPTH, INDETERMINATE, WOUND
from burnnode.burn.airway import AIRWAY_GRADE, AIS_SCALE, scale_of
from burnnode.burn.depths import training_label
from burnnode.outcome import Role
from burnnode.records.airway import grade_on, key_frames
from burnnode.records.current import WITH_REVISIONS, signed_reviews
from burnnode.records.frames import FrameResult
from burnnode.store.database import Store
from burnnode.store.files import Files
from burnnode.store.tables import Image, Revision, Study, of_cohort

PHOTOS, WOUNDS, BRONCHOSCOPY = "manifest.csv", "wounds.csv", "bronchoscopy.csv"
AIRWAY = "airway.csv"


@dataclass(frozen=True)
class Case:
    """One photo or frame. Its outline and its label may come from reviews of different subjects."""

    manifest: str
    image: Image
    frame: int | None
    outline: FrameResult | None
    label: str
    scale: str | None = None
    """Of an airway's grade; None for a photo."""


def reviewed_cases(store: Store, cohort_id: int | None) -> list[Case]:
    """A cohort's, or the ward's."""
    cases = [case for case in _signed(store, cohort_id) if case.outline or case.label]
    signed = {(case.image.id, case.frame) for case in cases}  # a frame's own grade outranks the examination's
    return cases + [it for it in _graded_frames(store, cohort_id) if (it.image.id, it.frame) not in signed]


def _signed(store: Store, cohort_id: int | None) -> Iterator[Case]:
    whole = (
        selectinload(Image.revisions)
        .undefer(Revision.edits)
        .options(selectinload(Revision.files), selectinload(Revision.version))
    )
    reviewed = select(Image).where(Image.revisions.any(Revision.reviewer.is_not(None))).order_by(Image.id)
    reviewed = reviewed.join(Study).where(of_cohort(Study, cohort_id))
    with store.reading() as session:
        images = session.scalars(reviewed.options(*WITH_REVISIONS, whole, selectinload(Image.imported))).all()
    for image in images:
        reviews = sorted(signed_reviews(image), key=lambda it: it.id)
        for frame in dict.fromkeys(review.frame for review in reviews):
            signed = [FrameResult.of(review) for review in reviews if review.frame == frame]
            outline = next((it for it in signed if it.revision.subject == BURN), None)
            if signed[-1].revision.outcome.kind != "photo":
                grades = signed[-1].revision.outcome.declaration.findings.get(AIRWAY_GRADE, [])
                scale = scale_of(it for it in grades if it != INDETERMINATE)
                yield Case(BRONCHOSCOPY, image, frame, None, _last_value(signed, AIRWAY_GRADE), scale)
            elif outline and outline.wound_label != BURN:
                yield Case(WOUNDS if outline.wound_label == WOUND else PHOTOS, image, frame, outline, "")
            else:
                yield Case(PHOTOS, image, frame, outline, training_label(_last_value(signed, BURN_DEPTH)))


def _graded_frames(store: Store, cohort_id: int | None) -> Iterator[Case]:
    """The key frames that a clinician saw when they graded the examination."""
    studies = select(Study).where(Study.airway_grades.any(), of_cohort(Study, cohort_id)).order_by(Study.id)
    with store.reading() as session:
        for study in session.scalars(
            studies.options(selectinload(Study.images).selectinload(Image.imported))
        ).all():
            for image in study.images:
                if graded := grade_on(image):
                    for key in key_frames(image):
                        yield Case(AIRWAY, image, key.frame, None, str(graded.grade), AIS_SCALE)


def is_damaged(case: Case, files: Files) -> bool:
    masks = case.outline.files(Role.SEG, Role.REGIONS) if case.outline else []
    return any(map(files.damage_of, [case.image.version.digest, *(file.digest for file in masks)]))


def _last_value(signed: Sequence[FrameResult], name: str) -> str:
    value = {finding.name: finding.value for it in signed for finding in it.signed_findings}.get(name, "")
    return "" if value == INDETERMINATE else value
