"""Signed assessments, with the photos that they cite and their files."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"


def upgrade() -> None:
    op.create_table(
        "assessments",
        *_row(),
        _key("study_id", "studies", nullable=False, index=True),
        sa.Column("reviewer", sa.String(), nullable=False),
        sa.Column("assessment", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("birth_date", sa.String(), nullable=False),
        sa.Column("airway_grade_id", sa.Integer()),
        sa.Column("follows_id", sa.Integer()),
        sa.Column("withdrawal", sa.String()),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "cited_photos",
        *_row(),
        _key("assessment_id", "assessments", nullable=False, index=True),
        _key("revision_id", "revisions", on_delete="SET NULL", index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "assessment_files",
        _key("file_id", "result_files", primary_key=True),
        _key("assessment_id", "assessments", nullable=False, index=True),
    )


def _row() -> list[sa.Column]:
    return [
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("created_at", sa.Double(), nullable=False),
    ]


def _key(column: str, table: str, on_delete: str = "CASCADE", **options: Any) -> sa.Column[int]:
    return sa.Column(column, sa.Integer(), sa.ForeignKey(f"{table}.id", ondelete=on_delete), **options)
