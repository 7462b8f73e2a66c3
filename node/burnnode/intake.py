"""What happens to a received object before its sender hears Success: check, keep, route, record."""

import logging
import re
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from pydicom import Dataset
from sqlalchemy import bindparam, insert, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from burnnode.analysis.decoder import Decoder
from burnnode.dicom.header import UnreadableImage, read_whole_header, text, whole_number
from burnnode.dicom.limits import MAX_FRAMES, MAX_PIXELS
from burnnode.dicom.patient import field, patient_of
from burnnode.network.listener import Origin
from burnnode.network.spool import NoRoom
from burnnode.resends import is_same_image
from burnnode.routing import Router
from burnnode.store.database import Store
from burnnode.store.tables import Analysis, AuditEvent, ReceivedImage, Study

log = logging.getLogger(__name__)

REQUIRED_UIDS = ("SOPClassUID", "SOPInstanceUID", "StudyInstanceUID", "SeriesInstanceUID")
# An open association holds back a study for at most this long after that study's last image.
HOLD_SECONDS = 600
RETRY_SECONDS = 2

# Building a statement takes longer than running it, and the sender is waiting.
_STUDY = select(Study).filter_by(
    uid=bindparam("uid"), patient_key=bindparam("key"), name_key=bindparam("name")
)
_NAMESAKES = select(ReceivedImage).filter_by(sop_instance_uid=bindparam("uid"))
_AUDIT = insert(AuditEvent)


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

    def receive(self, spooled: Path, origin: Origin) -> ReceivedImage:
        """Returns once the object is whole, on disk and recorded. Raises `UnreadableImage` or `NoRoom`."""
        header = read_whole_header(spooled)
        for keyword in REQUIRED_UIDS:
            if not (uid := text(header, keyword)) or "\\" in uid:
                raise UnreadableImage(f"it must have exactly one {keyword}")
        _require_within_limits(header)
        route = self._router.route(header, origin.called_ae, origin.calling_ae, origin.chosen)
        digest = self._store.files.keep(spooled)

        with self._store.writing() as session, session.no_autoflush:
            self._store.files.path(digest).stat()  # retention may just have removed an earlier copy
            study = _study_of(session, header, origin.trial)
            study.quiet_at = time.time() + HOLD_SECONDS + self._quiet_seconds
            image = self._image_of(session, study, header, digest)
            if image.id is None or (route.analyzers and not image.analyses):
                image.calling_ae, image.kind, image.route_reason = origin.calling_ae, route.kind, route.reason
            known = {analysis.analyzer for analysis in image.analyses}
            added = [name for name in route.analyzers if name not in known]
            image.analyses += [Analysis(analyzer=name) for name in added]
            actor = f"{origin.calling_ae}@{origin.address}"
            event = {"action": "received", "actor": actor, "study_uid": study.uid}
            session.connection().execute(_AUDIT, event | {"detail": image.sop_instance_uid})
            session.add(image)
            session.flush()
            self._held[origin].add(study.id)
        if image.digest != digest:
            self._store.remove_unused([digest])
        fate = ", ".join(added) or ("already analyzed" if route.analyzers else "kept without analysis")
        log.info(
            "study %d, image %d from %s: %s (%s)", study.id, image.id, origin.calling_ae, fate, route.reason
        )
        if added:
            self._wake()
        return image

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

    def _image_of(self, session: Session, study: Study, header: Dataset, digest: str) -> ReceivedImage:
        """The row of the same image if it came before, perhaps with another header; otherwise a new one."""
        sop_instance_uid = field(header, "SOPInstanceUID")
        namesakes = session.scalars(_NAMESAKES, {"uid": sop_instance_uid}).all()
        path = self._store.files.path
        for earlier in sorted(namesakes, key=lambda earlier: earlier.digest != digest):
            if earlier.digest == digest or (
                earlier.study is study and is_same_image(path(earlier.digest), path(digest), self._decoder)
            ):
                return earlier
        image = ReceivedImage(
            study=study,
            digest=digest,
            sop_instance_uid=sop_instance_uid,
            sop_class_uid=field(header, "SOPClassUID"),
            body_part=_body_part(header),
            taken=_taken(header),
        )
        for twin in [*namesakes, image] if namesakes else []:
            twin.warning = "a different object came with the same SOP Instance UID; both are kept"
        return image


def _study_of(session: Session, header: Dataset, trial: bool) -> Study:
    uid, patient = field(header, "StudyInstanceUID"), patient_of(header)
    return session.scalar(_STUDY, {"uid": uid, "key": patient.key, "name": patient.name}) or Study(
        uid=uid,
        patient_key=patient.key,
        name_key=patient.name,
        patient_id=field(header, "PatientID"),
        patient_name=field(header, "PatientName"),
        date=field(header, "StudyDate"),
        description=field(header, "StudyDescription"),
        trial=trial,
    )


def _body_part(header: Dataset) -> str:
    side = field(header, "ImageLaterality") or field(header, "Laterality")
    return f"{field(header, 'BodyPartExamined')} {side}".strip().upper()


def _taken(header: Dataset) -> str:
    for level in ("Acquisition", "Content", "Series", "Study"):
        date, clock = (re.sub(r"\D", "", field(header, level + part)) for part in ("Date", "Time"))
        if len(date) == 8 and int(date):
            return date + clock[:6]
    return ""


def _require_within_limits(header: Dataset) -> None:
    if whole_number(header, "Rows") * whole_number(header, "Columns") > MAX_PIXELS:
        raise NoRoom(f"it is past the limit of {MAX_PIXELS // 10**6} megapixels")
    if whole_number(header, "NumberOfFrames") > MAX_FRAMES:
        raise NoRoom(f"it is past the limit of {MAX_FRAMES:,} frames")
