import os
from pathlib import Path
from typing import Annotated

import typer

from burnnode.cli import arguments, terminal
from burnnode.escaping import to_json
from burnnode.runner.spawning import head_start


def analyze(
    context: typer.Context,
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="DICOM, photo or video files, or folders of them.")
    ],
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR", help="Gets a folder of results for each input, summary.csv and index.html."
        ),
    ],
    analyzer: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Use this one instead of routing; may be repeated."),
    ] = None,
    option: arguments.OptionPairs = None,
    json: Annotated[bool, typer.Option("--json", help="One JSON line for each input and analyzer.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Redo results that --out already has.")] = False,
    config: arguments.ConfigFile = None,
) -> None:
    """Analyze files, without a PACS: the same results that a node returns."""
    is_one_file = len(paths) == 1 and not os.path.isdir(paths[0])  # noqa: PTH112 - this never raises
    context.with_resource(head_start(1 if is_one_file else 2))

    from burnnode.api import Unavailable
    from burnnode.batch.overview import write_overview
    from burnnode.batch.run import open_batch

    lines = []
    with (
        terminal.failing_on(Unavailable, OSError),
        open_batch(
            arguments.load_config(config), paths, out, analyzer or [], arguments.parse_options(option), force
        ) as batch,
    ):
        if not len(batch):
            terminal.fail("there is nothing to analyze in " + ", ".join(map(str, paths)))
        for line in terminal.TerminalProgress().track(batch, "Analyzing"):
            lines.append(line)
            if json:
                typer.echo(to_json(line))
            else:
                source = f"{line.input} [{line.analyzer}]" if line.analyzer else line.input
                terminal.stdout.print(
                    f"{source} {terminal.describe(line, line.subject, line.burn_stated)}",
                    style="red" if line.reason else None,
                )
        table, sheet = write_overview(out, lines)
    all_went_well = all(line.status in ("ok", "no-finding") for line in lines)
    for study in batch.studies:
        all_went_well &= study.conclusion.status != "failed"
        source = f"{study.folder} [{study.analyzer}, {len(study.inputs)} inputs]"
        (terminal.stderr if json else terminal.stdout).print(source, terminal.describe(study.conclusion))
    if not json:
        if reused := sum(line.is_reused for line in lines):
            terminal.stdout.print(f"Kept from an earlier run: {reused} of {len(lines)}. --force redoes them.")
        terminal.stdout.print(f"Results are in {out}: see {table.name} and {sheet.name}. Research use only.")
    raise typer.Exit(0 if all_went_well else 1)
