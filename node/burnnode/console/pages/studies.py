"""The list of studies, newest first, with its search."""

import re
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import ColumnElement, Text, and_, cast, or_, select, true

from burnnode.console.context import MAX_ID, NO_NUL, Reading, page
from burnnode.records.progress import is_problem, with_progress
from burnnode.store.states import ReviewState
from burnnode.store.tables import Image, Patient, Study

router = APIRouter()

PAGE_SIZE = 25
MAX_WORDS = 6

Show = Literal["all", "unreviewed", "reviewed", "problems"]


@router.get("/")
def studies(
    request: Request,
    session: Reading,
    q: Annotated[str, Query(max_length=200, pattern=NO_NUL)] = "",
    show: Show = "all",
    before: Annotated[int, Query(ge=1, le=MAX_ID)] = MAX_ID,
) -> Response:
    matching = select(Study).where(
        Study.id < before, _matching(q, session.get_bind().dialect.name), _shown(show)
    )
    newest = matching.join(Study.patient).order_by(Study.id.desc()).limit(PAGE_SIZE + 1)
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


def _matching(search: str, dialect: str) -> ColumnElement[bool]:
    """Each word is part of the name, the patient id, the description or the date. A UID is matched whole."""
    if re.fullmatch(r"(\d+\.){4,}\d+", search.strip()):
        return Study.uid == search.strip()
    line = Patient.name + " " + Patient.identifier + " " + Study.description + " " + Study.date
    # SQLite's LIKE ignores the case of ASCII letters by itself, and nothing there knows the case of others.
    contains = line.contains if dialect == "sqlite" else line.icontains
    conditions = []
    for word in re.findall(r"[^\s,^]+", search)[:MAX_WORDS]:
        cases = (word, word.lower(), word.upper(), word.capitalize())
        spellings = {case.encode().lower().decode() for case in cases}
        if re.fullmatch(r"\d{4}(-\d\d){1,2}", word):
            spellings.add(word.replace("-", ""))
        conditions.append(or_(*(contains(spelling, autoescape=True) for spelling in spellings)))
    return and_(true(), *conditions)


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
