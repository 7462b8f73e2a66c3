"""Retrospective sets of images, which are kept apart from the ward's and from each other."""

from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from burnnode.store.row import Row, new_key


class Cohort(Row):
    __tablename__ = "cohorts"

    name: Mapped[str] = mapped_column(unique=True)
    key: Mapped[str] = mapped_column(default=new_key)  # seeds its photos' UIDs


class ImportedFile(Row):
    """Where a cohort's image came from, and what the case list last said of it."""

    __tablename__ = "imported_files"
    __table_args__ = (UniqueConstraint("cohort_id", "fingerprint"),)

    cohort_id: Mapped[int] = mapped_column(ForeignKey("cohorts.id"))
    image_id: Mapped[int] = mapped_column(ForeignKey("images.id", ondelete="CASCADE"), index=True)
    fingerprint: Mapped[str]  # of the content, so that a renamed file is known again
    name: Mapped[str]
    stated: Mapped[dict[str, Any]]  # patient, day, part and side, as they were understood
    columns: Mapped[dict[str, Any]]  # the whole row, as it was typed
    # Ids that its patient has besides the case list's, by which an erasure finds them.
    id_in_file: Mapped[str]
    record_number: Mapped[str]
