from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from burnnode.cli import terminal


def demo(
    photos: Annotated[
        list[Path] | None,
        typer.Argument(exists=True, dir_okay=False, help="JPEG, PNG or HEIC; a synthetic one if left out."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a folder for each run.")] = Path(
        "burnnode-demo"
    ),
) -> None:
    """Push photos to a node on this machine, and show what comes back."""
    from burnnode.demo import DemoFailed, run_demo
    from burnnode.dicom.header import UnreadableImage

    folder = out / f"{datetime.now():%Y-%m-%d-%H%M%S}"
    with terminal.failing_on(DemoFailed, UnreadableImage, OSError):
        results = run_demo(photos or [], folder, terminal.TerminalProgress())
    names = [str(photo) for photo in photos or []] or ["The synthetic picture"]
    for name, (outcome, pictures) in zip(names, results, strict=True):
        terminal.stdout.print(
            f"\n{name} [{outcome.algorithm.name}] {terminal.describe(outcome)}", style="bold"
        )
        for picture in pictures:
            terminal.stdout.print(f"Overlay:      {picture}")
    terminal.stdout.print(
        f"DICOM files:  {folder / 'dicom'} (photo, SEG, reports and overlay, for any viewer)"
    )
    terminal.stdout.print("Research use only.")
