"""Format 2: patients, versions and revisions, with ids that are never used again."""

import sqlalchemy as sa
from alembic import context, op

from burnnode.store.migrations.format_1.rows import Copier

revision = "3"
down_revision = "2"

# Those that refer to others come first, with the column by which the copy is looked up.
_OLD = {
    "review_files": "review_id",
    "reviews": "analysis_id",
    "assignments": "trial_id",
    "deliveries": "study_id",
    "result_files": "analysis_id",
    "analyses": "image_id",
    "reports": "study_id",
    "images": "study_id",
    "studies": "id",
}
_STATE = sa.String(32)
_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    # SQLite cannot add AUTOINCREMENT to a table, so the tables are made anew.
    for table, column in _OLD.items():
        op.execute(f"CREATE TABLE old_{table} AS SELECT * FROM {table}")
        op.create_index(f"ix_old_{table}", f"old_{table}", [column])
        op.drop_table(table)
    op.create_index("ix_old_result_files_id", "old_result_files", ["id"])
    op.create_index("ix_old_result_files_report_id", "old_result_files", ["report_id"])
    tables = _create_tables()
    op.add_column("audit_events", sa.Column("reason", sa.String()))
    given = context.config.attributes
    Copier(op.get_bind(), tables, given["burn_analyzers"], given["names_burn"]).copy_all()
    for table in _OLD:
        op.drop_table(f"old_{table}")
    if op.get_bind().dialect.name == "postgresql":
        for table in tables.keys() - {"citations"}:
            op.execute(f"SELECT setval(pg_get_serial_sequence('{table}', 'id'), max(id)) FROM {table}")


def _create_tables() -> dict[str, sa.Table]:
    tables = [
        _table(
            "patients",
            *_required(sa.String(), "identifier", "issuer", "name", "birth_date", "sex", "only_in_study"),
            sa.Index("ix_patients_identifier_only_in_study", "identifier", "only_in_study"),
        ),
        _table(
            "studies",
            *_required(sa.String(), "uid", "date", "description"),
            _owner("studies", "patient_id", "patients"),
            sa.Column("quiet_at", sa.Double(), nullable=False, index=True),
            *_required(sa.Boolean(), "trial"),
            _owner("studies", "assigned_to_id", "studies", nullable=True, on_delete="SET NULL"),
            sa.Column("unpublished_change", sa.String(), index=True),
            sa.UniqueConstraint("uid", "patient_id", name="uq_studies_uid_patient_id"),
        ),
        _table(
            "images",
            _owner("images", "study_id", "studies"),
            *_required(sa.String(), "part", "side", "taken", "kind", "route_reason"),
            *_required(sa.Boolean(), "is_aside"),
            sa.Column("withdrawal", sa.String()),
            sa.Column("review", _STATE, index=True),
            sa.Column("trouble", _STATE, index=True),
        ),
        _table(
            "versions",
            _owner("versions", "image_id", "images"),
            _owner("versions", "study_id", "studies"),
            _owner("versions", "patient_id", "patients"),
            sa.Column("digest", sa.String(), nullable=False, index=True),
            sa.Column("sop_instance_uid", sa.String(), nullable=False, index=True),
            *_required(sa.String(), "sop_class_uid", "calling_ae"),
            *_required(_STATE, "standing"),
            sa.Column("conflict", _STATE, index=True),
            sa.Column("damage", sa.String(), index=True),
            sa.Column("notice", sa.String()),
        ),
        _table(
            "analyses",
            _owner("analyses", "image_id", "images"),
            sa.Column("analyzer", sa.String()),
            *_required(sa.Boolean(), "by_pixels"),
            *_required(sa.String(), "key", "sender"),
            *_required(_STATE, "status"),
            *_required(sa.Integer(), "turn"),
            sa.Index("ix_analyses_status_turn", "status", "turn"),
            sa.Index("ix_analyses_status_sender_turn", "status", "sender", "turn"),
        ),
        _table(
            "revisions",
            _owner("revisions", "image_id", "images"),
            _owner("revisions", "version_id", "versions"),
            _owner("revisions", "analysis_id", "analyses", nullable=True),
            _owner("revisions", "supersedes_id", "revisions", nullable=True, on_delete="SET NULL"),
            *_required(sa.String(), "subject", "analyzer"),
            *_required(sa.Integer(), "rank"),
            *_required(_STATE, "status"),
            sa.Column("frame", sa.Integer()),
            sa.Column("reviewer", sa.String()),
            *_required(sa.Boolean(), "is_draft"),
            sa.Column("edits", _JSON),
            *_required(_JSON, "outcome"),
        ),
        _table(
            "reports",
            _owner("reports", "study_id", "studies"),
            *_required(sa.Boolean(), "covers_study", "is_verified"),
            *_required(sa.String(), "contents_key"),
            *_required(_JSON, "summaries"),
            sa.Column("problem", sa.String(), index=True),
        ),
        op.create_table(
            "citations",
            _owner("citations", "report_id", "reports", on_delete="CASCADE", index=False),
            _owner("citations", "revision_id", "revisions", on_delete="CASCADE"),
            sa.PrimaryKeyConstraint("report_id", "revision_id", name="pk_citations"),
        ),
        _table(
            "result_files",
            _owner("result_files", "study_id", "studies"),
            _owner("result_files", "image_id", "images", nullable=True),
            _owner("result_files", "revision_id", "revisions", nullable=True),
            _owner("result_files", "report_id", "reports", nullable=True),
            *_required(_STATE, "role"),
            sa.Column("frame", sa.Integer()),
            *_required(sa.String(), "label", "name"),
            sa.Column("digest", sa.String(), nullable=False, index=True),
            sa.Column("sop_instance_uid", sa.String(), index=True),
            sa.Column("rejection", _STATE),
        ),
        _table(
            "deliveries",
            _owner("deliveries", "study_id", "studies"),
            _owner("deliveries", "file_id", "result_files"),
            *_required(sa.String(), "destination"),
            *_required(_STATE, "status"),
            *_required(sa.Integer(), "attempts"),
            sa.Column("attempted_at", sa.Double()),
            *_required(sa.Double(), "not_before"),
            sa.Column("reason", sa.String()),
            *_required(sa.Boolean(), "may_have_arrived", "is_revoked"),
            sa.Index("ix_deliveries_status_destination_not_before", "status", "destination", "not_before"),
        ),
        _table(
            "rejected_uids",
            _owner("rejected_uids", "note_id", "images", on_delete="CASCADE"),
            sa.Column("sop_instance_uid", sa.String(), nullable=False, index=True),
            *_required(_STATE, "rejection"),
        ),
        _table("removals", sa.Column("digest", sa.String())),
    ]
    return {table.name: table for table in tables}


def _table(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    return op.create_table(
        name,
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        *parts,
        sa.PrimaryKeyConstraint("id", name=f"pk_{name}"),
        sqlite_autoincrement=True,
    )


def _required(kind: sa.types.TypeEngine, *names: str) -> list[sa.Column]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _owner(
    table: str,
    column: str,
    owners: str,
    *,
    nullable: bool = False,
    on_delete: str | None = None,
    index: bool = True,
) -> sa.Column[int]:
    key = sa.ForeignKey(f"{owners}.id", name=f"fk_{table}_{column}", ondelete=on_delete)
    return sa.Column(column, sa.Integer(), key, nullable=nullable, index=index)
