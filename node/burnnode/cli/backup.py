import getpass
from pathlib import Path
from typing import Annotated

import typer

from burnnode.cli import arguments, terminal
from burnnode.cli.store import open_store


def backup(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    config: arguments.ConfigFile = None,
) -> None:
    """Copy the node's record and files, also while it runs. To restore, serve the copy."""
    from burnnode.store.backup import back_up
    from burnnode.store.database import StoreError
    from burnnode.store.tables import AuditEvent

    with open_store(config) as store, terminal.failing_on(StoreError, OSError):
        made = back_up(store, folder, terminal.TerminalProgress())
        with store.writing() as session:
            session.add(AuditEvent(action="backed up", actor=getpass.getuser()))
    terminal.stdout.print(f"Copied the database and {terminal.counted(made.files, 'file')} to {folder}.")
    for digest, damage in made.damaged.items():
        terminal.stderr.print(f"The copy lacks {digest}: {damage}", style="red")
    raise typer.Exit(1 if made.damaged else 0)
