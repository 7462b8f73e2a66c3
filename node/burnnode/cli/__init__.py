"""The `burnnode` command. Each command imports what is heavy inside its function, so `--help` stays quick."""

import typer

from burnnode.cli import analyze, analyzers, demo, send, serve, status, train

app = typer.Typer(
    help="A DICOM research node for burn photographs and bronchoscopy. Research use only.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for command in (
    demo.demo,
    serve.serve,
    analyze.analyze,
    send.send,
    analyzers.analyzers,
    status.status,
    status.retry,
    train.train,
):
    app.command()(command)
app.add_typer(analyzers.models, name="models")
