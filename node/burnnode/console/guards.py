"""What every request passes before any page sees it. A path is private unless it is listed here."""

import logging
import re
import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from sqlalchemy.exc import OperationalError

from burnnode.config import ConsoleSettings, is_loopback
from burnnode.console import accounts
from burnnode.console.context import Console, page, redirect

log = logging.getLogger(__name__)

MAX_UPLOAD_MB = 200
MAX_OTHER_BODY_MB = 4
MAX_PUBLIC_BODY_MB = 0.1

PROBES = ("/healthz", "/metrics")  # these hold no patient data, and monitors call them by bare address
# Signing out must work from a page of an earlier sign-in, whose token is stale. Its Origin is still checked.
PUBLIC = ("/sign-in", "/sign-out", "/first-run")
UPLOADS = ("/upload", "/add-photos", "/add-photos/preview")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    """Runs before the body is read, so a stranger cannot fill the disk."""
    request.state.account, request.state.csrf = None, ""
    try:
        response = await run_in_threadpool(_admit, request) or await answer(request)
    except HTTPException as error:
        response = refusal(request, error.status_code, error.detail)
    except (OperationalError, OSError) as error:
        log.error("the console cannot use the store: %s", getattr(error, "orig", error))
        response = refusal(request, 503, "The node's database or disk failed; its log says why. Try again.")
    response.headers.update(HEADERS)
    return response


async def require_csrf_token(request: Request) -> None:
    if request.method == "POST" and request.scope["path"] not in PUBLIC:
        given = request.headers.get("x-csrf-token") or (await request.form()).get("csrf")
        if not secrets.compare_digest(str(given).encode(), request.state.csrf.encode()):
            raise HTTPException(403, "This form is from an earlier sign-in. Reload the page and try again.")


def refusal(request: Request, code: int, message: str) -> Response:
    if _from_script(request):
        return JSONResponse({"problem": message}, code)
    return page(request, "problem", code, message=message)


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and a demo may run beside a node."""
    return f"burnnode-{request.scope['server'][1]}"


def cookie_token(request: Request) -> str:
    return request.cookies.get(cookie_name(request), "")


def _admit(request: Request) -> Response | None:
    console: Console = request.app.state.console
    path = request.scope["path"]
    if request.method not in ("GET", "HEAD"):
        _check_origin(request)
        limits = dict.fromkeys(UPLOADS, MAX_UPLOAD_MB) | dict.fromkeys(PUBLIC, MAX_PUBLIC_BODY_MB)
        _check_size(request, limits.get(path, MAX_OTHER_BODY_MB))
    if path in PROBES or path.startswith("/static/"):
        return None
    _check_host(request.headers.get("host", ""), console.config.console)
    if path in PUBLIC:
        return None
    token = cookie_token(request)
    with console.store.reading() as session:
        request.state.account = accounts.signed_in(session, token)
    if request.state.account:
        request.state.csrf = accounts.csrf_token(token)
        return None
    if request.method != "GET" or _from_script(request):
        raise HTTPException(401, "You are signed out. Sign in again, then repeat this.")
    if path == "/":  # its query may be a search for a patient
        return redirect("/sign-in")
    then = f"{path}?{request.url.query}".removesuffix("?")
    return redirect(f"/sign-in?{urlencode({'then': then})}")


def _check_host(host: str, settings: ConsoleSettings) -> None:
    """Otherwise any web page could reach the console by pointing a name of its own at this machine."""
    name = re.sub(r":\d+$", "", host).strip("[]").lower()
    if not is_loopback(name) and name not in map(str.lower, settings.names):
        raise HTTPException(400, "The console does not go by this name. Add it to `names` under [console].")


def _check_origin(request: Request) -> None:
    origin = request.headers.get("origin")
    if origin is not None and origin.partition("://")[2] != request.headers.get("host"):
        raise HTTPException(403, "This form was sent from another site. Use the console's own page.")


def _check_size(request: Request, megabytes: float) -> None:
    if "transfer-encoding" in request.headers:
        raise HTTPException(411, "The request does not state its length. Send it with Content-Length.")
    if int(request.headers.get("content-length", 0)) > megabytes * 10**6:
        raise HTTPException(413, f"That is past the limit of {megabytes} MB. Send less at a time.")


def _from_script(request: Request) -> bool:
    return "x-csrf-token" in request.headers
