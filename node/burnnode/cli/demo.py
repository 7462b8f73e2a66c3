import signal
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from burnnode.cli import terminal


def demo(
    photos: Annotated[
        list[Path] | None,
        typer.Argument(
            exists=True, dir_okay=False, help="JPEG, HEIC or the like; synthetic ones if left out."
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a folder for each run.")] = Path(
        "burnnode-demo"
    ),
    keep_open: Annotated[
        bool | None,
        typer.Option("--keep-open/--no-keep-open", help="Keep the console open; the default in a terminal."),
    ] = None,
) -> None:
    """Push photos to a node on this machine, and show what comes back."""
    from burnnode.demo.run import DemoFailed, running_demo
    from burnnode.dicom.unreadable import UnreadableImage
    from burnnode.records import ChangeRefused

    folder = out / f"{datetime.now():%Y-%m-%d-%H%M%S}"
    show = terminal.stdout.print
    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    with (
        terminal.failing_on(DemoFailed, ChangeRefused, UnreadableImage, OSError),
        running_demo(photos or [], folder, terminal.TerminalProgress()) as running,
    ):
        for photo, outcome, pictures in running.results:
            name = photo if photos else photo.name
            show(
                f"\n{name} [{outcome.algorithm.name}] {terminal.describe(outcome, outcome.subject)}",
                style="bold",
            )
            for picture in pictures:
                show(f"Overlay:      {picture}")
        if running.assessment:
            assessment, pdf = running.assessment
            show(f"\nA made-up chart is signed as an example: {assessment.tbsa:g}% TBSA", style="bold")
            show(f"Its PDF:      {pdf}")
        show(f"DICOM files:  {folder / 'dicom'} (the photos and all their results, for any viewer)")
        show("Research use only.")
        if running.console and (at_terminal if keep_open is None else keep_open):
            _keep_open(running.console.first_run, at_terminal)
        else:
            show("With --keep-open, the demo stays to show the result in the console.")


def _keep_open(link: str | None, at_terminal: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the node's folder is removed
    with suppress(KeyboardInterrupt, EOFError):
        terminal.stdout.print(f"\nSee and correct the result in the console: {link}", style="bold")
        terminal.stdout.print(f"Press {'Enter or ' if at_terminal else ''}Ctrl-C to end the demo.")
        if at_terminal:
            input()
        else:
            terminal.StopRequest().wait()
