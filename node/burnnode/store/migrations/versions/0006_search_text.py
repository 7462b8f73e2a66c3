"""Names, ids and descriptions without case or accents, for searching."""

import sqlalchemy as sa
from alembic import op

from burnnode.dicom.spelling import folded

revision = "6"
down_revision = "5"


def upgrade() -> None:
    connection = op.get_bind()
    for table, columns in {"patients": "name, identifier", "studies": "description"}.items():
        op.add_column(table, sa.Column("search_text", sa.String(), nullable=False, server_default=""))
        rows = connection.execute(sa.text(f"SELECT id, {columns} FROM {table}")).all()
        if texts := [{"id": row.id, "text": folded(" ".join(row[1:]))} for row in rows]:
            connection.execute(sa.text(f"UPDATE {table} SET search_text = :text WHERE id = :id"), texts)
