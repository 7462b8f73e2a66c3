"""What people add in the console: accounts, sign-ins, assignments and reviews."""

from __future__ import annotations

from typing import Any

from sqlalchemy import ForeignKey, Select, select
from sqlalchemy.orm import Mapped, mapped_column, relationship

from burnnode.store.tables import Analysis, ReceivedImage, ResultFile, Row


class Account(Row):
    __tablename__ = "accounts"

    username: Mapped[str] = mapped_column(unique=True)
    full_name: Mapped[str]
    password_hash: Mapped[str]


class SignIn(Row):
    """A browser's session. Only a digest of its token is kept, so a backup signs nobody in."""

    __tablename__ = "sign_ins"

    account_id: Mapped[int] = mapped_column(ForeignKey("accounts.id", ondelete="CASCADE"), index=True)
    token_digest: Mapped[str] = mapped_column(unique=True)
    expires_at: Mapped[float]


class PseudonymKey(Row):
    """The secret that gives a patient the same pseudonym in every export."""

    __tablename__ = "pseudonym_keys"

    secret: Mapped[str]


class Assignment(Row):
    """A trial study, and the patient's study that its photos were copied into."""

    __tablename__ = "assignments"

    trial_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), unique=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id", ondelete="CASCADE"), index=True)


class Review(Row):
    """One sign-off. `edits` always start from the analyzer's own result, which stays as it is."""

    __tablename__ = "reviews"

    analysis_id: Mapped[int] = mapped_column(ForeignKey("analyses.id", ondelete="CASCADE"), index=True)
    frame: Mapped[int | None]
    reviewer: Mapped[str]
    edits: Mapped[dict[str, Any]]
    outcome: Mapped[dict[str, Any]]

    analysis: Mapped[Analysis] = relationship()
    files: Mapped[list[ResultFile]] = relationship(
        secondary="review_files", viewonly=True, order_by=ResultFile.id
    )


class ReviewFile(Row):
    __tablename__ = "review_files"

    review_id: Mapped[int] = mapped_column(ForeignKey("reviews.id", ondelete="CASCADE"), index=True)
    file_id: Mapped[int] = mapped_column(ForeignKey("result_files.id", ondelete="CASCADE"), unique=True)

    review: Mapped[Review] = relationship()
    file: Mapped[ResultFile] = relationship()


def reviewed_study_ids() -> Select[int]:
    return select(ReceivedImage.study_id).join(Analysis).join(Review)
