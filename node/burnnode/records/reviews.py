"""Signing off: where an editor starts, and the revision that it ends in."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from burnnode.outcome import Comment, FrameOutcome, Outcome, Role
from burnnode.records import BadValue, ChangeRefused
from burnnode.records.audit import audit
from burnnode.records.current import current_of, refresh
from burnnode.records.frames import FrameResult
from burnnode.records.revisions import add_revision, facts_of, keep_files
from burnnode.results.edits import Correction, Edits
from burnnode.runner.pool import AnalyzerPool
from burnnode.store.database import Store
from burnnode.store.files import Files
from burnnode.store.states import AnalysisStatus, Standing
from burnnode.store.tables import Image, ResultFile, Revision, new_key


@dataclass(frozen=True)
class Start:
    """The masks and findings of `result`, the clusters of `clustered`, and the review that is superseded."""

    result: FrameResult
    clustered: FrameResult
    last: Revision | None

    @classmethod
    def at(cls, revision: Revision, frame: int | None, afresh: bool = False) -> Start:
        """From the last review of that subject, whichever revision was opened, unless `afresh`."""
        image = revision.image
        standing = current_of(image, revision.subject)
        last, opened = standing.reviews.get(frame), FrameResult(revision, frame)
        if image.withdrawal is not None:
            raise ChangeRefused("this image is withdrawn; restore it first")
        if revision.version is not image.version or _is_carrying_over(image):
            raise ChangeRefused("this image has been corrected meanwhile; open it again from its study")
        if not opened.can_be_reviewed:
            raise ChangeRefused("there is no result to review here; the study's page says why")
        result = FrameResult.of(last) if last and (revision.reviewer or not afresh) else opened
        regions = [[file.digest for file in it.files(Role.REGIONS)] for it in (opened, result)]
        return cls(result, opened if regions[0] and regions[0] != regions[1] else result, last)

    @property
    def frame(self) -> FrameOutcome:
        assert self.result.outcome
        assert self.clustered.outcome
        return self.result.outcome.model_copy(
            update={"region_tissues": self.clustered.outcome.region_tissues}
        )

    @property
    def outcome(self) -> Outcome:
        return self.result.revision.outcome.model_copy(update={"frames": [self.frame]})

    @property
    def edits(self) -> Edits:
        """Scale, height and weight belong to the photo, so they come from its last review of any subject."""
        image = self.result.revision.image
        reviews = [it for it in image.revisions if it.reviewer and it.version is image.version]
        newest = next((it for it in reversed(reviews) if it.frame == self.result.frame), None)
        if newest is None:
            return Edits()
        edits = Edits.model_validate(newest.edits).carried_over()
        return (
            edits
            if newest is self.clustered.revision
            else edits.model_copy(update={"tissues_checked": False})
        )

    @property
    def comments(self) -> list[Comment]:
        review = self.last and self.last.outcome.review
        return review.comments if review else []

    def correction(self, files: Files, edits: Edits, reviewer: str, signed_at: float) -> Correction:
        superseded = FrameResult(self.last, self.result.frame) if self.last else self.result
        return Correction(
            start=self.outcome,
            frame=self.result.frame,
            segs=self.result.paths(files, Role.SEG),
            regions=next(iter(self.clustered.paths(files, Role.REGIONS)), None),
            edits=edits,
            reviewer=reviewer,
            signed_at=signed_at,
            comments=self.comments,
            predecessors=[
                files.path(file.digest)
                for file in superseded.files(Role.OUTLINE)
                if not (file.rejection or superseded.revision.is_draft or files.damage_of(file.digest))
            ],
        )


@dataclass(frozen=True)
class SignOff:
    """`after` is the review that the editor showed, so that nobody overwrites what they never saw."""

    revision_id: int
    frame: int | None
    edits: Edits
    reviewer: str
    after: int | None = None
    afresh: bool = False


def sign_off(store: Store, pool: AnalyzerPool, signing: SignOff, actor: str) -> None:
    with store.reading() as session:
        start = _start(session.get(Revision, signing.revision_id), signing)
        if start is None:
            return
        image = start.result.revision.image
        source, facts = store.files.checked(image.version.digest), facts_of(session, image)
        correction = start.correction(store.files, signing.edits, signing.reviewer, time.time())
    with store.files.scratch() as out:
        outcome = pool.review(source, correction, facts, out, new_key())
        if not outcome.succeeded:
            raise BadValue(f"nothing was signed: {outcome.reason}")
        files = keep_files(store.files, out, outcome.files)
    with store.recording([file.digest for file in files]) as session:
        if start := _start(session.get(Revision, signing.revision_id), signing):
            image = start.result.revision.image
            add_review(session, image, correction, outcome, files, (start.last or start.result.revision).id)
            refresh(image)
            audit(session, "signed off", actor, image)


def add_review(
    session: Session,
    image: Image,
    correction: Correction,
    outcome: Outcome,
    files: Sequence[ResultFile],
    supersedes_id: int,
    is_draft: bool = False,
) -> None:
    made = correction.model_dump(mode="json", include={"frame", "reviewer", "edits"})
    add_revision(session, image, outcome, files, supersedes_id=supersedes_id, is_draft=is_draft, **made)


def _start(revision: Revision | None, signing: SignOff) -> Start | None:
    """None if this very sign-off is already recorded."""
    if revision is None:
        raise ChangeRefused("this image is no longer on the node; nothing was signed")
    start = Start.at(revision, signing.frame, signing.afresh)
    last = start.last
    if last is None or last.id == signing.after:
        return start
    made = (last.reviewer, last.supersedes_id, Edits.model_validate(last.edits))
    if made == (signing.reviewer, signing.after or revision.id, signing.edits):
        return None
    raise ChangeRefused(
        f"{last.reviewer} has signed this off meanwhile. Reload to see your edits on top of their version"
    )


def _is_carrying_over(image: Image) -> bool:
    return any(it.analyzer is None and it.status is AnalysisStatus.WAITING for it in image.analyses)


def carried_over(review: Revision, files: Files) -> tuple[Correction, bool]:
    """The same review again for the version that stands, and whether it is now only a draft."""
    later = [
        it for it in review.image.versions if it.id > review.version_id and it.standing is not Standing.COPY
    ]
    has_moved = any(version.patient_id != review.version.patient_id for version in later)
    edits = Edits.model_validate(review.edits).carried_over()
    is_anothers = has_moved and not review.version.study.trial  # so is what was typed about the patient
    if is_anothers:
        edits = edits.model_copy(update={"height_cm": None, "weight_kg": None})
    result, signed = FrameResult.of(review), review.outcome.review
    assert signed
    correction = Start(result, result, review).correction(files, edits, signed.reviewer, signed.signed_at)
    if is_anothers:
        correction.comments = []
    return correction, review.is_draft or (has_moved and not review.version.patient.cohort_id)
