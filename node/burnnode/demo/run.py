"""The whole path on loopback: photos are pushed to a node, which returns its results to a small archive."""

import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select

from burnnode.api import Progress
from burnnode.burn.assessment import Assessment
from burnnode.config import Config, Destination, NodeSettings, Peer
from burnnode.console.context import GuestSettings
from burnnode.console.server import Links
from burnnode.demo import example
from burnnode.dicom.attributes import whole_number
from burnnode.dicom.header import read_header
from burnnode.dicom.provenance import Series
from burnnode.dicom.visit import Visit
from burnnode.imaging.wrapping import wrap_photo
from burnnode.network.listener import Origin, listening
from burnnode.network.sender import store_files
from burnnode.node import Node, running_node
from burnnode.outcome import Outcome, Role
from burnnode.records.assessments import pdf_of
from burnnode.records.current import current
from burnnode.records.progress import State, with_progress
from burnnode.store.assessment_tables import SignedAssessment
from burnnode.store.tables import Revision, Study

LOOPBACK = "127.0.0.1"
STUDY_ID = 1  # the node is new, and all photos are of one visit
FILE_NAMES: dict[int, str] = {
    Series.REPORT: "report",
    Series.PICTURES: "overlay",
    Series.MASK: "seg",
    Series.OUTLINE: "outline",
    Series.ASSESSMENT: "assessment",
    Series.SUMMARY_DOC: "summary-pdf",
    Series.SUMMARY_CAPTURE: "summary",
}


class DemoFailed(Exception):
    pass


@dataclass(frozen=True)
class Demo:
    results: list[tuple[Path, Outcome, list[Path]]]
    """Each photo, with its analyzer's outcome and pictures."""
    assessment: tuple[Assessment, Path] | None
    """With its PDF. Only the made-up patient has one."""
    console: Links | None


class FolderArchive:
    """Stands in for a PACS."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def receive(self, spooled: Path, origin: Origin) -> None:
        kind = FILE_NAMES.get(whole_number(read_header(spooled), "SeriesNumber"), "image")
        number = len(list(self._folder.glob(f"{kind}-[0-9]*"))) + 1
        shutil.move(spooled, self._folder / f"{kind}-{number}.dcm")

    def close(self, origin: Origin) -> None:
        pass


@contextmanager
def running_demo(photos: Sequence[Path], out: Path, progress: Progress) -> Iterator[Demo]:
    """Fill the empty folder `out`. What is signed off in the console while this lasts arrives there too."""
    archive = out / "dicom"
    archive.mkdir(parents=True)
    if photos:
        visit = Visit.for_test()
        pushed = [example.Photo(photo, visit) for photo in photos]
    else:
        progress.say("No photo was given, so synthetic ones are drawn for a made-up patient.")
        pushed = example.draw_photos(out)
    sources = [archive / f"photo-{number}.dcm" for number in range(1, len(pushed) + 1)]
    for number, (photo, source) in enumerate(zip(pushed, sources, strict=True), start=1):
        wrap_photo(photo.path, photo.visit, number).save_as(source, enforce_file_format=True)

    with (
        TemporaryDirectory() as scratch,
        listening(
            NodeSettings(ae_title="ARCHIVE", port=0), (), Path(scratch), FolderArchive(archive)
        ) as port,
    ):
        progress.say("Starting a node and an archive on this machine. The first start fetches a model.")
        config = Config(
            node=NodeSettings(port=0, data_dir=Path(scratch, "node"), quiet_seconds=0, workers=1),
            console=GuestSettings(
                port=0, landing_page=f"/studies/{STUDY_ID}" if photos else f"/patients/{example.PATIENT_ID}"
            ),
            destinations=(Destination(name="archive", ae_title="ARCHIVE", host=LOOPBACK, port=port),),
        )
        with running_node(config) as node:
            peer = Peer(ae_title=config.node.ae_title, host=LOOPBACK, port=node.port)
            for receipt in progress.track(store_files(peer, "CAMERA", sources), "Pushing", len(sources)):
                if receipt.reason:
                    raise DemoFailed(f"the node did not take a photo: {receipt.reason}")
            progress.say(f"Pushed by C-STORE to {peer}; waiting for the results.")
            _wait_for_delivery(node)
            results = [(photo.path, *it) for photo, it in zip(pushed, _collect(node, out), strict=True)]
            yield Demo(results, None if photos else _assess(node, out), node.console)


def _wait_for_delivery(node: Node) -> None:
    while True:
        with node.store.reading() as session:
            [progress] = with_progress(session, select(Study).filter_by(id=STUDY_ID)).values()
        if progress.state is State.DELIVERED:
            return
        if not progress.state.is_busy:
            raise DemoFailed("; ".join(progress.remarks))
        time.sleep(0.05)


def _collect(node: Node, out: Path) -> list[tuple[Outcome, list[Path]]]:
    with node.store.reading() as session:
        images = session.get_one(Study, STUDY_ID).images
        standing = [it.revision or it.failures[0] for image in images for it in current(image)]
        return [(it.outcome, _copy_pictures(it, node, out)) for it in standing]


def _assess(node: Node, out: Path) -> tuple[Assessment, Path]:
    example.sign(node)
    _wait_for_delivery(node)
    with node.store.reading() as session:
        signed = session.scalars(select(SignedAssessment)).one()
        pdf = pdf_of(signed)
        assert pdf
        return signed.stated, shutil.copyfile(node.store.files.path(pdf.digest), out / "assessment.pdf")


def _copy_pictures(revision: Revision, node: Node, out: Path) -> list[Path]:
    return [
        shutil.copyfile(node.store.files.path(file.digest), out / f"{revision.image_id}-{file.name}")
        for file in revision.files
        if file.role is Role.PREVIEW
    ]
