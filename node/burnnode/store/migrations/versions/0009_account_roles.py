"""Roles. An account that there is already keeps all its rights."""

import sqlalchemy as sa
from alembic import op

revision = "9"
down_revision = "8"


def upgrade() -> None:
    op.add_column(
        "accounts", sa.Column("role", sa.String(32), nullable=False, server_default="administrator")
    )
