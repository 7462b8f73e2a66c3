"""The `burnnode` command. Each command imports what is heavy inside its function, so `--help` stays quick."""

import typer

from burnnode.cli import (
    accounts,
    analyze,
    analyzers,
    audit,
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

app = typer.Typer(
    help="A DICOM research node for burn photographs and bronchoscopy. Research use only.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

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
    doctor.doctor,
    audit.audit,
    export.export,
    train.train,
    evaluate.evaluate,
    study.study,
    marker.marker,
):
    app.command()(command)
app.add_typer(analyzers.models, name="models")
app.add_typer(accounts.accounts, name="accounts")
