"""Taking an object over from the listener or the console, and holding its study open while more may come."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from pydicom import Dataset
from sqlalchemy import select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from burnnode.config import Config
from burnnode.dicom.attributes import text, whole_number
from burnnode.dicom.header import read_header, read_whole_header
from burnnode.dicom.unreadable import UnreadableImage
from burnnode.imaging.limits import MAX_FRAMES, MAX_PIXELS
from burnnode.intake.pixels import has_same_pixels
from burnnode.network.listener import Origin
from burnnode.network.spool import NoRoom
from burnnode.records.arrivals import Arrival, Recorded, add_image, add_own_image, is_known, namesakes_of
from burnnode.records.changes import obey_rejection_notes
from burnnode.records.resends import record_resend, record_returned_result
from burnnode.records.turns import Urgency
from burnnode.routing import Router
from burnnode.runner.decoder import Decoder
from burnnode.store.database import Store
from burnnode.store.files import start_sync
from burnnode.store.tables import Study, Version

log = logging.getLogger(__name__)

REQUIRED_UIDS = ("SOPClassUID", "SOPInstanceUID", "StudyInstanceUID", "SeriesInstanceUID")
# An open association holds back a study for at most this long after that study's last image.
HOLD_SECONDS = 600
RETRY_SECONDS = 2


class Intake:
    def __init__(
        self, config: Config, store: Store, router: Router, decoder: Decoder, wake: Callable[[], None]
    ) -> None:
        self._store = store
        self._router = router
        self._decoder = decoder
        self._destinations = config.destinations
        self._quiet_seconds = config.node.quiet_seconds
        self._wake = wake
        self._held: defaultdict[Origin, set[int]] = defaultdict(set)

    def receive(self, spooled: Path, origin: Origin) -> Recorded:
        """Returns once the object is whole, on disk and recorded. Raises `UnreadableImage` or `NoRoom`."""
        syncing = start_sync(spooled)
        header = read_whole_header(spooled)
        require_acceptable(header)
        with self._store.files.keeping(spooled, syncing) as digest:
            route = self._router.route(header, origin.called_ae, origin.calling_ae, origin.chosen)
            arrival = Arrival(
                header, digest, route, origin.calling_ae, origin.address, origin.trial, self._urgency(origin)
            )
        recorded = self._record_new(arrival, origin) or self._record_known(arrival, origin)
        log.info(
            "study %d, image %s from %s: %s (%s)",
            *(recorded.study_id, recorded.image_id or "-", origin.calling_ae, recorded.what, route.reason),
        )
        if route.analyzers or arrival.rejection:
            self._wake()
        return recorded

    def receive_own(self, made: Sequence[Path], origin: Origin, corrects_patient: bool) -> list[int]:
        """Record new images that the node has made, all or none, and give the study of each."""
        arrivals = []
        for path in made:
            header = read_whole_header(path)
            route = self._router.route(header, origin.called_ae, origin.calling_ae, origin.chosen)
            digest, sender = self._store.files.keep(path), (origin.calling_ae, origin.address)
            arrivals.append(Arrival(header, digest, route, *sender, False, Urgency.PERSON_WAITING))
        with self._store.recording([it.digest for it in arrivals]) as session:
            recorded = [add_own_image(session, it, corrects_patient) for it in arrivals]
        for it in recorded:
            log.info("study %d, image %s from %s: %s", it.study_id, it.image_id, origin.calling_ae, it.what)
        self._wake()
        return [it.study_id for it in recorded]

    def _record_new(self, arrival: Arrival, origin: Origin) -> Recorded | None:
        """The usual case, at the least cost. None if the object is any other."""
        if arrival.is_own_result or arrival.rejection:
            return None
        with self._store.writing_rows() as connection:
            if is_known(connection, arrival):
                return None
            self._store.files.path(arrival.digest).stat()  # an earlier copy may just have been removed
            recorded = add_image(connection, arrival, self._held_until())
            self._held[origin].add(recorded.study_id)
            return recorded

    def _record_known(self, arrival: Arrival, origin: Origin) -> Recorded:
        """Pixels are compared before the writer's lock is taken, and again if a namesake came meanwhile."""
        try:
            while True:
                with self._store.reading() as session:
                    known = Version.id.in_(namesakes_of(session.connection(), arrival))
                    namesakes = session.scalars(select(Version).where(known).order_by(Version.id)).all()
                headers = self._headers_of_same_image(arrival, namesakes)
                with self._store.writing() as session:
                    if namesakes_of(session.connection(), arrival) == {it.id for it in namesakes}:
                        self._store.files.path(arrival.digest).stat()
                        return self._record(session, arrival, origin, headers, bool(namesakes))
        finally:
            self._store.remove_unused([arrival.digest])

    def _headers_of_same_image(self, arrival: Arrival, namesakes: Sequence[Version]) -> dict[int, Dataset]:
        """By version, of the image that has its pixels. Empty if none has."""
        path = self._store.files.path
        differing = set()
        namesakes = [it for it in namesakes if not self._store.files.damage_of(it.digest)]
        for version in sorted(namesakes, key=lambda it: it.digest != arrival.digest):
            if version.image_id not in differing:
                if has_same_pixels(path(version.digest), path(arrival.digest), self._decoder):
                    return {
                        it.id: read_header(path(it.digest))
                        for it in namesakes
                        if it.image_id == version.image_id
                    }
                differing.add(version.image_id)
        return {}

    def _record(
        self,
        session: Session,
        arrival: Arrival,
        origin: Origin,
        headers: dict[int, Dataset],
        shares_uid: bool,
    ) -> Recorded:
        if arrival.is_own_result and (recorded := record_returned_result(session, arrival)):
            return recorded
        if headers:
            image = session.get_one(Version, next(iter(headers))).image
            self._hold(session, origin, image.study_id)
            recorded = record_resend(session, arrival, image, headers, self._destinations)
        else:
            recorded = add_image(session.connection(), arrival, self._held_until(), shares_uid)
            obey_rejection_notes(session, arrival, recorded.image_id)
        self._hold(session, origin, recorded.study_id)
        return recorded

    def _urgency(self, origin: Origin) -> Urgency:
        if origin.trial:
            return Urgency.PERSON_WAITING
        return (
            Urgency.PAST_STUDY if origin.moved_by.upper() == self._router.own_title.upper() else Urgency.LIVE
        )

    def _hold(self, session: Session, origin: Origin, study_id: int) -> None:
        session.get_one(Study, study_id).quiet_at = self._held_until()
        self._held[origin].add(study_id)

    def _held_until(self) -> float:
        return time.time() + HOLD_SECONDS + self._quiet_seconds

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


def require_acceptable(header: Dataset) -> None:
    for keyword in REQUIRED_UIDS:
        if not (uid := text(header, keyword)) or "\\" in uid:
            raise UnreadableImage(f"it must have exactly one {keyword}")
    if whole_number(header, "Rows") * whole_number(header, "Columns") > MAX_PIXELS:
        raise NoRoom(f"it is past the limit of {MAX_PIXELS // 10**6} megapixels")
    if whole_number(header, "NumberOfFrames") > MAX_FRAMES:
        raise NoRoom(f"it is past the limit of {MAX_FRAMES:,} frames")
