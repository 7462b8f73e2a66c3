"""Clinicians' grades of whole bronchoscopies."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    study = sa.ForeignKey("studies.id", name="fk_airway_grades_study_id", ondelete="CASCADE")
    op.create_table(
        "airway_grades",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("study_id", sa.Integer(), study, nullable=False, index=True),
        sa.Column("grade", sa.Integer()),
        sa.Column("reviewer", sa.String(), nullable=False),
        sa.Column("image_ids", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_airway_grades"),
        sqlite_autoincrement=True,
    )
