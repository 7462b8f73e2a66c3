"""The `burnnode` command. Each command imports what is heavy inside its function, so `--help` stays quick."""

import typer

app = typer.Typer(
    help="A DICOM research node for burn photographs and bronchoscopy. Research use only.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
