from pathlib import Path
from typing import Annotated

import typer

from burnnode.cli import arguments, terminal
from burnnode.cli.export_dicom import write_dicom
from burnnode.cli.store import open_store


def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    cohort: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="This cohort in place of the ward, with its own ids and columns."),
    ] = None,
    dicom: Annotated[
        bool, typer.Option("--dicom", help="Write de-identified DICOM instead, with no ids or columns.")
    ] = False,
    config: arguments.ConfigFile = None,
) -> None:
    """Write reviewed cases as a manifest for `train`, and all measurements as CSV."""
    from burnnode.dicom.unreadable import UnreadableImage
    from burnnode.records import ChangeRefused
    from burnnode.research.export import TABLES, export_reviews
    from burnnode.research.exporting import ExportError

    with (
        open_store(config) as store,
        terminal.failing_on(ExportError, ChangeRefused, UnreadableImage, OSError),
    ):
        if dicom:
            write_dicom(store, out, cohort)
            return
        exported = export_reviews(store, out, terminal.TerminalProgress(), cohort)
    show = terminal.stdout.print
    for name, holds in TABLES.items():
        show(f"{out / name}: {holds}")
    for manifest, cases in exported.manifests.items():
        show(f"{manifest}: {cases} reviewed, for `burnnode train NAME --data`")
    if exported.held_back:
        pictures = terminal.counted(exported.held_back, "picture")
        show(f"Held back: {pictures} marked as having burned-in annotation.")
    if exported.identifiable:
        images = ", ".join(map(str, exported.identifiable))
        show(f"Held back as identifiable, or of the head or neck and not cleared: images {images}.")
    if exported.waiting:
        show(f"Still to be analyzed, and so without a result: {terminal.counted(exported.waiting, 'image')}.")
    if exported.other_cohorts and cohort is None:
        show(f"Cohorts are left out. Give --cohort for one of: {', '.join(exported.other_cohorts)}.")
    if cohort is not None:
        show("This export has the cohort's ids, file names and columns: it is as identifying as its import.")
    if exported.manifests:
        show("The pictures have no metadata, but a face, a tattoo or a label in one can identify a patient.")
    elif not (exported.held_back or exported.identifiable or exported.damaged):
        show("No mask or label has been signed off in the console, so there is no manifest.")
    if exported.damaged:
        images = ", ".join(map(str, exported.damaged))
        terminal.fail(f"these images are left out, as a stored file is damaged or missing: {images}")
