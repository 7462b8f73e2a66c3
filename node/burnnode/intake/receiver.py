"""Taking an object over from the listener or the console, and holding its study open while more may come."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from pydicom import Dataset
from sqlalchemy import update
from sqlalchemy.exc import DBAPIError

from burnnode.dicom.attributes import text, whole_number
from burnnode.dicom.header import read_whole_header
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.limits import MAX_FRAMES, MAX_PIXELS
from burnnode.intake.records import Arrival, Recorded, record
from burnnode.intake.resends import is_same_image
from burnnode.network.listener import Origin
from burnnode.network.spool import NoRoom
from burnnode.routing import Router
from burnnode.runner.decoder import Decoder
from burnnode.store.database import Store
from burnnode.store.files import start_sync
from burnnode.store.tables import Study

log = logging.getLogger(__name__)

REQUIRED_UIDS = ("SOPClassUID", "SOPInstanceUID", "StudyInstanceUID", "SeriesInstanceUID")
# An open association holds back a study for at most this long after that study's last image.
HOLD_SECONDS = 600
RETRY_SECONDS = 2


class Intake:
    def __init__(
        self, store: Store, router: Router, decoder: Decoder, quiet_seconds: float, wake: Callable[[], None]
    ) -> None:
        self._store = store
        self._router = router
        self._decoder = decoder
        self._quiet_seconds = quiet_seconds
        self._wake = wake
        self._held: defaultdict[Origin, set[int]] = defaultdict(set)
        with store.writing() as session:
            quiet_at = time.time() + quiet_seconds
            session.execute(update(Study).where(Study.quiet_at > quiet_at).values(quiet_at=quiet_at))

    def receive(self, spooled: Path, origin: Origin) -> Recorded:
        """Returns once the object is whole, on disk and recorded. Raises `UnreadableImage` or `NoRoom`."""
        syncing = start_sync(spooled)
        header = read_whole_header(spooled)
        _require_acceptable(header)
        with self._store.files.keeping(spooled, syncing) as digest:
            route = self._router.route(header, origin.called_ae, origin.calling_ae, origin.chosen)
            arrival = Arrival.of(header, digest, origin, route)
        path = self._store.files.path
        with self._store.writing_rows() as connection:
            path(digest).stat()  # retention may just have removed an earlier copy
            recorded = record(
                connection,
                arrival,
                quiet_at=time.time() + HOLD_SECONDS + self._quiet_seconds,
                is_same_as=lambda earlier: is_same_image(path(earlier), path(digest), self._decoder),
            )
            self._held[origin].add(recorded.study_id)
        if recorded.digest != digest:
            self._store.remove_unused([digest])
        unqueued = "already analyzed" if route.analyzers else "kept without analysis"
        log.info(
            "study %d, image %d from %s: %s (%s)",
            *(recorded.study_id, recorded.image_id, origin.calling_ae),
            *(", ".join(recorded.queued) or unqueued, route.reason),
        )
        if recorded.queued:
            self._wake()
        return recorded

    def close(self, origin: Origin) -> None:
        """Start the quiet time of the studies that no other open association has touched."""
        studies = self._held.pop(origin, set())
        while studies:
            try:
                with self._store.writing() as session:
                    quiet_at = time.time() + self._quiet_seconds
                    for study_id in studies.difference(*list(self._held.values())):
                        session.execute(update(Study).where(Study.id == study_id).values(quiet_at=quiet_at))
                self._wake()
                break
            except DBAPIError as error:
                log.warning("cannot start the quiet time (%s); trying again", error.orig)
                time.sleep(RETRY_SECONDS)


def _require_acceptable(header: Dataset) -> None:
    for keyword in REQUIRED_UIDS:
        if not (uid := text(header, keyword)) or "\\" in uid:
            raise UnreadableImage(f"it must have exactly one {keyword}")
    if whole_number(header, "Rows") * whole_number(header, "Columns") > MAX_PIXELS:
        raise NoRoom(f"it is past the limit of {MAX_PIXELS // 10**6} megapixels")
    if whole_number(header, "NumberOfFrames") > MAX_FRAMES:
        raise NoRoom(f"it is past the limit of {MAX_FRAMES:,} frames")
