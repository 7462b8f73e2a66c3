"""Format 1, second part: the console's accounts and reviews."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    _create_table(
        "accounts",
        sa.Column("username", sa.String(), nullable=False),
        sa.Column("full_name", sa.String(), nullable=False),
        sa.Column("password_hash", sa.String(), nullable=False),
        sa.UniqueConstraint("username", name="uq_accounts_username"),
    )
    _create_table(
        "sign_ins",
        _owner("sign_ins", "account_id", "accounts"),
        sa.Column("token_digest", sa.String(), nullable=False),
        sa.Column("expires_at", sa.Double(), nullable=False),
        sa.UniqueConstraint("token_digest", name="uq_sign_ins_token_digest"),
        sa.Index("ix_sign_ins_account_id", "account_id"),
    )
    _create_table("pseudonym_keys", sa.Column("secret", sa.String(), nullable=False))
    _create_table(
        "assignments",
        _owner("assignments", "trial_id", "studies"),
        _owner("assignments", "study_id", "studies"),
        sa.UniqueConstraint("trial_id", name="uq_assignments_trial_id"),
        sa.Index("ix_assignments_study_id", "study_id"),
    )
    _create_table(
        "reviews",
        _owner("reviews", "analysis_id", "analyses"),
        sa.Column("frame", sa.Integer(), nullable=True),
        sa.Column("reviewer", sa.String(), nullable=False),
        sa.Column("edits", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("outcome", sa.JSON(none_as_null=True), nullable=False),
        sa.Index("ix_reviews_analysis_id", "analysis_id"),
    )
    _create_table(
        "review_files",
        _owner("review_files", "review_id", "reviews"),
        _owner("review_files", "file_id", "result_files"),
        sa.UniqueConstraint("file_id", name="uq_review_files_file_id"),
        sa.Index("ix_review_files_review_id", "review_id"),
    )


def _create_table(name: str, *parts: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        *parts,
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
    )


def _owner(table: str, column: str, owners: str) -> sa.Column[int]:
    key = sa.ForeignKey(f"{owners}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, sa.Integer(), key, nullable=False)
