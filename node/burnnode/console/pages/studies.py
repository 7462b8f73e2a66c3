"""The list of studies, newest first, with its search."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import ColumnElement, Text, cast, select, true

from burnnode.console.context import MAX_ID, NO_NUL, Reading, ThisConsole, page
from burnnode.console.search import matching
from burnnode.records.progress import is_problem, with_progress
from burnnode.store.states import ReviewState
from burnnode.store.tables import Image, Study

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
) -> Response:
    analyzers = {*console.config.node.burn_analyzers, *(console.pool.listings if q and console.pool else ())}
    fitting = select(Study).where(Study.id < before, matching(q, analyzers), _shown(show))
    newest = fitting.join(Study.patient).order_by(Study.id.desc()).limit(PAGE_SIZE + 1)
    rows = list(with_progress(session, newest).items())
    listed = rows[:PAGE_SIZE]
    return page(
        request,
        "studies",
        studies=listed,
        q=q,
        show=show,
        is_first_page=before == MAX_ID,
        older=urlencode({"q": q, "show": show, "before": listed[-1][0].id}) if rows[PAGE_SIZE:] else None,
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
