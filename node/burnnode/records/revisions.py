"""Asking for a result, and recording one."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydicom.filereader import read_file_meta_info
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from burnnode.api import BURN
from burnnode.outcome import Facts, Outcome, OutputFile
from burnnode.records.audit import audit
from burnnode.records.current import WITH_REVISIONS, current_of
from burnnode.records.turns import Urgency, next_turn, urgency_for
from burnnode.store.files import Files
from burnnode.store.states import AnalysisStatus, ReviewState
from burnnode.store.tables import Analysis, Image, ResultFile, Revision, Study, Version


def request_analysis(session: Session, images: Sequence[Image], analyzer: str, actor: str) -> None:
    for image in images:
        if image.withdrawal is None and queue_analysis(image, analyzer, Urgency.PERSON_WAITING, actor):
            audit(session, "analysis requested", actor, image)


def queue_analysis(
    image: Image, analyzer: str | None, urgency: Urgency, sender: str, by_pixels: bool = False
) -> bool:
    """False if the same job is already waiting. It then moves up, if a person waits for it."""
    turn = next_turn(urgency_for(image, urgency), sender)
    for it in image.analyses:
        if it.analyzer == analyzer and it.status is AnalysisStatus.WAITING:
            if urgency is Urgency.PERSON_WAITING:
                it.turn, it.sender = turn, sender
            return False
    image.analyses.append(
        Analysis(
            analyzer=analyzer, by_pixels=by_pixels, status=AnalysisStatus.WAITING, turn=turn, sender=sender
        )
    )
    return True


def facts_of(session: Session, image: Image, asked_at: float = math.inf) -> Facts:
    """For a result that was asked for at that time, or now."""
    signed = (
        select(Image)
        .join(Study)
        .where(Study.patient_id == image.study.patient_id, Image.review == ReviewState.SIGNED)
    )
    has_burn = any(
        BURN in review.outcome.frames[0].outlined
        for other in session.scalars(signed.options(*WITH_REVISIONS))
        for review in current_of(other, BURN).signed.values()
    )
    # An image that has moved away leaves its versions behind, and so keeps the others in their places.
    arrived = min(it.id for it in image.versions if it.study_id == image.study_id)
    so_far = select(func.count(Version.image_id.distinct())).join(Image).where(~Image.is_aside)
    results = [*image.analyses, *(it for it in image.revisions if it.reviewer)]
    return Facts(
        part=image.part,
        side=image.side,
        taken=image.taken,
        patient_has_burn=has_burn,
        place=session.scalar(so_far.where(Version.study_id == image.study_id, Version.id <= arrived)) or 0,
        earlier_results=sum(it.created_at < asked_at for it in results),
    )


def keep_files(files: Files, folder: Path, outputs: Sequence[OutputFile]) -> list[ResultFile]:
    """Move them into the store. Give their digests to `Store.recording`."""
    kept = []
    for output in outputs:
        path = folder / output.name
        uid = str(read_file_meta_info(path).MediaStorageSOPInstanceUID) if output.role.is_dicom else None
        kept.append(ResultFile(**output.model_dump(), sop_instance_uid=uid, digest=files.keep(path)))
    return kept


def add_revision(
    session: Session, image: Image, outcome: Outcome, files: Sequence[ResultFile], **columns: Any
) -> None:
    """On the version that stands. Call `refresh` afterwards."""
    for file in files:
        file.study_id, file.image_id = image.study_id, image.id
    revision = Revision(
        image=image,
        version=image.version,
        subject=outcome.subject,
        analyzer=outcome.algorithm.name,
        status=AnalysisStatus(outcome.status),
        stored_outcome=outcome.model_dump(mode="json", exclude={"files"}),
        files=list(files),
        **columns,
    )
    session.add(revision)
    session.flush()
