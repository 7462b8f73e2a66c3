"""What every page is given: the node's parts, the signed-in person, and the ways to answer."""

import secrets
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import Depends, Form, HTTPException, Path, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.config import Config, ConsoleSettings
from burnnode.console import formats
from burnnode.console.attempts import Attempts
from burnnode.console.claims import Claims
from burnnode.intake.receiver import Intake
from burnnode.network.spool import is_disk_full
from burnnode.runner.decoder import Decoder
from burnnode.runner.pool import AnalyzerPool
from burnnode.store.account_tables import Account
from burnnode.store.database import Store
from burnnode.store.tables import AuditEvent, Row, Study

MAX_ID = 2**31 - 1
SAME_VIEW_SECONDS = 600
NO_NUL = r"^[^\x00]*$"  # PostgreSQL takes no text with one


_templates = Environment(
    loader=PackageLoader("burnnode.console"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(formats.FILTERS)


class GuestSettings(ConsoleSettings):
    """The demo's, which no configuration file can state: the first-run link signs in a guest at once."""

    landing_page: str


@dataclass(frozen=True)
class Console:
    config: Config
    store: Store
    pool: AnalyzerPool
    decoder: Decoder
    intake: Intake
    wake: Callable[[], None]
    is_listening: Callable[[], bool]
    attempts: Attempts = field(default_factory=Attempts)
    claims: Claims = field(default_factory=Claims)
    first_run_token: str = field(default_factory=lambda: secrets.token_hex(16))

    @property
    def analyzers(self) -> list[str]:
        return sorted(name for name, listing in self.pool.listings.items() if not listing.problem)

    def has_room(self) -> bool:
        return not is_disk_full(self.store.folder, self.config.node)


def _console(request: Request) -> Console:
    return request.app.state.console


def _account(request: Request) -> Account:
    return request.state.account


def _reading(request: Request) -> Iterator[Session]:
    with _console(request).store.reading() as session:
        yield session


ThisConsole = Annotated[Console, Depends(_console)]
SignedIn = Annotated[Account, Depends(_account)]
Reading = Annotated[Session, Depends(_reading)]
Id = Annotated[int, Path(ge=1, le=MAX_ID)]
QueryId = Annotated[int | None, Query(ge=1, le=MAX_ID)]
BodyId = Annotated[int, Field(ge=1, le=MAX_ID)]
Text = Annotated[str, Form(max_length=1000, pattern=NO_NUL)]


def found[R: Row](session: Session, table: type[R], row_id: int) -> R:
    if (row := session.get(table, row_id)) is None:
        raise HTTPException(
            404, "That is not here. It may have been erased, or removed at the end of its retention."
        )
    return row


def page(request: Request, name: str, code: int = 200, **values: Any) -> HTMLResponse:
    html = _templates.get_template(f"{name}.html").render(
        account=request.state.account,
        may_review=bool(request.state.account and request.state.account.may_act_as("reviewer")),
        csrf=request.state.csrf,
        path=request.scope["path"],
        **values,
    )
    return HTMLResponse(html, code)


def redirect(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def actor_of(request: Request) -> str:
    return f"{request.state.account.username}@{address_of(request)}"


def event(request: Request, action: str, study: Study | None = None, detail: str = "") -> AuditEvent:
    return AuditEvent(
        action=action, actor=actor_of(request), study_uid=study.uid if study else None, detail=detail
    )


def record(request: Request, action: str, study: Study | None = None, detail: str = "") -> None:
    with _console(request).store.writing() as session:
        session.add(event(request, action, study, detail))


def record_view(request: Request, session: Session, *studies: Study) -> None:
    """A page, its pictures and its refreshes are one view."""
    earlier = select(AuditEvent.study_uid).filter_by(action="viewed", actor=actor_of(request))
    seen = set(
        session.scalars(
            earlier.where(
                AuditEvent.study_uid.in_([it.uid for it in studies]),
                AuditEvent.created_at > time.time() - SAME_VIEW_SECONDS,
            )
        )
    )
    if unseen := [it for it in studies if it.uid not in seen]:
        with _console(request).store.writing() as writing:
            writing.add_all(event(request, "viewed", it) for it in unseen)
