"""The list of studies, newest first, with its search."""

import re
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import ColumnElement, and_, or_, select, true

from burnnode.console.context import MAX_ID, NO_NUL, Reading, page
from burnnode.jobs.progress import is_troubled, progress_of, with_their_work
from burnnode.store.review_tables import reviewed_study_ids
from burnnode.store.tables import FAILED, REFUSED, WAITING, Analysis, ReceivedImage, Study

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
    rows = with_their_work(
        session,
        select(Study)
        .where(Study.id < before, _matching(q, session.get_bind().dialect.name), _shown(show))
        .order_by(Study.id.desc())
        .limit(PAGE_SIZE + 1),
    )
    listed = rows[:PAGE_SIZE]
    reviewed = reviewed_study_ids().where(ReceivedImage.study_id.in_([study.id for study in listed]))
    return page(
        request,
        "studies",
        studies=[(study, progress_of(study)) for study in listed],
        reviewed=set(session.scalars(reviewed)),
        q=q,
        show=show,
        is_first_page=before == MAX_ID,
        older=urlencode({"q": q, "show": show, "before": listed[-1].id}) if rows[PAGE_SIZE:] else None,
    )


def _matching(search: str, dialect: str) -> ColumnElement[bool]:
    """Each word is part of the name, the patient id, the description or the date. A UID is matched whole."""
    if re.fullmatch(r"(\d+\.){4,}\d+", search.strip()):
        return Study.uid == search.strip()
    line = Study.patient_name + " " + Study.patient_id + " " + Study.description + " " + Study.date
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
    match show:
        case "reviewed":
            return Study.id.in_(reviewed_study_ids())
        case "unreviewed":
            # Written as "not any of the others", the status cannot lure SQLite onto that column's index.
            has_result = Analysis.status.not_in([WAITING, FAILED, REFUSED])
            own = ReceivedImage.study_id == Study.id
            results = select(ReceivedImage.study_id).join(Analysis).where(has_result, own)
            return results.exists() & ~reviewed_study_ids().where(own).exists()
        case "problems":
            return is_troubled()
    return true()
