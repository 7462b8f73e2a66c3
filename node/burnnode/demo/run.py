"""The whole path on loopback: photos are pushed to a node, which returns its results to a small archive."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import PIL.Image
from sqlalchemy import select

from burnnode.api import Progress
from burnnode.config import Config, Destination, NodeSettings, Peer
from burnnode.console.context import GuestSettings
from burnnode.console.server import Links
from burnnode.demo.synthetic import draw_burn_with_marker
from burnnode.dicom.attributes import whole_number
from burnnode.dicom.header import read_header
from burnnode.dicom.provenance import Series
from burnnode.dicom.visit import Visit
from burnnode.imaging.wrapping import wrap_photo
from burnnode.network.listener import Origin, listening
from burnnode.network.sender import store_files
from burnnode.node import Node, running_node
from burnnode.outcome import Outcome, Role
from burnnode.records.current import current
from burnnode.records.progress import State, with_progress
from burnnode.store.tables import Revision, Study

LOOPBACK = "127.0.0.1"
STUDY_ID = 1  # the node is new, and all photos are of one visit
FILE_NAMES: dict[int, str] = {
    Series.REPORT: "report",
    Series.PICTURES: "overlay",
    Series.MASK: "seg",
    Series.OUTLINE: "outline",
}


class DemoFailed(Exception):
    pass


@dataclass(frozen=True)
class Demo:
    results: list[tuple[Outcome, list[Path]]]
    """Each photo's outcome, with its pictures."""
    console: Links | None


class FolderArchive:
    """Stands in for a PACS."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def receive(self, spooled: Path, origin: Origin) -> None:
        kind = FILE_NAMES.get(whole_number(read_header(spooled), "SeriesNumber"), "image")
        number = len(list(self._folder.glob(f"{kind}-*"))) + 1
        shutil.move(spooled, self._folder / f"{kind}-{number}.dcm")

    def close(self, origin: Origin) -> None:
        pass


@contextmanager
def running_demo(photos: Sequence[Path], out: Path, progress: Progress) -> Iterator[Demo]:
    """Fill the empty folder `out`. What is signed off in the console while this lasts arrives there too."""
    archive = out / "dicom"
    archive.mkdir(parents=True)
    if not photos:
        progress.say("No photo was given, so a synthetic one is drawn.")
        photos = [out / "synthetic.jpg"]
        PIL.Image.fromarray(draw_burn_with_marker()[0]).save(photos[0], quality=92)
    visit = Visit.for_test()
    sources = [archive / f"photo-{number}.dcm" for number in range(1, len(photos) + 1)]
    for number, (photo, source) in enumerate(zip(photos, sources, strict=True), start=1):
        wrap_photo(photo, visit, number).save_as(source, enforce_file_format=True)

    with (
        TemporaryDirectory() as scratch,
        listening(
            NodeSettings(ae_title="ARCHIVE", port=0), (), Path(scratch), FolderArchive(archive)
        ) as port,
    ):
        progress.say("Starting a node and an archive on this machine. The first start fetches a model.")
        config = Config(
            node=NodeSettings(port=0, data_dir=Path(scratch, "node"), quiet_seconds=0, workers=1),
            console=GuestSettings(port=0, landing_page=f"/studies/{STUDY_ID}"),
            destinations=(Destination(name="archive", ae_title="ARCHIVE", host=LOOPBACK, port=port),),
        )
        with running_node(config) as node:
            peer = Peer(ae_title=config.node.ae_title, host=LOOPBACK, port=node.port)
            for receipt in progress.track(store_files(peer, "CAMERA", sources), "Pushing", len(sources)):
                if receipt.reason:
                    raise DemoFailed(f"the node did not take a photo: {receipt.reason}")
            progress.say(f"Pushed by C-STORE to {peer}; waiting for the results.")
            yield Demo(_collect(node, out), node.console)


def _collect(node: Node, out: Path) -> list[tuple[Outcome, list[Path]]]:
    while True:
        with node.store.reading() as session:
            [(study, progress)] = with_progress(session, select(Study).filter_by(id=STUDY_ID)).items()
            if progress.state is State.DELIVERED:
                standing = [it.revision or it.failures[0] for image in study.images for it in current(image)]
                return [(it.outcome, _copy_pictures(it, node, out)) for it in standing]
            if not progress.state.is_busy:
                raise DemoFailed("; ".join(progress.remarks))
        time.sleep(0.05)


def _copy_pictures(revision: Revision, node: Node, out: Path) -> list[Path]:
    return [
        shutil.copyfile(node.store.files.path(file.digest), out / f"{revision.image_id}-{file.name}")
        for file in revision.files
        if file.role is Role.PREVIEW
    ]
