"""Signed assessments: the body chart of an admission, the results that it cites, and its files."""

from functools import cached_property
from typing import Any

from sqlalchemy import Column, ForeignKey, Table
from sqlalchemy.orm import Mapped, mapped_column, relationship

from burnnode.burn.assessment import Assessment
from burnnode.store.tables import ResultFile, Revision, Row, Study

assessment_files = Table(
    "assessment_files",
    Row.metadata,
    Column("file_id", ForeignKey("result_files.id", ondelete="CASCADE"), primary_key=True),
    Column("assessment_id", ForeignKey("assessments.id", ondelete="CASCADE"), nullable=False, index=True),
)


class SignedAssessment(Row):
    """It is of the patient of the `study` in which it is filed. Only its `withdrawal` ever changes."""

    __tablename__ = "assessments"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)
    reviewer: Mapped[str]
    stored: Mapped[dict[str, Any]] = mapped_column("assessment")
    # What the record said when it was signed. These outlive their rows, so they are no foreign keys.
    birth_date: Mapped[str]
    airway_grade_id: Mapped[int | None]
    follows_id: Mapped[int | None]
    withdrawal: Mapped[str | None]

    study: Mapped[Study] = relationship()
    photos: Mapped[list[CitedPhoto]] = relationship(order_by="CitedPhoto.id")
    files: Mapped[list[ResultFile]] = relationship(secondary=assessment_files, order_by=ResultFile.id)

    @cached_property
    def stated(self) -> Assessment:
        return Assessment.model_validate(self.stored)


class CitedPhoto(Row):
    """`revision` is None once it has been erased."""

    __tablename__ = "cited_photos"

    assessment_id: Mapped[int] = mapped_column(ForeignKey("assessments.id", ondelete="CASCADE"), index=True)
    revision_id: Mapped[int | None] = mapped_column(
        ForeignKey("revisions.id", ondelete="SET NULL"), index=True
    )

    revision: Mapped[Revision | None] = relationship()
