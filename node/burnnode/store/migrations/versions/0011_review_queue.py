"""Each photo's review queue and doubt, and which findings of stored reviews are the reviewer's."""

import sqlalchemy as sa
from alembic import op

from burnnode.outcome import Outcome

revision = "11"
down_revision = "10"

BURN = "Burn"

# In the order of `records.current`, so that an image's first row is the result that stands.
_RESULTS = sa.text(
    """SELECT images.id, images.review, patients.cohort_id, revisions.outcome FROM revisions
    JOIN versions ON versions.id = revisions.version_id AND versions.standing = 'stands'
    JOIN images ON images.id = revisions.image_id AND images.review IS NOT NULL AND images.kind = 'photo'
    JOIN studies ON studies.id = images.study_id
    JOIN patients ON patients.id = studies.patient_id
    WHERE revisions.status IN ('ok', 'no-finding')
        AND (revisions.reviewer IS NULL OR images.review = 'signed')
    ORDER BY images.id, revisions.subject <> :burn, revisions.subject, revisions.rank,
        COALESCE(revisions.analysis_id, 0) DESC"""
).columns(outcome=sa.JSON)
_REVISIONS = sa.table("revisions", *map(sa.column, ("id", "reviewer")), sa.column("outcome", sa.JSON))


def upgrade() -> None:
    op.add_column("images", sa.Column("queue", sa.Integer()))
    op.add_column("images", sa.Column("doubt", sa.Double()))
    _fill_queues(op.get_bind())
    op.create_index("ix_images_queue_doubt", "images", ["queue", "doubt"])
    _confirm_stored_findings(op.get_bind())


def _fill_queues(connection: sa.Connection) -> None:
    places = {}
    for image_id, review, cohort_id, outcome in connection.execute(_RESULTS, {"burn": BURN}):
        if image_id not in places:
            doubt = Outcome.model_validate(outcome).doubt if review == "due" else None
            places[image_id] = {"id": image_id, "queue": cohort_id or 0, "doubt": doubt}
    if places:
        update = sa.text("UPDATE images SET queue = :queue, doubt = :doubt WHERE id = :id")
        connection.execute(update, list(places.values()))


def _confirm_stored_findings(connection: sa.Connection) -> None:
    """The earlier editor showed each finding in a picker, so signing accepted it, and it stays a label."""
    table = _REVISIONS.c
    reviews = sa.select(table.id, table.outcome).where(table.reviewer.is_not(None))
    for review_id, outcome in connection.execute(reviews).all():
        review, names = outcome["review"], [finding["name"] for finding in outcome["findings"]]
        review["confirmed"] = [name for name in names if name not in review["changed"]]
        connection.execute(sa.update(_REVISIONS).where(table.id == review_id).values(outcome=outcome))
