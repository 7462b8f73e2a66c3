"""An administrator's page: who may sign in, and in which role."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from burnnode.console import accounts
from burnnode.console.context import Id, Reading, Text, ThisConsole, actor_of, found, page, redirect
from burnnode.console.pages.sign_in import turn_to_hash
from burnnode.store.account_tables import Account, AccountRole

router = APIRouter()

ChosenRole = Annotated[AccountRole, Form()]


@router.get("/accounts")
def list_accounts(request: Request, session: Reading) -> Response:
    return _page(request, session)


@router.post("/accounts", dependencies=[Depends(turn_to_hash)])
def add_account(
    request: Request,
    console: ThisConsole,
    session: Reading,
    role: ChosenRole,
    username: Text = "",
    full_name: Text = "",
    password: Text = "",
) -> Response:
    try:
        account = accounts.new_account(username, full_name, password, role)
        with console.store.writing() as writing:
            accounts.add_account(writing, account, actor_of(request))
    except accounts.AccountError as error:
        return _page(request, session, error, username=username, full_name=full_name, role=role)
    return redirect("/accounts")


@router.post("/accounts/{account_id}")
def change_account(
    request: Request,
    console: ThisConsole,
    session: Reading,
    account_id: Id,
    role: ChosenRole,
    remove: Annotated[bool, Form()] = False,
) -> Response:
    try:
        with console.store.writing() as writing:
            account = found(writing, Account, account_id)
            if account.id == request.state.account.id:  # so that an administrator always remains
                raise accounts.AccountError("another administrator must change or remove your own account")
            if remove:
                accounts.remove_account(writing, account, actor_of(request))
            else:
                accounts.set_role(writing, account, role, actor_of(request))
    except accounts.AccountError as error:
        return _page(request, session, error)
    return redirect("/accounts")


def _page(request: Request, session: Session, problem: Exception | None = None, **typed: str) -> Response:
    people = session.scalars(select(Account).order_by(Account.username)).all()
    code = 422 if problem else 200
    return page(
        request, "accounts", code, people=people, roles=list(AccountRole), problem=problem, typed=typed
    )
