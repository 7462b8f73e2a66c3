"""The review queue: its page, and which photos come next. The editor and the sign-off are `review`'s."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.console.context import BodyId, QueryId, Reading, SignedIn, ThisConsole, found, page
from burnnode.records.review_queue import ReviewQueue
from burnnode.store.cohort_tables import Cohort

router = APIRouter()

AHEAD = 3  # photos that a page may load before it shows them
MAX_IDS = 10_000

ImageIds = Annotated[set[BodyId], Field(max_length=MAX_IDS)]


class QueuePosition(BaseModel):
    """Where a browser's `tab` is. It has `open` the photo that it shows, and those not yet saved."""

    tab: str = Field(max_length=64)
    open: ImageIds = set()
    skipped: ImageIds = set()


@router.get("/queue")
def queue(request: Request, session: Reading, cohort: QueryId = None) -> Response:
    cohorts = session.scalars(select(Cohort).order_by(Cohort.name)).all()
    unfinished = {it.id for it in cohorts if ReviewQueue(session, it.id).has_due()}
    return page(
        request, "queue", cohorts=cohorts, unfinished=unfinished, cohort_id=_queue(session, cohort).cohort_id
    )


@router.post("/queue/next")
def next_photos(
    console: ThisConsole, session: Reading, account: SignedIn, place: QueuePosition, cohort: QueryId = None
) -> dict[str, Any]:
    """Claims them, with those that the tab has open, and gives up its other claims."""
    queue = _queue(session, cohort)
    with console.claims.choosing(f"{account.id} {place.tab}") as (others, own):
        results = queue.first(AHEAD, without=others | place.open | place.skipped)
        own |= (place.open - others) | {it.revision.image_id for it in results}
    return {
        "next": [
            {
                "image": it.revision.image_id,
                "editor": f"/revisions/{it.revision.id}/review" + (f"?frame={it.frame}" if it.frame else ""),
            }
            for it in results
        ],
        "counts": asdict(queue.counts()) | {"taken": len(queue.due_among(others - place.skipped))},
        "due": sorted(queue.due_among(place.open | place.skipped)),
        "failed": [
            {
                "name": it.imported.name if it.imported else f"Image {it.id}",
                "page": f"/studies/{it.study_id}?image={it.id}",
            }
            for it in queue.failed()
        ],
    }


@router.post("/queue/leave", status_code=204)
def leave(console: ThisConsole, account: SignedIn, tab: Annotated[str, Body(embed=True)]) -> None:
    console.claims.release(f"{account.id} {tab}")


def _queue(session: Session, cohort_id: int | None) -> ReviewQueue:
    return ReviewQueue(session, cohort_id and found(session, Cohort, cohort_id).id)
