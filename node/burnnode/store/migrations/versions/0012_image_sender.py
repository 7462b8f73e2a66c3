"""Who first sent each image."""

import sqlalchemy as sa
from alembic import op

revision = "12"
down_revision = "11"


def upgrade() -> None:
    op.add_column("images", sa.Column("sender", sa.String(), nullable=False, server_default=""))
    op.execute(
        """UPDATE images SET sender = COALESCE(
        (SELECT calling_ae FROM versions WHERE image_id = images.id ORDER BY id LIMIT 1), '')"""
    )
