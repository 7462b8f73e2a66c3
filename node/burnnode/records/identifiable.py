"""Photos whose pixels show who the patient is. No pseudonymous export takes them."""

from enum import StrEnum

from sqlalchemy.orm import Session

from burnnode.dicom.attributes import text
from burnnode.dicom.head_and_neck import names_head_or_neck, states_head_or_neck
from burnnode.dicom.source import Source
from burnnode.records.audit import audit
from burnnode.store.files import Files
from burnnode.store.states import Mark
from burnnode.store.tables import Image


class Identifiable(StrEnum):
    MARKED = "marked as identifiable"
    HEAD_OR_NECK = "of the head or neck, and not cleared by a reviewer"


def why_identifiable(image: Image, files: Files) -> Identifiable | None:
    """None if its pixels may go out under a pseudonym. Every export of pixels asks here."""
    if image.mark is Mark.IDENTIFIABLE:
        return Identifiable.MARKED
    return Identifiable.HEAD_OR_NECK if image.mark is None and _is_of_head_or_neck(image, files) else None


def mark(session: Session, image: Image, files: Files, identifiable: bool, actor: str) -> None:
    """Taking the mark off another site clears nothing, should that be corrected to the face later."""
    cleared = Mark.CLEARED if _is_of_head_or_neck(image, files) else None
    new = Mark.IDENTIFIABLE if identifiable else cleared
    if new is not image.mark:
        image.mark = new
        audit(session, "marked identifiable" if identifiable else "marked not identifiable", actor, image)


def _is_of_head_or_neck(image: Image, files: Files) -> bool:
    """By any site that it has had: a burn's site may be corrected, and the face still be in the picture."""
    headers = [Source.read(files.path(digest)).header for digest in {it.digest for it in image.versions}]
    words = [image.part, *(revision.outcome.facts.part for revision in image.revisions)]
    if image.kind == "photo" and not image.part:
        words += [text(it, f"{level}Description") for it in headers for level in ("Series", "Study")]
    return any(map(names_head_or_neck, words)) or any(map(states_head_or_neck, headers))
