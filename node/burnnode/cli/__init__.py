"""The `burnnode` command. Each command imports what is heavy inside its function, so `--help` stays quick."""

import atexit
import gc
import sys
from io import TextIOWrapper
from typing import Annotated, cast

import typer

from burnnode.cli import (
    accounts,
    analyze,
    analyzers,
    audit,
    backup,
    changes,
    cohorts,
    demo,
    doctor,
    evaluate,
    export,
    marker,
    pull,
    send,
    serve,
    status,
    study,
    train,
    worker,
)
from burnnode.escaping import ESCAPE

app = typer.Typer(
    help="A DICOM research node for burn photographs and bronchoscopy. Research use only.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"burnnode {version('burnnode')}")
        raise typer.Exit


@app.callback()
def _global_options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    cast(TextIOWrapper, sys.stdout).reconfigure(errors=ESCAPE)  # as standard error already does
    atexit.register(gc.freeze)  # Python's last collections would add 0.15 s to a command


for command in (
    demo.demo,
    serve.serve,
    worker.worker,
    analyze.analyze,
    send.send,
    pull.pull,
    analyzers.analyzers,
    status.status,
    status.retry,
    changes.withdraw,
    changes.restore,
    changes.erase,
    doctor.doctor,
    backup.backup,
    audit.audit,
    export.export,
    train.train,
    evaluate.evaluate,
    study.study,
    marker.marker,
    cohorts.import_,
):
    app.command(command.__name__.rstrip("_"), short_help=str(command.__doc__).partition("\n")[0])(command)
app.add_typer(cohorts.cohorts, name="cohorts")
app.add_typer(analyzers.models, name="models")
app.add_typer(accounts.accounts, name="accounts")
