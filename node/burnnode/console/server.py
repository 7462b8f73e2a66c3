"""The console as an application, served from a thread of the node's process."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from burnnode.console import accounts, guards, roles
from burnnode.console.context import Console
from burnnode.console.formats import sentence
from burnnode.console.pages import (
    add_photos,
    airway,
    changes,
    chart,
    choose_patient,
    files,
    identifiable,
    monitoring,
    patient,
    people,
    queue,
    review,
    sign_in,
    studies,
    study,
    upload,
)
from burnnode.records import BadValue, ChangeRefused
from burnnode.store.files import Damaged

PAGES = (
    sign_in,
    people,
    studies,
    study,
    files,
    identifiable,
    upload,
    add_photos,
    choose_patient,
    changes,
    review,
    queue,
    airway,
    chart,
    patient,
    monitoring,
)
STOP_SECONDS = 5


class ConsoleError(Exception):
    """The console cannot start; the message says what to change."""


@dataclass(frozen=True)
class Links:
    home: str
    first_run: str | None
    """Makes the first account. None if there already is one."""


@contextmanager
def serving(console: Console) -> Iterator[Links]:
    """Raises `ConsoleError`."""
    settings = console.config.console
    config = uvicorn.Config(
        create_app(console),
        ssl_certfile=settings.certificate,
        ssl_keyfile=settings.key,
        access_log=False,  # a search for a patient is part of its address
        log_config=None,
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    try:
        config.load()
    except OSError as error:
        raise ConsoleError(f"cannot load console.certificate and console.key as PEM files: {error}") from None
    server = uvicorn.Server(config)
    with _bind(settings.host, settings.port) as bound:
        links = _links(console, bound.getsockname()[1])
        thread = threading.Thread(target=server.run, args=[[bound]], name="console", daemon=True)
        thread.start()
        try:
            yield links
        finally:
            server.should_exit = True
            thread.join()


def create_app(console: Console) -> FastAPI:
    app = FastAPI(
        openapi_url=None, dependencies=[Depends(guards.require_csrf_token), Depends(roles.check_route)]
    )
    app.state.console = console
    app.middleware("http")(guards.guard)
    app.mount("/static", StaticFiles(packages=[("burnnode.console", "static")]))
    for module in PAGES:
        app.include_router(module.router)

    @app.exception_handler(HTTPException)
    def refuse(request: Request, error: HTTPException) -> Response:
        return guards.refusal(request, error.status_code, error.detail)

    @app.exception_handler(ChangeRefused)
    def refuse_change(request: Request, error: ChangeRefused) -> Response:
        return guards.refusal(request, 422 if isinstance(error, BadValue) else 409, sentence(error))

    @app.exception_handler(Damaged)
    def refuse_damaged(request: Request, error: Damaged) -> Response:
        return guards.refusal(request, 409, f"That cannot be used, because {error}. Copy it from a backup.")

    @app.exception_handler(RequestValidationError)
    def refuse_value(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        name = str(first["loc"][-1]).replace("_", " ")
        problem = first["msg"].removeprefix("Value error, ").lower()
        return guards.refusal(request, 422, f"Check the {name}: {problem}.")

    return app


def _bind(host: str, port: int) -> socket.socket:
    try:
        bound = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ConsoleError(
            f"cannot listen on {host}:{port}: {error.strerror}; choose another console.host or console.port"
        ) from None
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def _links(console: Console, port: int) -> Links:
    settings = console.config.console
    name = next(iter(settings.names), settings.host)
    home = f"{'https' if settings.certificate else 'http'}://{f'[{name}]' if ':' in name else name}:{port}/"
    with console.store.reading() as session:
        if accounts.has_accounts(session):
            return Links(home, None)
    return Links(home, f"{home}first-run?token={console.first_run_token}")
