"""A study has an outline report beside its text report."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    op.add_column("reports", sa.Column("role", sa.String(32), nullable=False, server_default="report"))
