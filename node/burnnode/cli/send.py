from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from burnnode.cli import arguments, terminal

if TYPE_CHECKING:
    from burnnode.api import Kind
    from burnnode.dicom.visit import Visit


def send(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="DICOM, photo or video files, or folders of them.")
    ],
    to: Annotated[str, typer.Option(metavar="AET@HOST:PORT", help="Or a destination's name.")],
    patient_id: Annotated[str | None, typer.Option(metavar="ID", help="Whose photos these are.")] = None,
    patient_name: Annotated[str, typer.Option(metavar="FAMILY^GIVEN", help="Their name.")] = "",
    birth_date: Annotated[
        datetime | None,
        typer.Option(formats=arguments.DAY_FORMATS, metavar="YYYY-MM-DD", help="Their birth date."),
    ] = None,
    sex: Annotated[str, typer.Option(metavar="F|M|O", help="Their sex.")] = "",
    date: Annotated[
        datetime | None,
        typer.Option(
            formats=arguments.DAY_FORMATS,
            metavar="YYYY-MM-DD",
            help="The day on which they were taken. By default, what each file says.",
        ),
    ] = None,
    site: Annotated[str, typer.Option(metavar="PART", help="The body site, such as Forearm.")] = "",
    side: Annotated[str, typer.Option(metavar="left|right|both", help="The side of the body.")] = "",
    accession: Annotated[str, typer.Option(metavar="NUMBER", help="The order's accession number.")] = "",
    calling_ae: Annotated[
        str | None, typer.Option(metavar="AET", help="By default BURNSEND, or the node's for a destination.")
    ] = None,
    bronchoscopy: Annotated[
        bool, typer.Option("--bronchoscopy", help="The photos and videos show the airway, not skin.")
    ] = False,
    config: arguments.ConfigFile = None,
) -> None:
    """Send files by C-STORE. Photos and videos become a new study for each day; DICOM files go unchanged."""
    from burnnode.batch.inputs import find_inputs
    from burnnode.dicom.site import Site
    from burnnode.dicom.visit import Visit
    from burnnode.network.receipts import Unreachable
    from burnnode.network.sender import store_files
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
        visit = None
        if patient_id:
            born = f"{birth_date:%Y%m%d}" if birth_date else ""
            visit = replace(
                Visit.for_patient(patient_id, patient_name, born, sex.upper()),
                accession_number=accession.strip(),
                site=Site.typed(site, _side(side)),
                day=date and date.date(),
            )
        elif date or site or side or accession or birth_date or sex:
            terminal.fail("a date, sex, site, side or accession number is for photos; give --patient-id too")
        ready = _prepare(inputs, visit, kind, Path(scratch))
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


def _side(typed: str) -> str:
    if typed.lower() not in ("", "l", "left", "r", "right", "b", "both"):
        raise ValueError(f"the side must be left, right or both, not {typed}")
    return typed[:1].upper()


def _prepare(inputs: Sequence[Path], visit: Visit | None, kind: Kind, scratch: Path) -> dict[Path, Path]:
    """From each input that can be read to the DICOM file that goes for it."""
    from burnnode.dicom.header import add_preamble, has_preamble, read_whole_header
    from burnnode.imaging.containers import is_video
    from burnnode.imaging.photo import is_photo
    from burnnode.imaging.wrapping import when_taken, write_wrapped

    progress = terminal.TerminalProgress()
    ready, times = {}, {}
    for number, path in enumerate(progress.track(inputs, "Reading")):
        with _skipping_unreadable(path):
            what = "video" if is_video(path) else "photo" if is_photo(path) else None
            if what is None:
                read_whole_header(path)
                file = path if has_preamble(path) else scratch / f"object-{number}"
                if file != path:
                    add_preamble(path, file)
                ready[path] = file
            elif visit is None:
                terminal.fail(f"{path} is a {what}, which says nothing of its patient; give --patient-id")
            else:
                times[path] = when_taken(path)
            if (what, kind) == ("video", "photo"):
                terminal.stderr.print(f"{path} goes as a video of skin; if it is not, give --bronchoscopy")
    visits = list(zip(times, visit.by_day(list(times.values())), strict=True)) if visit else []
    for number, (path, its_visit) in enumerate(progress.track(visits, "Wrapping"), start=1):
        with _skipping_unreadable(path):
            write_wrapped(path, wrapped := scratch / str(number), its_visit, number, kind)
            ready[path] = wrapped
            if its_visit.day is None:
                terminal.stderr.print(f"{path} goes with no date, as it states none; --date gives it one")
    return ready


@contextmanager
def _skipping_unreadable(path: Path) -> Iterator[None]:
    from burnnode.dicom.unreadable import UnreadableImage

    try:
        yield
    except UnreadableImage as error:
        terminal.stderr.print(f"{path}: {error}", style="red")
