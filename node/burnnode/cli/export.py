from pathlib import Path
from typing import Annotated

import typer

from burnnode.cli import arguments, terminal
from burnnode.cli.status import open_store


def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    config: arguments.ConfigFile = None,
) -> None:
    """Write reviewed cases as a manifest for `train`, and all measurements as CSV."""
    from burnnode.dicom.unreadable import UnreadableImage
    from burnnode.research.export import MEASUREMENTS, REVISIONS, ExportError, export_reviews

    with open_store(config) as store, terminal.failing_on(ExportError, UnreadableImage, OSError):
        exported = export_reviews(store, out, terminal.TerminalProgress())
    show = terminal.stdout.print
    show(f"{out / MEASUREMENTS}: the measurements and findings that stand")
    show(f"{out / REVISIONS}: those of every analyzer and review")
    for manifest, cases in exported.manifests.items():
        show(f"{manifest}: {cases} reviewed, for `burnnode train NAME --data`")
    if exported.held_back:
        pictures = terminal.counted(exported.held_back, "picture")
        show(f"Held back: {pictures} marked as having burned-in annotation.")
    if exported.identifiable:
        images = ", ".join(map(str, exported.identifiable))
        show(f"Held back as identifiable, or of the head or neck and not cleared: images {images}.")
    if exported.manifests:
        show("The pictures have no metadata, but a face, a tattoo or a label in one can identify a patient.")
    elif not (exported.held_back or exported.identifiable or exported.damaged):
        show("No mask or label has been signed off in the console, so there is no manifest.")
    if exported.damaged:
        images = ", ".join(map(str, exported.damaged))
        terminal.fail(f"these images are left out, as a stored file is damaged or missing: {images}")
