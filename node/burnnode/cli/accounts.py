import getpass
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from burnnode.cli import arguments, terminal
from burnnode.cli.store import open_store

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from burnnode.store.account_tables import Account

accounts = typer.Typer(help="Who can sign in to the console.", no_args_is_help=True)

Username = Annotated[str, typer.Argument(help="What the person signs in with.")]
Role = Literal["uploader", "reviewer", "administrator"]


@accounts.command("list")
def list_accounts(config: arguments.ConfigFile = None) -> None:
    """Show every account."""
    from sqlalchemy import select

    from burnnode.store.account_tables import Account

    with open_store(config) as store, store.reading() as session:
        for account in session.scalars(select(Account).order_by(Account.username)):
            terminal.stdout.print(f"{account.username:<20} {account.role:<14} {account.full_name}")


@accounts.command()
def add(
    username: Username,
    name: Annotated[str, typer.Option(prompt="Full name", help="The name that signed reports state.")],
    role: Annotated[
        Role | None,
        typer.Option(
            case_sensitive=False, help="By default reviewer, and administrator for the first account."
        ),
    ] = None,
    config: arguments.ConfigFile = None,
) -> None:
    """Make an account. Asks for its password."""
    from burnnode.console.accounts import AccountError, add_account, has_accounts, new_account
    from burnnode.store.account_tables import AccountRole

    with open_store(config) as store, terminal.failing_on(AccountError):
        with store.reading() as session:
            usual = AccountRole.REVIEWER if has_accounts(session) else AccountRole.ADMINISTRATOR
        account = new_account(username, name, _ask_password(), AccountRole(role or usual))
        with store.writing() as session:
            add_account(session, account, getpass.getuser())
    terminal.stdout.print(f"{account.username} can now sign in, as {account.role}.")


@accounts.command("role")
def change_role(
    username: Username,
    role: Annotated[Role, typer.Argument(case_sensitive=False, help="It holds at once.")],
    config: arguments.ConfigFile = None,
) -> None:
    """Change what an account may do."""
    from burnnode.console.accounts import set_role
    from burnnode.store.account_tables import AccountRole

    with open_store(config) as store, store.writing() as session:
        set_role(session, account := _existing(session, username), AccountRole(role), getpass.getuser())
    terminal.stdout.print(f"{account.username} now has the role {role}.")


@accounts.command()
def password(username: Username, config: arguments.ConfigFile = None) -> None:
    """Replace a forgotten password, and sign the account out everywhere."""
    from burnnode.console.accounts import AccountError, hash_password, replace_password
    from burnnode.store.tables import AuditEvent

    with open_store(config) as store, terminal.failing_on(AccountError):
        with store.reading() as session:
            account = _existing(session, username)
        password_hash = hash_password(_ask_password())
        with store.writing() as session:
            replace_password(session, account.id, password_hash)
            session.add(
                AuditEvent(action="password changed", actor=getpass.getuser(), detail=account.username)
            )
    terminal.stdout.print(f"{account.username} has a new password.")


@accounts.command()
def remove(username: Username, config: arguments.ConfigFile = None) -> None:
    """End an account at once. Its reviews stay, under its name."""
    from burnnode.console.accounts import remove_account

    with open_store(config) as store, store.writing() as session:
        remove_account(session, account := _existing(session, username), getpass.getuser())
    terminal.stdout.print(f"{account.username} can no longer sign in.")


def _ask_password() -> str:
    return typer.prompt("Password", hide_input=True, confirmation_prompt=True)


def _existing(session: Session, username: str) -> Account:
    from burnnode.console.accounts import find_account

    if (account := find_account(session, username)) is None:
        terminal.fail(f"there is no account {username}; `burnnode accounts list` shows those that there are")
    return account
