from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from burnnode.cli import arguments, terminal

if TYPE_CHECKING:
    from burnnode.api import Kind


def send(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="DICOM, photo or video files, or folders of them.")
    ],
    to: Annotated[str, typer.Option(metavar="AET@HOST:PORT", help="Or a destination's name.")],
    patient_id: Annotated[str | None, typer.Option(metavar="ID", help="Whose photos these are.")] = None,
    patient_name: Annotated[str, typer.Option(metavar="FAMILY^GIVEN", help="Their name.")] = "",
    calling_ae: Annotated[
        str | None, typer.Option(metavar="AET", help="By default BURNSEND, or the node's for a destination.")
    ] = None,
    bronchoscopy: Annotated[
        bool, typer.Option("--bronchoscopy", help="The photos and videos show the airway, not skin.")
    ] = False,
    config: arguments.ConfigFile = None,
) -> None:
    """Send files by C-STORE. Photos and videos become one new study; DICOM files go unchanged."""
    from burnnode.batch.inputs import find_inputs
    from burnnode.dicom.header import read_whole_header
    from burnnode.dicom.unreadable import UnreadableImage
    from burnnode.dicom.visit import Visit
    from burnnode.imaging.photo import is_photo
    from burnnode.imaging.wrapping import is_video, write_wrapped
    from burnnode.network.sender import Unreachable, store_files
    from burnnode.routing import AIRWAY_ANALYZER

    settings = arguments.load_config(config)
    peer = arguments.peer_named(to, settings)
    calling_ae = calling_ae or (settings.node.ae_title if to in settings.destination_names else "BURNSEND")
    kind: Kind = "bronchoscopy" if bronchoscopy or peer.ae_title.lower() == AIRWAY_ANALYZER else "photo"
    progress = terminal.TerminalProgress()
    inputs = [found.path for found in find_inputs(paths, with_results=True)]
    if not inputs:
        terminal.fail("there are no files in " + ", ".join(map(str, paths)))
    with terminal.failing_on(ValueError, Unreachable), TemporaryDirectory() as scratch:
        visit = Visit.for_patient(patient_id, patient_name) if patient_id else None
        ready: dict[Path, Path] = {}
        for number, path in enumerate(progress.track(inputs, "Reading"), start=1):
            try:
                what = "video" if is_video(path) else "photo" if is_photo(path) else None
                if what is None:
                    read_whole_header(path)
                    ready[path] = path
                elif visit is None:
                    terminal.fail(f"{path} is a {what}, which says nothing of its patient; give --patient-id")
                else:
                    wrapped = Path(scratch, str(number))
                    write_wrapped(path, wrapped, visit, number, kind)
                    ready[path] = wrapped
                    if (what, kind) == ("video", "photo"):
                        terminal.stderr.print(
                            f"{path} goes as a video of skin; if it is not, give --bronchoscopy"
                        )
            except UnreadableImage as error:
                terminal.stderr.print(f"{path}: {error}", style="red")
        receipts = progress.track(store_files(peer, calling_ae, list(ready.values())), "Sending", len(ready))
        sent = 0
        for path, receipt in zip(ready, receipts, strict=True):
            if receipt.reason:
                terminal.stderr.print(
                    f"{path} was not stored by {peer.ae_title}: {receipt.reason}", style="red"
                )
            else:
                sent += 1
    terminal.stdout.print(f"Sent {sent} of {len(inputs)} to {peer}.")
    raise typer.Exit(0 if sent == len(inputs) else 1)
