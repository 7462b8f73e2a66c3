"""`burnnode evaluate`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from burnnode.cli import arguments, terminal
from burnnode.cli.arguments import within
from burnnode.escaping import to_json

if TYPE_CHECKING:
    from burnnode.research.evaluation.scores import Scores

WIDE_TERMINAL = 125


def evaluate(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The analyzer to score.")],
    data: arguments.Manifests,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="S",
            help="train, val, test or all. By default test, else val, else all. "
            "If no row is marked val, val is what `burnnode train` holds out.",
        ),
    ] = None,
    option: arguments.OptionPairs = None,
    baseline: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="Also score with this setting changed; may be repeated. "
            "No value means the default, so model= is the shipped model.",
        ),
    ] = None,
    megapixels: Annotated[
        float | None,
        typer.Option(metavar="N", callback=within(0.001, 100), help="Resize the photos to this first."),
    ] = None,
    palette: Annotated[
        list[str] | None,
        typer.Option(metavar="DAYS=COLOURS", help="A laser Doppler scan's colours, as in under-14=red,#f8c."),
    ] = None,
    seed: Annotated[
        int, typer.Option(metavar="N", callback=within(0), help="Fixes the intervals, and a drawn split.")
    ] = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Gets the scores, a CSV, a report and a sheet of the masks."),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the scores as one JSON object.")] = False,
    config: arguments.ConfigFile = None,
) -> None:
    """Score an analyzer against your masks, labels and laser Doppler scans."""
    from burnnode.api import CannotTrain, Unavailable
    from burnnode.research import evaluation
    from burnnode.research.evaluation.laser_doppler import Palette
    from burnnode.research.manifest import ManifestError
    from burnnode.research.manifest.mask_check import SHEET_FILE

    options, changes, colours = map(arguments.parse_options, (option, baseline, palette))
    sheet = out / SHEET_FILE if out else None
    with terminal.failing_on(ValueError):
        plan = evaluation.Plan(name, data, split, options, changes, megapixels, Palette(colours), seed, sheet)
    with terminal.failing_on(CannotTrain, ManifestError, Unavailable, OSError):
        if out:
            out.mkdir(parents=True, exist_ok=True)
        with redirect_stdout(sys.stderr):  # the plugin is imported here too, and may print
            scores, cases = evaluation.evaluate(
                plan, arguments.load_config(config), terminal.TerminalProgress(names_stages=True)
            )
        for warning in scores.warnings:
            terminal.stderr.print(f"warning: {warning}", style="yellow")
        if json:
            typer.echo(to_json(scores))
        else:
            _show(scores)
        if out:
            from burnnode.research.evaluation.report import REPORT_FILE, write_report

            write_report(scores, cases, out)
            terminal.stderr.print(f"The report is {out / REPORT_FILE}")


def _show(scores: Scores) -> None:
    from rich import box
    from rich.table import Column, Table

    from burnnode.research.evaluation.tables import scope, tables

    terminal.stdout.print(scope(scores))
    for table in tables(scores, narrow=terminal.stdout.width < WIDE_TERMINAL):
        terminal.stdout.print(f"\n{table.title}", style="bold")
        terminal.stdout.print(table.note, style="dim")
        columns = (Column(name, overflow="fold") for name in table.header)
        grid = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
        for row in table.rows:
            grid.add_row(*row)
        terminal.stdout.print(grid, soft_wrap=False)
    terminal.stdout.print(f"\nRanges are 95% intervals by patient. {scores.notice}.")
