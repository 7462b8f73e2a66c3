import getpass
from typing import TYPE_CHECKING, Annotated

import typer

from burnnode.cli import arguments, terminal
from burnnode.cli.status import open_store

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from burnnode.store.account_tables import Account

accounts = typer.Typer(help="Who can sign in to the console.", no_args_is_help=True)

Username = Annotated[str, typer.Argument(help="What the person signs in with.")]


@accounts.command("list")
def list_accounts(config: arguments.ConfigFile = None) -> None:
    """Show every account."""
    from sqlalchemy import select

    from burnnode.store.account_tables import Account

    with open_store(config) as store, store.reading() as session:
        for account in session.scalars(select(Account).order_by(Account.username)):
            terminal.stdout.print(f"{account.username:<20} {account.full_name}")


@accounts.command()
def add(
    username: Username,
    name: Annotated[str, typer.Option(prompt="Full name", help="The name that signed reports state.")],
    config: arguments.ConfigFile = None,
) -> None:
    """Make an account. Asks for its password."""
    from burnnode.console.accounts import AccountError, find_account, new_account

    with open_store(config) as store, terminal.failing_on(AccountError):
        account = new_account(username, name, _ask_password())
        with store.writing() as session:
            if find_account(session, username):
                terminal.fail(f"{username} already has an account; `burnnode accounts password` resets it")
            session.add(account)
            _record(session, "account added", account)
    terminal.stdout.print(f"{account.username} can now sign in.")


@accounts.command()
def password(username: Username, config: arguments.ConfigFile = None) -> None:
    """Replace a forgotten password, and sign the account out everywhere."""
    from burnnode.console.accounts import AccountError, hash_password, replace_password

    with open_store(config) as store, terminal.failing_on(AccountError):
        with store.reading() as session:
            account = _existing(session, username)
        password_hash = hash_password(_ask_password())
        with store.writing() as session:
            replace_password(session, account.id, password_hash)
            _record(session, "password changed", account)
    terminal.stdout.print(f"{account.username} has a new password.")


@accounts.command()
def remove(username: Username, config: arguments.ConfigFile = None) -> None:
    """End an account at once. Its reviews stay, under its name."""
    with open_store(config) as store, store.writing() as session:
        session.delete(account := _existing(session, username))
        _record(session, "account removed", account)
    terminal.stdout.print(f"{account.username} can no longer sign in.")


def _ask_password() -> str:
    return typer.prompt("Password", hide_input=True, confirmation_prompt=True)


def _existing(session: "Session", username: str) -> "Account":
    from burnnode.console.accounts import find_account

    if (account := find_account(session, username)) is None:
        terminal.fail(f"there is no account {username}; `burnnode accounts list` shows those that there are")
    return account


def _record(session: "Session", action: str, account: "Account") -> None:
    from burnnode.store.tables import AuditEvent

    session.add(AuditEvent(action=action, actor=getpass.getuser(), detail=account.username))
