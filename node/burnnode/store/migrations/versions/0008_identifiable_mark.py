"""A reviewer can mark a photo as identifiable, or clear it."""

import sqlalchemy as sa
from alembic import op

revision = "8"
down_revision = "7"


def upgrade() -> None:
    op.add_column("images", sa.Column("mark", sa.String(32)))
