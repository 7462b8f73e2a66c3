"""Making the first account, signing in and out, and changing one's password."""

import re
import secrets
from collections.abc import AsyncIterator

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from sqlalchemy.orm import Session

from burnnode.console import accounts
from burnnode.console.attempts import WINDOW_SECONDS
from burnnode.console.context import (
    Console,
    GuestSettings,
    Reading,
    SignedIn,
    Text,
    ThisConsole,
    actor_of,
    address_of,
    event,
    page,
    redirect,
)
from burnnode.console.guards import cookie_name, cookie_token
from burnnode.store.account_tables import Account, AccountRole
from burnnode.store.tables import AuditEvent

router = APIRouter()

OWN_PAGE = re.compile(r"(/[a-z0-9-]+)+(\?[a-z0-9=&]+)?")
NO_GUEST_PASSWORD = "the demo's link signs in one browser, once. For a new link, start the demo again"


async def turn_to_hash(console: ThisConsole) -> AsyncIterator[None]:
    """Those who wait here hold no thread and no database connection, so the other pages go on."""
    async with console.attempts.turns:
        yield


@router.get("/first-run")
def first_run_form(request: Request, console: ThisConsole, session: Reading, token: str = "") -> Response:
    if isinstance(settings := console.config.console, GuestSettings):
        return _admit_guest(request, console, session, token, settings.landing_page)
    _check_first_run(console, session, token)
    return page(request, "first_run", token=token, username="", full_name="", problem=None)


@router.post("/first-run", dependencies=[Depends(turn_to_hash)])
def first_run(
    request: Request,
    console: ThisConsole,
    session: Reading,
    token: Text = "",
    username: Text = "",
    full_name: Text = "",
    password: Text = "",
) -> Response:
    _check_first_run(console, session, token)
    try:
        account = accounts.new_account(username, full_name, password, AccountRole.ADMINISTRATOR)
    except accounts.AccountError as error:
        return page(
            request, "first_run", 422, token=token, username=username, full_name=full_name, problem=error
        )
    _add_first_account(request, console, token, account)
    return _signed_in(request, console, account, "/")


@router.get("/sign-in")
def sign_in_form(request: Request, console: ThisConsole, session: Reading, then: str = "/") -> Response:
    problem = NO_GUEST_PASSWORD if isinstance(console.config.console, GuestSettings) else None
    return page(
        request, "sign_in", then=then, username="", ready=accounts.has_accounts(session), problem=problem
    )


@router.post("/sign-in", dependencies=[Depends(turn_to_hash)])
def sign_in(
    request: Request,
    console: ThisConsole,
    session: Reading,
    username: Text = "",
    password: Text = "",
    then: Text = "/",
) -> Response:
    try:
        account = _identify(request, console, session, username, password)
    except HTTPException as error:
        return page(
            request,
            "sign_in",
            error.status_code,
            then=then,
            username=username,
            ready=True,
            problem=error.detail,
        )
    return _signed_in(request, console, account, then if OWN_PAGE.fullmatch(then) else "/")


@router.post("/sign-out")
def sign_out(request: Request, console: ThisConsole, session: Reading) -> Response:
    request.state.account = accounts.signed_in(session, cookie_token(request))
    if request.state.account:
        with console.store.writing() as writing:
            accounts.sign_out(writing, cookie_token(request))
            writing.add(event(request, "signed out"))
    response = redirect("/sign-in")
    response.delete_cookie(cookie_name(request))
    return response


@router.get("/account")
def account_form(request: Request, changed: bool = False) -> Response:
    return page(request, "account", changed=changed, problem=None)


@router.post("/account", dependencies=[Depends(turn_to_hash)])
def change_password(
    request: Request,
    console: ThisConsole,
    session: Reading,
    account: SignedIn,
    current: Text = "",
    password: Text = "",
) -> Response:
    try:
        _identify(request, console, session, account.username, current)
        password_hash = accounts.hash_password(password)
    except HTTPException as error:
        return page(request, "account", error.status_code, changed=False, problem=error.detail)
    except accounts.AccountError as error:
        return page(request, "account", 422, changed=False, problem=error)
    with console.store.writing() as writing:
        accounts.replace_password(writing, account.id, password_hash)
        writing.add(event(request, "password changed", detail=account.username))
    return _signed_in(request, console, account, "/account?changed=1")


def _admit_guest(request: Request, console: Console, session: Session, token: str, then: str) -> Response:
    if accounts.has_accounts(session):  # only the browser that used the link gets any further
        return redirect(then)
    _check_first_run(console, session, token)
    guest = accounts.new_account("guest", "Demo Guest", secrets.token_hex(), AccountRole.ADMINISTRATOR)
    _add_first_account(request, console, token, guest)
    return _signed_in(request, console, guest, then)


def _add_first_account(request: Request, console: Console, token: str, account: Account) -> None:
    with console.store.writing() as session:
        _check_first_run(console, session, token)
        request.state.account = account
        accounts.add_account(session, account, actor_of(request))


def _check_first_run(console: Console, session: Session, token: str) -> None:
    if accounts.has_accounts(session):
        raise HTTPException(403, "The first account has been made, so this link has ended. Sign in instead.")
    if not secrets.compare_digest(token.encode(), console.first_run_token.encode()):
        raise HTTPException(403, "This link is not the current one. The node prints a new one at each start.")


def _identify(request: Request, console: Console, session: Session, username: str, password: str) -> Account:
    username, address = accounts.usual_spelling(username), address_of(request)
    if not console.attempts.allow(username, address):
        raise HTTPException(429, f"Too many attempts. Try again in {WINDOW_SECONDS // 60} minutes.")
    account = accounts.find_account(session, username)
    if accounts.knows_password(account, password) and account:
        console.attempts.forgive(username)
        return account
    with console.store.writing() as writing:
        # An unknown name is left out: it may be a password typed into the wrong box.
        writing.add(AuditEvent(action="sign-in refused", actor=f"{username if account else ''}@{address}"))
    raise HTTPException(401, "The username or the password is wrong.")


def _signed_in(request: Request, console: Console, account: Account, then: str) -> Response:
    request.state.account = account
    with console.store.writing() as session:
        accounts.sign_out(
            session, cookie_token(request)
        )  # the browser is about to lose its way to end that one
        token = accounts.sign_in(session, account.id)
        session.add(event(request, "signed in"))
    response = redirect(then)
    secure = console.config.console.certificate is not None
    response.set_cookie(cookie_name(request), token, httponly=True, samesite="lax", secure=secure)
    return response
