"""Cohorts, and the files that were imported into them."""

import sqlalchemy as sa
from alembic import op

revision = "10"
down_revision = "9"


def upgrade() -> None:
    op.create_table(
        "cohorts",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.UniqueConstraint("name", name="uq_cohorts_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "imported_files",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("cohort_id", sa.Integer(), sa.ForeignKey("cohorts.id"), nullable=False),
        sa.Column(
            "image_id",
            sa.Integer(),
            sa.ForeignKey("images.id", ondelete="CASCADE"),
            nullable=False,
            index=True,
        ),
        sa.Column("fingerprint", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("stated", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("columns", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("id_in_file", sa.String(), nullable=False),
        sa.Column("record_number", sa.String(), nullable=False),
        sa.UniqueConstraint("cohort_id", "fingerprint", name="uq_imported_files_cohort_id_fingerprint"),
        sqlite_autoincrement=True,
    )
    # Alembic would add the key in a second statement, which SQLite does not have.
    op.execute("ALTER TABLE patients ADD COLUMN cohort_id INTEGER REFERENCES cohorts (id)")
    op.create_index("ix_patients_cohort_id", "patients", ["cohort_id"])
