"""The list of the ward's studies or of one cohort's, newest first, with its search."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import ColumnElement, Text, cast, select, true
from sqlalchemy.orm import selectinload

from burnnode.console.context import MAX_ID, NO_NUL, QueryId, Reading, ThisConsole, found, page
from burnnode.console.search import matching
from burnnode.records.cohorts import cohorts_with_images
from burnnode.records.progress import is_problem, with_progress
from burnnode.store.cohort_tables import Cohort, ImportedFile
from burnnode.store.states import ReviewState
from burnnode.store.tables import Image, Study, of_cohort

router = APIRouter()

PAGE_SIZE = 25

Show = Literal["all", "unreviewed", "reviewed", "problems"]


@router.get("/")
def studies(
    request: Request,
    console: ThisConsole,
    session: Reading,
    q: Annotated[str, Query(max_length=200, pattern=NO_NUL)] = "",
    show: Show = "all",
    before: Annotated[int, Query(ge=1, le=MAX_ID)] = MAX_ID,
    cohort: QueryId = None,
) -> Response:
    analyzers = {*console.config.node.burn_analyzers, *(console.pool.listings if q and console.pool else ())}
    chosen, matches = None if cohort is None else found(session, Cohort, cohort), matching(q, analyzers)
    fitting = (
        select(Study).join(Study.patient).where(Study.id < before, of_cohort(Study, cohort), _shown(show))
    )
    if chosen:
        matches |= Study.images.any(
            Image.imported.has(ImportedFile.name.icontains(q.strip(), autoescape=True))
        )
        # A case list that is corrected leaves empty studies behind.
        fitting = fitting.where(Study.images.any()).options(
            selectinload(Study.images).selectinload(Image.imported)
        )
    newest = fitting.where(matches).order_by(Study.id.desc()).limit(PAGE_SIZE + 1)
    rows = list(with_progress(session, newest).items())
    listed = rows[:PAGE_SIZE]
    return page(
        request,
        "studies",
        studies=listed,
        q=q,
        show=show,
        is_first_page=before == MAX_ID,
        older=listed[-1][0].id if rows[PAGE_SIZE:] else None,
        cohort=chosen,
        cohorts=cohorts_with_images(session),
    )


def _shown(show: Show) -> ColumnElement[bool]:
    def has(state: ReviewState) -> ColumnElement[bool]:
        # As text, the state cannot lure SQLite onto that column's index, which holds most images.
        return Study.images.any(cast(Image.review, Text) == state.value)

    match show:
        case "reviewed":
            signed = select(Image.study_id).filter_by(review=ReviewState.SIGNED)
            return Study.id.in_(signed) & ~has(ReviewState.DUE)
        case "unreviewed":
            return has(ReviewState.DUE)
        case "problems":
            return is_problem()
    return true()
